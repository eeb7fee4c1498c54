"""`companion release`, as an operator uses it."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from companion.update import signed_order
from companion_tools.device.releases import bundle, keys, orders, progress
from companion_tools.errors import UserError
from companion_tools.store import units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Order
from host_tests.cli import command

pytestmark = pytest.mark.slow  # the workshop runs the compiler

WIFI = '[[wifi]]\nssid = "Café 🌷"\npassword = "hunter2-secret"\n'


def companion(line):
    return command.companion(f"release {line}")


@pytest.fixture
def fleet(store, workshop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(workshop.key_path, keys.default_path())
    with store.write() as db:
        for unit in ("a", "b", "c", "gone"):
            units.enrol(db, unit)
        units.revoke(db, "gone")
    for version in "12":
        data = bundle.pack(version, {"companion/a": version.encode()}, workshop.key)
        (tmp_path / f"{version}.release").write_bytes(data)
    (tmp_path / "change.toml").write_text(WIFI, encoding="utf-8")
    return store


def due(store):
    with store.read() as db:
        return orders.due(db, ["a", "b", "c", "gone"])


def report(store, unit, state, detail="", order=None):
    number = order or due(store)[unit].id
    with store.write() as db:
        orders.record(db, unit, number, state, 40, detail)
        if state == "done" and (version := db.get(Order, number).version):
            units.record_presence(db, unit, "link", version)


def test_a_release_goes_to_chosen_units_and_then_to_the_rest_but_for_those_it_failed_on(fleet):
    assert "to 2 units" in companion("roll-out 1.release a b")
    with pytest.raises(UserError, match="no unit has proved 1"):
        companion("roll-out 1 --rest")
    report(fleet, "a", "done")
    report(fleet, "b", "failed", "rolled back: it hung")
    assert "to 1 unit." in companion("roll-out 1 --rest")
    assert "No further unit" in companion("roll-out 1.release --rest")
    report(fleet, "c", "downloading")
    assert list(due(fleet)) == ["c"]
    shown = companion("status")
    assert "1 1 of 3 1 failed, 1 downloading, 1 done" in shown
    assert "c 1 downloading 40%" in shown and "rolled back: it hung" in shown
    assert "to 1 unit." in companion("roll-out 1 b")


def test_withdrawing_or_replacing_stops_only_the_units_that_have_not_switched(fleet):
    companion("roll-out 1.release a b c")
    crossed = due(fleet)["c"].id
    report(fleet, "a", "trying")
    companion("roll-out 2.release b")
    assert "replaced by 2" in companion("status 1")
    assert "Withdrew 1 order." in companion("withdraw 1")
    assert sorted(due(fleet)) == ["a", "b"]
    report(fleet, "c", "downloading", order=crossed)
    assert "c" not in due(fleet)
    report(fleet, "c", "done", order=crossed)
    assert "c 1 done" in companion("status 1")
    with pytest.raises(UserError, match="was withdrawn"):
        companion("roll-out 1 --rest")


def test_a_unit_cannot_report_on_or_fetch_anothers_order(fleet):
    companion("roll-out 1.release a")
    number = due(fleet)["a"].id
    report(fleet, "b", "failed", order=number)
    with fleet.read() as db:
        assert [orders.piece(db, unit, number, 1, 3) for unit in "ab"] == [b"RL1", None]


@pytest.mark.parametrize("ending", ["taken", "withdrawn", "expired"])
def test_a_password_leaves_the_database_once_it_is_not_needed(fleet, ending):
    assert "Changing wifi on 1 unit" in companion("configure change.toml a")
    assert due(fleet)["a"].settings == {"wifi": [{"ssid": "Café 🌷", "password": "hunter2-secret"}]}
    assert "hunter2" not in companion("status") + repr(due(fleet))
    orders.expire(fleet, utc_now() + timedelta(days=6))
    assert due(fleet)["a"].settings
    if ending == "taken":
        report(fleet, "a", "trying")
    elif ending == "withdrawn":
        companion("withdraw --settings")
    else:
        orders.expire(fleet, utc_now() + timedelta(days=8))
    with fleet.read() as db:
        assert list(db.scalars(select(Order.settings))) == [None]


def test_the_operator_is_told_which_units_are_offline_and_must_wait(fleet):
    with fleet.write() as db:
        units.record_presence(db, "a", "link", "0")
    assert companion("configure change.toml a") == "Changing wifi on 1 unit."
    told = companion("configure change.toml --all")
    assert "Offline now: 2 units (b, c)" in told and "given these on site" in told
    assert "must wait until a unit connects, for at most 7 days" in told


def is_signed(workshop, order, unit, **terms):
    modulus = workshop.key.public_key().public_numbers().n
    return signed_order.check(order._asdict(), terms, unit, modulus) == order.signed_ms


def test_each_unit_gets_its_own_signature(fleet, workshop):
    companion("configure change.toml --all --forget-wifi")
    found = due(fleet)
    assert sorted(found) == ["a", "b", "c"]
    for unit, order in found.items():
        assert order.forget_wifi
        assert is_signed(workshop, order, unit, settings=order.settings, forget_wifi=True)


def test_the_key_is_needed_only_for_units_that_check_orders(fleet, workshop):
    with fleet.write() as db:
        units.record_status(db, "a", {"checks_orders": True})
        units.record_status(db, "b", {"version": "0.2.0"})
    with pytest.raises(UserError, match="cannot read the release key"):
        companion("roll-out 1.release a b --key none")
    assert due(fleet) == {}
    companion("roll-out 1.release a b")
    assert is_signed(workshop, due(fleet)["a"], "a", version="1")
    assert (due(fleet)["a"].settings, due(fleet)["b"].signature) == (None, None)
    assert "Older firmware on 1 unit (b)" in companion("configure change.toml b --key none")
    Path("new.release").write_bytes(workshop.release())
    assert "to 1 unit" in companion("roll-out new.release a --key none")


@pytest.mark.parametrize("order", ["roll-out 1.release a b c", "configure change.toml a b c"])
def test_a_revoked_unit_is_not_waiting_nor_a_lapsed_trial_trying(fleet, order):
    def states():
        with fleet.read() as db:
            listed = progress.settings_changes(db) or progress.roll_outs(db)[0].orders
        return {one.unit_id: one.state for one in listed}

    companion(order)
    report(fleet, "b", "trying")
    report(fleet, "c", "trying")
    with fleet.write() as db:
        units.revoke(db, "a")
        db.get(Order, orders.due(db, ["b"])["b"].id).changed_at -= timedelta(minutes=11)
    assert states() == {"a": "revoked", "b": "unknown", "c": "trying"}
    shown = companion("status")
    assert "revoked" in shown and "not said how its trial ended" in shown and "waiting" not in shown
    report(fleet, "b", "done")
    with fleet.write() as db:
        units.enrol(db, "a")
    assert states() == {"a": "waiting", "b": "done", "c": "trying"}


def test_a_pasted_space_in_a_change_of_wifi_is_named(fleet, tmp_path):
    (tmp_path / "change.toml").write_text(WIFI.replace("é ", "é\xa0"), encoding="utf-8")
    assert "holds a no-break space" in companion("configure change.toml a")


def test_settings_go_ahead_of_a_download_but_not_of_a_trial(fleet):
    companion("roll-out 1.release a b")
    report(fleet, "b", "trying")
    companion("configure change.toml --all")
    assert {unit: bool(order.settings) for unit, order in due(fleet).items()} == {
        "a": True,
        "b": False,
        "c": True,
    }


@pytest.mark.parametrize(
    ("line", "text", "cause"),
    [
        ("roll-out 1.release", "", "name the units"),
        ("roll-out 1.release a typo", "", "no unit 'typo'"),
        ("roll-out 1.release gone", "", "revoked"),
        ("roll-out 3.release a", "", "cannot read 3.release"),
        ("roll-out 3 a", "", "no release '3'"),
        ("roll-out typed a", "text", "not a release"),
        ("configure typed a", "", "changes nothing"),
        ("configure typed a", "mic_gain = 99", "1 to 32"),
        ("configure typed a", "muted = false", "muted"),
        ("configure typed a", 'gateway = "gateway.example.org"', "such as wss://"),
        ("configure typed a", 'gateway = "https://care.test/login?next=/"', "address of a page"),
        ("build --key none", "", "`companion release key` makes one"),
        ("configure change.toml a --key none", "", "name its file with --key"),
        ("configure typed a --forget-wifi", "mic_gain = 3", "would leave no network"),
        ("build --key typed", "text", "not a private key"),
        ("key --key typed", "text", "exists already"),
        ("withdraw", "", "name the version"),
    ],
)
def test_a_mistake_is_named_and_orders_nothing(fleet, tmp_path, line, text, cause):
    (tmp_path / "typed").write_text(text)
    with pytest.raises(UserError, match=cause):
        companion(line)
    assert due(fleet) == {}


def test_a_version_never_means_two_things(fleet, workshop, tmp_path):
    companion("roll-out 1.release a")
    (tmp_path / "1.release").write_bytes(bundle.pack("1", {"companion/a": b"?"}, workshop.key))
    with pytest.raises(UserError, match="raise VERSION"):
        companion("roll-out 1.release b")


def test_the_private_key_is_its_owners_alone_and_never_goes_to_a_unit():
    companion("key")
    assert keys.default_path().stat().st_mode & 0o777 == 0o600
    with pytest.raises(UserError, match="not a public key"):
        keys.for_unit(keys.default_path())


def test_orders_work_on_each_database(any_store):
    with any_store.write() as db:
        units.enrol(db, "a")
        orders.add_release(db, "1", bytes(range(256)))
        orders.roll_out(db, "1", ["a"])
    order = due(any_store)["a"]
    with any_store.write() as db:
        assert (order.release_bytes, orders.piece(db, "a", order.id, 0, 2)) == (256, b"\0\1")
        orders.change_settings(db, {"mic_gain": 3}, ["a"])
    report(any_store, "a", "done")
    assert due(any_store) == {"a": order}
