"""One connected unit and its resident: what lasts from one conversation to the next."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, Protocol, TypeVar

from companion.settings import DEFAULTS
from companion_tools import metrics
from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.recall import Recalled, recall
from companion_tools.language.en import help_lines
from companion_tools.language.en.screen_text import drawable
from companion_tools.logs import cause, log
from companion_tools.plans.format import Display
from companion_tools.store import agenda, clock
from companion_tools.store.agenda import Entry
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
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
_BLANK: dict[str, object] = {"title": "", "choices": []}

Found = TypeVar("Found")


class Sender(Protocol):
    """The way to a unit: its WebSocket, or a keyboard that stands in for it."""

    def send(self, kind: str, **fields: object) -> None: ...

    def send_audio(self, turn: int, codes: bytes) -> None: ...


class HelpScreen(NamedTuple):
    state: str  # as the wire names it
    news: str
    question: str = ""


class UnitSession:
    def __init__(
        self,
        link: Sender,
        buffer_samples: int,
        profile: ResidentProfile,
        store: Store,
        journal: Journal,
    ) -> None:
        self.link, self.buffer_samples, self.profile = link, buffer_samples, profile
        self._store, self._journal = store, journal
        self._stored_name = profile.preferred_name
        self.rate = profile.speech_rate or 1.0
        self.volume: int = profile.volume or DEFAULTS["volume"]
        self.patience_ms: int = profile.patience_ms or DEFAULTS["patience_ms"]
        self.takes_back = False  # the unit can reopen a turn that a hint closed
        self.shows_notes = False  # the unit takes `rest`
        self.messages_sent_at: list[float] = []
        self._answered = 0  # an occurrence, which `home` may not know of yet
        self._rest: dict[str, object] = {"note": ""}  # so a unit that reconnects is told afresh
        self.last_said = ""
        self._speaking_up = False
        self.back_off_until = 0.0
        self.recalled = Recalled()  # as last known, for when the database is away
        self.muted = False  # as far as is known
        self.announced: tuple[str, ...] = ()  # the last news of help that was spoken
        self._step, self._shown = Display(), _BLANK
        self._help: HelpScreen | None = None

    def reconnect(self, link: Sender, profile: ResidentProfile) -> None:
        """What was sent last may have been lost with the old link."""
        self.link, self._shown, self._rest = link, {}, {"note": ""}
        self.profile = self._with_her_name(profile)

    def for_another(self, profile: ResidentProfile) -> "UnitSession":
        """Return a room for the unit's next resident, which knows only of the unit."""
        session = UnitSession(self.link, self.buffer_samples, profile, self._store, self._journal)
        session.takes_back, session.shows_notes, session.muted = (
            self.takes_back,
            self.shows_notes,
            self.muted,
        )
        return session

    def push_settings(self, before: ResidentProfile | None = None) -> None:
        """Send only what somebody has set and the unit has not been sent; the rest is its own."""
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
        """Keep a name that she has just chosen, since `home` may be from before it was stored."""
        before, self._stored_name = self._stored_name, profile.preferred_name
        unchanged = before == profile.preferred_name
        return (
            profile._replace(preferred_name=self.profile.preferred_name) if unchanged else profile
        )

    async def refresh(self) -> bool:
        """Have the agenda hold all that was written so far. False if the database is away."""
        fresh = await self.look_up(agenda.of_resident, self.profile.resident_id or 0, utc_now())
        if fresh is not None:
            self.recalled = replace(self.recalled, agenda=fresh)
        return fresh is not None

    async def look_up(self, read: Callable[..., Found], *arguments: object) -> Found | None:
        """Read the database once it has all that was written so far. None if it is away."""
        try:
            async with asyncio.timeout(_REFRESH_S):
                if await self._journal.settled():
                    return await self._store.ask(read, *arguments)
        except Exception as error:
            log.warning("recall_failed", cause=cause(error))
        return None

    def now(self) -> datetime:
        return utc_now().astimezone(self.profile.zone)

    def note_on_screen(self) -> Entry | None:
        """Return the reminder or message for the resting screen, unless a call hides it."""
        note = self.profile.note
        hidden = note and (note.id == self._answered or (self._help and note.in_call != "sound"))
        return None if hidden else note

    async def unanswered(self, occurrence_id: int) -> Entry | None:
        """Return that note of hers if it still wants an answer, though a later one may hide it."""
        if not (self.profile.note and self.profile.note.id == occurrence_id):
            await self.refresh()
        notes = (
            note for note in (self.profile.note, *self.recalled.agenda) if note and note.on_screen
        )
        found = next((note for note in notes if note.id == occurrence_id), None)
        return None if found and self.has_answered(found) else found

    def has_answered(self, entry: Entry) -> bool:
        return entry.id == self._answered

    def answered(self, entry: Entry, taken: bool = False, at: float | None = None) -> None:
        """`taken` is for a dose that she says she has taken, or a deed that she has done."""
        self._answered, fields = entry.id, {"occurrence_id": entry.id, "at": at or clock.now()}
        self._journal.write(records.tried, outcome="answered", **fields)
        if taken:
            self._journal.write(records.dose_taken, **fields)

    def acknowledge(self, occurrence_id: int) -> None:
        """Take a touch of OK on the resting screen."""
        if self.profile.resident_id and 0 < occurrence_id < 1 << 31:
            fields = {"occurrence_id": occurrence_id, "resident_id": self.profile.resident_id}
            self._journal.write(records.acknowledged, at=clock.now(), **fields)
            self._answered = occurrence_id

    def show_day(self, at_rest: bool, afresh: bool = False) -> None:
        """Send what the unit shows in IDLE. Firmware 0.1 has only the title of a step for that."""
        now, standing = self.now(), self.note_on_screen()
        note = day.note(standing, now) if standing else ""
        rest = {
            "note": note,
            "id": standing.id if standing else 0,
            "choices": day.choices(standing) if standing else (),
            "clock": day.clock_face(self.profile, now),
        }
        if self.shows_notes and (afresh or rest != self._rest):
            self.link.send("rest", **rest)
        elif not self.shows_notes and at_rest and (note or self._rest["note"]):
            self.show(Display.model_construct(title=note))
        self._rest = rest

    def note_status(self, status: dict[str, Any]) -> None:
        self.muted = bool(status.get("muted"))
        self.patience_ms = patience_ms(status) or self.patience_ms
        low, high = RANGES["volume"]
        match status:
            case {"settings": {"volume": int(volume)}} if (
                low <= volume <= high and not self._speaking_up
            ):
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
        """Go as near to `level` as she may. Only staff can go below `QUIETEST`."""
        self.volume = min(max(level, min(QUIETEST, self.volume)), int(RANGES["volume"][1]))
        self.link.send("settings", settings={"volume": self.volume})
        self._save(volume=self.volume)

    def call_her(self, name: str) -> None:
        self.profile = self.profile._replace(
            preferred_name="" if name == self.profile.name else name
        )
        self._save(preferred_name=self.profile.preferred_name)

    def _save(self, **settings: object) -> None:
        if resident_id := self.profile.resident_id:
            self._journal.write(records.settings, resident_id=resident_id, **settings)

    def speak_up(self, louder: bool) -> None:
        """Raise the volume for a question that she did not catch, or put it back."""
        if louder or self._speaking_up:
            volume = min(self.volume + 2 * louder, RANGES["volume"][1])
            self.link.send("settings", settings={"volume": volume})
        self._speaking_up = louder

    def show(self, display: Display) -> None:
        self._step = display
        self._draw()

    def show_again(self, display: Display) -> None:
        self._step = display
        self.draw_again()

    def draw_again(self) -> None:
        self._shown = {}
        self._draw()

    def show_help(self, screen: HelpScreen | None) -> None:
        self._help = screen
        self._draw()

    def came_to_rest(self) -> None:
        """The unit has cleared its screen, but keeps what it knows of a request for help."""
        self._step, self._shown = Display(), self._shown | _BLANK

    def _draw(self) -> None:
        title, choices, screen = self._step.title, self._step.choices, self._help
        if screen and screen.question:
            title, choices = screen.question, (help_lines.YES, help_lines.NO)
        elif screen and not title:
            title = screen.news  # a released unit shows only the title
        fields: dict[str, object] = {
            "title": drawable(title),
            "choices": [drawable(choice) for choice in choices],
        }
        if screen:
            fields |= {"help": screen.state, "news": screen.news}
        if fields != self._shown:
            self.link.send("display", **fields)
        self._shown = fields

    async def recall(self, check_in: Entry | None = None) -> Recalled:
        """Read afresh, since another gateway or an operator may have changed any of it."""
        try:
            if await self._journal.settled():
                self.recalled = await self._store.ask(recall, self.profile, check_in)
                return self.recalled
        except Exception as error:
            metrics.FAILURES.labels("recall").inc()
            log.warning("recall_failed", cause=cause(error))
        return self.last_known(check_in)

    def last_known(self, check_in: Entry | None) -> Recalled:
        start, wanted = self.recalled, check_in.plan if check_in else self.profile.plan
        if start.progress and not check_in:
            return start
        plan = start.plan if start.plan and start.plan.name == wanted else None
        return replace(start.without_plan(), plan=plan)
