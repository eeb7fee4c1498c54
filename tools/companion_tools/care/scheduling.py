"""Scheduling a plan by its name, or a reminder from a carer's plain words."""

from collections.abc import Sequence
from datetime import time
from typing import Any

import yaml
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.plans import format
from companion_tools.store import plans, schedules, typed
from companion_tools.store.models import Plan, Schedule
from companion_tools.typed_files import read_text

MAX_WORDS = 400  # characters
# What a reminder may ask after its words. The first is the shipped reminder's step.
QUESTIONS = {
    "tablets": "if they took their tablets",
    "done": "if they have done it",
    "nothing": "nothing",
}
_DONE = {
    "instructions": "Find out whether they have done what the reminder asked. Never press them.",
    "fallback": "Have you done that?",
    "success": "The resident has said that they have done it.",
    "display": {"title": "Have you done that?", "choices": ["Yes", "Not yet"]},
    "record": {"as": "reminder", "said": {"Yes": "that they did it"}},
    "max_turns": 3,
}


def plan_names(db: Session) -> list[str]:
    return sorted({plan.name for plan in plans.listed(db)} | format.shipped_plans().keys())


def plan(db: Session, name: str) -> format.Plan:
    """A shipped plan is stored the first time that it is wanted."""
    if name in format.shipped_plans() and db.get(Plan, name) is None:
        plans.save(db, name, read_text(format.shipped_plans()[name]))
    return stored(db, name)


def stored(db: Session, name: str) -> format.Plan:
    return format.stored_plan(plans.get(db, name).text, name)


def add(
    db: Session,
    resident_id: int,
    name: str,
    at: time,
    days: Sequence[int],
    tries: int = schedules.TRIES,
) -> Schedule:
    plan(db, name)
    if plans.get(db, name).owner_id not in (None, resident_id):
        raise UserError(f"{name} was written for another resident")
    return schedules.add(db, resident_id, name, at, days, tries=tries)


def add_reminder(
    db: Session, resident_id: int, words: str, question: str, at: time, days: Sequence[int]
) -> Schedule:
    """It becomes a plan of one step, which is the resident's own and is erased with them."""
    words = typed.line(words, "a reminder", MAX_WORDS)
    if question not in QUESTIONS:
        raise UserError("choose what it should ask")
    shipped = format.load_plan(format.shipped_plans()["reminder"])
    written = shipped.model_dump(mode="json", by_alias=True, exclude_unset=True)
    step: dict[str, Any] = {"tablets": written["steps"][0], "done": _DONE}.get(question, {})
    say = f"{words}{'.' * (words[-1] not in '.!?')} {step.get('fallback', '')}".strip()
    name = f"reminder {resident_id}.{len(plans.listed(db, resident_id)) + 1}"
    written |= {
        "name": name,
        "welfare": bool(step),
        "steps": [step | {"id": "reminder", "say": say}],
    }
    text = yaml.safe_dump(written, allow_unicode=True, sort_keys=False)
    format.refuse_doubtful_dates(format.parse_plan(text), "the reminder")
    plans.save(db, name, text, owner_id=resident_id)
    return schedules.add(db, resident_id, name, at, days)


def label(db: Session, schedule: Schedule) -> str:
    """A plan's name, or a reminder's words."""
    if plans.get(db, schedule.plan).owner_id:
        return f"“{stored(db, schedule.plan).steps[0].say}”"
    return schedule.plan
