"""Turns a Wi-Fi network's name, which is any 32 bytes, into text for settings and pages."""

# By the first byte of a UTF-8 character, its length and the range of its second byte.
# MicroPython's own check lets through overlong forms and surrogates, which a browser would change.
_SEQUENCES = (
    (0xC2, 0xC2, 2, 0xA0, 0xBF),  # without the control characters
    (0xC3, 0xDF, 2, 0x80, 0xBF),
    (0xE0, 0xE0, 3, 0xA0, 0xBF),
    (0xE1, 0xEC, 3, 0x80, 0xBF),
    (0xED, 0xED, 3, 0x80, 0x9F),
    (0xEE, 0xEF, 3, 0x80, 0xBF),
    (0xF0, 0xF0, 4, 0x90, 0xBF),
    (0xF1, 0xF3, 4, 0x80, 0xBF),
    (0xF4, 0xF4, 4, 0x80, 0x8F),
)


def readable(raw: bytes) -> str:
    """Return text of the same length, with "?" for each byte that is not printable UTF-8."""
    text, at = bytearray(raw), 0
    while at < len(raw):
        length = 1 if 0x20 <= raw[at] < 0x7F else _character_bytes(raw[at : at + 4])
        if not length:
            text[at] = 0x3F
        at += length or 1
    return bytes(text).decode()


def is_called(raw: bytes, name: str) -> bool:
    return raw == name.encode() or ("?" in name and readable(raw) == name)


def _character_bytes(data: bytes) -> int:
    for first, last, length, low, high in _SEQUENCES:
        if first <= data[0] <= last and len(data) >= length and low <= data[1] <= high:
            return length if all(0x80 <= byte <= 0xBF for byte in data[2:length]) else 0
    return 0
