"""A far quieter voice does not hold the turn, and a resident who trails off is heard out."""

import numpy as np
import pytest

from companion_tools.device.traces.replay import replay
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import PER_MS, SENTENCE, WORDS
from lab.bench import television

pytestmark = pytest.mark.micropython

CALL = SENTENCE[: 2200 * PER_MS]


def talk(seconds, db):
    return (np.resize(WORDS, seconds * 1000 * PER_MS) * 10 ** (db / 20)).astype(np.int16)


def turn_with(sound, patience_ms=2000, wake="tap"):
    """The milliseconds from its start to the commit, and the row that ended it."""
    settings = {"patience_ms": patience_ms, "wake": [wake]}
    with scripted_gateway.room(settings, runtime="micropython") as room:
        if wake == "tap":
            room.unit.tap()
        room.unit.run(500)
        began = room.unit.now
        room.unit.play(sound, wait=False)
        commit = room.wait("commit")
        room.unit.run(500)
        assert replay(room.unit.trace()).differences == []
        assert room.unit.status()["cut_off"] == 0
        return commit["at_ms"] - began, room.reasons()[-1]


@pytest.mark.parametrize("wake", ["tap", "voice"])
@pytest.mark.parametrize("call_at_ms", [0, 5000])
def test_a_call_with_talk_20_db_quieter_behind_it_ends_the_turn(call_at_ms, wake):
    sound = talk(30, -20)
    sound[call_at_ms * PER_MS :][: len(CALL)] += CALL // 10 * 9
    ended_ms, reason = turn_with(sound, wake=wake)
    assert 2200 < ended_ms - call_at_ms < 8000 and reason == "far_voice"


@pytest.mark.parametrize(("db", "seconds"), [(-8, 12), (-20, 4)])
def test_a_resident_who_trails_off_is_heard_out(db, seconds):
    sound = np.concatenate([CALL, talk(seconds, db)])
    ended_ms, reason = turn_with(sound)
    assert ended_ms > len(sound) / PER_MS + 1700 and reason == "vad_end"


def test_a_long_pause_does_not_count_against_a_soft_ending():
    sound = np.concatenate([CALL, np.zeros(4500 * PER_MS, np.int16), talk(3, -20)])
    ended_ms, reason = turn_with(sound, patience_ms=5000)
    assert ended_ms > len(sound) / PER_MS + 4700 and reason == "vad_end"


def test_a_loud_turn_is_not_held_against_the_next_one(room):
    room.ask(CALL)
    room.unit.play(talk(12, -20), wait=False)
    room.unit.tap()
    began = room.unit.now
    assert room.wait("commit", 2)["at_ms"] - began > 11_000


@pytest.mark.corpus
def test_real_talk_does_not_hold_the_turn_nor_is_real_trailing_off_cut(corpus):
    scenes = television.Scenes(corpus, held_out=True)
    before, after = television.waits([scenes.call(n, "talk behind", -20) for n in range(9)])
    assert np.median(after) < 6 < 10 < np.median(before)
    _, after = television.waits([scenes.trailing(n, -10, 4) for n in range(9)])
    assert after.min() >= 0
