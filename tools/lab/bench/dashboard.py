"""How long the dashboard's pages take, with a made-up year of data and no expiry.

Every resident has the year's check-ins, answers and concerns. The first 100 also have its talk. An
argument gives a shorter history, in days.
"""

import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from datetime import datetime, timedelta
from datetime import time as clock
from pathlib import Path
from statistics import median

from fastapi.testclient import TestClient
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion.turn import tracing
from companion.turn.core import Core
from companion_tools.care.agenda import scheduling, spoken_messages
from companion_tools.care.help import calls
from companion_tools.dashboard import access, app
from companion_tools.dashboard.pages import timeline_link
from companion_tools.device.releases import orders
from companion_tools.gateway.server import shorten_pauses
from companion_tools.store import contacts, counts, models, operators, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store, open_store
from lab.bench.api import SCHEMES
from lab.bench.poll import Rows, insert_all

TALKERS = 100
DAYS = 365
CONVERSATIONS_A_DAY = 3
TURNS = 4
RUNS = 5
DROPS = [("mic", "PROCESSING"), ("vision", "LISTENING"), ("vision", "SPEAKING"), ("audio", "IDLE")]
ANSWERS = {"sleep": "Well", "mood": "Good", "breakfast": "Yes", "tablets": "Yes"}
TIMINGS = {"asr": [-900, -400], "llm": [-400, 300], "tts": [300, 450], "first_audio": [0, 460]}


def recorded_conversation() -> tuple[bytes, int]:
    """Return the real core's trace of one conversation, and how many ms it lasts."""
    trace, now = tracing.Trace(), 0
    core = Core(trace)

    def wait(frames: int, score: int) -> None:
        nonlocal now
        for _ in range(frames):
            now += 20
            core.step("mic", now, score)

    for name in ("online", "mic_settled", "tap"):
        core.step(name, now, 1)
    for turn in range(1, TURNS + 1):
        wait(200, 250)
        wait(150, 1)
        core.step("audio", now, 64_000, core.turn)
        core.step("end", now, turn == TURNS, core.turn)
        now += 4000
        core.step("played", now, 0, core.turn)
    return trace.read(0)[1], now


def add_units(db: Session, size: int, now: datetime) -> list[tuple[str, int]]:
    contacts.add(db, None, "Office", "json://localhost")
    homes = []
    for number in range(size):
        unit = f"unit-{number}"
        resident = residents.add(db, name=f"Resident {number}", time_zone="Europe/London").id
        units.enrol(db, unit)
        units.assign(db, unit, resident)
        units.record_presence(db, unit, "link", "1.0.0", now)
        scheduling.add_check_in(db, resident, "morning", clock(9))
        scheduling.add_reminder(db, resident, "Take your tablets", "tablets", clock(18))
        homes.append((unit, resident))
    return homes


def add_check_ins(db: Session, homes: list[tuple[str, int]], day: int, now: datetime) -> None:
    """Add a day's two check-ins each. One in forty is unanswered, and today's are open."""
    dice, at = random.Random(day), now - timedelta(days=DAYS - 1 - day)
    rows: Rows = defaultdict(list)
    stored = db.execute(select(models.Item.resident_id, models.Item.kind, models.Item.id))
    items = {(resident, kind): number for resident, kind, number in stored}
    for unit, resident in homes:
        whose = {"resident_id": resident, "day": at.date()}
        for kind in "check_in", "care_reminder":
            state = dice.choices(["answered", "unanswered"], [39, 1])[0]
            item = {"item_id": items[resident, kind], "kind": kind, "due_at": at}
            ended = {"state": state, "raised": state == "unanswered"}
            rows[models.Occurrence].append({**whose, **item, **ended})
            number, detail = day * len(items) + items[resident, kind], "has not answered"
            if state == "unanswered" and at == now:
                calls.record(db, resident, unit, "silence", str(number), at, detail)
            elif state == "unanswered":
                call = {"id": number, "resident_id": resident, "unit_id": unit}
                rows[models.Call].append({**call, "state": "closed", "changed_at": at})
                event = {"call_id": number, "at": at, "happened_at": at, "unit_id": unit}
                rows[models.CallEvent] += [
                    {**event, "key": f"{row}/{number}", "row": row, "state": led_to}
                    for row, led_to in (("silence", "noted"), ("closed", "closed"))
                ]
        for topic, choice in ANSWERS.items():
            key = f"{unit}-{day}-0"
            where = {"conversation_id": key, "turn_id": f"{key}-0", "step": topic, "topic": topic}
            what = {"question": "", "choice": choice, "wording": choice, "worrying": False}
            rows[models.Answer].append({**whose, **where, **what, "at": at})
    insert_all(db, rows)


def add_talk(db: Session, homes: list[tuple[str, int]], day: int, now: datetime) -> None:
    records, length_ms = recorded_conversation()
    size, dice = len(records) // tracing.RECORD_BYTES, random.Random(day)
    midnight = counts.hour_of(now) - timedelta(days=DAYS - day)
    prompt = [{"role": "system", "content": "Ask how they slept. " * 40}]
    rows: Rows = defaultdict(list)
    for unit, resident in homes:
        home = {"unit_id": unit, "resident_id": resident}
        for index, hour in enumerate(sorted(dice.sample(range(24), CONVERSATIONS_A_DAY))):
            key, began = f"{unit}-{day}-{index}", midnight + timedelta(hours=hour)
            ended = began + timedelta(milliseconds=length_ms)
            rows[models.ConversationRow].append(
                {**home, "id": key, "began_at": began, "began_by": "tap"}
            )
            said = {"conversation_id": key, "at": began, "heard": "Well.", "said": "I am glad."}
            rows[models.TurnRow] += [
                {**said, "id": f"{key}-{turn}", "prompt": prompt, "timings": TIMINGS}
                for turn in range(TURNS)
            ]
            first = (day * CONVERSATIONS_A_DAY + index) * size
            run = {"boot": 1, "first": first, "next": first + size, "records": records}
            times = {"first_at": began, "last_at": ended, "arrived_at": ended}
            rows[models.TraceRun].append({**home, **run, **times, "arrived_ticks": length_ms})
            counted = {"hour": began, "unit_id": unit, "counter": "dropped"}
            rows[models.Count] += [
                {**counted, "kind": kind, "state": state, "count": dice.randrange(1, 200)}
                for kind, state in DROPS
            ]
    insert_all(db, rows)


def add_broadcasts(db: Session) -> None:
    """Add a week of daily messages to everybody."""
    for day in range(7):
        spoken_messages.send(db, residents.listed(db), f"Bingo is in room {day}")


def add_releases(db: Session) -> None:
    """Add a year of monthly releases to every unit. The last is still on its way."""
    for month in range(12):
        db.execute(update(models.Order).values(state="done"))
        orders.add_release(db, f"1.{month + 1}.0", b"")
        orders.roll_out(db, f"1.{month + 1}.0", db.scalars(select(models.Unit.id)).all())


def fill(store: Store, size: int, days: int) -> None:
    now = utc_now()
    with store.write() as db:
        homes = add_units(db, size, now)
        operators.add(db, "staff", "no password")
        operators.add(db, "relative", "no password", "relative", 20)
        add_releases(db)
    for day in range(DAYS - days, DAYS):
        with store.write() as db:
            add_check_ins(db, homes, day, now)
            add_talk(db, homes[:TALKERS], day, now)
    store.transact(add_broadcasts)


def time_pages(store: Store, days: int) -> None:
    now = utc_now()
    long_ago = now - timedelta(days // 2)
    pages = {
        "today": "/",
        "fleet": "/fleet",
        "fleet, 30 days of drops": "/fleet?days=30",
        "unit": "/units/unit-20",
        "unit, 24 hours, long ago": timeline_link("unit-20", long_ago, 1440),
        "conversation": f"/conversations/unit-20-{DAYS - 1}-0",
        "residents": "/residents",
        "resident": "/residents/20",
        "messages": "/messages",
        "releases": "/releases",
        "staff": "/staff",
        "log": "/log",
        "a login": "/logins/1",
        "my account": "/account",
        "a relative's": "/family",
    }
    with store.write() as db:
        db.execute(update(models.Unit).values(seen_at=now))
        staffs, relatives = (operators.log_in(db, name, "", now) for name in ("staff", "relative"))
    print(f"{'page':34}{'median ms':>10}{'worst ms':>10}")
    with TestClient(app.create(store)) as client:
        shorten_pauses()
        for name, address in pages.items():
            client.cookies = {access.COOKIE: relatives if address == "/family" else staffs}
            taken = []
            for _ in range(RUNS):
                started = time.perf_counter()
                client.get(address, follow_redirects=False).raise_for_status()
                taken.append((time.perf_counter() - started) * 1000)
            print(f"{name:34}{median(taken):10.0f}{max(taken):10.0f}")


def main() -> None:
    days = int(sys.argv[1]) if sys.argv[1:] else DAYS
    for size in SCHEMES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "year.db"
            with closing(open_store(f"sqlite:///{path}")) as store:
                fill(store, size, days)
                print(f"{size} residents, {days} days, {path.stat().st_size >> 20} MB")
                time_pages(store, days)
