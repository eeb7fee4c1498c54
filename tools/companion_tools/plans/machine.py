"""The plan machine: which step a conversation is in. Pure functions of an immutable state.

The state is how each step ended. The way through the plan, and the score, follow from that.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from companion_tools.plans import ranges
from companion_tools.plans.format import Plan
from companion_tools.plans.steps import Step

MAX_VISITS = 300  # after which a plan ends, whatever its loops

Outcome = Literal["done", "unfinished"]


class Progress(BaseModel):
    """How far a conversation has come in its plan. It holds nobody's words, and is stored."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1, 2] = 2
    began_in: str = ""  # the first conversation, to which the score belongs after any break
    outcomes: tuple[Outcome, ...] = ()  # one for each step that was left
    given: dict[int, str] = Field(default_factory=dict)  # their clear answers, by that order
    asked: bool = False  # the resident has heard this step's question
    turns: int = 0  # their utterances in this step
    answers: int = 0  # those of them that followed the question
    choice: str = ""  # the last of those that was clear
    unclear: int = 0  # how many answers running were not
    waited: bool = False  # a timed step's time is up


class Visit(NamedTuple):
    """A step that was left."""

    place: int
    outcome: Outcome
    answer: str  # empty if it was not clear


class Score(NamedTuple):
    """What is known of a total. An unclear answer may have been any, so it widens the bounds."""

    least: int
    most: int
    complete: bool


def route(plan: Plan, progress: Progress) -> tuple[list[Visit], int]:
    """Return the steps that were left, in order, and the place to which they have led."""
    visits: list[Visit] = []
    at = 0
    for number, how in enumerate(progress.outcomes):
        if at < len(plan.steps):  # or the plan has been edited since
            visits.append(Visit(at, how, progress.given.get(number, "")))
            at = _place_after(plan, visits)
    return visits, at if len(visits) < MAX_VISITS else len(plan.steps)


def _place_after(plan: Plan, visits: Sequence[Visit]) -> int:
    at, _, answer = visits[-1]
    step = plan.steps[at]
    if step.next_by_score:
        least, most, complete = score(plan, visits)
        key = ranges.find(step.next_by_score, least, most)
        return plan.target(at, key or "") if key or complete else plan.undecided[at]
    if _hid_a_branch(step, answer):
        return plan.undecided[at]
    return plan.target(at, step.key_for(answer, step.next))


def _hid_a_branch(step: Step, answer: str) -> bool:
    return step.branches_on_answer and not (answer or step.wait)


def score(plan: Plan, visits: Sequence[Visit], ahead: int | None = None) -> Score:
    """Return the score so far, or with `ahead` that of the whole plan from that place.

    A step that was asked again counts once, with its last answer.
    """
    answers = {visit.place: visit.answer for visit in visits}
    unsure = [at for at, answer in answers.items() if _hid_a_branch(plan.steps[at], answer)]
    unasked = plan.reachable(unsure if ahead is None else [*unsure, ahead])
    least, most, complete = 0, 0, True
    for at, step in enumerate(plan.steps):
        if step.points and (at in answers or at in unasked):
            known = bool(answers.get(at))
            points = [step.points_for(answers[at])] if known else step.possible_points
            least, most = least + min(points) * (at in answers), most + max(points)
            complete &= known
    return Score(least, most, complete)


def current_step(plan: Plan, progress: Progress) -> Step | None:
    """Return the step that the conversation is in, or None once the plan has ended."""
    at = route(plan, progress)[1]
    return plan.steps[at] if at < len(plan.steps) else None


def may_gain_points(plan: Plan, progress: Progress) -> bool:
    """Return whether the step that it is in, or any that can follow, has points."""
    ahead = plan.reachable([route(plan, progress)[1]])
    return any(step.points for at, step in enumerate(plan.steps) if at in ahead)


def may_end_here(plan: Plan, progress: Progress) -> bool:
    """Return whether the plan would end if its step were done now."""
    return current_step(plan, advance(progress, "done")) is None


def question_heard(progress: Progress) -> Progress:
    return progress.model_copy(update={"asked": True})


def resident_spoke(progress: Progress) -> Progress:
    answers = progress.answers + progress.asked
    return progress.model_copy(update={"turns": progress.turns + 1, "answers": answers})


def answer_read(progress: Progress, choice: str | None, clear: bool) -> Progress:
    unclear = 0 if clear else progress.unclear + 1
    return progress.model_copy(update={"choice": choice or progress.choice, "unclear": unclear})


def time_is_up(progress: Progress) -> Progress:
    return progress.model_copy(update={"waited": True})


def resumed(progress: Progress) -> Progress:
    """Return the progress after a break, from which the question must be put again."""
    return _with_step_afresh(progress, turns=progress.turns)


def still_asked(progress: Progress) -> Progress:
    """Return the progress after a break, where the question is back on the screen."""
    return _with_step_afresh(progress, asked=True)


def may_have_answered(step: Step, progress: Progress) -> bool:
    """Return whether she can have answered yet. A message or code's question must come first."""
    return bool(progress.answers if step.say or step.takes_answer else progress.turns)


def outcome(step: Step, progress: Progress, judged_done: bool) -> Outcome | None:
    """Return how the step ends now, or None to stay in it."""
    if progress.waited:
        return "unfinished" if step.record or step.points else "done"
    if step.success is None and progress.asked and not step.wait:
        return "done"
    if progress.unclear and not step.wait:  # it is asked for again, once
        return "unfinished" if progress.unclear > 1 else None
    if step.takes_answer and not progress.answers:
        return None
    if judged_done and not progress.unclear and may_have_answered(step, progress):
        return "done"
    if step.confirm and step.branches_on_answer and progress.choice:  # a no has somewhere to go
        return "unfinished"
    # A greeting may use up the turns, so a question not yet answered gets one more.
    if progress.turns >= step.max_turns + (not progress.answers):
        return "unfinished"
    return None


def advance(progress: Progress, how: Outcome) -> Progress:
    given = progress.given | ({len(progress.outcomes): progress.choice} if progress.choice else {})
    return _with_step_afresh(progress, outcomes=(*progress.outcomes, how), given=given)


def _with_step_afresh(progress: Progress, **changes: object) -> Progress:
    kept = progress.model_dump(include={"began_in", "outcomes", "given"})
    return Progress.model_validate(kept | changes)
