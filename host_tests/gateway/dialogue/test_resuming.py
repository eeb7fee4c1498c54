"""A turn that a unit sends again after a lost link has its effect once."""

from datetime import timedelta
from importlib.resources import files

import pytest

from companion_tools.care.agenda import items
from companion_tools.language.en import help_lines
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, ConversationRow, Item, Occurrence
from host_tests.gateway.rig import PLAN, SPEECH, UNIT, until

pytestmark = pytest.mark.slow

KEY = "0123456789abcdef"
TABLETS = (files("companion_tools.plans") / "shipped/reminder.yaml").read_text()
TABLETS = TABLETS.replace("name: reminder", "name: morning")


async def begin(rig, unit_id=UNIT):
    unit = await rig.connect(unit_id)
    await unit.send("open", reason="tap", key=KEY)
    return unit


async def come_back(rig, turn, played=(0, 0)):
    """`turn` is the one before that which will be sent."""
    unit = await rig.connect()
    unit.turn = turn
    await unit.send("open", reason="tap", key=KEY, again=True, played=played)
    return unit


async def asked_about_tablets(rig, inbox, **limits):
    rig.start(**limits)
    rig.add_contact(inbox, "Warden", staff=True)
    rig.make_due(TABLETS)
    unit = await rig.connect()
    await unit.expect("check_in")
    await unit.send("open", reason="check_in", key=KEY)
    await unit.send("check_in", turn=unit.next_turn())
    await unit.answer()
    await unit.sync()
    return unit


async def lose_link(rig, unit):
    await unit.socket.close()
    await until(lambda: not rig.gateway.gateway.fleet.connections)


def tablets(rig):
    return [one.state for one in rig.fallen_due()], [one.choice for one in rig.rows(Answer)]


async def say_twice(rig, unit, words, elsewhere=False):
    """The first reply is made, but never reaches the speaker."""
    await rig.say(unit, words, play=False)
    if elsewhere:
        await rig.stop()
        rig.start()
    return await rig.say(await come_back(rig, unit.turn - 1), words)


@pytest.mark.parametrize("elsewhere", [False, True], ids=["same gateway", "restarted"])
async def test_a_timer_is_set_once_in_one_turn_of_one_conversation(rig, elsewhere):
    answer = await say_twice(rig, await begin(rig), "Set a timer for ten minutes.", elsewhere)
    assert "in 10 minutes" in answer.said
    assert (len(rig.rows(Item)), len(rig.rows(ConversationRow))) == (1, 1)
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
        answer = await rig.say(await come_back(rig, unit.turn), "Yes.")
    assert (answer.said, len(inbox.messages)) == ("I have sent your message to Sarah.", 1)


async def test_a_call_for_help_is_one_request(rig, inbox):
    rig.add_contact(inbox)
    answer = await say_twice(rig, await begin(rig), "Help, I have fallen and I can't get up.")
    await until(lambda: inbox.messages)
    assert "Sue" in answer.said
    assert (len(rig.events()), len(inbox.messages)) == (1, 1)


async def test_a_plan_goes_on_from_where_the_link_was_lost(rig):
    rig.start(PLAN)
    rig.verdict(False)
    unit = await begin(rig)
    await rig.say(unit, "Good morning.", "How did you sleep?")
    await say_twice(rig, unit, "Not so badly.")
    assert [turn["heard"] for turn in rig.gateway.turns()] == ["Good morning.", "Not so badly."]
    assert "How did you sleep?" in rig.llm.prompt and rig.llm.prompt.count("Not so badly.") == 1


async def test_a_blip_in_a_check_in_is_no_silence_and_tells_nobody(rig, inbox):
    unit = await asked_about_tablets(rig, inbox)
    await lose_link(rig, unit)
    await rig.say(await come_back(rig, unit.turn), "Yes, I have taken them.")
    await until(lambda: tablets(rig) == (["answered"], ["Yes"]))
    assert rig.events() == []


@pytest.mark.parametrize("how", ["it stays away", "it comes back at rest", "the gateway stops"])
async def test_a_check_in_that_is_not_taken_up_again_is_unanswered(rig, inbox, how):
    unit = await asked_about_tablets(rig, inbox, resume_s=0.05 if "away" in how else 600)
    await lose_link(rig, unit)
    if "back" in how:
        await (await rig.connect()).sync()
    elif "stops" in how:
        await rig.stop()
        rig.start()
    await until(lambda: tablets(rig) == (["unanswered"], []))


async def test_a_question_that_was_played_without_the_link_is_the_one_that_is_answered(rig, inbox):
    rig.add_contact(inbox, "Sarah")
    unit = await begin(rig)
    question = await rig.say(unit, "Tell Sarah I'm fine.", play=False)
    await lose_link(rig, unit)
    unit = await come_back(rig, unit.turn, played=[unit.turn, len(question.audio)])
    assert (await rig.say(unit, "Yes.")).said == "I have sent your message to Sarah."


async def test_after_a_restart_a_yes_is_not_taken_to_be_about_tablets(rig, inbox):
    unit = await asked_about_tablets(rig, inbox)
    due = utc_now() - timedelta(minutes=1)
    await rig.stop()
    rig.start(poll_s=600)
    rig.change(items.add_own, rig.resident, "s", "reminder", "to take your tablets", due)
    unit = await come_back(rig, unit.turn)
    await rig.say(unit, "Yes.")
    await unit.sync()
    assert (rig.rows(Occurrence, Occurrence.id)[-1].is_open, tablets(rig)[1]) == (True, [])


async def test_a_no_to_calling_somebody_is_answered_as_that_and_nothing_else(rig, inbox):
    rig.start(TABLETS)
    rig.add_contact(inbox)
    unit = await begin(rig)
    await rig.say(unit, "Hello.")
    await rig.say(unit, "I feel dizzy.")
    assert (await say_twice(rig, unit, "No.")).said == help_lines.declined(["Sue"])
    assert (tablets(rig)[1], inbox.messages) == ([], [])


async def test_both_parts_of_a_turn_that_was_taken_back_wait_for_its_wake_phrase(rig):
    rig.scorer.held = True
    unit = await rig.connect()
    phrase = {"phrases": {"name": ["Hello Robin"]}, "pre_roll_ms": 200}
    await unit.send("open", reason="name", key=KEY, again=True, turn=1, **phrase)
    await unit.commit()
    await unit.send("take_back", turn=unit.next_turn())
    await unit.send_audio(SPEECH)
    await unit.send("commit", turn=unit.turn)
    await unit.sync()
    rig.scorer.held = False
    await unit.answer()
    assert len(rig.asr.calls[-1]) == 2 * len(SPEECH)


async def test_more_words_after_a_take_back_change_the_reminder(rig):
    unit = await begin(rig)
    await rig.say(unit, "Remind me at five to ring Sue.", play=False)
    rig.asr.script = ["Remind me at five to ring Sue every day."]
    await unit.send("take_back", turn=unit.next_turn())
    await unit.send_audio(SPEECH)
    await unit.send("commit", turn=unit.turn)
    assert "every day" in (await unit.answer()).said
    assert [len(one.days) for one in rig.rows(Item)] == [7]


@pytest.mark.parametrize("received", [1, 2000])
async def test_a_reply_goes_on_from_the_sample_that_the_unit_had_reached(rig, received):
    rig.llm.script = ["Here is the first of them. And here is the second of them."]
    unit = await rig.connect(buffer_samples=2000)
    await unit.send("open", reason="tap", key=KEY)
    await unit.commit()
    first = await unit.expect("caption")
    await unit.expect("audio")
    await lose_link(rig, unit)
    unit = await rig.connect()
    await unit.send("open", reason="tap", key=KEY, again=True, playing=[1, received, received])
    heard, unit.turn = received, 1
    while (message := await unit.receive())["type"] != "end":
        heard += len(message.get("codes", b""))
        await unit.send("progress", turn=1, samples=heard)
    assert heard == message["samples"] > first["samples"]
    await unit.send("played", turn=1, samples=heard)
    await unit.sync()
    assert [turn["said"] for turn in rig.gateway.turns()] == rig.llm.script


async def test_a_reply_that_the_gateway_no_longer_has_is_an_error_and_not_a_second_answer(rig):
    unit = await rig.connect()
    await unit.send("open", reason="tap", key=KEY, again=True, playing=[7, 100, 100])
    assert ((await unit.expect("error"))["turn"], rig.llm.calls) == (7, [])


async def test_a_key_gives_no_way_into_another_units_conversation(rig):
    await rig.say(await begin(rig), "Good morning.")
    await rig.say(await begin(rig, unit_id="other"), "Good evening.")
    assert len(rig.rows(ConversationRow)) == len(rig.gateway.turns()) == 2
