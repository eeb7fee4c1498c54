"""How long residents waited for an answer and for an arrival, worked out from calls' events."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.help import escalation
from companion_tools.store.models import Call, CallEvent

Stage = Literal["answer", "arrival"]
THRESHOLDS_MIN: dict[Stage, tuple[int, ...]] = {"answer": (1, 3), "arrival": (20, 45, 60)}
_TAKES_THE_CALL = ("going", "arrived")  # "I can't" leaves her waiting


@dataclass
class Wait:
    """One emergency in a call, from when she asked for help."""

    call: Call
    alarm: CallEvent
    answer: CallEvent | None = None
    arrival: CallEvent | None = None
    ended: str = ""  # attended, withdrawn, lapsed, unknown or closed; empty while she waits
    withdrawn_after: timedelta | None = None

    def until(self, stage: Stage) -> timedelta | None:
        event: CallEvent | None = getattr(self, stage)
        return max(event.at - self.alarm.happened_at, timedelta()) if event else None


class Summary(NamedTuple):
    """One stage of many waits."""

    reached: int
    median: timedelta | None
    slowest: timedelta | None
    within: dict[int, float | None]  # by minutes: the share of all but those withdrawn sooner
    withdrawn: int
    waiting: int
    never: int


def of_call(call: Call) -> list[Wait]:
    """Return a call's waits. An alarm begins one, unless she is still waiting since another."""
    waits: list[Wait] = []
    for event in call.events:
        waiting = [wait for wait in waits if not wait.ended]
        if event.row in escalation.ALARMS and all(one.alarm.row != event.row for one in waiting):
            waits.append(Wait(call, event))
        for wait in waiting:
            _follow(wait, event)
    for wait in waits:
        wait.ended = wait.ended or escalation.CLOSED * (call.state == escalation.CLOSED)
    return waits


def between(db: Session, since: datetime, until: datetime) -> list[Wait]:
    """Return the waits that began in a period, newest first."""
    alarms = select(CallEvent.call_id).where(CallEvent.row.in_(escalation.ALARMS))
    alarms = alarms.where(CallEvent.happened_at >= since, CallEvent.happened_at < until)
    calls = db.scalars(select(Call).where(Call.id.in_(alarms)))
    waits = [w for call in calls for w in of_call(call) if since <= w.alarm.happened_at < until]
    return sorted(waits, key=lambda wait: wait.alarm.happened_at, reverse=True)


def summary(waits: Sequence[Wait], stage: Stage) -> Summary:
    times = [time for wait in waits if (time := wait.until(stage)) is not None]
    rest = [wait for wait in waits if wait.until(stage) is None]
    withdrawals = [wait.withdrawn_after for wait in rest if wait.withdrawn_after is not None]
    withdrawn, waiting = len(withdrawals), sum(not wait.ended for wait in rest)

    def share(limit: timedelta) -> float | None:
        owed = len(waits) - sum(time <= limit for time in withdrawals)
        return sum(time <= limit for time in times) / owed if owed else None

    within = {minutes: share(timedelta(minutes=minutes)) for minutes in THRESHOLDS_MIN[stage]}
    middle = timedelta(seconds=median(time.total_seconds() for time in times)) if times else None
    never = len(rest) - withdrawn - waiting
    return Summary(len(times), middle, max(times, default=None), within, withdrawn, waiting, never)


def _follow(wait: Wait, event: CallEvent) -> None:
    call, alarm = wait.call, wait.alarm
    if escalation.said(event) in _TAKES_THE_CALL and escalation.is_for(call, alarm, event):
        wait.answer = wait.answer or event
        if event is escalation.attended_by(call, alarm):
            wait.arrival, wait.ended = event, escalation.ATTENDED
    elif event is escalation.taken_back_by(call, alarm):
        wait.ended, wait.withdrawn_after = escalation.WITHDRAWN, event.at - alarm.happened_at
    elif event.state in (escalation.LAPSED, escalation.UNKNOWN):
        wait.ended = event.state
