"""The real mpremote against the virtual unit's serial port."""

import contextlib
import subprocess
import sys

import pytest

from companion_tools.sim.board import flash
from companion_tools.sim.board.serial_port import SerialPort
from companion_tools.sim.board.unit import VirtualUnit
from host_tests.sim.programs import RUNTIMES

pytestmark = pytest.mark.slow

MAIN = """
import M5, _thread, machine, time
M5.begin(); M5.Mic.begin()
pin = machine.Pin(9, machine.Pin.OUT)
machine.bitstream(pin, 0, (400, 850, 800, 450), bytes((0, 0, 90)) * 12)
passes = 0
def loop():
    global passes
    while True:
        time.sleep_ms(5); passes += 1
_thread.stack_size(16384); _thread.start_new_thread(loop, ())
"""


@contextlib.contextmanager
def plugged_in(folder, runtime):
    with (
        contextlib.closing(SerialPort()) as port,
        VirtualUnit(runtime=runtime, flash=folder, parameters={"boot_ms": 1}) as unit,
    ):
        unit.run(150)
        port.attach(unit)

        def mpremote(*arguments):
            command = [sys.executable, "-m", "mpremote", "connect", port.url, *arguments]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            return (done.stdout + done.stderr).strip()

        yield unit, mpremote


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_resume_leaves_the_app_running_and_a_soft_reset_ends_only_its_threads(tmp_path, runtime):
    (tmp_path / "boot.py").write_text("import M5, machine\ncause = machine.reset_cause()\n")
    (tmp_path / "main.py").write_text(MAIN)
    with plugged_in(tmp_path, runtime) as (unit, mpremote):
        look = "before = passes; time.sleep_ms(50); print(cause, passes > before)"
        assert mpremote("resume", "exec", look) == "1 True"
        assert mpremote("eval", "cause, 'passes' in dir(), M5.Mic.isRunning()") == "5 False True"
        assert unit.ring[0] == (0, 0, 90)
        mpremote("resume", "reset")
        unit.wait_until(lambda: unit.resets)
        unit.run(150)
        assert mpremote("resume", "eval", "cause, passes > 0") == "2 True"
        assert unit.violations == []


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_files_go_to_and_from_the_flash(tmp_path, runtime):
    folder, original, copy = tmp_path / "flash", tmp_path / "original", tmp_path / "copy"
    folder.mkdir()
    original.write_bytes(bytes(range(256)) * 3)
    with plugged_in(folder, runtime) as (_, mpremote):
        listing = mpremote(
            *("mkdir", ":/flash/clips", "+", "cp", str(original), ":/flash/clips/a", "+"),
            *("cp", ":clips/a", str(copy), "+", "ls", ":clips", "+", "rm", ":clips/b"),
        )
    assert copy.read_bytes() == (folder / "clips/a").read_bytes() == original.read_bytes()
    assert "768 a" in listing
    assert "No such file" in listing


def test_units_that_run_at_once_have_different_ids_and_one_that_starts_again_keeps_its_own():
    with contextlib.closing(SerialPort()) as first, contextlib.closing(SerialPort()) as second:
        assert first.unit_id != second.unit_id
        # Neither listens yet, so the port can be bound again without being given up to others.
        with contextlib.closing(SerialPort(int(first.url.rpartition(":")[2]))) as again:
            assert again.unit_id == first.unit_id


def test_a_new_unit_falls_back_into_the_launcher_until_its_boot_option_is_set(tmp_path):
    flash.install_factory(tmp_path)
    with VirtualUnit(flash=tmp_path, speed=None) as unit:

        def answer_to(typed):
            unit.console = b""
            unit.type(typed)
            unit.run(1000)
            return unit.console

        unit.run(1000)
        assert answer_to(b"\r\x03\r\x01").endswith(b"raw REPL; CTRL-B to exit\r\n>")
        assert answer_to(b"\x04").endswith(b"soft reboot\r\n")
        answer_to(b"\r\x03\r\x01")
        answer_to(b"import esp32; n = esp32.NVS('uiflow'); n.set_u8('boot_option', 0)\x04")
        answer_to(b"n.commit()\x04")
        assert answer_to(b"\x04").endswith(b"raw REPL; CTRL-B to exit\r\n>")
