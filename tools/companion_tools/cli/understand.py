"""`companion understand`: show what the classifier makes of utterances."""

import calendar
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from companion_tools.cli.terminal import table
from companion_tools.errors import UserError

if TYPE_CHECKING:
    from companion_tools.language.understanding import Understanding

MAX_LINE_BYTES = 1 << 20
COMPANION = "Robin"  # as in the shipped plans


def understand(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    now: Annotated[
        str | None,
        typer.Option(
            help="A local time, such as 2027-01-12T10:20. Adds when a reminder is set for."
        ),
    ] = None,
) -> None:
    clock = None if now is None else _clock(now)
    from companion_tools.language import understanding

    if sys.stdin.isatty():
        print("Type one utterance a line. Ctrl-D ends.", file=sys.stderr)
    understood = (understanding.understand(line, companion=COMPANION) for line in _lines())
    if as_json:
        for one in understood:
            when = {"when": _when(one, clock)} if clock else {}
            print(json.dumps(asdict(one) | {"finished": one.finished} | when), flush=True)
        return
    headings = "Text", "Concern", "Intent", "Wait", "Memories", *["When"] * bool(clock)
    rows = [(*_row(one), *([_shown(_when(one, clock))] if clock else [])) for one in understood]
    table(headings, rows, "There were no lines to read.")


def _clock(typed: str) -> datetime:
    try:
        now = datetime.fromisoformat(typed)
    except ValueError:
        now = None
    if not (now and ":" in typed and 1970 <= now.year < 9000):
        raise UserError(
            f"--now takes a local date and time, such as 2027-01-12T10:20, not {typed!r}"
        )
    return now.replace(tzinfo=now.tzinfo or UTC)


def _when(one: "Understanding", now: datetime) -> dict[str, Any] | None:
    """Return when a reminder would be set for. Only a rarer repeat has more than two keys."""
    from companion_tools.language import moments
    from companion_tools.language.en import reminding

    if one.intent != "remind":
        return None
    request = reminding.request(one.text, now)
    if not (due := moments.decide(request.when, now, request.to_wake)):
        return None
    rarer = {"weeks": due.weeks * (due.weeks > 1), "months": due.months}
    more = rarer | {"until": due.last_day and due.last_day.isoformat()}
    when = {"at": f"{due.at:%Y-%m-%dT%H:%M:%S}", "days": list(due.days)}
    return when | {name: value for name, value in more.items() if value}


def _shown(when: dict[str, Any] | None) -> str:
    if not when:
        return ""
    days = " ".join(calendar.day_abbr[day] for day in when.pop("days"))
    parts = when.pop("at").replace("T", " "), days, *(f"{name} {v}" for name, v in when.items())
    return ", ".join(filter(None, parts))


def _row(one: "Understanding") -> tuple[str, ...]:
    concern = f"{one.concern} (suicidal)" if one.suicidal else one.concern
    return one.text, concern, one.intent or "none", f"{one.wait_ms} ms", " ".join(one.memories)


def _lines() -> Iterator[str]:
    """Yield the lines of stdin, blank ones too, so that each result has its line's number."""
    lines = iter(lambda: sys.stdin.buffer.readline(MAX_LINE_BYTES + 1), b"")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_BYTES:
            raise UserError(
                f"line {number} is over {MAX_LINE_BYTES >> 20} MB; give one utterance a line"
            )
        try:
            yield line.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(
                f"line {number} is not UTF-8 text; save it with that encoding"
            ) from None
