"""Hints, and turns that are taken back."""

import pytest

from companion_tools.language.understanding import understand
from companion_tools.store import residents
from companion_tools.store.models import Resident
from host_tests.gateway.dialogue.turn.test_drafts import pause
from host_tests.gateway.rig import SPEECH, until

pytestmark = pytest.mark.slow

SURE, LIKELY = "Yes, please.", "I went to the shop."


async def hint_for(rig, unit, words):
    rig.asr.script, calls = [words], len(rig.llm.calls)
    unit.next_turn()
    await pause(unit, 1)
    await until(lambda: len(rig.llm.calls) > calls)
    await unit.sync()
    return next((m for m in unit.received if m["type"] == "hint" and m["turn"] == unit.turn), None)


async def take_back(unit):
    await unit.send("cancel", turn=unit.turn)
    await unit.send("take_back", turn=unit.next_turn())
    await unit.send_audio(SPEECH)
    await unit.send("commit", turn=unit.turn)


async def test_the_wait_is_graded_and_is_a_share_of_the_residents_patience(rig):
    rig.start()
    rig.change(residents.change, rig.resident, patience_ms=4000)
    unit = await rig.tap()
    sure, likely = [await hint_for(rig, unit, words) for words in (SURE, LIKELY)]
    assert sure["patience_ms"] < likely["patience_ms"] == 2 * understand(LIKELY).wait_ms
    assert sure["guess"] and not await hint_for(rig, unit, "I went to the.")


@pytest.mark.parametrize(
    ("question", "hinted"),
    [
        ("Have you taken your tablets?", False),
        ("Good. Did you lock the door?", False),
        ("Are you in any pain?", False),
        ("Are you feeling all right?", False),
        ("The dentist at ten. Is that right?", False),
        ("Did you sleep well?", True),
        ("I am glad the pain has gone. Would you like a story?", True),
    ],
)
async def test_the_answer_to_a_weighty_question_gets_the_full_patience(rig, question, hinted):
    unit = await rig.tap()
    await rig.say(unit, "Hello.", question)
    assert bool(await hint_for(rig, unit, SURE)) == hinted


@pytest.mark.parametrize("stage", ["asr", "llm"])
async def test_a_turn_that_is_taken_back_is_joined_and_stored_as_one(rig, stage):
    rig.asr.script, held = ["Yes.", "Yes. The roses are out."], getattr(rig, stage)
    held.held = True
    unit = await rig.tap()
    await unit.commit()
    await until(lambda: held.calls)
    await take_back(unit)
    await unit.sync()
    held.held = False
    await unit.answer()
    assert len(rig.asr.calls[-1]) == 2 * len(SPEECH)
    await unit.sync()
    turns = [(turn["heard"], turn["said"]) for turn in rig.gateway.turns()]
    assert turns == [("Yes. The roses are out.", "Here is something.")]


async def test_a_command_in_a_turn_that_is_taken_back_is_obeyed_once(rig):
    rig.start()
    rig.change(residents.change, rig.resident, volume=4)
    rig.asr.script = ["Louder.", "Louder, please."]
    unit = await rig.tap()
    await unit.commit()
    await unit.answer(play=False)
    await take_back(unit)
    await unit.answer()
    assert rig.rows(Resident)[0].volume == 6


async def test_a_resident_who_is_cut_off_gets_more_patience(rig):
    unit = await rig.tap()
    await unit.send("status", status={"boot": 1, "cut_off": 1, "settings": {"patience_ms": 1200}})
    await unit.expect("settings", lambda m: m["settings"].get("patience_ms") == 1600)
