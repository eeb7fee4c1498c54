"""The steps from a phrase to its model. No real take of the phrase is needed, or used."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import soxr
from rich.progress import track

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.audio.wake.wake_model import MAX_PHRASE_CHARS, SHAPE, Model
from companion.protocol import RATE
from companion_tools.device.wake.training import corpus, learning, takes
from companion_tools.device.wake.training.examples import ExampleMaker
from companion_tools.device.wake.training.features import measured
from companion_tools.device.wake.training.network import FloatNetwork
from companion_tools.device.wake.training.signals import Signal
from companion_tools.errors import UserError
from companion_tools.speech.loading import load_whisper

CANDIDATES_AN_HOUR = 9.0  # of continuous speech. The limit is 15, and other readers differ
_SURE_AN_HOUR = 0.5
_STEPS = 8000
_WORD = re.compile(r"[^\W\d_]+(['-][^\W\d_]+)*,?")
_SPEEDS = 0.92, 1, 1.08  # each is another reader, as far as the network can tell
_STRETCH = 400  # frames


def checked(phrase: str) -> str:
    """Return a typed phrase tidied, or refuse one that cannot be said as a name."""
    words = phrase.replace("’", "'").strip().strip('"“”.,!?').split()
    phrase = " ".join(words)
    if len(words) > 4 or len(phrase) > MAX_PHRASE_CHARS:
        raise UserError(f"a name has at most four words and {MAX_PHRASE_CHARS} characters")
    if not words or not all(map(_WORD.fullmatch, words)):
        raise UserError(f"{phrase!r} cannot be a name: give words, spelled as they are said")
    return phrase


def train(
    phrases: Sequence[str],
    folder: Path,
    rivals: Sequence[str] = (),
    candidates_an_hour: float = CANDIDATES_AN_HOUR,
    size: float = 1,
) -> Model:
    speech = corpus.read(folder)
    if missing := takes.missing_programs():
        print(f"Install {' and '.join(missing)} for a much better model.", file=sys.stderr)
    rng = np.random.default_rng(0)
    examples = ExampleMaker(rng, speech, load_whisper(), size).examples(phrases, rivals)
    network, steps = FloatNetwork(rng, *SHAPE), round(_STEPS * size)
    for _ in track(learning.fit(rng, network, examples, steps), "5/6 Learning             ", steps):
        pass
    network.quantize()
    talk = stretches(track(speech.held_out, "6/6 Setting its threshold"))
    usual, sure = thresholds(network, talk, candidates_an_hour, _SURE_AN_HOUR)
    return Model(list(phrases), usual, sure, network.packed())


def stretches(readers: Iterable[Signal]) -> learning.Scenes:
    """Return the features of the readers' talk, at several speeds, in equal stretches."""
    found = []
    for reader in readers:
        for speed in _SPEEDS:
            sound = soxr.resample(reader, RATE * speed, RATE, "LQ") * 32768
            rows = measured(sound.clip(-32768, 32767).astype(np.int16))
            whole = rows[: len(rows) // _STRETCH * _STRETCH]
            found.append(whole.reshape(-1, _STRETCH, rows.shape[1]))
    return np.concatenate(found)


def thresholds(network: FloatNetwork, talk: learning.Scenes, *per_hour: float) -> list[int]:
    """Return a threshold in the firmware's units for each rate, at most the highest peak."""
    hours = len(talk) * _STRETCH * FRAME_SAMPLES / RATE / 3600
    highest_first = np.sort(learning.peaks(network, talk))[::-1]
    return [round(1024 * float(highest_first[int(rate * hours)])) for rate in per_hour]
