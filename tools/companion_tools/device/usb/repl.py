"""A unit's REPL, through mpremote as a library, so that no secret is ever on a command line.

It always attaches as `mpremote resume` does, which leaves a running unit undisturbed.
"""

import ast
import base64
import contextlib
import io
import time
from collections.abc import Collection, Iterator
from typing import Any

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport
from serial.tools import list_ports

from companion_tools.errors import UserError

ESPRESSIF = 0x303A  # the USB vendor id
ANSWER_S = 30
START_UP_S = 10
_CHUNK_BYTES = 3 * 4096  # whole blocks of the flash
_PROMPT = b">>> "


class UnreachableError(UserError):
    """The port is not there, or the unit does not answer on it."""


class RemoteError(UserError):
    """The code that was sent raised an exception on the unit."""

    def __init__(self, traceback: str) -> None:
        self.kind, _, self.cause = traceback.strip().splitlines()[-1].partition(": ")
        worded = self.kind.endswith(("SettingsError", "RuntimeError"))
        super().__init__(self.cause if worded else f"the unit raised {self.kind}: {self.cause}")


class Repl:
    def __init__(self, transport: SerialTransport) -> None:
        self._transport = transport
        self.port: str = transport.device_name

    def run(self, code: str, seconds: float = 0) -> str:
        """Run code and return what it printed. `seconds` is how long it is meant to take."""
        printed, traceback = self._transport.exec_raw(code, timeout=ANSWER_S + seconds)
        if traceback:
            raise RemoteError(traceback.decode(errors="replace"))
        return str(printed.decode(errors="replace"))

    def value(self, expression: str, seconds: float = 0) -> Any:
        return ast.literal_eval(self.run(f"print(repr({expression}))", seconds).splitlines()[-1])

    def write(self, path: str, data: bytes) -> None:
        """Write a file, in base64: half the size of the escaped bytes that `mpremote cp` sends."""
        for at in range(0, len(data) or 1, _CHUNK_BYTES):
            packed = base64.b64encode(data[at : at + _CHUNK_BYTES])
            opening = f"with open({path!r}, {'ab' if at else 'wb'!r}) as file:"
            try:
                self.run(f"import binascii\n{opening} file.write(binascii.a2b_base64({packed!r}))")
            except RemoteError as error:
                raise UserError(f"cannot write {path}; is the flash full? ({error})") from None

    def unit_id(self) -> str:
        self.run("import binascii, machine")
        return str(self.value("binascii.hexlify(machine.unique_id()).decode()"))

    def interrupt(self) -> None:
        """End whatever the REPL is running. A unit that is just starting misses a first Ctrl-C."""
        with contextlib.redirect_stdout(io.StringIO()):  # on a failure it prints what it read
            with contextlib.suppress(TransportError):
                self._transport.enter_raw_repl(soft_reset=False, timeout_overall=5)
                return
            self._transport.enter_raw_repl(soft_reset=False)

    def reset(self) -> None:
        """Restart the unit, after a delay in which it acknowledges before its port vanishes."""
        self._transport.exec_raw_no_follow(
            "import machine, time\ntime.sleep_ms(100)\nmachine.reset()"
        )
        self._transport.in_raw_repl = False
        time.sleep(0.5)


def plugged_in() -> set[str]:
    return {port.device for port in list_ports.comports() if port.vid == ESPRESSIF}


def find_port(given: str | None, others: Collection[str] = ()) -> str:
    """Return the given port, or the one unit's not among `others`. A number is a virtual unit."""
    if given:
        return f"socket://127.0.0.1:{given}" if given.isdecimal() else given
    found = sorted(plugged_in().difference(others))
    if not found:
        raise UnreachableError(
            "no unit is plugged in; use a USB cable that carries data, or name the port with --port"
        )
    if len(found) > 1:
        raise UserError(f"several units are plugged in; choose with --port: {', '.join(found)}")
    return found[0]


@contextlib.contextmanager
def connect(
    port: str | None, retry_s: float = 0, let_it_start: bool = True, others: Collection[str] = ()
) -> Iterator[Repl]:
    """Attach to a unit. `retry_s` allows for one just reset, whose port comes and goes."""
    deadline = time.monotonic() + retry_s
    while True:
        try:
            transport = _attach(find_port(port, others), let_it_start)
            break
        except UnreachableError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.5)
    try:
        yield Repl(transport)
    except (TransportError, OSError):
        raise UnreachableError(
            f"the unit on {transport.device_name} stopped answering; "
            "check the cable and run the command again"
        ) from None
    finally:
        _detach(transport)


def _attach(port: str, let_it_start: bool) -> SerialTransport:
    try:
        transport = SerialTransport(port, timeout=ANSWER_S)
    except (TransportError, ValueError):
        advice = (
            "check that `companion unit virtual` is running on that port"
            if port.startswith("socket://")
            else "check its name, that no other program has it open, "
            "and on Linux that you are in the dialout group"
        )
        raise UnreachableError(f"cannot open {port}; {advice}") from None
    try:
        transport.serial.write_timeout = ANSWER_S
        if let_it_start:
            _await_prompt(transport)
        Repl(transport).interrupt()
    except (TransportError, OSError):
        _detach(transport)
        raise UnreachableError(
            f"no MicroPython answers on {port}; press the unit's reset button and try again. "
            "A unit without UIFlow2 needs `companion unit deploy --base-image FILE`"
        ) from None
    return transport


def _await_prompt(transport: SerialTransport) -> None:
    """Wait for main.py to return, since the Ctrl-C of attaching would cut it short."""
    for _ in range(START_UP_S):
        transport.serial.write(b"\x02")  # a free REPL answers Ctrl-B with its prompt
        if transport.read_until(1, _PROMPT, timeout_overall=1).endswith(_PROMPT):
            return


def _detach(transport: SerialTransport) -> None:
    with contextlib.suppress(OSError):
        if transport.in_raw_repl:
            transport.exit_raw_repl()
    with contextlib.suppress(OSError):
        transport.close()
    transport.serial.close()  # on a port that has vanished, mpremote gives up before this
