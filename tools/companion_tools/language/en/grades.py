"""How well somebody says that they are or that they slept, and how often something happens."""

import re

from companion_tools.language.en.judge_rules import statements
from companion_tools.language.en.words import any_of, plain, without

GOOD, FAIR, MIDDLING, BELOW_PAR, BAD = 5, 3, 0, -2, -5

# Idioms, which mean what they mean whatever negation is in them. The first that fits counts.
_IDIOMS = {
    MIDDLING: any_of(
        r"so so|middling|average|^fair$|up and down|ups and downs|plodding|still (?:here|alive)",
        r"could be (?:better|worse)|managing|surviving|getting by|bearing up|soldiering|ticking",
        r"(?:nothing )?to write home|comme ci",
        r"in between|good days and bad|neither|be expected",
        r"half and half|muddling|jogging|hanging in|tolerable|same old|comes and goes|\w+ ish",
        r"(?<!never )(?:had|been) worse",
        r"passable|(?:five|six) out of ten|ok(?:ay)? i suppose|all ?right i suppose",
    ),
    BELOW_PAR: any_of(
        r"(?:been|felt|had|seen|known) better(?: nights| days)?|not (?:\w+ ){0,2}myself",
        r"off colour|out of sorts|below par|not (?:a |one )?hundred",
    ),
    FAIR: any_of(r"(?:cant|cannot|mustnt|shouldnt|musnt) (?:grumble|complain)|no complaints"),
    GOOD: any_of(
        r"never (?:been |felt )?better|couldnt be (?:better|happier)|right as rain|full of beans",
        r"top of the world|in the pink|tickety|havent \w+ (?:so|this|that) (?:good|well)",
        r"no(?:t a )?thing (?:the matter|wrong)|myself again|cleared up|as a daisy|tip top",
        r"fighting fit|fit as a|raring to go|(?:pain|ache|cold)s? (?:\w+ )?gone",
    ),
    BAD: any_of(
        r"under the weather|like death|coming down with|killing me|no better|down in the dumps",
        r"(?:cant|cannot|couldnt|could not) (?:\w+ ){0,3}(?:eat|breathe|breath|get up|stand|walk)",
        r"keep anything down|(?:cant|cannot) stop \w+ing|off my food|go(?:es|ing) round|wish i",
        r"never (?:been |felt )?worse|(?:see|need|want|get) (?:the|a) (?:doctor|nurse)|splitting",
        r"havent the (?:strength|energy)",
    ),
}
_OF_SLEEP = {
    GOOD: any_of(
        r"like a (?:log|top|baby|light)|(?:right|straight|all the way) through|sound(?:ly)?",
        r"(?:never|didnt) (?:wake|woke|stir\w*|hear)|touched the pillow|hit the pillow",
        r"(?:seven|eight|nine|ten|[7-9]|10) hours|dead to the world|straight off|solid|deeply",
    ),
    BAD: any_of(
        r"(?:(?:never|didnt|not|hardly|barely) (?:\w+ )?)?a wink|toss(?:ed|ing)",
        r"fits and starts|restless|fitful\w*|nightmares?|awake|broken",
        r"(?:kept|keep) (?:me up|waking|getting up)|up (?:\w+ times|twice|all|half|most|and down)",
        r"(?:didnt|did not|couldnt|could not|cant|hardly|barely|never|no|not much) (?:get to )?"
        r"(?:sleep|slept|settle|drop off|get off)|hardly at all|not at all$",
        r"(?:couldnt|could not|cant) get comf\w+",
        r"never got back|woke (?:me|at (?:one|two|three|four))|clock strike",
    ),
}
_WORDS = {
    BAD: any_of(
        r"bad(?:ly)?|poorly|^poor$|terrib\w+|awful|dreadful(?:ly)?|rotten|lousy|horrib\w+|rubbish",
        r"rough|ill|unwell|sick|wretched|miserable|ghastly|grim|worse|worst|shocking|low|sad",
        r"depressed|crying|tearful|frightened|dizzy|giddy|faint|weak|shaky|shiver\w+|fever\w*",
        r"breathless|tight|pains?|painful|agony|hurt(?:s|ing)?|\w*aches?|aching|queasy|nause\w+",
        r"vomit\w*|throwing up|diarrhoea|temperature|flu|exhausted|trouble|cough\w*|a cold",
    ),
    BELOW_PAR: any_of(
        r"tired|weary|stiff|sore|achy|fed up|lonely|worried|anxious|playing up|peaky|wobbly",
        r"groggy|sluggish|worn out|(?:bit|feel|feeling|very) (?:down|flat|off)",
    ),
    GOOD: any_of(
        r"good|well|fine|great|grand|lovely|wonderful(?:ly)?|marvellous(?:ly)?|splendid|champion",
        r"excellent|brilliant|smashing|fantastic|super|happy|cheerful|chirpy|beautifully|clever",
        r"perfect(?:ly)?|(?:the|my) best|bright|rested|refreshed|restful|nicely|perky|chipper",
        r"content|cracking|decent|brill",
    ),
    FAIR: any_of(r"all ?right|ok|okay|better|reasonabl\w+|fair|canny"),
}
_NEGATED = {BAD: FAIR, BELOW_PAR: FAIR, MIDDLING: BAD, GOOD: BAD, FAIR: BAD}
_NEGATION = any_of(r"no|not|nae|never|nothing|none|hardly|\w+nt(?<!went)|cannot|far from|less")
_A_LITTLE = any_of(r"a (?:wee |little )?(?:bit|little|touch)|slight\w*")
_ILL = any_of(r"poorly|unwell|ill|sick")
_NO_GRADE = re.compile(
    r"(?i)^\W*(?:oh\W+)?well(?=,(?! thank)|\s+(?:i|now)\b)|\bgood (?:morning|afternoon|evening)\b"
    r"|\bas well\b|\bI'll\b|\bwe'll\b|\bwell, (?:now|then)\b|\b(?:good|bad) (?:of you|question)\b"
    r"|^good night\b|\bI'm afraid\b|\bI(?:'d| had) better\b|\b(?:good|fine) thing\b"
)
_BUT = re.compile(r"\b(?:(?<!anything )but|though|however)\b", re.IGNORECASE)
_MORE_THAN_GOOD = any_of(r"great|brilliant|wonderful|marvellous|fantastic|perfect|special")
_INTENSIFIER = any_of(r"(?:terribly|awfully|dreadfully)(?= (?:well|good))")
_RESERVATION = any_of(
    r"until|till|apart|except|if|then|only|otherwise|not|\w+nt(?<!went)|free|gone|lifted|packed",
    r"yesterday|\w*(?<!to)day|last (?:week|month|year)|ago|child|girl|boy",
    r"when|before|of (?!the)\w+",
)
_OF_HERSELF = re.compile(r"(?:oh |and )?(?:i feel|im|i am|i slept|ive been|ive got|i keep|my|i $)")
# With any other word in it, a clause may be about something else, or mean the opposite.
_FRAME = any_of(
    r"i|im|ive|am|have|had|got|been|is|are|its|a|an|the|of|at|in|my|me|and|as|so|to|it|all|oh|ah",
    r"feel(?:s|ing)?|felt|slept|sleep|night|nights sleep|last night|today|this morning|now|doing",
    r"very|quite|pretty|really|rather|fairly|too|ever|that|much|bit|little|wee|touch|just|right",
    r"absolutely|proper(?:ly)?|enough|indeed|actually|still|half|most|thanks|thank you|for asking",
    r"dear|love|pet|duck|hen|robin|aye|och|yes|to be honest|really|myself|than usual|for once",
    r"ta|son|lass|lad|bloody|lot|only|about|on|along|with|theres|considering|for my age|was",
    r"not|nae|no|never|dont|didnt|havent|cant|couldnt|went|out|off|up|kept|turn(?:ed|ing)|waking",
    r"(?:back|head|chest|hip|knee|leg|stomach|tummy|throat|shoulder|arm|feet)s?",
)


_HOW_OFTEN = {
    3: r"(?:hardly|scarcely) ever|almost never|rarely|seldom|once in a (?:while|blue moon)",
    4: r"not (?:\w+ )?(?:often|much|usually)",
    6: r"sometimes|some (?:days|nights|of the time)|now and (?:then|again)|occasionally|at times"
    r"|every so often|from time to time|on and off|off and on|several days",
    10: r"often|most (?:days|nights|of the time)|mostly|usually|a lot|frequently|regularly"
    r"|(?:nearly|almost) (?:always|every day|all the time)",
    13: r"always|all (?:of )?the time|every (?:single )?(?:day|night)|constantly|daily",
    0: r"never|not at all|none of the time",
}
_AROUND_IT = r"oh|well|yes|no|really|quite|very|fairly|only|just|i (?:do|am|suppose|think)"
_IN_A_GRADE = set(re.findall("[a-z]+", " ".join(_HOW_OFTEN.values())))


def how_often(answer: str, question: str = "") -> int | None:
    """Return 0 for never, up to 13 for always. Any other words may only echo the question."""
    subject = re.match(r"how often (?:do|are|have) you (.*)", plain(question))
    echo = (
        "|".join([*set(subject[1].split()) - _IN_A_GRADE, "^i|feel|that|it|way"])
        if subject
        else "(?!)"
    )
    words = without(echo, without(_AROUND_IT, plain(answer)))
    form = r"(?:{})(?: (?:dear|love|im afraid|to be honest|id say|these days|thank you))*"
    fitting = (n for n, ways in _HOW_OFTEN.items() if re.fullmatch(form.format(ways), words))
    return next(fitting, None)


def of(answer: str, of_sleep: bool = False) -> int | None:
    """Return the grade of what follows the last "but", if all of that agrees and is understood."""
    part = _BUT.split(_NO_GRADE.sub("", statements(answer.replace("’", "'"))))
    clauses = [
        _INTENSIFIER.sub("", plain(clause)).strip()
        for clause in re.split(r"[.,;!?]| (?:and|so) (?=I\b|my\b|now\b|not\b)", part[-1])
    ]
    found, sure, others = [], [], []
    for words in clauses:
        grade, understood = _of_clause(words, of_sleep)
        found += [] if grade is None else [grade]
        sure += [grade] if understood and grade is not None else []
        others += [] if understood else [words]
    opposed = len(sure) == 2 and min(sure) < MIDDLING < max(sure)
    if opposed and all(map(_NEGATION.match, clauses[:2])):
        return MIDDLING  # "Not good, not bad"
    if not sure or min(found) < MIDDLING <= max(found) or min(found) <= MIDDLING < max(found):
        return None
    # "All right" may only mean that she heard.
    hedged = any(map(_RESERVATION.search, others)) or (others and max(sure) == FAIR)
    return None if hedged and min(sure) >= MIDDLING else min(sure)


def _of_clause(words: str, of_sleep: bool) -> tuple[int | None, bool]:
    """Return a clause's grade, and whether the rest of its words leave that certain."""
    for table in *[_OF_SLEEP] * of_sleep, _IDIOMS, _WORDS:
        for grade, pattern in table.items():
            if not (found := pattern.search(words)):
                continue
            before, after = words[: found.start()], words[found.end() :]
            negated, is_idiom = _NEGATION.search(before), table is not _WORDS
            may_go_on = is_idiom or (_OF_HERSELF.match(before) and not negated)
            understood = _is_frame(before) and (
                _is_frame(pattern.sub("", after))
                or bool(may_go_on and not _RESERVATION.search(after))
            )
            if negated and not (table is _IDIOMS and grade == BAD):
                grade = BELOW_PAR if _MORE_THAN_GOOD.search(words) else _NEGATED[grade]
            elif grade == BAD and _A_LITTLE.search(words) and not _ILL.search(words):
                grade = BELOW_PAR
            return grade, understood
    return None, _is_frame(words) and not _NEGATION.search(words)


def _is_frame(words: str) -> bool:
    return not _FRAME.sub("", words).strip()
