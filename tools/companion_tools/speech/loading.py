"""The stages that the environment asks for.

These functions block, for minutes if a model must be downloaded. What they return may then be
used from any one event loop. Each imports only the back end that it needs.
"""

import asyncio
import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from companion_tools.audio import Samples
from companion_tools.errors import UserError
from companion_tools.speech.stages import Asr, Llm, Stages, Tts

if TYPE_CHECKING:
    from companion_tools.speech.endpoint import Endpoint

MAX_THREADS = 256
_PROVIDER_MODELS = {"ASR": "whisper-1", "LLM": "gpt-4o-mini", "TTS": "tts-1"}


def load_stages() -> Stages:
    for stage in _PROVIDER_MODELS:
        _url(stage)  # a mistyped one is reported before any download, not after
    judge = load_judge()
    spare = _SpareAsr() if _url("ASR") else None
    return Stages(load_asr(), load_llm(), load_tts(), judge, not _url("LLM"), judge, spare)


def load_asr() -> Asr:
    if _url("ASR"):
        from companion_tools.speech.openai_api import OpenAiAsr

        return OpenAiAsr(_endpoint("ASR", _provider_model("ASR")))
    return _embedded_asr(_setting("ASR_MODEL"))


def _embedded_asr(model: str = "") -> Asr:
    from companion_tools.speech.embedded.asr import WhisperAsr

    return WhisperAsr(model or "openai/whisper-base", _threads())


class _SpareAsr:
    """The embedded one, loaded only once a provider has failed."""

    def __init__(self) -> None:
        self._asr: Asr | None = None
        self._loading = asyncio.Lock()

    async def transcribe(self, samples: Samples) -> str:
        async with self._loading:
            self._asr = self._asr or await asyncio.to_thread(_embedded_asr)
        return await self._asr.transcribe(samples)


def load_llm() -> Llm:
    from companion_tools.speech.openai_api import OpenAiLlm

    if _url("LLM"):
        return OpenAiLlm(_endpoint("LLM", _provider_model("LLM")))
    from companion_tools.speech.embedded.llm import serve

    model = _setting("LLM_MODEL") or "HuggingFaceTB/SmolLM2-360M-Instruct"
    return OpenAiLlm(serve(model, _threads()))


def load_judge() -> Llm | None:
    if not (_url("JUDGE") or _url("LLM")):
        return None
    from companion_tools.speech.openai_api import OpenAiLlm

    if _url("JUDGE") not in ("", _url("LLM")):
        return OpenAiLlm(_endpoint("JUDGE", _setting("JUDGE_MODEL") or _PROVIDER_MODELS["LLM"]))
    # The LLM's key and model carry over only because the server is the same.
    source = "JUDGE" if _url("JUDGE") and _setting("JUDGE_API_KEY") else "LLM"
    return OpenAiLlm(_endpoint(source, _setting("JUDGE_MODEL") or _provider_model("LLM")))


def load_tts() -> Tts:
    if _url("TTS"):
        from companion_tools.speech.openai_api import OpenAiTts

        voice = _setting("TTS_VOICE") or "alloy"
        return OpenAiTts(_endpoint("TTS", _provider_model("TTS")), voice)
    return load_embedded_tts(_setting("TTS_MODEL"))


def load_embedded_tts(voice: str = "") -> Tts:
    from companion_tools.speech.embedded.tts import DEFAULT_VOICE, PiperTts

    return PiperTts(voice or DEFAULT_VOICE, _threads())


def _setting(name: str) -> str:
    return os.environ.get(f"COMPANION_{name}", "").strip()


def _provider_model(stage: str) -> str:
    return _setting(f"{stage}_MODEL") or _PROVIDER_MODELS[stage]


def _url(stage: str) -> str:
    url = _setting(f"{stage}_URL").rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if url and not (usable and url.isprintable() and "@" not in parts.netloc):
        raise UserError(
            f"COMPANION_{stage}_URL must look like https://HOST/v1 or http://HOST:PORT/v1,"
            f" with any key in COMPANION_{stage}_API_KEY"
        )
    return url


def _endpoint(stage: str, model: str) -> "Endpoint":
    from companion_tools.speech.endpoint import Endpoint

    key = _setting(f"{stage}_API_KEY")
    if not (key.isascii() and key.isprintable()):
        raise UserError(
            f"COMPANION_{stage}_API_KEY holds a character that no key has; copy it again"
        )
    return Endpoint(f"server at COMPANION_{stage}_URL", _url(stage), model, key)


def _threads() -> int:
    if not (value := _setting("THREADS")):
        # A model's threads spin while they wait for each other, so one that must share its core
        # stalls them all. Half of the cores leaves room for the gateway and the other stages.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return max(1, min(4, (cores or 1) // 2))
    if not (value.isdecimal() and 1 <= int(value) <= MAX_THREADS):
        raise UserError(
            f"COMPANION_THREADS must be a number from 1 to {MAX_THREADS}, not {value!r}"
        )
    return int(value)
