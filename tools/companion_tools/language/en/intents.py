"""The intents that code answers, ahead of the LLM and any plan, and the rules that find some."""

import re
from typing import Literal

from companion_tools.language.en.words import any_of, plain

# "volume" is a level or has no direction, and "speed" has none.
Adjustment = Literal["louder", "quieter", "volume", "slower", "faster", "speed"]
Command = Literal[Adjustment, "mute", "again", "forget", "goodbye"]
AboutHerDay = Literal["time", "day", "agenda", "remind", "reminders", "cancel", "change"]
# "taken" is "Did I take my tablets?", and "pause" is of her check-ins.
Request = Literal[AboutHerDay, "message", "taken", "call_me", "pause", "unable"]
Intent = Literal["help", "dose", "name", "cry", Command, Request]

CANNOT = r"(?:cant|cannot|can not|unable to)"
MEDICINE = (
    r"(?:doses?|dosage|tablets?|pills?|capsules?|medicines?|medications?|meds|mg|milligrams?"
    r"|painkillers?|antibiotics?|insulin|inhaler|prescription|eye drops|aspirins?|ibuprofen"
    r"|paracetamols?|tylenol|advil|warfarin|codeine|morphine|tramadol|metformin|\w*statins?"
    r"|\w+(?:pril|olol|dipine|sartan|prazole|azepam|xaban|semide|cillin))"
)

_MAY_I = (
    r"(?:(?<!\bi )(?:should|shall|can|could|may|must|do|ought) i|am i (?:meant|supposed|allowed)"
    r"|(?:you think|if|whether) i (?:should|ought|can|could)"
    r"|(?:ok|okay|safe|all right|alright) (?:for me|if i|to))(?: \w+){0,2}"
)
_ABOUT_MEDICINE = any_of(MEDICINE)
_ASKS_HOW = any_of(
    rf"{_MAY_I} (?:take|taking|have|use|skip|stop|double|halve|split|crush|mix|drink|increase"
    r"|reduce|inject)",
    r"how (?:many(?! (?:days|weeks) (?:until|till|to))|much|often)|what (?:should|do|shall) i do",
    r"too (?:much|many)|(?:is|are)(?: \w+){2,4} enough|(?:hurt|harm|dangerous) to take",
    r"(?:what|whats|which)(?: \w+){0,3} (?:dose|dosage)",
)
_ASKS_TO_TAKE = any_of(
    rf"{_MAY_I} take (?:two|three|four|\d+|another|more|extra|an extra|double|half|both)"
    r"(?: one| of them| of these)?(?:$| today| tonight| now| instead| at once| this| to make)",
    r"how (?:many|much)(?! (?:money|cash|luggage|bags|steps|time|photos|food|water|for|to))"
    r"(?: \w+){0,3} (?:should|do|can|shall) i take",
)

# These count only as the whole utterance, so "I will never forget that" is left to the LLM.
_COURTESY = any_of(
    r"please|(?:can|could|would|will) you|sorry|im sorry|oh|well|ok|okay|all right|alright|dear"
    r"|love|thank you(?: very much)?|thanks|just|now|for now|then|for me|no|actually"
)
_WORDINGS: dict[Intent, str] = {
    # Never by meaning: a muted unit cannot hear a call for help.
    "mute": r"mute(?: yourself| (?:the|your) (?:microphone|mic))?|stop listening(?: to me)?"
    r"|(?:(?:turn|switch) )?(?:(?:the|your) )?(?:microphone|mic) off"
    r"|(?:turn|switch) off (?:the|your) (?:microphone|mic)",
    "forget": r"forget (?:about )?(?:that|what i (?:said|told you)|i said that)",
    "goodbye": r"(?:(?:thats all|i (?:have to|must) go) )?"
    r"(?:good ?bye|bye|good ?night|cheerio|see you (?:later|tomorrow))|thats all for today"
    r"|stop(?: it| talking)?|be quiet|go away|leave me (?:alone|in peace|be)",
}
COMMANDS = {
    intent: re.compile(rf"(?:{pattern})(?: (?:{pattern}))*")
    for intent, pattern in _WORDINGS.items()
}
# "Good morning to you" was once a farewell too, and a model takes it for one.
GREETS = re.compile(
    r"(?:oh |and )?(?:hello|hi|(?:good )?(?:morning|afternoon|evening))\b(?!.*(?:bye|stop|not now))"
)
MAX_COMMAND_WORDS = 14
PUZZLED = ("what", "sorry", "eh")
MAY_BEGIN_MORE = (*PUZZLED, "well")  # each may be a whole answer, but as often begins one
# Plans name the companion, so any name will do.
_ADDRESSED = re.compile(r"^[A-Z][a-z]+, "), re.compile(r" [A-Z][a-z]+\W*$")


def recognise(heard: str) -> Intent | None:
    """Return the intent that a rule finds. `calls`, `woken` and `requests` find the others."""
    words = plain(heard)
    if _ASKS_TO_TAKE.search(words) or (_ABOUT_MEDICINE.search(words) and _ASKS_HOW.search(words)):
        return "dose"
    if words in PUZZLED and heard.rstrip().endswith("?"):
        return "again"
    if words in ("not now", "not now thank you", "not just now"):  # "now" is otherwise a courtesy
        return "goodbye"
    readings = words, *(plain(name.sub("", heard)) for name in _ADDRESSED)
    return next(filter(None, map(_command, readings)), None)


def _command(words: str) -> Intent | None:
    bare = _COURTESY.sub("", words).split()
    if len(bare) > MAX_COMMAND_WORDS:
        return None
    return next((name for name, rule in COMMANDS.items() if rule.fullmatch(" ".join(bare))), None)
