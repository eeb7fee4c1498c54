"""Reply text as sentences for the TTS, and as ASCII for the unit's screen."""

import re
import unicodedata
from collections.abc import AsyncGenerator, AsyncIterable

from anyascii import anyascii

from companion_tools.speech import markup
from companion_tools.speech.stages import CutShort

MAX_SENTENCE_CHARS = 240

_END = re.compile(r"(?P<word>[\w.]*?)(?P<stop>[.!?…]+)(?P<closers>[\"'”’)\]*_`]*|(?:</\w+>)+)\s+")
_NEXT_WORD = re.compile(r"[^\w]*(\w+)\W")
_UNCLOSED = re.compile(r"\(\w[^)]*$|\[[^\]]*$|^[^*]*(?<![\w*])\*[a-z][^*]*$")
_ITEM_NUMBER = re.compile(r"[\s*#]*(\d{1,2})[.)]\**\s+")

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


async def sentences(tokens: AsyncIterable[str]) -> AsyncGenerator[str, None]:
    """An LLM's reply as speakable sentences, each as soon as it is known to have ended.

    The caller still owns `tokens`, and closes it.
    """
    reply = _Reply()
    async for token in tokens:
        if isinstance(token, CutShort):
            for sentence in reply.cut_short():
                yield sentence
            return
        # One character at a time, so that where the tokens were cut cannot matter.
        for char in token:
            for sentence in reply.add(char):
                yield sentence
    for sentence in reply.finish():
        yield sentence


def split_sentences(text: str) -> list[str]:
    """Fixed text in sentences. Nothing is changed or left out but white space."""
    found, pending = [], ""
    for char in " ".join(text.split()):
        pending += char
        while end := _sentence_end(pending):
            found.append(pending[:end].strip())
            pending = pending[end:].lstrip()
    return [*found, pending] if pending else found


_MONEY = re.compile(r"([£€]) ?(\d+(?:[.,]\d+)*(?: (?:thousand|million|billion))?)")


def _in_words(money: re.Match[str]) -> str:
    return f"{money[2]} {'pound' if money[1] == '£' else 'euro'}{'s' * (money[2] != '1')}"


def drawable(text: str) -> str:
    """The text on one line, in the characters that the unit's font has."""
    letters = "".join(map(markup.without_pictures, unicodedata.normalize("NFC", text)))
    # The transliteration would turn "1½" into "11/2" and "5 µg" into "5 mg" or "5 ug".
    letters = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", letters)
    letters = re.sub(r"[µμ](?=g\b)", "mc", letters).replace("°", " deg ")
    letters = _MONEY.sub(_in_words, letters)  # and "£5" into "GBP5"
    return " ".join(re.sub(r"[^ -~]", " ", anyascii(letters)).split())


class _Reply:
    """The part of a reply that has arrived and is not yet a whole sentence."""

    def __init__(self) -> None:
        self._pending = ""
        self._closing = ""  # what ends the block that is being skipped
        self._skipped = ""
        self._item = 0

    def add(self, char: str) -> list[str]:
        if self._closing:
            self._skipped = (self._skipped + char.lower())[-len(self._closing) :]
            if self._skipped == self._closing:
                self._closing = self._skipped = ""
            return []
        self._pending = (self._pending + markup.without_pictures(char)).lstrip()
        if char in ">]`" and (block := markup.block_opened(self._pending)):
            start, self._closing = block
            self._pending = self._pending[:start] + " "
        if char == "\n":
            return self.finish()
        found = []
        while end := _sentence_end(self._pending):
            found += self._take(end)
        return found

    def finish(self) -> list[str]:
        return self._take(len(self._pending))

    def cut_short(self) -> list[str]:
        """Half a sentence may say the opposite of the whole, and "2." may have been "2.5"."""
        return [] if re.search(r"\d\.$", self._pending) else self.add(" ")

    def _take(self, end: int) -> list[str]:
        text, self._pending = self._pending[:end], self._pending[end:]
        # Only a number that counts up from 1 marks a list: "85. What an age!" keeps its 85.
        if (item := _ITEM_NUMBER.match(text)) and int(item[1]) in (1, self._item + 1):
            self._item, text = int(item[1]), text[item.end() :]
        return [spoken] if (spoken := markup.speakable(text)) else []


def _sentence_end(text: str) -> int:
    """The length of the first sentence, or 0 if more text is needed to tell."""
    if re.search(r"[.!?…]\S*\s", text):
        for end in _END.finditer(text):
            head = text[: end.end()]
            inside_markup = _UNCLOSED.search(head) or _ITEM_NUMBER.fullmatch(head)
            if not inside_markup and _is_last(end, text[end.end() :]):
                return end.end()
    return _breathing_place(text) if len(text) > MAX_SENTENCE_CHARS else 0


def _is_last(end: re.Match[str], rest: str) -> bool:
    """Whether this stop ends its sentence. A doubtful one waits for the word after it."""
    word = end["word"] if end["stop"] == "." else ""
    following = match[1] if (match := _NEXT_WORD.match(rest)) else ""
    if _NEVER_LAST.fullmatch(word):
        return False
    if _BEFORE_NAME.fullmatch(word):
        return bool(_OPENER.fullmatch(following))
    if _SOMETIMES_LAST.fullmatch(word) or end["closers"] or end["stop"].endswith(("..", "…")):
        return following[:1].isupper() and not re.fullmatch(r"\w{3,6}day", following)
    return True


def _breathing_place(text: str) -> int:
    """Where to cut an overlong sentence: at a clause, else a word, but not after a number."""
    for pattern in (r".{80,}[,;:]\s", r".+\D\s", r".+\s"):
        if match := re.match(pattern, text[:MAX_SENTENCE_CHARS], re.S):
            return match.end()
    return MAX_SENTENCE_CHARS
