"""Which stages keep failing, from the calls that are made to them."""

from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager

from companion_tools.audio import Samples
from companion_tools.logs import cause, log
from companion_tools.plans.format import Step
from companion_tools.plans.judge import Judge, Verdict
from companion_tools.speech.stages import (
    Asr,
    ChatMessage,
    Llm,
    RefusedError,
    StageError,
    StreamingAsr,
    StreamingTts,
    Transcription,
    Tts,
    listening,
    voiced,
)

FAILURES_IN_A_ROW = 3
NAMES = {"tts": "TTS", "asr": "ASR", "llm": "LLM", "judge": "judge"}
NO_AUDIO = "the TTS gave no audio"


class Health:
    def __init__(self) -> None:
        self.broken_spares: set[str] = set()
        self._causes: dict[str, list[str]] = {}  # the latest, since each stage last worked

    def worked(self, stage: str) -> None:
        if stage in self.failing():
            log.info("stage_recovered", stage=stage)
        self._causes.pop(stage, None)

    def failed(self, stage: str, why: str) -> None:
        earlier = self._causes.get(stage, [])
        self._causes[stage] = [*earlier, why][-FAILURES_IN_A_ROW:]
        if len(earlier) == FAILURES_IN_A_ROW - 1:
            log.error("stage_failing", stage=stage, cause=why)

    def suspects(self) -> set[str]:
        """The stages whose last call failed."""
        return set(self._causes)

    def failing(self) -> dict[str, str]:
        """The latest cause for each stage that keeps failing. Any thread may ask."""
        causes = self._causes.copy()
        return {stage: why[-1] for stage, why in causes.items() if len(why) == FAILURES_IN_A_ROW}

    @contextmanager
    def calling(self, stage: str) -> Iterator[None]:
        """A cancelled call says nothing about its stage, and nor do words that it refuses."""
        try:
            yield
        except RefusedError:
            raise
        except Exception as error:
            self.failed(stage, cause(error))
            raise
        self.worked(stage)


class WatchedAsr(StreamingAsr):
    def __init__(self, asr: Asr, health: Health) -> None:
        self._asr, self._health = asr, health

    def listen(self, names: Sequence[str] = ()) -> Transcription:
        return _WatchedTranscription(listening(self._asr, names), self._health)


class _WatchedTranscription:
    def __init__(self, transcription: Transcription, health: Health) -> None:
        self._transcription, self._health = transcription, health

    def add(self, samples: Samples) -> None:
        self._transcription.add(samples)

    async def words(self, samples: Samples) -> str:
        with self._health.calling("asr"):
            return await self._transcription.words(samples)

    def close(self) -> None:
        self._transcription.close()


class WatchedLlm:
    def __init__(self, llm: Llm, health: Health) -> None:
        self._llm, self._health = llm, health

    async def stream(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int,
        schema: Mapping[str, object] | None = None,
    ) -> AsyncGenerator[str, None]:
        answer = self._llm.stream(messages, max_tokens=max_tokens, schema=schema)
        with self._health.calling("llm"):
            async with aclosing(answer):
                async for piece in answer:
                    yield piece


class WatchedTts(StreamingTts):
    def __init__(self, tts: Tts, health: Health) -> None:
        self._tts, self._health = tts, health

    async def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        with self._health.calling("tts"):
            silent = True
            async with aclosing(voiced(self._tts, text, rate)) as pieces:
                async for piece in pieces:
                    silent = False
                    yield piece
            if silent:
                raise StageError(NO_AUDIO)


class WatchedJudge:
    def __init__(self, judge: Judge, health: Health) -> None:
        self._judge, self._health = judge, health

    async def decide(self, step: Step, conversation: Sequence[ChatMessage]) -> Verdict:
        with self._health.calling("judge"):
            return await self._judge.decide(step, conversation)
