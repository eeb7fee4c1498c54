"""Which residents and units need somebody to look at them, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from companion.fsm import DEADLINE_MS, SPEAKING
from companion_tools.dashboard.pages import duration
from companion_tools.dashboard.recipients import Recipient, recipients
from companion_tools.store import counts, help_requests, reminders, schedules
from companion_tools.store.models import HelpRequest, Resident, Unit
from companion_tools.store.schedules import Occasion

LATELY = timedelta(hours=24)
CHECK_INS_WITHIN = timedelta(days=2)
TOO_OFTEN = 3  # cut-offs or microphone restarts; one or two happen to anybody
# A long reply keeps renewing its deadline.
STUCK_MS = {state: 2 * limit for state, limit in DEADLINE_MS.items()} | {SPEAKING: 300_000}
URGENCY = (
    "help",
    "worry",
    "silence",
    "answer",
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
    "silence": ("silence", "No answer"),
    "answer": ("answer", "Worrying answer"),
    "overdose": ("worry", "Possible overdose: no dose is invited until this is dealt with"),
    "withheld": ("answer", "Dose held back"),
}
_TONES = {"help": "urgent", **dict.fromkeys(("silence", "offline", "stuck", "deaf"), "bad")}


@dataclass(frozen=True)
class Concern:
    kind: str  # one of URGENCY
    title: str
    detail: str = ""
    at: datetime | None = None
    request: HelpRequest | None = None
    recipients: Sequence[Recipient] = ()

    @property
    def urgency(self) -> int:
        return URGENCY.index(self.kind)

    @property
    def tone(self) -> str:
        """A class of the style sheet."""
        return "" if self.request and self.request.closed_at else _TONES.get(self.kind, "warn")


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
        urgency = self.concerns[0].urgency if self.concerns else len(URGENCY)
        resident = self.resident
        return urgency, resident is None, resident.name.casefold() if resident else self.unit.id


def assess(db: Session, units: list[Unit], now: datetime) -> list[Assessed]:
    """The units, those that need attention first."""
    totals = counts.by_unit(db, now - LATELY)
    requests = _open_requests(db)
    lapses = of_lapses(db, schedules.check_ins(db, now - CHECK_INS_WITHIN), now)
    assessed = []
    for unit in units:
        lately = totals.get(unit.id, {})
        concerns = requests[unit.id].pop(unit.resident_id, [])
        if unit.resident and not unit.revoked:
            concerns += [*of_unit(unit, now), *lapses[unit.resident.id], *_of_counts(lately)]
        assessed.append(Assessed(unit, unit.resident, lately, concerns))
        for resident_id, theirs in requests[unit.id].items():
            resident = db.get(Resident, resident_id) if resident_id else None
            assessed.append(Assessed(unit, resident, {}, theirs))
    return sorted(assessed, key=Assessed.order)


def _open_requests(db: Session) -> dict[str, dict[int | None, list[Concern]]]:
    """By unit, and then by the resident who had it at the time."""
    found: dict[str, dict[int | None, list[Concern]]] = defaultdict(dict)
    for concern in of_requests(help_requests.still_open(db)):
        assert concern.request
        found[concern.request.unit_id].setdefault(concern.request.resident_id, []).append(concern)
    return found


def of_requests(requests: list[HelpRequest]) -> list[Concern]:
    """Those that are open come first, by urgency. The rest keep their order."""
    found = [_help(request) for request in requests if request.kind in _REQUESTS]
    return sorted(found, key=lambda one: one.urgency if one.tone else len(URGENCY))


def of_lapses(db: Session, recent: list[Occasion], now: datetime) -> dict[int, list[Concern]]:
    """By resident, what was to be said and was not, or had no answer, and has no request for it."""
    found: dict[int, list[Concern]] = defaultdict(list)
    ended = (one for one in reversed(recent) if one.outcome in ("answered", "unanswered", "missed"))
    # Only an answer to the same plan makes up for one: the morning's says nothing of the tablets.
    for one in {(one.resident_id, one.plan): one for one in ended}.values():
        if one.outcome != "answered" and not one.raised:
            concern = Concern("check_in", f"Check-in {one.outcome}", one.plan, one.due_at)
            found[one.resident_id].append(concern)
    for lost in {r.resident_id: r for r in reminders.undelivered(db, now - 2 * LATELY)}.values():
        title = f"{lost.kind.title()} not delivered"
        found[lost.resident_id].append(Concern("reminder", title, at=lost.due_at))
    return found


def _help(request: HelpRequest) -> Concern:
    detail = f"told {', '.join(request.told)}" if request.told else "nobody has been told"
    detail = f"{request.detail}; {detail}" if request.detail else detail
    if request.cleared_at:
        since = "answered" if request.kind == "silence" else "said that they are all right"
        detail += f"; has since {since}"
    kind, title = _REQUESTS[request.kind]
    return Concern(kind, title, detail, request.asked_at, request, recipients(request))


def of_unit(unit: Unit, now: datetime) -> Iterator[Concern]:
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


def _of_counts(lately: dict[str, int]) -> Iterator[Concern]:
    if (cut_off := lately.get("cut_off", 0)) >= TOO_OFTEN:
        yield Concern("cut_off", "Being cut off", f"{cut_off} times in 24 h; see their patience")
    if (restarts := lately.get("mic_restarts", 0)) >= TOO_OFTEN:
        yield Concern("microphone", "Microphone failing", f"restarted {restarts} times in 24 h")
