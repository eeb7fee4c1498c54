"""What a resident's room does to the real firmware and the real gateway together."""

from contextlib import contextmanager

import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools.audio import read_wav
from companion_tools.language.en import help_lines, lines
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.unit import VirtualUnit
from host_tests.firmware.scripted_gateway import SENTENCE, WORDS
from host_tests.gateway.rig import keep_pace, shown, until, visit

pytestmark = [pytest.mark.slow, pytest.mark.micropython]


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.int16)


@contextmanager
def unit_of(gateway, **settings):
    settings |= {"gateway": gateway.url, "token": gateway.enrol(Parameters.unique_id)}
    options = {"runtime": "micropython", "parameters": {"quick_first_join": True}}
    with VirtualUnit(settings=settings, speed=None, **options) as unit:
        keep_pace(unit, gateway)
        unit.wait_online()
        yield unit
        assert not unit.violations


def reasons(unit):
    return [transition["reason"] for transition in unit.report()["transitions"]]


async def test_pauses_in_mid_sentence_give_one_turn_with_the_whole_sentence(rig):
    sentence = np.concatenate([WORDS, silence(0.8), WORDS, silence(1.5), WORDS])

    async def transcribe(samples, names):
        return "I went to the shop." if len(samples) >= len(sentence) else "I went to the"

    rig.asr.transcribe = transcribe
    gateway = rig.start()
    with unit_of(gateway) as unit:
        unit.tap()
        unit.play(sentence)
        unit.wait_for("SPEAKING")
        unit.wait_for("LISTENING")
        assert reasons(unit) == ["tap", "vad_end", "tts_start", "tts_end"]
        assert len(unit.report()["board"]["speaker"]) == 1
    assert gateway.turns() == [
        {"heard": "I went to the shop.", "said": "Here is something.", "step": None}
    ]


def assert_no_turn(rig, noises):
    gateway = rig.start()
    with unit_of(gateway) as unit:
        unit.tap()
        for noise in noises:
            unit.play(np.concatenate([silence(0.5), noise]))
        unit.wait_for("IDLE")
        assert reasons(unit) == ["tap", "no_speech"]
    assert (gateway.turns(), rig.llm.calls) == ([], [])


async def test_knocks_make_no_turn(rig):
    seconds = np.arange(RATE // 3) / RATE
    door = sum(np.sin(2 * np.pi * hertz * seconds) for hertz in (130, 215, 390, 640))
    assert_no_turn(rig, [(4000 * door * np.exp(-seconds / 0.08)).astype(np.int16)] * 3)


@pytest.mark.corpus
async def test_a_cough_makes_no_turn(rig, corpus):
    assert_no_turn(rig, [read_wav(min((corpus / "nonspeech/cough").glob("*.wav")))])


async def test_a_television_gets_a_few_turns_and_then_none(rig):
    rig.llm.script = ["Oh."]
    gateway = rig.start(conversation_turns=2)
    programme = np.tile(np.concatenate([SENTENCE[: 2 * RATE], silence(0.7)]), 100)
    with unit_of(gateway, wake=["tap", "voice"], patience_ms=300) as unit:
        unit.play(programme, wait=False)
        unit.wait_until(lambda: len(rig.asr.calls) >= 1)
        unit.wait_for("IDLE", 60_000)
        asked = len(rig.llm.calls)

        def refused():
            return any(r["kind"] == "refusal" and r["reason"] == "voice" for r in unit.trace())

        while not refused():
            assert unit.now < 120_000
            unit.run(2000)
        heard = len(rig.asr.calls)
        unit.run(6000)
        assert (unit.state, len(rig.asr.calls), len(rig.llm.calls)) == ("IDLE", heard, asked)
        # Only by now has the gateway surely learnt how much of its goodbye was played.
        assert [turn["said"] for turn in gateway.turns()] == ["Oh.", "Oh.", lines.TURN_LIMIT]


async def test_silence_after_trouble_brings_somebody_and_the_unit_says_so(rig, inbox, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    rig.asr.script = ["There is a fire."]
    rig.add_contact(inbox)
    with unit_of(rig.gateway) as unit:
        unit.tap()
        unit.play(WORDS)
        unit.wait_for("SPEAKING")
        unit.wait_for("LISTENING")
        unit.run(500)
        assert "Shall I tell Sue?" in shown(unit) and not inbox.messages
        unit.wait_for("IDLE")
        await until(lambda: inbox.messages)
        unit.wait_for("SPEAKING")
        unit.wait_for("IDLE", 60_000)
        await visit(rig.gateway, inbox.messages[0], "POST", "going")
        unit.wait_for("SPEAKING")
        unit.wait_for("IDLE", 60_000)
        unit.run(500)
        assert "Sue is coming" in shown(unit)
    assert rig.gateway.turns()[-1]["said"] == help_lines.status("coming", ["Sue"])


async def test_words_after_a_hint_take_the_turn_back_and_are_heard_with_the_first(rig, inbox):
    async def transcribe(samples, names):
        return "No. I have fallen." if len(samples) > 2 * len(WORDS) else "No."

    rig.asr.transcribe, rig.llm.held = transcribe, True
    rig.add_contact(inbox)
    with unit_of(rig.gateway) as unit:
        unit.tap()
        unit.play(np.concatenate([WORDS, silence(0.4)]))
        await until(lambda: rig.llm.calls)
        unit.wait_for("PROCESSING")
        unit.play(WORDS)
        unit.wait_for("SPEAKING")
        assert reasons(unit) == ["tap", "vad_end", "take_back", "vad_end", "tts_start"]
    assert [turn["heard"] for turn in rig.gateway.turns()] == ["No. I have fallen."]
    assert len(inbox.messages) == 1


async def test_a_call_for_help_made_while_the_router_is_off_brings_somebody(rig, inbox):
    rig.asr.script = ["Help, I have fallen and I can't get up."]
    rig.add_contact(inbox)
    with unit_of(rig.gateway, patience_ms=600) as unit:
        unit.tap()
        unit.wait_for("LISTENING")
        unit.network(False)
        unit.play(WORDS)
        unit.wait_for("PROCESSING")
        unit.network(True)
        unit.wait_for("SPEAKING")
        assert reasons(unit) == ["tap", "vad_end", "tts_start"]
    assert len(inbox.messages) == len(rig.gateway.turns()) == 1
