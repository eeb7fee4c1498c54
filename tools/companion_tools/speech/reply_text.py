"""Turn an LLM's streamed reply into sentences for the TTS."""

import re
from collections.abc import AsyncGenerator, AsyncIterable

from companion_tools.language.en import markup
from companion_tools.language.en.sentences import ITEM_NUMBER, sentence_end
from companion_tools.speech.stages import CutShort


async def sentences(tokens: AsyncIterable[str]) -> AsyncGenerator[str, None]:
    """Yield the reply's speakable sentences, each as soon as it is known to have ended.

    The caller still owns `tokens`, and closes it.
    """
    reply = _SentenceBuffer()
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


class _SentenceBuffer:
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
        while end := sentence_end(self._pending):
            found += self._take(end)
        return found

    def finish(self) -> list[str]:
        return self._take(len(self._pending))

    def cut_short(self) -> list[str]:
        """Return only a sentence that had ended when the LLM ran out of tokens.

        Half a sentence may say the opposite of the whole, and "2." may have been "2.5".
        """
        return [] if re.search(r"\d\.$", self._pending) else self.add(" ")

    def _take(self, end: int) -> list[str]:
        text, self._pending = self._pending[:end], self._pending[end:]
        # Only a number that counts up from 1 marks a list: "85. What an age!" keeps its 85.
        if (item := ITEM_NUMBER.match(text)) and int(item[1]) in (1, self._item + 1):
            self._item, text = int(item[1]), text[item.end() :]
        return [spoken] if (spoken := markup.speakable(text)) else []
