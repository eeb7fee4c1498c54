"""A resident's last fortnight: a row for their check-ins, and one for each thing that was asked."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy.orm import Session

from companion_tools.language.en.plan_wording import INCOMPLETE, UNCLEAR
from companion_tools.store import agenda
from companion_tools.store import answers as stored
from companion_tools.store.agenda import Occasion
from companion_tools.store.answers import RecordedAnswer
from companion_tools.store.models import Resident

LENGTH = timedelta(days=14)
_TONES = {"answered": "good", "declined": "warn", "withheld": "warn"}


class Fortnight(NamedTuple):
    days: list[date]
    check_ins: dict[date, list[Occasion]]
    answers: dict[str, dict[date, list[RecordedAnswer]]]  # by topic
    latest: list[RecordedAnswer]  # the same, newest first


def of(db: Session, resident: Resident, now: datetime, answers: bool) -> Fortnight:
    days = [resident.day(now) - timedelta(back) for back in reversed(range(LENGTH.days))]
    found = Fortnight(days, defaultdict(list), defaultdict(lambda: defaultdict(list)), [])
    for check_in in reversed(agenda.occasions(db, now - LENGTH, resident.id)):
        found.check_ins[resident.day(check_in.due_at)].append(check_in)
    for answer in stored.since(db, now - LENGTH, resident.id) if answers else []:
        found.answers[answer.topic][resident.day(answer.at)].append(answer)
        found.latest.insert(0, answer)
    return found


def tone(one: Occasion | RecordedAnswer) -> str:
    """Return the class in the style sheet for a check-in or an answer."""
    if isinstance(one, RecordedAnswer):
        return "warn" if one.worrying else "" if one.choice in (UNCLEAR, INCOMPLETE) else "good"
    if one.state in ("unanswered", "missed"):
        return "bad" if one.welfare else "warn"
    return _TONES.get(one.state, "")
