"""MiniLM, which turns text into vectors. The judge and the concern share one copy."""

import functools
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from companion_tools.errors import UserError
from companion_tools.language.english.words import folded
from companion_tools.speech.embedded import cache

MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_LOADING = threading.Lock()

Vectors = NDArray[np.float32]


class Embedder:
    """Any number of threads may use it at once."""

    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            folder = cache.prepared(MODEL, [_WEIGHTS, _TOKENIZER], _copy)
            self._model = onnxruntime.InferenceSession(folder / Path(_WEIGHTS).name, options)
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        except Exception as error:  # the hub's client and the runtime raise many kinds
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise UserError(
                f"cannot load {MODEL}, the model that notices trouble: {cause}\n"
                "The first run needs a network and disk space."
            ) from error
        self._tokenizer.no_padding()

    def tokens(self, text: str) -> Vectors:
        """One vector for each token. Those after the 128th are dropped."""
        # One text a run: the model is quantized by batch, so a batch would change each result.
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(self._model.run(None, inputs)[0][0])

    def embed(self, text: str) -> Vectors:
        """One vector of length 1 for the whole text."""
        return unit(self.tokens(text).mean(axis=0))

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None


def load() -> Embedder:
    """The first call blocks while the model loads."""
    with _LOADING:
        return _loaded()


def known_share(text: str) -> float:
    """The share of its words that the model has whole, which is low for garbled speech."""
    # The vocabulary has "didn" and "t", but not "didn't".
    words = re.findall(r"[a-z0-9]+", re.sub(r"'(?:s|t|d|m|re|ve|ll)\b", "", folded(text)))
    return sum(map(load().knows, words)) / len(words) if words else 0.0


def unit(vector: Vectors) -> Vectors:
    return vector / np.linalg.norm(vector)


_loaded = functools.cache(Embedder)


def _copy(source: Path, target: Path) -> None:
    for file in (_WEIGHTS, _TOKENIZER):
        shutil.copy(source / file, target)
