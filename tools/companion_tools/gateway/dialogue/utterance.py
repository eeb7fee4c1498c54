"""An utterance while it is spoken, and the drafts that its pauses allow."""

import asyncio
import time

from companion.protocol import MAX_UTTERANCE_MS, RATE, ProtocolError
from companion_tools import metrics
from companion_tools.audio import from_mulaw
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.reply import Reply, Spans, report_failure
from companion_tools.language.english.finished import clearly_finished
from companion_tools.plans.guide import Cue
from companion_tools.tasks import spawn

MAX_SAMPLES = (MAX_UTTERANCE_MS // 1000 + 10) * RATE  # with room for pre-roll and patience
MAX_HEARD_CHARS = 4000


class Draft:
    """A transcript, and perhaps the start of its reply. Neither has any effect until commit."""

    def __init__(self, conversation: Conversation, codes: bytes) -> None:
        self.spans: Spans = {}
        self.transcript = spawn(self._transcribe(codes))
        self._conversation = conversation
        self._ahead: asyncio.Task[None] | None = None
        self._reply: Reply | None = None

    def work_ahead(self, turn: int, pause: int) -> None:
        self._ahead = spawn(self._work_ahead(turn, pause))

    @property
    def failed(self) -> bool:
        return self.transcript.done() and self.transcript.result() is None

    def take_reply(self, cue: Cue, rate: float) -> Reply | None:
        """The drafted reply, unless a verdict or a setting has changed what should be said."""
        reply = self._reply
        if reply and not reply.failed and (reply.cue, reply.rate) == (cue, rate):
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

    async def _transcribe(self, codes: bytes) -> str | None:
        """None if the ASR failed."""
        asr, started = self._conversation.room.services.stages.asr, time.monotonic()
        try:
            heard = await asr.transcribe(from_mulaw(codes)) if codes else ""
        except Exception as error:
            report_failure("asr", error)
            return None
        self.spans["asr"] = started, time.monotonic()
        return heard.strip()[:MAX_HEARD_CHARS]

    async def _work_ahead(self, turn: int, pause: int) -> None:
        conversation, room = self._conversation, self._conversation.room
        if not (heard := await asyncio.shield(self.transcript)):
            return
        await conversation.ready()
        if clearly_finished(heard, conversation.guide.display.choices):
            # A resident who was given more patience keeps some of it.
            wait_ms = max(room.services.limits.hint_ms, (room.home.patience_ms or 0) // 4)
            room.link.send("hint", turn=turn, pause=pause, patience_ms=wait_ms)
        if cue := conversation.prepare(heard):
            self._reply = Reply(room.services.stages, cue, room.rate)


class Utterance:
    def __init__(self, conversation: Conversation, turn: int) -> None:
        self._conversation, self._turn = conversation, turn
        self._limits = conversation.room.services.limits
        self._codes = bytearray()
        self._spoken: int | None = None  # the length at the last pause, while only silence follows
        self._draft: Draft | None = None
        self._drafts = 0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def seconds(self) -> float:
        return len(self._codes) / RATE

    def add(self, codes: bytes) -> None:
        if len(self._codes) + len(codes) > MAX_SAMPLES:
            raise ProtocolError(f"utterance is over {MAX_SAMPLES // RATE} s")
        self._codes += codes

    def pause(self, number: int) -> None:
        self.void()
        self._spoken = len(self._codes)
        if self._conversation.resting or self._drafts >= self._limits.drafts:
            return
        if self._drafts < self._limits.eager_drafts:
            self._start_draft(number)
        else:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(self._limits.late_draft_s, self._start_draft, number)

    def void(self) -> None:
        """The resident went on, or the turn was given up."""
        if self._timer:
            self._timer.cancel()
        if self._draft:
            self._draft.transcript.cancel()
            self._draft.drop_reply()
        self._draft = self._spoken = None

    def commit(self) -> Draft:
        draft = self._draft
        if draft is None or draft.failed:
            draft = self._new_draft()
        draft.stop_working_ahead()
        self._draft = None
        self._codes.clear()
        self.void()
        return draft

    def _start_draft(self, pause: int) -> None:
        self._drafts += 1
        self._draft = self._new_draft()
        self._draft.work_ahead(self._turn, pause)

    def _new_draft(self) -> Draft:
        # The long silence after the last word is what an ASR invents phrases for.
        return Draft(self._conversation, bytes(self._codes[: self._spoken]))
