"""The unit's half of an install. It is sent to the REPL, so it imports nothing of ours."""

import binascii
import hashlib
import os
import sys
import time

import esp32
import machine

_FOLDER = 0x4000
_WATCHDOG_MS = 30 * 60_000


def take_over() -> None:
    try:
        sys.modules["companion"].stop()
    except Exception:  # there is no firmware, or it is broken, and either way it is replaced
        pass
    machine.WDT(timeout=_WATCHDOG_MS).feed()  # it cannot be stopped, only stretched
    os.chdir("/flash")
    store = esp32.NVS("uiflow")
    store.set_u8("boot_option", 0)  # type: ignore[attr-defined]  # main.py, not the launcher
    store.commit()


def set_clock(seconds: int) -> None:
    # Setting the clock crashes the board while the vendor's timezone is unset.
    if time.timezone() is None:  # type: ignore[attr-defined]
        time.timezone("GMT0")  # type: ignore[attr-defined]
    year, month, day, hour, minute, second, weekday = time.gmtime(seconds)[:7]
    machine.RTC().datetime((year, month, day, weekday, hour, minute, second, 0))


def read(path: str, most: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError:
        return b""


def digests(paths: "list[str]") -> "dict[str, str]":
    """Return the SHA-256 of each file at or under these paths, and "" for each folder."""
    found, waiting = {}, list(paths)
    while waiting:
        path = waiting.pop()
        try:
            is_folder = os.stat(path)[0] & _FOLDER
        except OSError:
            continue
        found[path] = "" if is_folder else _digest(path)
        if is_folder:
            waiting += [path + "/" + name for name in os.listdir(path)]
    return found


def _digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(4096):
            digest.update(block)
    return binascii.hexlify(digest.digest()).decode()
