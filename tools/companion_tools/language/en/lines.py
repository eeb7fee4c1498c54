"""Fixed lines, which the companion says word for word. The unit stores its own notices."""

import re

NOT_HEARD = "Sorry, I am having trouble hearing just now. Please say that again."
NO_ANSWER = "Sorry, I am having trouble answering just now. Please try again."
# A provider's filter stops talk of self-harm too, so this neither scolds nor asks for a repeat.
REFUSED = (
    "I am sorry, I am not able to answer that, but I am glad that you spoke to me. "
    "If you are upset or do not feel safe, please tell someone you trust, or ask me to get help."
)
NO_NOTES = "I am having trouble with my notes just now, but we can still talk."
STOPPING = "We will stop there. Call me if you need help."
TURN_LIMIT = "I will rest for now. Tap the screen whenever you would like to talk. Goodbye."
DOSE = "I cannot give advice about medicines or doses. Please ask your carer or your pharmacist."
CALLED = "Yes? I am listening."
HELLO = "Hello."
THANK_YOU = "Thank you."
TO_BE_SURE = "I want to be sure. Please say yes or no."
WELCOME = "You are welcome."
CANNOT_SEE = "I cannot see you, but it is good to hear you."
# For a gateway with no LLM
NO_CHAT = "I am sorry, I cannot chat. You can ask me for the time, for a reminder, or for help."
CANNOT_ANSWER = "I am sorry, I cannot answer that."
HOW_ARE_YOU = "How are you today?"
DONE_THAT = "Have you done that?"
FORGOTTEN = (
    "All right. I will erase our last talk. "
    "I still keep any concerns, check-in answers, reminders, doses and sent messages."
)
NOTHING_TO_REPEAT = "I had not said anything yet. I am listening."
HOW_TO_MUTE = "My microphone is still on. To turn it off, touch Mute on my screen."

WHICH_WAY = {
    "volume": "Which way? Please say louder or quieter.",
    "speed": "Which way? Please say slower or faster.",
}
ADJUSTED = {
    "louder": "I will speak louder.",
    "quieter": "I will speak more quietly.",
    "slower": "I will speak more slowly.",
    "faster": "I will speak faster.",
}
AT_LIMIT = {
    "louder": "This is as loud as I can go.",
    "quieter": "This is as quiet as I can go.",
    "slower": "This is as slow as I can go.",
    "faster": "This is as fast as I can go.",
}


def volume(level: int, wanted: int) -> str:
    floor = " I go no lower, so that you can still hear me." * (wanted < level)
    return f"My volume is now {level} out of 10.{floor}"


def goodbye(name: str = "") -> str:
    return f"Goodbye for now, {name}." if name else "Goodbye for now."


def has_goodbye(words: str) -> bool:
    see_you = r"see you (?:again )?(?:soon|later|tomorrow|next \w+)(?:, [^ ]+)?\W*$"
    good_night = r"(?<!\ba )good ?night(?!['’]s)"
    return bool(re.search(rf"(?i)bye\b|{good_night}|cheerio|farewell|{see_you}", words))


def with_goodbye(message: str, name: str) -> str:
    return message if has_goodbye(message) else f"{message} {goodbye(name)}"


def claims_to_see(sentence: str) -> bool:
    """Return whether it says how the listener looks, as an LLM may though it cannot see."""
    how = r"lovely|beautiful|radiant|wonderful|great|good|nice|well|smart|happy|tired|pale|sad"
    you_look = r"you(?: do|['’]re| are)? look(?:ing)?(?: so| very| really| quite| a bit| \w+ly)?"
    return bool(re.match(rf"(?i)(?:[\w ]+, |and |but )?{you_look} (?:{how})\b", sentence))
