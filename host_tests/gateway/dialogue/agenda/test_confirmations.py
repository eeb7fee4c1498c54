"""Answers that can be trusted, and a check-in that goes on whatever fails."""

import asyncio

import pytest

from companion_tools.errors import UserError
from companion_tools.language.en import lines
from companion_tools.plans.files import shipped_plans
from companion_tools.store import memories, residents
from companion_tools.store.models import ConversationRow, Memory

pytestmark = pytest.mark.slow

REMINDER, MORNING = (shipped_plans()[name].read_text() for name in ("reminder", "morning"))


def finished(rig):
    return [step for row in rig.rows(ConversationRow) for step in row.finished]


@pytest.fixture
async def asked(rig):
    """With a judge that would say yes to anything."""
    rig.start(REMINDER)
    rig.verdict(True)
    unit = await rig.tap()
    assert (await rig.say(unit, "Hello.")).said.endswith("Have you taken them?")
    return unit


@pytest.mark.parametrize("answer", ["Okay.", "I've lost them.", "They are in the kitchen."])
async def test_without_a_clear_yes_it_asks_again_with_yes_and_no(rig, asked, answer):
    assert (await rig.say(asked, answer)).said == f"{lines.TO_BE_SURE} Have you taken your tablets?"
    assert ((await asked.screen())["choices"], finished(rig)) == (["Yes", "No"], [])
    await asked.touch("Yes")
    await asked.sync()
    assert finished(rig) == ["tablets"]


@pytest.mark.parametrize("other", ["Shall I wait while you get them?", "Have you had your tea?"])
async def test_a_yes_to_some_other_question_confirms_nothing(rig, asked, other):
    await rig.say(asked, "Not yet.", other)
    await rig.say(asked, "Yes.", "I see.")
    await asked.sync()
    assert finished(rig) == []


async def test_an_answer_counts_after_the_unit_stopped_listening(rig, asked):
    await asked.send("close", reason="no_speech")
    await asked.send("open", reason="tap")
    assert "time for your tablets" not in (await rig.say(asked, "Yes.")).said
    await asked.sync()
    assert finished(rig) == ["tablets"]


async def test_a_messages_choices_are_not_shown_before_it_has_been_heard(rig):
    rig.start(REMINDER)
    unit = await rig.tap()
    await unit.expect("display", lambda message: message["title"])
    await rig.say(unit, "Hello.", play=False)
    assert not any(message.get("choices") for message in unit.received)


async def test_a_check_in_goes_on_to_its_goodbye_with_neither_llm_nor_judge(rig):
    rig.start(MORNING)
    rig.llm.failing = rig.judge.failing = True
    unit = await rig.tap()
    answers = "Hello.", "Quite well.", "A bit stiff.", "Yes, toast.", "Some gardening."
    assert [(await rig.say(unit, words)).said for words in answers] == [
        "Hello, Ada. How did you sleep last night?",
        "I am glad to hear that. How are you feeling today?",
        "Thank you for telling me. Have you had your breakfast?",
        "Thank you for telling me. What do you plan to do today?",
        "Thank you. Goodbye for now, Ada.",
    ]


async def test_a_slow_verdict_on_the_last_step_still_brings_the_goodbye(rig):
    rig.start("name: one\nsteps: [{id: a, instructions: Ask how., success: They said how.}]")
    unit = await rig.tap()
    await rig.say(unit, "Hello.", "How did you sleep?")
    rig.verdict(True)
    rig.judge.held = True
    asyncio.get_running_loop().call_later(1.5, setattr, rig.judge, "held", False)
    answer = await rig.say(unit, "Like a log.", "Good. Did you dream?")
    assert (answer.said, answer.last["goodbye"]) == ("Good. Goodbye for now, Ada.", True)


async def test_the_old_question_leaves_the_screen_before_the_next_is_spoken(rig):
    rig.start(MORNING)
    unit = await rig.tap()
    await rig.say(unit, "Hello.", "How did you sleep?")
    rig.verdict(True)
    rig.llm.script = ["That is good to hear."]
    await rig.say(unit, "Like a log.", play=False)
    assert unit.received[-2]["text"] == "How are you feeling today?"
    assert unit.latest("display")["title"] == ""


@pytest.mark.parametrize("by_voice", [True, False])
async def test_a_reply_goes_on_after_a_cough_but_not_after_a_tap(rig, by_voice):
    unit = await rig.tap()
    answer = await rig.say(
        unit, "Tell me a story.", "One fine day. A fox came. It ate.", play=False
    )
    heard = answer.captions[1]["start"] + 10
    await unit.send("played", turn=unit.turn, samples=heard, by_voice=by_voice)
    assert (await rig.say(unit, "")).said == "A fox came. It ate." * by_voice


async def test_memories_are_dated_and_the_carers_notes_win(rig):
    unit = await rig.tap()
    await rig.say(unit, "My husband loves roses. My husband is coming home tonight.")
    await unit.send("open", reason="tap")
    await rig.say(unit, "Hello.")
    [kept] = rig.rows(Memory)
    assert f"loves roses. (they said on {kept.at.day} {kept.at:%B %Y})" in rig.llm.prompt
    assert "only where the carer's notes do not say otherwise" in rig.llm.prompt


def test_a_carers_memory_is_never_pushed_out(store):
    with store.write() as db:
        ada = residents.add(db, name="Ada", time_zone="UTC").id
        memories.add(db, ada, "Her husband has died.")
        for number in range(60):
            memories.add(db, ada, f"I like {number}.", "a conversation")
        for number in range(49):
            memories.add(db, ada, f"Typed {number}.")
        memories.add(db, ada, "I like tea.", "a conversation")
        with pytest.raises(UserError, match="erase one first"):
            memories.add(db, ada, "One more.")
        kept = memories.listed(db, ada)
    assert (len(kept), kept[0].text, kept[-1].text) == (50, "Her husband has died.", "Typed 48.")
