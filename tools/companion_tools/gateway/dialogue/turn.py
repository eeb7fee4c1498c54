"""One turn, from its first audio until the unit says how much of the reply it played."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, Literal

from companion_tools import metrics
from companion_tools.audio import from_mulaw
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.exchange import Exchange
from companion_tools.gateway.dialogue.playback import Playback, for_screen
from companion_tools.gateway.dialogue.reply import Reply, StageFailedError, report_failure
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.dialogue.speaking import Speaking
from companion_tools.gateway.dialogue.utterance import Draft, Utterance
from companion_tools.gateway.help import CallForHelp
from companion_tools.gateway.services import Services
from companion_tools.language.understanding import Understanding, understand, understand_touch
from companion_tools.logs import log
from companion_tools.plans.guide import Cue
from companion_tools.tasks import spawn

# A turn is `given_up` when the unit has left it but its words are still being transcribed,
# since they may be a call for help.
Phase = Literal["listening", "transcribing", "given_up", "answering", "over"]
TRANSITIONS: dict[Phase, dict[str, Phase]] = {
    "listening": {"commit": "transcribing", "answer": "answering", "finish": "over"},
    "transcribing": {"answer": "answering", "no_reply": "over", "finish": "given_up"},
    "given_up": {"no_reply": "over"},
    "answering": {"finish": "over"},
}


class Turn:
    def __init__(
        self, number: int, conversation: Conversation, room: Room, services: Services
    ) -> None:
        self.number, self._conversation, self._room = number, conversation, room
        self._stages, self._limits = services.stages, services.limits
        self._help_line, self._errands = services.help_line, services.errands
        self.phase: Phase = "listening"
        self.utterance = Utterance(self._hear, self._work_ahead, self._limits)
        self.playback = Playback(room.link, number, room.buffer_samples)
        self.exchange: Exchange | None = None  # from commit on
        self._answering: asyncio.Task[None] | None = None
        self._draft: Draft | None = None

    @property
    def over(self) -> bool:
        """Whether the unit wants nothing more of this turn."""
        return self.phase in ("given_up", "over")

    def pause(self, number: int) -> None:
        self.utterance.pause(number, draft=not self._conversation.resting)

    def commit(self) -> None:
        self._fire("commit")
        exchange = self._commit(self.utterance.seconds)
        self._draft = self.utterance.commit()
        self._send("phase", phase="transcribing")
        self._errands.spawn(self._respond(exchange, self._draft))

    def choose(self, text: str) -> None:
        exchange = self._commit()
        exchange.heard = understand_touch(text)
        self._start(self._answer(exchange, touched=True))

    def speak_first(self) -> None:
        self._start(self._answer(self._commit()))

    def report_help(self, request: CallForHelp) -> None:
        self._start(self._report_help(self._commit(), request))

    def progress(self, samples: int) -> None:
        """The screen moves on to the next step as the voice does."""
        self.playback.progress(samples)
        guided = self.exchange.guided if self.exchange else None
        if guided and guided.follow_on and samples and self.playback.begun("follow_on"):
            self._room.show(self._conversation.guide.display_for(guided.follow_on))

    def finish(self, ending: str) -> None:
        """Stop all work on the reply, and record what was really played."""
        if self.over:
            return
        self._fire("finish")
        self.utterance.void()
        if self._draft:
            self._draft.drop_reply()
        if self._answering:
            self._answering.cancel()
        if self.exchange:
            self.exchange.ending = ending
            if self.phase == "over":
                self._record(self.exchange)

    def _fire(self, event: str) -> None:
        self.phase = TRANSITIONS[self.phase][event]

    def _commit(self, speech_s: float = 0) -> Exchange:
        self._conversation.count(speech_s)
        self.exchange = Exchange(self.number, Cue(self._conversation.step))
        return self.exchange

    async def _hear(self, codes: bytes) -> Understanding:
        transcript = await self._stages.asr.transcribe(from_mulaw(codes)) if codes else ""
        return understand(transcript, self._conversation.guide.display.choices)

    async def _work_ahead(self, heard: Understanding, pause: int) -> Reply | None:
        await self._conversation.ready()
        if heard.finished:
            # A resident who was given more patience keeps some of it.
            wait_ms = max(self._limits.hint_ms, (self._room.home.patience_ms or 0) // 4)
            self._send("hint", pause=pause, patience_ms=wait_ms)
        cue = self._conversation.prepare(heard)
        return self._make(cue) if cue else None

    async def _respond(self, exchange: Exchange, draft: Draft) -> None:
        """This outlives a cancel or a lost link, since the words may be a call for help."""
        done, _ = await asyncio.wait([draft.transcript], timeout=self._limits.first_sentence_s)
        draft.transcript.cancel()
        heard = draft.transcript.result() if done else report_failure("asr", TimeoutError())
        failure = heard if isinstance(heard, StageFailedError) else None
        exchange.heard = heard if isinstance(heard, Understanding) else Understanding()
        exchange.spans |= draft.spans
        request = None
        if exchange.heard.intent == "help":
            exchange.kind = "help"
            request = self._help_line.ask(self._room.home, exchange.id, spoken=True)
        elif not (exchange.heard.text or failure) or self._conversation.resting:
            if self.phase == "transcribing":
                self._send("no_reply")
            self._fire("no_reply")
            return
        if self.phase == "given_up":
            self._fire("no_reply")
            self._record(exchange)
        elif failure:
            self._start(self._speaking(exchange).apologise(failure))
        else:
            self._send("heard", text=for_screen(exchange.heard.text))
            self._start(self._report_help(exchange, request) if request else self._answer(exchange))

    def _start(self, answering: Coroutine[Any, Any, None]) -> None:
        self._fire("answer")
        self.utterance.void()
        self._answering = spawn(answering)
        self._answering.add_done_callback(self._report_crash)

    def _report_crash(self, answering: asyncio.Task[None]) -> None:
        """A fault of ours must not leave the resident waiting in silence."""
        if not answering.cancelled() and answering.exception():
            self.playback.fail("gateway")

    async def _answer(self, exchange: Exchange, touched: bool = False) -> None:
        conversation = self._conversation
        self._send("phase", phase="thinking")
        await conversation.ready()
        cue = exchange.cue = conversation.begin(exchange, touched)
        conversation.save(exchange)
        drafted = self._draft.take_reply(cue, self._room.rate) if self._draft else None
        await self._speaking(exchange).reply(drafted, conversation.warning())

    async def _report_help(self, exchange: Exchange, request: CallForHelp) -> None:
        conversation, limits = self._conversation, self._limits
        exchange.kind = "help"
        conversation.note_answer()
        conversation.save(exchange)
        left_s = exchange.committed + limits.first_sentence_s - time.monotonic()
        text = await request.what_to_say(min(limits.help_s, left_s))
        exchange.cue = Cue(conversation.step, text=text)
        await self._speaking(exchange).reply()

    def _speaking(self, exchange: Exchange) -> Speaking:
        return Speaking(exchange, self.playback, self._conversation.guide, self._make, self._limits)

    def _make(self, cue: Cue) -> Reply:
        return Reply(self._stages, cue, self._room.rate)

    def _record(self, exchange: Exchange) -> None:
        playback = self.playback
        exchange.ending = "played" if playback.whole else exchange.ending
        exchange.said = playback.heard("reply", "follow_on", "aside")
        if playback.began_at:
            exchange.spans["first_audio"] = exchange.committed, playback.began_at
        self._conversation.finish(exchange, playback)
        metrics.TURNS.labels(exchange.kind, exchange.outcome).inc()
        log.info("turn", turn=self.number, kind=exchange.kind, outcome=exchange.outcome)

    def _send(self, kind: str, **fields: object) -> None:
        self._room.link.send(kind, turn=self.number, **fields)
