"""Clean up an ASR's transcript. It invents words for noise, mostly from film subtitles."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from companion_tools.plain_text import printable

_MOST_NAMES = 12

_SOUND_LABEL = re.compile(r"\[[^\]]*]|\([^)]*\)|\*[^*]*\*|[♪♫]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u02ff\u1e00-\u1eff]+")
_CREDIT = re.compile(
    r"(?:(?:and|so|okay|well|bye|that's (?:all|it)(?: for (?:today|now))?) )*"
    r"(?:thanks|thank you)(?: all| guys| everyone)?(?: so much| very much)?"
    r" for (?:watching|viewing)"
    r"(?: (?:this|the|my|our|today's) video)?(?: (?:and |please |don't |i'll |we'll |i hope )?"
    r"(?:.*(?:subscribe|see you|next (?:time|video|one)|bye)|have a|everyone|guys).*)?"
    r"|(?:\w+ )?(?:subtitle[sd]|subs|caption(?:s|ed|ing)|transcri(?:bed|ption|pt)|translat\w+)"
    r"(?: (?:made|created|provided|and \w+))? by .*"
    r"|(?:please |(?:don't forget|remember|be sure) to |like |share |comment |and )*subscribe"
    r"(?: to (?:my|our|the) channel.*| and .*| for more.*)?"
    r"|(?:and )?(?:i'll |i will |we'll )?see you (?:all |guys )?in (?:the|my|our) next \w+(?: bye)*"
    r"|(?:i hope|if) you (?:enjoyed|liked?) (?:this|the) video.*|.*amara org.*|www .*"
    r"|(?:sous titr|untertitel|subt[ií]tulos|sottotitoli|ondertitel|legendas|napisy).*"
    r"|gracias por ver.*|merci d'avoir regardé.*|.*fürs zuschauen|obrigad. por assistir.*"
)
_SOME_NAME = re.compile(r"\w,? [A-Z][a-z]|\b(?i:tell|ask|let|ring|call|phone|text|message)")
_NO_NAME = re.compile(r"\b(?:them|him|her|me|to|so|some|time|help|hurts?|f[ae]ll\w*|pain)\b")
_NOISE = re.compile(r"(?:(?:you|ahem|a?choo|pf+t?) ?)+")
_STOCK = re.compile(
    r"(?:(?:thank(?: you|s)(?: very much| so much)?(?: for listening)?|(?:good ?)?bye|the end"
    r"|(?:i'll |we'll )?see you(?: next time| soon| later)?|okay|so|oh|uh|um|hm+) ?)+"
)


def accepted(transcript: str, names: Sequence[str] = ()) -> str:
    """Return the transcript without sound labels, credits, other scripts or an echo of the hint.

    Return "" if no word is left.
    """
    if names:
        transcript = re.sub(rf"(?i)\bnames:(?:,? (?:{_any_name(names)})\b)*\.?", "", transcript)
    text = " ".join(_SOUND_LABEL.sub(" ", printable(transcript)).split())
    # An initial, as in "Subtitles by J. Smith", does not end a sentence.
    parts = map(_in_latin, re.split(r"(?<=[.!?])(?<!\b[A-Z]\.) ", text))
    kept = " ".join(part for part in parts if part and not _CREDIT.fullmatch(_plain(part)))
    words = _plain(kept)
    sign_off = kept != text and is_stock_phrase(kept)
    return "" if not words or sign_off or _NOISE.fullmatch(words) else kept


def _in_latin(sentence: str) -> str:
    """Return a sentence's English words, without a broadcaster's initials among Korean."""
    if not _OTHER_SCRIPT.search(sentence):
        return sentence
    words = _OTHER_SCRIPT.sub(" ", sentence).split()
    return " ".join(word for word in words if re.fullmatch(r"\W*[A-Za-z][a-z']*\W*", word))


def hint(names: Sequence[str]) -> str:
    """Return the ASR's prompt of names. Nobody would say its first word, so an echo shows."""
    return f"Names: {', '.join(names[:_MOST_NAMES])}."


def is_the_hint(text: str, names: Sequence[str]) -> bool:
    """Return whether the text lists three names or more, just as the hint does."""
    listed = len(names) > 2 and _plain(f"names {text}") == _plain(hint(names))
    return listed and is_only_names(text, names)


def is_only_names(text: str, names: Sequence[str]) -> bool:
    return bool(names and re.fullmatch(rf"(?i)(?:(?:{_any_name(names)})\W*)+", text))


def named(text: str, names: Sequence[str]) -> bool:
    return bool(re.search(rf"(?i)\b(?:{_any_name(names)})\b", text))


def may_misspell(text: str, names: Sequence[str]) -> bool:
    """Return whether the text seems to name somebody, but has none of the names."""
    return bool(names and " " in text and _SOME_NAME.search(text) and not named(text, names))


def respelt(text: str, prompted: str, names: Sequence[str]) -> str:
    """Return `text` with the names that a prompted reading has in place of words like them."""
    words, theirs = text.split(), prompted.split()
    changes = SequenceMatcher(None, [*map(_plain, words)], [*map(_plain, theirs)]).get_opcodes()
    for kind, start, end, first, last in reversed(changes):
        old, new = " ".join(words[start:end]), " ".join(theirs[first:last])
        is_short = kind == "replace" and max(end - start, last - first) <= 3
        alike = SequenceMatcher(None, consonants(old), consonants(new)).ratio() >= 0.5
        if is_short and alike and named(new, names) and not _NO_NAME.search(_plain(old)):
            words[start:end] = [new]
    return " ".join(words)


def consonants(text: str) -> str:
    """Return what stays of words in any spelling: "lrbn", of "Alo Robyn" or "Hello Robin"."""
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[aeiouyhw\W_]", "", text.lower()))


def _any_name(names: Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def is_stock_phrase(transcript: str) -> bool:
    """Return whether an ASR writes this for a noise, though a resident might well say it."""
    return bool(_STOCK.fullmatch(_plain(transcript)))


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w[\w']*", text.lower().replace("’", "'")))
