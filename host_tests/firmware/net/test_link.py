"""The link finds that it is dead, and comes back without leaking."""

import pytest

from host_tests.firmware import scripted_gateway

pytestmark = pytest.mark.micropython


def test_200_reconnects_some_without_memory_leak_neither_sockets_nor_heap():
    with scripted_gateway.room({"muted": True}, online=False) as room:
        room.patch_firmware(
            "from companion import preload, loop; from companion.system import heap\n"
            "from companion.net import link, websocket\n"
            "loop.Loop._may_stall = lambda self: True\n"  # though the screen is always being drawn
            "link._MAX_BACK_OFF_MS, heap._COUNT_EVERY_MS, heap._AT_REST_MS = 20, 500, 500\n"
            "count = heap.sizes; heap.sizes = lambda: heap.gc.collect() or count()\n"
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
        assert len(room.unit.collections) > 20 and len(set(free)) > 1
        assert max(free[20:50]) - max(free[-30:]) < 4000
        assert "exception" not in room.faults()


@pytest.mark.parametrize(("in_turn", "limit_ms"), [(False, 15_000), (True, 20_500)])
def test_heartbeats_find_a_dead_link_and_the_unit_returns_with_it(room, in_turn, limit_ms):
    if in_turn:
        room.ask()
    room.unit.internet(False)
    room.unit.wait_until(lambda: not room.unit.online and room.unit.state != "PROCESSING", limit_ms)
    room.unit.run(9000)
    assert room.reasons()[2:] == (["link_lost", "notice", "goodbye"] if in_turn else [])
    room.unit.internet(True)
    room.unit.wait_online(10_000)


def test_one_unexpected_error_while_dialling_is_reported_and_the_next_attempt_works():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware(
            "from companion import preload; from companion.net.websocket import WebSocket\n"
            "real = WebSocket.open\n"
            "def once(*args):\n"
            "    WebSocket.open = real\n"
            "    raise KeyError('unexpected')\n"
            "WebSocket.open = once\n"
        )
        room.unit.wait_online()
        assert room.faults() == ["reset", "exception"]
        assert "unexpected" in room.unit.status()["last_error"]


def test_errors_of_the_wifi_driver_that_have_no_name_only_delay_joining(room):
    room.unit.wifi_errors(12)
    room.unit.network(False)
    room.unit.run(300)
    room.unit.network(True)
    room.unit.wait_online()
    assert room.faults() == ["reset"]
