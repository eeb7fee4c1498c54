"""A small fleet in which each resident has a different trouble. Ada was cut off an hour ago."""

import random
from datetime import time, timedelta

from argon2 import PasswordHasher

from companion.turn.core import Core
from companion.turn.tracing import Trace
from companion_tools.care.agenda import scheduling
from companion_tools.store import contacts, conversations, memories, operators, traces, units
from companion_tools.store.columns import utc_now
from host_tests.care.homes import check_in, claim, happens, move_in

PASSWORD = "correct horse"
QUICK_HASHER = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
HOUR = timedelta(hours=1)
TALKED_AT = utc_now().replace(microsecond=0) - HOUR
UNITS = {"Ada": "a1", "Bert": "b2", "Cyril": "c3", "Dot": "d4", "Edie": "e5", "Flo": "f6"}
TURNS = [
    ("I slept, well, let me think", "I am glad that you slept well!", "sleep", "not_done"),
    ("No, badly. My hip kept me up.", "I am sorry. Have you had breakfast?", "sleep", "done"),
    ("Porridge and a cup of tea.", "Lovely. Goodbye for now, Ada.", "breakfast", "done"),
]


def recorded_talk(pause_frames=105):
    """What the real core traces. In the first turn the resident goes on after a long pause."""
    trace, now = Trace(), 0
    core = Core(trace)
    core.configure(now, 2000, 128, ["tap"], False)

    def hear(frames, score):
        nonlocal now
        for _ in range(frames):
            now += 20
            core.step("mic", now, score)

    for name in ("online", "mic_settled", "tap"):
        core.step(name, now, 1)
    for turn in range(len(TURNS)):
        hear(120, 250)
        if turn == 0:
            hear(pause_frames, 1)
            hear(30, 250)
        while core.state == "LISTENING":
            hear(1, 1)
        hear(25, 1)
        core.step("audio", now, 48_000, core.turn)
        core.step("end", now, turn == len(TURNS) - 1, core.turn)
        core.step("vision", now + 900)
        now += 3000
        core.step("played", now, 0, core.turn)
    return trace.read(0)[1], now


def populate(db):
    now = utc_now()
    operators.add(db, "Sam", QUICK_HASHER.hash(PASSWORD))
    ids = {name: move_in(db, name, unit, time_zone="UTC") for name, unit in UNITS.items()}
    units.enrol(db, "spare")
    troubles = {
        "a1": {"cut_off": 4},
        "c3": {"state": "PROCESSING", "state_ms": 600_000, "mains": False},
        "d4": {"muted": True, "mic": {"restarts": 3}},
        "f6": {"state": "LISTENING", "state_ms": 4000},
    }
    for unit in UNITS.values():
        seen = now - 3 * HOUR if unit == "b2" else now
        units.record_presence(db, unit, "link", "0.1.0", seen)
        _report(db, unit, seen, troubles.get(unit, {}), hours=20 if unit == "a1" else 1)
    happens(db, "e5", now - HOUR / 10)
    check_in(db, ids["Dot"], (now - 2 * HOUR).time(), now - 3 * HOUR)
    claim(db, [], now)

    scheduling.add_check_in(db, ids["Ada"], "morning", time(9, 30), days=[0, 1, 2, 3, 4])
    contacts.add(db, ids["Ada"], "Tom", "ntfys://s3cret", alerts=True).tested_at = now
    memories.add(db, ids["Ada"], "Her daughter visits on Sundays.")
    _talk(db)


def _report(db, unit, seen, trouble, hours):
    dice, mic, vision = random.Random(unit), 0, 0
    for hour in reversed(range(hours)):
        mic, vision = mic + dice.randrange(200), vision + dice.randrange(3)
        dropped = {"mic": {"PROCESSING": mic, "IDLE": 987_654}, "vision": {"SPEAKING": vision}}
        status = {"state": "IDLE", "boot": 1, "dropped": dropped, "link": {"rssi": -61}, **trouble}
        units.record_status(db, unit, status, seen - hour * HOUR)


def _talk(db):
    records, length_ms = recorded_talk()
    ended = TALKED_AT + timedelta(milliseconds=length_ms)
    traces.append(db, "a1", 1, 0, length_ms, records, ended)
    conversations.begin(db, "c1", "a1", "tap", "morning", TALKED_AT)
    steps = ["sleep", "breakfast"]
    conversations.change(db, "c1", ended_at=ended, ended_by="goodbye", finished=steps)
    for number, (heard, said, step, verdict) in enumerate(TURNS):
        late = 300 * number
        conversations.save_turn(
            db,
            "c1",
            f"t{number}",
            at=TALKED_AT + timedelta(seconds=4 + 8 * number),
            heard=heard,
            said=said,
            step=step,
            verdict=verdict,
            outcome="played",
            prompt=[
                {"role": "system", "content": f"You are Robin.\nAsk about {step}."},
                {"role": "user", "content": heard},
            ],
            timings={
                "asr": (-900, -450),
                "llm": (-450, 100 + late),
                "tts": (100 + late, 260 + late),
                "first_audio": (0, 270 + late),
                "judge": (0, 640),
            },
        )
