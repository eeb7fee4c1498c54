"""Which units need somebody to look at them, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from companion.fsm import DEADLINE_MS, SPEAKING
from companion_tools.care.help import URGENT
from companion_tools.dashboard.pages import duration
from companion_tools.dashboard.recipients import Recipient, recipients
from companion_tools.store import counts, help_requests, reminders, schedules
from companion_tools.store.models import CheckIn, HelpRequest, Resident, Unit

LATELY = timedelta(hours=24)
CHECK_INS_WITHIN = timedelta(days=7)
TOO_OFTEN = 3  # cut-offs or microphone restarts; one or two happen to anybody
# A long reply keeps renewing its deadline.
STUCK_MS = {state: 2 * limit for state, limit in DEADLINE_MS.items()} | {SPEAKING: 300_000}
URGENCY = (
    "help",
    "worry",
    "offline",
    "stuck",
    "deaf",
    "mains",
    "check_in",
    "reminder",
    "cut_off",
    "microphone",
)
_REQUESTS = {
    "alert": ("help", "Asked for help"),
    "distress": ("help", "Needs someone with them"),
    "unresolved": ("worry", "May need help"),
    "declined": ("worry", "Sounded serious, but said no"),
}
_ENDINGS = ("answered", "unanswered", "missed")


@dataclass(frozen=True)
class Concern:
    kind: str  # one of URGENCY
    title: str
    detail: str = ""
    at: datetime | None = None
    help_request: int | None = None
    recipients: Sequence[Recipient] = ()


@dataclass(frozen=True)
class Assessed:
    unit: Unit
    resident: Resident | None
    counts: dict[str, int]  # of late
    concerns: list[Concern]  # the most urgent first

    @property
    def moved(self) -> bool:
        """Whether these are the open requests of somebody who no longer has the unit."""
        return self.resident is not self.unit.resident

    def order(self) -> tuple[int, bool, str]:
        urgency = URGENCY.index(self.concerns[0].kind) if self.concerns else len(URGENCY)
        resident = self.resident
        return urgency, resident is None, resident.name.casefold() if resident else self.unit.id


def assess(db: Session, units: list[Unit], now: datetime) -> list[Assessed]:
    """The units, those that need attention first."""
    totals = counts.by_unit(db, now - LATELY)
    requests = _open_requests(db)
    ended = [c for c in schedules.check_ins(db, now - CHECK_INS_WITHIN) if c.outcome in _ENDINGS]
    latest = {check_in.resident_id: check_in for check_in in reversed(ended)}
    undelivered = {one.resident_id: one for one in reminders.undelivered(db, now - 2 * LATELY)}
    assessed = []
    for unit in units:
        lately = totals.get(unit.id, {})
        concerns = requests[unit.id].pop(unit.resident_id, [])
        if unit.resident and not unit.revoked:
            concerns += _of_unit(unit, now)
            concerns += _of_resident(latest.get(unit.resident.id), lately)
            if one := undelivered.get(unit.resident.id):
                concerns.append(
                    Concern("reminder", f"{one.kind.title()} not delivered", at=one.due_at)
                )
        assessed.append(Assessed(unit, unit.resident, lately, concerns))
        for resident_id, theirs in requests[unit.id].items():
            resident = db.get(Resident, resident_id) if resident_id else None
            assessed.append(Assessed(unit, resident, {}, theirs))
    return sorted(assessed, key=Assessed.order)


def _open_requests(db: Session) -> dict[str, dict[int | None, list[Concern]]]:
    """By unit, and then by the resident who had it at the time."""
    found: dict[str, dict[int | None, list[Concern]]] = defaultdict(dict)
    listed = [request for request in help_requests.still_open(db) if request.kind in _REQUESTS]
    for request in sorted(listed, key=lambda request: request.kind not in URGENT):
        found[request.unit_id].setdefault(request.resident_id, []).append(_help(request))
    return found


def _help(request: HelpRequest) -> Concern:
    detail = f"told {', '.join(request.told)}" if request.told else "nobody has been told"
    if request.cleared_at:
        detail += "; has since said that they are all right"
    kind, title = _REQUESTS[request.kind]
    return Concern(kind, title, detail, request.asked_at, request.id, recipients(request))


def _of_unit(unit: Unit, now: datetime) -> Iterator[Concern]:
    state, state_ms = unit.status.get("state", ""), unit.status.get("state_ms", 0)
    if unit.seen_at is None:
        yield Concern("offline", "Offline", "it has never connected")
    elif not unit.online(now):
        yield Concern("offline", "Offline", f"for {duration(now - unit.seen_at)}", unit.seen_at)
    elif "safe_mode" in unit.status:
        yield Concern("stuck", "Safe mode", unit.status["safe_mode"])
    elif state in STUCK_MS and state_ms > STUCK_MS[state]:
        stuck_for = duration(timedelta(milliseconds=state_ms))
        yield Concern("stuck", "Stuck", f"in {state} for {stuck_for}")
    if unit.status.get("hearing_ok") is False:
        yield Concern("deaf", "Cannot hear", "its firmware failed its own check; update it")
    if unit.mains_lost_at:
        yield Concern("mains", "No mains power", at=unit.mains_lost_at)


def _of_resident(check_in: CheckIn | None, lately: dict[str, int]) -> Iterator[Concern]:
    if check_in and check_in.outcome != "answered":
        yield Concern("check_in", f"Check-in {check_in.outcome}", check_in.plan, check_in.due_at)
    if (cut_off := lately.get("cut_off", 0)) >= TOO_OFTEN:
        yield Concern("cut_off", "Being cut off", f"{cut_off} times in 24 h; see their patience")
    if (restarts := lately.get("mic_restarts", 0)) >= TOO_OFTEN:
        yield Concern("microphone", "Microphone failing", f"restarted {restarts} times in 24 h")
