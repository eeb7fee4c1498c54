import contextlib
import functools
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from companion_tools import audio, model_cache
from companion_tools.language import embedding, understanding
from companion_tools.speech.embedded import tts
from companion_tools.speech.embedded.convert import whisper
from host_tests.chromium import launched
from host_tests.fake_openai import FakeOpenAI
from host_tests.inbox import inbox  # noqa: F401
from host_tests.sim.rehearsal.browser import PATIENCE_MS, SPEECH


@functools.cache
def fetch_models():
    """Or on a new machine the command would print its downloads."""
    model_cache.prepared("openai/whisper-base", whisper.FILES, whisper.convert)
    tts.voice_file(tts.DEFAULT_VOICE)
    understanding.load()
    embedding.load()


@contextlib.contextmanager
def talking(environment, *options):
    """The real command, which must end cleanly at Ctrl-C."""
    fetch_models()
    companion = [sys.executable, "-P", Path(__file__).with_name("hurried.py")]
    command = [*companion, "talk", "--port=0", "--no-browser"]
    with subprocess.Popen(
        [*command, *options],
        env={k: v for k, v in os.environ.items() if "COMPANION_" not in k} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            process.stdout.readline()
            announced = process.stdout.readline()
            assert announced.startswith("The unit is at http://127.0.0.1:"), announced
            yield announced.split()[4]
        finally:
            os.killpg(process.pid, signal.SIGINT)
            printed, _ = process.communicate(timeout=120)
        unexpected = [line for line in printed.splitlines() if '"level": "warning"' not in line]
        assert (process.returncode, unexpected) == (0, []), printed


@pytest.fixture(scope="module")
def talk():
    with FakeOpenAI() as provider, talking(provider.environment) as url:
        yield SimpleNamespace(url=url, provider=provider)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    wav = tmp_path_factory.mktemp("talk") / "microphone.wav"  # Chromium repeats it
    audio.write_wav(wav, np.concatenate([SPEECH // 2, np.zeros(16 * 3000, np.int16)]))
    expect.set_options(timeout=PATIENCE_MS)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={wav}"]
    flags += ["--autoplay-policy=document-user-activation-required"]  # as on a desktop
    with launched(*flags) as browser:
        yield browser
