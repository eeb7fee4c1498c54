"""Probe each stage with fixed words, and tell staff of one that keeps failing."""

# All text in this file is for staff.

import asyncio
import difflib
import re
import time
from collections.abc import Awaitable, Collection
from contextlib import aclosing
from importlib.resources import files
from typing import NamedTuple

from companion.english import NOTICES
from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw
from companion_tools.care.notifications.fault_alerts import tell_staff
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.failover import NO_AUDIO, Failover
from companion_tools.language.en import provider_prompts as prompts
from companion_tools.logs import cause, log
from companion_tools.plans.judge import Judge
from companion_tools.plans.steps import Step
from companion_tools.speech.reply_text import sentences
from companion_tools.speech.stages import Asr, ChatMessage, Llm, Remarking, StageError, Stages, Tts
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store

NAMES = {"tts": "TTS", "asr": "ASR", "llm": "LLM", "judge": "judge"}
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
_WITHOUT = {
    "asr": "Residents are not understood, so a spoken call for help is not heard.",
    "tts": "Residents hear only their unit's own notices.",
    "llm": "Residents get an apology in place of a chat. Calls for help are still heard.",
    "judge": "A plan's step goes on until its limit of turns.",
}


class ProbeResult(NamedTuple):
    stage: str
    ok: bool
    seconds: float
    detail: str  # what it answered, or the cause of its failure


async def probe(stages: Stages, judge: Judge, only: Collection[str] = NAMES) -> list[ProbeResult]:
    """Try the stages one at a time, so that none slows another."""
    hears = "asr" in only or "tts" in only  # only an ASR can tell speech from noise
    tts, asr = stages.tts if "tts" in only else None, stages.asr if hears else None
    results = await probe_speech(tts, asr)
    if stages.llm and "llm" in only:
        results.append(await _timed("llm", _ask(stages.llm)))
    if "judge" in only:
        results.append(await _timed("judge", _decide(judge)))
    return results


async def probe_speech(tts: Tts | None, asr: Asr | None) -> list[ProbeResult]:
    """Have the TTS speak a sentence, and the ASR transcribe that or else a recording of it."""
    spoken: list[Samples] = []
    results = [await _timed("tts", _speak(tts, spoken))] if tts else []
    if asr is None:
        return results
    recording = from_mulaw((files("companion") / f"clips/{NOTICE}.ulaw").read_bytes())
    heard = await _timed("asr", _hear(asr, spoken[0] if spoken else recording))
    if spoken and heard.detail == _NO_WORDS:  # either may be at fault
        heard = await _timed("asr", _hear(asr, recording))
        if heard.ok:
            results = [results[0]._replace(ok=False, detail=_NO_SPEECH)]
    return [*results, heard]


async def remarks(stages: Stages) -> list[tuple[str, str]]:
    """Return what an operator should know of stages that have been probed, each with its stage."""
    every = {stage: getattr(stages, stage) for stage in NAMES}
    hosted = {stage: one for stage, one in every.items() if isinstance(one, Remarking)}
    found = await asyncio.gather(*(one.remarks() for one in hosted.values()))
    return [(stage, remark) for stage, some in zip(hosted, found, strict=True) for remark in some]


async def _timed(stage: str, trial: Awaitable[str]) -> ProbeResult:
    started = time.monotonic()
    try:
        ok, detail = True, await trial
    except Exception as error:
        ok, detail = False, cause(error)
    return ProbeResult(stage, ok, time.monotonic() - started, detail)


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
    request = ChatMessage(role="user", content=prompts.PROBE_REQUEST)
    async with aclosing(llm.stream([request], max_tokens=MAX_TOKENS)) as tokens:
        answer = " ".join([text async for text in sentences(tokens)])
    if not answer:
        raise StageError("the LLM's answer had no words; if it reasons, turn that off")
    return f"answered {_quoted(answer)}"


async def _decide(judge: Judge) -> str:
    step = Step(id="sleep", instructions=prompts.PROBE_INSTRUCTIONS, success=prompts.PROBE_SUCCESS)
    question = ChatMessage(role="assistant", content=prompts.PROBE_QUESTION)
    answer = ChatMessage(role="user", content=prompts.PROBE_ANSWER)
    verdict = await judge.decide(step, [question, answer])
    if verdict not in ("done", "not_done"):
        raise StageError("the judge's verdict was unreadable; choose a model that can write JSON")
    return "found a finished step " + ("done" if verdict == "done" else "not done, which is wrong")


def _quoted(text: str) -> str:
    """Quote the start of a server's answer, with its control characters escaped."""
    return repr(text if len(text) <= _QUOTED_CHARS else text[:_QUOTED_CHARS] + "...")


class ProviderMonitor:
    """Probes the stages at the start and while they fail, and tells staff of a lasting failure.

    It is given the stages as they were loaded, so that no fallback can hide a failure from it.
    """

    def __init__(
        self, stages: Stages, judge: Judge, failover: Failover, store: Store, limits: Limits
    ) -> None:
        self._stages, self._judge, self._failover = stages, judge, failover
        self._store, self._limits = store, limits
        self._untold: set[str] = set()  # stages that have begun to fail
        self._told_at: dict[str, float] = {}
        self._remarks: list[str] = []

    def warnings(self) -> list[str]:
        """Return a line for the dashboard about each failing stage, and each remark."""
        failing = self._failover.failing().items()
        return [self._warning(stage, why) for stage, why in failing] + self._remarks

    async def keep_checking(self) -> None:
        limits, failover = self._limits, self._failover
        await self._probe(NAMES)
        for stage, remark in await remarks(self._stages):
            log.warning("stage_remark", stage=stage, remark=remark)
            self._remarks.append(f"The {NAMES[stage]}: {remark}.")
        known: set[str] = set()
        due = 0.0
        while True:
            await asyncio.sleep(limits.recheck_s)
            # Few residents may be talking, and a fallback takes the calls while a circuit is open.
            if time.monotonic() < due:
                await self._probe(failover.suspects() - set(failover.failing()))
            else:
                await self._probe(failover.suspects())
                await self._tell_staff()
                due = time.monotonic() + limits.recheck_failing_s
            failing = set(failover.failing())
            if begun := failing - known:
                due = time.monotonic() + limits.recheck_failing_s
            self._untold, known = (self._untold | begun) & failing, failing

    async def _probe(self, only: Collection[str]) -> None:
        for stage, ok, seconds, detail in await probe(self._stages, self._judge, only):
            if ok:
                self._failover.circuits[stage].worked()
                log.info("stage_checked", stage=stage, seconds=round(seconds, 2))
            else:
                self._failover.circuits[stage].failed(detail)
                log.warning("stage_check_failed", stage=stage, cause=detail)

    async def _tell_staff(self) -> None:
        """Name the newly failing stages in one message, but seldom one that comes and goes."""
        now, quiet_s = time.monotonic(), self._limits.tell_again_s
        news = {
            stage: why
            for stage, why in self._failover.failing().items()
            if stage in self._untold and now >= self._told_at.get(stage, now - quiet_s) + quiet_s
        }
        if not news:
            return
        title = f"Companion's {' and '.join(NAMES[stage] for stage in news)} stopped working"
        lines = [self._warning(stage, why) for stage, why in news.items()]
        body = "\n".join([f"{title}.", *lines, "`companion provider check` tests it again."])
        try:
            told = await self._store.change(tell_staff, "stage", title, body, utc_now())
        except Exception as error:
            log.error("staff_not_told", cause=cause(error))
            return
        if told:
            self._untold -= set(news)
            self._told_at |= dict.fromkeys(news, now)

    def _warning(self, stage: str, why: str) -> str:
        fallback = {"asr": self._stages.fallback_asr, "tts": self._stages.fallback_tts}.get(stage)
        covered = fallback and self._failover.circuits[stage].fallback_works
        effect = "The embedded one stands in for it." if covered else _WITHOUT[stage]
        return f"The {NAMES[stage]} keeps failing: {why}. {effect}"
