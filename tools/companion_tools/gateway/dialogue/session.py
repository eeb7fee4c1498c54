"""One connected unit and its resident: what lasts from one conversation to the next."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol, TypeVar

from companion.settings import DEFAULTS
from companion_tools import metrics
from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.recall import Recalled, recall
from companion_tools.gateway.dialogue.screen import UnitScreen
from companion_tools.gateway.services import Services
from companion_tools.logs import cause, log
from companion_tools.store import agenda, clock
from companion_tools.store.agenda import Entry
from companion_tools.store.columns import utc_now
from companion_tools.store.profiles import ResidentProfile
from companion_tools.store.residents import RANGES
from companion_tools.store.status import patience_ms

_STEPS = {
    "louder": ("volume", 2),
    "quieter": ("volume", -2),
    "faster": ("speech_rate", 0.15),
    "slower": ("speech_rate", -0.15),
}
QUIETEST = 3  # that she can ask for, so that she still hears a reminder or a question about help
_REFRESH_S = 3

Found = TypeVar("Found")


class Sender(Protocol):
    """The link to a unit: its WebSocket, or a keyboard that stands in for it."""

    def send(self, kind: str, **fields: object) -> None: ...

    def send_audio(self, turn: int, codes: bytes) -> None: ...


class UnitSession:
    def __init__(
        self, link: Sender, buffer_samples: int, profile: ResidentProfile, services: Services
    ) -> None:
        self.link, self.buffer_samples, self.profile = link, buffer_samples, profile
        self.services, self.journal = services, services.journal
        self._stored_name = profile.preferred_name
        self.rate = profile.speech_rate or 1.0
        self.volume: int = profile.volume or DEFAULTS["volume"]
        self.patience_ms: int = profile.patience_ms or DEFAULTS["patience_ms"]
        self.screen = UnitScreen(link.send)
        self.messages_sent_at: list[float] = []
        self._answered = 0  # the occurrence last answered, which `profile` may still list
        self.last_said = ""
        self._speaking_up = False
        self.back_off_until = 0.0
        self.recalled = Recalled()  # as last read, for use in a database outage
        self.muted = False  # as far as is known
        self.announced: tuple[str, ...] = ()  # the last news of help that was spoken

    def reconnect(self, link: Sender, profile: ResidentProfile) -> None:
        self.link, self.profile = link, self._with_her_name(profile)
        self.screen.reconnect(link.send)

    def push_settings(self, before: ResidentProfile | None = None) -> None:
        """Send the settings that have a value and differ from `before`. The unit keeps the rest."""
        settings = {
            name: value
            for name in ("patience_ms", "volume", "help_control")
            if (value := getattr(self.profile, name)) is not None
            and (before is None or value != getattr(before, name))
        }
        self.volume = settings.get("volume", self.volume)
        self.patience_ms = settings.get("patience_ms", self.patience_ms)
        if settings:
            self.link.send("settings", settings=settings)

    def update(self, profile: ResidentProfile) -> None:
        before, self.profile = self.profile, self._with_her_name(profile)
        self.push_settings(before)
        if profile.speech_rate != before.speech_rate:
            self.rate = profile.speech_rate or 1.0

    def _with_her_name(self, profile: ResidentProfile) -> ResidentProfile:
        """Keep a name that she has just chosen, since `profile` may predate its storing."""
        before, self._stored_name = self._stored_name, profile.preferred_name
        name = self.profile.preferred_name if before == self._stored_name else self._stored_name
        return profile._replace(preferred_name=name)

    async def refresh(self) -> bool:
        """Read the agenda again, with all that was written so far. False in an outage."""
        fresh = await self.look_up(agenda.of_resident, self.profile.resident_id or 0, utc_now())
        if fresh is not None:
            self.recalled = replace(self.recalled, agenda=fresh)
        return fresh is not None

    async def look_up(self, read: Callable[..., Found], *arguments: object) -> Found | None:
        """Read the database once it has all that was written so far. None in an outage."""
        try:
            async with asyncio.timeout(_REFRESH_S):
                if await self.journal.settled():
                    return await self.services.store.ask(read, *arguments)
        except Exception as error:
            log.warning("recall_failed", cause=cause(error))
        return None

    def now(self) -> datetime:
        return utc_now().astimezone(self.profile.zone)

    def note_on_screen(self) -> Entry | None:
        """Return the reminder or message for the idle screen, unless a call hides it."""
        note = self.profile.note
        behind_call = note and self.screen.help and note.in_call != "sound"
        return None if note and (behind_call or self.has_answered(note)) else note

    async def unanswered(self, occurrence_id: int) -> Entry | None:
        """Return the note with this id if it still wants an answer, even under a later one."""
        if not (self.profile.note and self.profile.note.id == occurrence_id):
            await self.refresh()
        notes = filter(None, (self.profile.note, *self.recalled.agenda))
        found = next((note for note in notes if note.on_screen and note.id == occurrence_id), None)
        return None if found and self.has_answered(found) else found

    def has_answered(self, entry: Entry) -> bool:
        return entry.id == self._answered

    def answered(self, entry: Entry, taken: bool = False, at: float | None = None) -> None:
        """Record the answer to a reminder. `taken` means that she says she has taken or done it."""
        self._answered, fields = entry.id, {"occurrence_id": entry.id, "at": at or clock.now()}
        self.journal.write(records.tried, outcome="answered", **fields)
        if taken:
            self.journal.write(records.dose_taken, **fields)

    def acknowledge(self, occurrence_id: int) -> None:
        """Record a touch of OK on the idle screen."""
        if self.profile.resident_id and 0 < occurrence_id < 1 << 31:
            fields = {"occurrence_id": occurrence_id, "resident_id": self.profile.resident_id}
            self.journal.write(records.acknowledged, at=clock.now(), **fields)
            self._answered = occurrence_id

    def show_idle_screen(self, afresh: bool = False) -> None:
        now, entry = self.now(), self.note_on_screen()
        self.screen.show_idle(
            afresh,
            note=day.note(entry, now) if entry else "",
            id=entry.id if entry else 0,
            choices=day.choices(entry) if entry else (),
            clock=day.clock_face(self.profile, now),
        )

    def note_status(self, status: dict[str, Any]) -> None:
        self.muted = bool(status.get("muted"))
        self.patience_ms = patience_ms(status) or self.patience_ms
        low, high = RANGES["volume"]
        match status:
            case {"settings": {"volume": int(volume)}} if low <= volume <= high:
                if not self._speaking_up:
                    self.volume = volume  # "louder" starts from where an engineer left it

    def adjust(self, request: str) -> bool:
        """Go louder, quieter, faster or slower from now on. False if already at the limit."""
        name, step = _STEPS[request]
        before = self.volume, self.rate
        if name == "volume":
            self.set_volume(self.volume + int(step))
        else:
            low, high = RANGES[name]
            self.rate = round(min(max(self.rate + step, low), high), 2)
            self._save(speech_rate=self.rate)
        return (self.volume, self.rate) != before

    def set_volume(self, level: int) -> None:
        """Set the volume as near to `level` as allowed. Only staff can go below `QUIETEST`."""
        self.volume = min(max(level, min(QUIETEST, self.volume)), int(RANGES["volume"][1]))
        self.link.send("settings", settings={"volume": self.volume})
        self._save(volume=self.volume)

    def call_her(self, name: str) -> None:
        preferred = "" if name == self.profile.name else name
        self.profile = self.profile._replace(preferred_name=preferred)
        self._save(preferred_name=preferred)

    def _save(self, **settings: object) -> None:
        if resident_id := self.profile.resident_id:
            self.journal.write(records.settings, resident_id=resident_id, **settings)

    def speak_up(self, louder: bool) -> None:
        """Raise the volume for a question that she did not catch, or put it back."""
        if louder or self._speaking_up:
            volume = min(self.volume + 2 * louder, RANGES["volume"][1])
            self.link.send("settings", settings={"volume": volume})
        self._speaking_up = louder

    async def recall(self, check_in: Entry | None = None) -> Recalled:
        """Read what a conversation starts from, which others may have changed since the last."""
        try:
            if await self.journal.settled():
                self.recalled = await self.services.store.ask(recall, self.profile, check_in)
                return self.recalled
        except Exception as error:
            metrics.FAILURES.labels("recall").inc()
            log.warning("recall_failed", cause=cause(error))
        return self.last_known(check_in)

    def last_known(self, check_in: Entry | None) -> Recalled:
        """Return what a conversation starts from when the database does not answer."""
        start, wanted = self.recalled, check_in.plan if check_in else self.profile.plan
        if start.progress and not (check_in or (start.plan and start.plan.audience)):
            return start
        plan = start.plan if start.plan and start.plan.name == wanted else None
        return replace(start.without_plan(), plan=plan)
