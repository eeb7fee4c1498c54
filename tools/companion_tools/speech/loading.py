"""Load the stages that the environment asks for.

These functions block, for minutes if a model must be downloaded. What they return may then be
used from any one event loop. Each imports only the back end that it needs.
"""

# All text in this file is for staff.

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from companion_tools.speech import settings
from companion_tools.speech.lazy import LazyTts, LazyWhisper
from companion_tools.speech.stages import Asr, Llm, Scorer, Stages, Tts

if TYPE_CHECKING:
    from companion_tools.speech.embedded.asr import WhisperAsr
    from companion_tools.speech.providers.endpoint import Endpoint
    from companion_tools.speech.providers.wyoming_api import WyomingServer

DEFAULT_LLM = "HuggingFaceTB/SmolLM2-360M-Instruct"
OPENAI = "api.openai.com"
# OpenAI shuts the old ones down early in 2027, but many other servers answer to those names.
_OLD_AND_NEW = {
    "ASR": ("whisper-1", "gpt-transcribe"),
    "LLM": ("gpt-4o-mini", "gpt-6-luna"),
    "TTS": ("tts-1", "gpt-realtime-2.1-mini"),
}
_LIVE_ASR = "gpt-live-transcribe"
_REALTIME_MODEL = re.compile(r"gpt-(4o-(mini-)?)?(realtime|live)")


def load_stages(for_residents: bool = False) -> Stages:
    """Return the stages. Residents get no LLM unless the operator has named one."""
    for stage in _OLD_AND_NEW:  # a mistake is reported before any download, not after
        settings.url(stage), settings.extra(stage), settings.headers(stage)
    judge, failover = load_judge(), settings.failover()
    asr, whisper = load_asr(), LazyWhisper(load_whisper)
    named = settings.url("LLM") or settings.text("LLM_MODEL")
    return Stages(
        asr,
        load_llm() if named or not for_residents else None,
        load_tts(),
        judge,
        cold=not settings.url("LLM"),
        opinion=judge,
        fallback_asr=whisper if failover and settings.url("ASR") else None,
        fallback_tts=LazyTts(load_embedded_tts) if failover and settings.url("TTS") else None,
        scorer=asr if isinstance(asr, Scorer) else whisper,
    )


def load_asr() -> Asr:
    named = settings.text("ASR_MODEL")
    if not settings.url("ASR"):
        return load_whisper(named)
    if server := _wyoming("ASR"):
        from companion_tools.speech.providers.wyoming_api import WyomingAsr

        return WyomingAsr(server, named)
    if _is_realtime("ASR", named):
        from companion_tools.speech.providers.realtime import RealtimeAsr

        return RealtimeAsr(_endpoint("ASR", named or _LIVE_ASR))
    from companion_tools.speech.providers.openai_api import OpenAiAsr

    return OpenAiAsr(_endpoint("ASR", *_models("ASR", "ASR", named)))


def load_scorer() -> "WhisperAsr":
    """Return the scorer of wake phrases. It is embedded, so a false wake reaches no provider."""
    return load_whisper("" if settings.url("ASR") else settings.text("ASR_MODEL"))


def load_whisper(model: str = "") -> "WhisperAsr":
    from companion_tools.speech.embedded.asr import WhisperAsr

    return WhisperAsr(model or "openai/whisper-base", settings.threads())


def load_llm() -> Llm:
    from companion_tools.speech.providers.chat import OpenAiLlm

    named = settings.text("LLM_MODEL")
    if settings.url("LLM"):
        return OpenAiLlm(_endpoint("LLM", *_models("LLM", "LLM", named)))
    from companion_tools.speech.embedded.llm import SmallLlm, serve

    model = named or DEFAULT_LLM
    kind = SmallLlm if re.search(r"(?i)\d+M\b", model) else OpenAiLlm  # millions of parameters
    return kind(serve(model, settings.threads()))


def load_judge() -> Llm | None:
    """Return the LLM that judges a plan's steps, or None if no server is named for it."""
    url, llm_url, named = settings.url("JUDGE"), settings.url("LLM"), settings.text("JUDGE_MODEL")
    if not (url or llm_url):
        return None
    from companion_tools.speech.providers.chat import OpenAiLlm

    if url not in ("", llm_url):
        return OpenAiLlm(_endpoint("JUDGE", *_models("JUDGE", "LLM", named)))
    # The LLM's key, model and options carry over only because the server is the same.
    source = "JUDGE" if url and settings.key("JUDGE") else "LLM"
    endpoint = _endpoint(source, *_models("LLM", "LLM", named or settings.text("LLM_MODEL")))
    endpoint.extra = settings.extra("LLM") | settings.extra("JUDGE")
    endpoint.extra_headers = settings.headers("LLM") | settings.headers("JUDGE")
    return OpenAiLlm(endpoint)


def load_tts() -> Tts:
    named, voice = settings.text("TTS_MODEL"), settings.text("TTS_VOICE")
    if not settings.url("TTS"):
        return load_embedded_tts(named)
    if server := _wyoming("TTS"):
        from companion_tools.speech.providers.wyoming_api import WyomingTts

        return WyomingTts(server, voice)
    from companion_tools.speech.providers.openai_api import OpenAiTts

    voice, models = voice or "alloy", _models("TTS", "TTS", named)
    only_realtime = _is_realtime("TTS", models[0])
    if named and not only_realtime:
        return OpenAiTts(_endpoint("TTS", named), voice)
    from companion_tools.speech.providers.realtime import RealtimeTts, SpeechOrRealtime

    realtime = RealtimeTts(_endpoint("TTS", models[-1]), voice)
    if only_realtime:
        return realtime
    return SpeechOrRealtime(OpenAiTts(_endpoint("TTS", models[0]), voice), realtime)


def load_embedded_tts(voice: str = "") -> Tts:
    from companion_tools.speech.embedded.tts import DEFAULT_VOICE, PiperTts

    return PiperTts(voice or DEFAULT_VOICE, settings.threads())


def _models(stage: str, kind: str, named: str) -> tuple[str, ...]:
    """Return the models to ask a stage's server for, in order."""
    if named:
        return (named,)
    old, new = _OLD_AND_NEW[kind]
    return (new,) if urlsplit(settings.url(stage)).hostname == OPENAI else (old, new)


def _is_realtime(stage: str, model: str) -> bool:
    return settings.url(stage).startswith("ws") or bool(_REALTIME_MODEL.match(model))


def _endpoint(stage: str, *models: str) -> "Endpoint":
    from companion_tools.speech.providers.endpoint import Endpoint

    # The SDK makes a WebSocket's address from the base URL.
    url = re.sub(r"^ws(s?://.*?)(?:/realtime)?(?=\?|$)", r"http\1", settings.url(stage))
    return Endpoint(
        f"server at COMPANION_{stage}_URL",
        url,
        models,
        settings.key(stage),
        extra=settings.extra(stage),
        extra_headers=settings.headers(stage),
    )


def _wyoming(stage: str) -> "WyomingServer | None":
    parts = urlsplit(settings.url(stage))
    if not (parts.scheme == "tcp" and parts.hostname and parts.port):
        return None
    from companion_tools.speech.providers.wyoming_api import WyomingServer

    return WyomingServer(f"server at COMPANION_{stage}_URL", parts.hostname, parts.port)
