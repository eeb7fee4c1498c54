"""Known ways in which other servers differ from OpenAI's, played by a stand-in."""

import io
import threading
from contextlib import aclosing

import numpy as np
import pytest
import soundfile

from companion.protocol import RATE
from companion_tools.errors import UserError
from companion_tools.speech.loading import load_asr, load_judge, load_llm, load_stages, load_tts
from companion_tools.speech.reply_text import sentences
from companion_tools.speech.stages import RateLimitedError, RefusedError, StageError
from host_tests.fake_openai import Raw, complaint, streamed
from host_tests.speech.providers.test_openai_api import CALLS, MESSAGES, VOICE, answer, each_stage

pytestmark = pytest.mark.slow


def tone(rate, form="WAV", subtype=None, channels=1):
    """One second at 440 Hz."""
    wave, file = 0.25 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate), io.BytesIO()
    soundfile.write(file, np.tile(wave[:, None], channels), rate, subtype, format=form)
    return file.getvalue()


def without_length(wav, length):
    at = wav.index(b"data") + 4
    return wav[:4] + length + wav[8:at] + length + wav[at + 4 :]


async def spoken(llm):
    return [text async for text in sentences(llm.stream(MESSAGES, max_tokens=50))]


SOUNDS = {
    "wav": (tone(22050), "audio/wav"),
    "wav called pcm": (tone(16000), "audio/pcm"),
    "float wav": (tone(44100, subtype="FLOAT", channels=2), "audio/x-wav"),
    "endless wav": (without_length(tone(24000), b"\xff" * 4), "audio/wav"),
    "wav of no length": (without_length(tone(24000), bytes(4)), "audio/wav"),
    "pcm with a rate": (tone(44100, "RAW", "PCM_16"), "audio/pcm;rate=44100;channels=1"),
    "flac": (tone(48000, "FLAC"), "application/octet-stream"),
    "mp3": (tone(24000, "MP3"), "audio/mpeg"),
}


@pytest.mark.parametrize("name", SOUNDS)
async def test_any_sound_is_played_at_its_own_pitch_without_a_click(provider, name):
    body, kind = SOUNDS[name]
    pieces = [body[at : at + 999] for at in range(0, len(body), 999)]
    provider.failures["tts"] = Raw(pieces, content_type=kind)
    samples = await load_tts().speak("Hello.")
    assert len(samples) == pytest.approx(RATE, rel=0.1)
    pitch = np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)
    assert pitch == pytest.approx(440, abs=2)
    assert np.abs(samples).max() == pytest.approx(8192, rel=0.1)


async def test_sound_is_passed_on_before_its_sentence_is_complete(provider):
    provider.failures["tts"] = Raw([tone(24000)[:20000], threading.Event()], 200, "audio/wav")
    async with aclosing(load_tts().stream("Hello.")) as pieces:
        assert len(await anext(pieces)) > RATE // 4


@pytest.mark.parametrize("refused", ["wav", "pcm"])
async def test_a_tts_that_refuses_one_format_is_asked_for_the_other(provider, refused):
    provider.failures["tts"] = lambda asked: asked.json["response_format"] == refused and 400
    assert len(await load_tts().speak("x" * 50)) == RATE


async def test_when_the_old_models_are_shut_down_their_successors_are_used(provider):
    def gone(asked):
        old = b"whisper-1" in asked.body or b"gpt-4o-mini" in asked.body
        return old and complaint(404, "The model does not exist")

    provider.failures = {"asr": gone, "llm": gone}
    asr = load_asr()
    assert [await asr.transcribe(VOICE) for _ in range(2)] == ["Hello."] * 2
    _, _, last = provider.requests["asr"]
    assert b"gpt-transcribe" in last.body and b'"languages[]"' in last.body
    assert b'"language"' not in last.body
    assert await answer(load_llm()) == "Hello there."


def test_openai_itself_is_never_asked_for_an_old_model(monkeypatch):
    for stage in "ASR", "LLM", "TTS":
        monkeypatch.setenv(f"COMPANION_{stage}_URL", "https://api.openai.com/v1")
    stages = load_stages()
    models = [stage.endpoint.models for stage in (stages.asr, stages.llm, stages.tts)]
    assert models == [("gpt-transcribe",), ("gpt-6-luna",), ("gpt-realtime-2.1-mini",)]


async def test_reasoning_and_storing_are_turned_off_as_far_as_the_server_allows(provider):
    def picky(asked):
        if "store" in asked.json:
            return complaint(400, 'Unknown name "store"')
        return asked.json["reasoning_effort"] == "none" and complaint(400, "Thinking is required")

    provider.failures["llm"] = picky
    await answer(load_llm())
    first, _, last = (request.json for request in provider.requests["llm"])
    assert (first["reasoning_effort"], first["store"]) == ("none", False)
    assert last["reasoning_effort"] == "low" and last["max_tokens"] > 1024


async def test_half_a_sentence_is_not_spoken(provider):
    provider.replies = [streamed(["Do rest. If the pain gets worse you should not"], "length")]
    assert await spoken(load_llm()) == ["Do rest."]


@pytest.mark.parametrize(
    "refusal",
    [
        streamed([{"refusal": "I can't help with that."}]),
        streamed(["If the pain gets worse you should not"], "content_filter"),
        Raw(b'{"error": {"code": "content_filter"}}', 400),
    ],
)
async def test_a_refusal_is_told_from_a_failure(provider, refusal):
    provider.replies = [refusal]
    with pytest.raises(RefusedError):
        await spoken(load_llm())


async def test_content_in_parts_gives_its_text(provider):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes."}]
    provider.replies = [[{"content": parts}]]
    assert await answer(load_llm()) == "Yes."


async def test_once_a_lone_closing_tag_is_seen_reasoning_is_not_spoken(provider):
    provider.replies = ["They are in pain. I should be kind.</think> I am sorry."]
    llm = load_llm()
    await spoken(llm)
    assert await spoken(llm) == ["I am sorry."]


@each_stage
async def test_a_rate_limit_is_not_waited_out(provider, stage):
    provider.failures[stage] = Raw(status=429, retry_after_ms=20_000)
    with pytest.raises(RateLimitedError, match="HTTP 429: rate limited") as caught:
        await CALLS[stage]()
    assert (caught.value.seconds, len(provider.requests[stage])) == (20, 1)


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [
        (429, "insufficient_quota", "no credit"),
        (402, "", "no credit"),
        (400, "API key not valid. Please pass a valid API key.", "check its API key"),
        (403, "Forbidden", "check its API key"),
    ],
)
async def test_a_cause_is_given_in_words(provider, status, message, cause):
    provider.failures["llm"] = complaint(status, message)
    with pytest.raises(StageError, match=f"HTTP {status}.*{cause}"):
        await answer(load_llm())


@each_stage
@pytest.mark.parametrize("words", ["model_not_found", "Project secret has no access to model x"])
async def test_a_model_that_the_key_may_not_use_is_named(provider, monkeypatch, stage, words):
    monkeypatch.setenv(f"COMPANION_{stage.upper()}_MODEL", "our-model")
    provider.failures[stage] = complaint(403, words)
    with pytest.raises(StageError, match=r"HTTP 403.* the model our-model$") as caught:
        await CALLS[stage]()
    assert "API key" not in str(caught.value) and "secret" not in str(caught.value)


@each_stage
@pytest.mark.parametrize("headers", ['{"api-key": "0123"}', "Api-Key: 0123"])
async def test_a_query_headers_and_options_reach_the_server(provider, monkeypatch, stage, headers):
    name = f"COMPANION_{stage.upper()}"
    monkeypatch.setenv(f"{name}_URL", provider.environment[f"{name}_URL"] + "/?api-version=2024-06")
    monkeypatch.setenv(f"{name}_HEADERS", headers)
    monkeypatch.setenv(f"{name}_EXTRA", '{"flavour": "mint", "store": null}')
    await CALLS[stage]()
    [request] = provider.requests[stage]
    assert (request.query, request.headers["api-key"]) == ("api-version=2024-06", "0123")
    assert b"mint" in request.body and b'"store"' not in request.body


async def test_the_llms_headers_do_not_go_to_another_judge(provider, monkeypatch):
    monkeypatch.setenv("COMPANION_LLM_HEADERS", '{"api-key": "secret"}')
    await answer(load_judge())
    assert "api-key" not in provider.requests["judge"][0].headers


@pytest.mark.parametrize("name", ["COMPANION_LLM_EXTRA", "COMPANION_LLM_HEADERS"])
@pytest.mark.parametrize("value", ["secret", '["secret"]', '{"a": "secret'])
def test_mistyped_options_are_named_and_not_repeated(provider, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=f"{name} must be a JSON object") as caught:
        load_stages()
    assert "secret" not in str(caught.value)


async def test_each_stage_keeps_its_connection(provider):
    stages = load_stages()
    for _ in range(2):
        await stages.asr.transcribe(VOICE)
        await answer(stages.llm)
        await stages.tts.speak("Hello.")
    for stage in CALLS:
        first, second = provider.requests[stage]
        assert first.port == second.port, stage


async def test_the_asr_is_given_names_unless_its_server_refuses_a_prompt(provider):
    def transcript(request):
        return complaint(400, "Unknown field") if b"Names:" in request.body else "Hello there."

    provider.transcripts, asr = [transcript], load_asr()
    assert [await asr.transcribe(VOICE, ["Tom", "Sue"]) for _ in range(2)] == ["Hello there."] * 2
    sent = [b"Names: Tom, Sue." in request.body for request in provider.requests["asr"]]
    assert sent == [True, False, False]


@pytest.mark.models
@pytest.mark.parametrize(
    "echo", ["Names: Tom, Sue.", "Tom, Sue.", "Sue", "시청해주셔서 감사합니다."]
)
async def test_what_a_server_makes_of_a_noise_is_no_words(provider, echo):
    provider.transcripts = [echo]
    hiss = np.random.default_rng(0).normal(0, 900, RATE).astype(np.int16)
    assert await load_asr().transcribe(hiss, ["Tom", "Sue"]) == ""
