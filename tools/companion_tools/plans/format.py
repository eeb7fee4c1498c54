"""What a plan holds: its steps, and the ways from one to another."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

import pydantic
from pydantic import Field

from companion_tools.language.en import plan_wording
from companion_tools.language.en.plan_prompts import DEFAULT_CHARACTER
from companion_tools.language.en.plan_wording import INCOMPLETE, OTHERWISE
from companion_tools.plans import ranges
from companion_tools.plans.steps import ANY_SCORE, Name, Record, Recorded, Step, Words
from companion_tools.typed_files import Typed

FORMAT = 4
END = "end"  # in place of a step's id. A step that has this id is itself the way to the end


class Plan(Typed):
    """A plan. A *place* in it is the index of a step, or one past the last for its end."""

    format: int = 1
    name: Name
    character: Words = DEFAULT_CHARACTER
    background: Words | None = None
    audience: Words | None = None  # who is listening, if that is not a resident
    welfare: bool | None = None
    score: Recorded = None
    steps: tuple[Step, ...] = Field(min_length=1, max_length=100)

    @property
    def is_scored(self) -> bool:
        return any(step.points for step in self.steps)

    @property
    def score_record(self) -> Record:
        return self.score or Record.model_validate({"as": self.name})

    def with_steps(self, steps: Iterable[Step]) -> "Plan":
        """Return it with other steps. Unlike a copy, that works out its ways afresh."""
        fields = {name: getattr(self, name) for name in Plan.model_fields}
        return Plan.model_construct(None, **fields | {"steps": tuple(steps)})

    def place_of(self, step_id: str) -> int:
        return self._places.get(step_id, len(self.steps))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {step.id: at for at, step in enumerate(self.steps)}

    def target(self, at: int, key: str) -> int:
        """Return where a key of a step's branches leads. Any other leads on as usual."""
        table = self.steps[at].branches
        step_id = table.get(key) or table.get(OTHERWISE)
        return self.place_of(step_id) if step_id else at + 1

    @cached_property
    def exits(self) -> list[set[int]]:
        """Return the places to which each step's branches, clear answers or time lead."""
        return list(map(self._exits_of, range(len(self.steps))))

    def _exits_of(self, at: int) -> set[int]:
        step = self.steps[at]
        keys = step.branches.keys() - {OTHERWISE}
        if step.branches_on_answer and not step.wait:
            keys |= {step.key_for(answer, step.next) for answer in step.answers}
        else:
            keys.add(OTHERWISE)
        return {self.target(at, key) for key in keys}

    def reachable(self, starts: Iterable[int], avoiding: int | None = None) -> set[int]:
        """Return these places, and all that can be reached from them without passing `avoiding`."""
        found: set[int] = set()
        waiting = set(starts)
        while waiting := waiting - found - {avoiding}:
            found |= waiting
            waiting = {to for at in waiting if at < len(self.steps) for to in self.exits[at]}
        return found

    @cached_property
    def undecided(self) -> list[int]:
        """Return where each step leads if its answer or the score is not known.

        Unless the plan says, that is where its branches meet again, so that none is assumed.
        """
        return list(map(self._undecided_at, range(len(self.steps))))

    def _undecided_at(self, at: int) -> int:
        step = self.steps[at]
        key = INCOMPLETE if step.next_by_score else plan_wording.UNCLEAR
        if key in step.branches:
            return self.target(at, key)
        if len(exits := self.exits[at]) == 1:
            return min(exits)
        shared = set.intersection(*(self.reachable([to], avoiding=at) for to in exits))
        return min((place for place in shared if place > at), default=len(self.steps))

    @property
    def asks_nothing(self) -> bool:
        return not any(step.success for step in self.steps)

    @property
    def dose(self) -> str:
        return next((step.dose for step in self.steps if step.dose), "")

    @property
    def dose_steps(self) -> frozenset[str]:
        return frozenset(step.id for step in self.steps if step.dose)

    @pydantic.field_validator("format")
    @classmethod
    def _is_known(cls, number: int) -> int:
        if not 1 <= number <= FORMAT:
            raise ValueError(f"this version of Companion reads only formats 1 to {FORMAT}")
        return number

    @pydantic.field_validator("steps")
    @classmethod
    def _ids_differ(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        ids = [step.id for step in steps]
        for at, name in enumerate(ids):
            if name in ids[:at]:
                first = ids.index(name) + 1
                raise ValueError(f"steps {first} and {at + 1} have the same id, '{name}'")
        return steps

    @pydantic.model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.audience and self.welfare:
            raise ValueError("a plan with an 'audience' is no resident's, so it has no 'welfare'")
        self._check_score()
        self._check_branches()
        return self

    def _check_score(self) -> None:
        uses_it = self.score or any(step.next_by_score for step in self.steps)
        if uses_it and not self.is_scored:
            raise ValueError("no step has 'points', so there is no score")
        try:
            for keys in self.score_record.said, self.score_record.tell_staff:
                ranges.check(keys, ANY_SCORE, (INCOMPLETE,))
        except ValueError as error:
            raise ValueError(f"'score' {error}") from None

    def _check_branches(self) -> None:
        ids, end = [step.id for step in self.steps], len(self.steps)
        for step in self.steps:
            for to in step.branches.values():
                if to not in (*ids, END):
                    known = ", ".join([*ids, END])
                    raise ValueError(f"step '{step.id}' leads to '{to}', but there is only {known}")

        def named(places: Iterable[int]) -> str:
            return ", ".join(f"'{ids[at]}'" for at in sorted(places))

        exits = dict(enumerate(self.exits))
        if unreachable := exits.keys() - self.reachable([0]):
            raise ValueError(f"no answer leads to {named(unreachable)}, so it cannot be reached")
        ways_out = {end}
        while more := {at for at in exits.keys() - ways_out if exits[at] & ways_out}:
            ways_out |= more
        if trapped := exits.keys() - ways_out:
            raise ValueError(f"from {named(trapped)} the plan goes round a loop with no way out")
        # Messages lead straight on, so a loop of them alone would all be one reply.
        messages = {at for at, step in enumerate(self.steps) if not (step.success or step.wait)}
        while leaving := {at for at in messages if not exits[at] & messages}:
            messages -= leaving
        if messages:
            raise ValueError(f"from {named(messages)} the plan goes round a loop that asks nothing")


def companion_name(plan: Plan | None) -> str:
    """Return the name that the plan's character gives the companion, or ""."""
    return plan_wording.name_in(plan.character if plan else DEFAULT_CHARACTER)
