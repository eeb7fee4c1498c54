"""Reads and writes trace.jsonl: a heading, then one record a line, which a person may correct."""

import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError

from companion.turn import fsm, tracing
from companion.turn.fsm import WAYS_OF_WAKING
from companion_tools.errors import UserError, trying
from companion_tools.typed_files import read_text

FORMAT = 7
MAX_BYTES = 64 << 20  # over a day of unbroken talk

Record = dict[str, Any]


def _one_of(names: tuple[str, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"should be one of {', '.join(names)}")
        return name

    return AfterValidator(check)


State = Annotated[str, _one_of(fsm.STATES)]
Byte = Annotated[int, Field(ge=0, le=255)]


class _Heading(BaseModel):
    format: int = Field(ge=1, le=FORMAT)


class _Record(BaseModel):
    ts: int = Field(gt=-(1 << 40), lt=1 << 40)
    at: AwareDatetime | None = None
    boot: int | None = None


class _Transition(_Record):
    source: State = Field(alias="from")
    to: State
    reason: str = Field(pattern=r"^\w{1,40}$")  # a correction may name a row that is yet to be


class _Input(_Record):
    input: Annotated[str, _one_of(tracing.INPUTS)]
    count: int = Field(1, ge=1, le=0xFFFF)
    value: int = 0
    turn: int = 0
    scores: list[Byte] | None = None


class _Facts(_Record):
    state: State
    turn: int
    patience_ms: int
    threshold: Byte
    wake: list[Annotated[str, _one_of(WAYS_OF_WAKING)]]
    wakes_in_a_row: int
    online: bool
    muted: bool
    mic_settled: bool
    duplex: bool
    help: Annotated[str, _one_of(tracing.HELP[1:])] | None = None


class _Fault(_Record):
    fault: str


_KINDS: dict[str, type[BaseModel]] = {
    "trace": _Heading,
    "transition": _Transition,
    "input": _Input,
    "drop": _Input,
    "facts": _Facts,
    "fault": _Fault,
    "refusal": _Record,
    "gap": _Record,
    "unknown": _Record,
}


def write(path: Path, records: Iterable[Record], **about: str) -> None:
    """Write a trace file, with `about` in its heading."""
    lines = [{"kind": "trace", "format": FORMAT, **about}, *records]
    text = "".join(json.dumps(line, default=_iso) + "\n" for line in lines)
    with trying(f"write {path}"):
        path.write_text(text, encoding="utf-8")


def _iso(at: datetime) -> str:
    return at.isoformat(timespec="milliseconds")


def read(path: Path) -> list[Record]:
    """Return a file's records, each with what replay needs of it and its `line`."""
    records = []
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                records.append({**_parse(line), "line": number})
            except ValueError as error:
                raise UserError(f"{path}, line {number}: {error}") from None
    return [record for record in records if record["kind"] != "trace"]


def _parse(line: str) -> Record:
    try:
        given = json.loads(line)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ValueError("each line of a trace must be one JSON object, or a # comment")
    kind = given.get("kind", "transition" if "to" in given else None)
    if not isinstance(kind, str) or kind not in _KINDS:
        raise ValueError(f"'kind' should be one of {', '.join(_KINDS)}")
    try:
        record = _KINDS[kind].model_validate(given).model_dump(by_alias=True, exclude_none=True)
    except ValidationError as error:
        if kind == "trace":
            raise ValueError(f"this version reads only traces of formats 1 to {FORMAT}") from None
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        cause = "is missing" if problem["type"] == "missing" else cause
        raise ValueError(f"'{problem['loc'][0]}' {cause}") from None
    if "scores" in record and len(record["scores"]) != record["count"]:
        raise ValueError("'count' should be the number of 'scores'")
    if record.get("input") == "help_state" and not 0 <= record["value"] < len(tracing.HELP):
        raise ValueError(f"'value' should be from 0 to {len(tracing.HELP) - 1}")
    return {"kind": kind, **record}
