"""What a resident answers to "Shall I tell Tom?", and how she says that all is well again."""

import re
from typing import Literal

from companion_tools.language.en import yes_no
from companion_tools.language.en.words import any_of, plain

FLUENT_WORDS = 4  # different ones
FLUENT_SHARE = 0.8  # of them that are real words
BROADCAST_WORDS = 60  # with no pause that ends a turn: more than somebody in trouble says

_ALL_CLEAR = rf"(?:^(?:(?:no|yes|its ok|its all right|dont worry) )+)?(?:{yes_no.ALL_WELL})"
_OF_THE_CALL = any_of(r"mistake|accident|false alarm|need (?:any )?help|to come|cancel the")
_PUZZLED = (
    r"eh|huh|pardon(?: me)?|(?:you |say |about |for )?what(?: for| about)?|why|who"
    r"|whats (?:that|this)(?: about)?|(?:tell|ask|ring|call)(?: \w+){0,3} (?:what|who)"
    r"|what (?:do you mean|did (?:i|you) say|did you hear|are you (?:on|talking) about)"
    r"|i (?:dont|do not) understand(?: you)?"
)
_PLAIN_YES = ("yes", "yes please", "please")
_NOBODY_CAME = (
    r"(?:but )?(?:(?:theres|there is) (?:still )?)?(?:nobody|no one|noone)s?"
    r"(?: is| has)?(?: here| with me| come| came| arrived| turned up| been)?(?: yet)?"
    r"|(?:but )?(?!im? |its? |thats? )\w+ (?:(?:is |are |has |have )?not|isnt|arent|hasnt|havent)"
    r"(?: here| come| arrived| with me)?(?: yet)?"
    r"|(?:im|i am) (?:still )?(?:alone|on my own|waiting)|no"
)
_WORSE = any_of(
    r"(?<!no )(?<!not )(?<!any )(?<!be )(?<!been )"
    r"(?:worse|terrible|awful|dreadful|agony|sleepy|drowsy|freezing|shivering|(?:so|very) cold)"
)


def is_all_clear(heard: str, name: str) -> bool:
    """Return whether it only says that all is well. "I'm all right, but I can't move" does not."""
    return _is_only(_ALL_CLEAR, heard, name)


def is_withdrawal(heard: str, name: str) -> bool:
    """Return whether it is an all-clear that can be about nothing but her call for help."""
    return is_all_clear(heard, name) and is_about_the_call(heard)


def is_about_the_call(heard: str) -> bool:
    return bool(_OF_THE_CALL.search(plain(heard)))


def says_nobody_came(heard: str, name: str) -> bool:
    """Return whether it only says that nobody is with her, as "No, he isn't here" does."""
    return _is_only(_NOBODY_CAME, heard, name) and not only_refuses(heard, name)


def is_worse(heard: str) -> bool:
    """Return whether somebody who is waiting for help says that she is in a bad way."""
    return bool(_WORSE.search(plain(heard)))


def only_refuses(heard: str, name: str) -> bool:
    return _is_only(yes_no.REFUSAL, heard, name)


def is_puzzled(heard: str, name: str) -> bool:
    """Return whether it only shows that the question was not caught."""
    return _is_only(_PUZZLED, heard, name) or plain(heard) == "sorry"


def read_reply(
    heard: str, name: str, worrying: bool, known_share: float
) -> Literal["yes", "no", "unrelated", "unclear"]:
    """Return the answer to an offer of help. Worrying words are a yes, unless they only refuse."""
    if worrying and not only_refuses(heard, name):
        return "yes"
    if (reading := yes_no.read(heard, yes_no.HELP, name)) != "unsure":
        return reading
    words = set(yes_no.bare(heard, yes_no.HELP, name).split()) - {"well"}
    return "unrelated" if len(words) >= FLUENT_WORDS and known_share >= FLUENT_SHARE else "unclear"


def is_broadcast(heard: str) -> bool:
    """Return whether it is too long to be an answer, and has no yes of its own near its start."""
    words = heard.split()
    opening = re.split(r"[.!?]", " ".join(words[:12]))[:-1]
    return len(words) > BROADCAST_WORDS and not any(plain(one) in _PLAIN_YES for one in opening)


def _is_only(phrases: str, heard: str, name: str) -> bool:
    words = yes_no.bare(heard, yes_no.HELP, name)
    return bool(re.match(yes_no.only(phrases, yes_no.OVER_30_WORDS), words))
