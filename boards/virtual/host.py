"""The pipe to the host, which owns the room, the network and the pace of time.

The board sends a four-byte length and JSON, then waits for the answer. That has two lengths, JSON,
and attached bytes, which would be slow to parse as text.
"""

import _thread
import binascii
import json
import struct
import sys

from virtual.runtime import Any

_answers = open(0, "rb")  # noqa: SIM115
_reports = open(int(sys.argv[1]), "wb", 0)  # noqa: SIM115

gone = _thread.allocate_lock()  # released when the host has closed the pipe
gone.acquire()


def _receive() -> "tuple[Any, bytes]":
    header = _answers.read(8)
    if len(header) < 8:
        gone.release()
        halt()
    size, attached = struct.unpack("<II", header)
    data = _answers.read(size + attached)
    return json.loads(data[:size]), data[size:]


def exchange(message: "list[Any] | dict[str, Any]") -> "tuple[Any, bytes]":
    """Send a list of events or a question, and return the host's answer with its attachment."""
    data = json.dumps(message).encode() if message else b""
    _reports.write(struct.pack("<I", len(data)) + data)
    return _receive()


def halt() -> None:
    """Stop this thread where it stands, without running its `finally` blocks."""
    never = _thread.allocate_lock()
    never.acquire()
    never.acquire()


def pack(data: "Any") -> str:
    return binascii.b2a_base64(data).decode()


def unpack(text: str) -> bytes:
    return binascii.a2b_base64(text)


class _Parameters:
    """The fields of `companion_tools.sim.board.parameters.Parameters`."""

    def __init__(self, values: "dict[str, Any]") -> None:
        for name, value in values.items():
            setattr(self, name, value)


start: "dict[str, Any]" = _receive()[0]
parameters: "Any" = _Parameters(start["parameters"])
world: "dict[str, Any]" = start["world"]  # what is around the unit; only the host changes it
kept: "dict[str, Any]" = start["kept"]  # what outlives a reset
