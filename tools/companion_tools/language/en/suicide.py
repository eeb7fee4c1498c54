"""Plain talk of suicide, and the plain denial of it."""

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


def is_plain_no(heard: str, name: str) -> bool:
    """Return whether it denies such thoughts. "Not yet" and "Don't tell anybody" do not."""
    return bool(_PLAIN_NO.fullmatch(f"{without_name(heard, name)} "))
