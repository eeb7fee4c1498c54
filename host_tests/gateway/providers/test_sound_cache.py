import asyncio

import pytest

from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers import sound_cache
from companion_tools.gateway.providers.failover import Failover
from companion_tools.language.en.lines import CALLED, THANK_YOU, WELCOME
from companion_tools.speech.stages import RANK, Stages
from host_tests.gateway.rig import SAMPLES_PER_CHAR, Tts, until


@pytest.fixture
def provider():
    return Tts(None)


@pytest.fixture
def failover(provider):
    return Failover(Stages(None, None, provider, fallback_tts=Tts(None)), None, Limits())


async def test_only_fixed_lines_are_kept_and_each_for_its_own_rate(provider, failover):
    hers = "I will remind you to ring the bank."
    for text, rate in [(THANK_YOU, 1), (hers, 1), (THANK_YOU, 0.85)] * 2:
        assert len(await failover.stages.tts.speak(text, rate)) == len(text) * SAMPLES_PER_CHAR
    assert provider.calls == [THANK_YOU, hers, THANK_YOU, hers]


async def test_a_plans_words_are_voiced_ahead_once_unless_they_name_her(provider, failover):
    for _ in range(2):
        failover.voice_ahead(["Hello, {name}. Shall we begin?"], 1)
        await asyncio.sleep(0.01)
    await failover.stages.tts.speak("Shall we begin?")
    assert provider.calls == ["Shall we begin?"]


async def test_the_fallbacks_voice_is_not_kept(provider):
    stages = Stages(None, None, provider, fallback_tts=Tts(None))
    tts = Failover(stages, None, Limits(fallback_for_s=0)).stages.tts
    provider.failing = True
    await tts.speak(THANK_YOU)
    provider.failing = False
    await tts.speak(THANK_YOU)
    assert provider.returned == 1


async def test_a_kept_line_does_not_hide_a_failing_tts(provider, failover):
    await failover.stages.tts.speak(THANK_YOU)
    provider.failing = True
    failover.voice_ahead([CALLED], 1)
    await until(failover.suspects)
    await failover.stages.tts.speak(THANK_YOU)
    assert failover.suspects() == {"tts"}


async def test_the_line_least_lately_used_makes_room(provider, failover, monkeypatch):
    monkeypatch.setattr(sound_cache, "MAX_SAMPLES", 27 * SAMPLES_PER_CHAR)
    for text in THANK_YOU, WELCOME, THANK_YOU, "Hello.", THANK_YOU, WELCOME:
        await failover.stages.tts.speak(text)
    assert provider.calls == [THANK_YOU, WELCOME, "Hello.", WELCOME]


async def test_a_reply_outranks_what_is_voiced_ahead(provider, failover):
    ranks = {}

    async def call(text):
        ranks[text] = RANK.get()

    provider.call = call
    failover.voice_ahead([WELCOME], 1)
    await failover.stages.tts.speak(THANK_YOU)
    await until(lambda: WELCOME in ranks)
    assert ranks[THANK_YOU] < ranks[WELCOME]
