"""Plays the clips to the firmware and `companion serve`. The unit's speaker stops the clock."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from companion_tools.language.understanding import PATIENCE_MS
from companion_tools.plans.files import load_plan, shipped_plans
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.store import plans, residents, units
from companion_tools.store.database import open_store
from lab.bench.peers.clips import TAKES, Clip, Replies
from lab.bench.peers.providers import Providers, serving

_STOP = 40, 220  # on the screen
_GIVE_UP_MS = 6000
_TURNS_A_CHAT = 8  # well under a conversation's limit


def replies(clips: Sequence[Clip], delays: str) -> list[Replies]:
    plan = _breakfasts(len(clips)) if clips[0].row in TAKES else ""
    return list(_talk(clips, Providers(delays), plan))


def _breakfasts(count: int) -> str:
    """Return the shipped morning plan, with its question about breakfast as every step."""
    plan = load_plan(shipped_plans()["morning"]).model_dump(mode="json", exclude_defaults=True)
    step = next(step for step in plan["steps"] if step["id"] == "breakfast")
    steps = [step | {"id": f"meal{at}", "record": f"meal {at}"} for at in range(count + 1)]
    return json.dumps(plan | {"name": "meals", "steps": steps, "welfare": False})


def _talk(clips: Sequence[Clip], providers: Providers, plan: str) -> Iterator[Replies]:
    with tempfile.TemporaryDirectory() as folder:
        database = f"sqlite:///{folder}/companion.db"
        token, env = _enrol(database, plan), {"COMPANION_DATABASE_URL": database}
        for role in providers.delays:
            env[f"COMPANION_{role.upper()}_URL"] = f"{providers.url}/{role}/v1"
        command = str(Path(sys.executable).with_name("companion")), "serve", "--port"
        with (
            serving(*command, env=env) as url,
            VirtualUnit(settings={"gateway": url, "token": token}) as unit,
        ):
            unit.wait_online()
            unit.run(10_000)  # while the gateway loads its scorer of wake phrases
            _turn(unit, providers, Clip("", clips[0].samples, {clips[0].end_ms: "Hello."}))
            for at, clip in enumerate(clips, 1):
                if not plan and at % _TURNS_A_CHAT == 0:
                    unit.tap(*_STOP)
                    unit.run(1500)
                yield _turn(unit, providers, clip)


def _enrol(database: str, plan: str) -> str:
    """Return the token of a unit whose resident has the default patience, which is not learnt."""
    with closing(open_store(database)) as store, store.write() as db:
        if plan:
            plans.save(db, "meals", plan)
        token, its_plan = units.enrol(db, Parameters.unique_id), "meals" if plan else None
        resident = residents.add(
            db, name="Ada", time_zone="UTC", patience_ms=PATIENCE_MS, plan=its_plan
        )
        units.assign(db, Parameters.unique_id, resident.id)
    return token


def _turn(unit: VirtualUnit, providers: Providers, clip: Clip) -> Replies:
    if unit.state == "IDLE":
        unit.tap()
    unit.wait_for("LISTENING")
    unit.run(400)
    start = unit.now
    providers.play(clip, lambda: unit.now - start)
    unit.play(clip.samples, wait=False)
    unit.run(clip.end_ms)
    unit.wait_until(
        lambda: unit.state == "SPEAKING" or unit.now > start + clip.end_ms + _GIVE_UP_MS
    )
    unit.wait_until(lambda: unit.state != "SPEAKING")
    report = unit.report(start)
    last_syllable = report["board"]["played"][0]["start"] + clip.end_ms
    sounds = [span["start"] for span in report["board"]["speaker"]]
    begun = [move["ts"] for move in report["transitions"] if move["reason"] == "tts_start"]
    return [next(ms for ms in sounds if ms >= at) - last_syllable for at in begun]
