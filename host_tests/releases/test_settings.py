"""Settings from afar must be signed, and stay only if the unit can still be reached."""

import contextlib
import time

import pytest

from companion.update.release import KEY_FILE
from companion_tools.releases import bundle, keys
from companion_tools.simulator.parameters import Parameters
from companion_tools.simulator.unit import WIFI as HOME
from host_tests.releases.workshop import NEW, OLD, OrderingGateway

pytestmark = pytest.mark.micropython

WIFI = [{"ssid": "Café", "password": "new-secret"}]
LOUDER = {"wake": ["tap", "voice"], "mic_gain": 32, "vad_sensitivity": 9}
UNSIGNED = ("failed", "this order must be signed with the release key")
ALTERED = ("failed", "it was altered, or signed for another unit or with another key")
REPLAYED = ("failed", "it is no newer than the unit's last order or its USB install")


def test_a_unit_moves_to_another_network_and_gateway(workshop, tmp_path):
    with workshop.home(tmp_path) as home, contextlib.closing(OrderingGateway()) as other:
        home.unit.follow(other.pump)
        home.unit.networks({"home": "virtual-home", "Café": "new-secret"})
        changes = {"wifi": WIFI, "gateway": other.url, "mic_gain": 4}
        home.gateway.give(1, **workshop.signed(changes, forget_wifi=True))
        first, home.gateway = home.gateway, other
        assert home.outcome(1) == ("done", "")
        assert home.stored("settings.json").items() >= changes.items()
        assert "new-secret" not in f"{first.messages} {other.messages} {home.stored('boot.json')}"


@pytest.mark.parametrize("change", [{"wifi": WIFI}, {"gateway": "wss://nowhere.example.org"}])
def test_a_change_that_takes_the_unit_offline_is_reverted_whole(workshop, tmp_path, change):
    with workshop.home(tmp_path) as home:
        before = home.stored("settings.json")
        order = workshop.signed(change | {"mic_gain": 4}, forget_wifi=True)
        home.gateway.give(1, **order)
        assert home.outcome(1) == ("failed", "rolled back: it did not come online and stay well")
        assert home.stored("settings.json") == before
        assert home.unit.status()["settings"]["mic_gain"] == 2
        home.gateway.give(2, **order)
        assert home.outcome(2) == REPLAYED


def test_tuning_needs_no_restart_and_what_is_not_the_gateways_is_refused(workshop, tmp_path):
    with workshop.home(tmp_path) as home:
        for number, (changes, outcome) in enumerate(
            [
                ({"mic_gain": 4}, ("done", "")),
                ({"muted": False}, ("failed", "muted cannot be changed from afar")),
                ({"wifi": []}, ("failed", "wifi is not set")),
            ],
            1,
        ):
            home.gateway.give(number, **workshop.signed(changes))
            assert home.outcome(number) == outcome
        home.gateway.give(4, **workshop.signed({"gateway": "ws://gateway.test"}))
        assert "not encrypted" in home.outcome(4)[1]
        assert (home.stored("settings.json")["mic_gain"], home.seen("resets")) == (4, [])


def test_a_new_network_is_added_to_those_that_the_unit_has(workshop, tmp_path):
    with workshop.home(tmp_path) as home:
        home.gateway.give(1, **workshop.signed({"wifi": WIFI}))
        assert home.outcome(1) == ("done", "")
        seven = [{"ssid": str(number), "password": ""} for number in range(7)]
        home.gateway.give(2, **workshop.signed({"wifi": seven}))
        assert "makes 9 Wi-Fi networks" in home.outcome(2)[1]
        assert home.stored("settings.json")["wifi"] == WIFI + HOME


@pytest.mark.parametrize("boot", [b"{}", b'{"crashes": 3, "expected": true}'], ids=["well", "safe"])
def test_a_gateway_alone_can_change_only_volume_patience_and_the_help_button(
    workshop, tmp_path, boot
):
    with workshop.home(tmp_path, files={"boot.json": boot}) as home:
        home.unit.wait_online()
        before = home.unit.status()["settings"]
        others = LOUDER | {"gateway": "wss://other.test", "wifi": WIFI}
        for number, (name, value) in enumerate(others.items(), 1):
            home.gateway.give(number, settings={name: value})
            assert home.outcome(number) == UNSIGNED
        harmless = {"volume": 3, "patience_ms": 3000, "help_control": True}
        never = {"muted": False, "allow_unencrypted": True, "board": "cores3-pdm", "token": "new"}
        home.gateway.send("settings", settings=others | never | harmless)
        home.unit.run(3000)
        assert home.unit.status()["settings"] == before | harmless
        assert (home.stored("settings.json")["wifi"], home.seen("resets")) == (HOME, [])


def test_a_signature_holds_only_for_its_own_unit_key_and_terms(workshop, tmp_path):
    keys.create(tmp_path / "other.pem")
    order = workshop.signed({"mic_gain": 4, "wifi": HOME})
    terms = {name: order[name] for name in ("settings", "forget_wifi")}
    other_key = keys.load_private(tmp_path / "other.pem")
    with workshop.home(tmp_path / "flash") as home:
        before = home.stored("settings.json")
        for number, wrong in enumerate(
            [
                workshop.signed(order["settings"], unit="02c0ffee0002"),
                keys.sign_order(other_key, Parameters.unique_id, terms),
                {"settings": order["settings"] | {"mic_gain": 32}},
                {"settings": order["settings"] | {"wake": ["voice"]}},
                {"settings": {"mic_gain": 4}},
                {"forget_wifi": True},
                {"signed_ms": order["signed_ms"] + 1},
                {"signature": "not hex"},
                {"signature": ""},
            ],
            1,
        ):
            home.gateway.give(number, **order | wrong)
            assert home.outcome(number) == ALTERED, wrong
        assert home.stored("settings.json") == before
        home.gateway.give(20, **order)
        assert home.outcome(20) == ("done", "")


def test_a_signed_change_cannot_be_replayed_or_follow_a_newer_one(workshop, tmp_path):
    with workshop.home(tmp_path) as home:
        taken, held_back = workshop.signed(LOUDER), workshop.signed(LOUDER)
        quiet = workshop.signed({"wake": ["tap"]})
        for number, order in enumerate([taken, quiet], 1):
            home.gateway.give(number, **order)
            assert home.outcome(number) == ("done", "")
        home.unit.power_cycle()
        home.wait("hello", 2)
        for number, order in enumerate([taken, held_back, quiet], 3):
            home.gateway.give(number, **order)
            assert home.outcome(number) == REPLAYED
        assert home.unit.status()["settings"]["wake"] == ["tap"]


@pytest.mark.parametrize(("days", "state"), [(6, "done"), (8, "failed"), (-1, "failed")])
def test_a_signature_holds_for_seven_days(workshop, tmp_path, days, state):
    with workshop.home(tmp_path) as home:
        home.unit.wait_online()
        home.gateway.send("welcome", protocol=1, time=int(time.time()) + days * 86_400)
        home.gateway.give(1, **workshop.signed(LOUDER))
        outcome, detail = home.outcome(1)
        assert (outcome, "expired" in detail) == (state, state == "failed")


def test_a_unit_with_no_key_says_so(workshop, tmp_path):
    with workshop.home(tmp_path, files={KEY_FILE: b""}) as home:
        home.gateway.give(1, **workshop.signed(LOUDER))
        assert home.outcome(1) == ("failed", "this unit has no release key; install one over USB")


def test_a_gateway_alone_cannot_go_back_to_a_release_that_checks_no_orders(workshop, tmp_path):
    files = workshop.files()
    del files["companion/update/signed_order.mpy"]  # so it crashes, once it is let in
    release = bundle.pack(NEW, files, workshop.key)

    def signed(version):
        return keys.sign_order(workshop.key, Parameters.unique_id, {"version": version})

    with workshop.home(tmp_path) as home:
        home.gateway.give(1, release)
        assert home.outcome(1) == UNSIGNED
        home.gateway.give(2, release, **signed("another"))
        assert home.outcome(2) == ALTERED
        assert (home.versions(), home.seen("resets")) == ([OLD], [])
        order = signed(NEW)
        home.gateway.give(3, release, **order)
        assert "rolled back: it crashed" in home.outcome(3)[1]
        home.gateway.give(4, release, **order)
        assert home.outcome(4) == REPLAYED
