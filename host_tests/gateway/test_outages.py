import errno
import os
import sqlite3
import threading

import pytest
from sqlalchemy import event
from websockets.exceptions import ConnectionClosed

from companion_tools.gateway import records
from companion_tools.language.en import help_lines, lines
from companion_tools.store.models import Memory, Resident, TurnRow
from host_tests.gateway.rig import PLAN, until
from lab.scripted_unit import ScriptedUnit

pytestmark = pytest.mark.slow


class Database:
    """Breaks the gateway's database, as its driver would report it."""

    def __init__(self, rig):
        self.error = None
        self.answering = threading.Event()
        self.answering.set()
        self.journal = rig.gateway.gateway.services.journal
        event.listen(rig.gateway.store.engine, "do_execute", self._execute)

    def _execute(self, *_):
        self.answering.wait()
        if self.error:
            raise sqlite3.OperationalError(self.error)

    async def fail(self, unit, error="unable to open database file"):
        self.error = error
        await unit.send("status", status={})
        await until(lambda: self.journal.failing)

    async def recover(self):
        self.error = None
        await until(lambda: not self.journal.failing)


def spooled(rig):
    return "".join(path.read_text() for path in rig.spool.glob("*.json"))


async def test_a_plan_goes_on_through_an_outage_and_no_turn_is_lost(rig):
    rig.start(PLAN)
    unit = await rig.tap()
    await rig.say(unit, "Good morning.", "How did you sleep?")
    database = Database(rig)
    await database.fail(unit)

    rig.verdict(True)
    answer = await rig.say(unit, "Well. I love my bed.", "I am glad that you slept so well.")
    assert answer.said.startswith(f"{lines.NO_NOTES} I am glad")
    while unit.latest("display")["title"] != "Tablets":  # it may have come during the reply
        await unit.expect("display")
    await unit.send("close", reason="dismiss")
    await unit.send("open", reason="tap")
    assert "Have you taken your tablets?" in (await rig.say(unit, "Hello?")).said
    assert lines.NO_NOTES not in (await rig.say(unit, "Pardon?")).said

    await database.recover()
    await unit.sync()
    heard = ["Good morning.", "Well. I love my bed.", "Hello?", "Pardon?"]
    assert [(turn.heard, turn.outcome) for turn in rig.rows(TurnRow, TurnRow.at)] == [
        (words, "played") for words in heard
    ]
    assert [memory.text for memory in rig.rows(Memory)] == ["I love my bed."]
    await until(lambda: not list(rig.spool.glob("*")))


async def test_turns_survive_a_restart_in_the_middle_of_an_outage(rig):
    unit = await rig.tap()
    await Database(rig).fail(unit)
    await rig.say(unit, "Are you there?", "I am.")
    await until(lambda: "I am." in spooled(rig))
    await rig.stop()
    assert rig.spool.stat().st_mode & 0o077 == 0
    (rig.spool / "damaged.json").write_text("{")
    assert rig.start().turns() == [
        {"heard": "Are you there?", "said": f"{lines.NO_NOTES} I am.", "step": None}
    ]


async def test_with_a_full_disk_turns_wait_in_memory(rig, monkeypatch, capfd):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    unit = await rig.tap()
    database = Database(rig)
    monkeypatch.setattr(os, "fsync", no_space)
    await database.fail(unit, "database or disk is full")
    assert (await rig.say(unit, "Are you there?")).said.startswith(lines.NO_NOTES)
    await until(lambda: "No space left on device" in capfd.readouterr().err)
    await database.recover()
    assert [turn["heard"] for turn in rig.gateway.turns()] == ["Are you there?"]


async def test_a_database_that_hangs_delays_no_reply_and_no_help_for_long(rig, inbox):
    rig.start(recall_s=0.05)
    rig.add_contact(inbox)
    unit = await rig.connect()
    database = Database(rig)
    database.answering.clear()
    try:
        assert (await rig.say(unit, "Are you there?")).said == "Here is something."
        assert (await rig.say(unit, "Help!")).said == help_lines.status("told", ["Sue"])
        await until(lambda: "Are you there?" in spooled(rig))
    finally:
        database.answering.set()
    assert rig.told() == ["Sue"]
    assert len(inbox.messages) == 1


async def test_help_works_in_an_outage_even_after_a_reconnect(rig, inbox):
    rig.add_contact(inbox)
    inbox.broken.add("sue")
    stranger = rig.gateway.enrol("unseen")
    database = Database(rig)
    await database.fail(await rig.connect())

    unit = await rig.connect()
    await unit.send("help", id=5, turn=unit.next_turn())
    assert (await unit.answer()).said == help_lines.status("unreached")
    assert "help_ack" not in [message["type"] for message in unit.received]
    inbox.broken.clear()
    await unit.expect("help_ack")
    assert len(inbox.messages) == 1
    with pytest.raises(ConnectionClosed, match=r"4429.*database"):
        await ScriptedUnit.connect(rig.gateway.url, "unseen", stranger)

    await database.recover()
    assert rig.told() == ["Sue"]


async def test_a_resident_erased_in_mid_conversation_leaves_nothing_and_blocks_nothing(rig):
    rig.start(poll_s=60)
    unit = await rig.tap()
    await rig.say(unit, "Hello.")
    await unit.sync()
    rig.rows(TurnRow)
    rig.change(lambda db: db.delete(db.get(Resident, rig.resident)))
    await rig.say(unit, "I love roses.")
    await unit.sync()
    assert rig.rows(TurnRow) == rig.rows(Memory) == []
    await rig.say(await rig.tap(), "Who is there?")
    assert [turn["heard"] for turn in rig.gateway.turns()] == ["Who is there?"]


def test_the_names_in_spool_files_are_those_of_their_operations():
    assert all(name == operation.__name__ for name, operation in records.OPERATIONS.items())
