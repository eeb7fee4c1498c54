"""`companion vad`: run the unit's voice activity detector on recordings."""

import json
from pathlib import Path
from typing import Annotated

import typer

from companion.audio.vad.detector import FRAME_MS, THRESHOLD
from companion.turn.endpointing import Utterance
from companion_tools.cli.simulate import RuntimeOption
from companion_tools.sim.board.process import installed_runtime


def vad(
    wavs: Annotated[list[Path], typer.Argument(metavar="WAV...", help="Recordings to listen to.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print each frame's score.")] = False,
    runtime: RuntimeOption = None,
) -> None:
    from companion_tools.audio import read_wav
    from companion_tools.device.vad import scorer

    with scorer(installed_runtime(runtime)) as score:
        for path in wavs:
            scores = score(read_wav(path)).tolist()
            voiced = "".join("01"[value >= THRESHOLD] for value in scores)
            line = {"file": str(path), "frame_ms": FRAME_MS, "voiced": voiced, "score": scores}
            print(json.dumps(line) if as_json else f"{path}: {_summary(scores)}")


def _summary(scores: list[int]) -> str:
    utterance = Utterance()
    for value in scores:
        utterance.hear(value)
    verdict = "makes a turn" if utterance.counts else "makes no turn"
    voiced_s = sum(value >= THRESHOLD for value in scores) * FRAME_MS / 1000
    return f"{verdict}, {voiced_s:.2f} of {len(scores) * FRAME_MS / 1000:.2f} s voiced"
