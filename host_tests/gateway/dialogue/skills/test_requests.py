"""What a resident can ask for, through a real gateway whose LLM is down."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from companion_tools.care.agenda import spoken_messages
from companion_tools.store import residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Memory, Occurrence
from host_tests.gateway.rig import PLAN

pytestmark = pytest.mark.slow

ZONE = "Pacific/Kiritimati"  # fourteen hours from the gateway's


@pytest.fixture
async def unit(rig, inbox, wall_clock):
    wall_clock.stay((20 - utc_now().hour) * 3600)  # in her small hours, "tomorrow" is today
    rig.start()
    rig.change(residents.change, rig.resident, time_zone=ZONE)
    rig.add_contact(inbox, "Sarah")
    rig.add_contact(inbox, "Tom")
    rig.llm.failing = True
    return await rig.tap()


async def said(rig, unit, *utterances):
    """The answer to the last."""
    return [(await rig.say(unit, words)).said for words in utterances][-1]


def now():
    return utc_now().astimezone(ZoneInfo(ZONE))


async def test_the_day_is_the_residents_own(rig, unit):
    before = now()
    answer = await said(rig, unit, "What day is it?")
    assert any(f"{at:%A} the {at.day}" in answer for at in (before, now()))
    assert rig.llm.calls == []


async def test_the_llm_is_told_the_day_and_what_is_on(rig, unit):
    rig.change(
        spoken_messages.send, [rig.change(residents.get, rig.resident)], "Tea is in the hall"
    )
    await rig.polled(unit)
    await unit.send("open", reason="hand")
    await rig.say(unit, "I like roses.")
    assert f"{now():%B %Y}" in rig.llm.prompt and "Tea is in the hall" in rig.llm.prompt


async def test_a_reminder_is_read_back_listed_and_on_the_agenda(rig, unit):
    assert await said(rig, unit, "Remind me tomorrow at four to ring my sister.") == (
        "I will remind you tomorrow at 4 o'clock in the afternoon to ring your sister."
    )
    [stored] = rig.rows(Occurrence)
    assert stored.due_at.astimezone(ZoneInfo(ZONE)).hour == 16
    assert "ring your sister" in await said(rig, unit, "What reminders have I got?")
    assert "ring your sister" in await said(rig, unit, "What's on tomorrow?")
    assert "no reminders" in await said(rig, unit, "What's on today?")
    assert rig.rows(Memory) == []


async def test_it_asks_for_what_is_missing(rig, unit):
    assert await said(rig, unit, "Set a reminder for every Tuesday.") == "At what time?"
    assert await said(rig, unit, "Half past nine.") == "What shall I remind you about?"
    assert await said(rig, unit, "To put the bins out.") == (
        "I will remind you every Tuesday at 9:30 in the morning to put the bins out."
    )
    assert rig.rows(Occurrence)[0].item.days == [1]


@pytest.mark.parametrize(
    ("answer", "hours"),
    [
        ("No, at five.", [17]),
        ("No.", []),
        ("No, thank you.", [16]),
        ("No, that's all for today.", [16]),
        ("Actually, remind me tomorrow at five to feed the cat.", [16, 17]),
    ],
)
async def test_a_read_back_can_be_corrected(rig, unit, answer, hours):
    await said(rig, unit, "Remind me tomorrow at four to ring my sister.", answer)
    assert [
        one.due_at.astimezone(ZoneInfo(ZONE)).hour for one in rig.rows(Occurrence, Occurrence.id)
    ] == hours


@pytest.mark.parametrize(
    "utterances",
    [
        ["Remind me to ring my sister.", "Never mind."],
        ["Remind me to ring my sister.", "Bananas.", "More bananas."],
        ["Remind me every four hours to have a drink."],
    ],
)
async def test_nothing_is_promised_that_is_not_kept(rig, unit, utterances):
    assert "I will remind" not in await said(rig, unit, *utterances)
    assert rig.rows(Occurrence) == []


async def test_a_repeat_that_it_cannot_keep_is_refused_in_so_many_words(rig, unit):
    answer = await said(rig, unit, "Remind me at 8am and 8pm every day to take my tablets.")
    assert answer.startswith("I am sorry, I have not set that.")


async def test_cancelling_takes_the_one_that_was_meant_after_a_yes(rig, unit):
    await said(rig, unit, "Remind me in two hours to water the plants.")
    await said(rig, unit, "Remind me in three hours to ring my sister.")
    assert "your sister" in await said(rig, unit, "Cancel the reminder about my sister.")
    assert len(rig.rows(Occurrence)) == 2
    assert await said(rig, unit, "Yes.") == "I have cancelled it."
    [left] = rig.rows(Occurrence)
    assert left.item.text == "to water the plants" and left.due_at < utc_now() + timedelta(hours=2)


async def test_a_message_is_read_back_and_goes_only_after_a_yes(rig, unit, inbox):
    assert await said(rig, unit, "Tell Sarah I'm fine.") == (
        "Your message to Sarah is: I'm fine. Shall I send it?"
    )
    assert ((await unit.screen())["choices"], inbox.messages) == (["Yes", "No"], [])
    assert (await unit.touch("Yes")).said == "I have sent your message to Sarah."
    [message] = inbox.messages
    assert message["to"] == "sarah" and 'Ada says: "I\'m fine."' in message["message"]
    await said(rig, unit, "Yes.")
    assert len(inbox.messages) == 1


@pytest.mark.parametrize("answers", [["No."], ["Yes, but not today.", "Hmm, roses."], ["Stop."]])
async def test_anything_else_sends_nothing(rig, unit, inbox, answers):
    assert "not sent" in await said(rig, unit, "Tell Sarah I'm fine.", *answers)
    assert inbox.messages == []


async def test_a_yes_to_a_read_back_that_was_not_heard_sends_nothing(rig, unit, inbox):
    await rig.say(unit, "Tell Sarah I'm fine.", play=False)
    await unit.send("played", turn=unit.turn, samples=100)
    await said(rig, unit, "Yes.")
    assert inbox.messages == []


@pytest.mark.parametrize(
    "aside", [["How many tablets should I take?"], ["I feel dizzy and faint.", "No."]]
)
async def test_a_yes_to_something_else_sends_nothing(rig, unit, inbox, aside):
    await said(rig, unit, "Tell Sarah I'm fine.", *aside, "Okay.")
    assert inbox.messages == []


async def test_whoever_waits_for_help_is_not_read_their_diary(rig, unit):
    assert "I have told" in await said(rig, unit, "Help!", "Is anyone coming?")


async def test_it_asks_who_and_what(rig, unit, inbox):
    assert "Sarah or Tom" in await said(rig, unit, "Send a message to my son.")
    assert await said(rig, unit, "Tom.") == "What would you like to say to Tom?"
    await said(rig, unit, "Good night.", "Pardon?", "Yes please.")
    assert [message["to"] for message in inbox.messages] == ["tom"]


async def test_a_message_that_did_not_go_is_not_said_to_have(rig, unit, inbox):
    rig.add_contact(inbox, "Jean", url="json://127.0.0.1:9")
    await rig.polled(unit)
    assert "could not send" in await said(rig, unit, "Tell Jean I'm fine.", "Yes.")


async def test_what_it_cannot_do_gets_one_honest_sentence(rig, unit):
    answer = await said(rig, unit, "What's the weather going to be?")
    assert answer == "I am sorry, I cannot find out the weather."


@pytest.mark.parametrize(
    "words", ["Stop", "Leave me alone", "Not now", "Okay, take care, bye now."]
)
async def test_stop_and_farewells_end_a_plan(rig, words):
    rig.start(PLAN)
    unit = await rig.tap()
    await rig.say(unit, "Hello.", "How did you sleep?")
    assert (await rig.say(unit, words)).last["goodbye"]


async def test_a_message_goes_to_neither_of_two_who_cannot_be_told_apart(rig, unit, inbox):
    rig.add_contact(inbox, "Tom", url=inbox.url("neighbour"))
    await rig.polled(unit)
    assert "more than one Tom" in await said(rig, unit, "Tell Tom that I am fine.")
    await rig.say(unit, "Yes.")
    assert inbox.messages == []
