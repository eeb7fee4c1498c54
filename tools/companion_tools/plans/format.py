"""What a plan file holds, and where plans are found."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from companion_tools.errors import UserError
from companion_tools.language.en import dates, lines, yes_no
from companion_tools.language.en.medicines import dose_in_message, named_in
from companion_tools.language.en.screen_text import drawable
from companion_tools.language.en.sentences import split_sentences
from companion_tools.language.en.words import listing
from companion_tools.typed_files import Typed, parse_yaml, read_yaml

FORMAT = 3
UNCLEAR = "Unclear"  # what is recorded of an answer that is none of the choices
MAX_DAYS_RUNNING = 14
MAX_TITLE = 40
SHIPPED = Path(__file__).with_name("shipped")
DEFAULT_CHARACTER = "You are Robin, a warm and unhurried companion."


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


Words = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=4000),
    AfterValidator(_tidy),
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=64),
    AfterValidator(_tidy),
]


class Display(Typed):
    title: Annotated[str, AfterValidator(_tidy), _fits(MAX_TITLE)] = ""
    choices: Annotated[tuple[Annotated[Words, _fits(24)], ...], Field(max_length=4)] = ()

    def __str__(self) -> str:
        return " ".join([self.title, *(f"[{choice}]" for choice in self.choices)]).strip()

    def choice_shown_as(self, text: str) -> str | None:
        """The choice as its writer spelt it, given the screen's spelling."""
        return next((c for c in self.choices if drawable(c) == drawable(text)), None)


def _each_at_once(choices: object) -> object:
    listed = [choices] if isinstance(choices, str) else choices
    return dict.fromkeys(map(str, listed), 1) if isinstance(listed, list) else listed


class Record(Typed):
    topic: Annotated[Name, AfterValidator(str.lower)] = Field(alias="as")
    said: dict[Name, Name] = Field(default_factory=dict)
    # Each answer that tells staff, and on how many days running.
    tell_staff: Annotated[
        dict[Name, Annotated[int, Field(ge=1, le=MAX_DAYS_RUNNING)]], BeforeValidator(_each_at_once)
    ] = Field(default_factory=dict)

    def wording(self, choice: str) -> str:
        """Only ever what they said, since nobody saw what they did."""
        if choice == UNCLEAR:
            return "gave no clear answer"
        said = self.said.get(choice, "").removeprefix("said ")
        return f"said {said}" if said else f"answered {choice}"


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
        """Of a message only its question is repeated, and never "It is time for your tablets"."""
        questions = [one for one in split_sentences(self.say or "") if one.endswith("?")]
        return self.fallback or next(reversed(questions), None)

    @property
    def question(self) -> str:
        """Return what is asked where the answer is recorded. At worst, the screen is read out."""
        title = self.display.title or (self.record.topic.capitalize() if self.record else "")
        read_out = f"{title.rstrip('.:!')}: {listing(self.display.choices, 'or')}?"
        return self.fixed_question or (title if title.endswith("?") else read_out)

    @property
    def question_without_llm(self) -> str | None:
        """Return what can be asked with no LLM. `instructions` are never read out."""
        if self.record or self.fixed_question:
            return self.question
        if self.dose:
            return f"Have you taken {self.dose}?"
        title = self.display.title
        if title.endswith("?") or (title and self.display.choices):
            return self.question
        is_deed = yes_no.needs_confirmation(self.success or "")
        return lines.DONE_THAT if self.say and is_deed else self.say

    @property
    def only_asks(self) -> bool:
        return bool(re.match(r"(?i)ask|find out|check|see ", self.instructions or ""))

    @property
    def dose(self) -> str:
        """Return what it tells the resident to take. A question about tablets tells her nothing."""
        if self.say:
            told = [one for one in split_sentences(self.say) if not one.endswith("?")]
            return named_in(" ".join(told))
        return "" if self.only_asks else dose_in_message(self.instructions or "")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.say and not self.instructions:
            raise ValueError(f"step '{self.id}' needs 'instructions', or a text to 'say'")
        if not self.say and not self.success:
            raise ValueError(f"step '{self.id}' needs 'success', to tell when it is finished")
        return self

    @model_validator(mode="after")
    def _records_its_choices(self) -> Self:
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

    @field_validator("format")
    @classmethod
    def _is_known(cls, number: int) -> int:
        if not 1 <= number <= FORMAT:
            raise ValueError(f"this version of Companion reads only formats 1 to {FORMAT}")
        return number

    @field_validator("steps")
    @classmethod
    def _ids_differ(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        ids = [step.id for step in steps]
        for at, name in enumerate(ids):
            if name in ids[:at]:
                first = ids.index(name) + 1
                raise ValueError(f"steps {first} and {at + 1} have the same id, '{name}'")
        return steps


def companion_name(plan: Plan | None) -> str:
    """Empty if the plan's character has none."""
    character = plan.character if plan else DEFAULT_CHARACTER
    found = re.search(r"(?i:you are|you['’]re|name is|called|named) ([^\W\da-z]\w+)", character)
    return found[1] if found else ""


def parse_plan(text: str, name: str = "the plan") -> Plan:
    return parse_yaml(text, Plan, name)


@lru_cache(maxsize=256)
def stored_plan(text: str, name: str) -> Plan:
    return as_followed(parse_plan(text, name).model_copy(update={"name": name}))


def as_followed(plan: Plan) -> Plan:
    """Return the plan with its recorded questions on the screen, and what an old copy lacks.

    A step that was copied from a shipped one gains its question. In a plan from before `welfare`
    and `record`, it gains those too.
    """
    old = plan.welfare is None and not any(step.record for step in plan.steps)
    originals = {
        (step.success, step.display.choices): step
        for path in shipped_plans().values()
        for step in load_plan(path).steps
    }
    steps = []
    for step in plan.steps:
        if original := originals.get((step.success, step.display.choices)):
            same = not step.fixed_question and step.instructions == original.instructions
            gained = {"fallback": original.fallback} if same else {}
            step = step.model_copy(update=gained | ({"record": original.record} if old else {}))
        question = step.fixed_question
        if step.record and question and len(drawable(question)) <= MAX_TITLE:
            display = step.display.model_copy(update={"title": question})
            step = step.model_copy(update={"display": display})
        steps.append(step)
    welfare = (any(step.record for step in steps) or None) if old else plan.welfare
    return plan.model_copy(update={"steps": tuple(steps), "welfare": welfare})


def without_llm(plan: Plan) -> Plan:
    """Return the plan with a fixed question in each step that can have one, and in one at least."""
    steps = [
        step
        if step.record or step.fixed_question
        else step.model_copy(update={"fallback": step.question_without_llm})
        for step in plan.steps
    ]
    if not any(step.question_without_llm for step in steps):
        success = "The resident has said how they feel."
        asks = {"fallback": lines.HOW_ARE_YOU, "success": success, "display": Display()}
        steps[0] = steps[0].model_copy(update=asks)
    return plan.model_copy(update={"steps": tuple(steps)})


def load_plan(path: Path) -> Plan:
    return read_yaml(path, Plan)


def refuse_ambiguous_dates(plan: Plan, name: str) -> None:
    """Not a part of `Plan`'s own checks, because a plan that is already stored must still open."""
    texts = [("background", plan.background)] + [
        (f"step '{step.id}'", text)
        for step in plan.steps
        for text in (step.say, step.instructions, step.fallback, step.success, str(step.display))
    ]
    for place, text in texts:
        if doubt := dates.ambiguity(text or ""):
            raise UserError(f"{name}, {place}: {doubt}")


def shipped_plans() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def find_plan(name: str, folder: Path = Path()) -> Path:
    """The file that `name` means: a path from `folder`, or else a shipped plan's name."""
    path, shipped = folder / name, shipped_plans()
    if name in shipped and not path.is_file():
        return shipped[name]
    if not path.exists():
        raise UserError(f"there is no plan at {path}; the shipped plans are {', '.join(shipped)}")
    return path
