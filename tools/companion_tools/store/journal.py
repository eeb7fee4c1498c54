"""The gateway's queue of writes, so that a resident never waits for the database.

A write stays in memory until the database has it, and on disk too if that takes a moment. Writes
are applied in order, and every operation is safe to repeat.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import exc
from sqlalchemy.orm import Session

from companion_tools import metrics
from companion_tools.logs import cause, log
from companion_tools.store import spool, units
from companion_tools.store.database import Store
from companion_tools.store.spool import SpooledWrite
from companion_tools.tasks import VitalTasks, spawn

Operation = Callable[..., None]

MAX_WAITING = 50_000
BATCH = 50
# Signs of life are most of a fleet's writes. Only they wait for more to share a transaction.
UNHURRIED, GATHER_S = "presence", 0.1
SPOOL_S = 0.5


def is_outage(error: BaseException) -> bool:
    """Return whether the call that raised this error may succeed later."""
    refused = isinstance(error, exc.IntegrityError | exc.DataError)
    return isinstance(error, exc.DBAPIError | exc.TimeoutError | OSError) and not refused


class Journal:
    def __init__(
        self, store: Store, operations: Mapping[str, Operation], folder: Path, retry_s: float
    ) -> None:
        self.failing = False
        self.vitals = VitalTasks()
        self._store, self._operations = store, operations
        self._folder, self._retry_s = folder, retry_s
        self._on_disk = {entry.name: entry for entry in spool.load(folder)}
        self._waiting = dict(self._on_disk)
        self._serial = max([time.time_ns(), *map(int, self._on_disk)])
        self._changed = asyncio.Condition()
        self._added = asyncio.Event()
        self._wanted = asyncio.Event()  # something that waits is wanted in the database at once
        self._closing = asyncio.Event()

    def start(self) -> None:
        self._storing = self.vitals.spawn("journal", self._keep_storing())
        self._spooling = self.vitals.spawn("spool", self._keep_spooling())

    def write(self, operation: Operation, key: str | None = None, /, **fields: Any) -> None:
        """Queue a write, in place of any that waits with the same key. Fields must suit JSON."""
        self._serial += 1
        entry = SpooledWrite(f"{self._serial:020}", operation.__name__, fields)
        if key in self._waiting:
            self._waiting[key] = replace(entry, name=self._waiting[key].name)
        elif len(self._waiting) < MAX_WAITING:
            self._waiting[key or entry.name] = entry
        else:
            log.error("write_dropped", operation=entry.operation, cause="too many are waiting")
        metrics.UNSAVED.set(len(self._waiting))
        self._added.set()
        if entry.operation != UNHURRIED:
            self._wanted.set()

    def waiting(self, operation: Operation) -> dict[str, dict[str, Any]]:
        """Return the fields of this operation's waiting writes, by key, oldest first."""
        entries = self._waiting.items()
        return {key: one.fields for key, one in entries if one.operation == operation.__name__}

    async def settled(self) -> bool:
        """Wait until all that was written so far is in the database. False if that is failing."""
        last = f"{self._serial:020}"

        def stored() -> bool:
            return all(entry.name > last for entry in islice(self._waiting.values(), 1))

        async with self._changed:
            while not (self.failing or stored()):
                self._wanted.set()
                await self._changed.wait()
        return stored()

    async def close(self, timeout_s: float) -> None:
        await asyncio.wait([spawn(self.settled())], timeout=timeout_s)
        self._storing.cancel()
        self._closing.set()
        await asyncio.wait([self._spooling])  # if it has died, what is waiting must still be saved
        await self._mirror()
        if lost := len(self._not_on_disk()):
            log.error("writes_lost", count=lost)

    async def _keep_storing(self) -> None:
        while True:
            if not self._waiting:
                self._added.clear()
                await self._added.wait()
            if len(self._waiting) > BATCH:
                self._wanted.set()
            else:
                self._wanted.clear()
            try:
                await self._store_batch(dict(islice(self._waiting.items(), BATCH)))
                self.failing = False
            except Exception as error:
                metrics.FAILURES.labels("database").inc()
                if not self.failing:
                    log.error("database_failing", cause=cause(error))
                self.failing = True
            metrics.UNSAVED.set(len(self._waiting))
            async with self._changed:
                self._changed.notify_all()
            if self.failing:
                await asyncio.sleep(self._retry_s)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(GATHER_S):
                        await self._wanted.wait()

    async def _store_batch(self, batch: dict[str, SpooledWrite]) -> None:
        try:
            await self._store.change(self._apply, list(batch.values()))
        except Exception as error:
            if is_outage(error):
                raise
            # One write that can never succeed must not hold up the others.
            if len(batch) > 1:
                for key, entry in batch.items():
                    await self._store_batch({key: entry})
                return
            [entry] = batch.values()
            log.error("write_dropped", operation=entry.operation, cause=cause(error))
        for key, entry in batch.items():
            if self._waiting.get(key) is entry:
                del self._waiting[key]

    def _apply(self, db: Session, entries: list[SpooledWrite]) -> None:
        named = {entry.fields["unit_id"] for entry in entries if "unit_id" in entry.fields}
        _loaded = units.lock(db, named)
        for entry in entries:
            self._operations[entry.operation](db, **entry.fields)

    async def _keep_spooling(self) -> None:
        while not self._closing.is_set():
            oldest = next(iter(self._waiting), None)
            try:
                await asyncio.wait_for(self._closing.wait(), SPOOL_S)
            except TimeoutError:
                if self.failing or self._on_disk or oldest in self._waiting:
                    await self._mirror()

    def _not_on_disk(self) -> list[SpooledWrite]:
        return [e for e in self._waiting.values() if self._on_disk.get(e.name) is not e]

    async def _mirror(self) -> None:
        """Make the folder hold what is waiting, and nothing else."""
        stored = self._on_disk.keys() - {entry.name for entry in self._waiting.values()}
        fresh = self._not_on_disk()
        try:
            await asyncio.to_thread(spool.remove, self._folder, stored)
            for name in stored:
                del self._on_disk[name]
            if fresh:
                await asyncio.to_thread(spool.save, self._folder, fresh)
                self._on_disk |= {entry.name: entry for entry in fresh}
        except OSError as error:
            metrics.FAILURES.labels("spool").inc()
            log.error("spool_failing", cause=cause(error))
