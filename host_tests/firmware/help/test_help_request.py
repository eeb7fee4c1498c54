"""A touch of Help reaches the gateway through lost links and power cuts."""

import time

import pytest

from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import HELP

pytestmark = pytest.mark.micropython


def test_help_asked_offline_is_answered_honestly_and_delivered_with_its_time_after_a_power_cut():
    with scripted_gateway.room({"help_control": True}) as room:
        room.unit.network(False)
        room.unit.run(300)
        touched = time.time()
        room.unit.tap(*HELP)
        room.unit.wait_for("IDLE")
        room.unit.run(500)
        assert "reach anyone" in room.text()
        room.unit.power_cycle()
        room.unit.network(True)
        request = room.wait("help")
        assert touched - 600 < request["at"] < touched + 5
        assert room.wait("help", 2)["id"] == request["id"]
        room.gateway.send("help_ack", id=request["id"])
        room.unit.run(11_000)
        assert len(room.gateway.got("help")) == 2


@pytest.mark.parametrize("online", [True, False])
def test_a_power_cut_just_after_a_touch_of_help_does_not_lose_it(online):
    with scripted_gateway.room({"help_control": True}) as room:
        room.gateway.deaf = True
        room.unit.network(online)
        room.unit.run(300)
        room.unit.tap(*HELP)
        room.unit.run(300)
        room.unit.network(False)
        room.unit.power_cycle()
        restart, room.gateway.deaf = room.unit.now, False
        room.gateway.hang_up()
        room.unit.run(1500)
        assert any("Nobody was" in e["text"] for e in room.seen("text") if e["ts"] > restart)
        room.unit.network(True)
        assert room.wait("help")["at"]


def test_the_help_control_is_absent_until_the_gateway_switches_it_on(room):
    room.unit.tap(*HELP)
    assert (room.reasons(), "Help" in room.text()) == (["tap"], False)
