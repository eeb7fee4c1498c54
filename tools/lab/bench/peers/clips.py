"""The recordings that both systems hear, each with what the embedded ASR makes of it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from companion.audio.vad.detector import FRAME_MS
from companion_tools.audio import Samples, read_wav
from companion_tools.language.understanding import PATIENCE_MS, understand
from companion_tools.speech.loading import load_whisper
from companion_tools.speech.stages import Asr
from companion_tools.speech.utterances import FRAME, loudness
from lab.bench.waiting import stops

YES, NO = "Yes, to a plan's question", "No, to it (full patience)"
SENTENCE, UNFINISHED, PAUSED = "A sentence", "A sentence (full patience)", "With a pause inside"
TAKES = {YES: ("yes", 48), NO: ("no", 16)}
PAUSES_MS = 600, 1400  # the shortest and the longest
_LEAST_GAP = 5  # frames, at which either system may ask for the words so far

Replies = list[float]  # when each reply to a clip began to sound, in ms from its last syllable


@dataclass(frozen=True)
class Clip:
    row: str
    samples: Samples
    words: dict[int, str]  # all so far, by the ms at which each stretch of speech ends

    @property
    def end_ms(self) -> int:
        return max(self.words)


async def load(corpus: Path, tuning: bool) -> list[Clip]:
    """Return the clips. Every fourth recording is for tuning, and the others are held out."""

    def read(pattern: str) -> list[Samples]:
        paths = enumerate(sorted(corpus.glob(pattern)))
        return [read_wav(path) for at, path in paths if (at % 4 == 0) == tuning]

    asr, clips = load_whisper(), []
    for row, (word, count) in TAKES.items():
        for take in read(f"words/*-{word}_*.wav")[: count // 4 if tuning else count]:
            clips.append(Clip(row, take, {_ends(take)[-1]: f"{word.capitalize()}."}))
    sentences = []
    for sentence in read("utterances/*.wav"):
        words = await _words(asr, sentence)
        if any(understand(text).concern != "none" for text in words.values()):
            continue  # it would open a call for help, in which no later turn is hurried
        sentences.append(sentence)
        is_finished = understand(words[max(words)]).wait_ms < PATIENCE_MS
        clips.append(Clip(SENTENCE if is_finished else UNFINISHED, sentence, words))
    for sentence, pause_ms in zip(sentences, np.linspace(*PAUSES_MS, len(sentences)), strict=True):
        paused = _with_pause(sentence, round(pause_ms / FRAME_MS))
        clips.append(Clip(PAUSED, paused, await _words(asr, paused)))
    return clips


def _spoken(samples: Samples) -> np.ndarray:
    """Return the frames that are within 26 dB of the loudest."""
    levels = loudness(samples)
    return np.flatnonzero(levels > levels.max() / 20)


def _ends(samples: Samples) -> list[int]:
    frames = _spoken(samples)
    return [int(at + 1) * FRAME_MS for at in frames[np.diff(frames, append=1 << 30) > _LEAST_GAP]]


async def _words(asr: Asr, samples: Samples) -> dict[int, str]:
    lengths = {ms: (ms // FRAME_MS + _LEAST_GAP) * FRAME for ms in _ends(samples)}
    return {ms: await asr.transcribe(samples[:length]) for ms, length in lengths.items()}


def _with_pause(samples: Samples, frames: int) -> Samples:
    """Return a sentence whose quietest moment is drawn out to a pause of so many frames."""
    stop, spoken = stops(samples)[0], _spoken(samples)
    after = np.searchsorted(spoken, stop // FRAME)
    quiet = spoken[after] - spoken[after - 1] - 1
    return np.insert(samples, stop, np.zeros(max(frames - quiet, 0) * FRAME, np.int16))
