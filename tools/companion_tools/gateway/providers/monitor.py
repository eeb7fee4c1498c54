"""Checking the stages at the start and while they fail, and telling staff of one that stays so."""

import asyncio
import time
from collections.abc import Collection

from companion_tools.care import alerts
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.check import Result, check, recheck
from companion_tools.gateway.providers.health import NAMES, Health
from companion_tools.logs import cause, log
from companion_tools.plans.judge import Judge
from companion_tools.speech.stages import Stages
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store

_WITHOUT = {
    "asr": "Residents are not understood, so a spoken call for help is not heard.",
    "tts": "Residents hear only their unit's own notices.",
    "llm": "Residents get an apology in place of a chat. Calls for help are still heard.",
    "judge": "A plan's step goes on until its limit of turns.",
}


class ProviderMonitor:
    """It has the stages as they were loaded, so that no spare can hide a failure from it."""

    def __init__(
        self, stages: Stages, judge: Judge, health: Health, store: Store, limits: Limits
    ) -> None:
        self._stages, self._judge, self._health = stages, judge, health
        self._store, self._limits = store, limits
        self._untold: set[str] = set()  # stages that have begun to fail
        self._told_at: dict[str, float] = {}
        self._remarks: list[str] = []

    def warnings(self) -> list[str]:
        failing = self._health.failing().items()
        return [self._words(stage, why) for stage, why in failing] + self._remarks

    async def keep_checking(self) -> None:
        limits, health = self._limits, self._health
        self._note(await check(self._stages, self._judge))
        known: dict[str, str] = {}
        due = 0.0
        while True:
            await asyncio.sleep(limits.recheck_s)
            # Few residents may be talking, and a spare takes the calls of a stage that rests.
            if time.monotonic() < due:
                await self._check(health.suspects() - set(health.failing()))
            else:
                await self._check(health.suspects())
                await self._tell_staff()
                due = time.monotonic() + limits.recheck_failing_s
            failing = health.failing()
            if begun := set(failing) - set(known):
                due = time.monotonic() + limits.recheck_failing_s
            self._untold, known = (self._untold | begun) & set(failing), failing

    async def _check(self, only: Collection[str]) -> None:
        if "tts" in only:  # only an ASR can tell speech from noise
            only = {*only, "asr"}
        self._note(await recheck(self._stages, self._judge, only))

    def _note(self, results: list[Result]) -> None:
        for result in results:
            for remark in result.remarks:
                log.warning("stage_remark", stage=result.stage, remark=remark)
                self._remarks.append(f"The {NAMES[result.stage]}: {remark}.")
            if result.ok:
                self._health.worked(result.stage)
                log.info("stage_checked", stage=result.stage, seconds=round(result.seconds, 2))
            else:
                self._health.failed(result.stage, result.detail)
                log.warning("stage_check_failed", stage=result.stage, cause=result.detail)

    async def _tell_staff(self) -> None:
        """In one message, and seldom for a stage that comes and goes."""
        now, quiet_s = time.monotonic(), self._limits.tell_again_s
        news = {
            stage: why
            for stage, why in self._health.failing().items()
            if stage in self._untold and now >= self._told_at.get(stage, now - quiet_s) + quiet_s
        }
        if not news:
            return
        title = f"Companion's {' and '.join(NAMES[stage] for stage in news)} stopped working"
        lines = [self._words(stage, why) for stage, why in news.items()]
        body = "\n".join([f"{title}.", *lines, "`companion provider check` tests it again."])
        try:
            told = await self._store.change(alerts.tell_staff, "stage", title, body, utc_now())
        except Exception as error:
            log.error("staff_not_told", cause=cause(error))
            return
        if told:
            self._untold -= set(news)
            self._told_at |= dict.fromkeys(news, now)

    def _words(self, stage: str, why: str) -> str:
        fallback = {"asr": self._stages.fallback_asr, "tts": self._stages.fallback_tts}.get(stage)
        covered = fallback and stage not in self._health.broken_spares
        effect = "The embedded one stands in for it." if covered else _WITHOUT[stage]
        return f"The {NAMES[stage]} keeps failing: {why}. {effect}"
