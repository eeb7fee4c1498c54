"""Answers every name with the hotspot's address, so that a phone comes to it for any page."""

MAX_BYTES = 512

_HEADER_BYTES = 12
_MAX_NAME_BYTES = 255
_A_RECORD = b"\x00\x01\x00\x01"  # its type, and the class of the internet
# It points to the question's name. With no lifetime, a phone forgets it on leaving the hotspot.
_ANSWER = b"\xc0\x0c" + _A_RECORD + b"\x00\x00\x00\x00\x00\x04"


def answer(query: bytes, address: str) -> "bytes | None":
    """Return the answer to a plain query with one question, and None for anything else."""
    if len(query) <= _HEADER_BYTES or query[2] & 0xF8 or query[4:6] != b"\x00\x01":
        return None
    at = _HEADER_BYTES
    while at < len(query) and 0 < query[at] < 64:
        at += 1 + query[at]
    end = at + 1 + len(_A_RECORD)
    if end > len(query) or query[at] or at - _HEADER_BYTES >= _MAX_NAME_BYTES:
        return None
    # For any other type the name exists but has no record, so that a phone does not wait for IPv6.
    known = query[at + 1 : end] == _A_RECORD
    header = query[:2] + bytes((0x84 | query[2] & 1, 0x80, 0, 1, 0, int(known), 0, 0, 0, 0))
    record = _ANSWER + bytes([int(part) for part in address.split(".")]) if known else b""
    return header + query[_HEADER_BYTES:end] + record
