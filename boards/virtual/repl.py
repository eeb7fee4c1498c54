"""The main thread: boot.py, main.py, then the REPL that mpremote speaks to.

Output goes to standard output, where the host turns each newline into the unit's CR LF.
"""

import sys

from virtual import clock, flash, heap, host, loader, panel, runtime
from virtual.modules import M5, _thread, esp32, machine, network, os, socket, time
from virtual.runtime import Any

_BANNER = 'MicroPython v1.25.0; virtual M5STACK CoreS3\nType "help()" for more information.\n'
_RAW_BANNER = "raw REPL; CTRL-B to exit\n"
_RAW, _FRIENDLY, _INTERRUPT, _END, _PASTE = 1, 2, 3, 4, 5
_PASTE_WINDOW = 0x4000

_write = sys.stdout.write
_input = b""
_taken = 0
_running = False  # whether Ctrl-C interrupts, rather than being read
_raw = False


def receive(data: bytes) -> None:
    """Take bytes from the serial port. Ctrl-C interrupts a program that is running."""
    global _input, _taken
    main_thread = clock.threads[0]
    _input, _taken = _input[_taken:] + data, 0
    if _running and b"\x03" in data:
        _input = data[data.rfind(b"\x03") + 1 :]
        main_thread.interrupted = True
    if main_thread.interrupted or not _running:
        main_thread.wake = clock.now


def _read() -> int:
    global _taken
    while _taken == len(_input):
        with clock.inside:
            clock.sleep(clock.FOREVER)
    _taken += 1
    return _input[_taken - 1]


def _run(code: bytes, name: str, scope: "dict[str, Any]", mode: str = "exec") -> str:
    """Run code, and return any traceback. `SystemExit` is a soft reset, and passes through."""
    global _running
    _running = True
    try:
        exec(compile(code.decode(), name, mode), scope)
    except SystemExit:
        raise
    except BaseException as error:
        return runtime.describe(error)
    finally:
        _running = clock.threads[0].interrupted = False
        loader.importing.clear()
    return ""


def _run_file(name: str, scope: "dict[str, Any]") -> bool:
    failure = _run(flash.read(name), name, scope) if flash.mode_of(name) else ""
    _write(failure)
    if failure and "KeyboardInterrupt" not in failure:
        clock.violation(name + " raised: " + failure)
    return not failure


def _paste() -> bytearray:
    code = bytearray()
    _write("R\x01\x00" + chr(_PASTE_WINDOW >> 8))
    while (byte := _read()) != _END:
        code.append(byte)
        if len(code) % _PASTE_WINDOW == 0:
            _write("\x01")
    _write("\x04")
    return code


def _raw_repl(scope: "dict[str, Any]") -> None:
    global _raw
    _write(_RAW_BANNER + ">")
    code = bytearray()
    while True:
        byte = _read()
        if byte == _FRIENDLY:
            _raw = False
            _write("\n")
            return
        if byte == _RAW and code == bytes((_PASTE, ord("A"))):
            code = _paste()
        elif byte == _END:
            _write("OK" if code else "OK\n")
            if not code:
                raise SystemExit
        else:
            if byte == _RAW:
                _write(_RAW_BANNER + ">")
            if byte in (_RAW, _INTERRUPT):
                code = bytearray()
            else:
                code.append(byte)
            continue
        _write("\x04" + _run(bytes(code), "<stdin>", scope) + "\x04>")
        code = bytearray()


def _friendly_repl(scope: "dict[str, Any]") -> None:
    """Read and run one line at a time, with no history or completion."""
    global _raw
    _write(_BANNER + ">>> ")
    line = bytearray()
    while True:
        byte = _read()
        if byte in (_RAW, _FRIENDLY):
            _raw = byte == _RAW
            _write("\n")
            return
        if byte == _END and not line:
            _write("\n")
            raise SystemExit
        if byte in (_INTERRUPT, ord("\r")):
            _write("\n")
            if line and byte != _INTERRUPT:
                _write(_run(bytes(line) + b"\n", "<stdin>", scope, "single"))
            _write(">>> ")
            line = bytearray()
        elif byte in (8, 127) and line:
            line = line[:-1]
            _write("\b \b")
        elif 32 <= byte < 127:
            line.append(byte)
            _write(chr(byte))


class _Launcher:
    """The vendor's `startup` module, which only its stock boot.py calls."""

    @staticmethod
    def startup() -> None:
        try:
            option = esp32.NVS("uiflow").get_u8("boot_option")
        except OSError:
            option = 1
        if time.timezone() is None:
            time.timezone("GMT0")
        if option == 1:
            M5.begin()
            if not panel.IS_NEW:  # what the vendor's launcher shows on that one is not known
                M5.Lcd.drawCenterString("UIFlow2", 160, 100, M5.Lcd.FONTS.DejaVu40)
        while option == 1:
            time.sleep(3600)


def _session() -> None:
    """Run from one boot or soft reset until the next."""
    scope = loader.reset()
    heap.start()
    loader.modules["startup"] = _Launcher
    if flash.mode_of("main_ota_temp.py"):
        os.rename("main_ota_temp.py", "main.py")
    if _run_file("boot.py", scope) and not _raw:
        _run_file("main.py", scope)
    while True:
        (_raw_repl if _raw else _friendly_repl)(scope)


def main() -> None:
    clock.spend_ms(host.parameters.boot_ms)
    while True:
        try:
            _session()
        except SystemExit:
            _write("MPY: soft reboot\n")
        # The other threads never get another turn. Audio, LEDs, Wi-Fi and the watchdog go on.
        clock.threads[1:] = []
        network.scans = 0
        socket.close_all()
        _thread.stack_size(0)
        machine.cause = machine.SOFT_RESET
