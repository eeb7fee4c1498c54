"""The board's process, from one reset to the next. boards/virtual/host.py is the other end."""

import contextlib
import json
import os
import platform
import select
import shutil
import signal
import struct
import subprocess
import sys
from typing import Any, Literal

import psutil

from companion_tools.device.xtensa.emulator import find_qemu
from companion_tools.errors import UserError
from companion_tools.paths import BOARDS

Runtime = Literal["micropython", "cpython", "xtensa"]

_HEAP = "heapsize=8M"  # as much as the PSRAM
_CPU_CHECK_S = 0.1
_PIPE_BYTES = 1 << 16
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class BoardError(UserError):
    """The board's process ended or stopped answering."""


class BoardHangError(BoardError):
    """The firmware is spinning without a single call to the board."""


def choose_runtime(wanted: Runtime | None = None) -> Runtime:
    """Return the runtime for a virtual board, which cannot run on Windows."""
    if platform.system() == "Windows":
        raise UserError("the virtual board needs Linux or macOS; on Windows, run this in WSL")
    return installed_runtime(wanted)


def installed_runtime(wanted: Runtime | None) -> Runtime:
    """Return the wanted runtime if it is installed, or else the best that is."""
    found = shutil.which("micropython")
    if wanted == "micropython" and not found:
        raise UserError("there is no micropython on PATH: install it, or use --runtime cpython")
    if wanted == "xtensa":
        find_qemu()
    return wanted or ("micropython" if found else "cpython")


class BoardProcess:
    def __init__(self, runtime: Runtime, hang_cpu_s: float) -> None:
        self._hang_cpu_s = hang_cpu_s
        self._reports, childs_end = os.pipe()
        interpreter = (
            ["micropython", "-X", _HEAP]
            if runtime == "micropython"
            else [sys.executable, "-I", "-S", "-u", "-X", "utf8"]
        )
        self._child = subprocess.Popen(
            [*interpreter, str(BOARDS / "virtual" / "__main__.py"), str(childs_end)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[childs_end],
            start_new_session=True,  # Ctrl-C at the terminal is meant for the host
        )
        os.close(childs_end)
        assert self._child.stdin
        assert self._child.stdout
        self._orders, self._output = self._child.stdin, self._child.stdout
        self._printed = b""

    def exchange(self, message: object, attached: bytes = b"") -> Any:
        """Send a message, and return the board's next events or question."""
        data = _to_json(message).encode()
        try:
            self._orders.write(struct.pack("<II", len(data), len(attached)) + data + attached)
            self._orders.flush()
        except BrokenPipeError:
            raise self._ended() from None
        report = self._read_report()
        return json.loads(report.decode()) if report else []

    def printed(self) -> bytes:
        """Return what it has written to its serial port since the last call."""
        data, self._printed = self._printed, b""
        return data.replace(b"\n", b"\r\n")

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)  # with its qemu, if it has one
        self._child.communicate()
        os.close(self._reports)

    def _read_report(self) -> bytes:
        data = b""
        output = self._output.fileno()
        first_cpu_s = None
        while len(data) < 4 + int.from_bytes(data[:4], "little"):
            ready, _, _ = select.select([self._reports, output], [], [], _CPU_CHECK_S)
            if not ready:
                # By CPU time, so that a busy or suspended host is never taken for a hang.
                cpu_s = sum(psutil.Process(self._child.pid).cpu_times()[:2])
                first_cpu_s = cpu_s if first_cpu_s is None else first_cpu_s
                if cpu_s - first_cpu_s > self._hang_cpu_s:
                    raise BoardHangError("the firmware is spinning, with no call to the board")
                continue
            if output in ready:
                piece = os.read(output, _PIPE_BYTES)
                self._printed += piece
            else:
                piece = os.read(self._reports, _PIPE_BYTES)
                data += piece
            if not piece:
                raise self._ended()
        return data[4:]

    def _ended(self) -> BoardError:
        output = (self._printed + self._output.read()).decode(errors="replace")
        return BoardError(f"the virtual board ended with status {self._child.wait()}\n{output}")
