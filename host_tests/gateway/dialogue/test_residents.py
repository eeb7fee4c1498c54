import pytest

from companion_tools.language.en import help_lines, lines
from companion_tools.store import memories, residents, units
from companion_tools.store.models import Memory, Resident
from host_tests.gateway.rig import PLAN, SPEECH, UNIT, until

pytestmark = pytest.mark.slow


async def next_conversation(unit, reason="tap"):
    await unit.send("close", reason="no_speech")
    await unit.send("open", reason=reason)


async def test_only_settings_that_somebody_set_reach_the_unit(rig):
    unit = await rig.connect()
    assert (await unit.expect("settings"))["settings"] == {"help_control": False}
    rig.change(residents.change, rig.resident, patience_ms=3500, speech_rate=0.8)
    assert (await unit.expect("settings"))["settings"] == {"patience_ms": 3500}
    await rig.say(unit, "Hello.")
    assert rig.tts.rate == 0.8

    unit = await rig.connect()
    assert (await unit.expect("settings"))["settings"]["patience_ms"] == 3500


async def test_louder_slower_again_and_goodbye_need_no_llm(rig):
    unit = await rig.tap()
    await unit.send("status", status={"settings": {"volume": 5}})
    await rig.say(unit, "I forget when the fish van comes.", "It is Friday.")
    rig.llm.failing = True

    assert (await rig.say(unit, "Louder, please.")).said == "I will speak louder. It is Friday."
    assert unit.latest("settings")["settings"] == {"volume": 7}
    await rig.say(unit, "Quieter.")
    await rig.say(unit, "Slower.")
    assert rig.tts.rate == 0.85
    assert (await rig.say(unit, "Say that again.")).said == "It is Friday."
    assert (await rig.say(unit, "Goodbye.")).last["goodbye"]
    assert len(rig.llm.calls) == 1
    assert [(r.volume, r.speech_rate) for r in rig.rows(Resident)] == [(5, 0.85)]


async def test_louder_at_full_volume_says_so(rig):
    rig.start()
    rig.change(residents.change, rig.resident, volume=10)
    assert (await rig.say(await rig.tap(), "Louder.")).said == lines.AT_LIMIT["louder"]


async def test_memories_last_until_an_operator_erases_them(rig):
    unit = await rig.tap()
    await rig.say(unit, "It is raining. My cat is called Pickle.")
    await next_conversation(unit)
    await rig.say(unit, "Hello.")
    assert "Pickle" in rig.llm.prompt
    assert "raining" not in rig.llm.prompt

    rig.change(memories.erase, rig.resident)
    await next_conversation(unit)
    await rig.say(unit, "Hello.")
    assert "Pickle" not in rig.llm.prompt


@pytest.mark.parametrize("later", [False, True], ids=["at once", "in the next conversation"])
async def test_forget_that(rig, later):
    rig.start(PLAN)
    unit = await rig.tap()
    await rig.say(unit, "I love roses.")
    await next_conversation(unit)
    await rig.say(unit, "My son is in prison.", "Prison must be hard.")
    if later:
        await next_conversation(unit)
    assert (await rig.say(unit, "Forget that.")).said == lines.FORGOTTEN
    assert (await rig.say(unit, "Say that again.")).said == lines.NOTHING_TO_REPEAT
    for _ in "this conversation", "the resumed one":
        await rig.say(unit, "Hello.", "Hello.")
        assert "prison" not in rig.llm.prompt.lower()
        await next_conversation(unit)
    assert [memory.text for memory in rig.rows(Memory)] == ["I love roses."]


async def test_a_unit_in_a_new_home_knows_nothing_of_the_last(rig):
    unit = await rig.tap()
    await rig.say(unit, "My cat is called Pickle.", "Pickle is a fine name.")
    await unit.send("close", reason="dismiss")
    await unit.sync()
    rig.change(units.assign, UNIT, rig.change(residents.add, name="Bert", volume=3).id)
    await unit.expect("settings", lambda message: "volume" in message["settings"])
    assert (await rig.say(unit, "Say that again.")).said == lines.NOTHING_TO_REPEAT
    await rig.say(unit, "Hello.")
    assert "Bert" in rig.llm.prompt
    assert "Pickle" not in rig.llm.prompt


@pytest.mark.parametrize(("seconds", "turns"), [(1, 26), (60, 9)])
async def test_a_television_is_given_up_on(rig, seconds, turns):
    rig.asr.script = ["And now the weather."]
    rig.start(message_burst=100_000)
    unit = await rig.tap()
    for _ in range(turns):
        unit.next_turn()
        await unit.send_audio(bytes(16000 * seconds))
        await unit.send("commit", turn=unit.turn)
        answer = await unit.answer()
    assert (answer.said, answer.last["goodbye"]) == (lines.TURN_LIMIT, True)
    assert len(rig.llm.calls) == turns - 1

    await next_conversation(unit, "voice")
    transcribed = len(rig.asr.calls)
    unit.next_turn()
    await unit.send_audio(SPEECH)
    await unit.send("pause", turn=unit.turn, pause=1)
    await unit.sync()
    assert len(rig.asr.calls) == transcribed
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).last["type"] == "no_reply"
    assert (await rig.say(unit, "I've fallen.")).said == help_lines.status("no_contact")
    await rig.say(unit, "False alarm.")

    await next_conversation(unit, "tap")
    assert (await rig.say(unit, "Hello.")).said == "Here is something."
    await until(lambda: len(rig.llm.calls) == turns)


async def test_a_virtual_unit_that_starts_again_on_the_same_database_keeps_its_resident(rig):
    rig.start()
    await rig.stop()
    rig.start().enrol(UNIT)
    assert [resident.id for resident in rig.rows(Resident)] == [rig.resident]
