"""Units in homes lag: the released firmware, flash and release meet today's code."""

import json
import re
import shutil
import time
from contextlib import closing, contextmanager

import pytest

from companion.update.release import HEAD_BYTES, MAGIC, manifest_bytes, trusted_modulus
from companion_tools import paths
from companion_tools.device.releases import keys
from companion_tools.sim.board import flash as flash_files
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.store.models import CallEvent, Order, Release, TraceRun, Unit
from host_tests.device.certificates import Authority
from host_tests.device.desk import put_key, put_package
from host_tests.firmware.scripted_gateway import WORDS
from host_tests.firmware.update.workshop import NEW, Home, OrderingGateway
from host_tests.gateway.rig import keep_pace, shown
from host_tests.released.files import FIRMWARE, UNIT, companion
from host_tests.talks.phone import Phone

pytestmark = [pytest.mark.slow, pytest.mark.micropython]

QUICK_BOARD = {"step_ms": 50, "wifi_join_ms": 10, "flash_write_ms": 1}
QUICK_BOARD |= {"boot_ms": 10, "wifi_scan_ms": 50, "tls_handshake_ms": 50}
PRESS_MS = 200  # the released firmware collects its heap at any moment, which can hide a brief tap


def left_on(flash, name):
    return json.loads((flash / f"{name}.json").read_text(encoding="utf-8"))


def as_version(source, version, folder):
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))
    path = folder / "companion/__init__.py"
    path.write_text(re.sub('(?m)^VERSION = ".*?"', f'VERSION = "{version}"', path.read_text()))
    return folder


def new_key(flash):
    """The released unit's private key is gone, so give it the one that commands use."""
    put_key(keys.default_path())
    (flash / "release-key.json").write_bytes(keys.for_unit(keys.public_path(keys.default_path())))
    return keys.load_private(keys.default_path())


@pytest.fixture
def flash(release, released_source, tmp_path):
    """As the released unit left it, with that firmware installed over USB and in its slot."""
    flash = shutil.copytree(released_source, tmp_path / "flash")
    shutil.copytree(released_source / "companion", flash / "slots/a/companion")
    return shutil.copytree(release / "flash", flash, dirs_exist_ok=True)


@pytest.fixture
def updated_flash(release, tmp_path):
    """The same files, with today's firmware in both places."""
    flash = tmp_path / "flash"
    flash_files.install_firmware(flash)
    as_version(paths.FIRMWARE, NEW, flash / "slots/a")
    return shutil.copytree(release / "flash", flash, dirs_exist_ok=True)


def unit_on(flash, url):
    settings = left_on(flash, "settings") | {"gateway": url}
    (flash / "settings.json").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    unit = VirtualUnit(runtime="micropython", flash=flash, parameters=QUICK_BOARD, speed=None)
    unit.networks({one["ssid"]: one["password"] for one in settings["wifi"][1:]})
    return unit


@contextmanager
def online(flash, rig):
    """Over TLS."""
    authority = Authority()  # the released one's key is gone
    (flash / "ca/00.der").write_bytes(authority.der)
    gateway = rig.start(tls=tuple(authority.issue(flash.parent).values()))
    with unit_on(flash, f"wss://gateway.test:{gateway.port}") as unit:
        keep_pace(unit, gateway)
        unit.wait_online()
        yield unit


def wait_for_gateway(unit, condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, companion("release", "status")
        unit.run(500)
        time.sleep(0.01)


def converse(unit, rig, words, reply):
    rig.asr.script, rig.llm.script = [words], [reply]
    unit.wait_online()
    start = unit.now
    unit.tap(ms=PRESS_MS)
    unit.wait_for("LISTENING")
    unit.play(WORDS)
    unit.wait_for("SPEAKING")
    unit.wait_for("IDLE", 60_000)
    report = unit.report(start)
    reasons = [transition["reason"] for transition in report["transitions"]]
    assert reasons == ["tap", "vad_end", "tts_start", "tts_end", "no_speech"]
    assert unit.speaker(start).any()
    assert reply in [entry["text"] for entry in report["board"]["text"]]

    def played():
        return [turn["said"] for turn in rig.gateway.turns() if turn["heard"] == words]

    wait_for_gateway(unit, lambda: played() == [f"{reply} How did you sleep last night?"])


def take(unit, rig, release, version):
    def over():
        [order] = [order for order in rig.rows(Order) if order.id not in earlier]
        return order.state in ("done", "failed") and (order.state, order.detail)

    earlier = [order.id for order in rig.rows(Order)]
    assert companion("release", "roll-out", release, UNIT).endswith("out to 1 unit.")
    wait_for_gateway(unit, over)
    assert (over(), unit.status()["version"]) == (("done", ""), version)


async def test_the_released_firmware_converses_and_takes_todays_release(
    release, flash, rig, tmp_path, inbox, monkeypatch
):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    touch = left_on(flash, "help")
    source, key = as_version(paths.FIRMWARE, NEW, tmp_path / "today"), tmp_path / "key.pem"
    put_key(key)
    companion("release", "build", "--firmware", source, "--key", key, "--out", tmp_path)
    (flash / "release-key.json").write_bytes(keys.for_unit(keys.public_path(key)))
    # The clips are most of a release, and a slot that has held one has them already.
    shutil.copytree(source / "companion/clips", flash / "slots/b/companion/clips")
    with online(flash, rig) as unit:
        unit.sources[:] = [source]
        wait_for_gateway(unit, lambda: inbox.messages)
        assert f"{UNIT}/{touch['id']}" in [event.key for event in rig.rows(CallEvent)]
        wait_for_gateway(unit, lambda: "I have told" in shown(unit))
        path = inbox.messages[0]["message"].split("example.org")[-1]
        page = await Phone(f"https://127.0.0.1:{rig.gateway.port}", path).page()
        assert "disabled>Talk to" in page and "needs an update" in page
        wait_for_gateway(unit, lambda: unit.state == "LISTENING")
        rig.asr.script = ["I'm all right, it was a mistake."]
        unit.play(WORDS)
        wait_for_gateway(unit, lambda: "all right" in inbox.messages[-1]["title"])
        converse(unit, rig, "The roses are out.", "How lovely.")
        status = unit.status()
        assert status["version"] == f"{FIRMWARE[release]}.0"
        wait_for_gateway(unit, lambda: status["boot"] in [run.boot for run in rig.rows(TraceRun)])
        assert rig.rows(Unit, Unit.id)[0].status["boot"] == status["boot"]

        take(unit, rig, tmp_path / f"companion-{NEW}.release", NEW)
        before = len(unit.violations)  # the released firmware's are past mending
        converse(unit, rig, "So are the lilies.", "Better still.")
        assert unit.violations[before:] == []


async def test_the_released_firmware_takes_a_change_of_settings(flash, rig, tmp_path):
    (flash / "help.json").unlink()
    (tmp_path / "change.toml").write_text("mic_gain = 9")
    with online(flash, rig) as unit:
        companion("release", "configure", tmp_path / "change.toml", UNIT)
        wait_for_gateway(unit, lambda: left_on(flash, "settings")["mic_gain"] == 9)


async def test_todays_firmware_can_go_back_to_the_released_release(
    release, updated_flash, released_source, rig, tmp_path
):
    def sign_again(db):
        stored = db.get(Release, version)
        head, rest = stored.data[:HEAD_BYTES], stored.data[HEAD_BYTES:]
        stored.data = head[:8] + keys.sign(key, MAGIC + rest[: manifest_bytes(head)]) + rest

    version, key = f"{FIRMWARE[release]}.1", new_key(updated_flash)
    put_package(updated_flash / "slots/b")  # whose deeper folders must go
    with online(updated_flash, rig) as unit:
        rig.change(sign_again)
        unit.sources[:] = [as_version(released_source, version, tmp_path / "then")]
        wait_for_gateway(unit, lambda: rig.rows(Unit, Unit.id)[0].version == NEW)
        wait_for_gateway(unit, lambda: rig.rows(Unit, Unit.id)[0].status.get("checks_orders"))
        take(unit, rig, version, version)
        assert not (updated_flash / "slots/b/companion/audio").exists()


def test_todays_firmware_reads_all_that_the_released_one_left_on_the_flash(
    updated_flash, monkeypatch
):
    assert trusted_modulus((updated_flash / "release-key.json").read_bytes()).bit_length() == 3072
    key = new_key(updated_flash)
    names = "settings", "boot", "help", "allowance"
    settings, boot, touch, allowance = (left_on(updated_flash, name) for name in names)
    with closing(OrderingGateway()) as gateway, unit_on(updated_flash, gateway.url) as unit:
        unit.follow(gateway.pump)
        home = Home(unit, gateway)
        hello, request = home.wait("hello"), home.wait("help")
        assert hello["version"] == NEW  # which only the slot has
        assert (request["id"], request["at"]) == (touch["id"], touch["at"])
        assert home.outcome(boot["outcome"][0]) == ("done", "")

        # A change of settings on the same day saves them all again, and counts on from then.
        gateway.send("welcome", protocol=1, time=allowance["day"] * 86_400)
        terms = {"settings": {"mic_gain": 9}, "forget_wifi": False}
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: allowance["day"] * 86_400)
            gateway.give(1, **terms, **keys.sign_order(key, UNIT, terms))
        assert home.outcome(1) == ("done", "")
        wanted = settings | {"gateway": gateway.url, "mic_gain": 9}
        assert {key: home.stored("settings.json")[key] for key in wanted} == wanted
        assert home.stored("allowance.json")["booked"] > allowance["booked"]
        assert unit.violations == []
