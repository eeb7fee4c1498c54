"""The power fails before each flash write in turn. The unit has the old or the new, whole."""

import itertools

import pytest

from companion_tools.releases import bundle
from host_tests.releases.workshop import NEW, OLD, contents

pytestmark = pytest.mark.micropython

POWER_ON = 1
WIFI = [{"ssid": "new", "password": "new-secret"}]
QUICK_FLASH = {"flash_write_ms": 1}


def cut_at(home, number):
    """Run up to the cut. False if the order was carried out with fewer writes."""
    unit = home.unit
    while True:
        restarts = len(unit.resets)
        unit.cut_power_at_write(number - len(unit.flash_writes))  # a restart disarms it
        unit.wait_until(lambda n=restarts: unit.resets[n:] or not home.gateway.order)
        if not home.gateway.order or unit.resets[-1]["cause"] == POWER_ON:
            return bool(home.gateway.order)


def test_at_every_write_of_an_update(workshop, tmp_path):
    files = workshop.files()
    release = bundle.pack(NEW, files, workshop.key)
    stale = {"slots/a/companion/stale.py": b""}
    started = []
    for number in itertools.count(1):
        flash = tmp_path / str(number)
        with workshop.home(flash, files=stale, parameters=QUICK_FLASH) as home:
            home.gateway.give(1, release)
            if not cut_at(home, number):
                break
            whole = contents(flash / "slots/a") == files
            started.append(home.wait("hello", len(home.versions()) + 1)["version"])
            assert started[-1] == OLD or whole
            assert home.outcome(1) == ("done", "")
            assert (home.versions()[-1], home.stored("boot.json")["slot"]) == (
                NEW,
                "/flash/slots/a",
            )
            assert contents(flash / "slots/a") == files
            assert not home.unit.violations
    assert started == [OLD] * started.count(OLD) + [NEW] * started.count(NEW)
    assert min(started.count(OLD), started.count(NEW)) >= 8


@pytest.mark.parametrize(
    ("changes", "writes_before"), [({"wifi": WIFI, "mic_gain": 4}, 12), ({"mic_gain": 4}, 3)]
)
def test_at_every_write_of_a_change_of_settings(workshop, tmp_path, changes, writes_before):
    kept_old = []
    for number in itertools.count(1):
        with workshop.home(tmp_path / str(number), warm=False, parameters=QUICK_FLASH) as home:
            home.unit.networks({"home": "virtual-home", "new": "new-secret"})
            old = home.stored("settings.json")
            home.gateway.give(1, **workshop.signed(changes, forget_wifi=True))
            if not cut_at(home, number):
                break
            found = home.stored("settings.json")
            assert found == old or found.items() >= (old | changes).items()
            kept_old.append(found == old)
            assert home.outcome(1) == ("done", "")
            assert home.stored("settings.json").items() >= (old | changes).items()
            assert not home.unit.violations
    assert kept_old.count(True) >= writes_before and kept_old.count(False) >= 3


def test_a_release_that_keeps_losing_power_is_given_up(workshop, tmp_path):
    with workshop.home(tmp_path) as home:
        home.gateway.give(1, workshop.release())
        for count in (2, 3, 4):
            assert home.wait("hello", count)["version"] == NEW
            home.unit.power_cycle()
        assert home.outcome(1) == ("failed", "rolled back: it lost power 3 times")
        assert home.versions()[-1] == OLD
