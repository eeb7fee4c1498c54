"""Orders through a real gateway."""

import pytest

from companion import protocol
from companion_tools.gateway.units import delivery
from companion_tools.releases import orders, progress
from companion_tools.simulator.local_gateway import LocalGateway
from companion_tools.simulator.parameters import Parameters
from companion_tools.simulator.unit import VirtualUnit
from companion_tools.speech.stages import Stages
from host_tests.commands.test_release import WIFI, companion
from host_tests.gateway.rig import QUICK, UNIT, Asr, Llm, Tts, closed
from host_tests.releases.workshop import NEW, contents, put, replace

pytestmark = pytest.mark.slow


@pytest.mark.micropython
def test_a_built_release_and_new_wifi_reach_a_unit(workshop, store, tmp_path, capfd):
    source, flash = tmp_path / "firmware", tmp_path / "flash"
    put(source, contents(workshop.source))
    replace(source / "companion/__init__.py", "VERSION = ", f"VERSION = {NEW!r}  # was ")
    companion(f"build --firmware {source} --key {workshop.key_path} --out {tmp_path}")
    put(flash, workshop.installed | workshop.key_file)
    replace(flash / "companion_boot.py", "TRIAL_S = 8", "TRIAL_S = 300")
    (tmp_path / "wifi.toml").write_text(WIFI, encoding="utf-8")

    def states():
        with store.read() as db:
            listed = progress.roll_outs(db)[0].orders + progress.settings_changes(db)
        return [order.state for order in listed]

    stages, unit_id = Stages(Asr(""), Llm(""), Tts(None)), Parameters.unique_id
    with LocalGateway(stages, database_url=str(store.engine.url), limits=QUICK) as gateway:
        settings = {"gateway": gateway.url, "token": gateway.enrol(unit_id), "muted": True}
        options = {"speed": 10, "parameters": {"step_ms": 50, "flash_write_ms": 1}}
        with VirtualUnit(runtime="micropython", flash=flash, settings=settings, **options) as unit:
            unit.sources[:] = [source, workshop.source]
            unit.networks({"home": "virtual-home", "Café 🌷": "hunter2-secret"})
            companion(f"roll-out {tmp_path}/companion-{NEW}.release {unit_id}")
            companion(f"configure {tmp_path}/wifi.toml {unit_id} --key {workshop.key_path}")
            while not set(states()) <= set(orders.FINAL) and unit.now < 600_000:
                unit.run(1000)
            assert states() == ["done", "done"], companion("status")
            assert (unit.status()["version"], unit.violations) == (NEW, [])
        assert f"{NEW} 1 of 1 1 done" in companion("status")
        assert "Café 🌷" in (flash / "settings.json").read_text(encoding="utf-8")
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("companion.db*"))
        assert b"hunter2" not in stored + "".join(capfd.readouterr()).encode()


async def test_downloads_take_turns_and_a_withdrawal_reaches_the_unit(rig, monkeypatch):
    monkeypatch.setattr(delivery, "DOWNLOADS_AT_ONCE", 1)
    first, second = await rig.connect(), await rig.connect("second")
    rig.change(orders.add_release, "1", bytes(5000))
    rig.change(orders.roll_out, "1", [UNIT, "second"])
    order = await first.expect("order")
    await rig.polled(second)
    assert "order" not in [message["type"] for message in second.received]

    await first.send("order_status", id=order["id"], state="failed", percent=0, detail="no")
    assert (await first.expect("order"))["id"] == 0
    assert (await second.expect("order"))["release_bytes"] == 5000
    rig.change(orders.withdraw_release, "1")
    assert (await second.expect("order"))["id"] == 0


async def test_a_unit_that_was_away_for_the_withdrawal_is_told_on_its_return(rig):
    unit = await rig.connect()
    await unit.send("order_status", id=77, state="downloading", percent=10, detail="")
    assert (await unit.expect("order"))["id"] == 0


async def test_a_fetch_past_the_limits_is_refused(rig):
    unit = await rig.connect()
    await unit.send("fetch", id=1, request=1, offset=0, count=protocol.PIECE_BYTES + 1)
    assert (await closed(unit.socket))[0] == protocol.MALFORMED


async def test_a_unit_that_asks_is_told_whether_its_order_still_stands(rig):
    unit = await rig.connect()
    rig.change(orders.add_release, "1", bytes(5000))
    rig.change(orders.roll_out, "1", [UNIT])
    order = await unit.expect("order")
    await unit.send("order_check", id=order["id"])
    assert order["checks"] and await unit.expect("order") == order
    await unit.socket.close()
    rig.change(orders.withdraw_release, "1")
    unit = await rig.connect()
    await unit.send("order_check", id=order["id"])
    assert (await unit.expect("order"))["id"] == 0
