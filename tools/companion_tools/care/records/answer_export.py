"""Answers as other systems get them: the fields that the API and the CSV share, and the CSV."""
# All text in this file is for staff.

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, select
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


def read(
    db: Session, *where: ColumnElement[bool], own_words: bool, limit: int | None = None
) -> dict[int, dict[str, Any]]:
    """Return the fields of `ExportedAnswer` for these answers, by the id of their row."""
    rows = db.connection().execute(_ROWS.where(*where).limit(limit)).all()
    found = {number: dict(zip(_STORED, values, strict=True)) for number, *values in rows}
    spoken = [number for number, one in found.items() if own_words and one["kind"] == "words"]
    words = answers.own_words(db, db.scalars(select(Answer).where(Answer.id.in_(spoken))))
    for number, one in found.items():
        # SQLite may give a row's id to another answer, once the first has been erased.
        one["id"] = f"answer/{one['conversation_id']}/{one['step']}"
        one["words"] = words.get(number)
    return found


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
            batch = read(db, Answer.id > last, *where, own_words=True, limit=BATCH)
            whose = Resident.id.in_({one["resident_id"] for one in batch.values()})
            people = {one.id: one for one in db.scalars(select(Resident).where(whose))}
        if not batch:
            return
        for one in batch.values():
            who = people.get(one["resident_id"])
            one["resident"], one["flat"] = who and (who.full_name or who.name), who and who.flat
            one["at"] = one["at"].astimezone(who.zone if who else staffs_zone)
            if one["choice"] == str(one["number"]):
                one["choice"] = one["number"]
        yield _lines([_cell(one[name]) for name in headings] for one in batch.values())
        last = max(batch)


def _cell(value: object) -> object:
    """Return a value as a spreadsheet should get it. An apostrophe keeps text as text."""
    match value:
        case str():
            text = value if value.isprintable() else printable(value)
            return f"'{text}" if _NOT_PLAIN.match(text) else text
        case bool():
            return "yes" if value else "no"
        case datetime():
            return value.isoformat(timespec="seconds")
    return value


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
