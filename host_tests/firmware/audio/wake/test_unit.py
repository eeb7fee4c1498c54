"""What a virtual unit does about a candidate."""

import contextlib

import numpy as np
import pytest

from companion_tools.audio import from_mulaw
from companion_tools.device.traces.replay import replay
from host_tests.firmware import scripted_gateway
from host_tests.firmware.audio.wake.models import steady
from host_tests.firmware.scripted_gateway import HELP, PER_MS, WORDS

pytestmark = pytest.mark.micropython


@contextlib.contextmanager
def listening(name=-1, cry=-1, **settings):
    """With networks that give any voice these log odds."""
    settings = {"wake": ["tap", "name", "cry"]} | settings
    options = {"runtime": "micropython", "parameters": {"quick_first_join": True}}
    with scripted_gateway.room(settings, online=False, **options) as room:
        (room.unit.flash / "name.wake").write_bytes(steady(name, "Hello Jasper").encode())
        (room.unit.flash / "companion/audio/wake/help.wake").write_bytes(
            steady(cry, "help").encode()
        )
        room.unit.wait_online()
        room.unit.run(2000)
        yield room
        assert replay(room.unit.trace()).differences == []


def test_talk_that_is_no_candidate_sends_nothing():
    with listening() as room:
        room.unit.play(WORDS)
        room.unit.run(1000)
        assert (room.reasons(), room.gateway.audio) == ([], {})
        assert "Hello Jasper" in room.showing()


@pytest.mark.parametrize("way", ["name", "cry"])
def test_a_candidate_is_sent_whole_from_before_its_first_word_once_the_ring_is_blue(way):
    with listening(**{way: 1}) as room:
        room.unit.play(WORDS)
        turn, opened = room.wait("commit")["turn"], room.wait("open")
        assert (opened["reason"], opened["turn"]) == (way, turn)
        assert opened["phrases"] == {"name": ["Hello Jasper"], "cry": ["help"]}
        assert room.reasons() == [way, "vad_end"]
        assert room.transitions()[0]["ts"] <= room.gateway.audio_times[0]
        sent = from_mulaw(room.gateway.audio[turn]).astype(float)
        start = np.correlate(sent, WORDS.astype(float)).argmax()
        assert 100 < start / PER_MS < opened["pre_roll_ms"]
        assert np.corrcoef(sent[start:][: len(WORDS)], WORDS)[0, 1] > 0.95


@pytest.mark.parametrize("state", ["LISTENING", "PROCESSING"])
def test_a_wrong_candidate_goes_back_to_idle_without_a_sound(state):
    with listening(name=1) as room:
        room.unit.play(WORDS)
        room.unit.wait_for(state)
        room.gateway.send("called", turn=room.wait("open")["turn"], right=False)
        assert room.wait("close")["reason"] == "uncalled"
        room.unit.run(3000)
        assert (room.unit.state, room.seen("speaker")) == ("IDLE", [])


@pytest.mark.parametrize("way", ["name", "cry"])
def test_a_link_that_is_lost_before_the_verdict_is_explained(way):
    with listening(**{way: 1}) as room:
        room.unit.play(WORDS)
        room.unit.network(False)
        room.unit.wait_for("SPEAKING")
        assert room.reasons() == [way, "vad_end", "link_lost", "notice"]
        room.unit.wait_for("IDLE")
        assert "can't" in room.text() and "phone" in room.text()


def test_a_cry_that_is_sent_again_is_a_candidate_again():
    with listening(cry=1) as room:
        room.unit.play(WORDS)
        room.gateway.hang_up()
        room.wait("commit")
        first, second = room.gateway.got("open")
        assert all(first[name] == second[name] for name in first if name != "at_ms")


@pytest.mark.parametrize("settings", [{"muted": True}, {"wake": ["tap", "hand"]}])
def test_mute_turns_both_off_and_so_do_the_ways_of_an_existing_unit(settings):
    with listening(name=3, cry=3, **settings) as room:
        room.unit.play(WORDS)
        assert (room.reasons(), room.gateway.audio) == ([], {})


@pytest.mark.parametrize("way", ["name", "cry"])
@pytest.mark.parametrize("log_odds", [1, 3])
def test_offline_only_a_sure_phrase_gets_the_advice_and_a_help_control_that_is_queued(
    way, log_odds
):
    with listening(**{way: log_odds}, help_control=False) as room:
        room.unit.network(False)
        room.unit.wait_until(lambda: not room.unit.online, 120_000)
        room.unit.play(WORDS)
        if log_odds < 2:
            assert room.reasons() == [] and "help" not in room.showing().lower()
            return
        assert room.reasons() == ["notice"]
        room.unit.wait_for("IDLE")
        assert "phone" in room.text()
        room.unit.run(300)
        room.unit.tap(*HELP)
        room.unit.network(True)
        room.unit.wait_until(lambda: room.gateway.got("help"), 120_000)
        assert room.gateway.audio == {}


def test_offline_its_name_is_never_answered_with_the_news_of_an_earlier_call():
    with listening(name=3) as room:
        room.gateway.send("display", title="", choices=[], help="told", news="I have told Sue")
        room.unit.run(300)
        room.unit.network(False)
        room.unit.wait_until(lambda: not room.unit.online, 120_000)
        room.unit.play(WORDS)
        room.unit.wait_for("IDLE")
        assert "connect just" in room.text() and "someone" not in room.text()


def test_a_damaged_chosen_name_leaves_the_shipped_one():
    with listening() as room:
        (room.unit.flash / "name.wake").write_bytes(steady(1).encode()[:-9])
        room.unit.power_cycle()
        room.wait("hello", 2)
        assert room.unit.status()["listens_for"]["name"] == ["Hello Robin"]


@pytest.mark.parametrize("noticed", [True, False], ids=["offline", "lost with the cry"])
def test_a_cry_is_never_answered_with_the_news_of_an_earlier_call(noticed):
    with listening(cry=3) as room:
        room.gateway.send("display", title="", choices=[], help="told", news="I have told Sue")
        room.unit.run(300)
        if not noticed:
            room.unit.play(WORDS)
        room.unit.network(False)
        room.unit.wait_until(lambda: not room.unit.online, 120_000)
        if noticed:
            room.unit.play(WORDS)
        room.unit.wait_until(lambda: "notice" in room.reasons(), 120_000)
        room.unit.wait_for("IDLE")
        assert ("could not reach" if noticed else "cannot tell") in room.text()
        assert "told someone" not in room.text()
        if noticed:
            room.unit.network(True)
            room.unit.wait_until(lambda: room.gateway.got("help"), 120_000)
