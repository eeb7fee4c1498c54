"""Today's USB commands, on a unit that still has the released firmware."""

import json
import shutil

import pytest

from companion import VERSION
from host_tests.device.conftest import desk  # noqa: F401
from host_tests.device.desk import tree
from host_tests.released.files import FIRMWARE

pytestmark = pytest.mark.slow


def test_the_released_firmware_can_be_inspected_and_installed_over(
    desk,  # noqa: F811
    release,
    released_source,
):
    desk.serve()
    desk.preinstall(mic_gain=4)
    shutil.rmtree(desk.flash / "companion")
    shutil.copytree(released_source, desk.flash, dirs_exist_ok=True)
    unit = desk.switch_on()
    unit.wait_online()
    assert json.loads(desk.run("status", "--json"))["version"] == f"{FIRMWARE[release]}.0"
    for command in "record", "selftest":
        assert "run `companion unit deploy`" in desk.refused(command, desk.folder / command)
    assert unit.online

    desk.deploy()
    unit.wait_online()
    assert (unit.status()["version"], desk.settings()["mic_gain"]) == (VERSION, 4)
    package = {path: data for path, data in desk.files().items() if path.startswith("companion/")}
    assert package.items() <= tree().items() <= desk.files().items()
