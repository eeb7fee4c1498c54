"""The stages as a conversation uses them: watched, and with their spares behind them."""

from dataclasses import replace
from functools import partial

from companion_tools import metrics
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.health import Health, WatchedAsr, WatchedLlm, WatchedTts
from companion_tools.logs import cause, log
from companion_tools.speech.stages import Asr, Small, Stages, Tts
from companion_tools.speech.takeover import AsrWithSpare, Mishap, Takeover, TtsWithSpare


def guarded(stages: Stages, health: Health, limits: Limits) -> Stages:
    def takeover(stage: str, wait_s: float) -> Takeover:
        return Takeover(wait_s, limits.spare_for_s, partial(_report, health, stage))

    asr: Asr = WatchedAsr(stages.asr, health)
    tts: Tts = WatchedTts(stages.tts, health)
    if stages.spare_asr:
        asr = AsrWithSpare(asr, stages.spare_asr, takeover("asr", limits.spare_after_s))
    if stages.spare_tts:
        tts = TtsWithSpare(tts, stages.spare_tts, takeover("tts", limits.spare_voice_after_s))
    llm = WatchedLlm(stages.llm, health) if stages.llm else None
    return replace(stages, asr=asr, llm=llm, tts=tts, small_llm=isinstance(stages.llm, Small))


def _report(health: Health, stage: str, mishap: Mishap, error: BaseException) -> None:
    if mishap == "spare_failed":
        health.broken_spares.add(stage)
        log.error("spare_failed", stage=stage, cause=cause(error))
        return
    health.broken_spares.discard(stage)
    if mishap == "hung":  # its call was cancelled, which does not count as a failure
        health.failed(stage, cause(error))
    metrics.FAILURES.labels(stage).inc()
    log.warning("taken_over", stage=stage, cause=cause(error))
