"""What a gateway's poll costs the database, by how many residents and reminders are stored."""

import random
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from sqlalchemy import insert
from sqlalchemy.orm import Session

from companion_tools.care import clock_jumps
from companion_tools.care.agenda import delivery
from companion_tools.care.agenda.policies import POLICIES
from companion_tools.care.help import calls
from companion_tools.care.notifications import outbox
from companion_tools.store import profiles
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store, open_store
from companion_tools.store.models import Base, Contact, Item, Occurrence, Resident, Unit

SIZES = (300, 0), (300, 50), (3000, 0), (3000, 50)  # residents, and daily reminders of each
POLLS = 60

Rows = dict[type[Base], list[dict[str, Any]]]


def insert_all(db: Session, rows: Rows) -> None:
    """Insert in bulk, model by model. A row's parent must have been added before it."""
    for model, values in rows.items():
        db.connection().execute(insert(model), values)


def fill(db: Session, residents: int, each: int, now: datetime) -> None:
    """Add residents whose reminders are at random times, with yesterday's not acknowledged."""
    dice, policy = random.Random(0), POLICIES["reminder"]._asdict()
    rows: Rows = defaultdict(list)
    for resident in range(1, residents + 1):
        hers = {"resident_id": resident}
        settings = {"time_zone": "Europe/London", "day_clock": True}
        rows[Resident].append({"id": resident, "name": f"R{resident}", **settings})
        rows[Unit].append({"id": f"u{resident}", "seen_at": now, **hers})
        rows[Contact].append({"name": "Sue", "url": "json://localhost", "alerts": False, **hers})
        for _ in range(each):
            due, number = now + timedelta(dice.random()), len(rows[Item]) + 1
            daily = {"at": due.time(), "first_day": due.date(), "weeks": 1, "days": [*range(7)]}
            its = {"kind": "reminder", **hers}
            rows[Item].append({"id": number, "text": "to ring Sue", **its, **daily, **policy})
            for at, state in (due, "waiting"), (due - timedelta(1), "unanswered"):
                when = {"day": at.date(), "due_at": at, "on_screen": at < now}
                rows[Occurrence].append({"item_id": number, "state": state, **its, **when})
    insert_all(db, rows)


def poll(
    store: Store, cache: profiles.ProfileCache, unit_ids: list[str], now: datetime
) -> list[delivery.Claim]:
    """Do the reading and writing of one poll, with every unit connected and idle."""
    with store.write() as db:
        outbox.claim(db, "bench")
        calls.keep_time(db, now)
        calls.under_way(db, now)
        clock_jumps.is_agreed(db, now)
        delivery.keep_time(db, now)
    with store.read() as db:
        found = cache.of_units(db, unit_ids).values()
    idle = {home.resident_id: home for home in found if home.resident_id}
    return store.transact(delivery.claim, idle, now)


def main() -> None:
    print("residents  reminders each  due a poll  median ms  worst ms")
    for residents, each in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            url, start = f"sqlite:///{folder}/companion.db", utc_now()
            unit_ids, taken, due = [f"u{n + 1}" for n in range(residents)], [], 0
            with closing(open_store(url)) as store:
                store.transact(fill, residents, each, start)
                cache = profiles.ProfileCache()
                poll(store, cache, unit_ids, start)  # as when the units connected
                for now in (start + timedelta(seconds=2 * n) for n in range(POLLS)):
                    began = time.perf_counter()
                    claims = poll(store, cache, unit_ids, now)
                    taken.append((time.perf_counter() - began) * 1000)
                    due += len(claims)
                    for claim in claims:
                        store.transact(delivery.record, claim.entry.id, "answered", now)
        print(f"{residents:9}{each:16}{due / POLLS:12.1f}{median(taken):11.0f}{max(taken):10.0f}")
