"""The wire between a unit and its gateway. Both ends import this file.

Text frames carry JSON control messages. Binary frames carry a three-byte header and a payload.
Units in homes lag the gateway, so unknown messages and fields are ignored.
"""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, AnyStr

    Message = dict[str, Any]
    Schema = dict[str, dict[str, type]]

VERSION = 1
PATH = "/unit"

RATE = 16_000  # mu-law samples, and so bytes, a second
MAX_MESSAGE_BYTES = 4096
MAX_UTTERANCE_MS = 60_000
MAX_WAIT_MS = 60_000  # of a step that goes on without an answer
MAX_CHOICES = 5
MAX_TALK_MS = 660_000  # with a responder, whom the gateway cuts off a minute sooner
NEARLY_FLAT_PERCENT = 20

# A binary frame's header: its kind, then a big-endian 16-bit id, which for audio is the turn.
HEADER_BYTES = 3
AUDIO = 1
PIECE = 2  # of a release; its id is the request's
TALK_AUDIO = 3  # from the unit to a responder. A kind of its own, so that no ASR can get it
MAX_TURN = 0xFFFF

PIECE_BYTES = 4000
ORDERED_SETTINGS = ("gateway", "wifi", "mic_gain", "vad_sensitivity", "hand_margin", "wake")

# How a call for help stands: the optional `help` of a `display`. Without it, none is open.
ASKING = "asking"  # whether to tell somebody. If the link is lost, the gateway does
SENDING = "sending"
TOLD = "told"
UNREACHED = "unreached"
HELP_STATES = (ASKING, SENDING, TOLD, UNREACHED)
MAX_NEWS_CHARACTERS = 40

# Ways of waking by a phrase. What an `open` for one of them begins is only a candidate.
PHRASES = ("name", "cry")

# WebSocket close codes
MALFORMED = 4400
REFUSED = 4401  # the token is wrong or revoked
BUSY = 4429  # try again later

# Each message's required fields. docs/protocol.md has their meaning, and the optional ones.
FROM_UNIT: "Schema" = {
    "hello": {"protocol": int, "unit": str, "version": str, "buffer_samples": int},
    "open": {"reason": str},
    "pause": {"turn": int, "pause": int},
    "resume": {"turn": int},
    "commit": {"turn": int},
    "take_back": {"turn": int},
    "choice": {"turn": int, "text": str},
    "check_in": {"turn": int},
    "ring": {"turn": int},
    "put_through": {"turn": int},
    "waited": {"turn": int},
    "help": {"id": int},
    "noted": {"id": int},
    "progress": {"turn": int, "samples": int},
    "played": {"turn": int, "samples": int},
    "cancel": {"turn": int},
    "close": {"reason": str},
    "status": {"status": dict},
    "trace": {"boot": int, "first": int, "now": int, "records": str},
    "fetch": {"id": int, "request": int, "offset": int, "count": int},
    "order_status": {"id": int, "state": str, "percent": int, "detail": str},
    "order_check": {"id": int},
}
FROM_GATEWAY: "Schema" = {
    "welcome": {"protocol": int, "time": int},
    "settings": {"settings": dict},
    "display": {"title": str, "choices": list},
    "rest": {"note": str, "id": int, "clock": list},
    "daytime": {"begins": int, "ends": int},
    "check_in": {},
    "ring": {},
    "put_through": {"name": str},
    "hang_up": {},
    "hint": {"turn": int, "pause": int, "patience_ms": int},
    "called": {"turn": int, "right": bool},
    "phase": {"turn": int, "phase": str},
    "heard": {"turn": int, "text": str},
    "caption": {"turn": int, "text": str, "start": int, "samples": int},
    "end": {"turn": int, "samples": int, "goodbye": bool},
    "no_reply": {"turn": int},
    "mute": {"turn": int},
    "error": {"turn": int, "cause": str},
    "help_ack": {"id": int},
    "trace_ack": {"boot": int, "next": int},
    "order": {"id": int},
}


class ProtocolError(ValueError):
    """The other end sent something that no version of the protocol allows."""


def encode(kind: str, **fields: object) -> str:
    fields["type"] = kind
    return json.dumps(fields)


def decode(text: "AnyStr", schema: "Schema") -> "Message | None":
    """Check a control message against `FROM_UNIT` or `FROM_GATEWAY`. None means unknown."""
    if len(text) > MAX_MESSAGE_BYTES:
        raise ProtocolError("message is over %d bytes" % MAX_MESSAGE_BYTES)
    try:
        message = json.loads(text)
    except (ValueError, RuntimeError):  # the second is nesting too deep for the stack
        raise ProtocolError("message is not JSON")
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise ProtocolError("message has no type")
    fields = schema.get(message["type"])
    if fields is None:
        return None
    for name, expected in fields.items():
        value = message.get(name)
        if type(value) is not expected or (type(value) is int and not 0 <= value < 1 << 32):
            raise ProtocolError("%s has no valid %s" % (message["type"], name))
    return message


def header(kind: int, number: int) -> bytes:
    return bytes((kind, number >> 8, number & 0xFF))


def header_id(frame: "bytes | bytearray") -> int:
    return frame[1] << 8 | frame[2]
