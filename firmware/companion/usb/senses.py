"""The self-test of the screen, touch, key, ring, proximity sensor and camera."""

import time

import esp32
import M5

import companion
from companion import settings, usb
from companion.drivers import board, panel, power
from companion.drivers.ring import Ring
from companion.drivers.touch import Touch
from companion.drivers.vision import Face, Hand
from companion.system.ticks import elapsed
from companion.turn.fsm import IDLE
from companion.ui import look
from companion.ui.picture import HEIGHT, WIDTH
from companion.ui.screen import Screen, measure
from companion.usb.memory import internal_ram

_WATCH_MS = 3000
_KEY_WAIT_MS = 10_000
_BARS = (0xFFFFFF, 0xFFFF00, 0x00FFFF, 0x00FF00, 0xFF00FF, 0xFF0000, 0x0000FF, 0x000000)


def identity() -> "usb.Findings":
    return {
        "version": companion.VERSION,
        "uiflow": esp32.firmware_info()[3],  # type: ignore[attr-defined]
        "board": settings.load()["board"],
        "battery": power.battery(),
        "internal_ram_bytes": internal_ram(),
    }


def colour_bars() -> "usb.Findings":
    """Show eight colours over eight greys, until the next check. A wrong set-up spoils both."""
    usb.show("")
    width, top = WIDTH // len(_BARS), HEIGHT * 2 // 3
    for i, colour in enumerate(_BARS):
        M5.Lcd.fillRect(i * width, 0, width, top, colour)
        M5.Lcd.fillRect(i * width, top, width, HEIGHT - top, 0x242424 * i)
    found = panel.found()
    findings = {"panel": found.get("panel"), "probe": found.get("answer")}
    if findings["panel"] == panel.NEW and not panel.takes_commands():
        findings.update(ok=False, error="it is not set up, since M5.Lcd has no writeCommand")
    return findings


def backlight() -> "usb.Findings":
    """Show the idle screen as a resident finds it, until the next check."""
    content = look.Content()
    content.help_control = True
    picture = look.picture(IDLE, content, measure)
    Screen().show_at_once(picture)
    return {"brightness": picture.brightness}


def ring() -> "usb.Findings":
    usb.show("Watch the ring", "Red, green, blue")
    leds, pin = Ring(usb.profile()), usb.profile()["ring"]["pin"]
    for colour in ((90, 0, 0), (0, 90, 0), (0, 0, 90)):
        leds.show(colour)
        time.sleep_ms(700)
    leds.show((0, 0, 0))
    return {"pin": pin, "five_volts": board.five_volts_on(), "mains": power.on_mains()}


def missed_touch() -> "usb.Findings":
    """Stall while the screen is tapped, and see whether the touch is noticed afterwards."""
    usb.show("Tap the screen once", "Then take your finger away")
    touch = Touch()
    touch.sample()
    time.sleep_ms(_WATCH_MS)
    touch.sample()
    noticed = touch.take_missed()
    return {"ok": noticed, "touch_latches": noticed}


def power_key() -> "usb.Findings":
    usb.show("Hold the side button", "For 2 seconds, and no longer")
    touch, began, held = Touch(), time.ticks_ms(), False
    while not held and elapsed(time.ticks_ms(), began) < _KEY_WAIT_MS:
        time.sleep_ms(20)
        touch.sample()
        held = touch.take_key()
    usb.show("Let go now")
    time.sleep_ms(1000)
    return {"ok": held}


def hand() -> "usb.Findings":
    sensor = Hand(settings.load()["hand_margin"])
    usb.show("Keep your hands away", "Self-test")
    _, resting = _watch(sensor)
    usb.show("Wave a hand", "Close to the screen")
    waves, waved = _watch(sensor)
    if not sensor.working():
        return {"skipped": "the sensor gives no readings; a CoreS3 SE has none"}
    return {
        "ok": waves > 0,
        "waves": waves,
        "proximity_far": resting[0],
        "proximity_noise": resting[-1] - resting[0],
        "proximity_near": waved[-3],  # as three readings must agree
        "light": M5.Als.getLightSensorData(),
    }


def _watch(sensor: Hand) -> "tuple[int, list[int]]":
    """Return how many waves there were, and the readings from the lowest up."""
    readings, waves, began = [], 0, time.ticks_ms()
    while elapsed(time.ticks_ms(), began) < _WATCH_MS:
        time.sleep_ms(50)
        waves += sensor.arrived(time.ticks_ms())
        readings.append(sensor.reading)
    return waves, sorted(readings)


def face() -> "usb.Findings":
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
        return {"camera_init_ms": start_ms, "slowest_look_ms": slowest, "saw_a_face": seen}
    finally:
        camera.close()
