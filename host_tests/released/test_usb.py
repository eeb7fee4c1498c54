"""Today's USB commands, on a unit that still has the released firmware."""

import json
import shutil

import pytest

from companion_tools.audio import read_wav
from companion_tools.device.usb import running, selftest
from host_tests.device.conftest import desk  # noqa: F401
from host_tests.firmware.scripted_gateway import tone
from host_tests.released.files import FIRMWARE, FIRST

pytestmark = pytest.mark.slow


def test_the_released_firmware_can_be_inspected_recorded_and_tested(
    desk,  # noqa: F811
    release,
    released_source,
):
    desk.serve()
    desk.preinstall()
    shutil.rmtree(desk.flash / "companion")
    shutil.copytree(released_source, desk.flash, dirs_exist_ok=True)
    unit = desk.switch_on(speed=20)
    unit.wait_online()
    assert json.loads(desk.run("status", "--json"))["version"] == f"{FIRMWARE[release]}.0"

    unit.play(tone(120_000), wait=False)
    desk.run("record", desk.folder / "room.wav", "--seconds", 1)
    assert read_wav(desk.folder / "room.wav").any()

    unit.wait_online()
    with running.firmware(desk.port) as repl:
        checks = selftest.run(repl, 3, None)["checks"]
    assert [name for name, found in checks.items() if "error" in found] == []
    too_old = [name for name, found in checks.items() if "too old" in found.get("skipped", "")]
    assert too_old == ["memory", "hearing", "backlight"] * (release == FIRST)
