"""A rehearsal says nothing of how a resident is."""

from datetime import timedelta

import pytest

from companion_tools.care.agenda import delivery
from companion_tools.care.notifications import fault_alerts
from companion_tools.store import contacts, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Message
from host_tests.gateway.rig import PLAN, UNIT

pytestmark = pytest.mark.slow


async def test_an_answer_in_a_rehearsal_is_no_answer_to_the_residents_check_in(rig):
    rig.start(PLAN)
    rig.make_due()
    rig.change(delivery.keep_time, utc_now())
    rig.change(units.assign, UNIT, None)
    laptop = await rig.tap(unit_id="rehearsal")
    for words in "Good morning.", "I slept well.":
        await rig.say(laptop, words)
    await laptop.sync()
    assert [one.state for one in rig.fallen_due()] == ["due"]


def test_nobody_is_told_that_a_rehearsal_has_gone_offline(store, inbox):
    now = utc_now()
    with store.write() as db:
        contacts.add(db, None, "Office", inbox.url("office"))
        for unit_id in UNIT, "rehearsal":
            ada = residents.add(db, name="Ada", time_zone="UTC")
            units.enrol(db, unit_id)
            units.assign(db, unit_id, ada.id)
            units.record_presence(db, unit_id, "link", "1", now)
        for minutes in range(0, 20, 2):
            fault_alerts.report_units(db, now + timedelta(minutes=minutes))
        assert [message.body.split()[-1] for message in db.query(Message)] == [f"{UNIT})"]
