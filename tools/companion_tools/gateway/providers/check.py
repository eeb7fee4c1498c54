"""Trying each stage with words of our own, so that what it answers may be shown."""

import asyncio
import difflib
import re
import time
from collections.abc import Awaitable, Collection
from contextlib import aclosing
from dataclasses import dataclass, replace
from importlib.resources import files

from companion.english import NOTICES
from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw
from companion_tools.gateway.providers.health import NAMES, NO_AUDIO
from companion_tools.logs import cause
from companion_tools.plans.format import Step
from companion_tools.plans.judge import Judge
from companion_tools.speech.reply_text import sentences
from companion_tools.speech.stages import Asr, ChatMessage, Llm, Remarking, StageError, Stages, Tts

# The unit has a recording of this one, so the ASR can be tried without a TTS.
NOTICE = "unheard"
SENTENCE = NOTICES[NOTICE]
MAX_TOKENS = 400  # as in a reply, since a model that thinks may use them all up
_QUOTED_CHARS = 80
_LEAST_LIKENESS = 0.6
_NO_WORDS = "it heard no words in a spoken sentence; check its model"
_NO_SPEECH = "no words could be heard in its sound; check its model and voice"

NO_LLM = (
    "residents get fixed questions and requests, but no chat;"
    " to add that, set COMPANION_LLM_URL or COMPANION_LLM_MODEL"
)

_GREETING: list[ChatMessage] = [{"role": "user", "content": "Say good morning in one sentence."}]
_STEP = Step(id="sleep", instructions="Ask how they slept.", success="They said how they slept.")
_ANSWERED: list[ChatMessage] = [
    {"role": "assistant", "content": "How did you sleep?"},
    {"role": "user", "content": "I slept very well, thank you."},
]


@dataclass(frozen=True)
class Result:
    stage: str
    ok: bool
    seconds: float
    detail: str  # what it answered, or the cause of its failure
    remarks: tuple[str, ...] = ()  # such as its model's shutdown date


async def check(stages: Stages, judge: Judge) -> list[Result]:
    results = await recheck(stages, judge, NAMES)
    return await asyncio.gather(*(_remarked(result, stages) for result in results))


async def recheck(stages: Stages, judge: Judge, only: Collection[str]) -> list[Result]:
    """One stage at a time, so that none slows another."""
    results = await check_speech(
        stages.tts if "tts" in only else None, stages.asr if "asr" in only else None
    )
    if stages.llm and "llm" in only:
        results.append(await _timed("llm", _ask(stages.llm)))
    if "judge" in only:
        results.append(await _timed("judge", _decide(judge)))
    return results


async def _remarked(result: Result, stages: Stages) -> Result:
    stage = getattr(stages, result.stage)
    return (
        replace(result, remarks=tuple(await stage.remarks()))
        if isinstance(stage, Remarking)
        else result
    )


async def check_speech(tts: Tts | None, asr: Asr | None) -> list[Result]:
    spoken: list[Samples] = []
    results = [await _timed("tts", _speak(tts, spoken))] if tts else []
    if asr is None:
        return results
    recording = from_mulaw((files("companion") / f"clips/{NOTICE}.ulaw").read_bytes())
    heard = await _timed("asr", _hear(asr, spoken[0] if spoken else recording))
    if spoken and heard.detail == _NO_WORDS:  # either may be at fault
        heard = await _timed("asr", _hear(asr, recording))
        if heard.ok:
            results = [Result("tts", False, results[0].seconds, _NO_SPEECH)]
    return [*results, heard]


async def _timed(stage: str, trial: Awaitable[str]) -> Result:
    started = time.monotonic()
    try:
        ok, detail = True, await trial
    except Exception as error:
        ok, detail = False, cause(error)
    return Result(stage, ok, time.monotonic() - started, detail)


async def _speak(tts: Tts, spoken: list[Samples]) -> str:
    if not len(samples := await tts.speak(SENTENCE)):
        raise StageError(NO_AUDIO)
    spoken.append(samples)
    return f"said {_quoted(SENTENCE)} in {len(samples) / RATE:.1f} s of sound"


async def _hear(asr: Asr, samples: Samples) -> str:
    if not (text := await asr.transcribe(samples)):
        raise StageError(_NO_WORDS)
    said, heard = (re.findall(r"\w+", words.lower()) for words in (SENTENCE, text))
    alike = difflib.SequenceMatcher(None, said, heard).ratio() >= _LEAST_LIKENESS
    return f"heard {_quoted(text)}" + ("" if alike else ", which is not what was said")


async def _ask(llm: Llm) -> str:
    async with aclosing(llm.stream(_GREETING, max_tokens=MAX_TOKENS)) as tokens:
        answer = " ".join([text async for text in sentences(tokens)])
    if not answer:
        raise StageError("the LLM's answer had no words; if it reasons, turn that off")
    return f"answered {_quoted(answer)}"


async def _decide(judge: Judge) -> str:
    verdict = await judge.decide(_STEP, _ANSWERED)
    if verdict not in ("done", "not_done"):
        raise StageError("the judge's verdict was unreadable; choose a model that can write JSON")
    return "found a finished step " + ("done" if verdict == "done" else "not done, which is wrong")


def _quoted(text: str) -> str:
    """`repr` keeps a server's control characters from the terminal."""
    return repr(text if len(text) <= _QUOTED_CHARS else text[:_QUOTED_CHARS] + "...")
