"""`companion wake` with the real models, and its training."""

import asyncio
import functools
import json

import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools.audio import write_wav
from companion_tools.device.wake import model_file
from companion_tools.device.wake.training import recipe
from companion_tools.errors import UserError
from companion_tools.speech import loading
from host_tests.cli.command import invoke
from host_tests.firmware.audio.vad.sounds import in_room
from host_tests.firmware.audio.wake.models import steady
from host_tests.firmware.scripted_gateway import SENTENCE

load_embedded_tts = functools.cache(loading.load_embedded_tts)
load_scorer = functools.cache(loading.load_scorer)


@pytest.fixture(autouse=True)
def whisper_loads_once(monkeypatch):
    monkeypatch.setattr(loading, "load_scorer", load_scorer)


def wake(*arguments):
    return invoke("wake", *arguments).output


def spoken(folder, text, peak=8000, noise=30):
    path = folder / f"{text} {peak} {noise}.wav"
    write_wav(path, in_room(asyncio.run(load_embedded_tts().speak(text)) / 4, peak, noise))
    return path


@pytest.mark.models
@pytest.mark.micropython
def test_the_shipped_phrases_wake_and_other_words_send_nothing(tmp_path):
    texts = "Hello Robin, what day is it?", "Help me!", "The kettle has just boiled."
    paths = [spoken(tmp_path, text) for text in texts]
    name, cry, other = map(json.loads, wake("--json", *paths).splitlines())
    assert (name["file"], len(name["wakes"]), len(cry["wakes"])) == (str(paths[0]), 1, 1)
    assert (other["candidates"], other["wakes"]) == ([], [])
    assert "(help me or help, help)" in wake(paths[1])


@pytest.mark.models
@pytest.mark.micropython
@pytest.mark.parametrize("text", ["Hello Robin, what day is it?", "Help me, I have fallen!"])
def test_a_phrase_that_runs_straight_on_wakes_from_near_and_far(tmp_path, text):
    paths = [spoken(tmp_path, text, *room) for room in [(32000, 3), (32000, 30), (2000, 10)]]
    assert all(json.loads(line)["wakes"] for line in wake("--json", *paths).splitlines())


@pytest.mark.models
@pytest.mark.micropython
def test_the_gateway_turns_down_what_a_poor_model_lets_through(tmp_path):
    (tmp_path / "eager.wake").write_bytes(steady(1).encode())
    write_wav(tmp_path / "other.wav", in_room(SENTENCE[: 2 * RATE] / 2))
    found = json.loads(wake("--json", "--model", tmp_path / "eager.wake", tmp_path / "other.wav"))
    assert found["candidates"] and not found["wakes"]


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("Hello Jasper")
    with pytest.raises(UserError, match=r"notes\.txt: it is not a wake model"):
        wake("--model", tmp_path / "notes.txt", "any.wav")


def test_training_says_at_once_that_there_is_too_little_speech_and_leaves_no_file(tmp_path):
    with pytest.raises(UserError, match="0 minutes of speech"):
        wake("train", "Hello Jasper", "--corpus", tmp_path, "--out", tmp_path / "jasper.wake")
    assert not (tmp_path / "jasper.wake").exists()


@pytest.mark.models
def test_the_whole_recipe_runs_in_miniature(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe.corpus, "_LEAST_MINUTES", 1)
    (tmp_path / "reading").mkdir()
    for number in range(5):
        write_wav(tmp_path / f"reading/{number}.wav", np.resize(SENTENCE, 20 * RATE))
    model = recipe.train(["Hello Jasper"], tmp_path, size=0.003)
    (tmp_path / "jasper.wake").write_bytes(model.encode())
    assert model_file.read(tmp_path / "jasper.wake").phrases == ["Hello Jasper"]
