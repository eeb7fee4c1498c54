"""The CoreS3 as a whole: its start-up, its power and its watchdog."""

import binascii
import time

import M5
import machine

from companion.drivers import panel

WATCHDOG_MS = 20_000
STOPPED_MS = 30 * 60_000  # a unit that was stopped and forgotten then starts again by itself


def begin() -> None:
    M5.begin()
    # Setting the clock crashes the board while the vendor's timezone is unset.
    if time.timezone() is None:  # type: ignore[attr-defined]
        time.timezone("GMT0")  # type: ignore[attr-defined]
    panel.set_up()


def unit_id() -> str:
    return binascii.hexlify(machine.unique_id()).decode()


def five_volts_on() -> bool:
    """Return whether the ports, and so the ring, have power."""
    return bool(M5.Power.getExtOutput())


def watchdog(timeout_ms: int) -> machine.WDT:
    """Start the watchdog, or change its timeout. It cannot be stopped."""
    dog = machine.WDT(timeout=timeout_ms)
    dog.feed()
    return dog


def silence() -> None:
    """Stop the audio tasks that a soft reset leaves running."""
    M5.Speaker.end()
    for _ in range(20):  # end() would leave a second buffer queued
        time.sleep_ms(5)
        if not M5.Mic.isRecording():
            break
    M5.Mic.end()
