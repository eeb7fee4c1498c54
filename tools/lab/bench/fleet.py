"""Gateways that serve a fleet on loopback, while some of its units talk.

Each gateway is `companion serve` in a process of its own, with providers that only wait. No unit
sends `pause`, so no draft hides the gateway's own time: the added delay is from commit to the first
audio, less the providers' waits.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from companion.protocol import RATE
from companion_tools.audio import read_wav, to_mulaw
from companion_tools.cli.serve import serve
from companion_tools.gateway import server
from companion_tools.speech import loading
from companion_tools.speech.stages import Stages
from companion_tools.store import spool, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store, open_store
from companion_tools.store.models import Contact, Occurrence, TraceRun, TurnRow, Unit
from companion_tools.store.tokens import hash_token
from lab.bench import poll
from lab.bench._corpus import corpus_or_skip
from lab.bench._fixed_delay import VariedProviders
from lab.bench._fleet_unit import FleetUnit, Tally

REMINDERS_EACH = 3
DUE_WITHIN_S = 25  # from the start, so that each is answered before the talk is over


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=3000)
    parser.add_argument("--talking", type=int, default=200)
    parser.add_argument("--conversations", type=int, default=5, help="for each that talks")
    parser.add_argument("--reminders", type=int, default=50, help="that fall due in the run")
    parser.add_argument("--candidates", type=float, default=7.6, help="an hour, for each unit")
    parser.add_argument("--gateways", type=int, default=1)
    parser.add_argument("--database", help="the URL of an empty one, in place of a SQLite file")
    return parser.parse_args()


def fill(db: Session, count: int) -> None:
    """Add residents with day clocks and daily reminders, but no contact. A token is a unit's id."""
    poll.fill(db, count, REMINDERS_EACH, utc_now() + timedelta(hours=1))
    db.execute(delete(Contact))
    db.execute(delete(Occurrence).filter_by(state="unanswered"))
    ids = db.scalars(select(Unit.id)).all()
    db.execute(update(Unit), [{"id": one, "token_hash": hash_token(one)} for one in ids])


def bring_forward(db: Session, unit_ids: list[str]) -> None:
    """Have a reminder fall due soon at each of these units."""
    for unit in units.listed(db, unit_ids):
        one = db.scalars(select(Occurrence).filter_by(resident_id=unit.resident_id)).first()
        assert one
        one.due_at = utc_now() + timedelta(seconds=random.uniform(0, DUE_WITHIN_S))


def run_gateway(port: int, folder: Path, scores: bool) -> None:
    """Serve as the command does, with its log and its spool in `folder`."""
    providers, scorer = VariedProviders(), loading.load_scorer() if scores else None
    stages = Stages(providers, providers, providers, scorer=scorer)
    with (
        (folder / f"{port}.log").open("w") as sys.stderr,
        patch.object(loading, "load_stages", return_value=stages),
        patch.object(spool, "folder_of", return_value=folder / str(port)),
    ):
        serve(port=port)


def start_gateway(stack: ExitStack, folder: Path, scores: bool) -> tuple[str, psutil.Process]:
    with server.bind("127.0.0.1", 0) as free:
        url, port = server.url(free, None), free.getsockname()[1]
    spawning = multiprocessing.get_context("spawn")
    (process := spawning.Process(target=run_gateway, args=[port, folder, scores])).start()
    stack.callback(process.join)
    stack.callback(process.terminate)
    watched = psutil.Process(process.pid)
    while not any(one.status == psutil.CONN_LISTEN for one in watched.net_connections()):
        assert process.is_alive(), "the gateway did not start"
        time.sleep(0.2)
    return url, watched


def spread(seconds: list[float]) -> str:
    median, p95, worst = np.percentile(seconds or [0], [50, 95, 100]) * 1000
    return f"median {median:.0f} ms, p95 {p95:.0f} ms, worst {worst:.0f} ms"


async def measure(
    asked: argparse.Namespace,
    store: Store,
    gateways: dict[str, psutil.Process],
    sounds: list[bytes],
) -> Tally:
    tally, started = Tally(), time.monotonic()
    fleet = [FleetUnit(f"u{number + 1}", list(gateways), tally) for number in range(asked.units)]
    await asyncio.gather(*(unit.join() for unit in fleet))
    print(f"all connecting   {time.monotonic() - started:.1f} s, {tally.refusals} told to retry")

    talking, resting = fleet[: asked.talking], fleet[asked.talking :]
    store.transact(bring_forward, [unit.name for unit in resting[: asked.reminders]])
    gc.disable()  # a collection here would count as the gateway's delay
    processes = [*gateways.values(), psutil.Process()]
    async with asyncio.TaskGroup() as group:
        endless = [group.create_task(unit.keep_in_touch()) for unit in fleet]
        endless += [group.create_task(u.rest(asked.candidates, sounds)) for u in resting]
        for process in processes:
            process.cpu_percent()
        await asyncio.gather(*(unit.talk(asked.conversations) for unit in talking))
        *theirs, ours = (f"{process.cpu_percent():.0f}%" for process in processes)
        for task in endless:
            task.cancel()

    memory = ", ".join(f"{one.memory_info().rss / 1e6:.0f} MB" for one in gateways.values())
    print(f"added delay      {spread(tally.delays)}")
    print(f"wake candidates  {len(tally.candidates)}, answered in {spread(tally.candidates)}")
    print(f"gateways         {', '.join(theirs)} of a core; {memory}")
    print(f"this process     {ours} of a core, late by {spread(tally.lags)}")
    print(f"load average     {os.getloadavg()[0]:.1f}")
    return tally


def main() -> None:
    asked, sounds = options(), []
    if asked.candidates:
        speech = sorted((corpus_or_skip("utterances") / "utterances").glob("*.wav"))
        sounds = [to_mulaw(read_wav(path)[: 2 * RATE]).ljust(2 * RATE, b"\xff") for path in speech]
    random.seed(0)
    server.allow_many_sockets()
    with tempfile.TemporaryDirectory() as name:
        os.environ["COMPANION_DATABASE_URL"] = asked.database or f"sqlite:///{name}/companion.db"
        with closing(open_store()) as store:
            store.transact(fill, asked.units)
            with ExitStack() as stack:
                starts = (
                    start_gateway(stack, Path(name), bool(sounds)) for _ in range(asked.gateways)
                )
                tally = asyncio.run(measure(asked, store, dict(starts), sounds))
            with store.read() as db:
                turns = db.scalar(
                    select(func.count()).select_from(TurnRow).filter_by(outcome="played")
                )
                records = db.scalar(select(func.sum(TraceRun.next - TraceRun.first)))
        logs = "".join(log.read_text() for log in Path(name).glob("*.log"))
    print(f"stored           {turns} of {tally.turns} turns, {records} of {tally.records} records")
    once = sum(count == 1 for count in Counter(tally.reminded).values())
    print(f"reminders        {len(tally.reminded)} spoken; {once} of {asked.reminders} just once")
    lines = [line for line in logs.splitlines() if line.startswith("{")]
    events = Counter(one["event"] for one in map(json.loads, lines) if one["level"] != "info")
    del events["help_setting_missing"]
    print(f"warnings logged  {dict(events) or 'none'}")
