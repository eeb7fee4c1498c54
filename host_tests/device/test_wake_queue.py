"""The order in which one model serves turns and wake candidates."""

import asyncio
from itertools import groupby

import pytest

from companion_tools.device.wake.confirming import confirmed
from companion_tools.speech.embedded.worker import Worker
from companion_tools.speech.lazy import LazyWhisper
from companion_tools.speech.stages import RANK

PHRASES = {"name": ["Hello Robin"], "cry": ["help me"]}


class Model:
    """A sound is its score at a glance, and only the one that is `true` holds the cry."""

    def __init__(self):
        self.worker, self.jobs, self.true = Worker("ASR"), [], None

    async def job(self, *name):
        await self.worker.run(lambda: self.jobs.append(name))

    async def transcribe(self, sound, names=()):
        await self.job("turn", sound)

    async def glance(self, sound, phrases):
        await self.job("glance", sound)
        return sound

    async def score(self, sound, spellings):
        await self.job("score", sound)
        return 0 if sound == self.true and "help me" in spellings else -30

    def scored(self):
        return [sound for (job, sound), _ in groupby(self.jobs) if job == "score"]


@pytest.fixture
def model():
    return Model()


@pytest.fixture(params=["embedded", "beside a provider"])
def scorer(request, model):
    lazy = LazyWhisper(lambda: model)
    lazy.prepare().result()
    return model if request.param == "embedded" else lazy


def offer(scorer, sounds):
    return asyncio.gather(*(confirmed(scorer, sound, "name", PHRASES) for sound in sounds))


@pytest.mark.parametrize("place", [0, 10, 19])
async def test_of_twenty_candidates_the_likeliest_is_scored_first_and_each_in_one_go(
    model, scorer, place
):
    sounds, model.true = list(range(-30, -11)), -9
    sounds.insert(place, model.true)
    assert (await offer(scorer, sounds))[place] == "cry"
    assert model.scored() == sorted(sounds, reverse=True)


async def test_a_candidate_that_looks_true_waits_for_no_glance_at_the_others(model, scorer):
    await offer(scorer, [-20, -2, -15])
    assert model.jobs[:3] == [("glance", -20), ("glance", -2), ("score", -2)]


async def test_a_cry_that_looks_wrong_at_a_glance_is_still_confirmed(model, scorer):
    model.true = -60
    assert await offer(scorer, [-60, -2]) == ["cry", None]


async def test_turns_wait_for_no_more_than_the_job_that_is_running(model, scorer):
    async def turn(name):
        for _ in range(2):
            await scorer.transcribe(name)

    candidates = offer(scorer, [0] * 20)
    while len(model.jobs) < 5:
        await asyncio.sleep(0)
    before = len(model.jobs)
    await asyncio.gather(turn("Ada"), turn("Tom"), candidates)
    first = model.jobs.index(("turn", "Ada"))
    assert first <= before + 1
    assert model.jobs[first : first + 4] == [("turn", "Ada"), ("turn", "Tom")] * 2


async def test_the_turn_that_a_candidate_opens_has_a_turns_rank(scorer):
    await confirmed(scorer, -9, "name", PHRASES)
    assert RANK.get() == 0
