"""Plain good news in a plan is answered at once, by code. Other answers are not hurried."""

import pytest

from companion_tools.plans.files import shipped_plans
from companion_tools.speech.stages import StageError
from companion_tools.store.models import ConversationRow
from host_tests.gateway.dialogue.agenda.test_recorded_answers import asked, recorded
from host_tests.gateway.dialogue.turn.test_drafts import pause
from host_tests.gateway.rig import SPEECH, until

pytestmark = pytest.mark.slow

YES_OR_NO = """
name: own
steps:
  - id: one
    say: {say}
    success: {success}
    display: {{title: Well?, choices: [Yes, No]}}
    {more}
  - id: two
    say: What is on today?
    success: They said what.
"""
BREAKFAST, WHETHER = "Have you had your breakfast?", "They said whether."


async def wait_after(rig, unit, words):
    """Return the silence that would end these words."""
    rig.asr.script = [words]
    unit.next_turn()
    await pause(unit, 1)
    await unit.sync()
    [connection] = rig.gateway.gateway.fleet.connections.values()
    await until(connection.dialogue.turn.utterance._draft._ahead.done)
    await unit.sync()
    hints = (m for m in unit.received if m["type"] == "hint" and m["turn"] == unit.turn)
    return next((hint["patience_ms"] for hint in hints), 2000)


async def test_good_news_waits_for_no_llm_judge_or_tts(rig):
    unit, _ = await asked(rig)
    rig.llm.held = rig.judge.held = True
    for answer, response, question in (
        ("Very well, thank you.", "I am glad to hear that.", "How are you feeling today?"),
        ("Fine, thanks.", "I am glad to hear that.", BREAKFAST),
    ):
        await until(lambda: question in rig.tts.calls and rig.tts.returned == len(rig.tts.calls))  # noqa: B023
        rig.tts.held = True
        assert await wait_after(rig, unit, answer) == 400
        await unit.send("commit", turn=unit.turn)
        assert (await unit.answer()).said == f"{response} {question}"
        rig.tts.held = False
    rig.llm.held, rig.llm.script = False, ["What is on today?"]
    assert await wait_after(rig, unit, "Yes.") == 400
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == "That is good. What is on today?"
    assert (await recorded(rig, unit), rig.judge.calls) == (["Well", "Good", "Yes"], [])


@pytest.mark.parametrize("answer", ["Poorly.", "So-so.", "No.", "Not too good.", "Well.", "Yes."])
async def test_other_news_keeps_its_patience(rig, answer):
    unit, _ = await asked(rig)
    await rig.say(unit, "Like a log.")
    assert await wait_after(rig, unit, answer) == 2000


@pytest.mark.parametrize(
    ("say", "success", "more", "wait_ms"),
    [
        (BREAKFAST, WHETHER, "", 400),
        (BREAKFAST, "They have eaten breakfast.", "", 400),
        (BREAKFAST, "They said whether, and what it was.", "", 2000),
        (BREAKFAST, "They said how much they ate.", "", 2000),
        (BREAKFAST, WHETHER, "record: {as: meal, tell_staff: Yes}", 2000),
        (f"Take your tablets with food. {BREAKFAST}", WHETHER, "", 2000),
        ("Is anything worrying you?", WHETHER, "", 2000),
        ("Have you taken your tablets?", WHETHER, "", 2000),
    ],
)
async def test_a_yes_is_hurried_only_where_it_is_good_news(rig, say, success, more, wait_ms):
    unit, _ = await asked(rig, YES_OR_NO.format(say=say, success=success, more=more))
    assert await wait_after(rig, unit, "Yes.") == wait_ms


async def test_a_yes_to_a_question_about_trouble_is_not_taken_for_the_plans(rig, inbox):
    rig.start(YES_OR_NO.format(say=BREAKFAST, success=WHETHER, more=""))
    rig.add_contact(inbox)
    unit = await rig.tap()
    assert (await rig.say(unit, "Good morning.")).said == BREAKFAST
    assert "Shall I tell" in (await rig.say(unit, "I feel very dizzy.")).said
    assert await wait_after(rig, unit, "Yes.") == 2000


async def test_good_news_that_goes_on_is_not_recorded(rig):
    unit, _ = await asked(rig)
    await wait_after(rig, unit, "Very well.")
    await unit.send("commit", turn=unit.turn)
    await unit.answer(play=False)
    rig.asr.script = ["Very well, but I was awake all night."]
    await unit.send("cancel", turn=unit.turn)
    await unit.send("take_back", turn=unit.next_turn())
    await unit.send_audio(SPEECH)
    await unit.send("commit", turn=unit.turn)
    await unit.answer()
    assert await recorded(rig, unit) == ["Badly"]


async def test_a_questionnaire_is_not_swayed(rig):
    plan = shipped_plans()["loneliness"].read_text().replace("Is now a good time?", BREAKFAST)
    unit, said = await asked(rig, plan)
    assert said.endswith(BREAKFAST)
    assert (await rig.say(unit, "Yes.")).said.startswith("Thank you for telling me.")


@pytest.mark.parametrize(
    ("asks", "is_done"),
    [("Did you have some breakfast?", True), ("Did you enjoy the garden?", False)],
)
async def test_good_news_about_something_else_finishes_no_step(rig, asks, is_done):
    plan = YES_OR_NO.format(say=BREAKFAST, success=WHETHER, more="instructions: Ask of that.")
    unit, _ = await asked(rig, plan)
    rig.verdict(False)
    assert (await rig.say(unit, "The garden is lovely.", asks)).said == asks
    said = (await rig.say(unit, "Yes.", "I see.")).said
    assert said.endswith("What is on today?") == is_done


async def test_a_kept_greeting_does_not_use_up_a_dose_while_the_tts_is_down(rig):
    plan = "name: morning\nsteps: [{id: one, say: 'Hello. Take your tablets, {name}.'}]"
    unit = await rig.connect()
    failover = rig.gateway.gateway.services.failover
    await failover.stages.tts.speak("Hello.")
    rig.tts.failing = True
    with pytest.raises(StageError):
        await failover.stages.tts.speak("Anything else.")
    rig.make_due(plan)
    await unit.wake()
    await unit.send("close", reason="notice")
    await unit.sync()
    assert [row.invited for row in rig.rows(ConversationRow)] == [[]]


async def test_a_yes_is_hurried_where_only_the_llm_words_the_question(rig):
    rig.start(
        "name: own\nsteps:\n- {id: one, instructions: Ask about breakfast., success: They said"
        " whether., display: {title: Meal, choices: [Yes, No]}}"
    )
    unit = await rig.tap()
    await rig.say(unit, "Good morning.", BREAKFAST)
    assert await wait_after(rig, unit, "Yes.") == 400
