"""MiniLM, tuned to sort utterances into a few classes, on CTranslate2.

Only each tuning is in this repository: a low-rank change to each linear layer, and a head. The
first run adds it to the published model.
"""

import functools
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from companion_tools import model_cache
from companion_tools.language.embedding import TOKENIZER, explaining, load_tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, HEADS = 6, 12
_WEIGHTS = "model.safetensors"
_LOADING = threading.Lock()

Tensors = dict[str, NDArray[Any]]


class Classifier:
    """One tuning of the model, for any number of threads at once."""

    def __init__(self, path: Path) -> None:
        with explaining(MODEL):
            folder = model_cache.prepared(
                str(path.parent), [path.name], functools.partial(_convert, path.name)
            )
            # With int8, a chance differs by as much as 0.06 from one processor to another.
            self._model = ctranslate2.Encoder(str(folder), compute_type="float32", intra_threads=1)
            self._tokenizer = load_tokenizer(folder)
        tuning = load_file(path)
        self._head, self._bias = tuning["head.weight"].astype(np.float32), tuning["head.bias"]

    def chances(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each text, with the chance of each class."""
        # One at a time, so that another resident's few words need not wait for a whole story.
        odds = np.exp([self._head @ self._meaning(text) + self._bias for text in texts])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    def _meaning(self, text: str) -> NDArray[np.float32]:
        output = self._model.forward_batch([self._tokenizer.encode(text).ids])
        return np.asarray(np.array(output.last_hidden_state)[0].mean(axis=0))


def tuned(path: Path) -> Classifier:
    """Return the shared classifier for a tuning. The first call blocks while it loads."""
    with _LOADING:
        return _loaded(path)


_loaded = functools.cache(Classifier)


def published() -> tuple[Tensors, Tokenizer]:
    """Return MiniLM's weights before the tuning, and its tokenizer."""
    folder = _published_folder()
    return load_file(folder / _WEIGHTS), load_tokenizer(folder)


def _published_folder() -> Path:
    return model_cache.prepared(MODEL, [_WEIGHTS, TOKENIZER])


def _convert(file: str, source: Path, target: Path) -> None:
    tensors, tokenizer = published()
    tuning = {name: t.astype(np.float32) for name, t in load_file(source / file).items()}
    for layer in (name.removesuffix(".up") for name in tuning if name.endswith(".up")):
        tensors[f"{layer}.weight"] += tuning[f"{layer}.up"] @ tuning[f"{layer}.down"]
    encoder = specs.TransformerEncoderSpec(
        LAYERS, HEADS, pre_norm=False, activation=specs.Activation.GELU, layernorm_embedding=True
    )
    _fill(encoder, tensors)
    spec = specs.TransformerEncoderModelSpec(encoder)
    ids = tokenizer.get_vocab()
    spec.register_vocabulary(sorted(ids, key=ids.__getitem__))
    spec.config.unk_token, spec.config.layer_norm_epsilon = "[UNK]", 1e-12
    spec.validate()
    spec.optimize()
    spec.save(str(target))
    shutil.copy(_published_folder() / TOKENIZER, target)


def _fill(encoder: Any, tensors: Tensors) -> None:
    def linear(part: Any, *names: str) -> None:
        part.weight = np.concatenate([tensors[f"{name}.weight"] for name in names])
        part.bias = np.concatenate([tensors[f"{name}.bias"] for name in names])

    def norm(part: Any, name: str) -> None:
        part.gamma = tensors[f"{name}.LayerNorm.weight"]
        part.beta = tensors[f"{name}.LayerNorm.bias"]

    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensors["embeddings.word_embeddings.weight"]
    # There is only ever one segment, so its vector is added to each position's.
    encoder.position_encodings.encodings = (
        tensors["embeddings.position_embeddings.weight"]
        + tensors["embeddings.token_type_embeddings.weight"][0]
    )
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        roles = (f"{name}.attention.self.{role}" for role in ("query", "key", "value"))
        linear(attention.linear[0], *roles)
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
