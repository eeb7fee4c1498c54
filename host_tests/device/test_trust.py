"""Whom a unit trusts, on a board that checks dates by the true clock and on one that is fast."""

import time

import pytest

from companion_tools.sim.board.parameters import THIRTY_YEARS_S
from companion_tools.store import units
from host_tests.device.certificates import Authority
from host_tests.device.desk import UNIT

pytestmark = pytest.mark.slow
either_clock = pytest.mark.parametrize("error_s", [0, THIRTY_YEARS_S], ids=["true", "fast"])

FAULTS = {
    "host": ({"host": "other.test"}, {}, "certificate is for another host name"),
    "expired": ({"days": (-90, -1)}, {}, "certificate has expired"),
    "ca": ({"issuer": Authority("A stranger")}, {}, "certificate is from an unknown CA"),
    "token": ({}, {"token": "wrong"}, "refused this unit's token"),
}


def clock_of(desk):
    desk.unit.type(b"import time; print('clock', time.time())\r")
    desk.unit.run(100)
    return int(desk.unit.console.split(b"\nclock ")[-1].split()[0])


@either_clock
@pytest.mark.parametrize("fault", FAULTS)
def test_a_refusal_names_its_cause_on_the_screen_and_in_the_status(desk, fault, error_s):
    certificate, settings, cause = FAULTS[fault]
    desk.serve(**certificate)
    desk.preinstall(**settings)
    unit = desk.switch_on(tls_clock_error_s=error_s)
    desk.wait_for_text(cause)
    link = unit.status()["link"]
    assert cause in link["error"] and link["connections"] == 0
    assert abs(clock_of(desk) - time.time()) < 3600
    with desk.gateway.store.read() as db:
        assert units.get(db, UNIT).seen_at is None


@either_clock
def test_with_no_clock_and_no_ntp_it_says_so_and_keeps_trying(desk, error_s):
    desk.serve()
    desk.preinstall()
    unit = desk.switch_on(tls_clock_error_s=error_s)
    unit.ntp(False)
    desk.wait_for_text("The clock is not set, and no time server answers")
    assert "clock is not set" in unit.status()["link"]["error"]
    unit.ntp(True)
    unit.wait_online()
    assert abs(clock_of(desk) - time.time()) < 3600


def test_a_reset_while_the_clock_is_put_back_does_not_lose_the_time(desk):
    desk.serve()
    desk.preinstall()
    unit = desk.switch_on()
    unit.wait_online()
    unit.ntp(False)
    unit.type(b"companion.stop(); from companion.net import clock\r")
    unit.type(b"clock.WallClock().put_back(True)\r")
    unit.wait_until(lambda: unit.console.count(b">>> ") == 3)
    assert clock_of(desk) < THIRTY_YEARS_S
    unit.power_cycle()
    unit.wait_online()
