"""What makes a turn and what does not, as the unit's own end-of-utterance rule counts it."""

import shutil
from array import array

import numpy as np
import pytest

from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES, THRESHOLD, Vad
from companion.protocol import RATE
from companion.turn.endpointing import Utterance
from companion_tools.audio import read_wav
from companion_tools.device.vad import frames, on_cpython, on_micropython
from host_tests.firmware.audio.vad.sounds import NO, extremes, in_room
from lab.training.vad import household, recordings, throat

score = on_micropython if shutil.which("micropython") else on_cpython

CLIPPED = RATE * 240 // 1000


def counts(scores):
    utterance = Utterance()
    for value in scores:
        utterance.hear(int(value))
    return utterance.counts


def turns_of_twenty(make):
    rng = np.random.default_rng(2024)  # not a seed that training uses
    return sum(counts(score(in_room(make(rng)))) for _ in range(20))


@pytest.mark.slow
def test_a_clipped_no_counts_and_a_knock_of_the_same_length_does_not():
    time = np.arange(CLIPPED) / RATE
    door = sum(np.sin(2 * np.pi * hertz * time) for hertz in (130, 215, 390, 640))
    blow = np.random.default_rng(0).normal(0, 2, CLIPPED) * np.exp(-time / 0.01)
    knock = (door + blow) * np.exp(-time / 0.08)
    assert counts(score(in_room(NO[:CLIPPED])))
    assert not counts(score(in_room(knock)))


@pytest.mark.parametrize("peak", [500, 60_000])
@pytest.mark.slow
def test_a_soft_word_and_one_that_overloads_the_microphone_both_count(peak):
    assert counts(score(in_room(NO, peak, noise=5)))


@pytest.mark.slow
def test_a_word_counts_between_digital_silences():
    assert counts(score(in_room(NO, noise=0)))


@pytest.mark.slow
def test_the_voice_is_over_within_80_ms_of_the_last_syllable():
    last_voiced = np.flatnonzero(score(in_room(NO)) >= THRESHOLD)[-1]
    assert (last_voiced + 1) * FRAME_MS <= 600 + len(NO) * 1000 / RATE + 80


def test_a_word_on_the_first_frame_after_playback_counts():
    vad = Vad()
    room, word = np.split(frames(in_room(NO, lead_s=0.2, tail_s=0.1)), [10])
    for frame in room:
        vad.score(array("h", frame))
    vad.resume()
    assert counts([vad.score(array("h", frame)) for frame in word])


def test_speech_before_playback_does_not_spill_into_the_quiet_after_it():
    vad, heard = Vad(), frames(in_room(NO, lead_s=0.2))
    assert [vad.score(array("h", frame)) for frame in heard[:20]][-1] >= THRESHOLD
    vad.resume()
    assert max(vad.score(array("h", frame)) for frame in heard[:5]) < THRESHOLD


def test_the_noise_floor_follows_a_room_in_which_no_frame_is_scored():
    rng = np.random.default_rng(0)
    quiet, fan = (frames(rng.normal(0, rms, 8 * RATE).astype(np.int16)) for rms in (100, 200))

    def above_the_floor(skipped):
        vad = Vad()
        for frame in quiet[:10]:
            vad.score(array("h", frame))
        for frame in skipped:
            vad.skip(array("h", frame))
        vad.score(array("h", fan[-1]))
        return (vad.features[39] - 384) / 3 / 128 * 6  # in dB

    assert above_the_floor([]) > 5
    assert above_the_floor(fan[:-1]) < 2


def test_a_frame_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="320 samples"):
        Vad().score(array("h", bytes(FRAME_SAMPLES)))


@pytest.mark.micropython
@pytest.mark.slow
class TestOnManySounds:
    @pytest.mark.parametrize("make", [throat.moan, throat.cry, throat.sob])
    def test_a_moan_or_a_cry_makes_a_turn(self, make):
        assert turns_of_twenty(make) >= 19

    @pytest.mark.parametrize("make", [*household.SOUNDS, throat.breath])
    def test_the_sounds_of_a_home_make_no_turn(self, make):
        assert turns_of_twenty(make) <= 1

    @pytest.mark.parametrize("level", [0, 32767, -32768])
    def test_a_dead_microphone_is_never_voiced(self, level):
        assert score(np.full(10 * RATE, level, np.int16)).max() < THRESHOLD

    def test_hearing_is_as_good_after_an_overload_and_five_minutes_of_hiss(self):
        scores = score(np.concatenate([extremes(), in_room(NO, lead_s=300)]))
        assert scores[100:15_000].max() < THRESHOLD
        assert counts(scores[15_000:])


@pytest.mark.models
@pytest.mark.slow
async def test_the_demos_synthesized_resident_is_heard():
    from companion_tools.speech.embedded.tts import DEFAULT_VOICE, PiperTts

    tts = PiperTts(DEFAULT_VOICE, threads=1)
    for text in "Yes.", "No.", "Well.", "I slept rather badly.":
        assert counts(score(in_room((await tts.speak(text)).astype(float)))), text


@pytest.mark.corpus
@pytest.mark.micropython
@pytest.mark.slow
def test_held_out_speakers_words_make_turns_and_their_coughs_do_not(corpus):
    def share(folder):
        paths = [path for path in recordings.split(corpus)[1] if path.parent.name == folder]
        sounds = [read_wav(path).astype(float) for path in paths]
        return np.mean([counts(score(in_room(each, np.abs(each).max(), 4))) for each in sounds])

    assert share("words") >= 0.97
    assert share("cough") <= 0.05


def test_recordings_licensed_for_evaluation_are_never_trained_on(tmp_path):
    sources = "ten", "deeply", "dcase", "commands"
    rows = [f"words/{tag}-{n}.wav\t{tag}:{n // 2}" for tag in sources for n in range(40)]
    (tmp_path / "MANIFEST.tsv").write_text("\n".join(["file\tgroup", *rows]))
    training, held_out = recordings.split(tmp_path)
    assert {path.name.split("-")[0] for path in training} == {"commands"}
    speakers = [
        {int(path.stem.split("-")[1]) // 2 for path in paths if path.name.startswith("commands")}
        for paths in (training, held_out)
    ]
    assert speakers[1]
    assert not speakers[0] & speakers[1]
