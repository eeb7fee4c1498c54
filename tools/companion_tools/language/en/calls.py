"""Plain calls for help, which raise the alert with no question asked, and calls for a person.

An alert cannot be unsent, so these rules are narrow. All other wordings are left to `concern`.
"""

import re
from collections.abc import Sequence

from companion_tools.language.en.intents import CANNOT, MEDICINE
from companion_tools.language.en.words import any_of, plain

# The rules read plain words, with "|" between clauses and NAME in place of a name that is known.
_START = r"(?:^|(?<=\|))"
# What follows must leave the meaning alone, as "off my diet" and "for laughing" do not.
_END = (
    r"(?=$|\|(?!asleep|behind|in love|out with)| (?:and|but|so|because|i|im|ive|it|its|my|please"
    r"|help|now|right (?:now|away)|again|here|quick|quickly|urgently|at all|properly|badly|can you"
    r"|someone|somebody|call|get|come|what|today|tonight|just now|this (?:morning|evening))\b)"
)
_I = r"(?:i|ive|i have)(?: just| gone and)?"
_I_AM = r"(?:im|i am)"
_FLOOR = r"the (?:(?:\w+ ?room|kitchen|hall|lounge|toilet|cold) )?(?:floor|ground)"
_HOW = (
    r"(?: (?:over|down))?(?: off it| out of (?:the )?bed"
    r"| (?:in|on|down|over|by|behind|off|out of) (?:the|my) (?:\w+ )?(?:\w*room|kitchen|hall\w*"
    r"|lounge|toilet|loo|shower|bath|tub|garden|floor|ground|stairs|steps?|rug|mat|carpet|ice|bed"
    r"|\w*chair|sofa|settee|stool|ladder|door|back|side|hip|face))?"
    r"(?: (?:\w+ ){1,3}(?:minutes?|hours?|while) ago)?"
)
_DANGER = any_of(
    rf"(?:{_I} (?:fallen|fell|collapsed|slipped|tripped)|and (?:fell|fallen)|{_START}fallen)"
    rf"{_HOW}{_END}",
    rf"{_I} (?:had|taken|took) (?:a|another) (?:\w+ )?(?:fall|tumble){_HOW}{_END}",
    rf"{_I_AM} (?:lying |stuck |still |down )?on {_FLOOR}{_END}",
    rf"{CANNOT} (?:(?:get|stand) (?:back )?up|get (?:up )?(?:off|from) {_FLOOR}){_END}",
    rf"(?:help (?:me (?:to )?(?:get |stand )?up|getting up|to get up)|stuck in the bath){_END}",
    rf"{CANNOT} (?:breathe|get my breath){_END}",
    rf"{_I_AM} (?:having a (?:heart attack|stroke)|choking|bleeding|(?:badly )?hurt|injured){_END}",
    rf"(?:(?:i have|ive got|i have got|{_I_AM} having)(?: (?!no\b)\w+){{0,2}} |{_START})"
    rf"(?:chest pains?|pains? in my chest){_END}|my chest (?:hurts|is hurting){_END}",
    rf"(?:{_I} (?:hit|banged) my head|(?:ive|i have)(?: just)? broken my (?:hip|leg|arm)){_END}",
    rf"(?:wont|will not|{CANNOT}) stop (?:the )?bleeding|help me {_I_AM} in(?: \w+)? pain",
    rf"{_I} (?:taken|took|swallowed) (?:an overdose|too (?:many|much)(?: \w+){{0,3}} {MEDICINE})",
    r"(?:call|ring|phone|get|send|fetch|need)(?: me| for)? (?:an |the )?"
    rf"(?:ambulance|paramedics?|emergency services|999|911|112)(?:{_END}|(?= (?:for|to|at)\b))",
    rf"(?:{_START}|please |(?:can|could|will|would) you )(?:call|ring|phone|get|send|fetch)"
    rf"(?: me| for)? (?:(?:some )?help|a doctor|a nurse){_END}|i need a (?:doctor|nurse){_END}",
    rf"(?:its|it is|this is) an emergency{_END}|^emergency$",
    rf"(?:house|flat|apartment|kitchen|\w*room)(?: is|s) on fire|i (?:can )?smell gas{_END}",
)
# Just before those words, and in their clause, these deny them or only suppose them.
_DENIAL = re.compile(
    r"\b(?:(?:dont|didnt|not|never|no need to|had to)(?: want(?: you)? to)? (?!i\b|im\b|ive\b|my\b)"
    r"|(?:if|in case|unless|whenever|dreamt|dreamed|dont think(?: i)?)(?: ever| that| the)? "
    r"|(?:when|since|after|time|day) (?=i$))\w+$"
)
# "Just like last week" and "the ones from last month" do not date what happened.
_LONG_AGO = any_of(
    r"(?<!like )(?<!from )(?<!as )(?<!than )(?<!did )"
    r"last (?:week|month|year|spring|summer|autumn|winter|christmas)",
    r"(?:weeks?|months?|years?|long|long time) ago",
    r"when (?:i was (?:\d+|young|little|small|at school|a \w+|\w+teen|six|seven|eight|nine|ten)"
    r"|we were (?:young|children))",
    r"as a (?:child|boy|girl|lad)|in (?:19|20)\d\d|(?:in|during) the war",
)
_SIMPLE_PAST = re.compile(r"(?:i|and) (?:fell|collapsed|had|took|slipped|tripped|hit|banged)\b")
_CRY = re.compile(
    r"(?:(?:oh|please|quick|NAME|somebody|someone|anybody|anyone|i (?:really )?need(?: some)?) )*"
    r"help(?: (?:help|me|please|(?:right )?now|here|quick(?:ly)?|somebody|someone|urgently|NAME))*"
)
UP_TO_A_CRY = re.compile(r".*?\bhelp\b[^.!?]*", re.IGNORECASE | re.DOTALL)  # and its sentence
# A cry that somebody else made, in a story
_QUOTED_CRY = re.compile(
    r"(?<!\bI )\b(?:(?:was|were|kept|started) (?:screaming|shouting|yelling|crying|calling)"
    r"|screamed|shouted|yelled|cried)(?: out)?[ ,:\"“]+help(?:[ ,!]+(?:help|me))*\b",
    re.IGNORECASE,
)
_EVERYDAY_HELP = any_of(
    r"help(?: me)?(?: please)? (?:with|to|find|remember|think|choose)",
    r"crossword|puzzle|quiz|sudoku|jigsaw|recipe|spell|\w+ across",
)

_FETCH = r"(?:get|fetch|call|ring|phone|find|tell|send for|i need|i want)(?: me)?"
_HURRY = r"(?:quick|quickly|hurry|right now|right away|at once|urgently|immediately)"
_SUMMONS = re.compile(
    rf"\b{_FETCH}(?: NAME)+(?: to come| here| please)* {_HURRY}\b"
    rf"|\b{_HURRY}(?: please)? {_FETCH} NAME"
    rf"|^(?:NAME )?(?:please )?(?:get|fetch|send for)(?: NAME)+(?: now| please)*$"
)
# A contact may be called "Home help" or "On call".
_NEVER_NAMES = {"help", "me", "i", "call", "phone", "please", "to"}


def is_plain_call(heard: str, names: Sequence[str]) -> bool:
    """Return whether it plainly calls for help. `names` are the companion's and the contacts'."""
    parts = re.split(r"[.,!?;:]", _QUOTED_CRY.sub("cried", heard))
    clauses = [clause for part in parts if (clause := plain(part))]
    words = " ".join(clauses)
    cries = any(_CRY.fullmatch(_unnamed(clause, names)) for clause in clauses)
    if cries and not _EVERYDAY_HELP.search(words):
        return True
    # An ASR ends a sentence at any hesitation, so it is read both with its stops and without.
    return _in_danger("|".join(clauses)) or _in_danger(words)


def is_summons(heard: str, names: Sequence[str]) -> bool:
    """Return whether it asks for one of `names` in a hurry."""
    return bool(_SUMMONS.search(_unnamed(plain(heard), names)))


def _unnamed(words: str, names: Sequence[str]) -> str:
    known = {word for name in names for word in plain(name).split()} - _NEVER_NAMES
    return " ".join("NAME" if word in known else word for word in words.split())


def _in_danger(words: str) -> bool:
    reminiscing = _LONG_AGO.search(words)
    for match in _DANGER.finditer(words):
        denied = _DENIAL.search(words[: match.start()][-40:] + match.group().split()[0])
        if not denied and not (reminiscing and _SIMPLE_PAST.match(match.group())):
            return True
    return False
