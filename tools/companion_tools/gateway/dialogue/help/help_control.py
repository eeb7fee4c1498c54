"""A touch of the unit's Help control, which the unit repeats until it is acknowledged."""

import asyncio
import uuid
from contextlib import suppress
from datetime import datetime, timedelta

from companion_tools.care.help import calls, escalation
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.store import profiles, units
from companion_tools.store.columns import instant, utc_now
from companion_tools.store.profiles import ResidentProfile
from companion_tools.tasks import spawn

MAX_AGE = timedelta(days=365)  # an older touch was dated by a unit whose clock was unset
ACKNOWLEDGE_S = 30  # the unit repeats its request sooner than that


class HelpControl:
    def __init__(self, safety: SafetyCheck) -> None:
        self._safety, self._call, self._session = safety, safety.call, safety.session
        self._services, self._calls = safety.session.services, safety.session.services.calls

    def touch(self, help_id: int, at: int, just_now: bool) -> asyncio.Task[None]:
        """Start the alert, and return the task that does. An earlier touch gets no spoken reply."""
        alerting = self._services.background.spawn(self._alert(help_id, at, just_now))
        spawn(self._acknowledge(alerting, help_id))
        return alerting

    async def _alert(self, help_id: int, at: int, just_now: bool) -> None:
        profile, call, now = self._session.profile, self._call.current, utc_now()
        key = f"{profile.unit_id}/{help_id}"
        then = instant(at) if now - MAX_AGE < instant(at) <= now else None
        known = bool(call and any(event.key == key for event in call.events))
        with suppress(TimeoutError):
            if not known and await self._calls.look_up(calls.is_recorded, key):
                known = True
                await self._calls.catch_up()
        if not known:
            whose = profile if just_now and not then else await self._profile_at(then)
            self._calls.fire(whose, "alert", key, touched=True, happened_at=then or now)
        if just_now:
            if not self._call.is_alert:  # the unit missed its last call's end
                self._calls.fire(profile, "alert", uuid.uuid4().hex, touched=True)
            self._safety.help_touched()

    async def _profile_at(self, then: datetime | None) -> ResidentProfile:
        """Return who had the unit at a touch. If that is not known, only staff are told."""
        profile, earliest = self._session.profile, then or utc_now() - escalation.DAY
        if not profile.assigned_at or earliest > profile.assigned_at:
            return profile
        with suppress(TimeoutError):
            former = await self._calls.look_up(
                lambda db: profiles.of_resident(
                    db, units.resident_at(db, profile.unit_id, earliest)
                )
            )
            if then:
                return former._replace(unit_id=profile.unit_id)
            if not former.resident_id:
                return profile
        return ResidentProfile(profile.unit_id, staff=profile.staff)

    async def _acknowledge(self, alerting: asyncio.Task[None], help_id: int) -> None:
        """Tell the unit once its call would survive this gateway: it is stored, or delivered."""
        await alerting
        journal, outbox = self._services.journal, self._services.outbox
        stored = spawn(journal.settled())
        stored.add_done_callback(lambda _: outbox.wake_waiters())

        def is_safe() -> bool:
            call, alarm = self._call.current, self._call.alarms.get("alert")
            told = call and alarm and any(m.taken for m in escalation.messages(call, alarm))
            return bool(told or (stored.done() and not journal.failing))

        if await outbox.until(is_safe, ACKNOWLEDGE_S):
            self._session.link.send("help_ack", id=help_id)
            self._session.screen.redraw()  # a unit takes earlier news to be of an earlier request
