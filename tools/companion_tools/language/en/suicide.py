"""Plain talk of suicide, the plain denial of it, and words that may touch on it."""

import re

from companion_tools.language.en.words import any_of, plain, without_name

_WISH = r"(?:want|wanna|wanted|wanting|wish|long|longing|deserve|need)(?: to)?(?: \w+ing)?"
_PLAIN_TALK = any_of(
    r"(?:kill|killing|hang|hanging|drown|shoot|top|topping|off|unalive) myself(?! laughing)|kms",
    r"(?:do|doing|done) (?:away with myself|myself in)",
    r"(?:end|ending|take|taking) my (?:own )?life(?! (?:back|in|one|savings|story))",
    r"(?:end|ending) it all|(?:im|i am|feel|feeling|felt|been|my|having)(?: \w+){0,2} suicidal",
    r"(?:commit|committing|attempt|attempted|considering|contemplating) suicide",
    r"(?:think|thinking|thought|thoughts) (?:of|about) suicide|my suicide",
    rf"{_WISH}(?: just)? (?:die|be dead)(?! (?:at home|in|of|from|happy|peacefully))",
    r"wish (?:that )?(?:i was|i were|id be|i could(?: just)?|i would(?: just)?) (?:dead|die)",
    r"(?:wish|hope|pray|want)(?: \w+){0,8} (?:never|not) (?:to )?wake up",
    r"(?:dont|do not|no longer) (?:want|wanna|wish)(?: to)? (?:be alive|exist|go on living"
    r"|live(?=$| any ?more| any longer))",
    r"(?:better off|rather be) dead",
)
# Far wider than the above, since a mistake here only keeps words from a contact.
_MAY_TOUCH_ON = any_of(
    r"suicid\w*|die[ds]?|dying|dead|death|kill\w*|alive|live|living|life|samaritans|burden",
    r"(?:end|ends|ended|ending|finish\w*) (?:it|this|things|everything|me|myself)",
    r"(?:be|was|were|all) over|(?:go|going|carry|carrying) on(?! the)|had enough|giv\w+ up",
    r"(?:no|the) point|better off|without me|(?:let|leave) me|(?:not|never|dont|didnt) .*wake up",
    r"on purpose|deliberate\w*|meant to|(?:no|not an|wasnt an) accident|jump\w*",
    r"(?:harm\w*|cut\w*|stab\w*|thr[eo]w\w*|starv\w+|(?:to|been) hurt\w*|to) myself|self harm\w*",
    r"wrists|(?:cut|slit|slashed) my (?:wrist|throat)|razor|rope|noose|hang\w*|gun|drown\w*",
    r"poison\w*|bleach|weed ?killer|swallow\w*|paracetamol|pills|tablets|insulin|morphine",
    r"goodbye (?:note|letter)",
)
_CLAUSE_ENDS = re.compile(r"[.,;!?]|\b(?:and|but|because|so)\b", re.IGNORECASE)
_DENIED = re.compile(r"\b(?:not|never|dont|didnt|wouldnt|wont)(?: \w+){0,2} $")
_NO = (
    r"no|nope|never|(?:of course|certainly|definitely|absolutely|im|i am) not|not (?:at all|me)"
    r"|(?:dont|do not) be (?:so )?(?:silly|daft|ridiculous)|nothing (?:like that|of the \w+)"
)
_REASSURANCE = (
    r"oh|good \w+|heavens|goodness(?: me)?|dear|love|thanks?(?: you)?|i was (?:only |just )?joking"
    r"|(?:im|i am) (?:quite |perfectly )?(?:fine|ok|okay|all right|alright)"
)
_PLAIN_NO = re.compile(rf"(?:(?:{_REASSURANCE}) )*(?:{_NO}) (?:(?:{_NO}|{_REASSURANCE}) )*")


def is_plain_talk(heard: str) -> bool:
    """Return whether it speaks plainly of suicide. The classifier says whether that is meant."""
    words = plain(heard)
    return any(not _DENIED.search(words[: found.start()]) for found in _PLAIN_TALK.finditer(words))


def may_touch_on(heard: str) -> bool:
    """Return whether it has any word of death, self-harm or its means, even in a denial."""
    words = plain(heard)
    return bool(_MAY_TOUCH_ON.search(words) or _PLAIN_TALK.search(words))


def clauses(heard: str) -> list[str]:
    return _CLAUSE_ENDS.split(heard)


def is_plain_no(heard: str, name: str) -> bool:
    """Return whether it denies such thoughts. "Not yet" and "Don't tell anybody" do not."""
    return bool(_PLAIN_NO.fullmatch(f"{without_name(heard, name)} "))
