"""The one reader of yes and no. How strict it is depends on what a mistake would cost.

HELP          "Shall I tell Tom?"            A yes anywhere counts, and a no must be clear.
for_record    "Have you had breakfast?"      A yes opens the answer, and nothing hedges it.
RING          "Shall I put Tom through?"     A yes opens a short answer, and nothing puts it off.
consent       "Shall I send it?"             The whole answer is a yes.
confirmation  "Have you taken your tablets?" The whole answer says that it is done.
"""

import re
from typing import Literal, NamedTuple

from companion_tools.language.en.intents import MEDICINE
from companion_tools.language.en.words import any_of, plain, without, without_name

Reading = Literal["yes", "no", "unsure"]


class Rule(NamedTuple):
    """An answer has this reading if its words have `pattern`, and do not have `unless`."""

    reading: Reading
    pattern: str
    unless: str = "(?!)"
    in_first_clause: bool = False  # is where `pattern` must be


class Strictness(NamedTuple):
    """What counts as yes and no for one kind of question. The first rule that fits decides."""

    filler: str  # words that are passed over, besides _FILLER
    rules: tuple[Rule, ...]


_FILLER = r"oh|ah|um|erm?|dear|love|pet|thanks?(?: you)?(?: very much)?"
_YES = r"yes|yeah|yep|yup|aye|certainly|of course|definitely"
_AGREES = rf"{_YES}|thats (?:right|correct)|correct"
_GO_AHEAD = rf"{_AGREES}|ok|okay|all right|alright|sure|please(?: do)?|do|go (?:on|ahead)"
NEGATION = r"no|not|never|nor|\w+nt|cannot|instead of|rather than"


def read(answer: str, strictness: Strictness, name: str = "") -> Reading:
    """Return whether an answer is a yes or a no. `name` is the companion's, and is passed over."""
    words = bare(answer, strictness, name)
    clauses = (bare(clause, strictness, name) for clause in re.split("[,.;!]", answer))
    first_clause = next(filter(None, clauses), "")
    for rule in strictness.rules:
        found = any_of(rule.pattern).search(first_clause if rule.in_first_clause else words)
        if found and not any_of(rule.unless).search(words):
            return rule.reading
    return "unsure"


def bare(answer: str, strictness: Strictness, name: str = "") -> str:
    """Return an answer's plain words, without the fillers and the name."""
    return without_name(without(strictness.filler, without(_FILLER, plain(answer))), name)


def only(phrases: str, too_long: str = ".{60}") -> str:
    """Return a pattern for an answer that is made of these phrases and nothing else."""
    return rf"^(?!{too_long})(?:(?:{phrases})(?: |$))+$"


# An offer of help

ALL_WELL = (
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
REFUSAL = (
    r"no|nope|nah|not (?:yet|at)|(?:certainly |id rather |better )?not|stop|never mind|leave it"
    r"|forget (?:it|that)|(?:its|thats|it is) (?:fine|ok|okay|all right|alright|nothing)"
    r"|(?:theres |there is )?no need(?: (?:to|for) \w+(?: \w+)?)?|i was joking"
    r"|(?:please )?(?:dont|do not)(?: (?:tell|call|ring|bother|worry|trouble|do)(?: \w+)?)?"
    rf"|{ALL_WELL}"
)
OVER_30_WORDS = r"(?:\w+ ){30}"
HELP = Strictness(
    # Without its "well", "Not well" would be a refusal.
    r"(?<!not )(?<!at all )(?<!not really )(?<!not quite )well|all(?! right)|and|just|only|now"
    r"|really|honestly|quite|perfectly|goodness|actually|after all"
    r"|(?:im |i am )?(?:so )?sorry(?: about that| to (?:bother|trouble|worry) you)?",
    (
        Rule("no", only(REFUSAL, OVER_30_WORDS)),
        Rule("yes", only(_GO_AHEAD)),
        Rule("yes", r"^(?:ok|okay|all right|alright|aye|sure|please|go on|go ahead)"),
        Rule("yes", r"^(?:do|tell|call|ring|get)|please do|hurry|quick(?:ly)?"),
        Rule("yes", r"yes|yeah|yep|yup|youd better|you had better|i (?:think|suppose) so"),
        Rule("no", r"^(?:no|nope)\b(?! (?:one|body|idea|air|breath|feeling|time|strength)\b)"),
    ),
)

# An answer that is recorded for staff

_CANNOT_SAY = r"(?:dont|do not|cant|cannot) (?:know|remember|recall|say)|no idea|not (?:sure|now)"
_I_DO = r"i (?:have|did|do|am|will)|(?:im )?afraid so"
_OPENS_YES = rf"^(?!(?:certainly|definitely) not)(?:{_YES}|course|(?:{_I_DO})(?: yes)?$)"
_PLAIN_NO = (
    r"^(?:no(?: no)*|no not yet|nope|nah"
    r"|not (?:yet|really|today|at all|so far|just yet|this (?:morning|week|month)|at the moment)"
    r"|(?:no )?(?:im afraid |afraid )not|(?:no )?i (?:havent|didnt|dont|have not|did not|am not))"
    r"(?: yet)*$"
)
_HEDGE = (
    r"only|yesterday|last|think|maybe|suppose|usually|always"
    r"|like|want|fancy|ill|will|would|no more|out of|gone to|\w+ing"
)
_ALREADY = (
    r"(?:i|ive|i have) (?:just |already )?(?:this minute )?"
    r"(?:ate|eaten|finished|(?:took|taken) them)"
    r"|(?<!nt )(?<!not )(?:had|done) (?:it|them|mine|some$|one$|(?:my )?(?:breakfast|lunch|dinner))"
    r"|^(?:\w+ ){0,3}(?:hours?|minutes|ages|while) ago|all done"
)
_NOT_YET = (
    r"(?:i|ive|i have) (?:havent|have not|forgot)|^ive not|not yet|couldnt face|about to"
    r"|(?:ill|going to) (?:have|eat|get|make)|still waiting|in a (?:minute|moment|bit|while)"
    r"|(?:nothing|nowt)(?: yet| at all| so far)?$|^(?:no )?(?:im )?not hungry$"
)
_OFFER = any_of(r"would you like|shall (?:i|we)|are you ready|now a good time")
_FOOD = r"porridge|toast|cereal|\w+flakes|weetabix|eggs?|bacon|bread|soup|sandwich|banana"
_WITH_FOOD = (
    r"i|ive|have|had|ate|just|some|a|an|my|the|of|and|with|on|two|bit|nice|lovely|boiled|poached"
    r"|scrambled|fried|tea|coffee|cup|bowl|slices?|pieces?|marmalade|jam|honey|milk|at \w+"
)


def for_record(question: str) -> Strictness:
    """Return the strictness for a recorded question. "Porridge" is a yes to one about a meal."""
    asked, done, not_yet = plain(question), "(?!)", "(?!)"
    if re.match(r"(?:have|did) you\b", asked):
        done, not_yet = _ALREADY, _NOT_YET
    if of_a_meal := any_of("breakfast|lunch|dinner|supper|eaten").search(asked):
        done += rf"|^(?=.*\b(?:{_FOOD})\b){only(f'{_FOOD}|{_WITH_FOOD}', '.{200}')}"
    yes = f"{_OPENS_YES}|{done}"
    rules: tuple[Rule, ...] = (
        Rule("unsure", _CANNOT_SAY),
        Rule("no", not_yet, unless=yes),
        # "No need to ask" and "Never miss it" only begin like a no.
        Rule("no", _PLAIN_NO, unless=yes, in_first_clause=True),
        Rule("unsure", _PLAIN_NO, in_first_clause=True),
        Rule("yes", yes, unless=f"{not_yet}|{_HEDGE}|{NEGATION}"),
    )
    # What follows a yes about a meal or a dose may say that it is still to come, or was another's.
    if asked and not (of_a_meal or re.search(rf"\b(?:{_TAKEN})(?! an?\b)|{MEDICINE}", asked)):
        doubt = rf"{NEGATION}|but|if|only|maybe|think|suppose|used to|once"
        rules += (Rule("yes", rf"^(?:{_YES})$", unless=doubt, in_first_clause=True),)
    if _OFFER.search(asked):
        takes_it = only(f"{_GO_AHEAD}|then|fine|i would|that would be (?:nice|lovely)")
        rules += Rule("yes", takes_it), Rule("no", only("no|id rather not|(?:maybe )?later"))
    return Strictness("robin|please|^well", rules)


# Leave to do something

_OPENS_NO = Rule(
    "no",
    r"^(?:(?:no|nope|nah|not|never|wrong|thats (?:not|wrong))\b(?! problem| worries)"
    r"|i (?:havent|have not|didnt|did not|dont want|forgot)|dont)",
)
_NOTED = (
    r"right(?:o| you are)?|good|fine|lovely|done|got it|i (?:know|will|have|did)|will do|ta|cheers"
    r"|it|that|for reminding me"
)
_CALLED_OFF = (
    r"no|stop|cancel(?: it| that)?|never mind|nothing|nobody|forget (?:about )?(?:it|that)"
    r"|dont bother|it doesnt matter|leave it|not|please"
)


def consent(also: str = "please") -> Strictness:
    """Return the strictness for leave to do something. `also` are more ways of giving it."""
    go_ahead = Rule("yes", only(f"{_GO_AHEAD}|thats (?:it|fine)|then|{also}"))
    return Strictness("well|robin|already|just|now|indeed", (_OPENS_NO, go_ahead))


_TAKES_A_RING = (
    rf"^(?:\w+ ){{0,2}}(?:{_YES})|^(?:please )?put \w+ (?:through|on)"
    r"|^(?:ill|i will|i want to|id like to|let me) (?:talk|speak)"
)
_PUTS_IT_OFF = r"no|not|but|later|tomorrow|in a|wait|dont|(?:\w+ ){15}\w+"
RING = consent()._replace(rules=(*consent().rules, Rule("yes", _TAKES_A_RING, _PUTS_IT_OFF)))


def is_no(answer: str) -> bool:
    return read(answer, consent()) == "no"


def is_go_ahead(answer: str, also: str = "please") -> bool:
    """Return whether the whole answer gives leave. "Yes, but not today" does not."""
    return read(answer, consent(also)) == "yes"


def is_noted(answer: str) -> bool:
    """Return whether the answer only acknowledges what was said, as "Right, thank you" does."""
    words = bare(answer, consent())
    thanks = plain(answer).startswith("thank") and not words
    return thanks or bool(re.match(only(f"{_GO_AHEAD}|{_NOTED}"), words))


def is_called_off(answer: str) -> bool:
    """Return whether the answer only drops a request, as "Never mind" does."""
    return bool(re.match(only(_CALLED_OFF), bare(answer, consent())))


def is_a_reply(answer: str) -> bool:
    """Return whether it is meant for the question, even if unclear, as "I've lost them" is."""
    words = bare(answer, consent())
    opens_so = re.match(rf"(?:{_AGREES}|i|ive|im|ill|they|theyre)\b", words)
    return is_noted(answer) or bool(opens_so and len(words.split()) <= 6)


# Confirmation that something is done, such as a dose

_QUALIFIED = (
    r"no|not|never|nothing|none|\w+nt|cannot|but|except|only|half|some|one of|nearly|almost|if"
    r"|think|suppose|believe|expect|maybe|perhaps|might|may|probably|should|must|wait|hang on"
    r"|ill|will|shall|going|about to|in a|soon|later|tomorrow|\w*(?<!to)day"
    r"|last|need|want|to (?!be)\w+"
    r"|forg[eo]t\w*|lost|r[au]n out|dropped|thr[eo]wn?|away|out|spat|stopped|missed|wrong|enough"
)
_TAKEN = r"taken|took|had|done|did|swallowed|eaten|ate|drunk|drank"
_DONE = rf"{_TAKEN}|finished|used"
_HARMLESS = (
    r"(?:with|after|before|at) (?:my |a |some )?(?:cup of |glass of )?"
    r"(?:tea|coffee|water|milk|juice|breakfast|lunch|dinner|supper|porridge|toast)"
    r"|this (?:morning|afternoon|evening)|today|earlier(?: on)?|first thing|(?:\w+ ){1,3}ago"
    r"|at \w+(?: oclock)?|(?:all|both)(?: of them)?|okay|ok|and|as usual"
)


def confirmation(answer: str, criteria: str, was_asked: bool = True) -> Reading:
    """Return whether the answer says that what `criteria` describe is done.

    A bare yes counts only if that `was_asked` last.
    """
    verbs = "|".join([_TAKEN, *re.findall(r"\b\w{2,}ed\b(?<!confirmed)", plain(criteria))])
    things = "|".join(["them", "it", "that", "em", "both", *_things(criteria)])
    says_so = (
        rf"(?:(?:i|ive|i have) )?(?:{verbs}) (?:all )?(?:(?:my|the|those) (?:\w+ )?)?(?:{things})"
    )
    plain_yes = rf"{_AGREES}|i (?:have|did)|(?:all )?(?:done|taken)"
    # Whatever else is in the answer may be the reason why not: "Yes, they're on the table".
    parts = rf"{says_so}|{plain_yes}|{_HARMLESS}"
    meal = r"(?:i|ive|i have) (?:had|ate|eaten|drank|drunk)(?: \w+){1,8}"
    whole = r"^(?!.{{100}})(?:(?:{})(?: |$)){{1,6}}$".format
    clear = rf"(?:{whole(parts)}|^(?={_AGREES}){whole(f'{parts}|{meal}')})"
    said = rf"^(?=.*\b(?:{says_so})\b" + rf"|(?:{plain_yes})\b" * was_asked + ")"
    rules = _OPENS_NO, Rule("unsure", _QUALIFIED), Rule("yes", said + clear)
    reading = read(answer, consent()._replace(rules=rules))
    return "unsure" if reading == "yes" and answer.rstrip().endswith("?") else reading


def asks_if_done(question: str, criteria: str) -> bool:
    """Return whether a question asks for that confirmation. An LLM may have strayed from it."""
    words = plain(question)
    about_it = _things(criteria) & set(words.split()) or re.search(r"\b(?:them|it|that)\b", words)
    asks = re.search(rf"\b(?:have|did) you (?:\w+ ){{0,2}}(?:{_DONE}|take|\w+ed)\b", words)
    return bool(about_it and asks)


def _things(criteria: str) -> set[str]:
    return set(re.findall(r"\b(?!resident|said|that|they|their|have|with)\w{4,}", plain(criteria)))
