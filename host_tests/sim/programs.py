"""Runs a few lines as a virtual board's main.py."""

import ast
import contextlib
import textwrap

import pytest

from companion_tools.sim.board.unit import VirtualUnit

RUNTIMES = ["cpython", pytest.param("micropython", marks=pytest.mark.micropython)]

PRELUDE = """
import M5, _thread, camera, dl, errno, esp32, machine, network, os, select, socket, time, tls
from array import array
from M5 import Lcd, Mic, Speaker
M5.begin()
_thread.stack_size(16384)
def show(*values):
    print("=", repr(values))
def join():
    wlan = network.WLAN(network.STA_IF)
    wlan.active(True)
    wlan.config(pm=wlan.PM_NONE)
    wlan.connect("home", "virtual-home")
    while not wlan.isconnected():
        time.sleep_ms(10)
    return wlan
"""
QUICK = {"boot_ms": 1, "wifi_join_ms": 10}


@contextlib.contextmanager
def running(folder, runtime, program, **parameters):
    (folder / "main.py").write_text(PRELUDE + textwrap.dedent(program))
    with VirtualUnit(
        runtime=runtime, flash=folder, speed=None, parameters=QUICK | parameters
    ) as unit:
        yield unit


def finish(unit):
    """Wait for main.py to end, and return what it passed to `show`."""
    unit.wait_until(lambda: unit.console.endswith(b">>> "))
    return shown(unit)


def shown(unit):
    lines = unit.console.decode().replace(">>> ", "").splitlines()
    values = [ast.literal_eval(line[2:]) for line in lines if line.startswith("= ")]
    return [value[0] if len(value) == 1 else value for value in values]
