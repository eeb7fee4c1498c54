"""What is read from the words in which a plan was written, and how its records are worded."""

import re

from companion_tools.language.en.lines import has_goodbye
from companion_tools.language.en.sentences import split_sentences
from companion_tools.language.en.words import any_of, plain, without

UNCLEAR = "Unclear"  # what is recorded of an answer that is none of the choices
ANSWERED = "Answered"  # and of one in their own words, which stay in the transcript
INCOMPLETE = "Incomplete"  # of a score that lacks an answer
OTHERWISE = "otherwise"  # among a step's branches: any other clear answer
HAS_ANSWERED = "The person has answered the question."
SAID_HOW_THEY_FEEL = "The resident has said how they feel."


def name_in(character: str) -> str:
    """Return the name in a character such as "You are Robin", or ""."""
    found = re.search(r"(?i:you are|you['’]re|name is|called|named) ([^\W\da-z]\w+)", character)
    return found[1] if found else ""


def only_asks(instructions: str) -> bool:
    return bool(re.match(r"(?i)ask|find out|check|see ", instructions))


def wants_one_thing(success: str) -> bool:
    """Return whether success criteria ask for no more than one choice can say."""
    more = any_of("and|also|as well|both|then|why|what|which|when|where|who|how (?:many|much|long)")
    return not more.search(plain(success))


def only_takes_leave(instructions: str) -> bool:
    """Return whether they say no more than to thank the listener and say goodbye."""
    around = (
        r"thank(?: them)?(?: for (?:their time|the chat|talking))?|and|then|to them|a|them|\w+ly"
    )
    words = without(around + r"|warm|kind|end the \w+", plain(instructions))
    return bool(re.fullmatch(r"(?:say|wish|bid) (?:good ?bye|farewell)", words))


def wants_to_stop(heard: str) -> bool:
    """Return whether the words ask to stop a timed step, or say that it is too much."""
    spent = any_of(
        r"(?:i|ill|id|lets|we|please)(?: \w+){0,2} (?:stop|(?:a )?rest)|had enough",
        r"too (?:tired|much|hard)|out of (?:breath|puff)|breathless|worn out|exhausted",
        r"cant (?:do (?:this|it|that|any)|go on|manage|keep)",
    )
    denied = any_of(r"not|dont|wont|isnt|never")
    return bool(spent.search(words := plain(heard))) and not denied.search(words)


def ends_in_goodbye(say: str) -> bool:
    """Return whether the words end by taking leave. "Before we say goodbye, tell me" does not."""
    last = split_sentences(say)[-1]
    return has_goodbye(last) and not re.search(r"\b(?:before|tell me|let me know)\b", plain(last))


def wants_to_go_on(heard: str) -> bool:
    """Return whether the words only ask for the next step, as "Done" does in a timed one."""
    around = r"ok|okay|right|yes|im|i am|ive|i have|thats|all|now|please|thank you|one|it|that|lets"
    words = without(around, plain(heard))
    return bool(re.fullmatch(r"done|finished|next|whats next|skip|move on|go on", words))


def conditions_in(goal: str) -> list[str]:
    """Return each part of a goal that depends on an answer. "Ask if they slept" does not."""
    asks = "".join(f"(?<!{verb} )" for verb in ("ask", "ask them", "out", "see", "check", "know"))
    return re.findall(rf"(?i)\b(?:{asks}if|unless|depending on|for those who)\b[^.;!?]*", goal)


def subject_of(success: str) -> str:
    """Return success criteria without the opening words that they all share."""
    return re.sub(r"(?i)^the \w+ has \w+ ", "", success)


def recorded(choice: str, said: str) -> str:
    """Return an answer as others are told it: only what was said, as nobody saw what was done."""
    if choice == UNCLEAR and not said:
        return "gave no clear answer"
    if choice == ANSWERED and not said:
        return "answered in their own words"
    return f"said {said.removeprefix('said ')}" if said else f"answered {choice}"


def scored(topic: str, least: int, complete: bool, said: str) -> str:
    """Return a score as others are told it. `said` is what the plan calls such a score."""
    total = f"{least} for {topic}" if complete else f"at least {least} for {topic} (incomplete)"
    return f"scored {total}" + f", {said}" * bool(said)
