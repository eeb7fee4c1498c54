"""A turn that a unit sends again after a lost link has its effect once."""

import pytest

from companion_tools.store.models import ConversationRow, HelpRequest, Reminder
from host_tests.gateway.rig import PLAN, UNIT, until

pytestmark = pytest.mark.slow

KEY = "0123456789abcdef"


async def begin(rig, turn=0, unit_id=UNIT):
    unit = await rig.connect(unit_id)
    unit.turn = turn
    await unit.send("open", reason="tap", key=KEY)
    return unit


async def say_twice(rig, unit, words, elsewhere=False):
    """The first reply is made, but never reaches the speaker."""
    await rig.say(unit, words, play=False)
    if elsewhere:
        await rig.stop()
        rig.start()
    return await rig.say(await begin(rig, unit.turn - 1), words)


@pytest.mark.parametrize("elsewhere", [False, True], ids=["same gateway", "restarted"])
async def test_a_timer_is_set_once_in_one_turn_of_one_conversation(rig, elsewhere):
    answer = await say_twice(rig, await begin(rig), "Set a timer for ten minutes.", elsewhere)
    assert "in 10 minutes" in answer.said
    assert (len(rig.rows(Reminder)), len(rig.rows(ConversationRow))) == (1, 1)
    assert len(rig.gateway.turns()) == 1


@pytest.mark.parametrize("arrived", [False, True])
async def test_a_yes_sends_a_message_once_whether_or_not_it_had_arrived(rig, inbox, arrived):
    rig.add_contact(inbox, "Sarah")
    unit = await begin(rig)
    await rig.say(unit, "Tell Sarah I'm fine.")
    await unit.sync()
    if arrived:
        answer = await say_twice(rig, unit, "Yes.")
    else:
        answer = await rig.say(await begin(rig, unit.turn), "Yes.")
    assert (answer.said, len(inbox.messages)) == ("I have sent your message to Sarah.", 1)


async def test_a_call_for_help_is_one_request(rig, inbox):
    rig.add_contact(inbox)
    answer = await say_twice(rig, await begin(rig), "Help, I have fallen and I can't get up.")
    await until(lambda: inbox.messages)
    assert "Sue" in answer.said
    assert (len(rig.rows(HelpRequest)), len(inbox.messages)) == (1, 1)


async def test_a_plan_goes_on_from_where_the_link_was_lost(rig):
    rig.start(PLAN)
    rig.verdict(False)
    unit = await begin(rig)
    await rig.say(unit, "Good morning.", "How did you sleep?")
    await say_twice(rig, unit, "Not so badly.")
    assert [turn["heard"] for turn in rig.gateway.turns()] == ["Good morning.", "Not so badly."]
    assert "How did you sleep?" in rig.llm.prompt and rig.llm.prompt.count("Not so badly.") == 1


async def test_a_key_gives_no_way_into_another_units_conversation(rig):
    await rig.say(await begin(rig), "Good morning.")
    await rig.say(await begin(rig, unit_id="other"), "Good evening.")
    assert len(rig.rows(ConversationRow)) == len(rig.gateway.turns()) == 2
