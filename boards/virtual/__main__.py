"""The board's process: it reports to the host after each step, and carries out its orders."""

import sys

sys.path.insert(0, sys.argv[0].rsplit("/", 2)[0])

from virtual import clock, flash, heap, host, mic, probe, repl
from virtual.modules import M5, machine, network, socket
from virtual.runtime import Any

_stall_us = 0


def _after_sleep() -> None:
    """Do what happens between two passes: a requested stall, a collection and the probe."""
    global _stall_us
    if _stall_us:
        stall, _stall_us = _stall_us, 0
        clock.spend(stall)
    heap.collect_if_due()
    for one in mic.running:
        one.update()
    probe.watch()


def _obey(kind: str, value: "Any") -> None:
    global _stall_us
    if kind == "socket":
        socket.deliver(*value)
    elif kind == "world":
        host.world.update(value)
        network.update(world_changed=True)
    elif kind == "serial":
        repl.receive(host.unpack(value))
    elif kind == "look" and clock.idle:
        probe.look()
    elif kind == "mic_fault":
        mic.fault = value
    elif kind == "bad_proximity":
        M5.Als.garbage = value
    elif kind == "wifi_refusals":
        network.refusals = value
    elif kind == "wifi_errors":
        network.unknown_errors = value
    elif kind == "heap_lock":
        clock.heap_locked = value
    elif kind == "stall":
        _stall_us = value * 1000
    elif kind == "power_cut":
        flash.writes_until_power_cut = value


def _meet_host() -> None:
    """Send the host this step's events, and take its orders and the next step's sound."""
    for one in mic.running:
        one.update()
    M5.Speaker.update()
    machine.check_watchdog()
    network.update()
    if clock.idle:
        probe.watch()
    events, clock.events = clock.events, []
    (limit, orders), air = host.exchange(events)
    clock.grant(limit)
    for kind, value in orders:
        _obey(kind, value)
    if air:
        mic.hear(air)


clock.run(repl.main, _meet_host, _after_sleep)
