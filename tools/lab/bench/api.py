"""How long the API's lists and the CSV of answers take, in a small scheme and a large one.

Every resident gives four answers a day for as long as they are kept, and has a concern a month.
"""

import tempfile
import time
from collections import defaultdict
from contextlib import closing
from datetime import timedelta
from statistics import median

import psutil
from fastapi.testclient import TestClient

from companion_tools import logs
from companion_tools.api import app, lists
from companion_tools.care.records import answer_export, retention
from companion_tools.gateway.server import shorten_pauses
from companion_tools.store import api_tokens, models
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store, open_store
from lab.bench.poll import Rows, insert_all

SCHEMES = 30, 3000
TOPICS = "sleep", "mood", "breakfast", "tablets"
RUNS = 5


def fill(store: Store, size: int) -> None:
    homes = [{"resident_id": number, "unit_id": f"unit-{number}"} for number in range(1, size + 1)]
    rows: Rows = defaultdict(list)
    for number, unit in (home.values() for home in homes):
        rows[models.Resident].append({"id": number, "name": "Ada", "time_zone": "Europe/London"})
        rows[models.Unit].append({"id": unit, "resident_id": number})
    for day in range(retention.HISTORY.days):
        at = utc_now() - retention.HISTORY + timedelta(day + 1)
        for index, home in enumerate(homes):
            key, number = f"{home['unit_id']}-{day}", day * size + index + 1
            said = {"conversation_id": key, "turn_id": key, "at": at, "day": at.date()}
            what = {"question": "How was it?", "choice": "Good", "wording": "", "worrying": False}
            rows[models.Answer] += [
                {**home, **said, **what, "step": topic, "topic": topic} for topic in TOPICS
            ]
            if (day + index) % 30 == 0:
                rows[models.Call].append(
                    {**home, "id": number, "state": "closed", "changed_at": at}
                )
                event = {"call_id": number, "at": at, "happened_at": at, "state": "noted"}
                rows[models.CallEvent] += [
                    {**event, "key": f"{row}/{number}", "row": row} for row in ("silence", "closed")
                ]
        store.transact(insert_all, rows)
        rows = defaultdict(list)


def time_lists(store: Store) -> None:
    """Read each list to its end in the largest pages, and then poll it with nothing new."""
    token = store.transact(api_tokens.add, "bench", own_words=True)
    app.REQUESTS_A_MINUTE = 1 << 30
    with TestClient(app.create(store), headers={"Authorization": f"Bearer {token}"}) as client:
        shorten_pauses()
        for name in app.LISTS:
            address, cursor = f"{app.PATH}/{name}?limit={lists.MAX_ITEMS}&cursor=", ""
            pages: list[float] = []
            polls: list[float] = []
            items, more = 0, True
            while len(polls) < RUNS:
                started = time.perf_counter()
                response = client.get(address + cursor)
                (pages if more else polls).append((time.perf_counter() - started) * 1000)
                page = response.raise_for_status().json()
                cursor, more, items = page["cursor"], page["more"], items + len(page["items"])
            print(
                f"{name:10}{items:10,} items in {sum(pages) / 1000:5.1f} s; a page: median"
                f" {median(pages):.0f} ms, worst {max(pages):.0f}; no news: {median(polls):.0f} ms"
            )


def time_csv(store: Store) -> None:
    week, process = utc_now().date() - timedelta(6), psutil.Process()
    exports = {"one resident": (1, None), "a week": (None, week), "all": (None, None)}
    for name, (resident_id, since) in exports.items():
        started, size = time.perf_counter(), 0
        before = most = process.memory_info().rss
        for part in answer_export.as_csv(store, resident_id, since):
            size, most = size + len(part), max(most, process.memory_info().rss)
        print(
            f"CSV, {name:13}{size / 1e6:6.1f} MB in {time.perf_counter() - started:6.2f} s;"
            f" memory grew by {(most - before) / 1e6:.0f} MB"
        )


def main() -> None:
    logs.configure("warning")
    for size in SCHEMES:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(open_store(f"sqlite:///{folder}/scheme.db")) as store,
        ):
            fill(store, size)
            print(f"{size} residents, {retention.HISTORY.days} days")
            time_lists(store)
            time_csv(store)
