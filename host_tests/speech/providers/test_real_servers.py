"""Other people's servers, started here on the embedded models."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
from typer.testing import CliRunner

from companion_tools import model_cache
from companion_tools.cli.provider import group
from companion_tools.speech.embedded.convert import whisper
from companion_tools.speech.embedded.llm import gguf_file
from companion_tools.speech.embedded.tts import DEFAULT_VOICE, voice_file
from companion_tools.speech.loading import load_asr, load_llm, load_tts
from companion_tools.speech.stages import CutShort, StageError

pytestmark = [pytest.mark.servers, pytest.mark.models]


@contextmanager
def running(*command, ready=lambda port: True):
    """PORT in the command stands for a free one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(word).replace("PORT", str(port)) for word in command]
    with subprocess.Popen(words, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as process:
        try:
            deadline = time.monotonic() + 120
            while not (listens(port) and ready(port)):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield port
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def wyoming_urls(tmp_path_factory):
    voices = voice_file(DEFAULT_VOICE).parent
    model = model_cache.prepared("openai/whisper-base", whisper.FILES, whisper.convert)
    where = "--uri", "tcp://127.0.0.1:PORT", "--download-dir", tmp_path_factory.mktemp("wyoming")
    piper = "wyoming_piper", "--voice", DEFAULT_VOICE, "--data-dir", voices
    asr = "wyoming_faster_whisper", "--model", model, "--data-dir", model, "--compute-type", "int8"
    with (
        running(sys.executable, "-m", *piper, *where) as tts_port,
        running(sys.executable, "-m", *asr, "--stt-library", "faster-whisper", *where) as asr_port,
    ):
        yield {"TTS": f"tcp://127.0.0.1:{tts_port}", "ASR": f"tcp://127.0.0.1:{asr_port}"}


@pytest.fixture
def wyoming(wyoming_urls, monkeypatch):
    for stage, url in wyoming_urls.items():
        monkeypatch.setenv(f"COMPANION_{stage}_URL", url)


@pytest.fixture
def llama(monkeypatch):
    def loaded(port):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    model = gguf_file("HuggingFaceTB/SmolLM2-360M-Instruct")
    options = "--host", "127.0.0.1", "--port", "PORT", "--threads", "1", "--temp", "0"
    with running("llama-server", "-m", model, "--api-key", "key", *options, ready=loaded) as port:
        monkeypatch.setenv("COMPANION_LLM_URL", f"http://127.0.0.1:{port}/v1")
        monkeypatch.setenv("COMPANION_LLM_API_KEY", "key")
        yield


async def test_what_piper_says_slowly_is_longer_and_whisper_still_hears_it(wyoming):
    text, tts = "Good morning, the weather is lovely today.", load_tts()
    usual, slow = await tts.speak(text), await tts.speak(text, 0.6)
    assert len(slow) > 1.3 * len(usual)
    assert "weather" in await load_asr().transcribe(slow)


@pytest.mark.llama
def test_provider_check_passes_on_all_three(wyoming, llama, monkeypatch):
    monkeypatch.setenv("COMPANION_TAKEOVER", "off")
    result = CliRunner().invoke(group, [])
    assert (result.exit_code, result.output.count(" ok ")) == (0, 4), result.output


@pytest.mark.llama
async def test_llama_marks_an_answer_that_it_cut_short_and_refuses_a_wrong_key(llama, monkeypatch):
    story = [{"role": "user", "content": "Tell me a long story."}]
    *words, last = [piece async for piece in load_llm().stream(story, max_tokens=5)]
    assert words and isinstance(last, CutShort)
    monkeypatch.setenv("COMPANION_LLM_API_KEY", "wrong")
    with pytest.raises(StageError, match="HTTP 401: check its API key"):
        await anext(load_llm().stream(story, max_tokens=5))
