import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools.speech.utterances import trimmed


def room(seconds, level):
    return np.random.default_rng(0).normal(0, level, int(seconds * RATE)).astype(np.int16)


def test_silence_is_trimmed_but_a_soft_start_and_a_pause_are_kept():
    speech = np.concatenate([room(0.15, 25), room(1, 5000), room(1.5, 20), room(0.3, 300)])
    kept = trimmed(np.concatenate([room(3, 20), speech, room(3, 20)]))
    assert speech.tobytes() in kept.tobytes()
    assert len(kept) < len(speech) + RATE


def test_a_weak_voice_in_a_noisy_room_is_kept_whole():
    utterance = np.concatenate([room(1, 200), room(1, 300), room(1, 200)])
    assert len(trimmed(utterance)) == len(utterance)


@pytest.mark.parametrize("length", [0, 100, RATE])
def test_nothing_is_left_of_silence(length):
    assert len(trimmed(np.zeros(length, np.int16))) == 0


def test_a_word_that_ends_abruptly_is_followed_by_the_rooms_noise():
    word = np.concatenate([room(0.3, 20), room(0.4, 5000)])
    after = trimmed(np.concatenate([word, room(0.06, 20)]))[len(word) :]
    assert len(after) == 4800 and 15 < after.std() < 25
