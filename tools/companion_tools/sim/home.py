"""A virtual unit with a gateway of its own, and what a run with them leaves behind."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from companion_tools.audio import Samples, write_wav
from companion_tools.device.traces import file as trace_file
from companion_tools.errors import UserError, trying
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.process import Runtime
from companion_tools.sim.board.record import RunReport
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.speech.loading import load_embedded_tts, load_tts
from companion_tools.speech.stages import StageError, Tts
from companion_tools.speech.utterances import LEAST_VOICE, voice_likelihood

_DRAWING_MS = 300  # the firmware draws a picture in strips, over several passes
_TTS_WAIT_S = 60  # nobody is listening yet


@dataclass
class VirtualHome:
    unit: VirtualUnit
    gateway: LocalGateway
    start: int = 0  # the unit's time when the run began

    def begin(self) -> None:
        self.unit.wait_online()
        self.unit.run(_DRAWING_MS)
        self.start = self.unit.now

    def report(self) -> RunReport:
        report = self.unit.report(self.start)
        report["turns"] = [dict(turn) for turn in self.gateway.turns()]
        return report

    def save(self, folder: Path) -> None:
        """The trace includes start-up, at negative times, since a replay needs it."""
        unit = self.unit
        for stale in folder.glob("screen-[0-9]*-*ms.png"):
            stale.unlink()
        trace_file.write(folder / "trace.jsonl", unit.trace(self.start))
        write_wav(folder / "speaker.wav", unit.speaker(self.start))
        unit.run(_DRAWING_MS)
        screens = unit.screens()
        first = max(0, sum(ms <= self.start for ms, _ in screens) - 1)
        for number, (ms, image) in enumerate(screens[first:]):
            image.save(folder / f"screen-{number:03}-{max(0, int(ms) - self.start)}ms.png")


@contextlib.contextmanager
def open_home(
    gateway: LocalGateway,
    runtime: Runtime | None = None,
    board: str = "cores3",
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Iterator[VirtualHome]:
    """Any further options are the `VirtualUnit`'s."""
    with gateway:
        connection = {"gateway": gateway.url, "token": gateway.enrol(Parameters.unique_id)}
        settings = {**(settings or {}), **connection}
        with VirtualUnit(runtime=runtime, board=board, settings=settings, **options) as unit:
            yield VirtualHome(unit, gateway)


def synthesize(texts: Iterable[str]) -> dict[str, Samples]:
    """A resident's lines in the configured voice, made before the run so as not to delay it.

    The TTS under test may be broken, or a mock whose tones the unit rightly ignores.
    The resident then has the embedded voice.
    """
    wanted = list(dict.fromkeys(texts))
    if not wanted:
        return {}

    longest_first = sorted(wanted, key=len, reverse=True)

    async def speak(tts: Tts, wait_s: float | None = None) -> dict[str, Samples]:
        return {text: await asyncio.wait_for(tts.speak(text), wait_s) for text in longest_first}

    with suppress(StageError, TimeoutError):
        lines = asyncio.run(speak(load_tts(), _TTS_WAIT_S))
        longest = lines[longest_first[0]]  # a very short line may not sound like a voice
        if len(longest) and voice_likelihood(longest) >= LEAST_VOICE:
            return lines
    try:
        return asyncio.run(speak(load_embedded_tts()))
    except StageError as error:
        raise UserError(f"cannot synthesize the resident's words: {error}") from error


def make_folder(folder: Path) -> None:
    with trying(f"write to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "trace.jsonl").touch()
