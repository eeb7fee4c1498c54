"""One turn, from its first audio until the unit says how much of the reply it played."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any

from companion_tools import metrics
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.exchange import Exchange
from companion_tools.gateway.dialogue.playback import Playback, for_screen
from companion_tools.gateway.dialogue.reply import report_failure
from companion_tools.gateway.dialogue.speaking import Speaking
from companion_tools.gateway.dialogue.utterance import Draft, Utterance
from companion_tools.gateway.help import HelpRequest
from companion_tools.language.english.intents import recognise
from companion_tools.logs import log
from companion_tools.plans.guide import Cue
from companion_tools.tasks import spawn


class Turn:
    def __init__(self, conversation: Conversation, number: int) -> None:
        self.number = number
        self.utterance = Utterance(conversation, number)
        self.playback = Playback(conversation.room.link, number, conversation.room.buffer_samples)
        self.exchange: Exchange | None = None  # from commit on
        self.over = False
        self._conversation, self._room = conversation, conversation.room
        self._draft: Draft | None = None
        self._answering: asyncio.Task[None] | None = None

    @property
    def listening(self) -> bool:
        return self.exchange is None and not self.over

    def commit(self) -> None:
        exchange = self._commit(self.utterance.seconds)
        self._draft = self.utterance.commit()
        self._send("phase", phase="transcribing")
        self._room.services.errands.spawn(self._hear(exchange, self._draft))

    def choose(self, text: str) -> None:
        exchange = self._commit()
        exchange.heard = text
        self._start(self._answer(exchange, touched=True))

    def speak_first(self) -> None:
        self._start(self._answer(self._commit()))

    def report_help(self, request: HelpRequest) -> None:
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
        self.over = True
        self.utterance.void()
        if self._draft:
            self._draft.drop_reply()
        if self._answering and self.exchange:
            self._answering.cancel()
            self._record(self.exchange, ending)
        elif self.exchange:
            self.exchange.ending = ending

    def _commit(self, speech_s: float = 0) -> Exchange:
        self._conversation.count(speech_s)
        self.exchange = Exchange(self.number, Cue(self._conversation.step))
        return self.exchange

    async def _hear(self, exchange: Exchange, draft: Draft) -> None:
        """This outlives a cancel or a lost link, since the words may be a call for help."""
        limits = self._room.services.limits
        done, _ = await asyncio.wait([draft.transcript], timeout=limits.first_sentence_s)
        if not done:
            draft.transcript.cancel()
            report_failure("asr", TimeoutError())
        heard = draft.transcript.result() if done else None
        exchange.heard = heard or ""
        exchange.spans |= draft.spans
        request = None
        if recognise(exchange.heard) == "help":
            exchange.kind = "help"
            request = self._room.services.help_line.ask(self._room.home, exchange.id, spoken=True)
        elif heard == "" or self._conversation.resting:
            if not self.over:
                self._send("no_reply")
            self.over = True
            return
        if self.over:
            self._record(exchange, exchange.ending or "cancelled")
        elif heard is None:
            self._start(self._apologise(exchange))
        else:
            self._send("heard", text=for_screen(heard))
            self._start(self._report_help(exchange, request) if request else self._answer(exchange))

    def _start(self, answering: Coroutine[Any, Any, None]) -> None:
        self.utterance.void()
        self._answering = spawn(answering)
        self._answering.add_done_callback(self._own_up)

    def _own_up(self, answering: asyncio.Task[None]) -> None:
        """A fault of ours must not leave the resident waiting in silence."""
        if not answering.cancelled() and answering.exception():
            self._send("error", cause="gateway")

    async def _answer(self, exchange: Exchange, touched: bool = False) -> None:
        conversation = self._conversation
        self._send("phase", phase="thinking")
        await conversation.ready()
        cue = exchange.cue = conversation.begin(exchange, touched)
        conversation.save(exchange)
        drafted = self._draft.take_reply(cue, self._room.rate) if self._draft else None
        await Speaking(conversation, exchange, self.playback).reply(drafted, conversation.warning())

    async def _apologise(self, exchange: Exchange) -> None:
        await Speaking(self._conversation, exchange, self.playback).apologise("asr")

    async def _report_help(self, exchange: Exchange, request: HelpRequest) -> None:
        conversation, limits = self._conversation, self._room.services.limits
        exchange.kind = "help"
        conversation.note_answer()
        conversation.save(exchange)
        left_s = exchange.committed + limits.first_sentence_s - time.monotonic()
        text = await request.news(min(limits.help_s, left_s))
        exchange.cue = Cue(conversation.step, text=text)
        await Speaking(conversation, exchange, self.playback).reply()

    def _record(self, exchange: Exchange, ending: str) -> None:
        playback = self.playback
        exchange.ending = "played" if playback.whole else ending
        exchange.said = playback.heard("reply", "follow_on", "aside")
        if playback.began_at:
            exchange.spans["first_audio"] = exchange.committed, playback.began_at
        self._conversation.finish(exchange, playback)
        metrics.TURNS.labels(exchange.kind, exchange.outcome).inc()
        log.info("turn", turn=self.number, kind=exchange.kind, outcome=exchange.outcome)

    def _send(self, kind: str, **fields: object) -> None:
        self._room.link.send(kind, turn=self.number, **fields)
