"""What a conversation starts from: the plan, the place in it, and the resident's memories."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from companion_tools.care import scheduling
from companion_tools.plans.format import Plan
from companion_tools.plans.machine import Progress
from companion_tools.store import conversations, memories
from companion_tools.store.columns import utc_now
from companion_tools.store.homes import Home
from companion_tools.store.models import Memory

RESUME_WITHIN = timedelta(hours=2)  # nobody wants the morning's questions at tea time
MEMORIES_IN_PROMPT = 20


@dataclass(frozen=True)
class Start:
    plan: Plan | None = None
    progress: Progress | None = None  # None unless a conversation was cut off
    exchanges: tuple[tuple[str, str], ...] = ()  # what was heard and said in it
    memories: tuple[str, ...] = ()


def recall(db: Session, home: Home, check_in_plan: str | None = None) -> Start:
    kept = memories.listed(db, home.resident_id) if home.resident_id else []
    typed_last = sorted(kept, key=lambda memory: memory.conversation_id is None)
    texts = tuple(_dated(memory, home) for memory in typed_last[-MEMORIES_IN_PROMPT:])
    last = conversations.latest(db, home.unit_id, utc_now() - RESUME_WITHIN)
    if last and last.plan and last.progress and not check_in_plan:
        plan = scheduling.stored(db, last.plan)
        left = {*last.finished, *last.unfinished}
        # Only while the plan, which may have been edited since, still begins with those steps.
        if left == {step.id for step in plan.steps[: len(left)]} and len(left) < len(plan.steps):
            return Start(plan, Progress(**last.progress), _exchanges(db, last.id), texts)
    name = check_in_plan or home.plan
    return Start(scheduling.stored(db, name) if name else None, memories=texts)


def _dated(memory: Memory, home: Home) -> str:
    day = memory.at.astimezone(home.zone)
    whose = "they said" if memory.conversation_id else "their carer noted"
    return f"{memory.text} ({whose} on {day.day} {day:%B %Y})"


def _exchanges(db: Session, conversation_id: str) -> tuple[tuple[str, str], ...]:
    found: list[tuple[str, str]] = []
    for turn in conversations.turns(db, conversation_id):
        # A turn that was stored without its understanding may have been "forget that".
        intent = turn.understanding["intent"] if turn.understanding else "forget"
        if intent == "forget":
            found.clear()
        elif intent is None and turn.said and turn.outcome in ("played", "interrupted", "cut_off"):
            found.append((turn.heard, turn.said))
    return tuple(found)
