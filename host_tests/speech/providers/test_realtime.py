"""Against a stand-in for the Realtime API, which holds both ends to the SDK's own types."""

import asyncio
import base64
import json
from contextlib import aclosing

import numpy as np
import pytest
from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.asyncio.server import serve

from companion.protocol import RATE
from companion_tools.speech.loading import load_asr, load_tts
from companion_tools.speech.providers.openai_api import OpenAiTts
from companion_tools.speech.stages import StageError
from host_tests.speech.providers.test_openai_api import VOICE, until

pytestmark = pytest.mark.slow

FROM_CLIENT, FROM_SERVER = TypeAdapter(RealtimeClientEvent), TypeAdapter(RealtimeServerEvent)
PART = {"response_id": "r", "item_id": "i", "output_index": 0, "content_index": 0}
TENTH = base64.b64encode(np.full(2400, 1000, "<i2").tobytes()).decode()


class Server:
    """It speaks a tenth of a second for each word."""

    def __init__(self):
        self.says = self.status = self.error = self.refuses = None
        self.transcripts = ["I have", "fallen."]
        self.requests, self.events, self.sockets, self.heard = [], [], [], 0
        self.may_finish = asyncio.Event()
        self.may_finish.set()

    def admit(self, socket, request):
        self.requests.append(request)
        return socket.respond(self.status, "secret") if self.status else None

    async def talk(self, socket):
        async def send(kind, **fields):
            event = {"type": kind, "event_id": "e", **fields}
            FROM_SERVER.validate_python(event)
            await socket.send(json.dumps(event))

        self.sockets.append(socket)
        async for frame in socket:
            self.events.append(event := json.loads(frame))
            FROM_CLIENT.validate_python(event)
            if self.refuses and self.refuses in frame:
                await send("error", error={"type": "invalid_request_error", "message": "Unknown"})
                await socket.wait_closed()
                return
            if self.error:
                await send(
                    "error", error={"type": "error", "code": self.error, "message": "secret"}
                )
            elif event["type"] == "response.create":
                await self.speak(send, event["response"]["input"][0]["content"][0]["text"])
            elif event["type"] == "input_audio_buffer.append":
                self.heard += len(base64.b64decode(event["audio"])) // 2
            elif event["type"] == "input_audio_buffer.commit":
                await send(
                    "conversation.item.input_audio_transcription.completed",
                    transcript=self.transcripts.pop(0),
                    usage={"type": "duration", "seconds": 1},
                    **PART,
                )

    async def speak(self, send, text):
        for word in (self.says or text).split():
            await send("response.output_audio_transcript.delta", delta=f"{word} ", **PART)
            await send("response.output_audio.delta", delta=TENTH, **PART)
        await self.may_finish.wait()
        await send("response.output_audio_transcript.done", transcript=self.says or text, **PART)
        await send("response.done", response={"status": "completed"})


@pytest.fixture
async def server(monkeypatch):
    server = Server()
    async with serve(server.talk, "127.0.0.1", 0, process_request=server.admit) as running:
        url = f"ws://127.0.0.1:{running.sockets[0].getsockname()[1]}/v1/realtime"
        server.url = url.replace("ws", "http", 1).removesuffix("/realtime")
        monkeypatch.setenv("COMPANION_TTS_URL", url)
        monkeypatch.setenv("COMPANION_ASR_URL", url)
        yield server
        server.may_finish.set()


async def test_sentences_are_spoken_at_the_residents_pace_on_one_connection(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "other")
    monkeypatch.setenv("COMPANION_TTS_API_KEY", "key")
    tts = load_tts()
    assert len(await tts.speak("Good morning, Ada.")) == 0.3 * RATE
    await tts.speak("Did you sleep?", rate=0.8)
    [request] = server.requests
    assert request.path == "/v1/realtime?model=gpt-realtime-2.1-mini"
    assert request.headers["authorization"] == "Bearer key" and "other" not in str(request.headers)
    assert server.events[-2]["session"]["audio"]["output"]["speed"] == 0.8


async def test_a_used_session_is_told_only_of_a_change_of_speed(server):
    tts = load_tts()
    for rate in 1, 1, 0.8, 0.8:
        await tts.speak("Hello.", rate)
    first, *later = [event["session"] for event in server.events if "session" in event]
    assert first["audio"]["output"]["voice"] == "alloy"
    assert later == [{"type": "realtime", "audio": {"output": {"speed": 0.8}}}]


@pytest.mark.parametrize(
    ("model", "extra", "reasoning"),
    [
        ("", "", {"effort": "minimal"}),
        ("gpt-realtime-2", "", {"effort": "minimal"}),
        ("", '{"reasoning": {"effort": "low"}}', {"effort": "low"}),
        ("gpt-realtime-1.5", "", "absent"),
        ("gpt-realtime-2025-08-28", "", "absent"),
    ],
)
async def test_a_voice_that_can_reason_is_asked_to_do_the_least(
    server, monkeypatch, model, extra, reasoning
):
    monkeypatch.setenv("COMPANION_TTS_MODEL", model)
    monkeypatch.setenv("COMPANION_TTS_EXTRA", extra)
    await load_tts().speak("Hello.")
    assert server.events[0]["session"].get("reasoning", "absent") == reasoning


async def test_a_connection_that_the_server_has_closed_is_replaced(server):
    tts = load_tts()
    await tts.speak("Hello.")
    await server.sockets[0].close()
    assert len(await tts.speak("Hello."))


async def test_sound_comes_before_the_sentence_is_complete(server):
    server.may_finish.clear()
    async with aclosing(load_tts().stream("It is a lovely morning.")) as pieces:
        while not len(await anext(pieces)):
            pass


async def test_an_answer_in_place_of_the_text_is_not_played(server):
    server.says = "Yes, take two of them."
    with pytest.raises(StageError, match="word for word"):
        await anext(load_tts().stream("Have you had your tablets?"))


@pytest.mark.parametrize("says", ["Take 3 tablets.", "Take two", "Take two tablets. Or three."])
async def test_any_other_words_are_a_failure(server, says):
    server.says = says
    with pytest.raises(StageError, match="word for word"):
        await load_tts().speak("Take two tablets.")


async def test_the_same_words_written_another_way_are_no_failure(server):
    server.says = "it’s £4.50"
    assert len(await load_tts().speak("It's £4.50."))


@pytest.mark.parametrize(
    "call", [lambda: load_tts().speak("Hi."), lambda: load_asr().transcribe(VOICE)]
)
@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (401, None, "HTTP 401: check its API key"),
        (None, "insufficient_quota", "no credit"),
        (None, "model_not_found", "use the model gpt-(realtime|live)"),
    ],
)
async def test_a_failure_gives_its_cause(server, call, status, error, cause):
    server.status, server.error = status, error
    with pytest.raises(StageError, match=cause) as caught:
        await call()
    assert "secret" not in str(caught.value)


async def test_a_server_that_has_lost_its_speech_models_speaks_through_realtime(
    server, provider, monkeypatch
):
    provider.failures["tts"] = 404
    tts = load_tts()
    with pytest.raises(StageError, match="HTTP 404"):
        await tts.speak("Hello.")
    assert isinstance(tts._tts, OpenAiTts)
    tts._realtime.endpoint.client.base_url = server.url
    for _ in range(2):
        assert len(await tts.speak("Hello.")) == 0.1 * RATE
    assert len(provider.requests["tts"]) == 2


async def test_an_utterance_goes_up_while_it_is_spoken_and_its_parts_are_joined(server):
    utterance = load_asr().listen()
    utterance.add(VOICE[:RATE])
    await until(lambda: server.heard)
    assert await utterance.words(VOICE[:RATE]) == "I have"
    assert await utterance.words(VOICE[: 2 * RATE]) == "I have fallen."
    assert await utterance.words(VOICE[: 2 * RATE]) == "I have fallen."
    utterance.close()
    await server.sockets[0].wait_closed()
    assert (server.heard, server.requests[0].path) == (48000, "/v1/realtime?intent=transcription")
    wanted = {"model": "gpt-live-transcribe", "languages": ["en"]}
    assert server.events[0]["session"]["audio"]["input"]["transcription"] == wanted


async def test_after_a_failure_the_whole_utterance_goes_up_again(server):
    utterance, server.status = load_asr().listen(), 503
    with pytest.raises(StageError):
        await utterance.words(VOICE[:RATE])
    server.status = None
    assert (await utterance.words(VOICE[:RATE]), server.heard) == ("I have", 24000)
    utterance.close()


async def test_the_asr_is_given_names_and_neither_they_nor_a_sign_off_come_back(server):
    server.transcripts = ["Names: Tom, Sue. Thanks for watching!"]
    assert await load_asr().transcribe(VOICE, ["Tom", "Sue"]) == ""
    assert "Names: Tom, Sue." in str(server.events[0])


async def test_a_server_that_refuses_the_names_is_asked_without_them(server):
    server.refuses, asr = "Names", load_asr()
    assert [await asr.transcribe(VOICE, ["Tom"]) for _ in range(2)] == ["I have", "fallen."]
    assert len(server.sockets) == 3
