"""Reports a hand that comes to the proximity sensor, or a face that comes to the camera."""

import M5

from companion.system.ticks import elapsed

_HAND_EVERY_MS = 50
_FACE_EVERY_MS = 1000
_HIGHEST = 2047
_RISE_EVERY = 10  # readings, for the resting level to rise by one
_NOISE = 8
_PROOF = 10  # changes as small as noise, which a failed read does not give


class Hand:
    """The proximity sensor, judged against its resting level, which differs from unit to unit.

    A failed read gives garbage, so three readings must agree. On a CoreS3 SE every read fails.
    """

    def __init__(self, margin: int) -> None:
        self.margin = margin  # over the resting level, for a hand
        self.reading = self.resting = _HIGHEST  # so what covers it at start-up is not a wave
        self._second = self._third = _HIGHEST
        self._near = False
        self._read_at = self._readings = self._evidence = 0

    def working(self) -> bool:
        """Return whether the chip is there: it has seen light, or its readings have noise."""
        return self._evidence >= _PROOF

    def arrived(self, now: int) -> bool:
        if elapsed(now, self._read_at) < _HAND_EVERY_MS:
            return False
        self._read_at = now
        self._read()
        lowest = min(self.reading, self._second, self._third)
        highest = max(self.reading, self._second, self._third)
        self.resting = min(self.resting + (not self._readings), highest)
        was_near = self._near
        if lowest > self.resting + self.margin:
            self._near = True
        elif highest <= self.resting + self.margin // 2:
            self._near = False
        return self._near and not was_near and self.working()

    def _read(self) -> None:
        self._second, self._third = self.reading, self._second
        self.reading = M5.Als.getProximitySensorData()
        self._readings = (self._readings + 1) % _RISE_EVERY
        if not self.working():
            self._evidence += 0 < abs(self.reading - self._second) <= _NOISE
            self._evidence += _PROOF * (M5.Als.getLightSensorData() > 0)


class Face:
    """The camera. Starting takes up to a second and each look a quarter, so use it only in IDLE."""

    def __init__(self) -> None:
        import camera
        import dl

        self._camera = camera
        # Without a frame snapshot() reboots the board, and init() fails by returning False.
        self.working: bool = camera.init(pixformat=camera.RGB565, framesize=camera.QVGA)
        self._detector = dl.ObjectDetector(dl.model.HUMAN_FACE_DETECT) if self.working else None
        self._present = False
        self._looked_at = 0

    def arrived(self, now: int) -> bool:
        if not self._detector or elapsed(now, self._looked_at) < _FACE_EVERY_MS:
            return False
        self._looked_at = now
        was_present = self._present
        self._present = bool(self._detector.infer(self._camera.snapshot()))
        return self._present and not was_present

    def close(self) -> None:
        self._detector = None
        if self.working:
            self._camera.deinit()
