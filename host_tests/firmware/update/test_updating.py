"""A unit takes a good release, and survives every other kind."""

import time

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from companion.update.release import KEY_FILE
from companion_tools.device.releases import bundle
from host_tests.firmware.audio.wake.models import steady
from host_tests.firmware.scripted_gateway import STOP, tone
from host_tests.firmware.update.workshop import NEW, OLD, contents, replace

pytestmark = pytest.mark.micropython

NEVER_CONNECTS = {"net/link": "Link.poll = lambda *_: None\n"}
BAD = {
    "crashes at import": ({"loop": "1 / 0\n"}, "ZeroDivisionError"),
    "crashes in boot.py": ({"drivers/board": "import missing\n"}, "ImportError"),
    "crashes in its loop": ({"services": "SystemServices.receive = None\n"}, "TypeError"),
    "cannot read the settings": ({"settings": "FORMAT = 2\n"}, "format"),
    "hangs at import": ({"loop": "time.sleep(9999)\n"}, "did not come online"),
    "hangs every thread": (
        {"loop": "import camera\nwhile True: camera.init()\n"},
        "hung",
    ),
    "is deaf": ({"audio/vad/detector": "Vad.score = lambda *_: 0\n"}, "its own hearing"),
    "never connects": (NEVER_CONNECTS, "did not come online"),
}


def test_releases_take_turns_in_the_two_slots_and_outlive_a_power_cut(workshop, tmp_path):
    with workshop.home(tmp_path, files={"slots/a/companion/old/loop.py": b"stale"}) as home:
        for number, (version, slot) in enumerate([("2", "a"), ("3", "b"), ("4", "a")], 1):
            files = workshop.files(version)
            home.gateway.give(number, bundle.pack(version, files, workshop.key))
            assert home.outcome(number) == ("done", "")
            assert contents(tmp_path / "slots" / slot) == files
        home.unit.power_cycle()
        home.wait("hello", 5)
        assert home.versions() == [OLD, "2", "3", "4", "4"]
        assert not home.unit.violations


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_release_leaves_the_unit_on_its_old_version(workshop, tmp_path, fault):
    appended, cause = BAD[fault]
    with workshop.home(tmp_path) as home:
        home.gateway.give(1, workshop.release(**appended))
        state, detail = home.outcome(1)
        assert (state, cause in detail, home.versions()[-1]) == ("failed", True, OLD), detail
        assert home.stored("boot.json")["crashes"] == 0

        fetches = len(home.gateway.got("fetch"))
        home.gateway.give(1, home.gateway.release)  # as a gateway that missed the news would
        home.unit.run(1000)
        assert (len(home.gateway.got("fetch")), home.gateway.order) == (fetches, None)


def test_a_signed_release_brings_another_name(workshop, tmp_path):
    version, data = bundle.build(workshop.source, workshop.key, steady(-1, "Hello Jasper"))
    assert version.startswith(OLD + "+")
    with workshop.home(tmp_path, settings={"wake": ["tap", "name"]}) as home:
        home.gateway.give(1, data)
        assert (home.outcome(1), home.versions()[-1]) == (("done", ""), version)
        assert home.unit.status()["listens_for"] == {"name": ["Hello Jasper"]}


def test_a_trial_lasts_five_minutes(workshop, tmp_path):
    with workshop.home(tmp_path, parameters={"step_ms": 250}) as home:
        replace(tmp_path / "companion_boot.py", "TRIAL_S = 8", "TRIAL_S = 300")
        feeds_the_watchdog = (
            "Loop.run_once = lambda s: (s.services.health.watchdog.feed(), time.sleep(1))\n"
        )
        home.gateway.give(1, workshop.release(loop=feeds_the_watchdog))
        assert home.outcome(1, 330_000)[0] == "failed"
        began, ended = [reset["ts"] for reset in home.seen("resets")]
        assert 300_000 < ended - began < 303_000


def test_a_trial_waits_for_an_engineer_who_has_stopped_the_unit(workshop, tmp_path):
    with workshop.home(tmp_path) as home:
        home.gateway.give(1, workshop.release(**NEVER_CONNECTS))
        home.unit.wait_until(lambda: home.unit.console.count(b">>> ") == 2)
        home.unit.type(b"companion.stop()\r")
        home.unit.run(30_000)
        assert len(home.seen("resets")) == 1
        home.unit.type(b"companion.start()\r")
        assert home.outcome(1)[0] == "failed"


def test_what_was_tampered_with_is_never_started(workshop, tmp_path):
    files = workshop.files()
    good = bundle.pack(NEW, files, workshop.key)
    code = good.index(files["companion/__init__.mpy"]) + 100
    refused = [
        (good[:code] + bytes([good[code] ^ 1]) + good[code + 1 :], "does not match"),
        (good.replace(b'"9.0.0"', b'"9.0.1"', 1), "altered"),
        (bundle.pack(NEW, files, rsa.generate_private_key(65537, 3072)), "another key"),
        (good[:code], "cut short"),
        (bundle.pack(NEW, {"companion/../boot.py": b""}, workshop.key), "outside"),
    ]
    with workshop.home(tmp_path) as home:
        for number, (release, cause) in enumerate(refused, 1):
            home.gateway.give(number, release)
            state, detail = home.outcome(number)
            assert (state, cause in detail) == ("failed", True), detail
        (tmp_path / KEY_FILE).unlink()
        home.gateway.give(9, good)
        assert "no release key" in home.outcome(9)[1]
        assert (home.versions(), home.seen("resets")) == ([OLD], [])


def test_a_download_gives_way_to_the_resident_and_resumes_after_a_lost_link(workshop, tmp_path):
    options = {"warm": False, "settings": {"muted": False}, "parameters": {"step_ms": 10}}
    with workshop.home(tmp_path, **options) as home:
        unit, gateway = home.unit, home.gateway
        gateway.give(1, workshop.release())
        home.wait("fetch", 6)
        for offset_ms in range(0, 140, 20):  # a tap at each point of a write and its pause
            home.wait("fetch", len(gateway.got("fetch")) + 1)
            unit.run(offset_ms)
            unit.tap()
            unit.wait_for("LISTENING", 100)
            unit.run(150)
            unit.tap(*STOP)
            unit.wait_for("IDLE")
        blue = [change["ts"] for change in home.seen("ring") if change["rgb"][2]]
        taps = [touch["ts"] for touch in home.seen("touches")[::2]]
        assert max(lit - tap for lit, tap in zip(blue, taps, strict=True)) <= 100

        turn = home.ask()
        writes, fetches = len(home.seen("flash_writes")), len(gateway.got("fetch"))
        gateway.reply(turn, tone(500), goodbye=True)
        home.wait("played")
        assert (len(home.seen("flash_writes")), len(gateway.got("fetch"))) == (writes, fetches)
        assert home.seen("mic_samples_lost") == 0

        gateway.hang_up()
        home.wait("fetch", fetches + 3)
        offsets = [fetch["offset"] for fetch in gateway.got("fetch")]
        assert offsets == sorted(offsets)

        gateway.give(0)
        unit.run(300)
        said = gateway.got("fetch") + gateway.got("order_status")
        gateway.give(0)
        unit.run(1000)
        assert (gateway.got("fetch") + gateway.got("order_status"), unit.violations) == (said, [])


def test_updates_wait_for_tomorrow_once_the_days_writes_are_spent(workshop, tmp_path):
    with workshop.home(tmp_path, warm=False) as home:
        home.unit.wait_online()
        today = int(time.time()) // 86_400
        (tmp_path / "allowance.json").write_text(f'{{"day": {today}, "booked": 1450}}')
        home.gateway.give(1, workshop.release())
        for _ in range(2):  # a power cut buys no more
            home.unit.power_cycle()
            home.wait("order_status", len(home.gateway.got("order_status")) + 1)
            home.unit.wait_until(lambda: "budget" in home.gateway.got("order_status")[-1]["detail"])
            home.unit.run(1000)
        paths = [write["path"] for write in home.seen("flash_writes")]
        assert 40 < sum("slots" in path or "allowance" in path for path in paths) <= 50

        fetches = len(home.gateway.got("fetch"))
        home.gateway.send("welcome", protocol=1, time=(today + 1) * 86_400)
        home.wait("fetch", fetches + 5)


@pytest.mark.parametrize(("answer", "versions"), [(0, {OLD}), (1, {OLD, NEW})])
def test_a_unit_with_all_the_pieces_asks_before_it_switches(workshop, tmp_path, answer, versions):
    with workshop.home(tmp_path) as home:
        gateway = home.gateway
        gateway.release = workshop.release()
        order = {"id": 1, "release_bytes": len(gateway.release), "checks": True}
        home.unit.wait_online()
        gateway.send("order", **order)
        home.wait("order_check")
        gateway.hang_up()
        home.wait("order_check", 2)
        assert not home.seen("resets")
        gateway.send("order", **order | {"id": answer})
        home.unit.run(6000)
        assert set(home.versions()) == versions
