import ast
import json
import re
import stat
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from companion.update.release import KEY_FILE
from companion_tools.device import deploy
from companion_tools.device.releases import keys
from companion_tools.device.usb import repl
from companion_tools.errors import UserError
from companion_tools.sim.board import flash
from host_tests.device.desk import PASSWORD, REPLY, UNIT, WIFI, put_key, put_package, tree
from host_tests.fake_openai import FakeOpenAI
from host_tests.firmware.audio.wake.models import steady
from host_tests.firmware.scripted_gateway import WORDS

pytestmark = pytest.mark.slow


def test_a_blank_unit_talks_over_verified_tls_while_mpremote_inspects_it(desk):
    desk.serve()
    desk.write_file(patience_ms=600)
    flash.install_factory(desk.flash)
    unit = desk.switch_on(speed=2)
    unit.ntp(False)  # so it is the install that must have set the clock

    assert f"Unit {UNIT} is online" in desk.deploy("--wait")
    assert desk.files().items() >= tree().items()
    assert [reset["cause"] for reset in unit.report()["board"]["resets"]] == [2, 2]  # and the probe

    desk.mpremote("resume", "exec", "import companion; companion.tap()")
    unit.wait_for("LISTENING")
    unit.play(WORDS)
    unit.wait_for("SPEAKING")
    status = ast.literal_eval(desk.mpremote("resume", "eval", "companion.status()"))
    assert (status["link"]["state"], status["link"]["connections"]) == ("online", 1)
    assert status["state"] != "IDLE" and status["loops"] > 0
    unit.wait_for("LISTENING")

    report = unit.report()
    assert [t["reason"] for t in report["transitions"]][:4] == [
        *("tap", "vad_end", "tts_start", "tts_end")
    ]
    assert len(report["board"]["speaker"]) == 1  # with no gap
    assert desk.gateway.turns() == [{"heard": "Good morning.", "said": REPLY, "step": None}]
    shown = desk.printed + unit.console.decode() + json.dumps(status, ensure_ascii=False)
    assert PASSWORD not in shown and desk.settings()["token"] not in shown


@pytest.fixture
def provider():
    with FakeOpenAI() as fake:
        yield fake


def test_a_virtual_units_own_gateway_enrols_it(desk, provider, monkeypatch):
    monkeypatch.delenv("COMPANION_DATABASE_URL")
    provider.export(monkeypatch)
    monkeypatch.setenv("TMPDIR", str(desk.flash))  # where it will make its own
    command = [sys.executable, "-c", "from companion_tools.cli import main; main()"]
    with subprocess.Popen(
        [*command, "unit", "virtual", "--blank"], stdout=subprocess.PIPE, text=True
    ) as virtual:
        try:
            desk.port = re.search(r"socket://\S+", virtual.stdout.readline())[0]
            desk.url = re.search(r"ws://\S+", virtual.stdout.readline())[0]
            desk.write_file()
            _database, unit_id = virtual.stdout.readline(), virtual.stdout.readline().split()[-1]
            assert unit_id.endswith(f"{int(desk.port.rpartition(':')[2]):04x}")
            [boot] = desk.flash.glob("*/boot.py")
            put_package(boot.parent)
            assert f"Unit {unit_id} is online" in desk.deploy("--wait")
        finally:
            virtual.terminate()


def test_a_second_install_keeps_what_is_the_units_own_and_takes_what_changed(desk):
    desk.serve()
    desk.preinstall(compiled=True, mic_gain=4, volume=9, muted=True, board="cores3-bottom3")
    (desk.flash / "deployed.json").write_text('{"mic_gain": 2, "volume": 7, "board": "cores3"}')
    stale = ["companion/turn/fsm.py", "companion/gone/old.mpy", "ca/09.der"]
    for path in [*stale, "notes.txt"]:
        (desk.flash / path).parent.mkdir(exist_ok=True)
        (desk.flash / path).write_text("raise ImportError")
    before = desk.settings()
    desk.write_file(mic_gain=2, volume=5, board="cores3")
    desk.switch_on()
    desk.unit.wait_until(lambda: desk.unit.console.endswith(b">>> "))
    desk.unit.violations.clear()  # the stale source has kept it from starting

    assert "Kept its own mic_gain of 4" in desk.deploy()
    desk.unit.wait_online()
    assert desk.settings().items() >= (before | {"volume": 5, "wifi": WIFI}).items()
    files = desk.files()
    assert not files.keys() & stale and "notes.txt" in files

    began = desk.unit.now
    assert "Copied 0 of" in desk.deploy()
    desk.unit.wait_online()
    after = desk.files()
    for found in files, after:  # each install notes its time
        found["boot.json"] = json.loads(found["boot.json"]) | {"signed_ms": 0}
    assert after == files
    written = {write["path"] for write in desk.unit.report(began)["board"]["flash_writes"]}
    assert not written & {f"/flash/{path}" for path in [*tree(), "settings.json"]}


def test_a_unit_to_be_posted_has_no_wifi_and_says_what_was_not_checked(desk):
    desk.serve()
    desk.preinstall(compiled=True)
    desk.write_file(wifi=[])
    desk.switch_on(speed=20).wait_online()
    assert "token were not checked" in desk.deploy("--wait", "--forget-wifi")
    assert desk.settings()["wifi"] == []
    desk.wait_for_text("Set up Wi-Fi")

    desk.run("selftest", desk.folder / "report.json", "--seconds", 1)
    checks = json.loads((desk.folder / "report.json").read_text())["checks"]
    assert "gateway was not checked" in checks["tls"]["skipped"] == checks["throughput"]["skipped"]
    assert checks["capture"]["with_link"] is False


def test_an_install_keeps_the_homes_wifi_unless_told_to_forget_it(desk):
    desk.serve()
    desk.preinstall(compiled=True)  # with the network that a phone gave it
    workshop, home = WIFI
    desk.switch_on().wait_online()
    desk.write_file(wifi=[workshop])
    assert "Kept 1 of its own Wi-Fi networks" in desk.deploy("--wait")
    assert desk.settings()["wifi"] == [workshop, home]

    desk.write_file(wifi=[{"ssid": str(number), "password": ""} for number in range(7)])
    assert "makes 9 Wi-Fi networks" in desk.refused("deploy", "--settings", desk.file)
    desk.write_file(wifi=[])
    assert "is online" in desk.deploy("--wait")
    assert desk.settings()["wifi"] == [home]

    desk.write_file(wifi=[workshop])
    desk.deploy("--forget-wifi")
    assert desk.settings()["wifi"] == [workshop]
    assert PASSWORD not in desk.printed and b"not in range" not in desk.files()["deployed.json"]


def test_an_install_ends_a_release_and_brings_the_name_and_the_key_that_the_file_gives(desk):
    def install(**given):
        desk.write_file(wake=["tap", "name"], **given)
        printed = desk.deploy()
        desk.unit.wait_online()
        assert desk.settings()["wake"] == ["tap"], "the released firmware knows no other"
        return printed, desk.unit.status()["listens_for"], desk.files()[KEY_FILE]

    desk.serve()
    desk.preinstall(compiled=True)
    usual, other = keys.default_path(), desk.folder / "key.pem"
    put_key(other)
    usual.unlink()
    keys.public_path(usual).unlink()
    (desk.flash / "boot.json").write_text('{"format": 1, "slot": "/flash/slots/b"}')
    (desk.folder / "jasper.wake").write_bytes(steady(-1, "Hello Jasper").encode())
    desk.switch_on().wait_online()

    printed, names, key = install(wake_model="jasper.wake")
    assert "Made the release key" in printed and key == keys.for_unit(keys.public_path(usual))
    assert names == {"name": ["Hello Jasper"]}
    assert not json.loads(desk.files()["boot.json"]).get("slot")

    printed, names, _ = install(release_key="key.pem.pub")
    assert "Made" not in printed and names == {"name": ["Hello Robin"]}

    began_ms = time.time() * 1000
    assert install()[2] == keys.for_unit(keys.public_path(other))
    boot = json.loads(desk.files()["boot.json"])
    assert boot["crashes"] == 0
    assert boot["signed_ms"] > began_ms, "an order from before the install could be replayed"


def test_an_interrupted_install_says_so_and_can_be_run_again(desk, monkeypatch):
    desk.serve()
    desk.preinstall(compiled=True, mic_gain=4)
    for name in ("failed", "unheard"):
        (desk.flash / f"companion/clips/{name}.ulaw").write_bytes(b"of an older version")
    before, unit = desk.settings(), desk.switch_on()
    unit.wait_online()
    write = repl.Repl.write

    def cut_power(self, path, data):
        if path.endswith("unheard.ulaw"):
            unit.power_cycle()
            raise OSError("the device has gone")
        write(self, path, data)

    with monkeypatch.context() as patch:
        patch.setattr(repl.Repl, "write", cut_power)
        assert "run the command again" in desk.refused("deploy", "--settings", desk.file)
    desk.wait_for_text("Install not finished")
    assert unit.state is None

    with monkeypatch.context() as patch:
        patch.setattr(repl.Repl, "write", lambda self, path, data: write(self, path, data[:99]))
        assert "unheard.ulaw arrived damaged" in desk.refused("deploy", "--settings", desk.file)
    assert "main.py" not in desk.files()

    desk.deploy()
    unit.wait_online()
    assert desk.files().items() >= tree().items()
    assert (desk.settings()["token"], desk.settings()["mic_gain"]) == (before["token"], 4)


def test_a_token_file_serves_a_gateway_whose_database_is_out_of_reach(desk, monkeypatch):
    desk.serve()
    desk.preinstall(compiled=True)
    (desk.flash / "settings.json").write_bytes(b"\xff\x00")
    unit, token_file = desk.switch_on(), desk.folder / "token"
    desk.wait_for_text("damaged")
    desk.run("enrol", "another", "--save-token", desk.folder / "other")
    desk.run("enrol", UNIT, "--save-token", token_file)
    assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
    assert "cannot create" in desk.refused("enrol", UNIT, "--save-token", token_file)

    monkeypatch.setenv("COMPANION_DATABASE_URL", f"sqlite:///{desk.folder / 'laptop.db'}")
    wrong = "deploy", "--settings", desk.file, "--token-file", desk.folder / "other"
    assert "is for another unit" in desk.refused(*wrong)
    desk.deploy("--token-file", token_file)
    unit.wait_online()
    assert "does not know this unit" in desk.deploy("--wait")
    assert desk.settings()["token"] not in desk.printed


def test_waiting_ends_with_the_cause(desk, monkeypatch):
    desk.serve(host="other.test")
    desk.preinstall()
    desk.switch_on()
    desk.wait_for_text("another host name")
    monkeypatch.setattr(deploy, "ONLINE_S", 0)
    with pytest.raises(UserError, match=r"not online: .* another host name"):
        deploy.wait_online(desk.port)


@pytest.mark.parametrize("version", ["V2.4.21", "V2.5.4"])
def test_a_wrong_uiflow_is_left_untouched_and_the_cure_is_named(desk, version):
    desk.serve()
    flash.install_factory(desk.flash)
    before = desk.files()
    desk.switch_on(uiflow_version=version)
    desk.wait_for_text("UIFlow2")
    refusal = desk.refused("deploy", "--settings", desk.file)
    assert f"runs UIFlow2 {version}" in refusal and "--base-image" in refusal
    assert ("no encryption or password" in refusal) == (version == "V2.5.4")
    assert desk.files() == before
    assert f"unit {UNIT} has no whole firmware" in desk.refused("status")


def test_the_base_image_goes_to_esptool_before_anything_else(desk, monkeypatch):
    """Against a stand-in, so this shows the call and its order, and nothing about a real flash."""
    desk.url, desk.port = "wss://gateway.test", "socket://stand-in"
    desk.write_file()
    image, called = desk.folder / "cores3.bin", desk.folder / "called"
    (desk.folder / "esptool.py").write_text(
        f"import sys; open({str(called)!r}, 'w').write(' '.join(sys.argv[1:])); sys.exit(2)"
    )
    monkeypatch.setenv("PYTHONPATH", str(desk.folder))
    command = "deploy", "--settings", desk.file, "--base-image", image

    image.write_text("<html>" * 300_000)
    assert "not a whole ESP32 image" in desk.refused(*command)
    assert not called.exists()
    image.write_bytes(b"\xe9" + bytes(2 << 20))
    assert "until the green light shows" in desk.refused(*command)
    assert called.read_text() == f"--chip esp32s3 --port {desk.port} write-flash 0x0 {image}"


def test_after_the_base_image_the_unit_is_found_on_its_new_port(desk, monkeypatch):
    desk.serve()
    flash.install_factory(desk.flash)
    put_package(desk.flash)
    desk.switch_on()
    desk.wait_for_text("UIFlow2")
    ports, new_port, desk.port = {"loader", "another unit"}, desk.port, "loader"

    def write(image, port):
        ports.remove(port)
        ports.add(new_port)

    def comports():
        return [SimpleNamespace(device=port, vid=repl.ESPRESSIF) for port in ports]

    monkeypatch.setattr(deploy.base_image, "write", write)
    monkeypatch.setattr(repl.list_ports, "comports", comports)
    assert f"Unit {UNIT} is online" in desk.deploy("--base-image", "cores3.bin", "--wait")
