"""Writes that wait on disk for the database, one file each."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from companion_tools.logs import cause, log
from companion_tools.paths import data_folder
from companion_tools.store.database import Store

FORMAT = 7  # `gateway.released_records` replays the operations that only earlier ones have


@dataclass(frozen=True)
class SpooledWrite:
    name: str  # a serial number, padded so that names sort in the order of writing
    operation: str
    fields: dict[str, Any]


def folder_of(store: Store) -> Path:
    """Return this database's own spool folder, so that no write is replayed into another."""
    address = store.engine.url.render_as_string(hide_password=True)
    return data_folder() / "spool" / hashlib.sha256(address.encode()).hexdigest()[:16]


def load(folder: Path) -> list[SpooledWrite]:
    entries = []
    for path in sorted(folder.glob("*.json")):
        try:
            saved = json.loads(path.read_bytes())
            if saved.pop("format") not in range(1, FORMAT + 1):
                raise ValueError("another version wrote it")
            entries.append(SpooledWrite(name=f"{int(path.stem):020}", **saved))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            log.error("spool_file_skipped", file=str(path), cause=cause(error))
    return entries


def save(folder: Path, entries: Iterable[SpooledWrite]) -> None:
    """Write each entry to its own file. Each is replaced whole, and is on disk on return."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # they hold residents' words
    for entry in entries:
        partial = folder / f"{entry.name}.partial"
        try:
            with partial.open("w") as file:
                saved = {"format": FORMAT, "operation": entry.operation, "fields": entry.fields}
                json.dump(saved, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(partial.with_suffix(".json"))
        finally:
            partial.unlink(missing_ok=True)


def remove(folder: Path, names: Iterable[str]) -> None:
    for name in sorted(names):  # so that no write is ever replayed without those that followed it
        (folder / f"{name}.json").unlink(missing_ok=True)


def erase(folder: Path, resident_id: int, conversation_ids: Collection[str]) -> None:
    """Remove a resident's writes. A turn names only its conversation, which may be here too."""
    entries = load(folder)
    named = [entry for entry in entries if entry.fields.get("resident_id") == resident_id]
    theirs = {*conversation_ids, *(entry.fields.get("conversation_id") for entry in named)} - {None}
    within = [entry for entry in entries if entry.fields.get("conversation_id") in theirs]
    remove(folder, [entry.name for entry in named + within])
