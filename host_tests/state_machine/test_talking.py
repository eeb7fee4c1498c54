"""A talk where it meets trouble, Stop and a second unit."""

from datetime import time

import pytest

from companion_tools.store import residents
from companion_tools.store.models import Call, CallEvent
from host_tests.state_machine.phones import Phone, name_contact
from host_tests.state_machine.talks import Line

pytestmark = pytest.mark.slow


@pytest.fixture
def unit(world):
    """Ada has fallen, and has named Sue."""
    world.change(name_contact, "sue")
    world.units["a1"].say("I have fallen.")
    wait(world, 30)
    return world.units["a1"]


def wait(world, seconds):
    for _ in range(seconds // 3):
        world.wait(seconds=3)


def page_of(world, who):
    if who == "staff":
        return Phone(world).log_in().open(f"/calls/{world.rows(Call)[-1].id}")
    return Phone(world).open(world.links(who)[-1])


def talk(page):
    line = Line(page, "", "Ada", trusted=True)
    page.world.wait(seconds=3)
    return line


@pytest.mark.parametrize(
    "words",
    [
        "Yes please, I can't get up.",
        "Yes, help me.",
        "Oh thank God, yes.",
        "Yes, I want to talk to him.",
        "Put Tom through.",
        "Of course I will.",
    ],
)
def test_a_frightened_or_eager_yes_puts_them_through(world, unit, words):
    line = talk(page_of(world, "tom"))
    unit.say(words)
    wait(world, 6)
    assert line.news["state"] == "connected"


@pytest.mark.parametrize(
    "words", ["Yes, but not now.", "Certainly not.", "Yes, in a minute.", "He never says yes."]
)
def test_a_yes_that_puts_them_off_connects_nobody(world, unit, words):
    line = talk(page_of(world, "tom"))
    unit.say(words)
    wait(world, 30)
    assert (line.news["state"], line.heard) == ("ended", [])


def test_trouble_in_a_yes_is_passed_on_too(world, unit):
    line = talk(page_of(world, "tom"))
    unit.say("Yes, there is a fire!")
    wait(world, 6)
    assert line.news["state"] == "connected"
    assert [event.row for event in world.rows(CallEvent)].count("alert") == 2


def test_she_is_rung_again_after_a_touch_of_help(world, unit):
    line = talk(page_of(world, "tom"))
    unit.touch_help()
    wait(world, 3)
    assert world.speech[-1].text.startswith("Tom would like to talk")
    unit.say("Yes.")
    wait(world, 6)
    assert line.news["state"] == "connected"


@pytest.mark.parametrize("who, then", [("sue", "ringing"), ("staff", "connected")])
def test_a_contact_whom_she_has_stopped_must_ring(world, unit, who, then):
    page = page_of(world, who)
    assert talk(page).news["state"] == "connected"
    unit.close("stop_talk")
    wait(world, 3)
    assert talk(page).news["state"] == then


def test_one_person_talks_at_a_time_whichever_unit_heard_her_last(world, unit):
    first = talk(page_of(world, "sue"))
    world.units["a2"].say("Help, there is a fire!")
    wait(world, 15)
    assert talk(page_of(world, "staff")).news["ending"] == "busy"
    assert first.news["state"] == "connected"


@pytest.mark.parametrize("who, state", [("sue", "connected"), ("tom", "ringing")])
def test_quiet_hours_hold_no_talk_back(world, who, state):
    world.change(name_contact, "sue")
    world.change(residents.change, 1, quiet_from=time(8), quiet_until=time(10))
    world.units["a1"].say("I have fallen.")
    wait(world, 30)
    assert talk(page_of(world, who)).news["state"] == state
