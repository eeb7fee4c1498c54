import asyncio
import json
import os
import re
import subprocess
import sys
import threading

import numpy as np
import pytest

from companion.english import NOTICES
from companion.protocol import RATE
from companion_tools import audio, model_cache, paths
from companion_tools.device.wake.confirming import LEAST_SCORE, confirmed, spellings
from companion_tools.speech.embedded.convert import smollm
from companion_tools.speech.embedded.worker import Worker
from companion_tools.speech.loading import DEFAULT_LLM, load_asr, load_tts
from companion_tools.speech.stages import StageError

models = pytest.mark.models


@pytest.fixture(scope="module")
def loaded():
    return {}


# These load within a test, where the developer's own providers are out of the environment.
@pytest.fixture
def asr(loaded):
    return loaded.get("asr") or loaded.setdefault("asr", load_asr())


@pytest.fixture
def tts(loaded):
    return loaded.get("tts") or loaded.setdefault("tts", load_tts())


def words(text):
    return re.findall(r"[a-z']+", text.lower())


def clip(name):
    return audio.from_mulaw((paths.FIRMWARE / f"companion/clips/{name}.ulaw").read_bytes())


SHORT_NOTICES = [name for name in NOTICES if name.startswith("mic_")]


@models
@pytest.mark.parametrize("name", SHORT_NOTICES)
async def test_a_short_stored_notice_says_its_text(asr, name):
    assert words(await asr.transcribe(clip(name))) == words(NOTICES[name])


@models
async def test_a_door_slam_says_nothing_but_a_soft_thank_you_counts(asr, tts):
    slam = np.random.default_rng(0).normal(0, 7000, RATE) * np.exp(-np.arange(RATE) / 1500)
    assert await asr.transcribe(slam.astype(np.int16)) == ""
    assert words(await asr.transcribe(await tts.speak("Thank you.") // 30)) == ["thank", "you"]


@models
async def test_the_other_notices_say_theirs_in_an_utterance_longer_than_whispers_window(asr):
    pause = np.zeros(5 * RATE, np.int16)
    notices = {name: text for name, text in NOTICES.items() if name not in SHORT_NOTICES}
    story = np.concatenate([part for name in notices for part in (clip(name), pause)])
    assert len(story) > 35 * RATE
    assert words(await asr.transcribe(story)) == words(" ".join(notices.values()))


@models
async def test_a_lower_rate_is_slower(tts):
    usual, slow = [len(await tts.speak("Good morning, Ada.", rate)) for rate in (1, 0.7)]
    assert slow / usual == pytest.approx(1 / 0.7, rel=0.15)


ASKING_THE_LLM = """
import asyncio
from companion_tools.speech.loading import load_stages

async def ask(llm):
    story = llm.stream([{"role": "user", "content": "Tell a long story."}], max_tokens=3000)
    await anext(story)
    await story.aclose()
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    schema["additionalProperties"] = False
    question = [{"role": "user", "content": "What is the capital of France?"}]
    return "".join([piece async for piece in llm.stream(question, max_tokens=30, schema=schema)])

stages = load_stages()
print(asyncio.run(ask(stages.llm)))
"""


@models
def test_cached_models_load_offline_in_silence_and_the_llm_keeps_to_a_schema_after_a_cancel(
    asr, tts
):
    model_cache.prepared(DEFAULT_LLM, smollm.FILES, smollm.convert)
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", ASKING_THE_LLM], env=offline, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Paris" in json.loads(done.stdout)["city"]


async def test_a_cancel_stops_the_running_job_and_drops_the_waiting_one():
    worker, started, stopped, ran = Worker("ASR"), threading.Event(), threading.Event(), []
    running = asyncio.create_task(worker.run(lambda: started.set() or stopped.wait(), stopped.set))
    waiting = asyncio.create_task(worker.run(lambda: ran.append("waiting")))
    await asyncio.to_thread(started.wait)
    for task in (waiting, running):
        task.cancel()
        await asyncio.wait([task])
    await worker.run(lambda: ran.append("next"))
    assert ran == ["next"]


async def test_a_models_error_quotes_nobody():
    with pytest.raises(StageError, match=r"^the embedded TTS raised ValueError$"):
        await Worker("TTS").run(lambda: int("My hip aches."))


@models
async def test_names_are_spelt_as_given_and_are_not_heard_in_a_noise(asr, tts):
    names = ["Shona", "Dafydd", "Marjory"]
    said = await tts.speak("Please tell Marjorie that I am fine.")
    assert "marjory" not in words(await asr.transcribe(said))
    assert "marjory" in words(await asr.transcribe(said, names))
    hiss = np.random.default_rng(0).normal(0, 900, RATE).astype(np.int16)
    assert [await asr.transcribe(sound, names) for sound in (hiss, hiss * 0)] == ["", ""]


@models
@pytest.mark.parametrize(("name", "way"), [("Robin", "name"), ("Robbie", None), ("Robert", None)])
async def test_a_name_that_is_only_like_its_own_does_not_wake_it(asr, tts, name, way):
    take = np.pad(await tts.speak(f"Hello {name}."), RATE // 4)
    assert await confirmed(asr, take, "name", {"name": ["Hello Robin"]}) == way


@models
async def test_a_glance_favours_the_phrase_and_is_spared_when_no_candidate_waits(asr, tts):
    true, wrong = [await tts.speak(text) for text in ("Hello Robin.", "Hold the ribbon.")]
    assert await asr.glance(wrong, ["Hello Robin"]) == 0
    waiting = asyncio.create_task(confirmed(asr, true // 2, "name", {"name": ["Hello Robin"]}))
    await asyncio.sleep(0)
    guesses = await asyncio.gather(*(asr.glance(one, ["Hello Robin"]) for one in (true, wrong)))
    assert guesses[1] < LEAST_SCORE < guesses[0] < 0
    assert await waiting == "name"


@models
@pytest.mark.parametrize("text", ["Help me!", "It is raining. Help me!", "Help him up."])
async def test_sparing_the_spellings_that_are_ruled_out_keeps_the_score(
    asr, tts, monkeypatch, text
):
    take, cries = await tts.speak(text), spellings(["help me", "help, help"])
    spared = await asr.score(take, cries)
    monkeypatch.setattr("companion_tools.speech.embedded.asr._Decoded.rules_out", lambda *_: False)
    whole = await asr.score(take, cries)
    assert max(spared, LEAST_SCORE) == pytest.approx(max(whole, LEAST_SCORE), abs=0.05)


@models
async def test_other_talk_rules_a_phrase_out_with_no_further_pass(asr, tts, monkeypatch):
    monkeypatch.setattr(asr, "_forced", None)
    take = await tts.speak("The train leaves at six.")
    assert await confirmed(asr, take, "cry", {"cry": ["help me"], "name": ["Hello Robin"]}) is None
