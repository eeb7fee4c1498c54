"""The screen's controller, an ILI9342C or an ILI9342E, as `M5.Lcd` or bare pins reach it."""

import binascii

from virtual import clock
from virtual.host import parameters

CS, DC, CLOCK, DATA = PINS = 3, 35, 36, 37

IS_NEW = parameters.panel == "ili9342e"
_UNLOCK, _READ_PARAMETER = 0xDD, 0xD9
_PROBED = (_UNLOCK, 0xCB)  # the old controller does not have these, and ignores them
# From Espressif's board package for the CoreS3
_NEW_VALUES = {
    _UNLOCK: "01",
    0xD5: "00",
    0xB1: "22",
    0xC8: "38",
    0xCB: "1c",
    0xC9: "1a",
    0xCA: "1a",
    0xB7: "5a411119",
    0xE4: "0408110612073a7647070f0a111905",
    0xE5: "020307061207365f4806100c161409",
}

on_bare_pins = False  # which the vendor's driver gets back only by a hard reset
_ready = not IS_NEW
_registers: "dict[int, bytes]" = {}
_command = 0
_levels = {CS: 1, DC: 1, CLOCK: 0, DATA: 0}
_bits_in: "list[int]" = []
_bits_out: "list[int]" = []


def reset() -> None:
    global _ready
    _ready = not IS_NEW
    _registers.clear()


def check_drawing() -> None:
    if on_bare_pins:
        clock.violation("the screen was drawn on after its pins were taken, with no reset")
    elif not _ready:
        clock.violation("the ILI9342E was drawn on before it was set up")


def take(byte: int, is_data: bool) -> None:
    """Take a command, or its next parameter."""
    global _command, _ready
    if not is_data:
        _command = byte
        if not IS_NEW and byte in _NEW_VALUES and byte not in _PROBED:
            clock.violation("the ILI9342C was sent the ILI9342E's command 0x%02X" % byte)
        if not _reading() or byte == _READ_PARAMETER:
            _registers[byte] = b""
    elif _command in (_UNLOCK, _READ_PARAMETER) or _registers.get(_UNLOCK) == b"\x01":
        _registers[_command] = _registers.get(_command, b"") + bytes((byte,))
        _ready = not IS_NEW or all(
            _registers.get(command) == binascii.unhexlify(values)
            for command, values in _NEW_VALUES.items()
        )


def drive(pin: int, level: int, data_is_output: bool) -> None:
    """Set a bare pin. Bits pass either way on the clock's rising edge."""
    rising, _levels[pin] = pin == CLOCK and level > _levels[pin], level
    if pin == CS:
        _bits_in.clear()
        _bits_out.clear()
    elif rising and not _levels[CS] and not data_is_output:
        _levels[DATA] = _bits_out.pop(0) if _bits_out else 1
    elif rising and not _levels[CS]:
        _bits_in.append(_levels[DATA])
        if len(_bits_in) == 8:
            take(int("".join(map(str, _bits_in)), 2), bool(_levels[DC]))
            _bits_in.clear()
            _answer()


def level(pin: int) -> int:
    return _levels[pin]


def _reading() -> bool:
    return _registers.get(_READ_PARAMETER) == b"\x11"


def _answer() -> None:
    if IS_NEW and _reading() and _registers.get(_command):
        bits = [_registers[_command][0] >> bit & 1 for bit in range(7, -1, -1)]
        _bits_out[:] = [0] * parameters.panel_dummy_bits + bits
