"""`companion answers`: recorded answers as CSV."""

import sys
from pathlib import Path
from typing import Annotated

from companion_tools.cli.terminal import option, write_private
from companion_tools.store import residents, typed
from companion_tools.store.database import opened


def answers(
    resident: Annotated[str | None, option("Only theirs, by name or number.", "NAME")] = None,
    since: Annotated[str | None, option("The first day, such as 2027-03-25.", "DATE")] = None,
    out: Annotated[Path | None, option("A new file; else it is printed.", "FILE")] = None,
) -> None:
    from companion_tools.care.records import answer_export  # its model takes time to build

    first_day = None if since is None else typed.calendar_day(since)
    with opened() as store:
        with store.read() as db:
            whose = None if resident is None else residents.find(db, resident, former=True).id
        parts = answer_export.as_csv(store, whose, first_day)
        if out:
            write_private(out, parts)
        else:
            sys.stdout.buffer.writelines(parts)
