"""A unit that cannot join its Wi-Fi is mended from a phone."""

import json

import dns.message
import pytest

from companion import protocol
from companion_tools.sim.board.unit import WifiRouter
from host_tests.firmware.scripted_gateway import HELP, MUTE, tone
from host_tests.firmware.wifi_setup.home import (
    ADDRESS,
    CLOSE,
    CLOSE_UNDER_WORDS,
    SET_UP,
    SHOW_THE_CODE,
    Visitor,
    session,
)

pytestmark = pytest.mark.micropython

OLD, NEW = {"home": "old secret"}, {"home": "new secret"}
PROBES = {
    "captive.apple.com": "/hotspot-detect.html",
    "connectivitycheck.gstatic.com": "/generate_204",
    "www.msftconnecttest.com": "/connecttest.txt",
}
PORT_TAKEN = "import socket\nmade = socket.socket(); made.bind(('192.0.2.1', 80)); made.listen()"
PASSWORD_REFUSED = """import network
def refuse(self, **changes):
    raise RuntimeError("Wifi Unknown Error 0x0102")
type(network.WLAN(network.AP_IF)).config = refuse"""


def shorten(visitor, module, **waits):
    changes = "".join(f"{module.split('.')[-1]}.{name} = {ms}\n" for name, ms in waits.items())
    package, _, leaf = f"companion.{module}".rpartition(".")
    visitor.room.patch_firmware(
        f"import companion.preload\nfrom {package} import {leaf}\n{changes}"
    )


def test_a_new_password_replaces_the_old_and_nothing_else_changes_or_is_shown():
    with session({"flat": "flat secret"} | OLD, NEW, volume=3) as visitor:
        unit = visitor.unit
        visitor.sees("password is wrong")
        unit.run(5000)
        assert unit.hotspot.name is None, "nobody has touched it"
        visitor.join()
        before, pages = visitor.stored(), visitor.get()

        said = visitor.submit(network="home", password="not this one")
        assert said.startswith('The password for "home" is wrong')
        visitor.sees('The password for "home" is wrong')
        assert visitor.stored() == before
        assert 'value="not this one"' in visitor.get()
        other = Visitor(visitor.room)
        assert other.phone.join(*visitor.code)
        pages += other.get()

        extras = {"gateway": "wss://other.test", "volume": 9}
        assert visitor.submit(network="home", password="new secret ", **extras) == (
            'Connected to "home".'
        )
        visitor.sees('Connected to "home".')
        assert visitor.networks() == [("home", "new secret"), ("flat", "flat secret")]
        assert visitor.stored().items() >= (before | {"wifi": visitor.stored()["wifi"]}).items()

        unit.wait_until(lambda: not unit.hotspot.name, 21_000)
        assert visitor.room.transitions() == [] and unit.online
        kept = [unit.status(), unit.trace(), visitor.room.gateway.messages, unit.console.decode()]
        for secret in ("secret", "not this one", "t0ken", "flat", visitor.code[1]):
            assert secret not in pages + json.dumps(kept)
        assert "secret" not in visitor.room.text()
        unit.power_cycle()
        unit.wait_online()


def test_each_failure_is_named_and_a_hidden_open_or_oddly_named_network_is_joined():
    in_range = dict.fromkeys(("attic", "full", "latin", "campus"), "a password") | {"guest": ""}
    with session({}, in_range) as visitor:
        visitor.unit.routers(
            {
                "attic": WifiRouter(hidden=True),
                "full": WifiRouter(gives_addresses=False),
                "latin": WifiRouter(broadcast=b"Caf\xe9".hex(), internet=False),
                "guest": WifiRouter(internet=False),
                "campus": WifiRouter(security=5),
            }
        )
        shorten(visitor, "wifi_setup.session", GATEWAY_MS=2000)
        visitor.sees("No Wi-Fi is set up")
        visitor.join()
        assert "attic" not in visitor.get() and "cannot use its kind" in visitor.get()
        for fields, said in [
            ({"password": "a password"}, "Choose a network"),
            ({"network": "full", "password": "short"}, "from 8 to 63"),
            ({"name": "x" * 33}, "cannot be a network's name"),
            ({"network": "guest", "visit": "another site's"}, "out of date"),
            ({"name": "cellar", "password": "a password"}, '"cellar" was not found'),
            ({"name": "attic"}, 'The security of "attic" does not match'),
            ({"network": "full", "password": "a password"}, "gave the unit no address"),
        ]:
            assert said in visitor.submit(**fields)
            assert visitor.networks() == []
            if "visit" not in fields:
                assert all(f'value="{typed}"' in visitor.get() for typed in fields.values())
        for name, password in ("guest", "needless"), ("Caf?", "a password"):
            said = visitor.submit(network=name, password=password)
            assert said.startswith(f'Joined "{name}", but not online.')
            assert f'value="{password}"' not in visitor.get()
        visitor.unit.refuse_wifi(1)
        assert visitor.submit(name="attic ", password="a password") == 'Connected to "attic".'
        assert visitor.networks() == [
            ("attic", "a password"),
            ("Caf?", "a password"),
            ("guest", ""),
        ]


@pytest.mark.parametrize("runtime", ["micropython", "cpython"])
def test_phones_are_led_to_the_page_whatever_else_they_send(runtime):
    with session({}, {"spaced": " a password "}, runtime) as visitor:
        unit, phone = visitor.unit, visitor.phone
        visitor.join()
        for junk in (b"\xff" * 600, b""):
            assert phone.ask(junk, 53, udp=True) is None
        [name] = unit.hotspot.phones
        idle = [unit.send_from(name, 80, b"GET / HT") for _ in range(12)]
        for host, path in PROBES.items():
            reply = phone.ask(dns.message.make_query(host, "A").to_wire(), 53, udp=True)
            assert dns.message.from_wire(reply).answer[0][0].address == unit.hotspot.address
            assert "302 Found\r\n" in visitor.get(host, path)
            assert f"Location: http://{ADDRESS}/\r\n" in visitor.get(host, path)
        assert phone.ask(b"GET /" + b"a" * 20_000).startswith(b"HTTP/1.1 431")
        assert phone.ask(b"\x16\x03\x01", 443) is None
        unit.wait_until(lambda: all(one.over for one in idle), 10_500)

        unit.hotspot.phones["laptop"] = "192.168.1.20"  # which has a route through the home's Wi-Fi
        from_home = unit.send_from(
            "laptop", 80, f"GET / HTTP/1.1\r\nHost: {ADDRESS}\r\n\r\n".encode()
        )
        unit.wait_until(lambda: from_home.over, 1000)
        assert from_home.answer == b""

        unit.networks({"spaced": " a password ", "just on": ""})
        assert "just on" not in visitor.get()
        visitor.submit(again="1")
        assert "just on" in visitor.get()
        assert visitor.submit(network="spaced", password=" a password ") == 'Connected to "spaced".'


def test_the_old_networks_are_tried_until_a_phone_joins_and_after_it_leaves():
    with session(OLD, {}) as visitor:
        unit = visitor.unit
        shorten(visitor, "wifi_setup.session", FOR_PHONES_MS=4000, FOR_SEARCHING_MS=3000)
        visitor.sees("off or out of range")
        visitor.touch(SET_UP)
        code, scans = visitor.scan(), len(unit.hotspot.radio)
        unit.wait_until(lambda: len(unit.hotspot.radio) > scans, 5000)
        assert visitor.phone.join(*code)
        visitor.sees("Now use the phone")
        joined_at = unit.now
        unit.networks(OLD)
        unit.run(15_000)
        assert unit.hotspot.radio[-1]["ts"] < joined_at and not unit.online
        visitor.phone.leave()
        visitor.sees('Connected to "home".', 10_000)


def test_it_closes_by_itself_or_at_a_touch_and_each_opening_has_a_new_password():
    with session({}, NEW) as visitor:
        unit = visitor.unit
        shorten(visitor, "wifi_setup.session", UNUSED_MS=6000, LONGEST_MS=12_000)
        passwords = set()
        for use, times, lasts_ms in (visitor.get, 1, 6000), (visitor.post, 3, 12_000):
            visitor.join()
            passwords.add(visitor.code[1])
            touched_at = visitor.room.seen("touches")[-1]["ts"]
            for _ in range(times):
                unit.run(2000)
                use()
            unit.wait_until(lambda: not unit.hotspot.name)
            assert lasts_ms <= unit.now - touched_at < lasts_ms + 500
        visitor.join()
        visitor.touch(SHOW_THE_CODE)
        assert visitor.scan() == visitor.code and len(passwords | {visitor.code[1]}) == 3
        visitor.touch(CLOSE)
        assert not unit.hotspot.name and "Set up Wi-Fi" in visitor.room.showing()


def test_help_and_mute_work_beside_the_hotspot_and_the_call_goes_out_once_it_is_mended():
    with session({}, NEW, muted=False, help_control=True) as visitor:
        unit, room = visitor.unit, visitor.room
        visitor.join()
        unit.hand()  # a phone that is held to the screen
        assert room.transitions() == []
        visitor.touch(MUTE)
        assert unit.status()["muted"]
        unit.wait_for("IDLE")
        visitor.sees("Unmute")
        visitor.touch(HELP)
        unit.wait_for("IDLE")
        visitor.sees("Nobody was reached")
        assert visitor.phone.joined
        visitor.touch(SET_UP)
        visitor.sees("Now use the phone")
        visitor.post(network="home", password="new secret")
        assert room.wait("help") and room.seen("mic_samples_lost") == 0


@pytest.mark.parametrize("state", ["PROCESSING", "SPEAKING", "LISTENING"])
def test_the_phone_hears_that_it_worked_though_a_check_in_begins_at_once(state):
    with session({}, NEW, muted=False) as visitor:
        unit, room, send = visitor.unit, visitor.room, visitor.room.gateway.send

        def welcome_and_check_in(kind, **fields):
            send(kind, **fields)
            if kind == "welcome":
                send("check_in")

        room.gateway.send = welcome_and_check_in
        visitor.join()
        visitor.post(network="home", password="new secret")
        turn = room.wait("check_in")["turn"]
        if state != "PROCESSING":
            room.gateway.reply(turn, tone(6000))
        unit.wait_for(state)
        assert "The unit is online" in visitor.get() and unit.state == state
        assert room.seen("mic_samples_lost") == 0
        unit.wait_until(lambda: not unit.hotspot.name, 40_000)


@pytest.mark.parametrize(("write", "left"), [(1, OLD), (3, OLD), (4, NEW)])
def test_a_power_cut_during_the_save_leaves_the_old_settings_or_the_new(write, left):
    with session(OLD, {}) as visitor:
        visitor.join()
        visitor.unit.networks(NEW)
        visitor.unit.cut_power_at_write(write)
        visitor.post(name="home", password="new secret")
        visitor.unit.wait_until(lambda: visitor.unit.resets or visitor.unit.online)
        assert dict(visitor.networks()) == left


def test_a_try_that_is_cut_short_neither_joins_nor_stores():
    with session({}, NEW, parameters={"wifi_join_ms": 3000}) as visitor:
        visitor.join()
        visitor.post(network="home", password="new secret")
        visitor.unit.wait_until(lambda: visitor.unit.hotspot.radio[-1]["call"] == "connect")
        visitor.touch(CLOSE_UNDER_WORDS)
        visitor.unit.run(5000)
        assert not (visitor.unit.hotspot.name or visitor.unit.online or visitor.networks())


def test_the_hotspot_does_not_outlive_the_loop():
    with session({}, NEW) as visitor:
        for typed in (b"companion.stop(); companion.start()\r", b"\x04"):
            visitor.join()
            visitor.unit.type(typed)
            visitor.unit.wait_until(lambda: not visitor.unit.hotspot.name, 3000)


@pytest.mark.parametrize("fault", [PORT_TAKEN, PASSWORD_REFUSED], ids=["port", "password"])
def test_a_hotspot_that_cannot_open_says_so_and_is_left_off(fault):
    with session({}, NEW) as visitor:
        visitor.room.patch_firmware(fault)
        visitor.sees("Set up Wi-Fi")
        visitor.touch(SET_UP)
        visitor.sees("did not open")
        assert not visitor.unit.hotspot.name


def test_it_says_so_when_the_flash_refuses_the_new_network():
    with session({}, NEW) as visitor:
        (visitor.unit.flash / "settings.json.new").mkdir()
        visitor.join()
        assert "could not be saved" in visitor.submit(network="home", password="new secret")


def test_there_is_no_offer_when_only_the_gateway_has_gone():
    with session(OLD, OLD, muted=False) as visitor:
        shorten(visitor, "net.wifi", _DEAD_END_MS=3000)
        visitor.unit.wait_online()
        visitor.room.gateway.hang_up()
        visitor.room.gateway.deaf = True
        visitor.unit.run(8000)
        assert "Not connected" in visitor.room.text() and "Set up" not in visitor.room.text()


def test_a_gateway_that_refuses_the_unit_is_named_and_the_wifi_is_not_blamed():
    with session({}, NEW, muted=False) as visitor:
        gateway = visitor.room.gateway
        gateway.send = lambda *_, **__: gateway.send_close(protocol.REFUSED)  # for the welcome
        shorten(visitor, "net.wifi", _DEAD_END_MS=2000)
        shorten(visitor, "wifi_setup.session", GATEWAY_MS=3000)
        visitor.join()
        assert "refused this unit's token" in visitor.submit(network="home", password="new secret")
        visitor.touch(CLOSE_UNDER_WORDS)
        visitor.sees("refused this unit's token")
        assert "Set up" not in visitor.room.showing()


def test_a_mended_wifi_is_no_longer_blamed_while_the_gateway_is_called():
    with session(OLD, {}, muted=False) as visitor:
        visitor.room.gateway.deaf = True
        visitor.sees("off or out of range")
        visitor.unit.networks(OLD)
        visitor.sees("Connecting", 5000)


def test_a_network_that_one_scan_misses_is_still_joined():
    with session({}, NEW) as visitor:
        visitor.join()
        visitor.unit.networks({})
        visitor.post(network="home", password="new secret")
        visitor.unit.run(1200)  # into the second scan
        visitor.unit.networks(NEW)
        visitor.sees('Connected to "home".', 10_000)


def test_a_network_that_leads_nowhere_is_left_for_another_or_can_be_replaced():
    with session({"guest": ""} | OLD, {"guest": ""}) as visitor:
        visitor.unit.routers({"guest": WifiRouter(internet=False)})
        shorten(visitor, "net.wifi", _DEAD_END_MS=3000)
        visitor.sees("Set up Wi-Fi")
        visitor.sees("The Wi-Fi is joined.")
        visitor.unit.networks({"guest": ""} | OLD)
        visitor.unit.wait_online()
        visitor.unit.run(300)
        assert "Set up" not in visitor.room.showing()


def test_a_hidden_network_is_found_though_an_old_one_in_range_refuses():
    with session(OLD | {"attic": "a password"}, NEW | {"attic": "a password"}) as visitor:
        visitor.unit.routers({"attic": WifiRouter(hidden=True)})
        visitor.unit.wait_online()


def test_there_is_no_offer_during_a_trial_which_undoes_itself():
    trial = {"order": 1, "starts": 0, "settings": {"wifi": [{"ssid": "gone", "password": ""}]}}
    with session(OLD, OLD, muted=False) as visitor:
        (visitor.unit.flash / "boot.json").write_text(json.dumps({"trial": trial}))
        visitor.sees("off or out of range")
        visitor.touch(SET_UP)
        visitor.unit.run(3000)
        assert not visitor.unit.hotspot.name and "Set up" not in visitor.room.text()


def test_a_unit_in_safe_mode_can_be_set_up():
    with session({}, NEW, help_control=True) as visitor:
        (visitor.unit.flash / "boot.json").write_text('{"crashes": 3, "expected": true}')
        visitor.sees("Safe mode")
        visitor.join()
        assert visitor.submit(network="home", password="new secret") == 'Connected to "home".'
        assert visitor.unit.status()["state"] == "SAFE_MODE"
