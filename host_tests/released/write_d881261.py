"""What wrote `d881261/`. It runs only inside an export of that commit: see README.md."""

import asyncio
import gzip
import os
import shlex
import shutil
from contextlib import AsyncExitStack, ExitStack
from datetime import time, timedelta
from pathlib import Path

import openpyxl
from host_tests.releases.workshop import replace
from host_tests.unit.desk import UNIT, Desk
from typer.testing import CliRunner

from companion_tools import cli, paths
from companion_tools.care import alerts, check_ins, daily_notes, scheduling
from companion_tools.care import reminders as delivering
from companion_tools.gateway import records
from companion_tools.plans.files import SHIPPED, load_plan
from companion_tools.store import (
    actions,
    help_requests,
    journal,
    operators,
    reminders,
    residents,
    schedules,
    spool,
    units,
)
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from companion_tools.store.models import HelpRequest, Order, Schedule
from host_tests.firmware.scripted_gateway import WORDS
from host_tests.gateway.rig import Rig, Unit, until, visit
from host_tests.inbox import inbox  # noqa: F401

OUT = Path("d881261").resolve()
SHEET = """\
Name,Full name,Flat,Time zone,Quiet hours,Check-in,Contact,Contact e-mail,Contact alerts
José,José O’Neill,007,Europe/London,21:00-08:00,09:30,Tom,tom@example.org,yes
Eve,Eve King,3,Europe/Dublin,,,,,
"""
ADA, BEA, DOT = 1, 2, 4


def companion(command, typed=None):
    words = shlex.split(command)
    result = CliRunner().invoke(cli.build(words[0]), words, typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def make_due(store, resident, plan="morning", words="", question="", tries=1):
    due = utc_now() - timedelta(minutes=1)
    with store.write() as db:
        at = due.astimezone(residents.get(db, resident).zone).time()
        if words:
            added = scheduling.add_reminder(db, resident, words, question, at, range(7))
        else:
            added = scheduling.add(db, resident, plan, at, range(7), tries)
        added.move_past(due - timedelta(minutes=1))


def a_day_in_a_home(desk, store, inbox):  # noqa: F811
    desk.serve()
    stages = desk.gateway._stages
    stages.asr.script = ["My daughter Zoë lives in Leeds."]
    companion("release key --key key.pem")
    desk.write_file(release_key="key.pem.pub", mic_gain=3, vad_sensitivity=6, wake=["tap"])
    unit = desk.switch_on(speed=3, step_ms=20)
    desk.deploy()
    for command in [
        "resident add Ada --notes 'Likes gardening.' --volume 5 --patience-ms 900",
        "resident add Bea --time-zone Europe/London --speech-rate 0.8 --day-clock on",
        "resident add Cyril",
        "resident add Dot --time-zone America/New_York --quiet-hours 21:00-08:00",
        "resident erase Cyril --yes",
        "resident set Ada --full-name 'Ada Byron' --flat 12B --phone '020 7946 0123'",
        f"resident assign Ada {UNIT}",
        "plan add morning",
        "resident set Ada --plan morning",
    ]:
        companion(command)
    companion("contact add Ada Tom --alerts --daily-note", inbox.url("tom"))
    companion("contact add Bea Sue", inbox.url("sue"))
    companion("contact add operators Desk", inbox.url("desk"))
    companion("contact test Ada Tom")
    companion("operator add Sam", "correct horse")
    companion("operator add Tom --role relative --resident Ada", "battery staple")
    companion("operator consent Tom yes")

    unit.wait_online()
    make_due(store, ADA)
    unit.wait_for("SPEAKING")
    unit.wait_for("LISTENING")
    stages.judge.script = ['{"done": true}']
    unit.run(500)
    unit.play(WORDS)
    unit.wait_for("SPEAKING")
    unit.wait_for("IDLE", 60_000)

    source = shutil.copytree(paths.FIRMWARE, desk.folder / "firmware")
    replace(source / "companion/__init__.py", 'VERSION = "0.2.0"', 'VERSION = "0.2.1"')
    unit.sources.append(source)
    companion(f"release build --firmware {source} --key key.pem --out .")
    companion(f"release roll-out companion-0.2.1.release {UNIT}")

    def done():
        with store.read() as db:
            return db.query(Order).one().state == "done"

    while not done():
        assert unit.now < 900_000
        unit.run(1000)
    companion(f"trace {UNIT} --export {OUT}/trace.jsonl")
    unit.internet(False)
    unit.tap(290, 20)  # the help control
    unit.run(10_000)
    code = shutil.ignore_patterns("companion", "slots", "libs", "*.py")
    shutil.copytree(desk.flash, OUT / "flash", ignore=code)
    shutil.copy(desk.file, OUT / "installer.toml")  # git ignores a unit.toml


def dots_week(store):
    """She has no unit, so all that falls due for her is missed."""
    now, week_ago = utc_now(), utc_now() - timedelta(days=7)
    with store.write() as db:
        scheduling.add(db, DOT, "morning", time(9, 30), range(6), tries=2)
        scheduling.add(db, DOT, "reminder", time(20), range(7))
        scheduling.add(db, DOT, "reminiscing", time(15), [2])
        scheduling.add_reminder(db, DOT, "Take your water tablet", "tablets", time(8), range(7))
        scheduling.add_reminder(db, DOT, "Water the plants", "done", time(11), [0, 3])
        scheduling.add_reminder(db, DOT, "The bus comes at two", "nothing", time(13), [4])
        for schedule in schedules.listed(db, DOT):
            schedule.move_past(week_ago)
        reminders.add(db, DOT, "pills", "reminder", "to take your pills", week_ago, range(7))
        reminders.add(db, DOT, "sister", "reminder", "to ring your sister", now + timedelta(30))
        for hours in range(0, 7 * 24 + 1, 6):
            check_ins.keep_time(db, week_ago + timedelta(hours=hours))
            delivering.keep_time(db, week_ago + timedelta(hours=hours))
    companion("say Dot 'The lift is out of order.' --from Sam --at 09:00")
    companion(f"resident away Dot {now + timedelta(days=3):%Y-%m-%d}")


async def talk(rig, unit, *utterances, reason="tap", ending="no_speech"):
    await unit.send("open", reason=reason)
    for words in utterances:
        await rig.say(unit, words)
    await unit.send("close", reason=ending)
    await unit.sync()


async def calls_and_reminders(rig, store, inbox):  # noqa: F811
    with store.write() as db:
        rig.token, rig.resident = units.enrol(db, "a1b2c3"), ADA
        units.assign(db, "a1b2c3", ADA)
        bea_token = units.enrol(db, "d4e5f6")
        units.assign(db, "d4e5f6", BEA)
        spare_token = units.enrol(db, "778899")
    rig.start()
    ada = await rig.connect(rests=True)
    bea = await Unit.connect(rig.gateway.url, "d4e5f6", bea_token, rests=True)
    spare = await Unit.connect(rig.gateway.url, "778899", spare_token)

    for words, question, answer in [
        ("It is time for your heart tablet", "tablets", "Not yet"),
        ("Put the bins out", "done", "Yes"),
        ("Your taxi comes at ten", "nothing", None),
    ]:
        make_due(store, BEA, words=words, question=question)
        await bea.wake()
        if answer:
            await bea.touch(answer)
        await bea.send("close", reason="no_speech")
    for ending in "dismiss", "no_speech":
        make_due(store, BEA)
        await bea.wake()
        await bea.send("close", reason=ending)
    await talk(rig, ada, "Remind me every Tuesday at four to ring my sister.")
    with store.write() as db:
        reminders.add(db, ADA, "egg", "timer", "", utc_now())
    await ada.wake()
    await ada.touch("OK")
    await ada.send("close", reason="goodbye")
    with store.write() as db:
        reminders.send(
            db, [residents.get(db, ADA)], "I will come on Sunday.", "Tom", relative="Tom"
        )
    await ada.wake()
    await ada.send("close", reason="no_speech")

    await talk(rig, bea, "I feel very dizzy.", "No.")
    await talk(rig, bea, "I feel very dizzy.", ending="muted")
    await talk(rig, bea, "Help!", "I'm all right, it was a mistake.")
    with store.write() as db:
        [alert] = db.query(HelpRequest).filter_by(kind="alert")
        help_requests.close(db, alert.unit_id, alert.id)
    await talk(rig, bea, "I want to die.", "No.")
    await spare.send("help", id=5)
    await spare.expect("help_ack")
    inbox.broken.add("desk")
    await ada.send("help", id=7)
    await ada.expect("help_ack")
    await talk(rig, ada, "I've fallen.")
    inbox.broken.clear()
    for to, answer in ("desk", "cannot"), ("tom", "going"):
        await visit(rig.gateway, await until(lambda to=to: of_help(inbox, to)), "POST", answer)
    for unit in ada, bea, spare:
        await unit.socket.close()
    await rig.stop()


def of_help(inbox, to):  # noqa: F811
    urgent = [m for m in inbox.messages if (m["to"], m["title"]) == (to, "Ada Byron needs help")]
    return urgent and urgent[-1]


async def an_outage(rig, store, monkeypatch, inbox):  # noqa: F811
    def away(*_):
        raise OSError("the database is away")

    with store.write() as db:
        for name in "Flo", "Gil", "Hal":
            units.enrol(db, name)
            units.assign(db, name, residents.add(db, name=name).id)
    rig.start(offer_s=600)
    fleet = []
    for resident, name in enumerate(["Flo", "Gil", "Hal"], 5):
        with store.write() as db:
            token = units.enrol(db, name)
        fleet.append(unit := await Unit.connect(rig.gateway.url, name, token, rests=True))
        if name == "Hal":
            companion("say Hal 'Tea is at four.'")
        else:
            make_due(store, resident)
        await unit.expect("check_in")
    flo, gil, hal = fleet
    await flo.send("open", reason="check_in")
    await flo.send("check_in", turn=flo.next_turn())
    await flo.answer()
    monkeypatch.setattr(journal.Journal, "_apply", away)
    await gil.socket.close()
    await flo.touch("Badly")
    await hal.send("open", reason="check_in")
    await hal.send("check_in", turn=hal.next_turn())
    await hal.answer()
    await hal.touch("OK")
    for words in "I like marmalade.", "Forget that.", "My son Tom keeps bees.", "Louder.", "Help!":
        await rig.say(flo, words)
    await visit(rig.gateway, inbox.messages[-1], "POST", "going")
    await flo.send("close", reason="no_speech")
    await asyncio.sleep(1)
    # These need a database that fails at just the wrong moment, so they are written directly.
    write, now = rig.gateway.gateway.services.journal.write, utc_now().timestamp()
    fields = {"kind": "reminder", "text": "to feed the cat", "due_at": now + 86_400, "days": [1]}
    write(records.reminder, resident_id=5, series="cat", **fields)
    write(records.reminder_cancelled, series="sister")
    write(records.late_answer, resident_id=BEA, plan="morning", conversation_id="late", at=now)
    write(records.help_redated, unit_id="778899", key="5", received_at=spare_call(store), by_s=120)
    for unit in flo, hal:
        await unit.socket.close()
    await rig.stop()


def spare_call(store):
    with store.read() as db:
        return help_requests.find(db, "778899", "5").received_at.timestamp()


async def test_write(tmp_path, capsys, monkeypatch, inbox):  # noqa: F811
    OUT.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    store = open_store()
    with ExitStack() as stack:
        desk = Desk(stack, tmp_path, os.environ["COMPANION_DATABASE_URL"], capsys)
        a_day_in_a_home(desk, store, inbox)
    Path("change.toml").write_text("mic_gain = 4")
    companion(f"release configure change.toml {UNIT}")
    dots_week(store)
    async with AsyncExitStack() as stack:
        await calls_and_reminders(Rig(stack, tmp_path), store, inbox)
    delivering.report(store, utc_now())
    daily_notes.send_due(store, utc_now())
    with store.write() as db:
        db.get(alerts.Upkeep, 1).since -= timedelta(hours=1)
        units.get(db, UNIT).seen_at -= timedelta(minutes=20)
        operators.log_in(db, "Sam", "127.0.0.1", utc_now())
        operators.may_try(db, "Sam", "127.0.0.1", utc_now())
        actions.note(db, "Sam", ADA, "read a conversation")
        assert db.query(Schedule).count() == 12
    alerts.send_due(store, utc_now())
    companion(f"resident export Ada --out {OUT}/export.json")

    async with AsyncExitStack() as stack:
        rig = Rig(stack, tmp_path)
        rig.token = "unused"
        await an_outage(rig, store, monkeypatch, inbox)
    shutil.copytree("spool", OUT / "spool")
    missing = set(records.OPERATIONS) - {entry.operation for entry in spool.load(OUT / "spool")}
    assert missing == {"help_request", "check_in"}  # which only earlier formats have
    companion("backup backup.db")
    store.close()
    assert not Path("companion.db-wal").exists()
    for name in "companion.db", "backup.db":
        (OUT / f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))

    for name in "morning", "reminder", "reminiscing":
        plan = Path(shutil.copy(SHIPPED / f"{name}.yaml", OUT))
        plan.with_suffix(".json").write_text(load_plan(plan).model_dump_json() + "\n")
    shutil.copy(SHIPPED / "scripts/morning.yaml", OUT / "script.yaml")
    shutil.copy(paths.FIRMWARE / "companion/hearing/hello_robin.wake", OUT / "name.wake")
    (OUT / "residents.csv").write_text(SHEET)
    book = openpyxl.Workbook()
    for line in SHEET.splitlines():
        book.active.append(line.split(","))
    book.save(OUT / "residents.xlsx")
