"""The embedded models: how well the ASR hears the recordings in COMPANION_CORPUS, and how fast."""

import re
import time
from pathlib import Path
from statistics import median

import numpy as np

from companion.protocol import RATE
from companion_tools import audio
from companion_tools.audio import Samples
from companion_tools.speech.loading import load_asr, load_llm, load_tts
from companion_tools.speech.reply_text import sentences
from companion_tools.speech.stages import Asr, ChatMessage
from lab.bench._corpus import corpus_or_skip

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
ANSWERS = [
    "I slept rather badly.",
    "My daughter is coming for lunch today.",
    "The roses in the garden have come out.",
    "I had porridge and a cup of tea.",
    "It looks like rain this afternoon.",
]


def words(text: str) -> list[str]:
    found = re.findall(r"[\w']+", text.lower())
    return [DIGITS[int(word)] if re.fullmatch("[0-9]", word) else word for word in found]


def word_errors(said: list[str], heard: list[str]) -> int:
    row = list(range(len(heard) + 1))
    for word in said:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def as_sent(*files: Path) -> Samples:
    """Return recordings as a unit sends them: with a pre-roll, pauses, room noise and mu-law."""
    parts = [part for file in files for part in (audio.read_wav(file), np.zeros(RATE))]
    sound = np.concatenate([np.zeros(RATE * 3 // 10), *parts]).astype(np.float64)
    sound = sound + np.random.default_rng(0).normal(0, 15, len(sound))
    return audio.from_mulaw(audio.to_mulaw(sound.clip(-32768, 32767).astype(np.int16)))


async def error_rate(asr: Asr, utterances: list[list[Path]]) -> str:
    errors = total = 0
    for files in utterances:
        said = words(" ".join(file.with_suffix(".txt").read_text() for file in files))
        errors += word_errors(said, words(await asr.transcribe(as_sent(*files))))
        total += len(said)
    return f"{errors} of {total} ({errors / total:.1%})"


async def accuracy(asr: Asr, corpus: Path) -> None:
    read = sorted(corpus.glob("utterances/*.wav"))
    print("word errors, sentences    ", await error_rate(asr, [[file] for file in read]))
    print("word errors, long turns   ", await error_rate(asr, [read[0:30:3], read[1:30:3]]))
    # Every fourth file: the thresholds were chosen on the others.
    single = sorted(corpus.glob("words/*.wav"))[3::4]
    heard = [words(await asr.transcribe(as_sent(file))) for file in single]
    right = sum(
        found == re.split("[-_]", f.name)[1:2] for f, found in zip(single, heard, strict=True)
    )
    print("single words right        ", f"{right} of {len(single)}")
    print("single words dropped      ", f"{heard.count([])} of {len(single)}")
    noises = sorted(corpus.glob("nonspeech/*/*.wav"))[3::4]
    invented = sum([bool(await asr.transcribe(as_sent(file))) for file in noises])
    print("non-speech with transcript", f"{invented} of {len(noises)}")


async def speed(asr: Asr) -> None:
    llm, tts = load_llm(), load_tts()
    system: ChatMessage = {"role": "system", "content": "You are a kind companion. Be brief."}
    rows = []
    for answer in ANSWERS:
        utterance = await tts.speak(answer)
        marks = [time.perf_counter()]
        heard = await asr.transcribe(utterance)
        marks.append(time.perf_counter())
        tokens = llm.stream([system, {"role": "user", "content": heard}], max_tokens=60)
        first = await anext(sentences(tokens))
        await tokens.aclose()
        marks.append(time.perf_counter())
        await tts.speak(first)
        rows.append(np.diff([*marks, time.perf_counter()]))
    names = ["ASR", "LLM, first sentence", "TTS, first sentence"]
    for name, seconds in zip(names, zip(*rows, strict=True), strict=True):
        print(f"{name:26} {median(seconds) * 1000:.0f} ms")


async def main() -> None:
    asr = load_asr()
    await speed(asr)
    await accuracy(asr, corpus_or_skip("utterances"))
