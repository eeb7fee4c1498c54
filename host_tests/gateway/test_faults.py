"""Where features meet: calls for help, doses and messages, with other things going on."""

from datetime import timedelta

import pytest

from companion_tools.care import scheduling
from companion_tools.store import help_requests, reminders
from companion_tools.store.columns import utc_now
from companion_tools.store.models import HelpRequest
from host_tests.gateway.rig import until, visit
from host_tests.wake.test_gateway import call

pytestmark = pytest.mark.slow


@pytest.fixture
async def unit(rig, inbox, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    rig.add_contact(inbox, "Sue")
    rig.add_contact(inbox, "Office", staff=True)
    return await rig.connect(rests=True)


def to(inbox, name):
    return [message for message in inbox.messages if message["to"] == name]


async def touch_help(unit, number=7):
    await unit.send("open", reason="help")
    await unit.send("help", id=number, turn=unit.next_turn())
    return await unit.answer()


def tablets_fall_due(rig):
    due = utc_now() - timedelta(minutes=1)

    def add(db):
        words = "It is time for your tablets"
        added = scheduling.add_reminder(db, rig.resident, words, "tablets", due.time(), range(7))
        added.move_past(due - timedelta(minutes=1))

    rig.change(add)


@pytest.mark.parametrize("words", ["There is a fire.", "I feel very dizzy.", "I can't breathe."])
async def test_new_trouble_is_passed_on_although_somebody_is_going(rig, unit, inbox, words):
    await touch_help(unit)
    await visit(rig.gateway, to(inbox, "sue")[0], "POST", "going")
    await rig.say(unit, words)
    await until(lambda: len(to(inbox, "sue")) == len(to(inbox, "office")) == 2)
    assert {message["type"] for message in inbox.messages} == {"failure"}
    assert len(rig.rows(HelpRequest)) == 2


async def test_a_cry_long_after_the_call_is_passed_on(rig, unit, inbox, monkeypatch):
    await touch_help(unit)
    await visit(rig.gateway, to(inbox, "sue")[0], "POST", "going")
    monkeypatch.setattr("companion_tools.gateway.dialogue.watch.SAME_TROUBLE_S", 0)
    await call(rig, unit, "cry", "Help me!")
    await until(lambda: len(to(inbox, "sue")) == 2)


async def test_more_of_the_same_trouble_floods_nobody(rig, unit, inbox):
    await unit.send("open", reason="tap")
    for words in ["I've fallen.", "Help!", "I can't get up.", "Help me, please."] * 3:
        assert (await rig.say(unit, words)).said.startswith("I have told Sue")
    assert len(to(inbox, "sue")) == 1


async def test_talk_of_suicide_reaches_staff_when_a_cry_woke_the_unit(rig, unit, inbox):
    await call(rig, unit, "cry", "Help me, I want to kill myself.")
    said = (await unit.answer()).said
    assert said.startswith("I am so sorry") and "I have told the staff" in said
    await rig.say(unit, "No.")
    assert inbox.titles() == [("office", "Ada needs someone with them")]


@pytest.mark.parametrize("words", ["Help me, Robin!", "Help, Robin", "Help me Robin"])
async def test_a_call_that_sounds_like_the_name_is_a_call(rig, unit, inbox, words):
    await call(rig, unit, "name", words)
    assert (await unit.answer()).said.startswith("I have told Sue")


@pytest.mark.parametrize("whose", ["a carer's", "her own"])
@pytest.mark.parametrize(
    "utterances",
    [["I have taken too many tablets."], ["I swallowed the whole bottle of pills.", "No."]],
)
async def test_no_dose_is_invited_after_a_possible_overdose(rig, unit, inbox, utterances, whose):
    await unit.send("open", reason="tap")
    for words in utterances:
        await rig.say(unit, words)
    await unit.send("close", reason="no_speech")
    if whose == "her own":
        rig.change(reminders.add, rig.resident, "own", "reminder", "to take your pills", utc_now())
    else:
        tablets_fall_due(rig)
    await until(lambda: any("held back" in message["message"] for message in to(inbox, "office")))
    await rig.polled(unit)
    assert "check_in" not in [message["type"] for message in unit.received]
    assert "held back" not in str(to(inbox, "sue"))


async def test_doses_are_invited_again_once_staff_have_dealt_with_the_overdose(rig, unit):
    await rig.say(unit, "I have taken too many tablets.")
    await unit.send("close", reason="no_speech")
    for request in rig.rows(HelpRequest):
        rig.change(help_requests.close, request.unit_id, request.id)
    await unit.expect("display", lambda screen: "help" not in screen)
    tablets_fall_due(rig)
    assert "It is time for your tablets" in (await unit.wake()).said


@pytest.mark.parametrize(
    ("which", "gets_it"),
    [
        ("My daughter.", "sue"),
        ("Sue the warden.", "warden"),
        ("Not the warden, my own Sue.", "sue"),
        ("Sue on the staff", "warden"),
    ],
)
async def test_a_message_to_one_of_two_sues_asks_which(rig, unit, inbox, which, gets_it):
    rig.add_contact(inbox, "Sue", staff=True, url=inbox.url("warden"))
    await rig.polled(unit)
    said = (await rig.say(unit, "Tell Sue that the carers are rude to me.")).said
    assert "your own Sue or Sue on the staff" in said
    assert "The carers are rude to me." in (await rig.say(unit, which)).said
    await rig.say(unit, "Yes.")
    assert [message["to"] for message in inbox.messages] == [gets_it]


async def test_a_message_goes_to_neither_of_two_who_cannot_be_told_apart(rig, unit, inbox):
    rig.add_contact(inbox, "Sue", url=inbox.url("neighbour"))
    await rig.polled(unit)
    assert "more than one Sue" in (await rig.say(unit, "Tell Sue that I am fine.")).said
    await rig.say(unit, "Yes.")
    assert inbox.messages == []
