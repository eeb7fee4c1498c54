"""The virtual access point and its sockets do what the vendor's source says."""

import pytest

from companion_tools.sim.board.phone import Phone
from companion_tools.sim.board.unit import WifiRouter
from host_tests.sim.programs import RUNTIMES, finish, running, shown

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("runtime", RUNTIMES)]

OPEN = """
wlan, point = network.WLAN(network.STA_IF), network.WLAN(network.AP_IF)
wlan.active(True); wlan.config(reconnects=0); point.active(True)
point.config(ssid="unit", key="password", security=point.SEC_WPA2, max_clients=1)
def attempt(call):
    try:
        return call()
    except (OSError, ValueError) as error:
        return error.args[0]
def bound(kind, port):
    made = socket.socket(socket.AF_INET, kind); made.bind(("192.168.4.1", port))
    return made
"""


def test_the_access_point_refuses_what_the_driver_refuses(tmp_path, runtime):
    program = """
show(attempt(lambda: point.config(key="short")))
show(attempt(lambda: point.config("key")))
point.active(False)
show(attempt(lambda: point.config(ssid="off")))
"""
    with running(tmp_path, runtime, OPEN + program) as unit:
        assert finish(unit) == [
            "Wifi Invalid Password",
            "unknown config param",
            "Wifi Invalid Mode",
        ]


@pytest.mark.parametrize(("channel", "stays"), [(1, True), (11, False)])
def test_the_station_takes_the_hotspot_to_its_channel_and_the_phone_is_dropped(
    tmp_path, runtime, channel, stays
):
    program = """
while not point.status("stations"): time.sleep_ms(10)
wlan.connect("home", "not the password")
while wlan.status() != 202: time.sleep_ms(1)
show(point.isconnected())
"""
    with running(tmp_path, runtime, OPEN + program, step_ms=100) as unit:
        unit.routers({"home": WifiRouter(channel=channel)})
        unit.wait_until(lambda: unit.hotspot.name)
        assert not Phone(unit).join("unit", "not the password")
        assert Phone(unit).join("unit", "password")
        assert finish(unit) == [stays]
        assert not Phone(unit).join("unit", "password"), "the first is back, and fills it"


def test_a_server_meets_the_traps_of_lwip_and_micropython(tmp_path, runtime):
    program = """
udp, listener = bound(socket.SOCK_DGRAM, 53), bound(socket.SOCK_STREAM, 80)
listener.listen(1)
for size in (4, 2):
    caller, source = listener.accept()
    caller.write(caller.recv(size)); caller.close()
listener.close()
show(source[0], attempt(lambda: bound(socket.SOCK_STREAM, 80)) == errno.EADDRINUSE)
udp.sendto(*udp.recvfrom(2))
show([udp.recvfrom(9)[0] for _ in range(3)])
"""
    with running(tmp_path, runtime, OPEN + program) as unit:
        unit.wait_until(lambda: unit.hotspot.name)
        phone = Phone(unit)
        phone.join("unit", "password")
        assert [phone.ask(b"ping", port) for port in (81, 80, 80)] == [None, b"ping", None]
        assert [phone.ask(one, 53, udp=True) for one in (b"ping", b"")] == [b"pi", None]
        assert shown(unit) == [("192.168.4.2", True), [b""] * 3]
