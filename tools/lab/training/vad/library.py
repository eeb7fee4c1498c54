"""The sounds that scenes are made of, by kind."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import read_wav
from companion_tools.device.wake.training import voices
from lab.training.vad.revoicing import revoiced
from lab.training.vad.scenes import Library

_KINDS = {"words": "word", "utterances": "sentence", "noise": "noise", "cough": "cough"}


def synthesized() -> Library:
    rng = np.random.default_rng(1)
    library: Library = {}
    for kind, count, words in ("word", 160, (1, 1)), ("sentence", 50, (5, 12)):
        piper = [voices.piper(rng, voices.chatter(rng, *words)) for _ in range(2 * count)]
        espeak = [voices.espeak(rng, voices.chatter(rng, *words)) for _ in range(count)]
        others = [other for take in piper for other in revoiced(rng, take, 3)]
        library[f"synthesized {kind}"] = piper + espeak + others
    return library


def recorded(paths: list[Path], readings: list[Path]) -> Library:
    """Return the recordings by kind, with revoiced copies.

    Coughs are revoiced too, or the vocoder's own sound would be a sign of speech.
    """
    rng = np.random.default_rng(2)
    library: Library = defaultdict(list)
    for path in paths:
        kind = _KINDS.get(path.parent.name, "other")
        sound = read_wav(path) / 32768
        library[kind].append(sound)
        if kind != "noise":
            takes = 10 if kind == "sentence" else 5
            library[f"revoiced {kind}"].extend(revoiced(rng, sound, takes))
    for path in readings:
        sound = read_wav(path) / 32768
        if path.name.startswith("commands-"):
            library["word"] += list(sound[: len(sound) // RATE * RATE].reshape(-1, RATE))
        else:
            starts = rng.integers(len(sound) - 4 * RATE, size=60 if "many" in path.name else 10)
            library["sentence"] += [sound[start : start + 4 * RATE].copy() for start in starts]
    return library
