"""The stages as a conversation uses them: watched, and with their spares behind them."""

from dataclasses import replace
from functools import partial

from companion_tools import metrics
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.health import Health, WatchedAsr, WatchedLlm, WatchedTts
from companion_tools.logs import cause, log
from companion_tools.speech.failover import Failover, FailoverAsr, FailoverTts, Mishap
from companion_tools.speech.stages import Asr, Small, Stages, Tts


def guarded(stages: Stages, health: Health, limits: Limits) -> Stages:
    def failover(stage: str, wait_s: float) -> Failover:
        return Failover(wait_s, limits.fallback_for_s, partial(_report, health, stage))

    asr: Asr = WatchedAsr(stages.asr, health)
    tts: Tts = WatchedTts(stages.tts, health)
    if stages.fallback_asr:
        asr = FailoverAsr(asr, stages.fallback_asr, failover("asr", limits.fallback_after_s))
    if stages.fallback_tts:
        tts = FailoverTts(tts, stages.fallback_tts, failover("tts", limits.fallback_voice_after_s))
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
