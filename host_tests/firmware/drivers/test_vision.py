"""A faulty proximity sensor never opens the microphone."""

import pytest

from host_tests.firmware import scripted_gateway

pytestmark = pytest.mark.micropython


@pytest.mark.parametrize("readings", [[2047], [900, 900], [900, 900, 8, 900, 900]])
def test_failed_reads_of_the_proximity_sensor_do_not_open_the_microphone(room, readings):
    room.unit.bad_proximity(readings)
    room.unit.run(1000)
    assert room.reasons() == []
    room.unit.hand()
    assert room.reasons() == ["hand"]


def test_a_failed_read_of_a_covered_sensor_is_no_wave():
    with scripted_gateway.room(online=False, parameters={"proximity_far": 900}) as room:
        room.unit.wait_online()
        room.unit.bad_proximity([0])
        room.unit.run(1000)
        assert room.reasons() == []


def test_a_board_with_no_proximity_sensor_is_never_woken_by_it():
    with scripted_gateway.room(parameters={"has_proximity": False}) as room:
        room.unit.run(5000)
        assert room.reasons() == []


@pytest.mark.parametrize(("resting", "wave"), [(0, 70), (8, 120), (400, 480)])
def test_a_wave_is_judged_against_the_resting_level_even_in_the_dark(resting, wave):
    sensor = {"proximity_far": resting, "proximity_near": wave, "light": 0}
    with scripted_gateway.room(parameters=sensor) as room:
        room.unit.run(2000)
        assert room.reasons() == []
        room.unit.hand()
        assert room.reasons() == ["hand"]


def test_the_margin_is_a_setting_that_earlier_firmware_never_sees():
    with scripted_gateway.room(parameters={"proximity_near": 40}) as room:
        room.unit.run(1000)
        room.unit.hand()
        room.unit.type(b"import companion; companion.configure(hand_margin=16)\r")
        room.unit.run(500)
        assert room.reasons() == []
        assert "hand_margin" not in (room.unit.flash / "settings.json").read_text()
        room.unit.power_cycle()
        room.unit.wait_online()
        room.unit.hand()
        assert room.reasons() == ["hand"]
