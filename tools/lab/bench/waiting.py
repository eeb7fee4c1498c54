"""How long a finished turn waits, and how often an unfinished one is cut short.

First on the words of timed turns from held-out visits, and then on recordings, beside Pipecat's
Smart Turn. `make bench` installs Pipecat in .venv/pipecat, for the benchmarks alone.
"""

import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw, read_wav, to_mulaw
from companion_tools.language.understanding import PATIENCE_MS, understand
from companion_tools.speech.loading import load_asr
from companion_tools.speech.utterances import FRAME, loudness
from lab.bench._corpus import corpus_or_skip
from lab.training.language.consultations import Turn, turns

STOPS_PER_SENTENCE = 5
APART_FRAMES = 20
PAUSES_MS = (500, 800, 1200)
LEAST_WAIT_MS = 240
SILENCE = np.random.default_rng(0).normal(0, 10, RATE * LEAST_WAIT_MS // 1000).astype(np.int16)


def report_words(timed: Sequence[Turn]) -> None:
    def row(name: str, wait_ms: Callable[[str], float]) -> float:
        mean = float(np.mean([wait_ms(turn.text) for turn in timed]))
        cut = sum(any(s * 1000 > wait_ms(text) for text, s in turn.pauses) for turn in timed)
        print(f"{name:24}{mean:7.0f} ms{cut:6}{cut / len(timed):7.1%}")
        return mean

    def only_when_sure(text: str) -> int:
        heard = understand(text)
        return heard.wait_ms if heard.finished and heard.concern == "none" else PATIENCE_MS

    print(f"{f'{len(timed)} turns':24}{'mean wait':>10}{'cut short':>13}")
    mean = row("the model", lambda text: understand(text).wait_ms)
    row("only when very sure", only_when_sure)
    row("fixed, as long", lambda _: mean)
    row("fixed, 0.7 s", lambda _: 700)
    row("fixed, 2 s", lambda _: 2000)


def stops(samples: Samples) -> list[int]:
    """Return the quietest moments that have speech both before and after them."""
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


def smart_turn() -> Callable[[Samples], int]:
    """Return Smart Turn as a function to a wait, which is the least or the whole patience."""
    [folder] = Path(sys.prefix).glob("pipecat/lib/*/site-packages/pipecat/audio/turn/smart_turn")
    features = runpy.run_path(str(folder / "_whisper_features.py"))
    session = onnxruntime.InferenceSession(next(folder.glob("data/*.onnx")))

    def wait_ms(samples: Samples) -> int:
        last = np.pad(samples, (8 * RATE, 0))[-8 * RATE :].astype(np.float32) / 32768
        mel = features["compute_whisper_log_mel_features"](last, do_normalize=True)
        finished = session.run(None, {"input_features": mel[None]})[0].item() > 0.5
        return LEAST_WAIT_MS if finished else PATIENCE_MS

    return wait_ms


async def report_recordings(folder: Path) -> None:
    """Print how soon each model ends whole sentences, and ones stopped part way."""
    asr, theirs = load_asr(), smart_turn()

    async def waits(samples: Samples) -> tuple[int, int]:
        sent = from_mulaw(to_mulaw(np.concatenate([samples, SILENCE])))
        return understand(await asr.transcribe(sent)).wait_ms, theirs(sent)

    sentences = [read_wav(path) for path in sorted(folder.glob("*.wav"))]
    whole = np.array([await waits(sentence) for sentence in sentences])
    inside = np.array([await waits(s[:stop]) for s in sentences for stop in stops(s)])
    print(f"\n{len(whole)} sentences, and {len(inside)} stops inside them")
    print(f"{'':24}{'mean wait':>10}   cut by a pause of {PAUSES_MS} ms")
    for column, name in enumerate(("the model", "Smart Turn")):
        cuts = (f"{np.mean(inside[:, column] < ms):7.0%}" for ms in PAUSES_MS)
        print(f"{name:24}{whole[:, column].mean():7.0f} ms", *cuts)


async def main() -> None:
    corpus = corpus_or_skip("talk")
    report_words(turns(corpus, "patient", held_out=True))
    await report_recordings(corpus / "utterances")
