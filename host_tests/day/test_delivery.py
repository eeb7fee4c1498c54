"""Reminders and carers' messages, from their time to their acknowledgement."""

from datetime import time, timedelta

import pytest
from sqlalchemy import update

from companion_tools.care import reminders as delivering
from companion_tools.gateway.dialogue import chime
from companion_tools.store import contacts, reminders, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Reminder
from host_tests.gateway.rig import until

pytestmark = pytest.mark.slow


def remind(rig, text, kind="reminder", ago_s=1, **more):
    due = utc_now() - timedelta(seconds=ago_s)
    rig.change(reminders.add, rig.resident, text, kind, text, due, **more)


def be_quiet(rig):
    span = ((utc_now() + timedelta(hours=hours)).time() for hours in (-2, 2))
    rig.change(residents.change, rig.resident, quiet_from=next(span), quiet_until=next(span))


async def ignored(rig, unit):
    """Hear it, say nothing, and let the time to the next try pass."""
    answer = await unit.wake()
    await unit.send("close", reason="no_speech")
    await unit.sync()
    rig.rows(Reminder)
    waiting = update(Reminder).where(Reminder.try_at.is_not(None), Reminder.times_spoken > 0)
    rig.change(lambda db: db.execute(waiting.values(try_at=utc_now())))
    return answer


@pytest.fixture
async def unit(rig):
    return await rig.connect(rests=True)


async def test_a_reminder_outlives_a_restart_chimes_and_is_acknowledged_aloud(rig, unit):
    await unit.send("open", reason="tap")
    await rig.say(unit, "Remind me in two seconds to ring my sister.")
    await rig.stop()
    rig.start()
    unit = await rig.connect(rests=True)
    answer = await unit.wake()
    assert answer.said.endswith("You asked me to remind you to ring your sister.")
    assert answer.audio.startswith(chime.CODES) and rig.llm.calls == []
    assert (await rig.say(unit, "Okay, thank you.")).last["goodbye"]
    assert rig.rows(Reminder)[0].standing == "acknowledged"


async def test_it_is_said_three_times_and_then_stays_on_the_screen_until_ok(rig, unit):
    remind(rig, "to ring your sister")
    heard = [(await ignored(rig, unit)).said for _ in range(3)]
    assert ["again" in words for words in heard] == [False, True, True]
    [row], shown = rig.rows(Reminder), unit.latest("rest")
    assert (row.try_at, row.standing) == (None, "not acknowledged")
    assert shown["note"].endswith("m: Ring your sister")
    await unit.send("noted", id=shown["id"])
    await unit.expect("rest", lambda message: not message["note"])
    assert rig.rows(Reminder)[0].standing == "acknowledged"


async def test_a_tablet_reminder_never_invites_a_second_dose(rig, unit):
    remind(rig, "to take your tablets")
    assert "to take your tablets" in (await ignored(rig, unit)).said
    again = (await unit.wake()).said
    assert again.endswith("Have you taken your tablets?") and "take your" not in again
    assert unit.latest("rest")["note"].endswith("Have you taken your tablets?")
    await rig.say(unit, "Okay.")
    assert rig.rows(Reminder)[0].standing == "not acknowledged"


async def test_a_later_pardon_does_not_bring_back_the_instruction(rig, unit):
    remind(rig, "to take your tablets")
    await unit.wake()
    await unit.send("open", reason="hand")
    assert "tablets" not in (await rig.say(unit, "Pardon?")).said


async def test_in_quiet_hours_a_timer_sounds_and_a_message_waits(rig):
    rig.start()
    be_quiet(rig)
    remind(rig, "The lift is mended.", "message", ago_s=60, sender="Sue")
    remind(rig, "", "timer")
    unit = await rig.connect(rests=True)
    assert "This is your timer" in (await unit.wake()).said
    await unit.touch("OK")
    await unit.send("close", reason="goodbye")
    await rig.polled(unit)
    assert "lift" not in str(unit.received)
    rig.change(residents.change, rig.resident, quiet_from=None, quiet_until=None)
    assert (await unit.wake()).said == "I have a message for you from Sue. The lift is mended."


async def test_a_unit_that_knows_no_notes_gets_a_title_and_an_ok_after_a_tap(rig):
    unit = await rig.connect()
    remind(rig, "Tea is in the hall.", "message")
    await ignored(rig, unit)
    assert (await unit.screen())["title"] == "Tea is in the hall."
    await unit.send("open", reason="tap")
    await unit.expect("display", lambda message: message["choices"] == ["OK"])
    await unit.touch("OK")
    await unit.send("close", reason="no_speech")
    assert (await unit.screen())["title"] == ""
    assert rig.rows(Reminder)[0].standing == "acknowledged"


async def test_a_unit_cannot_acknowledge_for_another_resident(rig, unit):
    other = rig.change(residents.add, name="Bea")
    rig.change(reminders.send, [other], "Tea is in the hall.")
    await unit.send("noted", id=rig.rows(Reminder)[0].id)
    await unit.sync()
    assert rig.rows(Reminder)[0].ended is None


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
    remind(rig, "to ring your sister", ago_s=31 * 60)
    for _ in range(2):
        delivering.report(rig.gateway.store, utc_now())
    [message] = await until(lambda: inbox.messages)
    assert "could not give a reminder" in message["message"] and "sister" not in str(message)
    assert rig.rows(Reminder)[0].standing == "not delivered"


def test_a_series_keeps_to_the_residents_clock_and_each_replaces_the_last(store):
    with store.write() as db:
        ada = residents.add(db, name="Ada", time_zone="Europe/London")
        _, due = ada.next_time(time(9), range(7), utc_now())
        reminders.add(db, ada.id, "pills", "reminder", "to take your pills", due, range(7))
        for day in range(200):  # which has a change of the clocks
            delivering.keep_time(db, due + timedelta(days=day, hours=2))
        rows = db.query(Reminder).order_by(Reminder.due_at).all()
        assert {row.due_at.astimezone(ada.zone).hour for row in rows} == {9}
        assert [row.ended for row in rows] == ["replaced"] * 199 + [None] * 2
        reminders.cancel(db, "pills")
        assert delivering.keep_time(db, due + timedelta(days=300)) == []
