"""The vendor's `camera`. A frame holds only whether somebody was in front of it."""

from virtual import clock
from virtual.host import parameters, world

RGB565, QQVGA, QVGA, PSRAM = 0, 1, 5, 0
CLOCK_PIN = 2

ready: bool = False


class Frame:
    def __init__(self) -> None:
        self.face = world["face"]


def init(
    *, pixformat: int = RGB565, framesize: int = QVGA, fb_count: int = 2, fb_location: int = PSRAM
) -> bool:
    global ready
    with clock.inside:
        clock.spend_ms(parameters.camera_init_ms)
        ready = bool(parameters.has_camera)
        return ready


def deinit() -> bool:
    global ready
    ready = False
    return True


def snapshot() -> Frame:
    with clock.inside:
        if not ready:
            clock.crash("camera.snapshot() had no frame")
        clock.spend_ms(parameters.snapshot_ms)
        return Frame()
