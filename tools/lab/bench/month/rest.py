"""Prints how many passes of a minute at rest take from the heap. It takes the firmware's folder."""

import sys

import micropython

sys.path.insert(0, sys.argv[0].rsplit("/", 2)[0])
sys.path.insert(0, sys.argv[1])

from month import vendor, world

vendor.install()
vendor.FIRST_TICK = 0  # or the stand-in's own clock would allocate

import companion.preload  # noqa: E402, F401
from companion import settings  # noqa: E402
from companion.loop import Loop  # noqa: E402
from month.gateway import Gateway  # noqa: E402
from month.life import PROFILE, SETTINGS  # noqa: E402

_PASS_MS = 8


def allocating(loop: Loop, passes: int) -> int:
    count = 0
    for _ in range(passes):
        world.now += _PASS_MS
        vendor.Mic.fill()
        before = micropython.mem_total()
        loop.run_once()
        count += micropython.mem_total() != before
    return count


vendor.socket.gateway = Gateway()
unit = Loop("rest", settings.check(dict(SETTINGS, wake=sys.argv[2].split(","))), PROFILE)
allocating(unit, 15_000 // _PASS_MS)
assert unit.core.online
print(allocating(unit, 60_000 // _PASS_MS), 60_000 // _PASS_MS)
