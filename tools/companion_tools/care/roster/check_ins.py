"""Matching a spreadsheet's check-ins to stored ones, and adding or moving them."""

from datetime import time
from typing import NamedTuple

from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, scheduling
from companion_tools.errors import UserError
from companion_tools.store import typed
from companion_tools.store.models import Item, Resident
from companion_tools.store.residents import folded

USUAL_PLAN = "morning"


class CheckIn(NamedTuple):
    at: time
    plan: str | None  # None, here and for the days, leaves what is stored
    days: tuple[int, ...] | None
    extra: bool  # its row leaves the first check-in empty, so this is not that one moved


def from_cells(cells: dict[str, str], plans: list[str], extra: bool) -> CheckIn:
    if "check_in" not in cells:
        raise UserError("a check-in needs its time")
    plan, days = cells.get("check_in_plan"), cells.get("check_in_days")
    plan = plan and next((name for name in plans if folded(name) == folded(plan)), plan)
    at = typed.clock_time(cells["check_in"])
    return CheckIn(at, plan, tuple(typed.weekdays(days)) if days else None, extra)


def paired(wanted: list[CheckIn], stored: list[Item]) -> dict[CheckIn, Item]:
    """Return the stored check-in that each means, if any. The nearest in time comes first."""
    pairs = [(one, item) for one in wanted for item in stored if _may_mean(one, item)]
    found: dict[CheckIn, Item] = {}
    for one, item in sorted(pairs, key=lambda pair: _distance(*pair)):
        if one not in found and item not in found.values():
            found[one] = item
    return found


def save(db: Session, resident: Resident, one: CheckIn, item: Item | None) -> list[str]:
    """Add a check-in, or change the stored one. Return what that did, in words."""
    repeat: scheduling.Repeat = {"days": list(one.days)} if one.days else {}
    if item is None:
        added = scheduling.add_check_in(db, resident.id, one.plan or USUAL_PLAN, one.at, **repeat)
        return [f"check-in {added.plan} at {when(added)}"]
    if _distance(one, item) == (0, False):
        return []
    before = when(item)
    scheduling.edit(db, item, one.at, **repeat)
    outlook = descriptions.outlook(db, item).rstrip(".")
    return [f"check-in {item.plan} moved from {before} to {when(item)} ({outlook})"]


def when(item: Item) -> str:
    return f"{item.at:%H:%M} {descriptions.days_in_words(item)}"


def _may_mean(one: CheckIn, item: Item) -> bool:
    if one.plan not in (None, item.plan) or item.months:
        return False
    shares_a_day = not one.days or bool(set(one.days) & set(item.days))
    has_its_plan = item.plan == (one.plan or USUAL_PLAN)
    return one.at == item.at or (has_its_plan and shares_a_day and not one.extra)


def _distance(one: CheckIn, item: Item) -> tuple[int, bool]:
    minutes = (one.at.hour - item.at.hour) * 60 + one.at.minute - item.at.minute
    return abs(minutes), one.days not in (None, tuple(item.days))
