"""What the unit writes to its flash, and when, within its daily budget."""

import pytest

from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import HELP, MUTE, STOP, tone

pytestmark = pytest.mark.micropython

FAILING_FLASH = """
import os
rename = os.rename
def unless_broken(old, new):
    if "broken" in os.listdir():
        raise OSError(28)
    rename(old, new)
os.rename = unless_broken
"""


def test_help_and_a_mute_that_the_flash_refused_are_written_once_it_works_again():
    with scripted_gateway.room({"help_control": True}, online=False) as room:
        room.patch_firmware(FAILING_FLASH)
        room.unit.wait_online()
        (room.unit.flash / "broken").touch()
        room.unit.tap(*MUTE)
        room.unit.run(800)
        room.unit.tap(*HELP)
        room.gateway.reply(room.wait("help")["turn"], tone(300))
        room.wait("played")
        assert room.reasons() == ["notice", "help", "tts_start", "goodbye"]
        assert "flash" in room.unit.status()["last_error"]
        (room.unit.flash / "broken").unlink()
        room.unit.run(11_000)
        room.unit.power_cycle()
        room.wait("hello", 2)
        assert (room.unit.status()["muted"], room.unit.status()["help_pending"]) == (True, True)


def test_writes_that_the_flash_refused_do_not_spend_its_budget():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware(
            "import os\n"
            "from companion.system import flash\n"
            "flash.WRITES_A_DAY = 50\n"
            "flash.open = lambda path, how: open('no/' * ('broken' in os.listdir()) + path, how)\n"
        )
        room.unit.wait_online()
        (room.unit.flash / "broken").touch()
        room.gateway.send("settings", settings={"volume": 9})
        room.unit.run(500)
        assert "flash" in room.unit.status()["last_error"]
        (room.unit.flash / "broken").unlink()
        room.unit.run(11_000)
        assert '"volume": 9' in (room.unit.flash / "settings.json").read_text()


def test_a_mute_is_saved_even_when_the_flash_budget_is_spent():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware("from companion.system import flash\nflash.WRITES_A_DAY = 0\n")
        room.unit.wait_online()
        room.unit.tap(*MUTE)
        room.unit.run(500)
        assert '"muted": true' in (room.unit.flash / "settings.json").read_text()


def test_settings_from_the_gateway_wait_for_idle_to_be_written(room):
    room.unit.tap()
    room.gateway.send("settings", settings={"volume": 9})
    room.unit.run(500)
    assert '"volume": 9' not in (room.unit.flash / "settings.json").read_text()
    room.unit.tap(*STOP)
    room.unit.run(500)
    assert '"volume": 9' in (room.unit.flash / "settings.json").read_text()


def test_ceaseless_changes_stay_within_the_flash_budget():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware("from companion.system import flash\nflash.WRITES_A_DAY = 50\n")
        room.unit.wait_online()
        start = room.unit.now
        for change in range(30):
            room.gateway.send("settings", settings={"volume": 1 + change % 2})
            room.unit.run(500)
        assert 40 < len(room.unit.report(start)["board"]["flash_writes"]) <= 50
