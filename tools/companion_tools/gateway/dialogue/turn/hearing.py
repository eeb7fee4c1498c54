"""Transcribing and understanding one turn's audio, and listening for trouble on the way."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace

from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.reply.synthesis import StageFailedError, report_failure
from companion_tools.gateway.dialogue.turn import in_context
from companion_tools.gateway.dialogue.turn.utterance import Draft
from companion_tools.gateway.dialogue.turn.wake_phrase import WakeMatch
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language import concern, woken
from companion_tools.language.en import tenses
from companion_tools.language.en.help_lines import NO, SECOND_OPINION_PROMPT, YES
from companion_tools.language.understanding import PATIENCE_MS, Understanding
from companion_tools.logs import cause, log
from companion_tools.plans.judge import ask_for_json, object_with
from companion_tools.speech import expected
from companion_tools.speech.cry import is_long_cry
from companion_tools.speech.lazy import LazyWhisper
from companion_tools.speech.stages import Llm, TranscribingScorer, listening
from companion_tools.tasks import spawn

# During a long turn, in samples. A call counts only if it is still one with more of what follows,
# since "I've fallen" may go on with "asleep".
LISTEN_EVERY = 5 * RATE
CONFIRM_AFTER = 3 * RATE // 2
OVERLAP = 5 * RATE

OPINION_TIMEOUT_S = 15
_OPINION = object_with(trouble={"type": "string", "enum": ["none", "emergency", "suicide"]})


class Hearing:
    def __init__(self, key: str, conversation: Conversation, wake: WakeMatch | None) -> None:
        """Start hearing a turn. `wake` is the wake phrase, if it is part of this utterance."""
        session, services = conversation.session, conversation.services
        self._wake, self.cried = wake, wake is not None and wake.way == "cry"
        self.called = False  # whether she called for help while the turn was still open
        self._key, self._conversation = key, conversation
        self._stages, self._limits = services.stages, services.limits
        self._background = services.background
        self._contacts = [one.name for one in session.profile.contacts + session.profile.staff]
        self._transcription, self._streamed = listening(services.stages.asr, self._contacts), 0
        # A provider's ASR is not overruled by the smaller model that scores wake phrases.
        scorer = None if isinstance(services.scorer, LazyWhisper) else services.scorer
        self._reader = scorer if isinstance(scorer, TranscribingScorer) else None
        self._listening: asyncio.Task[None] | None = None
        self._listen_from, self._listen_at, self._suspected = 0, LISTEN_EVERY, False

    def follow(self, codes: bytearray) -> None:
        """Take the utterance so far, while it is spoken."""
        self._stream(codes)
        self._listen_for_help(codes)

    def _stream(self, codes: bytes | bytearray) -> None:
        if self._stages.asr_streams and len(codes) > self._streamed:
            self._transcription.add(from_mulaw(codes[self._streamed :]))
            self._streamed = len(codes)

    async def hear(self, codes: bytes) -> Understanding:
        """Transcribe and understand the utterance from its start."""
        self._stream(codes)
        heard = await self._understand(codes, self._transcription.words)
        if not self._wake and (answer := await self._likeliest_answer(codes, heard)):
            return await asyncio.to_thread(self._read, f"{answer}.")
        return self._allowing_for_cry(heard)

    def unheard(self) -> Understanding:
        """Return what is known of the utterance when the ASR has failed."""
        return self._allowing_for_cry(Understanding())

    def close(self) -> None:
        self._transcription.close()

    async def _understand(
        self, codes: bytes, transcribe: Callable[[Samples], Awaitable[str]]
    ) -> Understanding:
        samples, read = from_mulaw(codes), self._read
        with self._stages.rate_limit.watching():
            transcript = await transcribe(samples) if codes else ""
        if not self._conversation.session.profile.resident_id:
            await self._conversation.ready()  # its plan says who is listening
        if self._wake and not self.cried:
            return await asyncio.to_thread(woken.by_name, transcript, self._wake.phrases, read)
        if self.cried:
            heard = await asyncio.to_thread(woken.read_cry, transcript, read)
        else:
            heard = await asyncio.to_thread(read, transcript)
        for_care = not self._conversation.audience
        if heard.wordless and for_care and await asyncio.to_thread(is_long_cry, samples):
            return replace(heard, concern="ask", wait_ms=PATIENCE_MS)
        return heard

    def _read(self, text: str) -> Understanding:
        return in_context.understand(text, self._conversation, self._contacts)

    async def _likeliest_answer(self, codes: bytes, heard: Understanding) -> str | None:
        """Return the expected answer, such as "Yes", if the sound fits it better than the text."""
        if not (reader := self._reader):
            return None
        about_help = self._conversation.slot.about_help is not None
        answers = (YES, NO) if about_help else self._conversation.display.choices
        try:
            return await expected.likeliest(reader, from_mulaw(codes), heard, answers, about_help)
        except Exception as error:  # the transcript stands
            log.warning("answers_not_scored", cause=cause(error))
            return None

    def _allowing_for_cry(self, heard: Understanding) -> Understanding:
        return woken.by_cry(heard, self._wake.scored) if self._wake and self.cried else heard

    async def outcome(self, draft: Draft) -> Understanding | StageFailedError:
        """Wait for a draft's transcript, and return it or the ASR's failure."""
        transcript = draft.transcript
        done, _ = await asyncio.wait([transcript], timeout=self._limits.first_sentence_s)
        transcript.cancel()
        if not done and self._stages.fallback_asr:
            self._background.spawn(self._check(draft.codes))
        return transcript.result() if done else report_failure("asr", TimeoutError())

    def _listen_for_help(self, codes: bytearray) -> None:
        """Check a long utterance every few seconds, since a television may keep it open."""
        busy = self._listening and not self._listening.done()
        if len(codes) >= self._listen_at and not (busy or self.called):
            self._listening = spawn(self._listen(bytes(codes[self._listen_from :]), len(codes)))

    def stop_listening_for_help(self) -> None:
        if self._listening:
            self._listening.cancel()

    def check_cut_off(self, codes: bytes) -> None:
        """Check an utterance for a call for help, after the link was lost in the middle of it."""
        self._suspected = True
        # In a story, "I have just fallen" is no more than asked about, yet it must not be lost.
        is_story = in_context.question_about_the_past(self._conversation)
        self._background.spawn(self._check(codes) if is_story else self._listen(codes, len(codes)))

    def seek_opinion(self, record: TurnRecord) -> None:
        heard, conversation = record.heard, self._conversation
        if self._stages.opinion and not (heard.intent or heard.wordless or conversation.audience):
            is_over = tenses.is_only_a_fall(heard.text) and not tenses.present_part(heard.text)
            is_story = is_over and in_context.question_about_the_past(conversation)
            spawn(self._ask_opinion(self._stages.opinion, record, bool(is_story)))

    async def _listen(self, codes: bytes, end: int) -> None:
        heard = await self._hear_apart(codes) or Understanding()
        if heard.concern != "alert":
            self._listen_from, self._listen_at = max(end - OVERLAP, 0), end + LISTEN_EVERY
        elif self._suspected:
            self.called = True
            self._conversation.safety.check(self._allowing_for_cry(heard), self._key)
        else:
            self._listen_at = end + CONFIRM_AFTER
        self._suspected = heard.concern == "alert"

    async def _check(self, codes: bytes) -> None:
        """Act on any trouble in an utterance that its turn could not hear."""
        if heard := await self._hear_apart(codes):
            self._conversation.safety.check(self._allowing_for_cry(heard), self._key)

    async def _hear_apart(self, codes: bytes) -> Understanding | None:
        """Understand audio apart from the turn's own transcription. None if the ASR fails."""
        try:
            return await self._understand(codes, self._stages.asr.transcribe)
        except Exception as error:
            report_failure("asr", error)
            return None

    async def _ask_opinion(self, llm: Llm, record: TurnRecord, is_story: bool) -> None:
        """Ask an LLM whether an utterance means trouble. At most the resident is then asked."""
        heard = record.heard
        words = json.dumps({"words": heard.text}, ensure_ascii=False)
        try:
            async with asyncio.timeout(OPINION_TIMEOUT_S):
                answer = await ask_for_json(llm, _OPINION, SECOND_OPINION_PROMPT, words)
            match answer:
                case {"trouble": "emergency"} if is_story:
                    heard = replace(heard, past_trouble=heard.concern == "none")
                case {"trouble": "emergency" | "suicide" as trouble}:
                    kind: concern.Trouble = "suicide" if trouble == "suicide" else "emergency"
                    quote = await asyncio.to_thread(concern.quote, heard.text)
                    heard = replace(heard, concern="ask", trouble=kind, quote=quote)
        except Exception as error:
            log.warning("opinion_failed", cause=cause(error))
            return
        self._conversation.safety.check(heard, self._key)
        if heard.concern != "none" or heard.past_trouble:
            record.about_trouble = True
            self._conversation.save_turn(record)
