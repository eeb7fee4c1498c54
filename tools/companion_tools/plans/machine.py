"""The plan machine: which step a conversation is in. Pure functions of an immutable state."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from companion_tools.plans.format import Plan, Step

Outcome = Literal["done", "unfinished"]


class Progress(BaseModel):
    """How far a conversation has come in its plan. It holds nobody's words, and is stored."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    outcomes: tuple[Outcome, ...] = ()  # one for each step that was left
    asked: bool = False  # the resident has heard this step's question
    turns: int = 0  # their utterances in this step
    answers: int = 0  # those of them that followed the question
    unclear: int = 0  # how many answers running were none of a recorded step's choices

    @property
    def index(self) -> int:
        return len(self.outcomes)


def current_step(plan: Plan, progress: Progress) -> Step | None:
    """Return the step that the conversation is in, or None once every step is left."""
    return plan.steps[progress.index] if progress.index < len(plan.steps) else None


def question_heard(progress: Progress) -> Progress:
    return progress.model_copy(update={"asked": True})


def resident_spoke(progress: Progress) -> Progress:
    answers = progress.answers + progress.asked
    return progress.model_copy(update={"turns": progress.turns + 1, "answers": answers})


def answer_read(progress: Progress, clear: bool) -> Progress:
    return progress.model_copy(update={"unclear": 0 if clear else progress.unclear + 1})


def resumed(progress: Progress) -> Progress:
    """Return the progress after a break, from which the question must be put again."""
    return progress.model_copy(update={"asked": False, "answers": 0, "unclear": 0})


def still_asked(progress: Progress) -> Progress:
    """Return the progress after a break, where the question is back on the screen."""
    return progress.model_copy(update={"turns": 0, "answers": 0, "unclear": 0})


def may_have_answered(step: Step, progress: Progress) -> bool:
    """Return whether she can have answered yet. A message or recorded question must come first."""
    return bool(progress.answers if step.say or step.record else progress.turns)


def outcome(step: Step, progress: Progress, judged_done: bool) -> Outcome | None:
    """Return how the step ends now, or None to stay in it."""
    if step.success is None and progress.asked:
        return "done"
    if progress.unclear:  # it is asked for again, once
        return "unfinished" if progress.unclear > 1 else None
    if step.record and not progress.answers:
        return None
    if judged_done and may_have_answered(step, progress):
        return "done"
    # A greeting may use up the turns, so a question not yet answered gets one more.
    if progress.turns >= step.max_turns + (not progress.answers):
        return "unfinished"
    return None


def advance(progress: Progress, how: Outcome) -> Progress:
    return Progress(outcomes=(*progress.outcomes, how))
