"""The firmware finds which screen controller it has, and sets the new one up."""

import json

import pytest

from host_tests.firmware import scripted_gateway
from host_tests.sim.programs import finish, running


@pytest.mark.parametrize(
    ("panel", "dummy_bits"), [("ili9342c", 0), ("ili9342e", 0), ("ili9342e", 1)]
)
def test_the_first_start_finds_the_panel_and_later_ones_do_not_ask_again(panel, dummy_bits):
    parameters = {"panel": panel, "panel_dummy_bits": dummy_bits}
    with scripted_gateway.room(online=False, parameters=parameters) as room:
        unit = room.unit
        (unit.flash / "panel.json").write_text("{damaged")
        unit.wait_online()
        assert (unit.status()["panel"], len(unit.resets)) == (panel, 1)
        assert json.loads((unit.flash / "boot.json").read_text())["crashes"] == 0
        unit.power_cycle()
        unit.wait_online()
        unit.type(b"\x04")  # a soft reset, after which M5.begin() has reset the panel
        unit.run(2000)
        assert len(unit.resets) == 2 and "Companion stopped" in room.text()


def test_a_flash_that_refuses_the_answer_does_not_keep_the_unit_restarting():
    with scripted_gateway.room(online=False) as room:
        (room.unit.flash / "panel.json").unlink()
        (room.unit.flash / "panel.json.new").mkdir()
        room.unit.wait_online()
        assert room.unit.resets == []


def test_an_image_that_cannot_set_the_panel_up_still_connects():
    with scripted_gateway.room(online=False, parameters={"panel": "ili9342e"}) as room:
        boot = room.unit.flash / "boot.py"
        boot.write_text("import M5\ndel type(M5.Lcd).writeCommand\n" + boot.read_text())
        room.unit.wait_online()
        assert set(room.unit.violations) == {"the ILI9342E was drawn on before it was set up"}
        room.unit.violations.clear()


@pytest.mark.parametrize(
    ("panel", "program", "violation"),
    [
        ("ili9342e", "Lcd.fillScreen(0)", "drawn on before it was set up"),
        ("ili9342c", "Lcd.startWrite(); Lcd.writeCommand(0xE4)", "the ILI9342E's command 0xE4"),
        ("ili9342e", "Lcd.writeCommand(0xDD)", "went nowhere"),
        ("ili9342c", "machine.Pin(36, machine.Pin.OUT); Lcd.fillScreen(0)", "pins were taken"),
    ],
)
def test_the_board_reports_a_panel_that_is_misused(tmp_path, panel, program, violation):
    with running(tmp_path, "cpython", program, panel=panel) as unit:
        finish(unit)
        assert [violation in text for text in unit.violations] == [True]
