import numpy as np
import pytest

from companion_tools.audio import from_mulaw, to_mulaw
from companion_tools.gateway.dialogue.turn import hearing
from companion_tools.speech.stages import StreamingAsr
from companion_tools.store.models import ConversationRow, Memory, Resident, TurnRow
from host_tests.gateway.rig import SPEECH, until

pytestmark = pytest.mark.slow

SILENCE = b"\xff" * 16000


async def pause(unit, number):
    await unit.send_audio(SPEECH)
    await unit.send("pause", turn=unit.turn, pause=number)


async def test_a_reply_is_drafted_in_the_silence_and_held_until_commit(rig):
    unit = await rig.tap()
    await pause(unit, 1)
    await unit.send_audio(SILENCE)
    await until(lambda: rig.tts.returned)
    await unit.sync()
    assert [message["type"] for message in unit.received if "turn" in message] == ["hint"]

    rig.asr.held = rig.llm.held = rig.tts.held = True
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == "Here is something."
    assert [len(samples) for samples in rig.asr.calls] == [len(SPEECH)]
    await unit.sync()
    assert rig.rows(TurnRow)[0].timings["tts"][1] < 0


@pytest.mark.parametrize(
    ("gap_frames", "hiss_frames", "heard_frames"), [(0, 0, 4), (0, 4, 8), (0, 30, 10), (6, 2, 10)]
)
async def test_a_last_sound_that_the_vad_missed_is_heard(
    rig, gap_frames, hiss_frames, heard_frames
):
    noise = np.random.default_rng(0).normal(0, 1, 320)
    room, hiss, vowel = (to_mulaw((noise * level).astype(np.int16)) for level in (20, 1000, 8000))
    unit = await rig.tap()
    await unit.send_audio(room * 25 + vowel * 10)
    await unit.send("pause", turn=unit.turn, pause=1)
    after = room * gap_frames + hiss * hiss_frames + room * 30
    for at in range(0, len(after), 640):
        await unit.send_audio(after[at : at + 640])
    await unit.send("commit", turn=unit.turn)
    await unit.answer()
    assert len(rig.asr.calls[-1]) // 320 - 35 == heard_frames


@pytest.mark.parametrize("stage", ["asr", "llm", "tts"])
async def test_three_pauses_and_a_provider_that_ignores_cancel_give_one_reply(rig, stage):
    rig.start("name: own\nsteps: [{id: sleep, instructions: Ask of sleep., success: They said.}]")
    provider = getattr(rig, stage)
    provider.held = provider.ignores_cancel = True
    rig.asr.script = ["My son.", "My son had.", "My son had some.", "My son had some tea."]
    rig.llm.script = ["A draft."]
    unit = await rig.tap()
    for number in 1, 2, 3:
        await pause(unit, number)
        await until(lambda: len(provider.calls) == number)  # noqa: B023
        await unit.send("resume", turn=unit.turn)
    await unit.sync()
    provider.held = False
    await until(lambda: provider.returned == 3)
    assert rig.gateway.turns() == rig.rows(ConversationRow) == rig.rows(Memory) == []
    assert stage == "tts" or not rig.tts.calls

    rig.llm.script = ["How lovely."]
    await unit.send_audio(SPEECH)
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == "How lovely."
    await unit.sync()
    assert len(rig.asr.calls[-1]) == 4 * len(SPEECH)
    assert rig.gateway.turns() == [
        {"heard": "My son had some tea.", "said": "How lovely.", "step": "sleep"}
    ]


async def test_drafts_are_limited_in_number(rig, monkeypatch):
    monkeypatch.setattr(hearing, "LISTEN_EVERY", 1 << 30)  # which is no draft
    rig.start(late_draft_s=0)
    unit = await rig.tap()
    for number in range(1, 21):
        await pause(unit, number)
        await unit.sync()
        await unit.send("resume", turn=unit.turn)
    await unit.send("commit", turn=unit.turn)
    await unit.answer()
    assert [len(samples) // len(SPEECH) for samples in rig.asr.calls] == [1, 2, 3, 4, 5, 6, 7, 20]


async def test_breaths_in_a_long_story_do_not_use_up_the_drafts(rig):
    rig.start(late_draft_s=60)
    unit = await rig.tap()
    for number in range(1, 11):
        await pause(unit, number)
        await unit.sync()
        await unit.send("resume", turn=unit.turn)
    assert len(rig.asr.calls) == 5


@pytest.mark.parametrize("words", ["Help me.", "Louder.", "Forget that."])
async def test_a_draft_obeys_nothing(rig, inbox, words):
    rig.add_contact(inbox)
    rig.asr.script = [words, "Help me with the crossword."]
    unit = await rig.tap()
    await pause(unit, 1)
    await until(lambda: rig.asr.returned)
    await unit.send("resume", turn=unit.turn)
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == "Here is something."
    await rig.stop()
    assert (len(inbox.messages), rig.events(), rig.rows(Resident)[0].volume) == (
        0,
        [],
        None,
    )


@pytest.mark.parametrize("stage", ["asr", "llm", "tts"])
async def test_a_draft_that_failed_is_tried_again_at_commit(rig, stage, capfd):
    provider = getattr(rig, stage)
    provider.failing = True
    unit = await rig.tap()
    await pause(unit, 1)
    await until(lambda: "stage_failed" in capfd.readouterr().err)
    provider.failing = False
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == "Here is something."


class Streaming(StreamingAsr):
    """Keeps all the sound that it is sent, as a server would."""

    def __init__(self):
        self.sound = []

    def listen(self, names=()):
        return self

    def add(self, samples):
        self.sound.extend(samples)

    async def words(self, samples):
        self.add(samples[len(self.sound) :])
        return "Tell me something."

    def close(self):
        pass


async def test_a_streaming_asr_is_sent_each_sound_once(rig):
    rig.asr = Streaming()
    noise = np.random.default_rng(0).normal(0, 1, 640)
    room, vowel = (to_mulaw((noise * level).astype(np.int16)) for level in (20, 8000))
    unit = await rig.tap()
    await unit.send_audio(room * 12 + vowel * 5)
    await unit.send("pause", turn=unit.turn, pause=1)
    await unit.send_audio(room * 2)
    await unit.sync()
    await unit.send("resume", turn=unit.turn)
    await unit.send_audio(vowel * 5)
    await unit.send("commit", turn=unit.turn)
    await unit.answer()
    assert np.array_equal(rig.asr.sound, from_mulaw(room * 12 + vowel * 5 + room * 2 + vowel * 5))
