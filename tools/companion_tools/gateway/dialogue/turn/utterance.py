"""An utterance's audio while it is spoken, and the drafts that are made at its pauses."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from companion.protocol import MAX_UTTERANCE_MS, RATE, ProtocolError
from companion_tools import metrics
from companion_tools.audio import from_mulaw
from companion_tools.gateway.dialogue.reply import synthesis
from companion_tools.gateway.dialogue.reply.synthesis import Reply, Spans, StageFailedError
from companion_tools.gateway.limits import Limits
from companion_tools.language.understanding import Understanding
from companion_tools.plans.replies import ReplySpec
from companion_tools.speech import utterances
from companion_tools.tasks import spawn

MAX_SAMPLES = (MAX_UTTERANCE_MS // 1000 + 10) * RATE  # with room for pre-roll and patience

Hear = Callable[[bytes], Awaitable[Understanding]]
# Given the words up to a pause, and that pause's number: the reply to them, if one is needed.
WorkAhead = Callable[[Understanding, int], Awaitable[Reply | None]]


class Draft:
    """A transcript, and perhaps the start of its reply. Neither has any effect until commit."""

    def __init__(self, hear: Hear, codes: bytes) -> None:
        self.codes = codes
        self.spans: Spans = {}
        self.transcript = spawn(self._transcribe(hear, codes))
        self._ahead: asyncio.Task[None] | None = None
        self._reply: Reply | None = None

    def work_ahead(self, work: WorkAhead, pause: int) -> None:
        self._ahead = spawn(self._work_ahead(work, pause))

    @property
    def failed(self) -> bool:
        return self.transcript.done() and isinstance(self.transcript.result(), StageFailedError)

    def take_reply(self, spec: ReplySpec, rate: float) -> Reply | None:
        """Return the drafted reply, unless a verdict or a setting has changed what to say."""
        reply = self._reply
        if reply and not reply.failed and (reply.spec, reply.rate) == (spec, rate):
            metrics.DRAFTS.labels("used").inc()
            self._reply = None
            return reply
        self.drop_reply()
        return None

    def stop_working_ahead(self) -> None:
        if self._ahead:
            self._ahead.cancel()

    def drop_reply(self) -> None:
        self.stop_working_ahead()
        if self._reply:
            metrics.DRAFTS.labels("discarded").inc()
            self._reply.abandon()
            self._reply = None

    async def _transcribe(self, hear: Hear, codes: bytes) -> Understanding | StageFailedError:
        started = time.monotonic()
        try:
            heard = await hear(codes)
        except Exception as error:
            return synthesis.report_failure("asr", error)
        self.spans["asr"] = started, time.monotonic()
        return heard

    async def _work_ahead(self, work: WorkAhead, pause: int) -> None:
        heard = await asyncio.shield(self.transcript)
        if isinstance(heard, Understanding) and heard.text:
            self._reply = await work(heard, pause)


class UtteranceBuffer:
    def __init__(self, hear: Hear, work_ahead: WorkAhead, limits: Limits, start: bytes) -> None:
        """Start an utterance with `start`, any audio from before the turn was taken back."""
        self._hear, self._work_ahead, self._limits = hear, work_ahead, limits
        self.codes, self._max_samples = bytearray(start), len(start) + MAX_SAMPLES
        # The last pause, if it is to have a draft, and the length until which a sound may follow it
        self._fading: tuple[int | None, int] | None = None
        self._spoken: int | None = None  # the length after that, while only silence follows
        self._draft: Draft | None = None
        self._drafts = 0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def seconds(self) -> float:
        return len(self.codes) / RATE

    @property
    def paused(self) -> bool:
        return self._spoken is not None

    def add(self, codes: bytes) -> None:
        if len(self.codes) + len(codes) > self._max_samples:
            raise ProtocolError(f"utterance is over {MAX_SAMPLES // RATE} s")
        self.codes += codes
        self._draft_once_quiet()

    def pause(self, number: int, draft: bool) -> None:
        self.drop_draft()
        self._fading = number if draft else None, len(self.codes) + utterances.TAIL
        self._draft_once_quiet()

    def _draft_once_quiet(self) -> None:
        """End the words where their sound does. The VAD may miss an "s", or the "p" of "stop"."""
        if not self._fading:
            return
        (number, latest), codes = self._fading, self.codes
        if len(codes) >= latest:
            self._fading = None
        if (spoken := self._spoken) is not None:
            before, after = codes[max(spoken - RATE // 10, 0) : spoken], codes[spoken:latest]
            if not utterances.sounds_again(from_mulaw(before), from_mulaw(after)):
                return
            self._discard()
        if self._fading and not utterances.ends_quietly(from_mulaw(codes[-3 * RATE :])):
            return
        self._spoken = len(codes)
        if number is None or self._drafts >= self._limits.drafts:
            return
        if self._drafts < self._limits.eager_drafts:
            self._start_draft(number)
        else:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(self._limits.late_draft_s, self._start_draft, number)

    def drop_draft(self) -> None:
        """Discard the last pause's draft, since the resident went on or the turn is over."""
        self._fading = None
        self._discard()

    def _discard(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._draft:
            self._draft.transcript.cancel()
            self._draft.drop_reply()
        self._draft = self._spoken = None

    def commit(self) -> Draft:
        """End the utterance, and return the draft that holds its final transcript."""
        draft = self._draft if self._draft and not self._draft.failed else self._new_draft()
        draft.stop_working_ahead()
        self._draft = None
        self.codes.clear()
        self.drop_draft()
        return draft

    def _start_draft(self, pause: int) -> None:
        self._drafts += 1
        self._draft = self._new_draft()
        self._draft.work_ahead(self._work_ahead, pause)

    def _new_draft(self) -> Draft:
        # The long silence after the last word is what an ASR invents phrases for.
        return Draft(self._hear, bytes(self.codes[: self._spoken]))
