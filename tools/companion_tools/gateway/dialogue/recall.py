"""Reading what a conversation starts from: the plan, the place in it, memories and the agenda."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import check_in_plans, policies
from companion_tools.care.agenda.delivery import SAME_DOSE
from companion_tools.language.en import day_lines
from companion_tools.plans import machine
from companion_tools.plans.format import Plan
from companion_tools.plans.machine import Progress
from companion_tools.store import agenda, conversations, memories
from companion_tools.store.agenda import Entry
from companion_tools.store.columns import utc_now
from companion_tools.store.models import ConversationRow, Item, Memory, Resident
from companion_tools.store.profiles import ResidentProfile

RESUME_WITHIN = timedelta(hours=2)  # nobody wants the morning's questions at tea time
SAME_LISTENER_WITHIN = timedelta(minutes=2)  # of a plan with an audience
MEMORIES_IN_PROMPT = 20
BETWEEN_DOSES = timedelta(hours=12)  # of a plan that any conversation follows, with no schedule


@dataclass(frozen=True)
class Recalled:
    plan: Plan | None = None
    progress: Progress | None = None  # None unless a conversation was cut off
    exchanges: tuple[tuple[str, str], ...] = ()  # what was heard and said in it
    memories: tuple[str, ...] = ()
    agenda: tuple[Entry, ...] = ()
    invited: frozenset[str] = frozenset()  # the steps whose doses may only be asked about
    doses_held: bool = False

    def without_plan(self) -> "Recalled":
        return replace(self, plan=None, progress=None, exchanges=())


def recall(db: Session, profile: ResidentProfile, check_in: Entry | None = None) -> Recalled:
    recalled, now = Recalled(), utc_now()
    if resident := profile.resident_id and db.get(Resident, profile.resident_id):
        kept = memories.listed(db, resident.id)
        typed_last = sorted(kept, key=lambda memory: memory.conversation_id is None)
        recalled = Recalled(
            memories=tuple(_dated(memory, profile) for memory in typed_last[-MEMORIES_IN_PROMPT:]),
            agenda=agenda.of_resident(db, resident.id, now),
            doses_held=resident.doses_held_at is not None,
        )
    if check_in:
        return _with_plan(db, profile, recalled, check_in.plan, check_in.due_at - SAME_DOSE)
    last = conversations.latest(db, profile.unit_id, now - RESUME_WITHIN)
    resumed = last and _resumed(db, profile, recalled, last, now)
    return resumed or _with_plan(db, profile, recalled, profile.plan, now - BETWEEN_DOSES)


def _resumed(
    db: Session, profile: ResidentProfile, recalled: Recalled, last: ConversationRow, now: datetime
) -> Recalled | None:
    """Return the place in the last conversation's plan, if it can be taken up again."""
    scheduled = select(Item.id).filter_by(resident_id=profile.resident_id, plan=last.plan)
    wanted = last.plan == profile.plan or db.scalar(scheduled.filter_by(removed_at=None))
    if not (last.progress and wanted):
        return None
    recalled = _with_plan(db, profile, recalled, last.plan, last.began_at - SAME_DOSE)
    if not (plan := recalled.plan) or (plan.audience and not _is_same_listener(last, now)):
        return None
    if not _still_fits(plan, progress := Progress(**last.progress), last):
        return None
    if last.plan != profile.plan and (now - last.began_at).total_seconds() > policies.DOSE_WINDOW_S:
        recalled = replace(recalled, invited=plan.dose_steps)
    exchanges = () if plan.audience else _exchanges(db, last.id)  # it may yet be somebody else
    return replace(recalled, progress=progress, exchanges=exchanges)


def _still_fits(plan: Plan, progress: Progress, last: ConversationRow) -> bool:
    """Return whether a plan, which may have been edited, has those steps with those answers."""
    visits, at = machine.route(plan, progress)
    done_first = sorted(visits, key=lambda visit: visit.outcome != "done")
    left = [plan.steps[visit.place].id for visit in done_first]
    known = all(visit.answer in ("", *plan.steps[visit.place].answers) for visit in visits)
    return left == [*last.finished, *last.unfinished] and known and at < len(plan.steps)


def _is_same_listener(last: ConversationRow, now: datetime) -> bool:
    """Return whether whoever is at a shared unit can be taken for the last one who spoke there."""
    stopped = last.ended_by in ("dismiss", "goodbye")
    return not stopped and now - (last.ended_at or last.began_at) < SAME_LISTENER_WITHIN


def _with_plan(
    db: Session, profile: ResidentProfile, recalled: Recalled, name: str | None, since: datetime
) -> Recalled:
    if not name:
        return recalled
    earlier = select(ConversationRow.invited).filter_by(resident_id=profile.resident_id, plan=name)
    lists = db.scalars(earlier.where(ConversationRow.began_at >= since))
    invited = frozenset(step for steps in lists for step in steps or ())
    return replace(recalled, plan=check_in_plans.stored(db, name), invited=invited)


def _dated(memory: Memory, profile: ResidentProfile) -> str:
    day = memory.at.astimezone(profile.zone).date()
    return day_lines.dated_memory(memory.text, day, said=bool(memory.conversation_id))


def _exchanges(db: Session, conversation_id: str) -> tuple[tuple[str, str], ...]:
    """Return what was heard and said in a conversation, since any "Forget that"."""
    found: list[tuple[str, str]] = []
    for turn in conversations.turns(db, conversation_id):
        # A turn that was stored without its understanding may have been "forget that".
        intent = turn.understanding["intent"] if turn.understanding else "forget"
        if intent == "forget":
            found.clear()
        elif intent is None and turn.said and turn.outcome in ("played", "interrupted", "cut_off"):
            found.append((turn.heard, turn.said))
    return tuple(found)
