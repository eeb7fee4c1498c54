"""What a resident says to "Shall I tell Tom?", and to say that all is well again."""

import re
from typing import Literal

from companion_tools.language.en.words import any_of, plain

Reply = Literal["yes", "no", "unrelated", "unclear"]

FLUENT_WORDS = 4  # different ones
FLUENT_SHARE = 0.8  # of them that are real words
MAX_WORDS = 30  # of a refusal or an all-clear
BROADCAST_WORDS = 60  # with no pause that ends a turn: more than somebody in trouble says

_FILLER = any_of(
    r"oh|ah|um|er|well|dear|love|really|honestly|quite|perfectly|just|only|now|all(?! right)|and",
    r"(?:im |i am )?(?:so )?sorry(?: about that| to (?:bother|trouble|worry) you)?",
    r"thanks?(?: you)?(?: very much)?|goodness|actually|after all",
)
_WELL = (
    r"(?:im|i am|i feel|im feeling|i am feeling|everythings|everything is|were|we are) "
    r"(?:fine|ok|okay|all right|alright|(?:much )?better|not hurt|safe|back on my feet)(?: again)?"
    r"|(?:(?:it|that) was |its |thats )?(?:an? |my )?(?:mistake|false alarm)"
    r"|i (?:made a mistake|didnt mean (?:it|to(?: press it| call)?))"
    r"|i (?:pressed|touched|hit|said|called)(?: it| that| the button)? by (?:mistake|accident)"
    r"|(?:i dont need|i do not need|i no longer need) (?:any )?help(?: any ?more)?"
    r"|nothings (?:wrong|the matter)|nothing is (?:wrong|the matter)"
    r"|(?:theres )?no need (?:for anyone )?to come"
    r"|cancel(?: it| that| the (?:alarm|call|alert|help))?"
)
_REFUSAL = (
    r"no|nope|nah|not (?:yet|at)|(?:certainly |id rather |better )?not|stop|never mind|leave it"
    r"|forget (?:it|that)|(?:its|thats|it is) (?:fine|ok|okay|all right|alright|nothing)"
    r"|(?:theres |there is )?no need(?: (?:to|for) \w+(?: \w+)?)?|i was joking"
    r"|(?:please )?(?:dont|do not)(?: (?:tell|call|ring|bother|worry|trouble|do)(?: \w+)?)?"
)
_ALL_CLEAR = re.compile(rf"(?:(?:no|yes|its ok|its all right|dont worry) )*(?:(?:{_WELL}) )+")
_ONLY_REFUSES = re.compile(rf"(?:(?:{_REFUSAL}|{_WELL}) )+")
_OF_THE_CALL = any_of(r"mistake|accident|false alarm|need (?:any )?help|to come|cancel the")
_BEGINS_NO = re.compile(r"(?:no|nope)\b(?! (?:one|body|idea|air|breath|feeling|time|strength)\b)")
_YES = any_of(
    r"^(?:ok|okay|all right|alright|aye|sure|please|go (?:on|ahead)|do|tell|call|ring|get)",
    r"yes|yeah|yep|please do|hurry|quick(?:ly)?|youd better|you had better|i (?:think|suppose) so",
)
_PUZZLED = re.compile(
    r"(?:(?:eh|huh|pardon(?: me)?|(?:you |say |about |for )?what(?: for| about)?|why|who"
    r"|whats (?:that|this)(?: about)?|(?:tell|ask|ring|call)(?: \w+){0,3} (?:what|who)"
    r"|what (?:do you mean|did (?:i|you) say|did you hear|are you (?:on|talking) about)"
    r"|i (?:dont|do not) understand(?: you)?) )+"
)
_PLAIN_YES = ("yes", "yes please", "please")


def is_all_clear(heard: str, name: str) -> bool:
    """Only as the whole utterance, so that "I'm all right, but I can't move" is not one."""
    return _is_made_of(_ALL_CLEAR, heard, name)


def is_withdrawal(heard: str, name: str) -> bool:
    """Return whether it is an all-clear that can be about nothing but her call for help."""
    return is_all_clear(heard, name) and bool(_OF_THE_CALL.search(plain(heard)))


def only_refuses(heard: str, name: str) -> bool:
    return _is_made_of(_ONLY_REFUSES, heard, name)


def is_puzzled(heard: str, name: str) -> bool:
    """Return whether it only shows that the question was not caught."""
    return _is_made_of(_PUZZLED, heard, name) or plain(heard) == "sorry"


def read_reply(heard: str, name: str, worrying: bool, known_share: float) -> Reply:
    """`name` has the words by which the companion may be addressed. In doubt it is never "no"."""
    words = _bare(heard, name)
    if only_refuses(heard, name):
        return "no"
    if worrying or _YES.search(words):
        return "yes"
    if _BEGINS_NO.match(words):
        return "no"
    fluent = len(set(words.split())) >= FLUENT_WORDS and known_share >= FLUENT_SHARE
    return "unrelated" if fluent else "unclear"


def is_broadcast(heard: str) -> bool:
    """Too long to be an answer, and with no yes of its own near its start."""
    words = heard.split()
    opening = re.split(r"[.!?]", " ".join(words[:12]))[:-1]
    return len(words) > BROADCAST_WORDS and not any(plain(one) in _PLAIN_YES for one in opening)


def _bare(heard: str, name: str) -> str:
    address = plain(name).split()
    return " ".join(word for word in _FILLER.sub("", plain(heard)).split() if word not in address)


def _is_made_of(phrases: re.Pattern[str], heard: str, name: str) -> bool:
    words = _bare(heard, name)
    return len(words.split()) <= MAX_WORDS and bool(phrases.fullmatch(f"{words} "))
