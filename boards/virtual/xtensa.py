"""The xtensa runtime, in which viper functions run as the machine code of their .mpy file."""

import sys
from typing import Any

from virtual import clock, flash, host

sys.path.append(host.start["tools"])

from companion_tools.device.xtensa import emulator, viper

_emulator = emulator.Emulator()


def link(path: str, source: bytes, scope: dict[str, Any]) -> None:
    """Replace a freshly imported module's viper functions with emulated ones."""
    if not flash.mode_of(path):
        scope.update(_emulator.link(source, flash.read(path[:-2] + "mpy"), scope))
    elif viper.functions(source):
        clock.violation(f"{path} is not compiled, so its viper functions ran as Python")
