"""A virtual unit with a gateway of its own, and what a run with them leaves behind."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from companion_tools.audio import write_wav
from companion_tools.device.traces import file as trace_file
from companion_tools.errors import trying
from companion_tools.sim.board import flash
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.record import RunReport
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.sim.local_gateway import LocalGateway

_DRAWING_MS = 300  # the firmware draws a picture in strips, over several passes


@dataclass
class VirtualHome:
    """A running unit and its gateway."""

    unit: VirtualUnit
    gateway: LocalGateway
    start: int = 0  # the unit's time when the run began

    def begin(self) -> None:
        """Wait until the unit is online and idle, and count the run's time from then."""
        self.unit.wait_online()
        self.unit.run(_DRAWING_MS)
        self.start = self.unit.now

    def finish(self, out: Path | None) -> RunReport:
        """Stop the clock, save the run in `out` if that is given, and return its report."""
        self.unit.pause()
        report = self.unit.report(self.start)
        report["turns"] = self.gateway.turns()
        if out:
            self._save(out)
        return report

    def _save(self, folder: Path) -> None:
        """Write the sound, screens and trace. A replay needs start-up too, at negative times."""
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
    settings: Mapping[str, Any] | None = None,
    make_unit: Callable[..., VirtualUnit] = VirtualUnit,
    **options: Any,
) -> Iterator[VirtualHome]:
    """Start a gateway, and a unit that is enrolled there. The options are the `VirtualUnit`'s."""
    unit_id = options.get("parameters", {}).get("unique_id", Parameters.unique_id)
    with gateway:
        settings = {**(settings or {}), "gateway": gateway.url, "token": gateway.enrol(unit_id)}
        with make_unit(settings=settings, **options) as unit:
            yield VirtualHome(unit, gateway)


@contextlib.contextmanager
def open_blank_home(gateway: LocalGateway, **options: Any) -> Iterator[VirtualHome]:
    """Start a gateway, and a unit as from the factory, which can join any network."""
    with gateway, tempfile.TemporaryDirectory() as folder:
        flash.install_factory(Path(folder))
        with VirtualUnit(flash=Path(folder), **options) as unit:
            unit.networks(None)
            unit.run(2 * unit.parameters.boot_ms)  # until the launcher is up
            yield VirtualHome(unit, gateway)


def make_folder(folder: Path) -> None:
    """Make the folder for a run's files, or raise UserError before the run is wasted."""
    with trying(f"write to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "trace.jsonl").touch()
