"""Training examples: a few seconds in a random room, with a label for each frame."""

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from companion.audio.vad import features
from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.audio import Samples, rounded
from companion_tools.device.wake.training import signals
from companion_tools.device.wake.training.features import measured
from companion_tools.device.wake.training.rooms import backgrounds, room
from companion_tools.device.wake.training.signals import Signal, between, frame_power, gain
from lab.training.vad import household, throat

Library = dict[str, list[Signal]]
Labels = NDArray[np.uint8]

# EDGE is the start and end of speech, where either answer will do.
QUIET, OTHER_SOUND, EDGE, SPEECH = range(4)
FRAMES = 140
WARM_UP_FRAMES = 40  # heard before a scene begins, so that the noise floor has settled
HANGOVER_FRAMES = 2  # wanted after the last syllable; two more are tolerated
SHORTEST_FRAMES = 13  # a shorter word is held for this long, so that it still makes a turn

_SPOKEN = {
    "word": 0.45,
    "revoiced word": 0.1,
    "synthesized word": 0.06,
    "sentence": 0.16,
    "revoiced sentence": 0.05,
    "synthesized sentence": 0.05,
    "cry": 0.13,
}
_UNSPOKEN = {
    "cough": 0.21,
    "revoiced cough": 0.07,
    "other": 0.07,
    "revoiced other": 0.02,
    "spliced": 0.12,
    "reflex": 0.33,
    "household": 0.18,
}
_MAKERS = {"cry": throat.CRIES, "reflex": throat.REFLEXES, "household": household.SOUNDS}
_LENGTH = (WARM_UP_FRAMES + FRAMES) * FRAME_SAMPLES


def _pick(rng: Generator, library: Library, shares: dict[str, float]) -> tuple[str, Signal]:
    kind = str(rng.choice(list(shares), p=list(shares.values())))
    if kind in _MAKERS:
        return kind, _MAKERS[kind][rng.integers(len(_MAKERS[kind]))](rng)
    if kind == "spliced":
        cough, word = (signals.any_of(rng, library[name]) for name in ("cough", "word"))
        return kind, throat.spliced(rng, cough, word)
    sound = signals.any_of(rng, library[kind])
    start = int(rng.integers(max(1, len(sound) - 2 * RATE))) * (rng.random() < 0.7)
    speed = between(rng, 0.84, 1.2)
    return kind, soxr.resample(sound[start : start + _LENGTH], RATE * speed, RATE, "LQ")


def _spoken_frames(sound: Signal, kind: str) -> NDArray[np.bool_]:
    """Mark the frames of a take whose bass or treble stands out, closing a phrase's gaps."""
    one_word = kind.endswith("word")
    noisy = kind in ("word", "revoiced word")
    bass = frame_power(
        np.convolve(sound, np.ones(6), "same") - np.convolve(sound, np.ones(48) / 8, "same")
    )
    stands_out = np.zeros(len(bass), np.bool_)
    for power in bass, frame_power(np.diff(sound, prepend=0)):
        floor = 6 * np.quantile(power[power > power.max() / 1e7], 0.2)
        floor = floor if noisy else min(floor, power.max() / 200)
        stands_out |= power > max(power.max() / 700, floor)
    loud, spoken = np.flatnonzero(stands_out), np.zeros(len(bass), np.bool_)
    for run in np.split(loud, np.flatnonzero(np.diff(loud) > (11 if one_word else 8)) + 1):
        if len(run) >= 3 and (not one_word or run[0] <= bass.argmax() <= run[-1]):
            spoken[run[0] : run[-1] + 1] = True
    return spoken


def _curt(rng: Generator, sound: Signal) -> Signal:
    """Cut a word off soon after its vowel begins."""
    power = frame_power(sound)
    end = int((np.argmax(power > power.max() / 20) + rng.uniform(3.5, 12)) * FRAME_SAMPLES)
    return np.asarray(sound[:end] * np.minimum(np.arange(end, 0, -1)[: len(sound)] / 200, 1))


def _speech_labels(spoken: NDArray[np.bool_], echo_frames: int) -> Labels:
    def held(flags: NDArray[np.bool_], frames: int) -> NDArray[np.bool_]:
        return np.convolve(flags, np.ones(frames + 1))[: len(flags)] > 0

    wanted = held(np.pad(spoken, (0, SHORTEST_FRAMES)), HANGOVER_FRAMES)
    wanted[wanted.argmax() :][:SHORTEST_FRAMES] = True
    labels = np.where(held(wanted, 2 + echo_frames), EDGE, QUIET).astype(np.uint8)
    labels[wanted & np.append([False, False], wanted[:-2])] = SPEECH
    return labels


def _event(rng: Generator, library: Library, speech: bool, echo_s: float) -> tuple[Signal, Labels]:
    kind, sound = _pick(rng, library, _SPOKEN if speech else _UNSPOKEN)
    if kind.endswith("word") and rng.random() < 0.17:
        sound = _curt(rng, sound)
    power = frame_power(sound)
    if speech:
        spoken = _spoken_frames(sound, kind)
        if not spoken.any():  # a few takes hold nothing but noise
            return _event(rng, library, speech, echo_s)
        labels = _speech_labels(spoken, int(echo_s * 6))
    else:
        labels = np.full(len(power), OTHER_SOUND, np.uint8)
    if rng.random() < 0.25:
        # The coughs were recorded on phones, whose gates and limiters must not give them away.
        level = np.maximum(power / power.max(), 1e-5) ** rng.uniform(-0.2, 0.25)
        sound = sound * np.interp(
            np.arange(len(sound)) / FRAME_SAMPLES - 0.5, range(len(level)), level
        )
    return signals.levelled(signals.convolved(sound, room(rng, echo_s))), labels


def scene(rng: Generator, library: Library, beds: list[Signal]) -> tuple[Samples, Labels]:
    """Return a warm-up and then a scene, with its labels. Some scenes begin with a sound."""
    total = WARM_UP_FRAMES + FRAMES
    mix, labels = np.zeros(_LENGTH), np.zeros(total, np.uint8)
    echo_s = between(rng, 0.12, 0.7) * (rng.random() < 0.5)
    at = WARM_UP_FRAMES + int(rng.integers(50) * (rng.random() < 0.8))
    speech = rng.random() < 0.48
    for _ in range(rng.choice(3, p=[0.04, 0.76, 0.2])):
        sound, marks = _event(rng, library, speech, echo_s)
        skip = int(np.argmax(marks > 0)) if rng.random() < 0.4 else 0
        sound = sound[skip * FRAME_SAMPLES :][: max(0, total - at) * FRAME_SAMPLES]
        marks = marks[skip:][: max(0, total - at)]
        mix[at * FRAME_SAMPLES :][: len(sound)] += sound * gain(rng.uniform(-5, 5))
        labels[at : at + len(marks)] = marks
        at += len(marks) + int(rng.integers(20))
        speech = rng.random() < 0.5

    bed = signals.any_of(rng, beds)[rng.integers(_LENGTH) :][:_LENGTH]
    bed = bed * gain(-rng.uniform(0, 22) if rng.random() < 0.45 else -rng.uniform(22, 65))
    if rng.random() < 0.12:
        start = int(rng.integers(WARM_UP_FRAMES, WARM_UP_FRAMES + 60)) * FRAME_SAMPLES
        bed[:start] *= between(rng, 0.003, 0.5)  # a fan or a tap starts
    mix = (mix + bed) * 32768 * gain(rng.uniform(-48, -8))
    if rng.random() < 0.9:
        mix += rng.standard_normal(_LENGTH, np.float32) * between(rng, 1, 8)
    return rounded(mix), labels[WARM_UP_FRAMES:]


def examples(rng: Generator, library: Library, count: int) -> tuple[NDArray[np.int16], Labels]:
    """Return the firmware's own features of so many scenes, and their labels."""
    beds = backgrounds(rng, library["noise"], 300)
    inputs = np.zeros((count, FRAMES, features.COUNT), np.int16)
    labels = np.zeros((count, FRAMES), np.uint8)
    for index in range(count):
        samples, labels[index] = scene(rng, library, beds)
        warm_up, rest = np.split(samples, [WARM_UP_FRAMES * FRAME_SAMPLES])
        inputs[index] = measured(rest, warm_up if rng.random() < 0.8 else None)
    return inputs, labels
