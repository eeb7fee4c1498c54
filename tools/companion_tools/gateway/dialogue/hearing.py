"""From one turn's sound to what it means, with the other ways in which trouble is noticed."""

import asyncio
from dataclasses import replace

from companion.protocol import RATE
from companion_tools.audio import from_mulaw
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.opinion import second_opinion
from companion_tools.gateway.dialogue.reply import StageFailedError, report_failure
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.dialogue.utterance import Draft
from companion_tools.gateway.services import Services
from companion_tools.language.understanding import Understanding, understand
from companion_tools.logs import cause, log
from companion_tools.speech.cry import is_long_cry
from companion_tools.speech.stages import Asr, Llm
from companion_tools.tasks import spawn

# During a long turn, in samples. A call counts only if it is still one with more of what follows,
# since "I've fallen" may go on with "asleep".
LISTEN_EVERY = 5 * RATE
CONFIRM_AFTER = 3 * RATE // 2
OVERLAP = 5 * RATE


class Hearing:
    def __init__(
        self, key: str, conversation: Conversation, room: Room, services: Services
    ) -> None:
        self.called = False  # for help, while the turn was still open
        self._key, self._conversation, self._room = key, conversation, room
        self._stages, self._limits = services.stages, services.limits
        self._errands = services.errands
        self._listening: asyncio.Task[None] | None = None
        self._listen_from, self._listen_at, self._suspected = 0, LISTEN_EVERY, False

    async def hear(self, codes: bytes, asr: Asr | None = None) -> Understanding:
        samples, conversation, home = from_mulaw(codes), self._conversation, self._room.home
        transcript = await (asr or self._stages.asr).transcribe(samples) if codes else ""
        names = conversation.companion, [contact.name for contact in home.contacts + home.staff]
        choices = conversation.guide.display.choices
        heard = await asyncio.to_thread(understand, transcript, choices, *names)
        if heard.wordless and await asyncio.to_thread(is_long_cry, samples):
            return replace(heard, concern="ask", finished=False)
        return heard

    async def outcome(self, draft: Draft) -> Understanding | StageFailedError:
        """A spare ASR's words stand in for a failed one's only if they are of trouble."""
        limits, transcript, spare = self._limits, draft.transcript, self._stages.spare_asr
        deadline = asyncio.get_running_loop().time() + limits.first_sentence_s
        if spare:
            await asyncio.wait([transcript], timeout=limits.spare_after_s)
            if draft.failed or not transcript.done():
                trying = self._errands.spawn(self._try_spare(draft.codes, spare))
                await asyncio.wait([trying], timeout=limits.spare_s)
                if trying.done() and (heard := trying.result()):
                    transcript.cancel()
                    return heard
        left_s = deadline - asyncio.get_running_loop().time()
        done, _ = await asyncio.wait([transcript], timeout=max(left_s, 0))
        transcript.cancel()
        return transcript.result() if done else report_failure("asr", TimeoutError())

    def listen_in(self, codes: bytearray) -> None:
        """Other voices may keep a turn open for a minute, and a call for help cannot wait."""
        busy = self._listening and not self._listening.done()
        if len(codes) >= self._listen_at and not (busy or self.called):
            self._listening = spawn(self._listen(bytes(codes[self._listen_from :]), len(codes)))

    def stop_listening_in(self) -> None:
        if self._listening:
            self._listening.cancel()

    def hear_out(self, codes: bytes) -> None:
        """The link was lost in mid-utterance."""
        self._suspected = True
        self._errands.spawn(self._listen(codes, len(codes)))

    def seek_opinion(self, heard: Understanding) -> None:
        if self._stages.opinion and not (heard.intent or heard.wordless):
            spawn(self._ask_opinion(self._stages.opinion, heard))

    async def _listen(self, codes: bytes, end: int) -> None:
        try:
            heard = await self.hear(codes)
        except Exception as error:
            report_failure("asr", error)
            heard = Understanding()
        if heard.concern != "alert":
            self._listen_from, self._listen_at = max(end - OVERLAP, 0), end + LISTEN_EVERY
        elif self._suspected:
            self.called = True
            self._conversation.watch.overhear(heard, self._key)
        else:
            self._listen_at = end + CONFIRM_AFTER
        self._suspected = heard.concern == "alert"

    async def _try_spare(self, codes: bytes, spare: Asr) -> Understanding | None:
        """It goes on after the turn has stopped waiting, as it may have a model to load."""
        try:
            heard = await self.hear(codes, spare)
        except Exception as error:
            log.error("spare_asr_failed", cause=cause(error))
            return None
        watch = self._conversation.watch
        if not watch.asking:
            watch.overhear(heard, self._key)
        return heard if heard.concern != "none" or watch.asking or watch.holding else None

    async def _ask_opinion(self, llm: Llm, heard: Understanding) -> None:
        try:
            opinion = await second_opinion(llm, heard)
        except Exception as error:
            log.warning("opinion_failed", cause=cause(error))
        else:
            self._conversation.watch.overhear(opinion, self._key)
