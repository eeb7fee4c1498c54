"""Find what an idle unit and its gateway would make of a recording."""

import asyncio
import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from companion.audio.wake.wake_model import Model
from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw, to_mulaw
from companion_tools.device.vad import run_on
from companion_tools.device.wake import confirming
from companion_tools.speech.stages import Scorer

_QUIET_AFTER = RATE  # a room goes on when its recording stops
_PROGRAM = """
import json
from array import array
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES, Vad
models = {}
for way in sys.argv[3:]:
    with open(sys.argv[2] + "/" + way, "rb") as file:
        models[way] = wake_model.parse(file.read())
vad, spotter, frame, ms = Vad(), Spotter(models), array("h", bytes(2 * FRAME_SAMPLES)), 0
busy_until = 0
while sys.stdin.buffer.readinto(frame):
    ms += FRAME_MS
    score = vad.score(frame)
    way = ms > busy_until and spotter.hear(ms, vad.features, score, False)
    if way:
        print(json.dumps([ms, way, spotter.pre_roll_ms]))
        busy_until = ms + 600  # about as long as a wrong candidate keeps the unit from IDLE
"""


class Candidate(NamedTuple):
    ms: int
    way: str
    pre_roll_ms: int


def candidates(samples: Samples, models: Mapping[str, Model]) -> list[Candidate]:
    """Return where the firmware's own code would fire, at its usual thresholds."""
    with tempfile.TemporaryDirectory() as folder:
        for way, model in models.items():
            Path(folder, way).write_bytes(model.encode())
        python = shutil.which("micropython") or sys.executable
        output = run_on(python, _PROGRAM, _with_quiet(samples), folder, *models)
    return [Candidate(*json.loads(line)) for line in output.splitlines()]


def sent(samples: Samples, candidate: Candidate) -> Samples:
    """Return the sound that the gateway would score for a candidate."""
    end = candidate.ms * RATE // 1000
    start = end - candidate.pre_roll_ms * RATE // 1000
    clip = np.append(samples[start : end + confirming.AFTER], _with_quiet(samples[:0]))
    return from_mulaw(to_mulaw(clip[: end - start + confirming.AFTER]))


def verdicts(
    samples: Samples, models: Mapping[str, Model], scorer: Scorer
) -> list[tuple[Candidate, str | None]]:
    """Return each candidate, with the way of waking that the gateway would confirm."""
    phrases = {way: model.phrases for way, model in models.items()}

    async def judge() -> list[tuple[Candidate, str | None]]:
        return [
            (one, await confirming.confirmed(scorer, sent(samples, one), one.way, phrases))
            for one in candidates(samples, models)
        ]

    return asyncio.run(judge())


def _with_quiet(samples: Samples) -> Samples:
    hiss = np.random.default_rng(0).normal(0, 4, _QUIET_AFTER)
    return np.append(samples, hiss.astype(np.int16))
