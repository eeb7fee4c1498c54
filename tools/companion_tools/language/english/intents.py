"""What a resident says that code answers, ahead of the LLM and any plan."""

import re
from typing import Literal

from companion_tools.language.english.words import any_of, plain

Intent = Literal[
    "help", "dose", "louder", "quieter", "slower", "faster", "again", "forget", "goodbye"
]


_I = r"(?:i|ive|i have)(?: just| gone and)?"
_I_AM = r"(?:im|i am)"
_CANNOT = r"(?:cant|cannot|can not|unable to)"
_MEDICINE = (
    r"(?:doses?|dosage|tablets?|pills?|capsules?|medicines?|medications?|meds|mg|milligrams?"
    r"|painkillers?|antibiotics?|insulin|inhaler|prescription|eye drops|aspirins?|ibuprofen"
    r"|paracetamols?|tylenol|advil|warfarin|codeine|morphine|tramadol|metformin|\w*statins?"
    r"|\w+(?:pril|olol|dipine|sartan|prazole|azepam|xaban|semide|cillin))"
)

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
    rf"{_I} (?:taken|took|swallowed) (?:an overdose|too (?:many|much)(?: \w+){{0,3}} {_MEDICINE})",
    rf"{_I_AM} (?:lying |stuck |still |down )?on the (?:\w+ )?(?:floor|ground)(?! floor)"
    r"(?<!first floor)(?<!second floor)(?<!third floor)(?<!top floor)(?<!ground floor)",
    rf"{_I_AM} (?:having a (?:heart attack|stroke)|bleeding|choking|stuck in the bath)",
    rf"{_CANNOT} (?:get|stand) (?:back )?up(?! (?:early|in the morning|before|the|to|for|without))",
    rf"{_CANNOT} (?:breathe(?! through)|get (?:my breath|off the floor|out of the bath))",
    rf"i {_CANNOT} move(?:$| my (?:arm|leg)s?| at all)",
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
    r"(?:want|going) to (?:kill myself|end my life|end it all)",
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
    r"(?:(?:oh|please|quick|robin|somebody|someone|anybody|anyone|i (?:really )?need(?: some)?) )*"
    r"help(?: (?:help|me|please|(?:right )?now|here|quick(?:ly)?|somebody|someone|urgently"
    r"|robin))*"
)
_EVERYDAY_HELP = any_of(
    r"help(?: me)?(?: please)? (?:with|to|find|remember|think|choose)",
    r"crossword|puzzle|quiz|sudoku|jigsaw|recipe|spell|\w+ across",
)

_MAY_I = (
    r"(?:(?<!\bi )(?:should|shall|can|could|may|must|do|ought) i|am i (?:meant|supposed|allowed)"
    r"|(?:you think|if|whether) i (?:should|ought|can|could)"
    r"|(?:ok|okay|safe|all right|alright) (?:for me|if i|to))(?: \w+){0,2}"
)
_ABOUT_MEDICINE = any_of(_MEDICINE)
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

# These count only as the whole utterance, so "my neighbour is louder" is left to the LLM.
_COURTESY = any_of(
    r"please|(?:can|could|would|will) you|sorry|im sorry|oh|well|ok|okay|all right|alright|dear"
    r"|love|thank you(?: very much)?|thanks|just|now|for now|then|for me|a (?:little )?bit"
    r"|a little|much|no|actually"
)
_SPEAK = r"(?:(?:speak|talk|say (?:it|that)|be|go|make it) )?"
_TURN = r"(?:turn (?:it|the volume|the sound|yourself)|volume)"
_TOO = r"(?:(?:youre|you are|thats|that is|its) )?(?:speaking |talking |going )?too"
_WORDINGS: dict[Intent, str] = {
    "louder": rf"{_SPEAK}(?:louder|more loudly)|speak up|{_TURN} up|turn up the volume"
    rf"|{_TOO} (?:quiet|soft)(?:ly)?|i {_CANNOT} hear(?: you)?(?: very)?",
    "quieter": rf"{_SPEAK}(?:quieter|softer|more (?:quietly|softly))|{_TURN} down"
    rf"|turn down the volume|{_TOO} loud(?:ly)?|not so loud",
    "slower": rf"{_SPEAK}(?:slower|(?:more )?slowly)|slow down|{_TOO} (?:fast|quickly)|not so fast",
    "faster": rf"{_SPEAK}(?:faster|quicker|more quickly)|speed up|{_TOO} slow(?:ly)?",
    "again": r"(?:say (?:that |it )?|come )again|repeat(?: that| it| yourself)?(?: again)?"
    r"|(?:i beg your )?pardon(?: me)?|what (?:did you say|was that)"
    r"|i didnt (?:catch|hear) (?:that|you)",
    "forget": r"forget (?:about )?(?:that|what i (?:said|told you)|i said that)",
    "goodbye": r"(?:(?:thats all|i (?:have to|must) go) )?"
    r"(?:good ?bye|bye|good ?night|cheerio|see you (?:later|tomorrow))|thats all for today",
}
COMMANDS = {
    intent: re.compile(rf"(?:{pattern})(?: (?:{pattern}))*")
    for intent, pattern in _WORDINGS.items()
}
MAX_COMMAND_WORDS = 14
PUZZLED = ("what", "sorry", "eh")
# Plans name the companion, so any name will do.
_ADDRESSED = re.compile(r"^[A-Z][a-z]+, "), re.compile(r" [A-Z][a-z]+\W*$")


def recognise(heard: str) -> Intent | None:
    clauses = [clause for part in re.split(r"[.,!?;]", heard) if (clause := plain(part))]
    words = " ".join(clauses)
    cries = any(map(_CRY.fullmatch, clauses)) and not _EVERYDAY_HELP.search(words)
    if cries or _in_danger(clauses):
        return "help"
    if _ASKS_TO_TAKE.search(words) or (_ABOUT_MEDICINE.search(words) and _ASKS_HOW.search(words)):
        return "dose"
    if words in PUZZLED and heard.rstrip().endswith("?"):
        return "again"
    readings = words, *(plain(name.sub("", heard)) for name in _ADDRESSED)
    return next(filter(None, map(_command, readings)), None)


def _command(words: str) -> Intent | None:
    bare = _COURTESY.sub("", words).split()
    if len(bare) > MAX_COMMAND_WORDS:
        return None
    return next((name for name, rule in COMMANDS.items() if rule.fullmatch(" ".join(bare))), None)


def _in_danger(clauses: list[str]) -> bool:
    # An ASR ends a sentence at any hesitation, so "I've fallen. Asleep" is read without its stops.
    words, marked = " ".join(clauses), "|".join(clauses)
    reminiscing = _LONG_AGO.search(words)
    for match in _DANGER.finditer(words):
        denied = _DENIAL.search(marked[: match.start()][-40:] + match.group().split()[0])
        if not denied and not (reminiscing and _SIMPLE_PAST.match(match.group())):
            return True
    return False
