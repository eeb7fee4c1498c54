"""A rehearsal that joins beside a resident's own unit takes nothing from it."""

from datetime import timedelta

import pytest

from companion_tools.care import agenda, alerts, scheduling
from companion_tools.store import contacts, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Message
from host_tests.gateway.rig import PLAN, UNIT

pytestmark = pytest.mark.slow


async def test_a_rehearsal_leaves_check_ins_and_reminders_to_the_residents_own_unit(rig):
    real, laptop = await rig.connect(), await rig.connect("rehearsal")
    rig.change(scheduling.add_own, rig.resident, "one", "reminder", "feed the cat", utc_now())
    assert "feed the cat" in (await real.wake()).said

    await real.socket.close()
    rig.make_due()
    await rig.polled(laptop)
    assert "check_in" not in [message["type"] for message in laptop.received]
    rig.change(units.revoke, UNIT)
    await laptop.expect("check_in")


async def test_an_answer_in_a_rehearsal_is_no_answer_to_the_residents_check_in(rig):
    rig.start(PLAN)
    rig.make_due()
    rig.change(agenda.keep_time, utc_now())
    laptop = await rig.tap(unit_id="rehearsal")
    for words in "Good morning.", "I slept well.":
        await rig.say(laptop, words)
    await laptop.sync()
    assert [one.state for one in rig.fallen_due()] == ["due"]


def test_nobody_is_told_that_a_rehearsal_has_gone_offline(store, inbox):
    now = utc_now()
    with store.write() as db:
        contacts.add(db, None, "Office", inbox.url("office"))
        ada = residents.add(db, name="Ada")
        for unit_id in UNIT, "rehearsal":
            units.enrol(db, unit_id)
            units.assign(db, unit_id, ada.id)
            units.record_presence(db, unit_id, "link", "1", now)
        for minutes in range(0, 20, 2):
            alerts.report_units(db, now + timedelta(minutes=minutes))
        assert [message.body.split()[-1] for message in db.query(Message)] == [f"{UNIT})"]
