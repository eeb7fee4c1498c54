"""One turn, from its first audio until `finish` ends it and records what the unit played."""

import asyncio
import uuid
from collections.abc import Coroutine
from typing import Any, Literal

from companion.protocol import RATE
from companion_tools import metrics
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.question import SkillReply
from companion_tools.gateway.dialogue.reply.playback import ReplyPlayback, for_screen
from companion_tools.gateway.dialogue.reply.synthesis import Reply, StageFailedError
from companion_tools.gateway.dialogue.turn.hearing import Hearing
from companion_tools.gateway.dialogue.turn.router import Router
from companion_tools.gateway.dialogue.turn.speaking import Speaking
from companion_tools.gateway.dialogue.turn.utterance import Draft, UtteranceBuffer
from companion_tools.gateway.dialogue.turn.wake_phrase import WakeMatch
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language.understanding import PATIENCE_MS, Understanding, understand_touch
from companion_tools.logs import log
from companion_tools.plans.replies import ReplySpec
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
        self,
        number: int,
        conversation: Conversation,
        continues: "Turn | None" = None,
        wake: WakeMatch | None = None,
    ) -> None:
        """Start a turn. It takes over the audio and record of `continues`, a turn taken back."""
        session, services = conversation.session, conversation.services
        self.number, self._conversation, self._session = number, conversation, session
        self._services, self._limits, self._safety = services, services.limits, conversation.safety
        self._router = Router(conversation)
        start = continues._hand_over() if continues else b""
        # A turn that comes again after a lost link has the same id, and so is recorded once.
        own_id = uuid.uuid5(uuid.UUID(conversation.id), str(number)).hex
        self._id: str = continues._id if continues and start else own_id
        self._wake: WakeMatch | None = continues._wake if continues and start else wake
        self._hearing = Hearing(self._id, conversation, self._wake)
        self.phase: Phase = "listening"
        self.utterance = UtteranceBuffer(self._hearing.hear, self._work_ahead, self._limits, start)
        self.playback = ReplyPlayback(session.link, number, session.buffer_samples)
        self.record: TurnRecord | None = None  # from commit on
        self._answering: asyncio.Task[None] | None = None
        self._draft: Draft | None = None
        self.by_voice = False  # whether a voice interrupted its reply
        self._joined = False  # whether the next turn has taken over its utterance

    @property
    def over(self) -> bool:
        """Whether the unit wants nothing more of this turn."""
        return self.phase in ("given_up", "over")

    def add(self, codes: bytes) -> None:
        self.utterance.add(codes)
        if not self.utterance.paused:
            self._hearing.follow(self.utterance.codes)

    def pause(self, number: int) -> None:
        wasteful = self._conversation.backing_off or self._services.stages.rate_limit.reached
        self.utterance.pause(number, draft=not wasteful)
        if self._hearing.called:
            self._send("hint", pause=number, patience_ms=self._limits.hint_ms)

    def commit(self) -> None:
        self._fire("commit")
        record = self._commit(self.utterance.seconds)
        self._draft = self.utterance.commit()
        self._send("phase", phase="transcribing")
        self._services.background.spawn(self._respond(record, self._draft))

    def choose(self, text: str) -> None:
        record = self._commit()
        record.heard = understand_touch(text)
        self._router.hear(record.heard, self._id, self._conversation.companion)
        self._start(self._answer(record, touched=True))

    def speak_first(self, words: SkillReply | None = None) -> None:
        """Begin with these words, or else with whatever the router has to say."""
        record = self._commit()
        record.answer, record.chimes = words, bool(words or self._conversation.offer)
        self._start(self._answer(record))

    def go_on_unanswered(self) -> None:
        self._start(self._answer(self._commit()))

    def report_help(self, touch: asyncio.Task[None]) -> None:
        self._start(self._answer(self._commit(), after=touch))

    def lose_link(self) -> None:
        if self.phase == "listening" and self.utterance.codes and not self._hearing.called:
            self._hearing.check_cut_off(bytes(self.utterance.codes))
        if not self.playback.sent:  # a reply that has begun may yet be played to its end
            self.finish("cut_off")

    def progress(self, samples: int) -> None:
        """Note how much the unit has played, and show the next step once its words begin."""
        self.playback.progress(samples)
        step_result = self.record.step_result if self.record else None
        if step_result and step_result.follow_on and samples and self.playback.begun("follow_on"):
            self._session.screen.show(self._conversation.runner.display_for(step_result.follow_on))

    def finish(self, ending: str) -> None:
        """End the turn: stop all work on its reply, and record what was really played."""
        if self.over:
            return
        self._fire("finish")
        self.utterance.drop_draft()
        self._hearing.stop_listening_for_help()
        if self._draft:
            self._draft.drop_reply()
        if self._answering:
            self._answering.cancel()
        if self.record:
            self.record.ending = ending
            if self.phase == "over":
                self._record_end(self.record)

    def _fire(self, event: str) -> None:
        self.phase = TRANSITIONS[self.phase][event]
        if self.phase in ("answering", "over"):
            self._hearing.close()

    def _commit(self, speech_s: float = 0) -> TurnRecord:
        self._conversation.count(speech_s)
        self._hearing.stop_listening_for_help()
        self.record = TurnRecord(self.number, ReplySpec(self._conversation.step), self._id)
        return self.record

    async def _work_ahead(self, heard: Understanding, pause: int) -> Reply | None:
        """At a pause, hint how soon the turn may end, and return a draft of the reply."""
        if self._hearing.cried:
            return None
        await self._conversation.ready()
        planned = self._router.prepare(heard)
        if self.utterance.seconds < self._limits.hint_within_s:
            self._hint(self._conversation.wait_ms(heard, planned), pause)
        return Reply(self._services.stages, planned.spec, self._session.rate) if planned else None

    def _hint(self, usual_ms: int, pause: int) -> None:
        """Tell the unit if a shorter silence will do. `usual_ms` is at the default patience."""
        session = self._session
        wait_ms = max(self._limits.hint_ms, usual_ms * session.patience_ms // PATIENCE_MS)
        if wait_ms < session.patience_ms:
            self._send("hint", pause=pause, patience_ms=wait_ms, guess=True)

    def _hand_over(self) -> bytes:
        """Return this turn's audio for the turn that continues it, unless it is too late."""
        codes = self._draft.codes if self._draft and not self.playback.played else b""
        self._joined = 0 < len(codes) < self._limits.hint_within_s * RATE
        return codes if self._joined else b""

    async def _respond(self, record: TurnRecord, draft: Draft) -> None:
        """Act on the transcript, even after a cancel or a lost link: it may be a call for help."""
        heard, announcer = await self._hearing.outcome(draft), self._safety.announcer
        failure = heard if isinstance(heard, StageFailedError) else None
        record.heard = heard if isinstance(heard, Understanding) else self._hearing.unheard()
        record.spans |= draft.spans
        if self._hearing.cried and record.heard.concern == "none" and not announcer.has_pending:
            self._send("called", right=False)
            self._fire("no_reply")
            return
        cut_short, self._conversation.cut_short = self._conversation.cut_short, None
        woken_by = self._wake.phrases if self._wake and not self._hearing.cried else []
        names = " ".join([self._conversation.companion, *woken_by])
        record.about_trouble = bool(self._conversation.slot.about_help or record.heard.past_trouble)
        self._router.hear(record.heard, self._id, names)
        if announcer.has_pending:
            record.kind = "help"
        elif cut_short and record.heard.wordless and not failure:
            record.resumes, record.heard = cut_short, Understanding()
        elif not (record.heard.text or failure) or self._router.ignores(record.heard):
            if self.phase == "transcribing":
                self._send("no_reply")
            self._fire("no_reply")
            return
        elif not self._safety.call.holds_agenda:
            self._hearing.seek_opinion(record)
        if self.phase == "given_up":
            self._fire("no_reply")
            if not self._joined:
                self._record_end(record)
        elif failure and not announcer.has_pending:
            self._start(Speaking(record, self.playback, self._conversation).apologise(failure))
        else:
            self._send("heard", text=for_screen(record.heard.text))
            self._start(self._answer(record))

    def _start(self, answering: Coroutine[Any, Any, None]) -> None:
        self._fire("answer")
        self.utterance.drop_draft()
        self._answering = spawn(answering)
        self._answering.add_done_callback(self._report_crash)

    def _report_crash(self, answering: asyncio.Task[None]) -> None:
        """Have the unit play a notice, so that a bug leaves nobody waiting in silence."""
        if not answering.cancelled() and answering.exception():
            self.playback.fail("gateway")

    async def _answer(
        self, record: TurnRecord, touched: bool = False, after: asyncio.Task[None] | None = None
    ) -> None:
        if after:
            await asyncio.shield(after)
        spec = record.spec = await self._router.answer(record, touched)
        self._conversation.save(record)
        drafted = self._draft.take_reply(spec, self._session.rate) if self._draft else None
        about_help = self._safety.call.holds_agenda or record.kind == "help"
        warning = None if about_help else self._conversation.outage_warning()
        await Speaking(record, self.playback, self._conversation).reply(drafted, warning)
        if not self.over:  # in case the link or this gateway is lost before the unit reports
            record.said = self.playback.heard("reply", "follow_on", "aside")
            record.unconfirmed = self.playback.unconfirmed()
            self._conversation.save_turn(record)

    def _record_end(self, record: TurnRecord) -> None:
        playback = self.playback
        record.ending = "played" if playback.whole else record.ending
        record.unplayed, record.goodbye = playback.unplayed(), playback.goodbye
        resumable = self.by_voice and record.unplayed and record.kind != "help"
        self._conversation.cut_short = record if resumable else None
        record.said = playback.heard("reply", "follow_on", "aside")
        record.unconfirmed = playback.unconfirmed() if record.ending == "cut_off" else ""
        if playback.began_at:
            record.spans["first_audio"] = record.committed, playback.began_at
        if record.kind == "help" and record.ending != "interrupted" and not playback.played:
            self._safety.not_heard(tts_failed=record.failure is not None)
        self._conversation.finish(record, playback)
        metrics.TURNS.labels(record.kind, record.outcome).inc()
        log.info("turn", turn=self.number, kind=record.kind, outcome=record.outcome)

    def _send(self, kind: str, **fields: object) -> None:
        self._session.link.send(kind, turn=self.number, **fields)
