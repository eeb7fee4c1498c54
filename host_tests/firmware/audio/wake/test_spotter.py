"""When the firmware's networks run, and what it takes to make a candidate."""

from array import array

import pytest

from companion.audio.wake import wake_model
from companion.audio.wake.spotter import (
    FORGET_WRONG_MS,
    MANY_WRONG,
    PRE_ROLL_MS,
    PhraseDetector,
    Spotter,
)
from host_tests.firmware.audio.wake.models import steady

FEATURES = array("i", [2000] * wake_model.FEATURES)
VOICE, QUIET = 255, 0


def hear(spotter, score, frames, now=0, sure=False):
    """The ways of the candidates that these frames make."""
    return [way for _ in range(frames) if (way := spotter.hear(now, FEATURES, score, sure))]


def test_the_networks_run_only_around_a_voice_and_never_two_in_one_frame(monkeypatch):
    ran, spotter = [], Spotter({"name": steady(-1), "cry": steady(-1)})
    monkeypatch.setattr(PhraseDetector, "hear", lambda detector, _: ran.append(detector.way) or -1)
    hear(spotter, QUIET, 100)
    assert ran == []
    hear(spotter, VOICE, 20)
    assert ran == ["name", "cry"] * 10
    hear(spotter, QUIET, 500)
    assert 20 < len(ran) < 60


def test_only_the_ways_that_are_on_make_candidates():
    spotter = Spotter({"name": steady(1), "cry": steady(1, "help me")})
    spotter.listen_for(["tap", "cry"])
    assert set(hear(spotter, VOICE, 40)) == {"cry"}
    assert spotter.phrases() == {"cry": ["help me"]}
    spotter.listen_for(["tap"])
    assert (spotter.on, hear(spotter, VOICE, 40)) == (False, [])


def test_the_pre_roll_begins_just_before_the_voice_and_has_a_limit():
    spotter = Spotter({"name": steady(-1)})
    for voice_frames, expected_ms in (50, 1400), (500, PRE_ROLL_MS):
        spotter.detectors[0].model.threshold = 0
        hear(spotter, QUIET, 200)
        hear(spotter, VOICE, voice_frames)
        spotter.detectors[0].model.threshold = -2000
        assert hear(spotter, VOICE, 2) == ["name"]
        assert spotter.pre_roll_ms == pytest.approx(expected_ms, abs=40)


def test_the_pre_roll_never_reaches_back_past_frames_that_were_not_listened_to():
    spotter = Spotter({"name": steady(1)})
    hear(spotter, QUIET, 200)
    spotter.resume()
    frames = next(count for count in range(1, 40) if hear(spotter, VOICE, 1))
    assert spotter.pre_roll_ms == frames * 20


def test_a_run_of_wrong_candidates_makes_the_name_harder_for_a_while_and_never_the_cry():
    spotter = Spotter({"name": steady(0.25), "cry": steady(0.25)})
    spotter.listen_for(["name"])
    for _ in range(MANY_WRONG):
        assert hear(spotter, VOICE, 20)
        spotter.judged(0, right=False)
    assert not hear(spotter, VOICE, 20, now=FORGET_WRONG_MS)
    for _ in range(1000):
        spotter.judged(0, right=False)
    spotter.listen_for(["cry"])
    assert hear(spotter, VOICE, 20)
    spotter.listen_for(["name"])
    assert hear(spotter, VOICE, 20, now=FORGET_WRONG_MS + 1)


def test_a_sure_name_gets_through_any_run_and_ends_it():
    spotter = Spotter({"name": steady(2.25)})
    for _ in range(1000):
        spotter.judged(0, right=False)
    assert hear(spotter, VOICE, 20)
    spotter.judged(0, right=True)
    spotter.detectors[0].model.sure = 9000
    spotter.detectors[0].model.threshold = 2200
    assert hear(spotter, VOICE, 20)


GOOD = steady(1).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a wake model"),
        (b"RIFF\xff\xfe" * 500, "not a wake model"),
        (b"[" * 900, "not a wake model"),
        (GOOD[:-1], "cut short"),
        (GOOD.replace(b"\n", b"\r\n"), "damaged"),
        (GOOD.replace(b'"format": 1', b'"format": 2'), "format"),
        (GOOD.replace(b'["Hello Robin"]', b"[]"), "damaged"),
        (GOOD.replace(b'"threshold": 0', b'"threshold": "0"'), "damaged"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_model_is_refused_with_the_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        wake_model.parse(data)
