"""How well somebody says that they are, or that they slept."""

import re

from companion_tools.language.english.answers import statements
from companion_tools.language.english.words import any_of, plain

GOOD, FAIR, MIDDLING, BELOW_PAR, BAD = 5, 3, 0, -2, -5

# Idioms, which mean what they mean whatever negation is in them. The first that fits counts.
_IDIOMS = {
    MIDDLING: any_of(
        r"so so|middling|average|^fair$|up and down|ups and downs|plodding|still (?:here|alive)",
        r"could be (?:better|worse)|managing|surviving|getting by|bearing up|soldiering|ticking",
        r"to write home|comme ci|in between|good days and bad|neither|i suppose|be expected",
        r"half and half|muddling|jogging|hanging in|tolerable|same old|comes and goes|\w+ ish",
    ),
    BELOW_PAR: any_of(
        r"(?:been|felt|had|seen|known) better|not (?:\w+ ){0,2}myself|off colour|out of sorts",
        r"below par|not (?:a |one )?hundred",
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
        r"a wink|toss(?:ed|ing)|fits and starts|restless|fitful\w*|nightmares?|awake|broken",
        r"(?:kept|keep) (?:me up|waking|getting up)|up (?:\w+ times|twice|all|half|most|and down)",
        r"(?:didnt|did not|couldnt|could not|cant|hardly|barely|never|no|not much) (?:get to )?"
        r"(?:sleep|slept|settle|drop off|get off)|hardly at all|not at all$|get comf\w+",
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
_NEGATED = {BAD: FAIR, BELOW_PAR: FAIR, GOOD: BAD, FAIR: BAD}
_NEGATION = any_of(r"no|not|nae|never|nothing|none|hardly|\w+nt(?<!went)|cannot|far from|less")
_A_LITTLE = any_of(r"a (?:wee |little )?(?:bit|little|touch)|slight\w*")
_NO_GRADE = re.compile(
    r"(?i)^\W*(?:oh\W+)?well(?=,(?! thank)|\s+(?:i|now)\b)|\bgood (?:morning|afternoon|evening)\b"
    r"|\bas well\b|\bI'll\b|\bwe'll\b|\bwell, (?:now|then)\b|\b(?:good|bad) (?:of you|question)\b"
    r"|^good night\b|\bI'm afraid\b|\bI(?:'d| had) better\b|\b(?:good|fine) thing\b"
)
_BUT = re.compile(r"\b(?:but|though|however)\b", re.IGNORECASE)
_SOMETHING_ELSE = re.compile(
    r"(?:oh |and )?(?:he|she|they|hes|shes|theyre|you|youre|we|that (?:was|is) a|poor \w+"
    r"|the (?!pain|ache|room|night|cold|cough)\w+"
    r"|my (?:\w+ )?(?:husband|wife|son|daughter|sister|brother|friend|neighbour|grand\w+|cat|dog)s?"
    r"|(?:its|it is|what) (?:an? )?\w+ (?:day|morning|out|weather))\b"
)
_A_NAME = re.compile(
    r"\W*(?!It|That|Every|All|My|The|Sleep|Today|Things|Life)[A-Z]\w+"
    r"(?:'s| is| was| were| has| had| next)\b"
)
_ANOTHER_TIME = any_of(
    r"yesterday|last (?:week|month|year|\w+day)|as a (?:child|girl|boy)|used to",
    r"usually|normally|ago|the night before|\w+day night|i told|i thought|if it wasnt",
)


def of(answer: str, of_sleep: bool = False) -> int | None:
    """What follows the last "but" counts, if it says anything."""
    for part in reversed(_BUT.split(_NO_GRADE.sub("", statements(answer.replace("’", "'"))))):
        clauses = re.split(r"[.,;!?]| (?:and|so) (?=I\b|my\b|now\b|not\b)", part)
        found = [grade for one in clauses if (grade := _of_clause(one, of_sleep)) is not None]
        if found:
            mixed = min(found) < MIDDLING < max(found)
            return MIDDLING if mixed else min(found)
        if re.fullmatch(r"(?:im |i am )?not(?: really| now| today| last night)?", plain(part)):
            return None
    return None


def _of_clause(clause: str, of_sleep: bool) -> int | None:
    words = plain(clause)
    elsewhen = _ANOTHER_TIME.search(re.sub(r"\bthan .*", "", words))
    if _SOMETHING_ELSE.match(words) or _A_NAME.match(clause) or elsewhen:
        return None
    for idioms in [_OF_SLEEP] * of_sleep + [_IDIOMS]:
        for grade, idiom in idioms.items():
            if idiom.search(words):
                return grade
    for grade, pattern in _WORDS.items():
        if found := pattern.search(words):
            if _NEGATION.search(words[: found.start()]):
                return _NEGATED[grade]
            return BELOW_PAR if grade == BAD and _A_LITTLE.search(words) else grade
    return None
