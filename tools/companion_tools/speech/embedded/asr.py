"""The embedded ASR: Whisper, on CTranslate2."""

# All text in this file is for staff.

import hashlib
import json
import math
import re
import threading
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray

from companion.protocol import RATE
from companion_tools import model_cache
from companion_tools.audio import Samples
from companion_tools.language.en import provider_prompts as prompts
from companion_tools.language.en import transcripts
from companion_tools.speech import utterances
from companion_tools.speech.embedded.convert import whisper
from companion_tools.speech.embedded.worker import Worker

# Whisper was trained on 30 s windows. One of 10 s is three times as quick, but now and then loops.
_SHORT_WINDOW, _FULL_WINDOW = 10 * RATE, 30 * RATE
_TOKENS_PER_SECOND = 7  # about twice that of brisk speech
_PLAIN = -3  # a phrase that scores this is not looked for further on
_MOST_WORDS_BEFORE = 7
_RULED_OUT = math.exp(-8)  # a spelling that needs a less likely token is not worth a pass
# A wake phrase ends its candidate. So short a window is quick, but too unsure for a verdict.
# Never use 1.6 s: CTranslate2 takes an encoding of 80 frames for features, and encodes it again.
_GLANCED, _GLANCE_WINDOW = 3 * RATE // 2, 2 * RATE
_KEPT = 4  # readings, so that a sound that is transcribed and then scored is encoded once
_STARTS_AGAIN = re.compile(r"(\w.{14,}?)\W+\1\W*$", re.I)


class _Decoded(NamedTuple):
    text: str
    no_speech: float
    log_probability: float  # of a token, on average
    looped: bool
    encoded: ctranslate2.StorageView
    tokens: list[int]
    unlikely: NDArray[np.bool_]  # which tokens of text are ruled out, at each step

    def rules_out(self, tokens: list[int]) -> bool:
        """Return whether other tokens part from these with one that is too unlikely there."""
        for step, token, own in zip(self.unlikely, tokens, [*self.tokens, None], strict=False):
            if token != own:
                return bool(step[token])
        return False


class _Filters(NamedTuple):
    """Mel filters that do without BLAS, whose threads spin on other cores after each product."""

    weights: NDArray[np.float32]

    def __matmul__(self, spectra: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(np.einsum("mf,ft", self.weights, spectra))


class WhisperAsr:
    def __init__(self, model: str, threads: int) -> None:
        self._kept: dict[bytes, _Decoded] = {}
        expected = "a Whisper repository, or a folder of its safetensors or CTranslate2 files"
        with model_cache.explaining("COMPANION_ASR_MODEL", model, expected):
            folder = Path(model).expanduser()
            if not (folder / "model.bin").is_file():
                folder = model_cache.prepared(model, whisper.FILES, whisper.convert)
            self._model = _loaded(folder, threads)
            vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            multilingual = self._model.is_multilingual
            self._tokenizer = Tokenizer(vocabulary, multilingual, "transcribe", prompts.LANGUAGE)
            self._features = FeatureExtractor(feature_size=self._model.n_mels)
            self._features.mel_filters = _Filters(self._features.mel_filters)
            silence = np.zeros(RATE, np.int16)
            utterances.voice_likelihood(silence)
            self._read(silence, _SHORT_WINDOW, threading.Event())
        self._worker = Worker("ASR")

    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        stopped = threading.Event()
        return await self._worker.run(
            lambda: self._transcribe(samples, names, stopped), stopped.set
        )

    async def read(self, samples: Samples) -> str:
        return (await self._reading(samples)).text

    async def likelihood(self, samples: Samples, spellings: Sequence[str]) -> float:
        return await self._likelihood(await self._reading(samples), spellings)

    async def score(self, samples: Samples, spellings: Sequence[str]) -> float:
        reading, best = await self._reading(samples), -math.inf
        words = reading.text.split()[:_MOST_WORDS_BEFORE]
        for count in range(max(1, len(words))):
            best = max(best, await self._likelihood(reading, spellings, words[:count]))
            if best > _PLAIN:
                break
        return best

    async def glance(self, samples: Samples, phrases: Sequence[str]) -> float:
        if not self._worker.has_ranked_jobs:
            return 0
        return await self._worker.run(lambda: self._glance(samples, phrases))

    def embeddings(self, samples: Samples) -> NDArray[np.float32]:
        """Return the encoder's vector for each frame of up to 30 s."""
        encoded = self._encode(samples, min(len(samples) + 2 * RATE, _FULL_WINDOW))
        return np.array(encoded)[0, : len(samples) // utterances.FRAME]

    def _glance(self, samples: Samples, phrases: Sequence[str]) -> float:
        encoded = self._encode(samples[-_GLANCED:], _GLANCE_WINDOW)
        spelt = [self._tokenizer.encode(f" {phrase}") for phrase in phrases]
        return max(float(self._forced(encoded, tokens).sum()) for tokens in spelt)

    async def _reading(self, samples: Samples) -> _Decoded:
        return await self._worker.run(lambda: self._read_once(samples))

    async def _likelihood(
        self, reading: _Decoded, spellings: Sequence[str], after: Sequence[str] = ()
    ) -> float:
        before, sums = self._tokenizer.encode("".join(f" {word}" for word in after)), []
        for spelling in spellings:
            tokens = before + self._tokenizer.encode(f" {spelling}")
            if not reading.rules_out(tokens):
                # Each pass is a job, so that a turn can go ahead of the next.
                each = await self._worker.run(partial(self._forced, reading.encoded, tokens))
                sums.append(each[len(before) :].sum())
        return float(np.logaddexp.reduce(sums))

    def _forced(self, encoded: ctranslate2.StorageView, tokens: list[int]) -> NDArray[np.float64]:
        """Return the log probability of each token, after those before it."""
        start, frames = self._tokenizer.sot_sequence, 20  # these only bound times, which go unused
        (result,) = self._model.align(encoded, start, [tokens], frames)
        return np.asarray(np.log(np.array(result.text_token_probs) + 1e-30))

    def _transcribe(self, samples: Samples, names: Sequence[str], stopped: threading.Event) -> str:
        pieces = _pieces(utterances.trimmed(samples))
        return " ".join(filter(None, [self._words(piece, names, stopped) for piece in pieces]))

    def _words(self, samples: Samples, names: Sequence[str], stopped: threading.Event) -> str:
        voice = utterances.voice_likelihood(samples)
        if voice < utterances.LEAST_VOICE:
            return ""
        short = len(samples) <= _SHORT_WINDOW - RATE
        _raise_if(stopped)
        reading = self._read_once(samples) if short else None
        if not reading or reading.looped:
            reading = self._read(samples, _FULL_WINDOW, stopped)
        # Whisper calls some clipped words non-speech, so that alone is not enough to drop one.
        unsure = voice < 0.85 or reading.log_probability < -1.3
        if (unsure and reading.no_speech > 0.4) or reading.log_probability < -3:
            return ""
        text = transcripts.accepted(reading.text)
        # A prompt makes Whisper hear its words in any noise, so it may only correct a spelling.
        if transcripts.may_misspell(text, names):
            _raise_if(stopped)
            prompted = self._decode(reading.encoded, len(samples), transcripts.hint(names))
            return transcripts.respelt(text, prompted.text, names)
        return text

    def _read_once(self, samples: Samples) -> _Decoded:
        key = hashlib.sha256(samples.tobytes()).digest()
        if key not in self._kept:
            reading = self._read(samples, _SHORT_WINDOW, threading.Event())
            self._kept = dict([*self._kept.items(), (key, reading)][-_KEPT:])
        return self._kept[key]

    def _read(self, samples: Samples, window: int, stopped: threading.Event) -> _Decoded:
        # CTranslate2 cannot be stopped within a pass, so a cancel takes effect between them.
        _raise_if(stopped)
        encoded = self._encode(samples, window)
        _raise_if(stopped)
        return self._decode(encoded, len(samples))

    def _encode(self, samples: Samples, window: int) -> ctranslate2.StorageView:
        padded = np.pad(utterances.levelled(samples), (0, window - len(samples)))
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        return self._model.encode(ctranslate2.StorageView.from_array(features))

    def _decode(self, encoded: ctranslate2.StorageView, length: int, hint: str = "") -> _Decoded:
        before = [self._tokenizer.sot_prev, *self._tokenizer.encode(f" {hint}")] if hint else []
        prompt = [*before, *self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]
        limit = 10 + _TOKENS_PER_SECOND * length // RATE
        (result,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=2 * max(limit, len(prompt)),  # it generates at most half of this
            return_scores=True,
            return_no_speech_prob=True,
            return_logits_vocab=True,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).strip()
        repetitive = len(text) > 2.4 * len(zlib.compress(text.encode()))
        looped = repetitive or len(tokens) >= limit or bool(_STARTS_AGAIN.match(text))
        logits = np.array(result.logits[0])[:, : self._tokenizer.eot]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        unlikely = odds < odds.sum(axis=1, keepdims=True) * _RULED_OUT
        no_speech, log_probability = result.no_speech_prob, result.scores[0]
        return _Decoded(text, no_speech, log_probability, looped, encoded, tokens, unlikely)


def _loaded(folder: Path, threads: int) -> ctranslate2.models.Whisper:
    # Scoring insists on knowing which heads tell the time, though it makes no use of times.
    config = json.loads((folder / "config.json").read_bytes()) | {"alignment_heads": [[0, 0]]}
    # As bytes: given an open file, some versions of CTranslate2 crash while they read it.
    paths = [folder / "model.bin", *folder.glob("vocabulary.*")]
    files = {path.name: path.read_bytes() for path in paths}
    return ctranslate2.models.Whisper(
        folder.name,
        compute_type="int8",
        intra_threads=threads,
        files=files | {"config.json": json.dumps(config).encode()},
    )


def _raise_if(stopped: threading.Event) -> None:
    if stopped.is_set():
        raise InterruptedError


def _pieces(samples: Samples) -> Iterator[Samples]:
    """Yield the utterance in pieces that fit the window, cut where it is quietest for 200 ms."""
    earliest, latest = 15 * RATE, 27 * RATE
    while len(samples) > _FULL_WINDOW - RATE:
        levels = np.convolve(utterances.loudness(samples[earliest:latest]), np.ones(10), "valid")
        cut = earliest + (int(levels.argmin()) + 5) * utterances.FRAME
        yield samples[:cut]
        samples = samples[cut:]
    if len(samples):
        yield samples
