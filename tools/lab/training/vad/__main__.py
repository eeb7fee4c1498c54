"""Train the VAD from nothing and rewrite the firmware's weights."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track

from companion.audio.vad.features import COUNT
from companion.audio.vad.network import DENSE, FORMAT, HIDDEN
from companion_tools.device.wake.training.network import FloatNetwork
from companion_tools.paths import FIRMWARE
from lab.training.vad import learning, library, recordings
from lab.training.vad.scenes import examples

WEIGHTS = FIRMWARE / "companion/audio/vad/weights.bin"
CAUTION = 0.45  # taken off the log odds; it evens out the margins on the held-out recordings


def main(
    corpus: Annotated[Path, typer.Argument(envvar="COMPANION_CORPUS", exists=True)],
    scenes: int = 56_000,
    steps: int = 18_000,
    output: Path = WEIGHTS,
) -> None:
    """Train the VAD on the corpus's openly licensed recordings and on synthesized sounds."""
    (clips, _), (readings, _) = recordings.split(corpus), recordings.readings(corpus)
    print("Making voices and scenes")
    sounds = library.recorded(clips, readings) | library.synthesized()
    rng = np.random.default_rng(0)
    inputs, labels = examples(rng, sounds, scenes)
    network = FloatNetwork(rng, COUNT, DENSE, HIDDEN)
    for _ in track(learning.fit(rng, network, inputs, labels, steps), "Training", steps):
        pass
    output.write_bytes(bytes([FORMAT]) + network.packed(CAUTION))
    print(f"Wrote {output}")


if __name__ == "__main__":
    typer.run(main)
