"""Times the calls whose cost the virtual board estimates. Each figure has its parameter's name."""

import os
import time
from array import array

import M5

import network
from companion import usb
from companion.audio.vad.detector import FRAME_SAMPLES, Vad
from companion.drivers.ring import Ring
from companion.system import flash
from companion.ui.picture import HEIGHT, WHITE, WIDTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SPIN_BYTECODES = 10_000
_VAD_INSTRUCTIONS = 516_000  # of a frame, as counted under qemu
_TEXT = "How did you sleep?"
_SCRATCH = "selftest.tmp"
_BLOCK_BYTES = 4096


def microseconds(call: "Callable[[], object]", times: int = 1) -> int:
    """Return how long a call takes, as the mean of several."""
    began = time.ticks_us()
    for _ in range(times):
        call()
    return time.ticks_diff(time.ticks_us(), began) // times


def update_us() -> int:
    """Time `M5.update()`, which reads nothing if it was called in the last 4 ms."""
    total = 0
    for _ in range(20):
        time.sleep_ms(6)
        total += microseconds(M5.update)
    return total // 20


def spin() -> None:
    """Run a mix of bytecodes as in the loop: loads, a call, a comparison and a jump."""
    count = 0
    while count < 1000:
        count = abs(count) + 1


def processor() -> "usb.Findings":
    usb.show("Self-test", "Timing the processor")
    vad, frame = Vad(), array("h", os.urandom(2 * FRAME_SAMPLES))
    ring = Ring(usb.profile())
    led_us = 30 * usb.profile()["ring"]["count"]
    return {
        "bytecode_ns": microseconds(spin) * 1000 // _SPIN_BYTECODES,
        "instruction_ns": microseconds(lambda: vad.score(frame), 20) * 1000 / _VAD_INSTRUCTIONS,
        "update_us": update_us(),
        "i2c_us": microseconds(M5.Power.getVBUSVoltage, 20),
        "led_setup_us": microseconds(lambda: ring.show((0, 0, 0)), 20) - led_us,
        "audio_begin_ms": microseconds(M5.Speaker.begin) / 1000,
        "audio_end_ms": microseconds(M5.Speaker.end) / 1000,
    }


def screen() -> "usb.Findings":
    lcd, font = M5.Lcd, M5.Lcd.FONTS.DejaVu24
    pixel_us = microseconds(lambda: lcd.fillRect(0, 0, WIDTH, HEIGHT, 0)) / (WIDTH * HEIGHT)
    lcd.setTextColor(WHITE, 0)
    text_us = microseconds(lambda: lcd.drawString(_TEXT, 0, 0, font))
    pixels = lcd.textWidth(_TEXT, font) * lcd.fontHeight(font)
    return {"pixel_us": pixel_us, "glyph_us": (text_us - pixels * pixel_us) // len(_TEXT)}


def storage() -> "usb.Findings":
    usb.show("Self-test", "Timing the flash")
    small = microseconds(lambda: flash.write(_SCRATCH, bytes(500)), 4)
    large = microseconds(lambda: flash.write(_SCRATCH, bytes(4 * _BLOCK_BYTES)))
    os.remove(_SCRATCH)
    return {
        "flash_write_ms": small / flash.WRITES_A_SAVE / 1000,
        "flash_block_ms": (large - small) / 4000,
    }


def radio() -> "usb.Findings":
    usb.show("Self-test", "Looking for networks")
    wlan = network.WLAN(network.STA_IF)
    wlan.active(True)
    if not wlan.isconnected():
        wlan.disconnect()  # the driver does not scan during an attempt
    return {"wifi_scan_ms": microseconds(wlan.scan) // 1000}
