"""`ntptime`, answered from the host's clock. No packet is sent."""

import errno

from virtual import clock, runtime
from virtual.host import parameters, start, world
from virtual.modules import network, socket

host = "pool.ntp.org"
timeout = 1


def time() -> int:
    with clock.inside:
        socket.ask_dns()
        if not (world["ntp"] and network.reaches_internet()):
            clock.sleep(int(timeout * 1_000_000))
            raise runtime.os_error(errno.ETIMEDOUT)
        clock.sleep(int(parameters.round_trip_ms * 1000))
        return int(start["epoch"]) + clock.now // 1_000_000
