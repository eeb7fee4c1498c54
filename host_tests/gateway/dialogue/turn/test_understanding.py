from unittest.mock import ANY

import pytest
from sqlalchemy import update

from companion_tools.language import understanding
from companion_tools.language.en import lines
from companion_tools.store.models import Memory, TurnRow
from host_tests.gateway.rig import PLAN, SPEECH, until

pytestmark = pytest.mark.slow


async def reopen(unit):
    await unit.send("close", reason="dismiss")
    await unit.send("open", reason="tap")


async def test_a_transcript_is_understood_once_and_stored_so(rig, monkeypatch):
    parsed, recognise = [], understanding.recognise
    monkeypatch.setattr(understanding, "recognise", lambda t: parsed.append(t) or recognise(t))
    rig.start(PLAN)
    rig.asr.script = ["I love roses, thank you."]
    unit = await rig.tap()
    await unit.send_audio(SPEECH)
    await unit.send("pause", turn=unit.turn, pause=1)
    await until(lambda: rig.tts.returned)
    await unit.send("commit", turn=unit.turn)
    await unit.answer()
    await reopen(unit)
    await rig.say(unit, "Mute.")
    await unit.sync()

    calm = {"concern": "none", "trouble": None, "suicidal": False, "past_trouble": False}
    assert [turn.understanding for turn in rig.rows(TurnRow, TurnRow.at)] == [
        {"intent": None, "wait_ms": ANY, "memories": ["I love roses, thank you."]} | calm,
        {"intent": "mute", "wait_ms": 2000, "memories": []} | calm,
    ]
    assert parsed == ["I love roses, thank you.", "Mute."]


async def test_a_touched_choice_is_never_taken_for_a_command(rig):
    rig.start(PLAN.replace("Très mal", "Louder"))
    unit = await rig.tap()
    await unit.send("choice", turn=unit.next_turn(), text="Louder")
    assert (await unit.answer()).said == "Here is something."
    assert rig.rows(TurnRow)[0].understanding["intent"] is None


async def test_turns_stored_without_understanding_stay_out_of_prompts_and_can_be_forgotten(rig):
    rig.start(PLAN)
    unit = await rig.tap()
    await rig.say(unit, "It is raining. My son is a vicar.")
    await unit.send("close", reason="dismiss")
    await unit.sync()
    assert rig.rows(Memory)
    rig.change(lambda db: db.execute(update(TurnRow).values(understanding=None)))

    await unit.send("open", reason="tap")
    await unit.send("check_in", turn=unit.next_turn())
    await unit.answer()
    assert "raining" not in rig.llm.prompt
    assert (await rig.say(unit, "Forget that.")).said == lines.FORGOTTEN
    assert rig.rows(Memory) == []
