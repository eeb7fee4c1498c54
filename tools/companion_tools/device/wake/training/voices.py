"""Synthesized speakers. Each says a text differently every time."""

import functools
import io
import subprocess
from collections.abc import Callable

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from piper import PiperVoice, SynthesisConfig

from companion.protocol import RATE
from companion_tools.device.wake.training.signals import Signal, between
from companion_tools.language.en.training_words import ANSWERS, WORDS
from companion_tools.speech.embedded.tts import voice_file

Speaker = Callable[[Generator, str], Signal]

_PIPER_VOICES = {  # each with its share of the takes; the last is slow
    "en_US-ljspeech-medium": 0.4,
    "en_US-john-medium": 0.4,
    "en_GB-cori-high": 0.2,
}
_ESPEAK_ACCENTS = ("en-us", "en-us", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029")
_ESPEAK_VARIANTS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "grandma")
_FLITE_VOICES = ("kal16", "awb", "rms", "slt", "slt")


def chatter(rng: Generator, fewest: int, most: int) -> str:
    """Return random words that mean nothing together. A word alone is an answer."""
    words = rng.choice(ANSWERS + WORDS * (most > 1), rng.integers(fewest, most + 1))
    return " ".join(words).capitalize() + str(rng.choice(list("...?!")))


@functools.cache
def _piper_voice(name: str) -> PiperVoice:
    return PiperVoice.load(voice_file(name))


def piper(rng: Generator, text: str) -> Signal:
    voice = _piper_voice(rng.choice(list(_PIPER_VOICES), p=list(_PIPER_VOICES.values())))
    config = SynthesisConfig(
        length_scale=between(rng, 0.8, 1.5),
        noise_scale=rng.uniform(0.4, 0.9),
        noise_w_scale=rng.uniform(0.5, 1.1),
    )
    sound = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, config)])
    return np.asarray(soxr.resample(sound.astype(np.float64), voice.config.sample_rate, RATE))


def _output(command: list[str], text: str) -> Signal:
    sound, rate = soundfile.read(io.BytesIO(subprocess.check_output(command, input=text.encode())))
    return np.asarray(soxr.resample(sound, rate, RATE))


def espeak(rng: Generator, text: str) -> Signal:
    voice = f"{rng.choice(_ESPEAK_ACCENTS)}+{rng.choice(_ESPEAK_VARIANTS)}"
    style = ["-v", voice, "-s", str(rng.integers(100, 190)), "-p", str(rng.integers(25, 100))]
    return _output(["espeak-ng", "--stdout", *style], text)


def flite(rng: Generator, text: str) -> Signal:
    pace, pitch = between(rng, 0.85, 1.5), between(rng, 90, 320)
    style = ["--setf", f"duration_stretch={pace}", "--setf", f"int_f0_target_mean={pitch}"]
    voice = ["-voice", str(rng.choice(_FLITE_VOICES))]
    return _output(["flite", *voice, *style, "-t", text, "-o", "/dev/stdout"], "")
