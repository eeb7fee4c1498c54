import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools.audio import from_mulaw, read_wav, to_mulaw
from companion_tools.speech.cry import is_long_cry


def heard(sound):
    """As a unit sends it: after half a second of the room, and through mu-law."""
    padded = np.pad(sound, RATE // 2)
    room = np.random.default_rng(0).normal(0, 10, len(padded))
    return from_mulaw(to_mulaw(np.clip(padded + room, -32768, 32767).astype(np.int16)))


def note(seconds, hertz=300, waver=0.0, level=4000):
    time = np.arange(int(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(hertz * (1 + waver * np.sin(2 * np.pi * 4 * time))) / RATE
    return level * sum(np.sin(n * phase) / n for n in range(1, 6))


@pytest.mark.parametrize(("hertz", "level"), [(120, 300), (300, 4000), (1000, 15000)])
def test_a_held_and_wavering_voice_is_a_cry(hertz, level):
    assert is_long_cry(heard(note(1.2, hertz, 0.04, level)))


NOT_CRIES = {
    "a short oh": note(0.4, waver=0.04),
    "laughter": np.tile(np.pad(note(0.14, waver=0.04), (0, RATE // 10)), 12),
    "a motor": note(4, 220) + np.random.default_rng(1).normal(0, 1500, 4 * RATE),
    "a tune": np.concatenate([note(0.6, hertz) for hertz in (262, 330, 392, 523, 392)]),
    "a hiss": np.random.default_rng(2).normal(0, 3000, 3 * RATE),
}


@pytest.mark.parametrize("name", NOT_CRIES)
def test_other_sounds_are_not_cries(name):
    assert not is_long_cry(heard(NOT_CRIES[name]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [0, 100, 3 * RATE])
def test_silence_is_not_a_cry(length):
    assert not is_long_cry(np.zeros(length, np.int16))


@pytest.mark.corpus
def test_most_real_screams_are_cries_and_hardly_any_coughs(corpus):
    def share(folder):
        return np.mean([is_long_cry(heard(read_wav(path))) for path in (corpus / folder).iterdir()])

    assert share("distress/screaming") >= 0.7
    assert share("nonspeech/cough") <= 0.02
