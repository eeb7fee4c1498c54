"""Tells the CoreS3's two screen controllers apart, and sets up the one that UIFlow2 2.4.2 lacks.

Boards made since August 2026 have an ILI9342E in place of the ILI9342C. Both have one id, and no
`M5` call reads a register, so the first start asks the controller on bare pins and keeps the
answer. The method and the E's values are those of the vendor's M5GFX.
"""

import json

import M5
from machine import Pin

import companion_boot
from companion.system import flash

FILE = "panel.json"
OLD, NEW = "ili9342c", "ili9342e"

_CS, _DC, _CLOCK, _DATA = 3, 35, 36, 37
_READ_PARAMETER = 0xD9  # with 0x11, the next command gives its first parameter; 0 ends that
# Each is a command and its parameters. The old controller has no such commands as these two.
_UNLOCK, _POWER_6 = b"\xdd\x01", b"\xcb\x1c"
_NEW_SETTINGS = (
    _UNLOCK,
    b"\xd5\x00",
    b"\xb1\x22",
    b"\xc8\x38",
    _POWER_6,
    b"\xc9\x1a",
    b"\xca\x1a",
    b"\xb7\x5a\x41\x11\x19",
    b"\xe4\x04\x08\x11\x06\x12\x07\x3a\x76\x47\x07\x0f\x0a\x11\x19\x05",
    b"\xe5\x02\x03\x07\x06\x12\x07\x36\x5f\x48\x06\x10\x0c\x16\x14\x09",
)


def found() -> "dict[str, object]":
    """Return the panel's name and its answer to the probe, or {} if it has not been probed."""
    try:
        stored: dict[str, object] = json.loads(flash.read(FILE, 200) or b"")
        return stored if stored["panel"] in (OLD, NEW) else {}
    except (ValueError, KeyError, TypeError):
        return {}


def takes_commands() -> bool:
    """Return whether the image can send the settings. Only later releases are known to."""
    return hasattr(M5.Lcd, "writeCommand")


def set_up() -> None:
    """Set the panel up, after each `M5.begin()`. The first time, this restarts the unit."""
    name = found().get("panel")
    if name is None:
        _probe_and_restart()
    elif name == NEW and takes_commands():  # an error here would keep the unit offline for good
        M5.Lcd.startWrite()
        for setting in _NEW_SETTINGS:
            M5.Lcd.writeCommand(setting[0])
            for byte in setting[1:]:
                M5.Lcd.writeData(byte)
        M5.Lcd.endWrite()


def _record(name: str, answer: "list[int] | None" = None) -> bytes:
    return json.dumps({"format": 1, "panel": name, "answer": answer}).encode()


def _probe_and_restart() -> None:
    try:
        flash.write(FILE, _record(OLD))  # first, so that nothing here can keep the unit restarting
    except OSError:
        return
    try:
        answer = _Wires().read_back(_UNLOCK, _POWER_6)
        # Owners' reports differ on whether a dummy bit comes first, so nine were read.
        aligned = [bits >> 1 for bits in answer], [bits & 0xFF for bits in answer]
        flash.write(FILE, _record(NEW if [_UNLOCK[1], _POWER_6[1]] in aligned else OLD, answer))
    finally:
        companion_boot.restart()  # only a reset gives the pins back to the vendor's driver


class _Wires:
    """The panel's SPI, driven bit by bit. It answers on the line that it listens on."""

    def __init__(self) -> None:
        self._select, self._is_data = Pin(_CS, Pin.OUT, value=1), Pin(_DC, Pin.OUT, value=1)
        self._clock, self._data = Pin(_CLOCK, Pin.OUT, value=0), Pin(_DATA, Pin.OUT, value=0)

    def read_back(self, *settings: bytes) -> "list[int]":
        """Write these settings, and return nine bits of each one's register."""
        for setting in (bytes((_READ_PARAMETER, 0)),) + settings:
            self._exchange(setting, 0)
        answer = []
        for setting in settings:
            self._exchange(bytes((_READ_PARAMETER, 0x11)), 0)
            answer.append(self._exchange(setting[:1], 9))
        self._exchange(bytes((_READ_PARAMETER, 0)), 0)
        return answer

    def _exchange(self, command: bytes, bits_back: int) -> int:
        self._data.init(Pin.OUT)
        self._select.value(0)
        for at, byte in enumerate(command):
            self._is_data.value(at > 0)
            for bit in range(7, -1, -1):
                self._data.value(byte >> bit & 1)
                self._pulse()
        self._is_data.value(1)
        self._data.init(Pin.IN)
        bits = 0
        for _ in range(bits_back):
            bits = bits << 1 | self._pulse()
        self._select.value(1)
        return bits

    def _pulse(self) -> int:
        self._clock.value(1)
        bit: int = self._data.value()
        self._clock.value(0)
        return bit
