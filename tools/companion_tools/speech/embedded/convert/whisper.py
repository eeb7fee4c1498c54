"""Convert Whisper from safetensors to CTranslate2's 8-bit format."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

FILES = ["config.json", "generation_config.json", "tokenizer.json", "model.safetensors"]


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec, load_file(source / "model.safetensors"))

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


def _fill(spec: Any, tensors: dict[str, Any]) -> None:
    def tensor(name: str) -> Any:
        return tensors[f"model.{name}"].astype(np.float32)

    def linear(part: Any, *names: str) -> None:
        """Fuse the named layers into one. Whisper's keys have no bias."""
        weights = [tensor(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if "k_proj" in name else tensor(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        part.weight, part.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = tensor(f"{name}.weight"), tensor(f"{name}.bias")

    def attention(part: Any, name: str, *groups: str) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for layer, group in zip(part.linear, groups, strict=True):
            linear(layer, *(f"{name}.{role}_proj" for role in group.split()))

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = tensor(f"{side}.embed_positions.weight")
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = tensor("decoder.embed_tokens.weight")
    spec.decoder.projection.weight = tensor("decoder.embed_tokens.weight")
