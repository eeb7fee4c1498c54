"""Run the firmware's own VAD on recordings."""

import contextlib
import subprocess
from array import array
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from companion.audio.vad.detector import FRAME_SAMPLES, Vad
from companion_tools.audio import Samples
from companion_tools.device.xtensa import in_process
from companion_tools.device.xtensa.emulator import Emulator
from companion_tools.errors import UserError
from companion_tools.paths import FIRMWARE

Scores = NDArray[np.uint8]

_PROGRAM = """
from array import array
from companion.audio.vad.detector import FRAME_SAMPLES, Vad
vad, frame = Vad(), array("h", bytes(2 * FRAME_SAMPLES))
heard = array("h", bytes(4))
while sys.stdin.buffer.readinto(frame):
    heard[0] = vad.score(frame)
    heard[1] = vad.level()
    sys.stdout.buffer.write(heard)
"""


@contextlib.contextmanager
def scorer(runtime: str) -> Iterator[Callable[[Samples], Scores]]:
    """Yield a function that gives a fresh VAD's score for each frame, on one of the runtimes."""
    if runtime == "xtensa":
        with Emulator() as emulator, in_process.replaced(in_process.link_firmware(emulator)):
            yield on_cpython
    else:
        yield on_micropython if runtime == "micropython" else on_cpython


def on_cpython(samples: Samples) -> Scores:
    vad = Vad()
    return np.array([vad.score(array("h", row.tobytes())) for row in frames(samples)], np.uint8)


def on_micropython(samples: Samples) -> Scores:
    return scores_and_levels(samples)[:, 0].astype(np.uint8)


def scores_and_levels(samples: Samples) -> NDArray[np.int16]:
    """Return the score and the level of each whole frame. It needs MicroPython."""
    return np.frombuffer(run_on("micropython", _PROGRAM, samples), np.int16).reshape(-1, 2)


def run_on(python: str, program: str, samples: Samples, *arguments: str) -> bytes:
    """Return the output of a program that imports the firmware and reads frames from stdin."""
    whole = f"import sys\nsys.path.insert(0, sys.argv[1])\n{program}"
    command = [python, "-c", whole, str(FIRMWARE), *arguments]
    done = subprocess.run(command, input=frames(samples).tobytes(), capture_output=True)
    if done.returncode:
        cause = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise UserError(f"{python} cannot run the firmware's hearing: {cause}")
    return done.stdout


def frames(samples: Samples) -> Samples:
    return samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
