"""What one step of a plan holds."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Collection
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, StringConstraints

from companion.protocol import MAX_CHOICES, MAX_WAIT_MS
from companion_tools.language.en import lines, plan_lines, plan_wording
from companion_tools.language.en.medicines import dose_in_message, named_in
from companion_tools.language.en.plan_wording import INCOMPLETE, OTHERWISE, UNCLEAR
from companion_tools.language.en.reminder_lines import ask_if_taken
from companion_tools.language.en.screen_text import drawable
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans import ranges
from companion_tools.plans.ranges import Range
from companion_tools.typed_files import Typed

MAX_DAYS_RUNNING = 14
MAX_TITLE = 40
MAX_NUMBER = 1000
_NARROW_LETTERS = 9  # in a line of a button, where there are five
ANY_SCORE = Range(0, math.inf)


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
    choices: Annotated[tuple[Annotated[Words, _fits(24)], ...], Field(max_length=MAX_CHOICES)] = ()

    @pydantic.field_validator("choices")
    @classmethod
    def _five_fit(cls, choices: tuple[str, ...]) -> tuple[str, ...]:
        for choice in choices if len(choices) == MAX_CHOICES else ():
            if len(textwrap.wrap(drawable(choice), _NARROW_LETTERS)) > 2:
                room = f"two lines of {_NARROW_LETTERS} letters"  # for staff
                raise ValueError(f"each of five has room for {room}, so shorten '{choice}'")
        return choices

    def __str__(self) -> str:
        return " ".join([self.title, *(f"[{choice}]" for choice in self.choices)]).strip()

    def choice_shown_as(self, text: str) -> str | None:
        """Return the choice as its writer spelt it, given the screen's spelling."""
        return next((c for c in self.choices if drawable(c) == drawable(text)), None)


def _each_at_once(choices: object) -> object:
    listed = [choices] if isinstance(choices, str) else choices
    return dict.fromkeys(map(str, listed), 1) if isinstance(listed, list) else listed


class Record(Typed):
    """How a step's answer or a plan's score is kept for staff, and which they are told of."""

    topic: Annotated[Name, AfterValidator(str.lower)] = Field(alias="as")
    said: dict[Name, Name] = Field(default_factory=dict)
    # Each answer that tells staff, and on how many days running.
    tell_staff: Annotated[
        dict[Name, Annotated[int, Field(ge=1, le=MAX_DAYS_RUNNING)]], BeforeValidator(_each_at_once)
    ] = Field(default_factory=dict)


def _or_text(key: str) -> BeforeValidator:
    """Let a plain text stand for a mapping that has it under this key."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


def _kind_of_answer(given: object) -> Range | Literal["words"]:
    if str(given).strip().lower() == "words":
        return "words"
    if (span := ranges.parse(str(given))) and span.low < span.high <= MAX_NUMBER:
        return span
    raise ValueError(f"should be `words`, or a range such as 0-10 that ends by {MAX_NUMBER}")


def _seconds(given: object) -> object:
    return re.sub(r" ?s(ec(ond)?s?)?$", "", given) if isinstance(given, str) else given


Recorded = Annotated[Record | None, _or_text("as")]
Wait = Annotated[int | None, BeforeValidator(_seconds), Field(ge=1, le=MAX_WAIT_MS // 1000)]


class Step(Typed):
    """One step. A *key* of its tables is a choice, or a range where the answer is a number."""

    id: Name
    instructions: Words | None = None
    say: Words | None = None
    success: Words | None = None  # None only in a `say` step that needs no answer
    fallback: Words | None = None  # the question, word for word, for when no LLM words it
    display: Display = Display()
    max_turns: int = Field(default=6, ge=1, le=100)
    answer: Annotated[Range | Literal["words"] | None, PlainValidator(_kind_of_answer)] = None
    record: Recorded = None
    points: dict[Name, Annotated[int, Field(ge=0, le=MAX_NUMBER)]] = Field(default_factory=dict)
    next: Annotated[dict[Name, Name], _or_text(OTHERWISE)] = Field(default_factory=dict)
    next_by_score: dict[Name, Name] = Field(default_factory=dict)
    confirm: bool = False  # only a clear yes finishes it, and code decides that
    about_the_past: bool = False
    wait: Wait = None

    @property
    def numbers(self) -> Range | None:
        return self.answer if isinstance(self.answer, Range) else None

    @property
    def kind(self) -> str:
        """Return the kind of its answer, as that is stored."""
        return "number" if self.numbers else "words" if self.answer else "choice"

    @property
    def branches(self) -> dict[str, str]:
        """Return its `next` or its `next_by_score`, of which it has at most one."""
        return self.next or self.next_by_score

    @property
    def branches_on_answer(self) -> bool:
        return bool(self.next.keys() - {OTHERWISE})

    @property
    def takes_answer(self) -> bool:
        """Return whether code asks its question and reads the answer, since something uses that."""
        return bool(self.answer or self.record or self.points or self.branches_on_answer)

    @cached_property
    def answers(self) -> tuple[str, ...]:
        """Return every clear answer, as it is recorded."""
        if span := self.numbers:
            return tuple(map(str, range(span.low, int(span.high) + 1)))
        return (plan_wording.ANSWERED,) if self.answer else self.display.choices

    def key_for(self, answer: str, keys: Collection[str]) -> str:
        """Return the key of one of its tables that stands for an answer, or ""."""
        if self.numbers and answer.isdecimal():
            return ranges.find(keys, int(answer), int(answer)) or ""
        return answer if answer in keys else ""

    @cached_property
    def possible_points(self) -> frozenset[int]:
        return frozenset(map(self.points_for, self.answers))

    def points_for(self, answer: str) -> int:
        return self.points.get(self.key_for(answer, self.points), 0)

    @property
    def fixed_question(self) -> str | None:
        """Return the question that the plan gives word for word. The rest of `say` is not in it."""
        questions = [one for one in split_sentences(self.say or "") if one.endswith("?")]
        return self.fallback or next(reversed(questions), None)

    @property
    def question(self) -> str:
        """Return what is asked where code takes the answer. At worst, the screen is read out."""
        title = self.display.title or (self.record.topic.capitalize() if self.record else "")
        return self.fixed_question or plan_lines.read_out(title, self.display.choices)

    @property
    def _has_subject(self) -> bool:
        """Return whether reading out the screen would be more than a bare "Yes or No?"."""
        return bool(self.say or self.display.title or self.record)

    @property
    def question_without_llm(self) -> str | None:
        """Return what can be asked with no LLM. `instructions` are never read out."""
        if self.fixed_question or (self.takes_answer and self._has_subject):
            return self.question
        if self.dose:
            return ask_if_taken(self.dose)
        title = self.display.title
        if title.endswith("?") or (title and self.display.choices):
            return self.question
        return lines.DONE_THAT if self.say and self.confirm else self.say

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

    @pydantic.model_validator(mode="before")
    @classmethod
    def _with_success(cls, keys: Any) -> Any:
        """Supply `success` where the other keys show that the step wants an answer."""
        if not isinstance(keys, dict) or "success" in keys:
            return keys
        wants = keys.keys() & {"answer", "record", "points"} or isinstance(keys.get("next"), dict)
        return keys | {"success": plan_wording.HAS_ANSWERED} if wants else keys

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        try:
            self._check_keys()
            self._check_tables()
        except ValueError as error:
            raise ValueError(f"step '{self.id}' {error}") from None
        return self

    def _check_keys(self) -> None:
        if not self.say and not self.instructions:
            raise ValueError("needs 'instructions', or a text to 'say'")
        if (self.confirm or not self.say) and not self.success:
            raise ValueError("needs 'success', to tell when it is finished")
        if self.takes_answer and not self.answers:
            raise ValueError("needs 'choices' in its 'display', or an 'answer', to read an answer")
        if self.answer and (self.display.choices or self.confirm):
            raise ValueError("has an 'answer', so it can have no 'choices' or 'confirm'")
        if self.answer and not self.fixed_question:
            raise ValueError("needs its question, in 'say' or 'fallback'")
        if self.answer == "words" and self.points:
            raise ValueError("is answered in their own words, which can have no 'points'")
        if self.next and self.next_by_score:
            raise ValueError("can have 'next' or 'next_by_score', but not both")

    def _check_tables(self) -> None:
        ranges.check(self.next_by_score, ANY_SCORE, (INCOMPLETE, OTHERWISE))
        tables: list[tuple[Collection[str], tuple[str, ...]]]
        tables = [(self.points, ()), (self.next, (UNCLEAR, OTHERWISE))]
        if self.record:
            tables += [(self.record.said, (UNCLEAR,)), (self.record.tell_staff, (UNCLEAR,))]
        for keys, words in tables:
            if self.numbers:
                ranges.check(keys, self.numbers, words)
            elif unknown := [key for key in keys if key not in (*self.answers, *words)]:
                raise ValueError(f"has no '{unknown[0]}', only {', '.join(self.answers + words)}")
