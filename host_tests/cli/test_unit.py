import json
import re

import numpy as np
import pytest

from companion_tools.audio import read_wav
from companion_tools.device.usb import running, selftest
from companion_tools.errors import UserError
from host_tests.device.desk import UNIT
from host_tests.firmware.scripted_gateway import WORDS, tone

pytestmark = pytest.mark.slow


@pytest.fixture
def unit(desk):
    desk.serve()
    desk.preinstall(patience_ms=600)
    desk.switch_on().wait_online()
    return desk.unit


def test_status_trace_and_set_reach_a_running_unit(desk, unit):
    unit.tap()
    unit.wait_for("LISTENING")
    desk.run("set", "mic_gain=4", "wake=tap,face", "help-control=yes")
    records = [json.loads(line) for line in desk.run("trace", "--last", 999).splitlines()]
    assert any(record.get("reason") == "tap" for record in records)
    assert "volume must be a whole number from 1 to 10" in desk.refused("set", "volume=11")
    printed = desk.run("status")
    assert "link.connections: 1\n" in printed and "settings.mic_gain: 4\n" in printed
    unit.wait_until(lambda: desk.settings().get("wake") == ["tap", "face"])


def test_a_revoked_unit_says_so_until_it_is_enrolled_again(desk, unit):
    old = desk.settings()["token"]
    assert UNIT in desk.run("revoke")
    desk.wait_for_text("refused this unit's token")
    desk.run("enrol")
    unit.wait_online()
    assert old != desk.settings()["token"] not in desk.printed


def test_a_soft_reset_in_mid_conversation_leaves_it_dark_and_silent(desk, unit):
    unit.tap()
    unit.wait_for("LISTENING")
    unit.play(WORDS)
    unit.wait_for("SPEAKING")
    unit.type(b"\x01\x04")  # as mpremote does it, but at a known moment
    desk.wait_for_text("stopped")
    parked = unit.now
    assert "companion.start()" in desk.run("status")
    audio = "import M5; print(M5.Mic.isRunning(), M5.Speaker.isRunning())"
    assert desk.mpremote("resume", "exec", audio).split() == ["False", "False"]
    assert set(unit.ring) == {(0, 0, 0)} and not unit.speaker(parked).any()

    desk.mpremote("resume", "exec", "import companion; companion.start()")
    unit.wait_online()
    unit.tap()
    unit.wait_for("LISTENING")
    began = unit.now
    assert desk.mpremote("exec", audio).split() == ["False", "False"]
    assert "stopped" in desk.text(began) and set(unit.ring) == {(0, 0, 0)}
    unit.run(21_000)  # past the running unit's watchdog
    assert unit.report()["board"]["resets"] == []


def test_after_a_soft_reset_a_pdm_microphone_hears_again(desk):
    desk.serve()
    desk.preinstall(board="cores3-pdm", patience_ms=600)
    unit = desk.switch_on(board="cores3-pdm")
    unit.wait_online()
    desk.mpremote("exec", "pass")
    assert "reset button" in desk.refused("record", desk.folder / "room.wav")
    unit.type(b"import companion; companion.start()\r")
    unit.wait_online()
    unit.tap()
    unit.wait_for("LISTENING")
    unit.play(WORDS)
    unit.wait_for("SPEAKING")
    assert len(unit.resets) == 1


@pytest.mark.parametrize(
    ("path", "contents", "cause"),
    [
        ("settings.json", None, "has no settings yet"),
        ("settings.json", b'{"gateway": "\xff\xfe', "settings file is damaged"),
        ("settings.json", b'{"format": 2, "new": 1}', "format that this firmware does not know"),
        ("boards/cores3.json", b"{}", "profile that is missing or damaged"),
    ],
)
def test_unusable_settings_are_explained_and_the_repl_still_works(desk, path, contents, cause):
    desk.serve()
    desk.preinstall()
    sound = desk.settings()
    (desk.flash / path).unlink()
    if contents:
        (desk.flash / path).write_bytes(contents)
    desk.switch_on()
    desk.wait_for_text(cause, timeout_ms=5000)
    assert cause in json.loads(desk.run("status", "--json"))["last_error"]
    with running.firmware(desk.port) as repl:
        repl.run(f"companion.configure(board='cores3-bottom3', **{sound!r})")
    desk.unit.wait_online()


def test_a_recording_is_gapless_shown_on_the_screen_and_refused_when_muted(desk, unit):
    wav = desk.folder / "room.wav"
    unit.play(tone(120_000), wait=False)
    assert "0 samples clipped" in desk.run("record", wav, "--seconds", 1)
    samples = read_wav(wav).astype(float)
    phase = np.arange(len(samples)) * 0.17
    share = abs(np.mean(samples * np.exp(1j * phase))) ** 2 * 2 / np.mean(samples**2)
    assert len(samples) == 16_000 and share > 0.99
    assert "An engineer is recording" in desk.text()
    unit.wait_online()

    desk.run("set", "muted=true")
    assert "muted" in desk.refused("record", wav)
    assert unit.state == "IDLE"


def test_the_selftest_reports_what_the_board_does(desk):
    desk.serve()
    desk.preinstall(board="cores3-pdm")
    desk.switch_on(speed=20, board="cores3-pdm", round_trip_ms=100, echo_db=-10).wait_online()
    report = desk.folder / "report.json"
    try:
        desk.run("selftest", report, "--seconds", 3)
    except UserError as error:  # the gateway lives in real time, and a busy machine slows it
        assert str(error) == "these checks failed: throughput"
    checks = json.loads(report.read_text())["checks"]
    assert checks["tls"]["clock_accepted"] == "put back 30 years"
    assert checks["throughput"]["round_trip_ms"] >= 100
    assert checks["throughput"]["echoed_bytes_per_s"] <= 57_600  # the TCP window's ceiling
    assert checks["camera"]["slowest_look_ms"] == pytest.approx(175, abs=5)
    assert checks["capture"]["with_camera"] and checks["capture"]["with_link"]
    assert checks["hearing"]["ok"] and checks["memory"]["ok"]
    assert checks["memory"]["free"] <= checks["unit"]["internal_ram_bytes"] - 24_576 - 20_000
    assert checks["pdm"]["ok"] and checks["ring"]["answer"] == "not asked"
    assert desk.unit.hotspot.name is None and not desk.unit.violations
    assert "Panel: ILI9342C" in desk.printed and "Not checked: panel, backlight" in desk.printed
    assert "gateway.test" not in report.read_text() and "Caf" not in report.read_text()
    desk.unit.wait_online()


def test_the_selftest_fails_a_board_that_falls_short(desk):
    desk.serve()
    desk.preinstall()
    poor = {"face_ms": 600, "round_trip_ms": 500, "tls_clock_error_s": 0}
    with (desk.flash / "companion/audio/vad/detector.py").open("a") as file:
        file.write("Vad.score = lambda *_: 0\n")
    unit = desk.switch_on(speed=20, internal_ram_bytes=36_000, **poor)
    unit.wait_online()

    def ask(question):
        if "0.5 m" in question:
            desk.meanwhile(lambda: unit.face(60_000))
        return any(word in question for word in ("0.5 m", "hand", "tones", "talk"))

    with running.firmware(desk.port) as repl:
        report = selftest.run(repl, 3, ask)
    failed = "memory hearing panel backlight ring speech hand throughput capture"
    assert report["failed"] == failed.split()
    assert report["checks"]["tls"]["clock_accepted"] == "true"
    assert report["checks"]["face_at_0.5_m"]["saw_a_face"]


def test_the_selftest_measures_a_slower_board_and_suggests_its_settings(desk, monkeypatch):
    slower = {"bytecode_ns": 2500, "gc_mark_ns": 400, "i2c_us": 900, "flash_write_ms": 12}
    desk.serve()
    desk.preinstall()
    (desk.flash / "panel.json").unlink()
    unit = desk.switch_on(speed=20, panel="ili9342e", proximity_near=48, **slower)
    unit.wait_online()
    acts = {
        "Talk now": lambda: unit.play(np.tile(WORDS // 8, 2), wait=False),
        "Tap the screen once": lambda: unit.touch((99, 99)),
        "Hold the side button": lambda: unit._rig.power.key(True),
        "Let go now": lambda: unit._rig.power.key(False),
        "Close to the screen": lambda: unit._change(hand=True),
    }
    shown = []

    def follow_the_screen(moment):
        unit.touch(None)
        texts = unit._rig.screen.text
        if len(texts) > len(shown):
            shown[:] = [text for _, text in texts]
            for words in [words for words in acts if words in " ".join(shown[-6:])]:
                acts.pop(words)()

    unit.follow(follow_the_screen)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, default: " m away for" not in question)
    path = desk.folder / "report.json"
    desk.refused("selftest", path, "--seconds", 1)
    report = json.loads(path.read_text())
    assert set(report["failed"]) - {"throughput"} == {"hand"}
    measured = {row["name"]: row["measured"] for row in report["estimates"]}
    for name in *slower.keys() - {"gc_mark_ns"}, "update_us", "pixel_us", "tls_handshake_ms":
        assert measured[name] == pytest.approx(getattr(unit.parameters, name), rel=0.1), name
    assert None not in measured.values() and not unit.violations
    assert re.search(r"A garbage collection, ms +2\d\d +10\d  differs", desk.printed)
    assert "Panel: ILI9342E" in desk.printed
    peak_dbfs = 20 * np.log10(np.abs(WORDS // 8).max() / 32768)
    assert report["suggested"] == {
        "mic_gain": pytest.approx(2 * 10 ** ((-12 - peak_dbfs) / 20), abs=1),
        "hand_margin": pytest.approx(20, abs=1),
    }
    assert "Suggested: companion unit set mic_gain=" in desk.printed
