"""What "Forget that" erases, and what stays."""

import json

import pytest
from sqlalchemy import select

from companion_tools.gateway import records
from companion_tools.language.en import lines
from companion_tools.plans.files import shipped_plans
from companion_tools.store import memories, units
from companion_tools.store.models import Answer, Base, Item, Memory, TurnRow
from host_tests.gateway.rig import PLAN, UNIT, Llm, until
from host_tests.gateway.test_outages import Database, spooled

pytestmark = pytest.mark.slow

SECRET, ECHO = "My son is in prison.", "Prison must be hard."


async def reopen(unit):
    await unit.send("close", reason="no_speech")
    await unit.send("open", reason="tap")


async def forget(rig, unit):
    assert (await rig.say(unit, "Forget that.")).said.endswith(lines.FORGOTTEN)


def stored(rig):
    """All that the database holds."""
    rig.gateway.turns()
    with rig.gateway.store.read() as db:
        return str([db.execute(select(t)).all() for t in Base.metadata.tables.values()]).lower()


def heard(rig):
    return [turn["heard"] for turn in rig.gateway.turns()]


@pytest.mark.parametrize("later", [False, True], ids=["at once", "in the next conversation"])
async def test_the_words_are_nowhere_and_an_earlier_talk_stays(rig, later):
    rig.start(PLAN)
    unit = await rig.tap()
    await rig.say(unit, "I love roses.")
    await reopen(unit)
    await rig.say(unit, SECRET, ECHO)
    await rig.say(unit, "It is raining.", "It does rain on a prison.")
    if later:
        await reopen(unit)
        await unit.send("check_in", turn=unit.next_turn())
        await unit.answer()
    await rig.say(unit, "Pardon?")
    assert "prison" in stored(rig)
    await forget(rig, unit)
    await rig.say(unit, "Hello.", "Hello.")
    assert "prison" not in stored(rig) + rig.llm.prompt.lower()
    assert [words for words in heard(rig) if words] == ["I love roses.", "Forget that.", "Hello."]
    assert [memory.text for memory in rig.rows(Memory)] == ["I love roses."]


async def test_saying_it_twice_or_replaying_it_erases_no_earlier_talk(rig):
    unit = await rig.tap()
    await rig.say(unit, "I love roses.")
    await reopen(unit)
    await rig.say(unit, SECRET)
    for _ in range(2):
        await forget(rig, unit)
    at = rig.rows(TurnRow, TurnRow.at)[-1].at.timestamp()
    rig.change(records.forget, rig.resident, at)
    rig.change(records.erase_turns, rig.resident, UNIT, at)
    assert (heard(rig)[0], len(rig.rows(Memory))) == ("I love roses.", 1)


async def test_a_late_write_does_not_bring_an_erased_turn_back(rig):
    unit = await rig.tap()
    await rig.say(unit, SECRET)
    await forget(rig, unit)
    row = rig.rows(TurnRow, TurnRow.at)[0]
    rig.change(records.turn, row.conversation_id, row.id, row.at.timestamp(), heard=SECRET)
    assert "prison" not in stored(rig)


async def test_a_memory_that_she_repeated_goes_but_a_carers_stays(rig):
    unit = await rig.tap()
    rig.change(memories.add, rig.resident, "I love roses.")
    for _ in range(2):
        await reopen(unit)
        await rig.say(unit, f"I love roses. {SECRET}")
    await forget(rig, unit)
    assert [memory.text for memory in rig.rows(Memory)] == ["I love roses."]


async def test_concerns_answers_reminders_and_sent_messages_stay(rig, inbox):
    rig.start(shipped_plans()["morning"].read_text())
    rig.add_contact(inbox)
    unit = await rig.tap()
    said = ["Good morning.", "Badly. We visited the prison museum.", "Tell Sue I am fine.", "Yes."]
    trouble = ["My husband is not breathing.", "No."]
    for words in *said, "Set a timer for ten minutes.", *trouble:
        await rig.say(unit, words)
    events = rig.events()
    await forget(rig, unit)
    assert heard(rig) == [""] * 5 + [*trouble, "Forget that."]
    assert "prison" not in stored(rig) and "i am fine" in stored(rig)
    assert [one.choice for one in rig.rows(Answer)] == ["Badly"]
    assert (rig.events(), len(rig.rows(Item))) == (events, 1) and "declined" in events


async def test_words_that_only_the_second_opinion_found_worrying_stay(rig, inbox):
    rig.opinion = Llm(json.dumps({"trouble": "emergency"}), json.dumps({"trouble": "none"}))
    rig.add_contact(inbox)
    unit = await rig.tap()
    await rig.say(unit, "The wallpaper has gone purple.")
    await until(rig.events)
    for words in "Hello.", "No.":
        await rig.say(unit, words)
    await forget(rig, unit)
    assert heard(rig)[0] == "The wallpaper has gone purple."


async def test_a_reminder_that_was_spoken_since_stays_in_the_transcript(rig):
    unit = await rig.tap()
    await rig.say(unit, SECRET)
    await unit.send("close", reason="no_speech")
    rig.make_due("name: morning\nsteps: [{id: a, say: It is time for your tablets.}]")
    await unit.wake()
    await reopen(unit)
    await forget(rig, unit)
    assert "prison" not in stored(rig) and "time for your tablets" in rig.gateway.turns()[1]["said"]


async def test_another_residents_talk_stays_and_a_unit_with_no_resident_forgets_too(rig):
    unit = await rig.tap()
    await rig.say(unit, "I love roses.")
    await unit.send("close", reason="no_speech")
    await unit.sync()
    rig.change(units.assign, UNIT, None)
    unit = await rig.tap()
    await rig.say(unit, SECRET)
    await forget(rig, unit)
    assert heard(rig) == ["I love roses.", "", "Forget that."]


async def test_while_the_database_is_down_the_spool_loses_the_words(rig):
    unit = await rig.tap()
    await rig.say(unit, SECRET)
    await reopen(unit)
    await rig.say(unit, "My son is a vicar.")
    await unit.sync()
    rig.gateway.turns()
    database = Database(rig)
    await database.fail(unit)
    await rig.say(unit, SECRET, ECHO)
    await until(lambda: ECHO in spooled(rig))
    await forget(rig, unit)
    await until(lambda: "erase_turns" in spooled(rig))
    assert "my son" not in spooled(rig).lower() and "prison" not in spooled(rig).lower()
    await database.recover()
    assert "vicar" not in stored(rig) and rig.rows(Memory) == []
    assert heard(rig) == [SECRET, "", "", "Forget that."]
