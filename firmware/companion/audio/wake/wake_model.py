"""A wake model's file: a line of JSON, and then weights as `vad/network.py` reads them.

The tools that train and install one import this file too.
"""

import binascii
import hashlib
import json

from companion.audio.vad.network import weight_bytes
from companion.system import flash

FORMAT = 1
FEATURES = 44  # of each frame: the spectrum's, and how clearly it has a pitch
SHAPE = (2 * FEATURES, 64, 64)  # inputs, dense, hidden. Any larger, and a frame is over its budget
MAX_BYTES = 40_000
MAX_PHRASES = 2
MAX_PHRASE_CHARS = 40

CHOSEN = "name.wake"  # in a release's package, or on the flash itself from a deploy
_PACKAGE = __file__[: __file__.rindex("audio/")]
SHIPPED = {
    "name": _PACKAGE + "audio/wake/hello_robin.wake",
    "cry": _PACKAGE + "audio/wake/help.wake",
}


class Model:
    """A phrase's weights and thresholds, as log odds with 1024 for 1.0. `sure` is the higher."""

    def __init__(self, phrases: "list[str]", threshold: int, sure: int, weights: bytes) -> None:
        self.phrases, self.threshold, self.sure, self.weights = phrases, threshold, sure, weights

    def encode(self) -> bytes:
        head = {"format": FORMAT, "phrases": self.phrases}
        head.update(threshold=self.threshold, sure=self.sure)
        return json.dumps(head).encode() + b"\n" + self.weights


def are_phrases(given: object) -> bool:
    if not (isinstance(given, list) and 0 < len(given) <= MAX_PHRASES):
        return False
    return all(isinstance(one, str) and 0 < len(one.strip()) <= MAX_PHRASE_CHARS for one in given)


def parse(data: bytes) -> Model:
    """Return the model in a file's contents, or raise ValueError."""
    line, _, weights = data.partition(b"\n")
    try:
        head = json.loads(line) if len(line) < 1000 else None
    except (ValueError, RuntimeError):  # the second is nesting too deep for the stack
        head = None
    if not isinstance(head, dict) or "format" not in head:
        raise ValueError("it is not a wake model")
    if head["format"] != FORMAT:
        raise ValueError("it is a wake model in a format that this version does not know")
    threshold, sure = head.get("threshold"), head.get("sure")
    numbers = type(threshold) is int and type(sure) is int and -99_999 < threshold <= sure < 99_999
    if not (numbers and are_phrases(head.get("phrases")) and len(weights) == weight_bytes(*SHAPE)):
        raise ValueError("the wake model is damaged or cut short")
    return Model(head["phrases"], head["threshold"], head["sure"], weights)


def marked(version: str, model: "bytes | None") -> str:
    """Return the version with the digest of any custom wake model appended, as in 0.3.0+1a2b3c."""
    digest = binascii.hexlify(hashlib.sha256(model or b"").digest()[:3]).decode()
    return version + "+" + digest if model else version


def running(version: str) -> str:
    """Return the running release's version, with the digest of any custom wake model."""
    return marked(version, flash.read(_PACKAGE + CHOSEN, MAX_BYTES))


def load(way: str) -> Model:
    """Return the model for a way of waking. A readable custom one replaces the shipped name."""
    for path in (_PACKAGE + CHOSEN, CHOSEN) if way == "name" else ():
        try:
            return parse(flash.read(path, MAX_BYTES) or b"")
        except ValueError:
            pass
    return parse(flash.read(SHIPPED[way], MAX_BYTES) or b"")
