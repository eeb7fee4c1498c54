"""A unit that keeps crashing says so, can be reached, and tries again."""

import pytest

from host_tests.firmware.scripted_gateway import HELP
from host_tests.firmware.update.workshop import NEW, OLD, put

pytestmark = pytest.mark.micropython

WATCHDOG = 3
COARSE = {"step_ms": 200}


def start_with(flash, lines):
    main = flash / "main.py"
    main.write_text(lines + "\n" + main.read_text())


def safe_status(home):
    home.unit.wait_until(lambda: home.statuses() and "safe_mode" in home.statuses()[-1], 150_000)
    return home.statuses()[-1]


def test_repeated_crashes_lead_to_safe_mode_which_says_why_and_can_be_updated(workshop, tmp_path):
    with workshop.home(tmp_path, parameters=COARSE) as home:
        start_with(
            tmp_path,
            "import companion, companion.loop\n"
            f"if companion.VERSION == {OLD!r}: companion.loop.Loop._hear = lambda _: 1 / 0",
        )
        assert "ZeroDivisionError" in safe_status(home)["safe_mode"]
        assert [reset["cause"] for reset in home.unit.resets] == [WATCHDOG] * 3
        assert "Safe mode I cannot talk just now. For help, use your phone" in home.text()
        home.unit.mains(False)
        home.unit.run(1400)
        assert "Plug me in. If you need help, use your phone" in home.showing()

        home.unit.type(b"print(companion.status()['state'])\r")
        home.unit.wait_until(lambda: b"\nSAFE_MODE" in home.unit.console)

        home.gateway.give(1, workshop.release(loop="1 / 0\n"))
        assert home.outcome(1)[0] == "failed"
        assert "safe_mode" in home.unit.status()
        home.gateway.give(2, workshop.release())
        assert home.outcome(2) == ("done", "")
        home.unit.power_cycle()
        home.unit.wait_online()
        assert (home.statuses()[-1]["state"], home.versions()[-1]) == ("IDLE", NEW)


def test_a_dead_microphone_is_named_and_tried_again_only_now_and_then(workshop, tmp_path):
    options = {"files": {"boot.json": b'{"crashes": 2, "expected": true}'}, "parameters": COARSE}
    with workshop.home(tmp_path, settings={"muted": False}, **options) as home:
        start_with(tmp_path, "from companion import safe_mode\nsafe_mode.RETRY_MS = 25_000")
        home.unit.mic_fault("zeros", lasting=True)
        assert safe_status(home)["safe_mode"] == "the microphone gives no sound"

        home.wait("hello", 3)
        home.unit.run(400)
        after_safe_mode = home.gateway.got("trace")[-1]
        assert after_safe_mode["boot"] == home.statuses()[0]["boot"]  # the crash's is still kept
        entered, retried = [reset["ts"] for reset in home.unit.resets]
        assert retried - entered > 25_000
        home.wait("hello", 4)
        assert "safe_mode" in home.unit.status()  # after a single failure, this time

        home.unit.mic_fault(None)
        home.wait("hello", 5)
        assert home.ask()
        assert not home.unit.violations


def in_safe_mode(workshop, folder, help_control):
    state = b'{"crashes": 3, "cause": "it hung", "expected": true}'
    settings = {"help_control": help_control}
    return workshop.home(folder, files={"boot.json": state}, settings=settings)


def test_safe_mode_keeps_the_help_control_and_says_how_the_call_stands(workshop, tmp_path):
    with in_safe_mode(workshop, tmp_path, help_control=True) as home:
        safe_status(home)
        home.unit.network(False)
        home.unit.tap(*HELP)
        home.unit.run(300)
        assert "Nobody was reached. Use your phone or alarm." in home.showing()
        stored = home.stored("help.json")

        home.unit.network(True)
        request = home.wait("help")
        assert (request["id"], request["at"]) == (stored["id"], stored["at"])
        assert "turn" not in request
        home.gateway.send("help_ack", id=request["id"])
        home.unit.run(300)
        assert "Calling for help" in home.showing()
        assert home.stored("help.json")["id"] == 0
        home.gateway.send("display", title="", choices=[], help="told", news="Tom is coming")
        home.unit.run(300)
        assert "Tom is coming" in home.showing()

        home.unit.tap(*HELP)
        assert "turn" not in home.wait("help", 2)
        home.unit.run(300)
        assert "Tom" not in home.showing() and "Calling for help" in home.showing()
        home.unit.run(20_000)  # with no acknowledgement
        assert "Nobody was reached" in home.showing()
        assert not home.unit.violations


def test_safe_mode_has_the_help_control_only_while_it_is_switched_on(workshop, tmp_path):
    with in_safe_mode(workshop, tmp_path, help_control=False) as home:
        safe_status(home)
        home.unit.tap(*HELP)
        home.unit.run(300)
        assert ("Help" in home.showing(), home.gateway.got("help")) == (False, [])
        home.gateway.send("settings", settings={"help_control": True})
        home.unit.run(300)
        home.unit.tap(*HELP)
        assert home.wait("help") and "Help" in home.showing()


def test_power_cuts_are_not_crashes_and_cost_no_write(workshop, tmp_path):
    with workshop.home(tmp_path) as home:
        for count in range(1, 6):
            home.wait("hello", count)
            home.unit.power_cycle()
        home.unit.wait_online()
        assert home.unit.status()["state"] == "IDLE"
        assert not (tmp_path / "boot.json").exists()


def test_crashes_are_forgotten_after_a_long_run(workshop, tmp_path):
    with workshop.home(tmp_path, files={"boot.json": b'{"crashes": 2, "expected": true}'}) as home:
        start_with(tmp_path, "from companion.update import updater\nupdater.STEADY_MS = 2000")
        home.unit.run(1500)
        assert home.stored("boot.json")["crashes"] == 2
        home.unit.run(2000)
        assert home.stored("boot.json")["crashes"] == 0


def test_a_release_too_damaged_for_safe_mode_falls_back_on_the_usb_install(workshop, tmp_path):
    with workshop.home(tmp_path, parameters=COARSE) as home:
        home.gateway.give(1, workshop.release())
        home.outcome(1)
        put(tmp_path, {"slots/a/companion/net/link.mpy": b"rot"})
        home.unit.power_cycle()
        home.unit.wait_until(lambda: "safe_mode" in home.statuses()[-1], 400_000)
        assert (home.versions()[-1], "mpy" in home.statuses()[-1]["safe_mode"]) == (OLD, True)
        home.gateway.give(2, workshop.release())
        assert (home.outcome(2), home.versions()[-1]) == (("done", ""), NEW)


def test_a_unit_that_can_only_crash_spares_its_flash(workshop, tmp_path):
    state = b'{"crashes": 5, "cause": "it hung", "expected": true}'
    files = {"boot.json": state, "companion/net/link.mpy": b"rot"}
    with workshop.home(tmp_path, files=files, parameters=COARSE) as home:
        home.unit.wait_until(lambda: len(home.unit.resets) == 2, 130_000)
        writes = [write for write in home.unit.flash_writes if "boot.json" in write["path"]]
        assert writes[-1]["ts"] < home.unit.resets[0]["ts"]
