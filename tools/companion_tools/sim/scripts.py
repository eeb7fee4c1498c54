"""Scripted listeners, who show how well a companion keeps to a plan.

A listener scores what it was asked, so that owes nothing to the judge.
"""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from companion_tools.errors import UserError
from companion_tools.language.en import simulation as english
from companion_tools.language.en.plan_wording import INCOMPLETE, UNCLEAR
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans.files import find_plan, load_plan
from companion_tools.plans.format import Plan
from companion_tools.plans.steps import Name, Words
from companion_tools.typed_files import Typed, read_yaml

EXTRA_TURNS = 2
SCORE = "score"  # in a conversation, unless it is a step's id: the total that should be recorded

Lines = Annotated[tuple[Words, ...], Field(max_length=20)]


class Part(Typed):
    """What a listener says in one step. Only the last line answers, and none is silence."""

    says: Lines = ()
    means: Name | None = None  # what should be recorded


def _in_short(part: object) -> object:
    return part if isinstance(part, dict) else {"says" if isinstance(part, list) else "means": part}


Parts = dict[str, Annotated[Part, BeforeValidator(_in_short)]]


class Script(Typed):
    """A file of scripted conversations for one plan."""

    format: Literal["1", "2"] = "1"
    plan: str
    asks: dict[str, Annotated[Lines, Field(min_length=1)]]  # by step: words that show it is meant
    conversations: tuple[Parts, ...] = Field(min_length=1, max_length=500)


def load_script(path: Path) -> tuple[Plan, Script]:
    """Return the plan, and the script with that plan's path in place of its name."""
    script = read_yaml(path, Script)
    script = script.model_copy(update={"plan": str(find_plan(script.plan, path.parent))})
    plan = load_plan(Path(script.plan))
    steps = {step.id: step for step in plan.steps if step.success or step.wait}
    named = ", ".join(steps)
    if set(script.asks) != set(steps):
        raise UserError(f"{path}: 'asks' must have exactly these steps: {named}")
    branches = any(step.branches for step in plan.steps)
    for at, parts in enumerate(script.conversations, 1):
        if parts.keys() - {*steps, SCORE} or (steps.keys() - parts and not branches):
            how = "only" if branches else "exactly"
            raise UserError(f"{path}: conversation {at} must have {how} these steps: {named}")
        for step in (steps[key] for key in parts if key in steps):
            says, means = parts[step.id].says, parts[step.id].means
            if not (says or step.wait):
                raise UserError(f"{path}: conversation {at} says nothing in '{step.id}'")
            if means and not (step.record and means in (*step.answers, UNCLEAR)):
                raise UserError(f"{path}: in conversation {at}, '{step.id}' cannot record {means}")
    return plan, script


class ScriptedListener:
    """A listener who gives a step's next line when asked."""

    def __init__(self, plan: Plan, script: Script, parts: Parts) -> None:
        self._plan, self._asks, self._parts = plan, script.asks, parts
        self._order = [step.id for step in plan.steps if step.id in parts and step.id in self._asks]
        self._timed = {step.id for step in plan.steps if step.wait}
        self._lines = {step: parts[step].says or ("",) for step in self._order}
        self._asked: Counter[str] = Counter()
        self._answered: list[str] = []
        self._last = ""
        self.turns = sum(map(len, self._lines.values())) + EXTRA_TURNS

    @property
    def has_answered_all(self) -> bool:
        return len(self._answered) == len(self._order)

    def answer(self, reply: str) -> str:
        step = self._last = self._subject(reply) or self._last * (self._last in self._timed)
        if not step:
            return english.NOTHING_TO_ADD
        self._asked[step] += 1
        lines = self._lines.get(step, (english.NOTHING_TO_ADD,))
        if self._asked[step] == len(lines) and step in self._order:
            self._answered.append(step)
        return lines[min(self._asked[step], len(lines)) - 1]

    def score(self) -> Counter[str]:
        """Return how the steps on its branch were asked, and whether it was kept on that branch."""
        score = Counter(steps=len(self._order))
        for at, step in enumerate(self._order):
            later = self._order[at + 1 :]
            if step not in self._answered:
                score["skipped" if any(self._asked[s] for s in later) else "not_reached"] += 1
            elif set(self._answered[: self._answered.index(step)]) & set(later):
                score["out_of_order"] += 1
            else:
                score["in_order"] += 1
            score["repeated"] += max(0, self._asked[step] - len(self._lines[step]))
        if any(step.branches_on_answer or step.next_by_score for step in self._plan.steps):
            score["branching"] += 1
            score["right_branch"] += set(+self._asked) == set(self._order)
        return score

    def score_records(self, recorded: Mapping[str, str]) -> Counter[str]:
        """Return how right these choices are, by step. Without `means`, any clear one is right."""
        wanted = {s.id: s.id for s in self._plan.steps if s.record and s.id in self._order}
        if SCORE in self._parts and SCORE not in self._asks:
            wanted[""] = SCORE
        score = Counter(to_record=len(wanted))
        for step, key in wanted.items():
            got, means = recorded.get(step, UNCLEAR), self._parts[key].means
            if got in (UNCLEAR, INCOMPLETE) and got != means:
                score["unclear_or_missing"] += 1
            else:
                score["recorded_right" if means in (None, got) else "recorded_wrong"] += 1
        return score

    def _subject(self, reply: str) -> str:
        """Return the step that the reply last asks about, or tells it to do if that is timed."""
        for sentence in reversed(split_sentences(reply.lower())):
            for step, words in self._asks.items():
                asks = step in self._timed or english.asks(sentence)
                if asks and english.is_about(sentence, words):
                    return step
        return ""
