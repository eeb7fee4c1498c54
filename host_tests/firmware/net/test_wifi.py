"""The unit joins whichever of its networks it can, and says why when it cannot."""

import pytest

from host_tests.firmware import scripted_gateway

pytestmark = pytest.mark.micropython

NETWORKS = [{"ssid": name, "password": f"{name}-key"} for name in ("flat", "lounge", "spare")]


def test_the_unit_comes_online_when_the_router_returns_four_minutes_after_it():
    slow = {"step_ms": 100, "update_us": 40_000}  # so that the minutes take fewer passes
    options = {"online": False, "parameters": slow}
    with scripted_gateway.room({"muted": True}, **options) as room:
        room.unit.network(False)
        room.unit.run(240_000)
        assert "off or out of range" in room.unit.status()["link"]["error"]
        room.unit.network(True)
        room.unit.wait_online(10_000)
        assert room.seen("resets") == []


@pytest.mark.parametrize("delay_ms", [300, 2500, 4700])
def test_the_unit_is_online_within_10_s_on_whichever_of_its_networks_is_there(delay_ms):
    with scripted_gateway.room({"wifi": NETWORKS, "muted": True}) as room:
        room.unit.networks({})
        room.unit.run(delay_ms)
        assert not room.unit.online
        room.unit.networks({"lounge": "lounge-key"})
        room.unit.wait_online(10_000)


def test_a_wrong_wifi_password_is_named_on_the_screen():
    with scripted_gateway.room(online=False) as room:
        room.unit.networks({"home": "changed"})
        room.unit.run(17_000)  # two scans and two attempts, the second of which shows no end
        assert "password is wrong" in room.text()


def test_one_refusal_by_a_busy_access_point_is_not_called_a_wrong_password():
    with scripted_gateway.room({"muted": True}, online=False) as room:
        room.unit.refuse_wifi(1)
        problems = set()
        while not room.unit.online:
            room.unit.run(500)
            problems.add(room.unit.status()["link"]["error"])
        assert room.unit.now > 6000
        assert not any("password" in problem for problem in problems)


@pytest.mark.parametrize(("refusals", "signal"), [(0, -48), (1, -60)])
def test_the_unit_joins_the_strongest_access_point_that_lets_it_in(refusals, signal):
    with scripted_gateway.room({"muted": True}, online=False) as room:
        room.unit.access_points({"home": [-85, -48, -60]})
        room.unit.refuse_wifi(refusals)
        room.unit.wait_online()
        assert room.unit.status()["link"]["rssi"] == signal


def test_a_loop_that_is_restarted_during_a_scan_does_not_connect_until_it_is_over():
    options = {"online": False, "parameters": {"wifi_scan_ms": 5000}}
    with scripted_gateway.room({"muted": True}, **options) as room:
        room.unit.run(1000)
        room.unit.type(b"companion.stop(); companion.start()\r")
        room.unit.wait_online()
        assert room.seen("resets") == []


def test_a_network_that_hides_its_name_is_found():
    with scripted_gateway.room({"wifi": NETWORKS, "muted": True}, online=False) as room:
        room.unit.networks({"lounge": "lounge-key"})
        room.patch_firmware(
            "import network\nnetwork.WLAN.scan = lambda self: [(b'', bytes(6), 1, -55)]\n"
        )
        room.unit.wait_online(10_000)


def test_a_network_that_refuses_the_password_does_not_keep_the_unit_from_the_next():
    with scripted_gateway.room({"wifi": NETWORKS, "muted": True}, online=False) as room:
        room.unit.networks({"flat": "changed", "spare": "spare-key"})
        room.unit.wait_online(10_000)


def test_the_loop_survives_a_connect_during_a_pending_attempt():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware(
            "import network\n"
            "wlan = network.WLAN(network.STA_IF)\n"
            "wlan.active(True)\n"
            "wlan.connect('home', 'virtual-home')\n"
            "type(wlan).disconnect = lambda self: None\n",
        )
        room.unit.wait_online()
        assert "exception" not in room.faults()
