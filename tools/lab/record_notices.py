"""Remake the stored clips, of the unit and the gateway, from their texts: those named, or all."""

import asyncio
import sys

from companion.english import NOTICES
from companion.protocol import RATE
from companion_tools import audio, paths
from companion_tools.language.en.talk_lines import SOMEBODY_IS_ON, SOMEBODY_IS_ON_CLIP
from companion_tools.speech.embedded.tts import DEFAULT_VOICE, PiperTts

CLIPS = {
    name: (text, paths.FIRMWARE / "companion" / "clips" / f"{name}.ulaw")
    for name, text in NOTICES.items()
} | {SOMEBODY_IS_ON_CLIP.stem: (SOMEBODY_IS_ON, SOMEBODY_IS_ON_CLIP)}
_RATE_OF_SPEECH = 0.9  # a notice is unexpected, and cannot be slowed for one resident


async def record(names: list[str]) -> None:
    # Always this voice: its data is in the public domain, so its clips can be shipped.
    tts = PiperTts(DEFAULT_VOICE, threads=1)
    for name in names:
        text, file = CLIPS[name]
        samples = await tts.speak(text, _RATE_OF_SPEECH)
        file.write_bytes(audio.to_mulaw(samples))
        print(f"{name}.ulaw  {len(samples) / RATE:.1f} s")


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(CLIPS):
        sys.exit(f"the clips are {', '.join(CLIPS)}")
    asyncio.run(record(sys.argv[1:] or list(CLIPS)))
