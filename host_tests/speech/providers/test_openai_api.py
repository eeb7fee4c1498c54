import asyncio
import json
import threading
import traceback
from contextlib import aclosing

import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools import audio, paths
from companion_tools.speech.loading import load_asr, load_judge, load_llm, load_tts
from companion_tools.speech.providers.chat import OpenAiLlm
from companion_tools.speech.providers.endpoint import Endpoint
from companion_tools.speech.stages import MAX_RESPONSE_BYTES, StageError
from host_tests.fake_openai import Raw

pytestmark = pytest.mark.slow

VOICE = audio.from_mulaw((paths.FIRMWARE / "companion/clips/failed.ulaw").read_bytes())
MESSAGES = [{"role": "user", "content": "My hip aches."}]
SCHEMA = {"type": "object", "properties": {"done": {"type": "boolean"}}}


async def answer(llm, schema=None):
    return "".join([piece async for piece in llm.stream(MESSAGES, max_tokens=50, schema=schema)])


CALLS = {
    "asr": lambda: load_asr().transcribe(VOICE),
    "llm": lambda: answer(load_llm()),
    "tts": lambda: load_tts().speak("My hip aches."),
}
each_stage = pytest.mark.parametrize("stage", CALLS)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


async def test_a_minute_of_speech_goes_up_whole(provider):
    minute = np.resize(VOICE, 60 * RATE)
    assert await load_asr().transcribe(minute) == "Hello."
    assert np.array_equal(provider.requests["asr"][0].samples, minute)


async def test_half_a_surrogate_pair_and_control_characters_are_cleaned_away(provider):
    provider.transcripts = ["Zoë is \ud83d here\0 \x1b now."]
    provider.replies = [["Good\ud83d", "\udc00", " morning,\0Zoë. 🌷"]]
    assert await load_asr().transcribe(VOICE) == "Zoë is here now."
    assert await answer(load_llm()) == "Good morning, Zoë. 🌷"


async def test_silence_is_not_sent(provider):
    assert await load_asr().transcribe(np.zeros(RATE, np.int16)) == ""
    assert not provider.requests["asr"]


async def test_a_door_slam_says_nothing_but_a_real_thank_you_counts(provider):
    slam = np.random.default_rng(0).normal(0, 7000, RATE) * np.exp(-np.arange(RATE) / 1500)
    provider.transcripts = ["Thanks for watching!", "Thank you."]
    asr = load_asr()
    assert await asr.transcribe(slam.astype(np.int16)) == ""
    assert await asr.transcribe(slam.astype(np.int16)) == ""
    assert await asr.transcribe(VOICE) == "Thank you."


async def test_speech_comes_back_at_the_units_rate_and_the_residents_pace(provider):
    tts = load_tts()
    assert len(await tts.speak("x" * 50)) == RATE
    assert len(await tts.speak("x" * 50, rate=0.5)) == 2 * RATE


async def test_tokens_arrive_as_they_are_made_and_leaving_early_hangs_up(provider):
    provider.replies = [["Good", threading.Event(), " morning."]]
    async with aclosing(load_llm().stream(MESSAGES, max_tokens=50)) as pieces:
        assert await anext(pieces) == "Good"
    await until(lambda: provider.requests["llm"][0].abandoned)


async def test_a_server_that_cannot_stream_still_answers(provider):
    provider.replies = [Raw(b'{"choices": [{"message": {"content": "Hello."}}]}')]
    assert await answer(load_llm()) == "Hello."


async def test_chunks_without_words_are_passed_over(provider):
    deltas = [{"role": "assistant"}, {"reasoning_content": "Hm."}, {"content": "Yes."}, None]
    chunks = [{"choices": []}] + [{"choices": [{"delta": delta}]} for delta in deltas]
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    provider.replies = [Raw(body.encode(), content_type="text/event-stream")]
    assert await answer(load_llm()) == "Yes."


async def test_a_server_that_rejects_a_schema_is_asked_in_words_from_then_on(provider):
    provider.verdicts = [lambda asked: Raw(status=400) if "response_format" in asked.json else True]
    judge = load_judge()
    assert [await answer(judge, SCHEMA) for _ in range(2)] == ['{"done": true}'] * 2
    refused, _, last = provider.requests["judge"]
    assert refused.json["response_format"]["json_schema"]["schema"] == SCHEMA
    assert json.dumps(SCHEMA) in last.json["messages"][-1]["content"]


async def test_the_token_limit_is_renamed_for_a_model_that_asks(provider):
    provider.replies = [Raw(b'{"error": {"message": "Use max_completion_tokens"}}', 400), "Yes."]
    assert await answer(load_llm()) == "Yes."
    assert provider.requests["llm"][1].json["max_completion_tokens"] == 50


@each_stage
async def test_a_cancel_hangs_up(provider, stage):
    provider.delays[stage] = threading.Event()
    task = asyncio.create_task(CALLS[stage]())
    await until(lambda: provider.requests[stage])
    task.cancel()
    await until(lambda: provider.requests[stage][0].abandoned)


@each_stage
@pytest.mark.parametrize(
    "failure",
    [
        Raw(b'{"error": {"message": "sk-secret: My hip aches."}}', 401),
        Raw(b'{"error": {"message": "sk-secret: My hip aches."}}', 200),
        Raw(b"sk-secret: My hip aches.", 500),
        Raw(b"<html>sk-secret: My hip aches.</html>", content_type="text/html"),
        Raw(b"sk-secret: My hip aches.", content_type="text/plain"),
        Raw(b"[]"),
        Raw(b""),
        Raw(bytes(MAX_RESPONSE_BYTES + 2), content_type="audio/pcm"),
    ],
    ids=["401", "error", "500", "html", "text", "shape", "empty", "huge"],
)
async def test_a_failure_names_the_setting_and_quotes_nothing(provider, stage, failure):
    provider.failures[stage] = failure
    with pytest.raises(StageError, match=f"COMPANION_{stage.upper()}_URL") as caught:
        await CALLS[stage]()
    logged = "".join(traceback.format_exception(caught.value, limit=0))
    assert "secret" not in logged and "hip" not in logged
    assert len(provider.requests[stage]) <= 2


async def test_one_passing_failure_is_not_noticed(provider):
    provider.replies = [Raw(status=503), "Yes."]
    assert await answer(load_llm()) == "Yes."


async def test_a_stream_that_stalls_is_given_up(provider):
    provider.replies = [["Good", threading.Event()]]
    url = provider.environment["COMPANION_LLM_URL"]
    llm = OpenAiLlm(Endpoint("LLM", url, ("any",), timeout_seconds=0.1))
    with pytest.raises(StageError, match="did not answer within"):
        [piece async for piece in llm.stream(MESSAGES, max_tokens=1)]


async def test_a_reply_without_end_is_given_up(provider):
    provider.replies = [["on and on " * 500] * 10]
    with pytest.raises(StageError, match="far beyond"):
        await answer(load_llm())


async def test_a_key_goes_only_to_its_own_server(provider, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "other")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: other\nX-Key: other")
    monkeypatch.setenv("COMPANION_LLM_API_KEY", "llm-key\n")
    for call in CALLS.values():
        await call()
    await answer(load_judge())
    headers = {stage: requests[0].headers for stage, requests in provider.requests.items()}
    assert headers["llm"].pop("authorization") == "Bearer llm-key"
    assert not any(word in str(headers) for word in ("other", "llm-key", "authorization"))


async def test_the_judge_shares_the_llms_server_unless_it_has_its_own(provider, monkeypatch):
    monkeypatch.delenv("COMPANION_JUDGE_URL")
    monkeypatch.setenv("COMPANION_LLM_API_KEY", "llm-key")
    monkeypatch.setenv("COMPANION_JUDGE_MODEL", "strict")
    await answer(load_judge())
    (request,) = provider.requests["llm"]
    assert (request.json["model"], request.headers["authorization"]) == ("strict", "Bearer llm-key")
