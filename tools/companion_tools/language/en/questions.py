"""Which sentences are questions, and which ask about trouble, a dose or a read-back."""

import re

from companion_tools.language.en.words import any_of, plain

_WEIGHTY = any_of(
    # trouble
    r"pain\w*|hurt\w*|unwell|ill|dizzy|fall\w*|fell|breath\w*|safe|help|wrong|the matter",
    r"(?:you|everything)(?: feeling)? (?:all right|alright|okay|ok)",
    # something done
    r"(?:have|has|did|havent|didnt) you (?!(?:\w+ )?(?:sleep|slept|enjoy\w*|like\w*|ever)\b)\w+",
    r"tablets?|pills?|medicines?|medication",
    # a read-back
    r"is that (?:right|correct)|shall i",
)

_ASKS_ANYWAY = any_of(
    r"(?<!to )(?<!can )tell me|let me know|i (?:wonder|was wondering)",
    r"id (?:love|like) to (?:hear|know)",
    r"^(?:and |so |now )?(?:(?:how|what|when|where) )?(?:do|did|have|are|would|will|can) you",
)


def is_question(text: str) -> bool:
    """Return whether the text ends with a question mark."""
    return text.rstrip("\"'”’) ").endswith("?")


def asks(sentence: str) -> bool:
    """Return whether it invites an answer, with a question mark or without."""
    return "?" in sentence or bool(_ASKS_ANYWAY.search(plain(sentence)))


def questions_in(said: str) -> list[str]:
    return re.findall(r"[^.!?]+\?", said)


def asks_something_weighty(said: str) -> bool:
    """Return whether an answer may turn round after a pause: "Yes." ... "Not the white one"."""
    return any(_WEIGHTY.search(plain(question)) for question in questions_in(said))
