"""`companion trace` and `companion replay`."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from companion_tools.errors import UserError
from companion_tools.plain_text import printable


def trace(
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The unit's hardware id.")],
    around: Annotated[
        str,
        typer.Option(
            metavar="TIME",
            help="In the resident's time zone: 10:00, 'yesterday 9:30pm' or '2026-03-14 10:00'.",
        ),
    ] = "now",
    minutes: Annotated[int, typer.Option(min=1, max=721, help="How far to each side.")] = 15,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write it for `companion replay`.")
    ] = None,
) -> None:
    from companion_tools.device.traces import excerpt, file, times, wording
    from companion_tools.store import units
    from companion_tools.store.database import reading

    with reading() as db:
        resident = units.get(db, unit).resident
        zone = ZoneInfo(resident.time_zone if resident else "UTC")
        middle = times.moment(around, datetime.now(zone))
        start, end = (middle.astimezone(UTC) + timedelta(minutes=m) for m in (-minutes, minutes))
        found = excerpt.read(db, unit, start, end)
    window = f"within {minutes} min of {middle:%A %Y-%m-%d %H:%M} ({zone.key})"
    if not found:
        raise UserError(
            f"unit {unit} has no records {window}. It was at rest, or has not yet sent them; "
            "try more --minutes"
        )
    records = [{**record, "at": record["at"].astimezone(zone)} for record in found]
    if export:
        file.write(export, records, unit=unit, time_zone=zone.key)
    print(f"Unit {unit}, {window}")
    wording.print_trace(records, middle.date())
    if export:
        print(f"Exported {len(records)} records to {export}")


def replay(
    trace: Annotated[Path, typer.Argument(metavar="TRACE", help="An exported or simulated trace.")],
    typed: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Try another patience_ms, vad_sensitivity or wake."
        ),
    ] = None,
) -> None:
    from companion_tools.device.traces import file, wording
    from companion_tools.device.traces.replay import parse_changes, replay

    changes = parse_changes(typed or [])
    outcome = replay(file.read(trace), changes)
    other = f"with {' '.join(typed)}" if typed else "today's core"
    if outcome.differences:
        for difference in outcome.differences if typed else outcome.differences[:1]:
            print(printable("\n".join(wording.difference(difference, other))))
        print(f"Differences: {len(outcome.differences)}. Same transitions: {outcome.matched}.")
        raise typer.Exit(1)
    for transition in outcome.given_up:
        print(f"Gave up a turn: {wording.timed(transition)}")
    transitions = "transition" if outcome.matched == 1 else "transitions"
    print(f"{other.capitalize()}: no difference in {outcome.matched} {transitions}.")
    if outcome.skipped:
        print(f"{outcome.skipped} more could not be replayed, as records before them are missing.")
