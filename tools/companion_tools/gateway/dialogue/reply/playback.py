"""Sending a reply's audio to the unit, and working out how much of it was heard."""

import asyncio
import time
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple, get_args

from companion.protocol import RATE
from companion_tools.gateway.dialogue.reply.synthesis import Sentence
from companion_tools.gateway.dialogue.session import Sender
from companion_tools.language.en.screen_text import drawable

FRAME_SAMPLES = RATE // 10  # a unit must hold a whole TLS record before it can play any of it
# Gathered once a TTS has fallen behind the speaker: one gap is easier to follow than a stutter.
CATCH_UP_SAMPLES = RATE
MAX_SCREEN_CHARS = 1000

# An aside is the gateway's own word, such as an apology, and no part of the conversation.
Part = Literal["reply", "follow_on", "aside"]


class _Placed(NamedTuple):
    sentence: Sentence
    part: Part
    start: int


class ReplyPlayback:
    def __init__(self, link: Sender, turn: int, buffer_samples: int) -> None:
        self.sent = 0
        self.played = 0
        self.began_at: float | None = None
        self._link, self._turn, self._buffer = link, turn, buffer_samples
        self._sentences: list[_Placed] = []
        self.ended = self.goodbye = False
        self._progressed = asyncio.Event()
        self._drains_at = self._wait_s = 0.0

    async def play(self, sentence: Sentence, part: Part, stall_s: float = 0) -> None:
        """Send a sentence, as fast as the unit's buffer has room.

        Raises what broke its sound off, or `TimeoutError` if the sound is `stall_s` too late.
        """
        start = self.sent
        self._sentences.append(_Placed(sentence, part, start))
        self._caption(sentence, start)
        while (offset := self.sent - start) < sentence.samples:
            if not sentence.complete and len(sentence.codes) < offset + FRAME_SAMPLES:
                await sentence.wait_for(offset + FRAME_SAMPLES, self.unplayed_s + stall_s)
                if offset and not self.unplayed_s:
                    await sentence.wait_for(offset + CATCH_UP_SAMPLES, stall_s / 2)
            elif room := self.played + self._buffer - self.sent:
                self._send(bytes(sentence.codes[offset : offset + min(room, FRAME_SAMPLES)]))
            else:
                self._progressed.clear()
                await self._progressed.wait()

    def go_on(self, link: Sender, received: int) -> None:
        """Send on a new link what was lost with the old one."""
        self._link = link
        ends = [placed.start for placed in self._sentences[1:]] + [self.sent]
        for placed, end in zip(self._sentences, ends, strict=False):
            if placed.start >= received:
                self._caption(placed.sentence, placed.start)
            codes = bytes(placed.sentence.codes[: end - placed.start])
            for at in range(max(received - placed.start, 0), len(codes), FRAME_SAMPLES):
                link.send_audio(self._turn, codes[at : at + FRAME_SAMPLES])
        if self.ended:
            self.end(self.goodbye, self._wait_s)

    def _caption(self, sentence: Sentence, start: int) -> None:
        if sentence.text:
            place = {"start": start, "samples": sentence.samples}
            self._link.send("caption", turn=self._turn, text=for_screen(sentence.text), **place)

    def _send(self, frame: bytes) -> None:
        self._link.send_audio(self._turn, frame)
        now = time.monotonic()
        self.sent += len(frame)
        self.began_at = self.began_at or now
        self._drains_at = max(self._drains_at, now) + len(frame) / RATE

    def end(self, goodbye: bool, wait_s: float = 0) -> None:
        """End the reply. With `wait_s`, the unit asks to go on after so long a silence."""
        self.ended, self.goodbye, self._wait_s = True, goodbye, wait_s
        timed = {"wait_ms": round(wait_s * 1000)} if wait_s else {}
        self._link.send("end", turn=self._turn, samples=self.sent, goodbye=goodbye, **timed)

    def fail(self, cause: str) -> None:
        """Have the unit play its stored notice."""
        self._link.send("error", turn=self._turn, cause=cause)

    def progress(self, samples: int) -> None:
        self.played = max(self.played, min(samples, self.sent))
        self._drains_at = time.monotonic() + (self.sent - self.played) / RATE
        self._progressed.set()

    @property
    def unplayed_s(self) -> float:
        """About how long the unit can go on without more audio."""
        return max(self._drains_at - time.monotonic(), 0)

    @property
    def whole(self) -> bool:
        return self.ended and self.played == self.sent

    def queued(self, part: Part) -> str:
        """Return the sentences of this part that have been sent or begun to be."""
        return " ".join(placed.sentence.text for placed in self._sentences if placed.part == part)

    def begun(self, *parts: Part) -> str:
        """Return the whole of each sentence that the speaker has reached."""
        reached = (one for one in self._sentences if one.start < max(self.played, 1))
        return " ".join(one.sentence.text for one in reached if one.part in parts)

    def unplayed(self) -> str:
        """Return the whole of each sentence that the speaker has not finished."""
        left = (one for one in self._sentences if one.start + one.sentence.samples > self.played)
        return " ".join(one.sentence.text for one in left if one.part != "aside")

    def heard(self, *parts: Part) -> str:
        """Return the words that were played. A cut sentence's are taken to be evenly spread."""
        return " ".join(self._words(self.played, parts))

    def unconfirmed(self) -> str:
        """Return the words that were sent, beyond those that the unit has said it played."""
        parts = get_args(Part)
        return " ".join(self._words(self.sent, parts)[len(self._words(self.played, parts)) :])

    def _words(self, samples: int, parts: Sequence[Part]) -> list[str]:
        words: list[str] = []
        for placed, following in zip_longest(self._sentences, self._sentences[1:]):
            if placed.part in parts and samples > placed.start:
                # One that broke off is followed sooner than its length says.
                end = min(samples, following.start) if following else samples
                text = placed.sentence.text
                share = len(text) * (end - placed.start) // placed.sentence.samples
                words += (text + " ")[: share + 1].rpartition(" ")[0].split()
        return words


def for_screen(text: str) -> str:
    return drawable(text)[:MAX_SCREEN_CHARS]
