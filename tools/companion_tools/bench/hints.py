"""How often the gateway's hint would cut a sentence short, and how often it ends a wait early.

COMPANION_CORPUS/utterances holds recordings of whole sentences. Each is stopped at its quietest
moments, which mostly fall between words, and the ASR is given what a unit would have sent by its
`pause`. A hint is shorter than a pause of 0.8 s, so every hint counts as a cut.
"""

import asyncio
import os
import sys
from pathlib import Path

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw, read_wav, to_mulaw
from companion_tools.language.understanding import understand
from companion_tools.speech.loading import load_asr, load_tts
from companion_tools.speech.stages import Asr
from companion_tools.speech.transcripts import FRAME, loudness

STOPS_PER_SENTENCE = 5
APART_FRAMES = 20
SILENCE = np.random.default_rng(0).normal(0, 10, RATE * 240 // 1000).astype(np.int16)
ANSWERS = (
    "Yes, please.",
    "No, thank you.",
    "I slept very well, thank you.",
    "Not too bad.",
    "Yes, I have.",
    "I'm feeling a bit tired.",
    "I have taken my tablets.",
    "Tea with milk, please.",
    "What time is it?",
    "What is the weather like today?",
    "Can you tell me a story?",
    "Say that again.",
    "I had porridge for breakfast.",
    "My daughter is coming this afternoon.",
)


def stops(samples: Samples) -> list[int]:
    """The quietest moments that have speech both before and after them."""
    levels = np.convolve(loudness(samples), np.ones(3), "same")
    spoken = np.flatnonzero(levels > levels.max() / 8)
    inside = range(spoken[0] + 10, spoken[-1] - 15)
    chosen: list[int] = []
    for frame in sorted(inside, key=levels.__getitem__):
        # A second stop in the same silence would count the same words twice.
        if all(_speech_between(spoken, frame, other) >= APART_FRAMES for other in chosen):
            chosen.append(frame)
    return [frame * FRAME for frame in chosen[:STOPS_PER_SENTENCE]]


def _speech_between(spoken: np.ndarray, one: int, other: int) -> int:
    return int(abs(np.searchsorted(spoken, one) - np.searchsorted(spoken, other)))


async def heard_at_pause(asr: Asr, samples: Samples) -> str:
    return await asr.transcribe(from_mulaw(to_mulaw(np.concatenate([samples, SILENCE]))))


async def measure(folder: Path) -> None:
    asr, tts = load_asr(), load_tts()
    sentences = [read_wav(path) for path in sorted(folder.glob("*.wav"))]
    fragments = [await heard_at_pause(asr, s[:stop]) for s in sentences for stop in stops(s)]
    answers = [await heard_at_pause(asr, await tts.speak(text)) for text in ANSWERS]

    cut = [text for text in fragments if understand(text).finished]
    stopped = [text for text in fragments if text.endswith((".", "?", "!")) and ".." not in text]
    waited = [text for text in answers if not understand(text).finished]
    print(f"{len(fragments)} pauses inside {len(sentences)} sentences")
    print(f"  cut by the hint            {len(cut):3}  {len(cut) / len(fragments):6.1%}  {cut}")
    print(f"  cut if a full stop counted {len(stopped):3}  {len(stopped) / len(fragments):6.1%}")
    print(f"{len(answers)} whole answers, synthesized")
    print(f"  given the hint             {len(answers) - len(waited):3}  not: {waited}")


def main() -> None:
    folder = Path(os.environ.get("COMPANION_CORPUS", "")) / "utterances"
    if not any(folder.glob("*.wav")):
        print(
            "Skipped: set COMPANION_CORPUS to a folder that has utterances/*.wav.", file=sys.stderr
        )
        return
    asyncio.run(measure(folder))


if __name__ == "__main__":
    main()
