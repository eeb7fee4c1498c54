"""Convert SmolLM2 from safetensors to an 8-bit GGUF file."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
GGUF = "model.gguf"
_VOCABULARY_SIZE = 49152


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    # Another Llama would convert without complaint, and then talk nonsense.
    kind = config["model_type"], config["vocab_size"], config["torch_dtype"]
    if kind != ("llama", _VOCABULARY_SIZE, "bfloat16"):
        raise ValueError("it is not a SmolLM2 model")
    writer = gguf.GGUFWriter(target / GGUF, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, source)
    _add_tensors(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_tensors(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    weights = (source / "model.safetensors").read_bytes()
    for name, tensor in safetensors.deserialize(weights):  # type: ignore[no-untyped-call]
        # numpy has no bfloat16, which is the upper half of a float32.
        widened = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        values = widened.view(np.float32).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where the checkpoint pairs a head's two halves.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        renamed = f"{names[name.removesuffix('.weight')]}.weight"
        writer.add_tensor(renamed, gguf.quantize(values, kind), raw_dtype=kind)
