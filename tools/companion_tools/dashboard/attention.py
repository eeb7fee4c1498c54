"""Which units need somebody to look at them, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from companion.fsm import DEADLINE_MS, SPEAKING
from companion_tools.dashboard.pages import duration
from companion_tools.store import counts, help_requests, schedules
from companion_tools.store.models import CheckIn, HelpRequest, Unit

LATELY = timedelta(hours=24)
CHECK_INS_WITHIN = timedelta(days=7)
TOO_OFTEN = 3  # cut-offs or microphone restarts; one or two happen to anybody
# A long reply keeps renewing its deadline.
STUCK_MS = {state: 2 * limit for state, limit in DEADLINE_MS.items()} | {SPEAKING: 300_000}
URGENCY = ("help", "offline", "stuck", "deaf", "mains", "check_in", "cut_off", "microphone")
_ENDINGS = ("answered", "unanswered", "missed")


@dataclass(frozen=True)
class Concern:
    kind: str  # one of URGENCY
    title: str
    detail: str = ""
    at: datetime | None = None
    help_request: int | None = None


@dataclass(frozen=True)
class Assessed:
    unit: Unit
    counts: dict[str, int]  # of late
    concerns: list[Concern]  # the most urgent first

    def order(self) -> tuple[int, bool, str]:
        urgency = URGENCY.index(self.concerns[0].kind) if self.concerns else len(URGENCY)
        resident = self.unit.resident
        return urgency, resident is None, resident.name.casefold() if resident else self.unit.id


def assess(db: Session, units: list[Unit], now: datetime) -> list[Assessed]:
    """The units, those that need attention first."""
    totals = counts.by_unit(db, now - LATELY)
    requests = help_requests.still_open(db)
    ended = [c for c in schedules.check_ins(db, now - CHECK_INS_WITHIN) if c.outcome in _ENDINGS]
    latest = {check_in.resident_id: check_in for check_in in reversed(ended)}
    assessed = []
    for unit in units:
        lately = totals.get(unit.id, {})
        concerns = [_help(request) for request in requests if request.unit_id == unit.id]
        if unit.resident and not unit.revoked:
            concerns += _of_unit(unit, now)
            concerns += _of_resident(latest.get(unit.resident.id), lately)
        assessed.append(Assessed(unit, lately, concerns))
    return sorted(assessed, key=Assessed.order)


def _help(request: HelpRequest) -> Concern:
    detail = f"told {', '.join(request.told)}" if request.told else "nobody has been told"
    return Concern("help", "Asked for help", detail, request.asked_at, request.id)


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
        yield Concern("cut_off", "Being cut off", f"{cut_off} times in 24 h; try more patience")
    if (restarts := lately.get("mic_restarts", 0)) >= TOO_OFTEN:
        yield Concern("microphone", "Microphone failing", f"restarted {restarts} times in 24 h")
