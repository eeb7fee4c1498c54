"""Records for `companion unit record`. The sound stays in RAM, and only until it is sent."""

import binascii
import time
from array import array

from companion import english, settings, usb
from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES
from companion.drivers.audio import Audio

_SILENT_MS = 4000  # by when the driver has restarted a dead microphone twice

_recorded = bytearray()


class OpenMicrophone:
    """The unit's audio, as a context manager that stops it whatever happens."""

    def __init__(self) -> None:
        self.audio = Audio(usb.profile().get("pdm"))
        self._gain: int = settings.load()["mic_gain"]

    def __enter__(self) -> "OpenMicrophone":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.audio.close()

    def poll(self, play: bool = False) -> "array[int] | None":
        now = time.ticks_ms()
        self.audio.route(now, True, play, self._gain)
        frame = self.audio.mic.read(now)
        return frame if self.audio.mic.settled else None

    def frame(self, play: bool = False) -> "array[int]":
        for _ in range(_SILENT_MS // 4):
            frame = self.poll(play)
            if frame is not None:
                return frame
            time.sleep_ms(4)
        raise RuntimeError("the microphone gives no sound")


def record(seconds: int) -> None:
    global _recorded
    size = 2 * FRAME_SAMPLES
    data = bytearray(seconds * 1000 // FRAME_MS * size)
    usb.show(english.RECORDING, english.RECORDING_FOR % seconds)
    with OpenMicrophone() as mic:
        for at in range(0, len(data), size):
            data[at : at + size] = bytes(mic.frame())
    _recorded = data
    usb.show(*english.RECORDED)


def send(start: int, count: int) -> None:
    global _recorded
    print(binascii.b2a_base64(bytes(_recorded[start : start + count])).decode())
    if start + count >= len(_recorded):
        _recorded = bytearray()
