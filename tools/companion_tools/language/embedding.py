"""MiniLM, which turns text into vectors. All who use it share one copy."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from companion_tools import model_cache
from companion_tools.errors import UserError

MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_LOADING = threading.Lock()

Vector = NDArray[np.float32]


class Embedder:
    """Turns text into vectors, for any number of threads at once."""

    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        with explaining(MODEL):
            folder = model_cache.prepared(MODEL, [_WEIGHTS, TOKENIZER])
            self._model = onnxruntime.InferenceSession(folder / Path(_WEIGHTS).name, options)
            self._tokenizer = load_tokenizer(folder)

    def embed(self, text: str) -> Vector:
        """Return a vector of length 1, for the first 128 tokens."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return normalised(self._model.run(None, inputs)[0][0].mean(axis=0))


def load() -> Embedder:
    """Return the shared embedder. The first call blocks while the model loads."""
    with _LOADING:
        return _loaded()


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    return tokenizer


def normalised(vector: Vector) -> Vector:
    return vector / np.linalg.norm(vector)


@contextmanager
def explaining(model: str) -> Iterator[None]:
    """Turn any failure to load the model into an error that says what to do."""
    try:
        yield
    except Exception as error:  # the hub's client and the runtimes raise many kinds
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UserError(
            f"cannot load {model}, which is needed to understand residents: {cause}\n"
            "The first run needs a network and disk space."
        ) from error


_loaded = functools.cache(Embedder)
