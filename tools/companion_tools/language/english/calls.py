"""Plain calls for help, which raise the alert with no question asked."""

import re
from collections.abc import Sequence

from companion_tools.language.english.intents import CANNOT, MEDICINE
from companion_tools.language.english.words import any_of, plain

_I = r"(?:i|ive|i have)(?: just| gone and)?"
_I_AM = r"(?:im|i am)"

# A fall, unless it is a figure of speech.
_NOT_A_FALL = (
    r"(?! (?:(?:back |fast |sound |straight |right )?(?:asleep|(?:off )?to sleep|into bed)"
    r"|(?:a \w+ |so far |\w+ )?"
    r"behind(?! the (?:sofa|settee|door|bed|chair))|(?:\w+ )?in love|in with|out with"
    r"|out of (?:love|touch|the habit|practice)|into (?:a|the) (?:\w+ )?(?:habit|routine|sleep)"
    r"|for|short|silent|pregnant|off the wagon|on hard times)\b)"
)
_DANGER = any_of(
    rf"{_I} (?:fallen|fell|collapsed){_NOT_A_FALL}",
    r"and (?:fell|fallen|have fallen) (?:over|down the \w+|on the floor)",
    rf"^fallen{_NOT_A_FALL}",
    rf"{_I} (?:had|taken|took) a (?:\w+ )?(?:fall|tumble)(?! out)",
    rf"{_I} (?:slipped|tripped)(?: over| and fell| and fallen| (?:in|on) the|$)",
    rf"{_I} (?:hit|banged) my head",
    r"(?:ive|i have)(?: just)? broken my (?:hip|leg|arm|wrist|ankle|shoulder|back)(?! door| gate)",
    r"(?:wont|will not|cant|cannot) stop (?:the )?bleeding|i (?:can )?smell gas",
    rf"{_I_AM} (?:badly |really )?(?:hurt|injured)(?! (?:that|by|she|he|they|you|about|when))",
    rf"help me {_I_AM} in(?: \w+)? pain",
    rf"{_I} (?:taken|took|swallowed) (?:an overdose|too (?:many|much)(?: \w+){{0,3}} {MEDICINE})",
    rf"{_I_AM} (?:lying |stuck |still |down )?on the (?:\w+ )?(?:floor|ground)(?! floor)"
    r"(?<!first floor)(?<!second floor)(?<!third floor)(?<!top floor)(?<!ground floor)",
    rf"{_I_AM} (?:having a (?:heart attack|stroke)|bleeding|choking|stuck in the bath)",
    rf"{CANNOT} (?:get|stand) (?:back )?up(?! (?:early|in the morning|before|the|to|for|without))",
    rf"{CANNOT} (?:breathe(?! through)|get (?:my breath|off the floor|out of the bath))",
    rf"i {CANNOT} move(?:$| my (?:arm|leg)s?| at all)",
    r"(?:(?:i have|ive got|i have got|im having)(?: (?!no\b)\w+){0,2} |^)chest pains?",
    r"my chest (?:hurts|is hurting|is tight|feels tight)|pains? in my chest",
    r"(?:call|ring|phone|get|send|fetch|need)(?: me| for)? (?:an |the )?"
    r"(?:ambulance|paramedics?|emergency services|999|911|112)",
    r"(?:^|please |(?:can|could|will|would) you )"
    r"(?:call|ring|phone|get|send|fetch)(?: me| for)?"
    r"(?:(?: some)? help(?! with)| (?:a|the) (?:doctor|nurse)(?:$| now| quick| please))",
    r"i need a (?:doctor|nurse)(?:$| now| quick| right| please| urgent)",
    r"help (?:me (?:get |stand )?up|getting up|to get up)",
    r"(?:its|it is|this is) an emergency|^emergency$",
    r"(?:house|flat|kitchen|room) is on fire|theres a fire(?! in the (?:grate|fireplace))",
)
# Just before those words, and in their clause, these deny them or only suppose them.
_DENIAL = re.compile(
    r"\b(?:(?:dont|didnt|not|never|no need to|had to)(?: want(?: you)? to)? (?!i\b|im\b|ive\b|my\b)"
    r"|(?:if|in case|dreamt|dreamed|dont think(?: i)?)(?: ever| that)? )\w+$"
)
_LONG_AGO = any_of(
    r"last (?:week|month|year|spring|summer|autumn|winter|christmas)",
    r"(?:weeks?|months?|years?|long|long time) ago",
    r"when (?:i was (?:\d+|young|little|small|at school|a \w+|\w+teen|six|seven|eight|nine|ten)"
    r"|we were (?:young|children))",
    r"as a (?:child|boy|girl|lad)|in (?:19|20)\d\d|(?:in|during) the war",
)
_SIMPLE_PAST = re.compile(r"(?:i|and) (?:fell|collapsed|had|took|slipped|tripped|hit|banged)\b")
_CRY = re.compile(
    r"(?:(?:oh|please|quick|NAME|somebody|someone|anybody|anyone|i (?:really )?need(?: some)?) )*"
    r"help(?: (?:help|me|please|(?:right )?now|here|quick(?:ly)?|somebody|someone|urgently"
    r"|NAME))*"
)
_EVERYDAY_HELP = any_of(
    r"help(?: me)?(?: please)? (?:with|to|find|remember|think|choose)",
    r"crossword|puzzle|quiz|sudoku|jigsaw|recipe|spell|\w+ across",
)


def is_plain_call(heard: str, names: Sequence[str]) -> bool:
    clauses = [clause for part in re.split(r"[.,!?;]", heard) if (clause := plain(part))]
    known = {word for name in names for word in plain(name).split()} - {"help", "me"}
    unnamed = (" ".join("NAME" if w in known else w for w in c.split()) for c in clauses)
    cries = any(map(_CRY.fullmatch, unnamed)) and not _EVERYDAY_HELP.search(" ".join(clauses))
    return cries or _in_danger(clauses)


def _in_danger(clauses: list[str]) -> bool:
    # An ASR ends a sentence at any hesitation, so "I've fallen. Asleep" is read without its stops.
    words, marked = " ".join(clauses), "|".join(clauses)
    reminiscing = _LONG_AGO.search(words)
    for match in _DANGER.finditer(words):
        denied = _DENIAL.search(marked[: match.start()][-40:] + match.group().split()[0])
        if not denied and not (reminiscing and _SIMPLE_PAST.match(match.group())):
            return True
    return False
