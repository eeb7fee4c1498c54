"""MiniLM in PyTorch, with a low-rank change to each linear layer (LoRA) and a head to train."""

import random
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from companion_tools.language.classifier import HEADS, LAYERS, Tensors, published
from lab.training.language.examples import Example

RANK = 8
EPOCHS = 4
BATCH = 32
DROPOUT = 0.1
LEARNING_RATE = 2e-3


def averaged(tunings: Sequence[Tensors]) -> Tensors:
    """Return one tuning that changes the model by the mean of what these do."""

    def mean(name: str) -> NDArray[np.float16]:
        parts = [tuning[name] for tuning in tunings]
        if name.endswith(".down"):
            return np.vstack(parts)
        joined = np.hstack(parts) if name.endswith(".up") else np.sum(parts, axis=0)
        return np.asarray(joined / len(parts), np.float16)

    return {name: mean(name) for name in tunings[0]}


class Model:
    """A tuning in training. An example whose label is no class counts as the first."""

    def __init__(self, classes: Sequence[str], seed: int) -> None:
        self._classes = classes
        torch.manual_seed(0)  # every run starts alike, so that runs can be averaged
        self._rng = random.Random(seed)
        tensors, self._tokenizer = published()
        self._fixed = {name: torch.tensor(tensor) for name, tensor in tensors.items()}
        self._trained = {
            "head.weight": torch.randn(len(classes), 384) * 0.03,
            "head.bias": torch.zeros(len(classes)),
        }
        for name, tensor in tensors.items():
            if name.startswith("encoder") and tensor.ndim == 2:
                layer, (outputs, inputs) = name.removesuffix(".weight"), tensor.shape
                self._trained[f"{layer}.down"] = torch.randn(RANK, inputs) / inputs**0.5
                self._trained[f"{layer}.up"] = torch.zeros(outputs, RANK)

    def fit(
        self, examples: Sequence[Example], vary: Callable[[Example, random.Random], str]
    ) -> None:
        rng, weights = self._rng, [w.requires_grad_() for w in self._trained.values()]
        labels = [self._classes.index(e.label) if e.label in self._classes else 0 for e in examples]
        steps = EPOCHS * -(-len(examples) // BATCH)
        optimizer = torch.optim.AdamW(weights, LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (0.06 * steps), 1 - step / steps)
        )
        for _ in range(EPOCHS):
            ids = [self._tokenizer.encode(vary(e, rng)).ids for e in examples]
            # Sentences of about one length share a batch, so that little of it is padding.
            order = np.argsort([len(one) * rng.uniform(0.85, 1.15) for one in ids])
            batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
            rng.shuffle(batches)
            for batch in batches:
                scores = self._scores([ids[i] for i in batch])
                wanted = torch.tensor([labels[i] for i in batch])
                functional.cross_entropy(scores, wanted, label_smoothing=0.05).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()

    def tuning(self) -> Tensors:
        return {name: weight.detach().half().numpy() for name, weight in self._trained.items()}

    def _scores(self, batch: list[list[int]]) -> torch.Tensor:
        length = max(map(len, batch))
        ids = torch.tensor([one + [0] * (length - len(one)) for one in batch])
        real = ids > 0
        x = (
            self._fixed["embeddings.word_embeddings.weight"][ids]
            + self._fixed["embeddings.position_embeddings.weight"][:length]
            + self._fixed["embeddings.token_type_embeddings.weight"][0]
        )
        x = functional.dropout(self._norm(x, "embeddings"), DROPOUT)
        for number in range(LAYERS):
            x = self._layer(x, real, f"encoder.layer.{number}")
        mean = functional.dropout((x * real[..., None]).sum(1) / real.sum(1, keepdim=True), DROPOUT)
        return functional.linear(mean, self._trained["head.weight"], self._trained["head.bias"])

    def _layer(self, x: torch.Tensor, real: torch.Tensor, name: str) -> torch.Tensor:
        roles = [self._linear(x, f"{name}.attention.self.{r}") for r in ("query", "key", "value")]
        query, key, value = (r.unflatten(2, (HEADS, -1)).transpose(1, 2) for r in roles)
        seen = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
        seen = self._linear(seen.transpose(1, 2).flatten(2), f"{name}.attention.output.dense")
        x = self._norm(x + seen, f"{name}.attention.output")
        wide = functional.gelu(self._linear(x, f"{name}.intermediate.dense"))
        return self._norm(x + self._linear(wide, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        down, up = (self._trained[f"{name}.{part}"] for part in ("down", "up"))
        fixed = functional.linear(x, self._fixed[f"{name}.weight"], self._fixed[f"{name}.bias"])
        return fixed + functional.linear(functional.linear(x, down), up)

    def _norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = (self._fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, weight.shape, weight, bias, 1e-12)
