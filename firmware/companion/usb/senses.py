"""The self-test of the memory, screen, ring, proximity sensor and camera, with raw readings."""

import gc
import time

import esp32

import companion
from companion import settings, usb
from companion.drivers import board
from companion.drivers.ring import Ring
from companion.drivers.vision import Face, Hand
from companion.net.background_call import STACK_BYTES
from companion.system.ticks import elapsed
from companion.turn.fsm import IDLE
from companion.ui import look
from companion.ui.screen import Screen, measure

TYPE_CHECKING = False
if TYPE_CHECKING:
    Findings = dict[str, object]  # "ok", where the unit can judge, and figures

_WATCH_MS = 3000
_LARGEST_INTERNAL_BYTES = 1 << 20  # any larger region is PSRAM


def identity() -> "Findings":
    return {
        "version": companion.VERSION,
        "uiflow": esp32.firmware_info()[3],  # type: ignore[attr-defined]
        "board": settings.load()["board"],
        "heap_free": gc.mem_free(),
        "internal_ram": internal_ram(),
    }


def memory() -> "Findings":
    """Measure internal RAM while the loop holds its stack, the DMA buffers, Wi-Fi and TLS."""
    if companion.status()["state"] in ("STOPPED", "SAFE_MODE"):
        return {"skipped": "the loop is not running"}
    largest = max(region[2] for region in _internal_regions())
    return {
        "ok": largest >= 2 * STACK_BYTES,  # a scan and a look-up may run at once
        "free": internal_ram(),
        "largest_block": largest,
        "least_since_start": sum(region[3] for region in _internal_regions()),
    }


def internal_ram() -> int:
    return sum(region[1] for region in _internal_regions())


def _internal_regions() -> "list[tuple[int, ...]]":
    """Return each region's size, free bytes, largest free block, and least free bytes so far."""
    regions = esp32.idf_heap_info(esp32.HEAP_DATA)
    return [region for region in regions if region[0] < _LARGEST_INTERNAL_BYTES]


def backlight() -> "Findings":
    """Show the idle screen as a resident finds it, until the next check."""
    content = look.Content()
    content.help_control = True
    picture = look.picture(IDLE, content, measure)
    Screen().show_at_once(picture)
    return {"brightness": picture.brightness}


def ring() -> "Findings":
    usb.show("Watch the ring", "Red, green, blue")
    leds, pin = Ring(usb.profile()), usb.profile()["ring"]["pin"]
    for colour in ((90, 0, 0), (0, 90, 0), (0, 0, 90)):
        leds.show(colour)
        time.sleep_ms(700)
    leds.show((0, 0, 0))
    return {"pin": pin, "five_volts": board.five_volts_on(), "mains": board.on_mains()}


def hand() -> "Findings":
    usb.show("Wave a hand", "Close to the screen")
    sensor, readings, waves, began = Hand(), [], 0, time.ticks_ms()
    while elapsed(time.ticks_ms(), began) < _WATCH_MS:
        waves += sensor.arrived(time.ticks_ms())
        readings.append(sensor.reading)
        time.sleep_ms(50)
    if not sensor.working:
        return {"skipped": "the sensor sees no light; a CoreS3 SE has none"}
    return {"ok": waves > 0, "waves": waves, "lowest": min(readings), "highest": max(readings)}


def face() -> "Findings":
    usb.show("Look at the unit", "Self-test: the camera is on")
    began = time.ticks_ms()
    camera = Face()
    try:
        if not camera.working:
            return {"skipped": "the camera does not start; a CoreS3 SE has none"}
        start_ms, seen, slowest = elapsed(time.ticks_ms(), began), False, 0
        while elapsed(time.ticks_ms(), began) < start_ms + _WATCH_MS:
            now = time.ticks_ms()
            seen = camera.arrived(now) or seen
            slowest = max(slowest, elapsed(time.ticks_ms(), now))
            time.sleep_ms(50)
        return {"start_ms": start_ms, "slowest_look_ms": slowest, "saw_a_face": seen}
    finally:
        camera.close()
