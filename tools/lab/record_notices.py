"""Remake the clips that the unit stores, from the texts in its english.py: those named, or all."""

import asyncio
import sys

from companion.english import NOTICES
from companion.protocol import RATE
from companion_tools import audio, paths
from companion_tools.speech.embedded.tts import DEFAULT_VOICE, PiperTts

CLIPS = paths.FIRMWARE / "companion" / "clips"
_RATE_OF_SPEECH = 0.9  # a notice is unexpected, and cannot be slowed for one resident


async def record(names: list[str]) -> None:
    # Always this voice: its data is in the public domain, so its clips can be shipped.
    tts = PiperTts(DEFAULT_VOICE, threads=1)
    for name in names:
        samples = await tts.speak(NOTICES[name], _RATE_OF_SPEECH)
        (CLIPS / f"{name}.ulaw").write_bytes(audio.to_mulaw(samples))
        print(f"{name}.ulaw  {len(samples) / RATE:.1f} s")


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(NOTICES):
        sys.exit(f"the notices are {', '.join(NOTICES)}")
    asyncio.run(record(sys.argv[1:] or list(NOTICES)))
