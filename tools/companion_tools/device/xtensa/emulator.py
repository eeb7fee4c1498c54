"""A qemu process, and Python functions that call machine code in it."""

import contextlib
import mmap
import re
import select
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from companion_tools.device.xtensa import program, viper
from companion_tools.device.xtensa.program import BASE
from companion_tools.errors import UserError

_CODE, _BUFFERS = BASE + (1 << 16), BASE + (1 << 20)
_SMALL = range(-1 << 30, 1 << 30)  # the integers that the unit holds without allocating
_TIMEOUT_S = 120
# One line of log for each instruction. The option was renamed in qemu 8.1.
_LOG_EACH = {"QEMU_LOG": "nochain,exec", "QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
_LOGGED_ADDRESS = re.compile(rb"^Trace [^/]*/(\w+)", re.MULTILINE)


def find_qemu() -> str:
    if qemu := shutil.which("qemu-xtensa"):
        return qemu
    raise UserError(
        "the xtensa runtime needs qemu-xtensa on PATH: install the qemu-user package "
        "(Linux only), or choose another --runtime"
    )


class Emulator(contextlib.ExitStack):
    """Runs machine code. With `counting` it is 100 times slower, and fills `instructions`."""

    def __init__(self, counting: bool = False) -> None:
        super().__init__()
        qemu = find_qemu()
        self.instructions: Counter[str] = Counter()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        shared = self.enter_context((folder / "memory").open("w+b"))
        shared.truncate(program.SIZE)
        self._memory = self.enter_context(mmap.mmap(shared.fileno(), 0))
        (folder / "program").write_bytes(program.executable(shared.fileno()))
        (folder / "program").chmod(0o700)
        self._log = self.enter_context((folder / "log").open("a+b")) if counting else None
        self._qemu = subprocess.Popen(
            [qemu, "-cpu", "dc233c", "program"],
            bufsize=0,
            cwd=folder,
            env=_LOG_EACH if counting else {},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log or subprocess.DEVNULL,
            pass_fds=[shared.fileno()],
        )
        self.enter_context(self._qemu)
        self.callback(self._qemu.kill)
        self._free, self._names = _CODE, 0
        stand_ins = {place: self._add(code) for place, code in program.STAND_INS.items()}
        self._function_table = self._add(_words(*(stand_ins.get(i, 0) for i in range(128))))

    def link(
        self, source: bytes, mpy: bytes, scope: dict[str, Any]
    ) -> dict[str, Callable[..., int]]:
        """Return a module's viper functions by name. They see the integers now in `scope`."""
        compiled = viper.read(mpy)
        numbers = range(self._names, self._names + len(compiled.names))
        names = self._add(struct.pack(f"<{len(numbers)}H", *numbers))
        constants = self._add(_words(self._function_table) * compiled.constants)
        context = self._add(_words(0, 0, names, constants))
        functions = {
            function.name: self._add(_words(0, context, self._add(code)))
            for function, code in zip(viper.functions(source), compiled.blocks, strict=True)
        }
        if functions:
            values = {name: _small(value) for name, value in scope.items() if _fits(value)}
            table = _words(*((values | functions).get(name, 0) for name in compiled.names))
            self._write(program.GLOBALS + 4 * numbers.start, table)
            self._names = numbers.stop
        return {name: self._caller(name, function) for name, function in functions.items()}

    def _caller(self, name: str, function: int) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            # Each buffer is copied in and out, once even if it is passed twice.
            buffers = {id(a): memoryview(a).cast("B") for a in arguments if not isinstance(a, int)}
            places, free = {}, _BUFFERS
            for key, buffer in buffers.items():
                places[key], free = free, self._write(free, buffer)
            values = [_small(a if isinstance(a, int) else places[id(a)]) for a in arguments]
            self._write(program.MAILBOX, _words(function, len(values), 0, *values))
            self._run(name)
            for key, buffer in buffers.items():
                if not buffer.readonly:
                    buffer[:] = self._read(places[key], len(buffer))
            return int.from_bytes(self._read(program.RESULT, 4), "little", signed=True) >> 1

        return call

    def _run(self, name: str) -> None:
        assert self._qemu.stdin
        assert self._qemu.stdout
        with contextlib.suppress(BrokenPipeError):
            self._qemu.stdin.write(b".")
        if not select.select([self._qemu.stdout], [], [], _TIMEOUT_S)[0]:
            raise UserError(f"the machine code of {name} does not return")
        if not self._qemu.stdout.read(1):
            raise UserError(
                f"the machine code of {name} crashed, or needs more of MicroPython than integers, "
                "pointers and calls of viper functions"
            )
        if self._log:
            # Opened anew, since qemu is still writing, and would move the offset that it shares.
            addresses = _LOGGED_ADDRESS.findall(Path(self._log.name).read_bytes())
            self.instructions[name] += sum(int(address, 16) >= BASE for address in addresses)
            self._log.truncate(0)

    def _add(self, data: bytes) -> int:
        address, self._free = self._free, self._write(self._free, data)
        return address

    def _write(self, address: int, data: bytes | memoryview) -> int:
        """Write to the shared memory, and return the next address that is a multiple of four."""
        self._memory[address - BASE : address - BASE + len(data)] = data
        return address + len(data) + 3 & ~3

    def _read(self, address: int, count: int) -> bytes:
        return self._memory[address - BASE : address - BASE + count]


def _fits(value: object) -> bool:
    return isinstance(value, int) and value in _SMALL


def _small(value: int) -> int:
    if value not in _SMALL:
        raise OverflowError(f"{value} does not fit the unit's 31 bits")
    return (value << 1 | 1) & 0xFFFFFFFF


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)
