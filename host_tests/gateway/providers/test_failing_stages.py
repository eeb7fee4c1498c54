"""What residents, operators and staff notice when a stage is slow or failing."""

import asyncio

import httpx
import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools.language.en import lines
from companion_tools.speech.stages import RateLimitedError, RefusedError, StageError, StreamingTts
from host_tests.gateway.rig import SAMPLES_PER_CHAR, SPEECH, Asr, Tts, until

pytestmark = pytest.mark.slow

REPLY = "Here is something."


class HalfSentence(StreamingTts):
    """One second of each sentence, and then nothing more until it is told to break off."""

    broken = False

    async def stream(self, text, rate=1.0):
        yield np.full(RATE, 1000, np.int16)
        while not self.broken:
            await asyncio.sleep(0.005)
        raise StageError("broke off")


class Raising:
    def __init__(self, error):
        self.error, self.calls = error, 0

    async def stream(self, messages, **options):
        self.calls += 1
        raise self.error
        yield


def health(rig):
    return httpx.get(f"http://127.0.0.1:{rig.gateway.port}/healthz", trust_env=False)


async def test_sound_reaches_the_unit_before_its_sentence_is_complete(rig):
    rig.tts = HalfSentence()
    unit = await rig.tap()
    await unit.commit()
    assert (await unit.expect("caption"))["text"] == REPLY
    await unit.expect("audio")


async def test_a_sentence_that_breaks_off_is_said_again_whole_by_the_fallback(rig):
    rig.tts, rig.fallback_tts = HalfSentence(), Tts(None)
    rig.tts.broken = True
    answer = await rig.say(await rig.tap(), "Hello.")
    assert (answer.last["type"], len(answer.audio)) == ("end", RATE + len(REPLY) * SAMPLES_PER_CHAR)


@pytest.mark.parametrize("trouble", ["failing", "held"])
async def test_fallbacks_carry_the_conversation_and_the_next_turn_does_not_wait(rig, trouble):
    rig.fallback_asr, rig.fallback_tts = Asr("The roses are out."), Tts(None)
    for stage in rig.asr, rig.tts:
        setattr(stage, trouble, True)
    rig.start(fallback_after_s=0.5, fallback_voice_after_s=0.5)
    unit = await rig.tap()
    for _ in range(2):
        answer = await rig.say(unit, "")
        assert (answer.heard, answer.said) == ("The roses are out.", REPLY)
    assert (len(rig.asr.calls), len(rig.tts.calls)) == (1, 1)


async def test_a_refusal_gets_kind_words_and_is_no_fault_of_the_llm(rig):
    rig.llm = Raising(RefusedError("refused"))
    unit = await rig.tap()
    for _ in range(3):
        await unit.commit()
        assert (await unit.answer()).said == lines.REFUSED
    assert health(rig).json() == {"database": "ok"}


async def test_drafts_pause_after_a_rate_limit(rig):
    rig.llm = Raising(RateLimitedError("rate limited", 60))
    unit = await rig.tap()
    await unit.commit()
    assert (await unit.answer()).said == lines.NO_ANSWER
    unit.next_turn()
    await unit.send_audio(SPEECH)
    await unit.send("pause", turn=unit.turn, pause=1)
    await unit.sync()
    await unit.sync()
    assert (len(rig.asr.calls), rig.llm.calls) == (1, 1)


async def test_with_nobody_talking_a_failing_stage_is_found_told_once_and_seen_to_mend(rig, inbox):
    rig.llm.failing = True
    rig.start(checks=True, recheck_s=0.01, recheck_failing_s=0.05)
    rig.add_contact(inbox, "Office", staff=True)
    await until(lambda: inbox.messages)
    assert (health(rig).status_code, health(rig).json()["llm"]) == (200, "failing")
    assert "The LLM keeps failing" in rig.gateway.gateway.services.provider_monitor.warnings()[0]
    calls = len(rig.llm.calls)
    await until(lambda: len(rig.llm.calls) > calls + 2)
    assert [message["title"] for message in inbox.messages] == ["Companion's LLM stopped working"]
    rig.llm.failing = False
    await until(lambda: health(rig).json() == {"database": "ok"})
