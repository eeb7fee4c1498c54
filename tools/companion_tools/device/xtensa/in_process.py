"""Runs the firmware's classes in this process, on the machine code that a deploy holds."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator, Mapping

from companion_tools.device.xtensa import viper
from companion_tools.device.xtensa.compiler import compile_module
from companion_tools.device.xtensa.emulator import Emulator
from companion_tools.paths import FIRMWARE

Function = Callable[..., int]


def link_firmware(emulator: Emulator) -> dict[Function, Function]:
    """Return the machine code of every viper function of the firmware, by that function."""
    found: dict[Function, Function] = {}
    for path in sorted(FIRMWARE.glob("companion/**/*.py")):
        source, name = path.read_bytes(), path.relative_to(FIRMWARE).as_posix()
        if viper.functions(source):
            scope = vars(importlib.import_module(name.removesuffix(".py").replace("/", ".")))
            linked = emulator.link(source, compile_module(FIRMWARE, name), scope)
            found |= {scope[function]: code for function, code in linked.items()}
    return found


@contextlib.contextmanager
def replaced(functions: Mapping[Function, Function]) -> Iterator[None]:
    """Swap these functions in every module of the firmware that defines or has imported one."""
    modules = [module for name, module in sys.modules.items() if name.startswith("companion.")]
    with contextlib.ExitStack() as restore:
        for module in modules:
            for name, value in vars(module).items():
                if callable(value) and value in functions:
                    restore.callback(setattr, module, name, value)
                    setattr(module, name, functions[value])
        yield
