"""Checks that the unit's machine code hears as its source does, by scoring a stored sound.

The build runs `compute` on the laptop, as plain Python, and ships the digest beside this file.
"""

import binascii
import hashlib
from array import array

from companion.audio import mulaw
from companion.audio.vad.detector import FRAME_SAMPLES, THRESHOLD, Vad
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion.system import flash

FRAMES = 20
_PACKAGE = __file__[: __file__.rindex("audio/")]


def compute() -> "tuple[str, int]":
    """Return a digest of all that is computed from the sound, and its count of voiced frames."""
    vad, digest, voiced = Vad(), hashlib.sha256(), 0
    spotter = Spotter({"cry": wake_model.load("cry")})  # the name may be the unit's own
    codes, frame = bytearray(FRAME_SAMPLES), array("h", bytes(2 * FRAME_SAMPLES))
    with open(_PACKAGE + "clips/failed.ulaw", "rb") as clip:
        for _ in range(FRAMES):
            clip.readinto(codes)
            mulaw.decode(frame, codes, FRAME_SAMPLES)
            score = vad.score(frame)
            spotter.hear(0, vad.features, score, False)
            mulaw.encode(codes, 0, frame, FRAME_SAMPLES)
            odds = "%d %d %d" % (score, vad.log_odds, spotter.detectors[0].log_odds)
            digest.update(codes + odds.encode())
            voiced += score >= THRESHOLD
    return binascii.hexlify(digest.digest()).decode(), voiced


def holds() -> bool:
    return compute()[0].encode() == flash.read(_PACKAGE + "audio/known_answer.txt", 100)
