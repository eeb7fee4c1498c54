"""What happens to a unit in a home, where nobody will reset it."""

import time

import pytest

from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import tone

pytestmark = pytest.mark.micropython

HELP, MUTE = (290, 20), (260, 215)
FAILING_FLASH = """
import os
rename = os.rename
def unless_broken(old, new):
    if "broken" in os.listdir():
        raise OSError(28)
    rename(old, new)
os.rename = unless_broken
"""
NETWORKS = [{"ssid": name, "password": f"{name}-key"} for name in ("flat", "lounge", "spare")]


def faults(room):
    return [record["fault"] for record in room.unit.trace() if record["kind"] == "fault"]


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
        assert "exception" not in faults(room)


def test_200_reconnects_some_without_memory_leak_neither_sockets_nor_heap():
    with scripted_gateway.room({"muted": True}, online=False) as room:
        room.patch_firmware(
            "from companion import heap, leaves, loop\n"
            "from companion.net import link, websocket\n"
            "loop.Loop._may_stall = lambda self: True\n"  # though the screen is always being drawn
            "link._MAX_BACK_OFF_MS, heap._EVERY_MS = 20, 500\n"
            "real, calls = websocket.WebSocket.open, [0]\n"
            "def sometimes(*args):\n"
            "    calls[0] += 1\n"
            "    if calls[0] % 3 == 0:\n"
            "        raise MemoryError\n"
            "    real(*args)\n"
            "websocket.WebSocket.open = sometimes\n",
        )
        for count in range(1, 201):  # the board has ten sockets, so a leak would soon stop this
            room.wait("status", count)
            room.gateway.hang_up()
        free = [message["status"]["heap"]["free"] for message in room.gateway.got("status")]
        assert len(set(free)) > 20
        assert max(free[20:50]) - max(free[-30:]) < 4000
        assert "exception" not in faults(room)


@pytest.mark.parametrize(("in_turn", "limit_ms"), [(False, 15_000), (True, 20_500)])
def test_heartbeats_find_a_dead_link_and_the_unit_returns_with_it(room, in_turn, limit_ms):
    if in_turn:
        room.ask()
    room.unit.internet(False)
    room.unit.wait_until(lambda: not room.unit.online, limit_ms)
    room.unit.run(9000)
    assert room.reasons()[2:] == (["link_lost", "notice", "goodbye"] if in_turn else [])
    room.unit.internet(True)
    room.unit.wait_online(10_000)


def test_a_mic_that_gives_only_zeros_after_a_reply_is_restarted_and_reported(room):
    room.gateway.reply(room.ask(), tone(300))
    room.wait("played")
    room.unit.wait_for("LISTENING")
    room.unit.mic_fault("zeros")
    room.wait("close")
    room.unit.wait_for("IDLE")
    assert "microphone" in faults(room)
    assert room.gateway.got("status")[-1]["status"]["mic"]["restarts"] == 1
    assert room.ask()


def test_a_mic_that_stalls_while_the_link_stays_up_and_ticks_wrap_is_reported_and_recovers():
    with scripted_gateway.room(online=False) as room:
        room.unit.wait_online()
        room.unit.run(room.unit.parameters.ticks_wrap_after_ms - room.unit.now - 500)
        room.unit.mic_fault("stall")
        room.unit.run(4000)
        assert room.ask()
        assert room.gateway.got("status")[-1]["status"]["mic"]["restarts"] == 1
        assert room.gateway.connections == 1


def test_the_watchdog_restarts_a_unit_whose_mic_stays_dead(room):
    room.unit.mic_fault("zeros", lasting=True)
    room.wait("hello", 2)
    room.unit.mic_fault(None)
    assert len(room.seen("resets")) == 1
    room.unit.run(2500)
    assert room.ask()


def test_help_asked_offline_is_answered_honestly_and_delivered_with_its_time_after_a_power_cut():
    with scripted_gateway.room({"help_control": True}) as room:
        room.unit.network(False)
        room.unit.run(300)
        touched = time.time()
        room.unit.tap(*HELP)
        room.unit.wait_for("IDLE")
        room.unit.run(500)
        assert "reach anyone" in room.text()
        room.unit.power_cycle()
        room.unit.network(True)
        request = room.wait("help")
        assert touched - 600 < request["at"] < touched + 5
        assert room.wait("help", 2)["id"] == request["id"]
        room.gateway.send("help_ack", id=request["id"])
        room.unit.run(11_000)
        assert len(room.gateway.got("help")) == 2


@pytest.mark.parametrize("online", [True, False])
def test_a_power_cut_just_after_a_touch_of_help_does_not_lose_it(online):
    with scripted_gateway.room({"help_control": True}) as room:
        room.gateway.deaf = True
        room.unit.network(online)
        room.unit.run(300)
        room.unit.tap(*HELP)
        room.unit.run(300)
        room.unit.network(False)
        room.unit.power_cycle()
        restart, room.gateway.deaf = room.unit.now, False
        room.gateway.hang_up()
        room.unit.run(1500)
        assert any("Nobody was" in e["text"] for e in room.seen("text") if e["ts"] > restart)
        room.unit.network(True)
        assert room.wait("help")["at"]


def test_help_and_a_mute_that_the_flash_refused_are_written_once_it_works_again():
    with scripted_gateway.room({"help_control": True}, online=False) as room:
        room.patch_firmware(FAILING_FLASH)
        room.unit.wait_online()
        (room.unit.flash / "broken").touch()
        room.unit.tap(*MUTE)
        room.unit.run(800)
        room.unit.tap(*HELP)
        room.gateway.reply(room.wait("help")["turn"], tone(300))
        room.wait("played")
        assert room.reasons() == ["notice", "help", "tts_start", "goodbye"]
        assert "flash" in room.unit.status()["last_error"]
        (room.unit.flash / "broken").unlink()
        room.unit.run(11_000)
        room.unit.power_cycle()
        room.wait("hello", 2)
        assert (room.unit.status()["muted"], room.unit.status()["help_pending"]) == (True, True)


def test_writes_that_the_flash_refused_do_not_spend_its_budget():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware(
            "import os\n"
            "from companion import flash\n"
            "flash.WRITES_A_DAY = 50\n"
            "flash.open = lambda path, how: open('no/' * ('broken' in os.listdir()) + path, how)\n"
        )
        room.unit.wait_online()
        (room.unit.flash / "broken").touch()
        room.gateway.send("settings", settings={"volume": 9})
        room.unit.run(500)
        assert "flash" in room.unit.status()["last_error"]
        (room.unit.flash / "broken").unlink()
        room.unit.run(11_000)
        assert '"volume": 9' in (room.unit.flash / "settings.json").read_text()


def test_a_mute_is_saved_even_when_the_flash_budget_is_spent():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware("from companion import flash\nflash.WRITES_A_DAY = 0\n")
        room.unit.wait_online()
        room.unit.tap(*MUTE)
        room.unit.run(500)
        assert '"muted": true' in (room.unit.flash / "settings.json").read_text()


def test_the_help_control_is_absent_until_the_gateway_switches_it_on(room):
    room.unit.tap(*HELP)
    assert (room.reasons(), "Help" in room.text()) == (["tap"], False)


def test_settings_from_the_gateway_wait_for_idle_to_be_written(room):
    room.unit.tap()
    room.gateway.send("settings", settings={"volume": 9})
    room.unit.run(500)
    assert '"volume": 9' not in (room.unit.flash / "settings.json").read_text()
    room.unit.tap(60, 215)
    room.unit.run(500)
    assert '"volume": 9' in (room.unit.flash / "settings.json").read_text()


def test_ceaseless_changes_stay_within_the_flash_budget():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware("from companion import flash\nflash.WRITES_A_DAY = 50\n")
        room.unit.wait_online()
        start = room.unit.now
        for change in range(30):
            room.gateway.send("settings", settings={"volume": 1 + change % 2})
            room.unit.run(500)
        assert 40 < len(room.unit.report(start)["board"]["flash_writes"]) <= 50


def test_a_bug_in_the_loop_is_recorded_and_the_unit_recovers_to_idle():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware(
            "from companion import core\n"
            "states, names_a_turn, _ = core._INPUTS['stop']\n"
            "wrong = lambda self, _: self.machine.fire('tts_end')\n"
            "core._INPUTS['stop'] = states, names_a_turn, wrong\n",
        )
        room.unit.wait_online()
        room.unit.tap()
        room.unit.run(200)
        room.unit.tap(60, 215)
        room.unit.wait_for("IDLE")
        assert room.reasons() == ["tap", "fault", "notice", "goodbye"]
        assert "tts_end in LISTENING" in room.unit.status()["last_error"]
