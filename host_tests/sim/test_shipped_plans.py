"""The shipped plans that branch, by voice, through the firmware and the embedded ASR and TTS."""

import time
from itertools import pairwise

import pytest
from sqlalchemy import select

from companion.protocol import RATE
from companion_tools.plans.files import shipped_plans
from companion_tools.sim.board import record
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.voice import synthesize
from companion_tools.speech.loading import load_stages
from companion_tools.store.models import Answer, Call

pytestmark = [pytest.mark.slow, pytest.mark.models, pytest.mark.micropython]

SILENCE = ""
CONVERSATIONS = {
    "loneliness": (
        [
            "Yes, please.",
            "Most of the time.",
            "Some of the time.",
            "Hardly ever.",
            "No, thank you.",
        ],
        ["Often", "6", "Some of the time", "Hardly ever", "No"],
    ),
    "falls": (
        [
            "Yes, I have.",
            "Three times.",
            "I fell in the bathroom.",
            "No, not at all.",
            "Sometimes.",
        ],
        ["Yes", "3", "Answered", "No", "Sometimes"],
    ),
    "exercise": (["Yes, I am.", SILENCE, "My knee hurts.", "Yes, it has."], ["Yes", "Yes"]),
    "interview": (
        [
            *("Yes, in a nursing home.", "About six years.", "I like working with people."),
            *("A man stopped breathing, and I stayed calm in that crisis.", "I can work nights."),
        ],
        ["Yes", "6", "Answered", "Answered", "Nights"],
    ),
}


@pytest.fixture(scope="module")
def stages():
    return load_stages(for_residents=True)


def wait_for_the_models(gateway):
    """Hold the unit's time while the gateway has less than a few seconds of reply ready."""
    gateway.catch_up()
    for connection in list(gateway.gateway.fleet.connections.values()):
        while (turn := connection.dialogue.turn) and turn.record and not turn.over:
            if turn.playback.ended or turn.playback.sent > turn.playback.played + 4 * RATE:
                break
            time.sleep(0.005)


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_a_plan_runs_by_voice_to_its_goodbye(stages, name):
    lines, wanted = CONVERSATIONS[name]
    voice = synthesize(filter(None, ["Good morning.", *lines]))
    gateway = LocalGateway(stages, shipped_plans()[name])
    with open_home(gateway, {}, runtime="micropython", speed=None) as home:
        home.unit.follow(lambda _: wait_for_the_models(gateway))
        home.begin()
        unit = home.unit
        unit.tap()
        for line in "Good morning.", *lines:
            unit.wait_for("LISTENING", 60_000)
            unit.run(300)
            if line:
                unit.play(voice[line])
            unit.wait_for("SPEAKING", 60_000)
        unit.wait_for("IDLE", 60_000)
        report = home.finish(None)
        with home.gateway.store.read() as db:
            assert [one.choice for one in db.scalars(select(Answer).order_by(Answer.id))] == wanted
            assert {call.state for call in db.scalars(select(Call))} <= {"noted"}
    moves = report["transitions"]
    waits = [b["ts"] - a["ts"] for a, b in pairwise(moves) if b["reason"] == "waited"]
    assert [round(ms / 1000) for ms in waits] == [15] * lines.count(SILENCE)
    assert (moves[-1]["reason"], record.failures(report)) == ("goodbye", [])
