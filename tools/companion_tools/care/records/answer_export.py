"""Answers as other systems get them: the fields that the API and the CSV share, and the CSV."""
# All text in this file is for staff.

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from companion_tools.plain_text import printable
from companion_tools.store import answers, residents
from companion_tools.store.database import Store
from companion_tools.store.models import Answer, Resident

BATCH = 1000
# What a spreadsheet may take for a formula, a number, a date or a truth value
_NOT_PLAIN = re.compile(
    r"[\W\d_]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d",
    re.IGNORECASE,
)


class ExportedAnswer(BaseModel, title="Answer"):
    """What was answered at one step of a plan, or a plan's score."""

    id: str = Field(description="It stays the same when the answer changes.")
    resident_id: int | None = Field(description="Null for a listener who is not a resident.")
    at: datetime
    day: date = Field(description="On the resident's calendar.")
    plan: str | None = Field(description="Null for a carer's reminder, and in older answers.")
    step: str = Field(description="Empty for a score.")
    kind: Literal["choice", "number", "words", "score"]
    topic: str
    question: str = Field(description="Empty for a score.")
    choice: str = Field(description="Or a number, Answered for own words, Unclear or Incomplete.")
    number: int | None = Field(description="The number that was given, or a complete score.")
    points: int | None = Field(description="What this answer added to the score.")
    worrying: bool = Field(description="The plan tells staff of it, at once or if it goes on.")
    unit_id: str | None
    conversation_id: str
    words: str | None = Field(
        description="The text of an answer of kind `words`, while its transcript is kept."
        " Always null unless the token was made with `--own-words`."
    )


_STORED = [name for name in ExportedAnswer.model_fields if name not in ("id", "words")]
_ROWS = select(Answer.id, *(getattr(Answer, name) for name in _STORED)).order_by(Answer.id)
_PEOPLE = select(Resident.id, Resident.full_name, Resident.name, Resident.flat, Resident.time_zone)

Columns = dict[str, Sequence[Any]]


def read(db: Session, *where: ColumnElement[bool], own_words: bool) -> dict[int, dict[str, Any]]:
    """Return the fields of `ExportedAnswer` for these answers, by the id of their row."""
    numbers, columns = _columns(db, _ROWS.where(*where), own_words)
    rows = zip(numbers, *columns.values(), strict=True)
    return {number: dict(zip(columns, values, strict=True)) for number, *values in rows}


def _columns(db: Session, query: Select[Any], own_words: bool) -> tuple[Sequence[int], Columns]:
    """Return the ids of the rows, and a column for each field of `ExportedAnswer`."""
    if not (rows := db.connection().execute(query).all()):
        return [], {}
    numbers, *values = zip(*rows, strict=True)
    found: Columns = dict(zip(_STORED, values, strict=True))
    kinds = zip(numbers, found["kind"], strict=True)
    spoken = [number for number, kind in kinds if own_words and kind == "words"]
    theirs = select(Answer).where(Answer.id.in_(spoken))
    words = answers.own_words(db, db.scalars(theirs)) if spoken else {}
    # SQLite may give a row's id to another answer, once the first has been erased.
    found["id"] = list(map("answer/{}/{}".format, found["conversation_id"], found["step"]))
    found["words"] = list(map(words.get, numbers))
    return numbers, found


def as_csv(store: Store, resident_id: int | None, since: date | None) -> Iterator[bytes]:
    """Yield a CSV of one resident's answers or everybody's, a short transaction at a time."""
    where = [Answer.resident_id == resident_id] if resident_id else []
    where += [Answer.day >= since] if since else []
    with store.read() as db:
        staffs_zone = ZoneInfo(residents.zone_name(db, None))
    headings = ["resident", "flat", *ExportedAnswer.model_fields]
    yield codecs.BOM_UTF8 + _lines([headings])  # without the mark, Excel does not read UTF-8
    last = 0
    while True:
        with store.read() as db:
            numbers, batch = _columns(db, _ROWS.where(Answer.id > last, *where).limit(BATCH), True)
            if not numbers:
                return
            theirs = db.execute(_PEOPLE.where(Resident.id.in_(set(batch["resident_id"]))))
            people = {
                n: (full or name, flat, ZoneInfo(zone)) for n, full, name, flat, zone in theirs
            }
        whose = (people.get(one, (None, None, staffs_zone)) for one in batch["resident_id"])
        batch["resident"], batch["flat"], zones = zip(*whose, strict=True)
        choices = zip(batch["choice"], batch["number"], strict=True)
        batch["choice"] = [number if text == str(number) else text for text, number in choices]
        times = map(datetime.astimezone, batch.pop("at"), zones)
        cells = {name: _cells(column) for name, column in batch.items()}
        cells["at"] = [at.isoformat(timespec="seconds") for at in times]
        yield _lines(zip(*map(cells.__getitem__, headings), strict=True))
        last = numbers[-1]


def table(rows: Iterable[Iterable[object]]) -> bytes:
    """Return any rows as a whole CSV file, in which text stays text."""
    return codecs.BOM_UTF8 + _lines(map(_cell, row) for row in rows)


def _cells(column: Sequence[object]) -> Iterable[object]:
    """Return a column's cells. Most values repeat, so each is worked out once."""
    return map({value: _cell(value) for value in set(column)}.get, column)


def _cell(value: object) -> object:
    """Return a value as a spreadsheet should get it. An apostrophe keeps text as text."""
    match value:
        case str():
            text = value if value.isprintable() else printable(value)
            return f"'{text}" if _NOT_PLAIN.match(text) else text
        case bool():
            return "yes" if value else "no"
        case date():
            return value.isoformat()
    return value


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
