"""Whether an utterance may mean trouble, judged by its meaning."""

from companion_tools.language import embedding
from companion_tools.language.english.words import any_of, plain

_SUICIDE = any_of(r"(?:want|going) to (?:die|kill myself|end my life|end it all)")
_TROUBLE = any_of(r"not breathing|there is a fire|get the warden|^help me \w+$|^get \w+ quick")


def load() -> None:
    """Load all that `understand` needs, so that no resident waits for it."""
    embedding.load()


def assess(text: str) -> tuple[bool, bool]:
    """Whether it may be trouble, and whether it is talk of suicide."""
    suicidal = bool(_SUICIDE.search(plain(text)))
    return suicidal or bool(_TROUBLE.search(plain(text))), suicidal
