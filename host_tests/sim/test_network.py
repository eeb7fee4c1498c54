import contextlib
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from companion_tools.sim.board.handshake import EXPIRED, FUTURE, MISMATCH, UNTRUSTED
from host_tests.sim.programs import RUNTIMES, finish, running

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("runtime", RUNTIMES)]

DIAL = """
join()
sock = socket.socket(); sock.connect(socket.getaddrinfo("gateway.test", %d)[0][-1])
"""


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def dial(listener):
    return DIAL % listener.getsockname()[1]


def test_a_quick_first_join_leaves_every_later_one_as_slow_as_ever(tmp_path, runtime):
    program = """
        for _ in range(2):
            began = time.ticks_ms(); join().disconnect()
            show(time.ticks_diff(time.ticks_ms(), began) >= 1000)
    """
    with running(tmp_path, runtime, program, wifi_join_ms=1000, quick_first_join=True) as unit:
        assert finish(unit) == [False, True]
        unit.console = b""
        unit.power_cycle()
        assert finish(unit) == [True, True]


def test_wifi_tells_a_wrong_password_from_a_missing_network(tmp_path, runtime):
    program = """
        wlan = network.WLAN(network.STA_IF); wlan.active(True); wlan.config(reconnects=0)
        for ssid, key in (("away", "b"), ("home", "b"), ("flat", "b")):
            wlan.connect(ssid, key); time.sleep_ms(50); show(wlan.status())
        wlan.connect("home", "a")
        try:
            wlan.connect("flat", "b")
        except OSError:
            show("busy")
    """
    with running(tmp_path, runtime, program) as unit:
        unit.networks({"home": "a", "flat": "b"})
        assert finish(unit) == [201, 202, 1010, "busy"]


def test_wifi_repeats_its_last_failure_during_the_next_attempt(tmp_path, runtime):
    program = """
        wlan = network.WLAN(network.STA_IF); wlan.active(True); wlan.config(reconnects=0)
        for ssid in ("away", "home"):
            wlan.connect(ssid, "a"); show(wlan.status()); time.sleep_ms(50)
        show(wlan.status())
    """
    with running(tmp_path, runtime, program) as unit:
        unit.networks({"home": "a"})
        assert finish(unit) == [1001, 201, 1010]


def test_no_other_name_is_known_and_blocked_ntp_times_out(tmp_path, runtime):
    program = """
        import ntptime
        join()
        for ask in (lambda: socket.getaddrinfo("gateway.invalid", 1), ntptime.time):
            try:
                ask()
            except OSError as error:
                show(error.errno == errno.ETIMEDOUT or error.errno)
    """
    with running(tmp_path, runtime, program) as unit:
        unit.ntp(False)
        assert finish(unit) == [-202, True]


def test_a_full_window_makes_writes_short_and_then_blocked(tmp_path, runtime, listener):
    program = """
sock.setblocking(False); data = bytes(8000)
show(sock.write(data)); show(sock.write(data, 5760, 2240))
time.sleep_ms(250); show(sock.write(data, 5760, 2240))
"""
    with running(tmp_path, runtime, dial(listener) + program, round_trip_ms=200) as unit:
        assert finish(unit) == [5760, None, 2240]
        assert unit.violations == []


def test_adding_to_a_blocked_write_is_reported(tmp_path, runtime, listener):
    program = "sock.setblocking(False); sock.write(bytes(6000)); sock.write(bytes(300))"
    with running(tmp_path, runtime, dial(listener) + program) as unit:
        finish(unit)
        assert unit.violations == ["a blocked write was not retried with exactly its remainder"]


def test_the_window_and_the_round_trip_limit_throughput(tmp_path, runtime, listener):
    program = """
began = time.ticks_ms(); sock.write(bytes(11 * 5760))
show(time.ticks_diff(time.ticks_ms(), began))
"""
    with running(tmp_path, runtime, dial(listener) + program, round_trip_ms=200) as unit:
        assert 2000 <= finish(unit)[0] <= 2200


def test_losing_the_router_aborts_a_connection(tmp_path, runtime, listener):
    program = """
try:
    sock.read(1)
except OSError as error:
    show(error.errno == errno.ECONNABORTED)
"""
    with running(tmp_path, runtime, dial(listener) + program) as unit:
        unit.run(500)
        unit.network(False)
        assert finish(unit) == [True]


@contextlib.contextmanager
def greeting(listener, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)

    def serve():
        with contextlib.suppress(OSError), context.wrap_socket(listener.accept()[0], True) as peer:
            peer.sendall(peer.version().encode())

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield
    thread.join(60)


TRUE_CLOCK = {"clock_is_set": True, "tls_clock_error_s": 0}


@pytest.mark.parametrize(
    ("parameters", "name", "signer", "faults"),
    [
        (TRUE_CLOCK, "gateway.test", "ours", []),
        (TRUE_CLOCK, "other.test", "ours", [MISMATCH]),
        (TRUE_CLOCK, "gateway.test", "theirs", [UNTRUSTED]),
        ({"clock_is_set": True}, "gateway.test", "ours", [EXPIRED]),
        ({"clock_is_set": True}, "other.test", "ours", [EXPIRED, MISMATCH]),
        ({}, "gateway.test", "ours", [FUTURE]),
    ],
)
def test_tls_is_judged_by_the_units_clock(
    tmp_path, runtime, listener, parameters, name, signer, faults
):
    authorities = {"ours": trustme.CA(), "theirs": trustme.CA()}
    now, month = datetime.now(UTC), timedelta(30)
    issued = authorities[signer].issue_cert(name, not_before=now - month, not_after=now + month)
    der = ssl.PEM_cert_to_DER_cert(authorities["ours"].cert_pem.bytes().decode())
    program = f"""
context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
context.load_verify_locations({der!r})
try:
    show(context.wrap_socket(sock, server_hostname="gateway.test").read(7))
except ValueError as error:
    show(str(error).strip().split("\\n"))
"""
    with (
        greeting(listener, issued),
        running(tmp_path, runtime, dial(listener) + program, **parameters) as unit,
    ):
        # The server's thread is not in lockstep, so the wait has no bound in virtual time.
        unit.wait_until(lambda: unit.console.endswith(b">>> "), float("inf"))
        assert finish(unit) == [faults or b"TLSv1.2"]
