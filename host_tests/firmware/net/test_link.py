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
