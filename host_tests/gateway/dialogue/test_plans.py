import pytest

from companion_tools.language.en import lines
from companion_tools.store import plans
from companion_tools.store.models import ConversationRow, TurnRow
from host_tests.gateway.rig import PLAN, SPEECH, until

pytestmark = pytest.mark.slow

TABLETS = "Your tablets are in the blue box. Have you had them?"


async def asked_about_sleep(rig):
    rig.start(PLAN)
    unit = await rig.tap()
    await rig.say(unit, "Good morning.", "How did you sleep?")
    return unit


async def at_the_tablets(rig):
    unit = await asked_about_sleep(rig)
    rig.verdict(True)
    answer = await rig.say(unit, "Like a log.", "I am glad to hear that you slept so well.")
    assert answer.said == f"I am glad to hear that you slept so well. {TABLETS}"
    await unit.sync()
    return unit


def titles(unit):
    shown = [message["title"] for message in unit.received if message["type"] == "display"]
    return [title for title in dict.fromkeys(shown) if title]


async def test_a_plan_is_followed_to_its_goodbye(rig):
    unit = await at_the_tablets(rig)
    assert unit.latest("display")["choices"] == ["Yes", "No"]
    rig.llm.script = ["That is very good to hear, well done.", "What will you do today?"]
    await unit.send("choice", turn=unit.next_turn(), text="Yes")
    assert (await unit.answer()).said.endswith("What will you do today?")
    answer = await rig.say(unit, "Some weeding.", "I hope that you enjoy the fresh air.")
    assert answer.last["goodbye"]
    await unit.send("close", reason="goodbye")
    await unit.sync()

    assert [turn["step"] for turn in rig.gateway.turns()] == ["sleep", "sleep", "tablets", "day"]
    assert unit.latest("display") == {"type": "display", "title": "", "choices": []}
    [conversation] = rig.rows(ConversationRow)
    assert conversation.finished == ["sleep", "tablets", "day"]
    assert (conversation.progress, conversation.ended_by) == (None, "goodbye")
    turns = rig.rows(TurnRow, TurnRow.at)
    assert [turn.verdict for turn in turns] == ["not_done", "done", "done", "done"]
    assert "Ask how they slept." in str(turns[1].prompt)
    assert "judge" in turns[1].timings
    for messages in rig.llm.calls:
        assert not ("they slept" in str(messages) and "their day" in str(messages))


async def test_an_answer_given_before_the_question_finishes_the_step(rig):
    rig.verdict(True)
    rig.start(PLAN)
    unit = await rig.tap()
    answer = await rig.say(unit, "I slept badly.", "I am sorry to hear that you slept so badly.")
    assert answer.said.endswith(TABLETS)


async def test_a_touched_choice_counts_as_its_writer_spelt_it(rig):
    unit = await asked_about_sleep(rig)
    assert unit.latest("display")["choices"] == ["Well", "Tres mal"]
    await unit.send("choice", turn=unit.next_turn(), text="Tres mal")
    await unit.answer()
    assert "Très mal" in rig.llm.prompt


async def test_a_choice_is_drawn_as_a_caption_would_be(rig):
    rig.start(PLAN.replace("Très mal", "1½ hours 😴"))
    unit = await rig.tap()
    shown = await unit.expect("display", lambda display: display["choices"])
    assert shown["choices"] == ["Well", "1 1/2 hours"]


async def test_the_screen_moves_to_the_next_step_as_the_voice_does(rig):
    unit = await asked_about_sleep(rig)
    rig.verdict(True)
    answer = await rig.say(unit, "Like a log.", "I am glad that you slept so well.", play=False)
    opening = answer.captions[1]["start"]
    for samples, title in (opening, ""), (opening + 1, "Tablets"):
        await unit.send("progress", turn=unit.turn, samples=samples)
        await unit.sync()
        assert unit.latest("display")["title"] == title


async def test_the_judge_finishes_just_as_the_resident_adds_hello(rig):
    unit = await asked_about_sleep(rig)
    rig.verdict(True)
    rig.judge.held = True
    assert (await rig.say(unit, "Like a log.", "Good.")).said == "Good."

    rig.asr.script, rig.llm.script = ["Hello?"], ["A stale draft."]
    unit.next_turn()
    await unit.send_audio(SPEECH)
    await unit.send("pause", turn=unit.turn, pause=1)
    await until(lambda: "A stale draft." in rig.tts.calls)
    rig.judge.held = False
    await unit.expect("display", lambda display: display["title"] == "Tablets")
    await unit.send("commit", turn=unit.turn)

    assert (await unit.answer()).said == TABLETS
    await unit.sync()
    assert titles(unit) == ["Sleep", "Tablets"]
    assert [turn["step"] for turn in rig.gateway.turns()] == ["sleep", "sleep", "tablets"]
    assert rig.rows(ConversationRow)[0].finished == ["sleep"]


async def test_a_judge_that_always_says_done_completes_nothing_for_a_silent_resident(rig):
    unit = await asked_about_sleep(rig)
    rig.verdict(True)
    for _ in range(3):
        assert (await rig.say(unit, "")).last["type"] == "no_reply"
    await unit.send("close", reason="no_speech")
    await unit.sync()
    assert (rig.rows(ConversationRow)[0].finished, titles(unit)) == ([], ["Sleep"])


async def test_the_judge_sees_only_what_was_heard(rig):
    rig.start(PLAN)
    unit = await rig.tap()
    reply = "Hello Ada. How did you sleep? I hear it thundered. Was it loud?"
    answer = await rig.say(unit, "Good morning.", reply, play=False)
    await unit.send("played", turn=unit.turn, samples=answer.captions[2]["start"] + 100)
    await rig.say(unit, "Quite well.")
    await until(lambda: rig.judge.calls and "Quite well." in rig.judge.prompt)
    assert "How did you sleep?" in rig.judge.prompt
    assert "thundered" not in rig.judge.prompt


async def test_a_conversation_that_was_cut_off_resumes_after_a_restart(rig):
    await at_the_tablets(rig)
    await rig.stop()
    rig.start()
    unit = await rig.connect()
    assert (await unit.expect("display"))["title"] == "Tablets"
    await unit.send("open", reason="tap")
    assert (await unit.expect("display"))["title"] == "Tablets"
    assert (await rig.say(unit, "Are you there?")).said == "Have you taken your tablets?"
    await rig.say(unit, "I have had them.")
    assert "Like a log." in rig.llm.prompt


async def test_a_plan_whose_first_steps_were_edited_starts_afresh(rig):
    unit = await at_the_tablets(rig)
    await unit.send("close", reason="dismiss")
    rig.change(plans.save, "morning", PLAN.replace("id: sleep", "id: night"))
    await unit.send("open", reason="tap")
    assert (await unit.expect("display"))["title"] == "Sleep"


async def test_an_apology_or_a_fixed_answer_does_not_move_the_plan(rig):
    unit = await asked_about_sleep(rig)
    rig.verdict(True)
    assert (await rig.say(unit, "Should I take two tablets?")).said == lines.DOSE
    assert (await rig.say(unit, "Say that again.")).said == lines.DOSE
    rig.llm.failing = True
    assert (await rig.say(unit, "Like a log.")).said == lines.NO_ANSWER
    await unit.sync()
    assert titles(unit) == ["Sleep"]


async def test_what_was_just_answered_is_not_asked_again(rig):
    unit = await asked_about_sleep(rig)
    rig.verdict(True)
    rig.judge.held = True
    kind = "I am so very glad to hear it, " * 6 + "Ada."
    rig.llm.script = [f"{kind} Did you sleep well?"]
    rig.asr.script = ["Like a log."]
    await unit.commit()
    await until(lambda: "Did you sleep well?" in rig.tts.calls)
    rig.judge.held = False
    assert (await unit.answer()).said == f"{kind} {TABLETS}"


async def test_a_cold_llm_has_read_the_plans_prompt_before_the_gateway_is_ready(rig):
    rig.start(PLAN, cold=True)
    assert "Ask how they slept." in rig.llm.prompt
    assert rig.gateway.turns() == []


@pytest.mark.parametrize("cold", [True, False])
async def test_only_a_cold_llm_reads_the_history_before_she_speaks(rig, cold):
    rig.start(cold=cold)
    unit = await rig.tap()
    await rig.say(unit, "The roses are out.", "How lovely.")
    await unit.sync()
    if cold:
        await until(lambda: "How lovely." in rig.llm.prompt)
        read = rig.llm.calls[-1][:-1]
        await rig.say(unit, "They are red.")
        assert [*read, {"role": "user", "content": "They are red."}] in rig.llm.calls
    else:
        assert len(rig.llm.calls) == 1
