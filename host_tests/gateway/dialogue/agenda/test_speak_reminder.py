"""Reminders and carers' messages, from their time to their acknowledgement."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from companion_tools.care.agenda import delivery, items, scheduling, spoken_messages
from companion_tools.gateway.dialogue.reply.synthesis import CHIME
from companion_tools.store import contacts, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Occurrence, TimeCheck
from host_tests.gateway.rig import shown, until
from host_tests.gateway.test_with_firmware import unit_of

pytestmark = pytest.mark.slow


def remind(rig, text, kind="reminder", ago_s=1):
    due = utc_now() - timedelta(seconds=ago_s)
    rig.change(items.add_own, rig.resident, text, kind, text, due)


def send(rig, text, sender=""):
    rig.change(lambda db: spoken_messages.send(db, residents.get(db, rig.resident), text, sender))


def be_quiet(rig):
    span = ((utc_now() + timedelta(hours=hours)).time() for hours in (-2, 2))
    rig.change(residents.change, rig.resident, quiet_from=next(span), quiet_until=next(span))


async def ignored(rig, unit):
    """Hear it, say nothing, and let the time to the next try pass."""
    answer = await unit.wake()
    await unit.send("close", reason="no_speech")
    await unit.sync()
    rig.rows(Occurrence)
    waiting = update(Occurrence).where(Occurrence.state == "due", Occurrence.times_spoken > 0)
    rig.change(lambda db: db.execute(waiting.values(try_at=utc_now())))
    return answer


@pytest.fixture
async def unit(rig):
    return await rig.connect()


async def test_a_reminder_outlives_a_restart_chimes_and_is_acknowledged_aloud(rig, unit):
    await unit.send("open", reason="tap")
    await rig.say(unit, "Remind me in two seconds to ring my sister.")
    await rig.stop()
    rig.start()
    unit = await rig.connect()
    answer = await unit.wake()
    assert answer.said.endswith("You asked me to remind you to ring your sister.")
    assert answer.audio.startswith(CHIME) and rig.llm.calls == []
    assert (await rig.say(unit, "Okay, thank you.")).last["goodbye"]
    assert rig.rows(Occurrence)[0].status == "acknowledged"


async def test_it_is_said_three_times_and_then_stays_on_the_screen_until_ok(rig, unit):
    remind(rig, "to ring your sister")
    heard = [(await ignored(rig, unit)).said for _ in range(3)]
    assert ["again" in words for words in heard] == [False, True, True]
    [row], rest = rig.rows(Occurrence), unit.latest("rest")
    assert (row.state, row.status) == ("unanswered", "not acknowledged")
    assert rest["note"].endswith("m: Ring your sister")
    await unit.send("noted", id=rest["id"])
    await unit.expect("rest", lambda message: not message["note"])
    assert rig.rows(Occurrence)[0].status == "acknowledged"


async def test_a_tablet_reminder_never_invites_a_second_dose(rig, unit):
    remind(rig, "to take your tablets")
    assert "to take your tablets" in (await ignored(rig, unit)).said
    again = (await unit.wake()).said
    assert again.endswith("Have you taken your tablets?") and "take your" not in again
    assert unit.latest("rest")["note"].endswith("Have you taken your tablets?")
    await rig.say(unit, "Okay.")
    assert rig.rows(Occurrence)[0].status == "not acknowledged"


@pytest.mark.micropython
async def test_yes_on_the_idle_screen_of_real_firmware_records_the_dose(rig):
    with unit_of(rig.start()) as unit:
        remind(rig, "to take your tablets")
        unit.wait_for("LISTENING", 600_000)
        unit.wait_for("IDLE", 60_000)
        unit.run(1000)
        unit.tap(50, 150)
        unit.run(1000)
        assert "Thank you" in shown(unit) and unit.state == "IDLE"
        assert await until(lambda: rig.rows(Occurrence)[0].taken_at)


async def test_a_later_pardon_does_not_bring_back_the_instruction(rig, unit):
    remind(rig, "to take your tablets")
    await unit.wake()
    await unit.send("open", reason="hand")
    assert "tablets" not in (await rig.say(unit, "Pardon?")).said


async def test_in_quiet_hours_a_timer_sounds_and_a_message_waits(rig):
    rig.start()
    be_quiet(rig)
    send(rig, "The lift is mended.", "Sue")
    remind(rig, "", "timer")
    unit = await rig.connect()
    assert "This is your timer" in (await unit.wake()).said
    await unit.touch("OK")
    await unit.send("close", reason="goodbye")
    await rig.polled(unit)
    assert "lift" not in str(unit.received)
    rig.change(residents.change, rig.resident, quiet_from=None, quiet_until=None)
    assert (await unit.wake()).said == "I have a message for you from Sue. The lift is mended."


async def test_a_tap_on_a_note_brings_up_its_ok(rig):
    unit = await rig.connect()
    send(rig, "Tea is in the hall.")
    await ignored(rig, unit)
    await unit.sync()
    assert unit.latest("rest")["note"] == "Tea is in the hall."
    await unit.send("open", reason="tap")
    await unit.expect("display", lambda message: message["choices"] == ["OK"])
    await unit.touch("OK")
    await unit.send("close", reason="no_speech")
    assert (await unit.screen())["title"] == ""
    assert rig.rows(Occurrence)[0].status == "acknowledged"


async def test_a_unit_cannot_acknowledge_for_another_resident(rig, unit):
    other = rig.change(residents.add, name="Bea")
    rig.change(spoken_messages.send, [other], "Tea is in the hall.")
    [note] = await until(rig.fallen_due)
    await unit.send("noted", id=note.id)
    await unit.sync()
    assert rig.rows(Occurrence)[0].status == "waiting"


async def test_the_day_clock_is_sent_only_if_wanted_and_outside_quiet_hours(rig, unit):
    assert (await unit.expect("rest"))["clock"] == []
    remind(rig, "to ring your sister", ago_s=-3600)
    rig.change(residents.change, rig.resident, day_clock=True)
    _, _, following = (await unit.expect("rest", lambda message: message["clock"]))["clock"]
    assert following.endswith("Ring your sister")
    be_quiet(rig)
    assert (await unit.expect("rest", lambda message: not message["clock"]))["note"] == ""


async def test_one_that_was_never_spoken_is_reported_once_without_its_words(rig, inbox):
    rig.start()
    rig.change(contacts.add, None, "Office", inbox.url("office"), True)
    await until(lambda: rig.rows(TimeCheck))
    rig.change(lambda db: db.execute(update(TimeCheck).values(since=utc_now() - timedelta(1))))
    remind(rig, "to ring your sister", ago_s=31 * 60)
    [message] = await until(lambda: inbox.messages)
    assert "could not give a reminder" in message["message"] and "sister" not in str(message)
    assert rig.rows(Occurrence)[0].status == "not delivered"


def test_a_series_keeps_to_the_residents_clock_and_each_replaces_the_last(store):
    with store.write() as db:
        ada = residents.add(db, name="Ada", time_zone="Europe/London")
        due = (utc_now() + timedelta(1)).astimezone(ada.zone).replace(hour=9)
        items.add_own(db, ada.id, "pills", "reminder", "to take your pills", due, range(7))
        for day in range(200):  # which has a change of the clocks
            delivery.keep_time(db, due + timedelta(days=day, hours=2))
        rows = db.query(Occurrence).order_by(Occurrence.due_at).all()
        assert {row.due_at.astimezone(ada.zone).hour for row in rows} == {9}
        assert [row.is_open for row in rows] == [False] * 199 + [True] * 2
        scheduling.remove(db, rows[0].item)
        delivery.keep_time(db, due + timedelta(days=300))
        assert [row.is_open for row in db.query(Occurrence)] == [False] * 200
