"""What wrote `e7ee194/`. It runs only inside an export of that commit: see README.md."""

import asyncio
import gzip
import os
import shlex
import shutil
from contextlib import AsyncExitStack, ExitStack
from datetime import timedelta
from pathlib import Path

from host_tests.releases.workshop import replace
from host_tests.unit.desk import UNIT, Desk
from typer.testing import CliRunner

from companion_tools import cli, paths
from companion_tools.care import alerts
from companion_tools.gateway import journal, records, spool
from companion_tools.plans.files import SHIPPED, load_plan
from companion_tools.store import operators, schedules, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from companion_tools.store.models import Order
from host_tests.firmware.scripted_gateway import WORDS
from host_tests.gateway.rig import Rig
from host_tests.inbox import inbox  # noqa: F401

OUT = Path("e7ee194").resolve()


def companion(command, typed=None):
    words = shlex.split(command)
    result = CliRunner().invoke(cli.build(words[0]), words, typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def make_due(store, resident=1):
    due = utc_now() - timedelta(minutes=1)
    with store.write() as db:
        schedules.add(db, resident, "morning", due.time(), now=due - timedelta(minutes=1))


def a_day_in_a_home(desk, store, contact):
    desk.serve()
    stages = desk.gateway._stages
    stages.asr.script = ["My daughter Zoë lives in Leeds."]
    companion("release key --key key.pem")
    desk.write_file(release_key="key.pem.pub", mic_gain=3, vad_sensitivity=6, wake=["tap"])
    unit = desk.switch_on(speed=3, step_ms=20)
    desk.deploy()
    for command in [
        "resident add Ada --notes 'Likes gardening.' --volume 5 --patience-ms 900",
        "resident add Bea --time-zone Europe/London --quiet-hours 21:00-08:00 --speech-rate 0.8",
        "resident add Cyril",
        "resident erase Cyril --yes",
        f"resident assign Ada {UNIT}",
        "plan add morning",
        "resident set Ada --plan morning",
        "schedule add Bea morning 09:30 --days mon-sat",
    ]:
        companion(command)
    companion("contact add Ada Tom --alerts", contact)
    companion("contact add operators Desk", contact)
    companion("contact test Ada Tom")
    companion("operator add Sam", "correct horse")

    unit.wait_online()
    make_due(store)
    unit.wait_for("SPEAKING")
    unit.wait_for("LISTENING")
    stages.judge.script = ['{"done": true}']
    unit.run(500)
    unit.play(WORDS)
    unit.wait_for("SPEAKING")
    unit.wait_for("IDLE", 60_000)
    unit.tap(290, 20)  # the help control
    unit.wait_for("SPEAKING")
    unit.wait_for("IDLE", 60_000)

    source = shutil.copytree(paths.FIRMWARE, desk.folder / "firmware")
    replace(source / "companion/__init__.py", 'VERSION = "0.1.0"', 'VERSION = "0.1.1"')
    unit.sources.append(source)
    companion(f"release build --firmware {source} --key key.pem --out .")
    companion(f"release roll-out companion-0.1.1.release {UNIT}")

    def done():
        with store.read() as db:
            return db.query(Order).one().state == "done"

    while not done():
        assert unit.now < 600_000
        unit.run(1000)
    companion(f"trace {UNIT} --export {OUT}/trace.jsonl")
    unit.internet(False)
    unit.tap(290, 20)
    unit.run(10_000)
    code = shutil.ignore_patterns("companion", "slots", "libs", "*.py")
    shutil.copytree(desk.flash, OUT / "flash", ignore=code)
    shutil.copy(desk.file, OUT / "installer.toml")  # git ignores a unit.toml


async def an_outage(rig, store, monkeypatch):
    def away(*_):
        raise OSError("the database is away")

    with store.write() as db:
        rig.token, rig.resident = units.enrol(db, "a1b2c3"), 1
        units.assign(db, "a1b2c3", 1)
        units.enrol(db, "d4e5f6")
        units.assign(db, "d4e5f6", 2)
    rig.start(offer_s=600)
    unit, unanswering = await rig.connect(), await rig.connect("d4e5f6")
    for resident, theirs in enumerate([unit, unanswering], 1):
        make_due(store, resident)
        await theirs.expect("check_in")
    monkeypatch.setattr(journal.Journal, "_apply", away)
    await unanswering.socket.close()
    await unit.send("open", reason="check_in")
    await unit.send("check_in", turn=unit.next_turn())
    await unit.answer()
    for words in (
        "I like marmalade.",
        "Forget that.",
        "My son Tom keeps bees.",
        "Louder.",
        "Help!",
    ):
        await rig.say(unit, words)
    await unit.send("close", reason="no_speech")
    await asyncio.sleep(1)
    await unit.socket.close()
    await rig.stop()


async def test_write(tmp_path, capsys, monkeypatch, inbox):  # noqa: F811
    OUT.mkdir()
    monkeypatch.chdir(tmp_path)
    store = open_store()
    with ExitStack() as stack:
        desk = Desk(stack, tmp_path, os.environ["COMPANION_DATABASE_URL"], capsys)
        a_day_in_a_home(desk, store, inbox.url("tom"))
    Path("change.toml").write_text("mic_gain = 4")
    companion(f"release configure change.toml {UNIT}")
    alerts.send_due(store, utc_now() + timedelta(minutes=20))
    with store.write() as db:
        operators.log_in(db, "Sam", "127.0.0.1", utc_now())
        operators.may_try(db, "Sam", "127.0.0.1", utc_now())

    async with AsyncExitStack() as stack:
        await an_outage(Rig(stack, tmp_path), store, monkeypatch)
    shutil.copytree("spool", OUT / "spool")
    assert {entry.operation for entry in spool.load(OUT / "spool")} == set(records.OPERATIONS)
    store.close()
    assert not Path("companion.db-wal").exists()
    (OUT / "companion.db.gz").write_bytes(gzip.compress(Path("companion.db").read_bytes()))

    for name in ("morning", "reminder"):
        plan = Path(shutil.copy(SHIPPED / f"{name}.yaml", OUT))
        plan.with_suffix(".json").write_text(load_plan(plan).model_dump_json() + "\n")
    shutil.copy(SHIPPED / "scripts/morning.yaml", OUT / "script.yaml")
