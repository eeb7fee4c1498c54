"""Speaking a turn's reply within the unit's deadlines, or an apology if a stage fails."""

import asyncio
import time

from companion_tools import metrics
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.reply import synthesis
from companion_tools.gateway.dialogue.reply.playback import Part, ReplyPlayback
from companion_tools.gateway.dialogue.reply.synthesis import Reply, Sentence, StageFailedError
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language.en import lines
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans.replies import ReplySpec
from companion_tools.plans.steps import Display

# The judge is waited for only while the unit has more than this left to play.
JUDGE_MARGIN_S = 0.5


class Speaking:
    def __init__(
        self, record: TurnRecord, playback: ReplyPlayback, conversation: Conversation
    ) -> None:
        self._record, self._playback = record, playback
        self._conversation, self._runner = conversation, conversation.runner
        self._session, self._limits = conversation.session, conversation.services.limits

    def _make(self, spec: ReplySpec) -> Reply:
        return Reply(self._conversation.services.stages, spec, self._session.rate)

    async def reply(self, drafted: Reply | None, warning: str | None) -> None:
        spec = self._record.spec
        reply = drafted or self._make(spec)
        try:
            if warning:
                await self._play(self._make(ReplySpec(None, text=warning)), "aside")
            await self._play_or_fall_back(reply, "reply")
            more = await self._follow_on()
        except StageFailedError as failure:
            reply.abandon()
            await self.apologise(failure)
        else:
            # Once idle, the unit can be woken at once for what has come up meanwhile.
            goodbye = (more or spec).goodbye or self._conversation.announcer.has_pending
            self._playback.end(goodbye, self._conversation.wait_s(self._record))
        finally:
            reply.abandon()

    async def apologise(self, failure: StageFailedError) -> None:
        """Say that a stage has failed. If the TTS has, the unit plays a stored notice."""
        self._record.failure, self._record.fell_back, stage = failure, False, failure.stage
        if stage != "tts":
            trouble = lines.NOT_HEARD if stage == "asr" else lines.NO_ANSWER
            apology = ReplySpec(None, text=lines.REFUSED if failure.refused else trouble)
            try:
                await self._play(self._make(apology), "aside", apology=True)
            except StageFailedError:
                stage = "tts"
            else:
                self._playback.end(False, self._runner.wait_s(None))
                return
        # The unit's notice cuts off whatever it still holds.
        await asyncio.sleep(self._playback.unplayed_s)
        self._playback.fail(stage)

    async def _follow_on(self) -> ReplySpec | None:
        """Ask the plan's next step in the same reply, if this turn has finished the last."""
        playback, turn = self._playback, self._record.step_result
        if turn is None:
            return None
        said = playback.queued("reply")
        if not (more := await self._runner.follow_on(turn, said, self._time_for_verdict())):
            if not said:
                raise StageFailedError("llm", synthesis.NO_WORDS)
            return None
        if more.invites:
            self._conversation.save(self._record)
        if more.step != turn.spec.step or more.goodbye:
            self._session.screen.show(Display())  # or the old question would stand under the new
        words = more
        if self._record.fell_back and more.fallback:
            words = ReplySpec(more.step, text=more.fallback, first=more.first)
        try:
            await self._play_or_fall_back(self._make(words), "follow_on")
        except StageFailedError:
            if not said:
                raise
            return None  # they have had an answer, and the next turn opens the step
        return more

    async def _play_or_fall_back(self, reply: Reply, part: Part) -> None:
        """Play a reply, or the step's fixed question if the LLM fails before its first word."""
        try:
            await self._play(reply, part)
        except StageFailedError as failure:
            turn, words = self._record.step_result, reply.spec.fallback
            first = " ".join(split_sentences(" ".join(reply.spec.first)))
            llm_is_down = failure.stage == "llm" and not failure.refused
            if not (turn and words and llm_is_down and self._playback.queued(part) == first):
                raise
            self._record.failure, self._record.fell_back = failure, True
            if part == "reply" and not reply.spec.responds:
                await self._runner.wait_for_verdict(self._limits.apology_s)
                words = words if self._runner.allows(turn, "?") else lines.THANK_YOU
            await self._play(self._make(ReplySpec(reply.spec.step, text=words)), part, apology=True)

    def _time_for_verdict(self) -> float:
        left_s = self._playback.unplayed_s - JUDGE_MARGIN_S
        return left_s + self._limits.last_verdict_s * self._runner.on_last_step

    async def _play(self, reply: Reply, part: Part, apology: bool = False) -> None:
        playback, record = self._playback, self._record
        stall_s = self._limits.apology_s if apology else self._limits.next_sentence_s
        try:
            while sentence := await reply.next(self._time_left(apology)):
                if part == "reply" and not await self._still_wanted(sentence.text):
                    continue
                if not playback.sent:
                    metrics.FIRST_AUDIO.observe(time.monotonic() - record.committed)
                    record.spans |= reply.spans
                    if record.chimes:
                        await playback.play(Sentence("", synthesis.CHIME), "aside")
                await playback.play(sentence, part, stall_s)
        except TimeoutError as error:
            raise synthesis.report_failure("tts", error) from None
        finally:
            reply.abandon()

    async def _still_wanted(self, text: str) -> bool:
        """Return False for a question that the judge finds the resident has just answered."""
        if not (turn := self._record.step_result):
            return True
        if self._playback.sent and "?" in text:
            await self._runner.wait_for_verdict(self._time_for_verdict())
        return self._runner.allows(turn, text)

    def _time_left(self, apology: bool) -> float:
        limits, playback = self._limits, self._playback
        if playback.sent:
            return playback.unplayed_s + (limits.apology_s if apology else limits.next_sentence_s)
        left_s = self._record.committed + limits.first_sentence_s - time.monotonic()
        return max(left_s, 0) + limits.apology_s if apology else max(left_s, limits.apology_s)
