"""Find where an English sentence ends."""

import re

MAX_SENTENCE_CHARS = 240

_END = re.compile(r"(?P<word>[\w.]*?)(?P<stop>[.!?…]+)(?P<closers>[\"'”’)\]*_`]*|(?:</\w+>)+)\s+")
_NEXT_WORD = re.compile(r"[^\w]*(\w+)\W")
_UNCLOSED = re.compile(r"\(\w[^)]*$|\[[^\]]*$|^[^*]*(?<![\w*])\*[a-z][^*]*$")
ITEM_NUMBER = re.compile(r"[\s*#]*(\d{1,2})[.)]\**\s+")

_NEVER_LAST = re.compile(r"mrs?|ms|mx|prof|rev|sgt|capt|mt|e\.g|i\.e|vs|cf|approx", re.I)
_BEFORE_NAME = re.compile(r"Dr|St|[A-HJ-Z]|(?:[A-Z]\.)+[A-Z]")
_SOMETIMES_LAST = re.compile(
    r"\d*[ap]\.m|etc|no|jr|sr|rd|ave|apt|tel|ext|oz|lbs?|tb?sp|mins?|hrs?|mc?g|ml|tabs?|ft"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu(?:rs)?|fri",
    re.I,
)
_OPENER = re.compile(
    r"I|It|Is|If|A|An|And|Are|But|Can|Did|Do|Have|He|How|Let|Please|Shall|She|So|That|The|There"
    r"|Then|They|This|We|What|When|Where|Who|Why|Would|You|Your|In|My|Now|Just|Take|Good"
)


def split_sentences(text: str) -> list[str]:
    """Split fixed text into sentences. Nothing is changed or left out but white space."""
    found, pending = [], ""
    for char in " ".join(text.split()):
        pending += char
        while end := sentence_end(pending):
            found.append(pending[:end].strip())
            pending = pending[end:].lstrip()
    return [*found, pending] if pending else found


def sentence_end(text: str) -> int:
    """Return the length of the first sentence, or 0 if more text is needed to tell."""
    if re.search(r"[.!?…]\S*\s", text):
        for end in _END.finditer(text):
            head = text[: end.end()]
            inside_markup = _UNCLOSED.search(head) or ITEM_NUMBER.fullmatch(head)
            if not inside_markup and _is_last(end, text[end.end() :]):
                return end.end()
    return _forced_end(text) if len(text) > MAX_SENTENCE_CHARS else 0


def _is_last(end: re.Match[str], rest: str) -> bool:
    """Return whether a stop ends its sentence. After an abbreviation, the next word tells."""
    word = end["word"] if end["stop"] == "." else ""
    following = match[1] if (match := _NEXT_WORD.match(rest)) else ""
    if _NEVER_LAST.fullmatch(word):
        return False
    if _BEFORE_NAME.fullmatch(word):
        return bool(_OPENER.fullmatch(following))
    if _SOMETIMES_LAST.fullmatch(word) or end["closers"] or end["stop"].endswith(("..", "…")):
        return following[:1].isupper() and not re.fullmatch(r"\w{3,6}day", following)
    return True


def _forced_end(text: str) -> int:
    """Return where to cut an overlong sentence: at a clause, else a word, not after a number."""
    for pattern in (r".{80,}[,;:]\s", r".+\D\s", r".+\s"):
        if match := re.match(pattern, text[:MAX_SENTENCE_CHARS], re.S):
            return match.end()
    return MAX_SENTENCE_CHARS
