"""Finding the residents and units that need attention, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy.orm import Session

from companion.protocol import NEARLY_FLAT_PERCENT
from companion.turn.fsm import DEADLINE_MS, LISTENING, PROCESSING, SPEAKING
from companion_tools.care.help import response_times
from companion_tools.care.help.calls import still_open
from companion_tools.care.help.escalation import CLOSED
from companion_tools.dashboard import call_history
from companion_tools.dashboard.pages import duration
from companion_tools.store import agenda, counts
from companion_tools.store.models import Call, Resident, Unit

LATELY = timedelta(hours=24)
CHECK_INS_WITHIN = timedelta(days=2)
TOO_OFTEN = 3  # cut-offs or microphone restarts; one or two happen to anybody
# A long reply keeps renewing its deadline.
STUCK_MS = {state: 2 * limit for state, limit in DEADLINE_MS.items()} | {SPEAKING: 300_000}
_DOING = {LISTENING: "listening", PROCESSING: "thinking", SPEAKING: "speaking"}
# The kinds of concern, the most urgent first
URGENCY = (
    *("help", "worry", "doses", "silence", "answer", "offline", "battery", "stuck", "deaf"),
    *("mains", "check_in", "reminder", "cut_off", "microphone"),
)
_BAD = ("doses", "silence", "offline", "battery", "stuck", "deaf")
_TONES = {"help": "urgent"} | dict.fromkeys(_BAD, "bad")


class Concern(NamedTuple):
    kind: str  # one of URGENCY
    title: str
    detail: str = ""
    at: datetime | None = None
    call: Call | None = None
    troubles: Sequence[call_history.Trouble] = ()  # of that call. The first heads it
    history: Sequence[call_history.HistoryLine] = ()
    doses_of: Resident | None = None  # whose are held

    @property
    def urgency(self) -> int:
        return URGENCY.index(self.kind)

    @property
    def waits(self) -> list[response_times.Wait]:
        return response_times.of_call(self.call) if self.call else []

    @property
    def tone(self) -> str:
        """Return its class in the style sheet."""
        return "" if self.call and self.call.state == CLOSED else _TONES.get(self.kind, "warn")


class Assessed(NamedTuple):
    unit: Unit
    resident: Resident | None
    counts: dict[str, int]  # of late
    concerns: list[Concern]  # the most urgent first

    @property
    def moved(self) -> bool:
        """Return whether this is the open call of somebody who no longer has the unit."""
        return self.resident is not self.unit.resident

    def order(self) -> tuple[int, bool, str]:
        urgency = self.concerns[0].urgency if self.concerns else len(URGENCY)
        resident = self.resident
        return urgency, resident is None, resident.name.casefold() if resident else self.unit.id


def assess(db: Session, units: list[Unit], now: datetime) -> list[Assessed]:
    """Return the units with their concerns, those that need attention first."""
    totals = counts.by_unit(db, now - LATELY)
    open_calls = _open_calls(db, units)
    lapses = of_lapses(db, now)
    assessed = []
    for unit in units:
        lately = totals.get(unit.id, {})
        concerns = open_calls[unit.id].pop(unit.resident_id, [])
        if unit.resident and not unit.revoked:
            concerns += sorted(of_unit(unit, now), key=lambda concern: concern.urgency)
            concerns += [*lapses[unit.resident.id], *_of_counts(lately)]
        assessed.append(Assessed(unit, unit.resident, lately, concerns))
        for resident_id, theirs in open_calls[unit.id].items():
            resident = db.get(Resident, resident_id) if resident_id else None
            assessed.append(Assessed(unit, resident, {}, theirs))
    return sorted(assessed, key=Assessed.order)


def _open_calls(db: Session, units: list[Unit]) -> dict[str, dict[int | None, list[Concern]]]:
    """Return open calls by unit and resident: under their unit, or else the one that heard it."""
    by_id = {unit.id: unit for unit in units}
    owned: dict[int | None, Unit] = {unit.resident_id: unit for unit in units if unit.resident_id}
    found: dict[str, dict[int | None, list[Concern]]] = defaultdict(dict)
    for call in still_open(db):
        unit = by_id.get(call.unit_id or "")
        if not unit or unit.resident_id != call.resident_id:
            unit = owned.get(call.resident_id, unit)
        if unit:
            found[unit.id].setdefault(call.resident_id, []).append(of_call(call))
    return found


def of_call(call: Call) -> Concern:
    troubles = call_history.troubles(call)
    kind, title, detail, at, *_ = troubles[0]
    return Concern(kind, title, detail, at, call, troubles, call_history.history(call))


def of_doses(resident: Resident) -> list[Concern]:
    if not resident.doses_held_at:
        return []
    detail = "no dose is invited since a possible overdose, until you resume them"
    return [Concern("doses", "Doses held", detail, resident.doses_held_at, doses_of=resident)]


def of_lapses(db: Session, now: datetime) -> dict[int, list[Concern]]:
    """Return by resident the agenda items that were missed or unanswered, and are in no call."""
    found: dict[int, list[Concern]] = defaultdict(list)
    since = now - CHECK_INS_WITHIN
    lapsed = {resident_id for resident_id, _ in agenda.ended(db, since, "unanswered", "missed")}
    recent = agenda.occasions(db, since, *lapsed) if lapsed else []
    ended = (one for one in reversed(recent) if one.state in ("answered", "unanswered", "missed"))
    # Only an answer to the same plan makes up for one: the morning's says nothing of the tablets.
    for one in {(one.resident_id, one.plan or one.item_id): one for one in ended}.values():
        if one.state != "answered" and not one.raised:
            title = f"{'Check-in' if one.plan else 'Reminder'} {one.state}"
            found[one.resident_id].append(Concern("check_in", title, one.label, one.due_at))
    for lost in {r.resident_id: r for r in agenda.undelivered(db, now - 2 * LATELY)}.values():
        title = f"{lost.kind.title()} not delivered"
        found[lost.resident_id].append(Concern("reminder", title, at=lost.due_at))
    return found


def of_unit(unit: Unit, now: datetime) -> Iterator[Concern]:
    state, state_ms = unit.status.get("state", ""), unit.status.get("state_ms", 0)
    if unit.seen_at is None:
        yield Concern("offline", "Offline", "it has never connected")
    elif unit.switched_off:
        detail = "its power key was held, and then it stopped answering"
        yield Concern("offline", "Switched off", detail, unit.seen_at)
    elif not unit.online(now):
        yield Concern("offline", "Offline", f"for {duration(now - unit.seen_at)}", unit.seen_at)
    elif "safe_mode" in unit.status:
        yield Concern("stuck", "Safe mode", unit.status["safe_mode"])
    elif state in STUCK_MS and state_ms > STUCK_MS[state]:
        stuck_for = duration(timedelta(milliseconds=state_ms))
        yield Concern("stuck", "Stuck", f"{_DOING[state]} for {stuck_for}")
    if unit.status.get("hearing_ok") is False:
        yield Concern("deaf", "Cannot hear", "its firmware failed its own check; update it")
    if unit.mains_lost_at:
        yield _on_battery(unit, now)


def _on_battery(unit: Unit, now: datetime) -> Concern:
    """Return the concern of a unit without mains. The level is in the title, for Today's tag."""
    kind, title, detail, level = "mains", "No mains power", "", unit.battery
    if level is not None and not unit.online(now):
        detail = f"its battery was at {level}% when it was last heard"
    elif level is not None:
        title += f", battery {level}%"
        if level <= NEARLY_FLAT_PERCENT:
            kind, detail = "battery", "it is nearly flat; plug it in now"
    return Concern(kind, title, detail, unit.mains_lost_at)


def _of_counts(lately: dict[str, int]) -> Iterator[Concern]:
    if (cut_off := lately.get("cut_off", 0)) >= TOO_OFTEN:
        yield Concern("cut_off", "Being cut off", f"{cut_off} times in 24 h; see their patience")
    if (restarts := lately.get("mic_restarts", 0)) >= TOO_OFTEN:
        yield Concern("microphone", "Microphone failing", f"restarted {restarts} times in 24 h")
