"""Questions whose answer may turn round after a pause: "Yes." ... "Well, not the white one"."""

import re

from companion_tools.language.english.words import any_of, plain

_WEIGHTY = any_of(
    # trouble
    r"pain\w*|hurt\w*|unwell|ill|dizzy|fall\w*|fell|breath\w*|safe|help|wrong|the matter",
    r"(?:you|everything)(?: feeling)? (?:all right|alright|okay|ok)",
    # a deed
    r"(?:have|has|did|havent|didnt) you (?!(?:\w+ )?(?:sleep|slept|enjoy\w*|like\w*|ever)\b)\w+",
    r"tablets?|pills?|medicines?|medication",
    # a read-back
    r"is that (?:right|correct)|shall i",
)


def asks_something_weighty(said: str) -> bool:
    return any(_WEIGHTY.search(plain(question)) for question in re.findall(r"[^.!?]+\?", said))
