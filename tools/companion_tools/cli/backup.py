"""`companion backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from companion_tools.cli.terminal import counted
from companion_tools.plain_text import printable
from companion_tools.store import backups, engines, spool
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or an earlier backup to replace.")],
) -> None:
    address, file = engines.address(), file.expanduser()
    counts = backups.save(address, file)
    print(f"Saved {engines.shown(address)} to {file}: {_summary(counts)}.")
    print("It holds residents' words. It does not hold the gateway's environment or any key.")
    if waiting := len(spool.load(spool.folder_of(Store(engines.create(address))))):
        print(f"Warning: it lacks {counted(waiting, 'write')} that a gateway has yet to store.")


def restore(
    file: Annotated[Path, typer.Argument(help="From `companion backup`, of either database.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace all the data that is there now.")
    ] = False,
) -> None:
    from companion_tools.care.agenda import delivery
    from companion_tools.care.help import calls
    from companion_tools.care.records import restoring

    address, file = engines.address(), file.expanduser()
    with backups.restoring(address, file, overwrite, restoring.read) as (db, latest, counts, since):
        now, kept = utc_now(), restoring.keep(db, latest)
        unknown, under_way = delivery.write_off(db, since, now), calls.restored(db, now)
        restoring.keep_doses(db, latest)
    print(f"Restored {file} into {engines.shown(address)}: {_summary(counts)}.")
    for line in kept:
        print(printable(line))
    if not any(latest):
        print(
            "The database was empty, so nothing says who has been erased, moved out or revoked"
            " since the backup, or whose doses were held. Do those again."
        )
    if unknown:
        check_ins = unknown.pop("check_in", 0)
        print(
            f"The backup cannot say what came of {counted(check_ins, 'check-in')} and"
            f" {counted(unknown.total(), 'reminder')} that fell due. Nothing will be spoken or"
            " reported for them, so have staff check on those residents."
        )
    if under_way:
        print(
            f"The backup has {counted(under_way, 'call')} for help under way. Nobody is asked to"
            ' go again: once a gateway runs, staff are told "outcome unknown".'
        )


def _summary(counts: dict[str, int]) -> str:
    named = [counted(counts[f"{noun}s"], noun) for noun in ("resident", "unit", "turn")]
    return f"{', '.join(named)}, {counted(sum(counts.values()), 'row')} in all"
