"""The self-test of the internal RAM and the heap, which needs the loop to be running."""

import binascii
import gc
import os

import esp32

import companion
import network
from companion import usb
from companion.net.background_call import STACK_BYTES
from companion.system import heap
from companion.usb.timings import microseconds
from companion.wifi_setup.server import HotspotServer

_LARGEST_INTERNAL_BYTES = 1 << 20  # any larger region is PSRAM


def with_the_hotspot() -> "usb.Findings":
    """Measure internal RAM with the loop's stack, DMA buffers, Wi-Fi, TLS and a hotspot in it."""
    if not _loop_runs():
        return {"skipped": "the loop is not running"}
    if network.WLAN(network.AP_IF).active():
        return {"skipped": "somebody is setting up Wi-Fi"}
    before, server = internal_ram(), HotspotServer(lambda request, phone: b"")
    try:
        password = binascii.hexlify(os.urandom(8)).decode()
        open_us = microseconds(lambda: server.start("Companion self-test", password))
        regions = _internal_regions()
    finally:
        server.stop()
    free, largest = sum(region[1] for region in regions), max(region[2] for region in regions)
    return {
        "ok": largest >= 2 * STACK_BYTES,  # a scan and a look-up may run at once
        "free": free,
        "largest_block": largest,
        "least_since_start": sum(region[3] for region in regions),
        "hotspot_bytes": before - free,
        "hotspot_switch_ms": open_us // 1000,
    }


def collection() -> "usb.Findings":
    if not _loop_runs():
        return {"skipped": "the loop is not running"}
    used, collect_us = gc.mem_alloc(), microseconds(gc.collect)
    sizes = heap.sizes()
    return {
        "collection_ms": collect_us // 1000,
        "swept_bytes": used,
        "live_bytes": sizes["used"],
        "heap_bytes": sizes["used"] + sizes["free"],
        "psram_bytes": sum(sizes.values()),
        "heap_walk_ms": microseconds(gc.mem_free) // 1000,
    }


def internal_ram() -> int:
    return sum(region[1] for region in _internal_regions())


def _loop_runs() -> bool:
    return companion.status()["state"] not in ("STOPPED", "SAFE_MODE")


def _internal_regions() -> "list[tuple[int, ...]]":
    """Return each region's size, free bytes, largest free block, and least free bytes so far."""
    regions = esp32.idf_heap_info(esp32.HEAP_DATA)
    return [region for region in regions if region[0] < _LARGEST_INTERNAL_BYTES]
