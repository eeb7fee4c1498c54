"""The steps from a phrase to its model. No real take of the phrase is needed, or used."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from companion.audio.wake.wake_model import MAX_PHRASE_CHARS, SHAPE, Model
from companion_tools.device.wake.training import corpus, learning, takes, thresholds
from companion_tools.device.wake.training.examples import ExampleMaker
from companion_tools.device.wake.training.network import FloatNetwork
from companion_tools.errors import UserError
from companion_tools.speech.loading import load_whisper

CANDIDATES_AN_HOUR = 9.0  # of continuous speech. The limit is 15, and other readers differ
_SURE_AN_HOUR = 0.5
_STEPS = 8000
_WORD = re.compile(r"[^\W\d_]+(['-][^\W\d_]+)*,?")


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
    talk = thresholds.stretches(track(speech.held_out, "6/6 Setting its threshold"))
    usual, sure = thresholds.at_rates(network, talk, candidates_an_hour, _SURE_AN_HOUR)
    return Model(list(phrases), usual, sure, network.packed())
