import json
import time

import pytest

from companion.update.release import KEY_FILE
from companion_tools.releases import keys

pytestmark = pytest.mark.slow


def test_an_install_takes_over_from_a_release_and_brings_the_key_for_the_next(desk):
    desk.serve()
    desk.preinstall(compiled=True)
    (desk.flash / "boot.json").write_text('{"format": 1, "slot": "/flash/slots/b"}')
    desk.switch_on().wait_online()
    assert "Made the release key" in desk.deploy()
    assert not json.loads((desk.flash / "boot.json").read_text()).get("slot")
    assert desk.files()[KEY_FILE] == keys.for_unit(keys.public_path(keys.default_path()))
    desk.unit.wait_online()

    keys.create(desk.folder / "key.pem")
    desk.write_file(release_key="key.pem.pub")
    assert "Made" not in desk.deploy()
    desk.unit.wait_online()
    desk.write_file()
    began_ms = time.time() * 1000
    desk.deploy()
    desk.unit.wait_online()
    assert desk.files()[KEY_FILE] == keys.for_unit(desk.folder / "key.pem.pub")
    boot = json.loads((desk.flash / "boot.json").read_text())
    assert boot["crashes"] == 0
    assert boot["signed_ms"] > began_ms, "an order from before the install could be replayed"
