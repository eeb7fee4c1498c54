"""What a plan file holds, and where plans are found."""

import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from companion_tools.errors import UserError
from companion_tools.language.en import dates, lines, plan_lines, plan_wording, yes_no
from companion_tools.language.en.medicines import dose_in_message, named_in
from companion_tools.language.en.plan_prompts import DEFAULT_CHARACTER
from companion_tools.language.en.reminder_lines import ask_if_taken
from companion_tools.language.en.screen_text import drawable
from companion_tools.language.en.sentences import split_sentences
from companion_tools.store.released_plans import upgraded
from companion_tools.typed_files import Typed, parse_yaml, read_text

FORMAT = 3
UNCLEAR = plan_wording.UNCLEAR
MAX_DAYS_RUNNING = 14
MAX_TITLE = 40
SHIPPED = Path(__file__).with_name("shipped")


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _fits(characters: int) -> AfterValidator:
    def check(text: str) -> str:
        # The unit's font is ASCII, and a character may need several letters there, or have none.
        if text and not drawable(text):
            raise ValueError("the screen cannot draw pictures, so write it in words")
        if len(drawable(text)) > characters:
            raise ValueError(f"the screen has room for {characters} characters")
        return text

    return AfterValidator(check)


_STRIPPED = StringConstraints(strip_whitespace=True, min_length=1)
Words = Annotated[str, _STRIPPED, Field(max_length=4000), AfterValidator(_tidy)]
Name = Annotated[str, _STRIPPED, Field(max_length=64), AfterValidator(_tidy)]


class Display(Typed):
    """What the unit's screen shows in a step."""

    title: Annotated[str, AfterValidator(_tidy), _fits(MAX_TITLE)] = ""
    choices: Annotated[tuple[Annotated[Words, _fits(24)], ...], Field(max_length=4)] = ()

    def __str__(self) -> str:
        return " ".join([self.title, *(f"[{choice}]" for choice in self.choices)]).strip()

    def choice_shown_as(self, text: str) -> str | None:
        """Return the choice as its writer spelt it, given the screen's spelling."""
        return next((c for c in self.choices if drawable(c) == drawable(text)), None)


def _each_at_once(choices: object) -> object:
    listed = [choices] if isinstance(choices, str) else choices
    return dict.fromkeys(map(str, listed), 1) if isinstance(listed, list) else listed


class Record(Typed):
    """How a step's answer is kept for staff, and which answers they are told of."""

    topic: Annotated[Name, AfterValidator(str.lower)] = Field(alias="as")
    said: dict[Name, Name] = Field(default_factory=dict)
    # Each answer that tells staff, and on how many days running.
    tell_staff: Annotated[
        dict[Name, Annotated[int, Field(ge=1, le=MAX_DAYS_RUNNING)]], BeforeValidator(_each_at_once)
    ] = Field(default_factory=dict)

    def wording(self, choice: str) -> str:
        return plan_wording.recorded(choice, self.said.get(choice, ""))


def _topic_alone(record: object) -> object:
    return {"as": record} if isinstance(record, str) else record


class Step(Typed):
    id: Name
    instructions: Words | None = None
    say: Words | None = None
    success: Words | None = None  # None only in a `say` step that needs no answer
    fallback: Words | None = None  # the question, word for word, for when no LLM words it
    display: Display = Display()
    max_turns: int = Field(default=6, ge=1, le=100)
    record: Annotated[Record | None, BeforeValidator(_topic_alone)] = None

    @property
    def fixed_question(self) -> str | None:
        """Return the question that the plan gives word for word. The rest of `say` is not in it."""
        questions = [one for one in split_sentences(self.say or "") if one.endswith("?")]
        return self.fallback or next(reversed(questions), None)

    @property
    def question(self) -> str:
        """Return what is asked where the answer is recorded. At worst, the screen is read out."""
        title = self.display.title or (self.record.topic.capitalize() if self.record else "")
        return self.fixed_question or plan_lines.read_out(title, self.display.choices)

    @property
    def question_without_llm(self) -> str | None:
        """Return what can be asked with no LLM. `instructions` are never read out."""
        if self.record or self.fixed_question:
            return self.question
        if self.dose:
            return ask_if_taken(self.dose)
        title = self.display.title
        if title.endswith("?") or (title and self.display.choices):
            return self.question
        return lines.DONE_THAT if self.say and self.needs_confirmation else self.say

    @property
    def needs_confirmation(self) -> bool:
        """Return whether it is done only if she has done something, which code must decide."""
        return yes_no.needs_confirmation(self.success or "")

    @property
    def only_asks(self) -> bool:
        return plan_wording.only_asks(self.instructions or "")

    @property
    def dose(self) -> str:
        """Return what it tells the resident to take. A question about tablets tells her nothing."""
        if self.say:
            told = [one for one in split_sentences(self.say) if not one.endswith("?")]
            return named_in(" ".join(told))
        return "" if self.only_asks else dose_in_message(self.instructions or "")

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.say and not self.instructions:
            raise ValueError(f"step '{self.id}' needs 'instructions', or a text to 'say'")
        if not self.say and not self.success:
            raise ValueError(f"step '{self.id}' needs 'success', to tell when it is finished")
        if not self.record:
            return self
        if not (self.display.choices and self.success):
            raise ValueError(f"step '{self.id}' needs 'choices' and 'success', to record an answer")
        known = (*self.display.choices, UNCLEAR)
        for choice in *self.record.said, *self.record.tell_staff:
            if choice not in known:
                raise ValueError(f"step '{self.id}' has no '{choice}', only {', '.join(known)}")
        return self


class Plan(Typed):
    format: int = 1
    name: Name
    character: Words = DEFAULT_CHARACTER
    background: Words | None = None
    welfare: bool | None = None
    steps: tuple[Step, ...] = Field(min_length=1, max_length=100)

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


def companion_name(plan: Plan | None) -> str:
    """Return the name that the plan's character gives the companion, or ""."""
    return plan_wording.name_in(plan.character if plan else DEFAULT_CHARACTER)


def parse_plan(text: str, name: str = "plan") -> Plan:
    return parse_yaml(text, Plan, name)


def load_plan(path: Path) -> Plan:
    """Return the plan in a file, which may have been written for an earlier release."""
    plan = parse_plan(text := read_text(path), str(path))  # so that a mistake has its own line
    return plan if upgraded(text) == text else parse_plan(upgraded(text), str(path))


@lru_cache(maxsize=256)
def stored_plan(text: str, name: str) -> Plan:
    return as_followed(parse_plan(text, name).model_copy(update={"name": name}))


def as_followed(plan: Plan) -> Plan:
    """Return the plan with each recorded question on the screen, in place of its title."""

    def shown(step: Step) -> Step:
        question = step.fixed_question
        if not (step.record and question and len(drawable(question)) <= MAX_TITLE):
            return step
        display = step.display.model_copy(update={"title": question})
        return step.model_copy(update={"display": display})

    return plan.model_copy(update={"steps": tuple(map(shown, plan.steps))})


def without_llm(plan: Plan) -> Plan:
    """Return the plan with a fixed question in each step that can have one, and in one at least."""
    steps = [
        step
        if step.record or step.fixed_question
        else step.model_copy(update={"fallback": step.question_without_llm})
        for step in plan.steps
    ]
    if not any(step.question_without_llm for step in steps):
        success = plan_wording.SAID_HOW_THEY_FEEL
        asks = {"fallback": lines.HOW_ARE_YOU, "success": success, "display": Display()}
        steps[0] = steps[0].model_copy(update=asks)
    return plan.model_copy(update={"steps": tuple(steps)})


def refuse_ambiguous_dates(plan: Plan, name: str) -> None:
    """Refuse a date such as 3/4/2027. `Plan` itself does not, since stored plans must open."""
    texts = [("background", plan.background)] + [
        (f"step '{step.id}'", text)
        for step in plan.steps
        for text in (step.say, step.instructions, step.fallback, step.success, str(step.display))
    ]
    for place, text in texts:
        if ambiguity := dates.ambiguity(text or ""):
            raise UserError(f"{name}, {place}: {ambiguity}")


def shipped_plans() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def find_plan(name: str, folder: Path = Path()) -> Path:
    """Return the file that `name` means: a path from `folder`, or else a shipped plan's name."""
    path, shipped = folder / name, shipped_plans()
    if name in shipped and not path.is_file():
        return shipped[name]
    if not path.exists():
        raise UserError(f"there is no plan at {path}; the shipped plans are {', '.join(shipped)}")
    return path
