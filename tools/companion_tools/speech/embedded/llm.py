"""The embedded LLM: llama.cpp, as an OpenAI-compatible server inside this process."""

import secrets
from pathlib import Path

import xllamacpp

from companion_tools import model_cache
from companion_tools.speech.embedded.convert import smollm
from companion_tools.speech.providers.chat import OpenAiLlm
from companion_tools.speech.providers.endpoint import Endpoint
from companion_tools.speech.stages import Small

CONTEXT_TOKENS = 4096
_TIMEOUT_SECONDS = 120  # a busy laptop reads a long prompt slowly, but does get there


class SmallLlm(OpenAiLlm, Small):
    """An embedded model of under a billion parameters."""


def serve(model: str, threads: int) -> Endpoint:
    """Start the server on a loopback port, behind a random key, and return its endpoint."""
    key = secrets.token_urlsafe()
    params = xllamacpp.CommonParams()
    params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [key], False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.cpuparams.poll = params.cpuparams_batch.poll = 0
    params.n_ctx, params.n_parallel = CONTEXT_TOKENS, 1
    params.n_batch = params.n_ubatch = 64  # a cancel is noticed only between batches
    params.cache_ram_mib = 512
    params.verbosity = -1
    params.sampling.temp, params.sampling.penalty_repeat = 0.3, 1.1
    expected = "a .gguf file, or a SmolLM2 repository or folder"  # for staff
    with model_cache.explaining("COMPANION_LLM_MODEL", model, expected):
        params.model.path = str(gguf_file(model))
        server = xllamacpp.Server(params)
    url = f"{server.listening_address}/v1"
    return Endpoint(
        "embedded LLM", url, ("embedded",), key, _TIMEOUT_SECONDS, use_proxy=False, server=server
    )


def gguf_file(model: str) -> Path:
    if model.lower().endswith(".gguf"):
        return Path(model).expanduser().resolve(strict=True)
    return model_cache.prepared(model, smollm.FILES, smollm.convert) / smollm.GGUF
