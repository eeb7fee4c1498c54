"""Editing a carer's reminder after it has been spoken. No dose is invited twice."""

import pytest

from companion_tools.care.agenda import scheduling
from companion_tools.store import agenda
from host_tests.cli.command import companion
from host_tests.state_machine.test_leaving import heard


@pytest.mark.parametrize(("before", "after"), [("tablets", "done"), ("done", "tablets")])
def test_changing_the_question_does_not_repeat_a_doses_words(world, before, after):
    world.remind("Bea", "Time for the little white one", "09:00", before)
    world.wait_until("09:01")
    world.change(lambda db: scheduling.edit(db, agenda.schedule(db, 1), question=after))
    world.wait_until("10:00")
    assert heard(world).count("Time for the little white one") == 1


def test_a_dose_that_is_moved_past_midnight_is_not_invited_again_that_night(world):
    world.remind("Bea", "It is time for your blue tablet", "22:30", "nothing")
    world.wait_until("22:35")
    assert "next be spoken on Thursday 14 January at 00:00" in companion(
        "schedule edit 1 --at 00:00"
    )
    for invitations in 1, 2:
        world.wait_until("23:00")
        world.wait_until("00:05")
        assert heard(world).count("time for your blue") == invitations
