"""Reports a hand that comes to the proximity sensor, or a face that comes to the camera."""

import M5

from companion.system.ticks import elapsed

_HAND_EVERY_MS = 50
_FACE_EVERY_MS = 1000
_NEAR = 300  # of 2047; an estimate until `companion unit selftest` has run on a board
_FAR = 150
_IN_A_ROW = 3  # readings, before a change is accepted


class Hand:
    """The proximity sensor. A failed read gives garbage, and on a CoreS3 SE every read fails."""

    def __init__(self) -> None:
        self.working = False  # the same chip has seen light, which a failed read gives as 0
        self.reading = 0  # the last one
        self._near = True  # whatever covers the sensor at start-up is not a wave
        self._read_at = self._contrary = 0

    def arrived(self, now: int) -> bool:
        if elapsed(now, self._read_at) < _HAND_EVERY_MS:
            return False
        self._read_at = now
        self.working = self.working or M5.Als.getLightSensorData() > 0
        if not self.working:
            return False
        self.reading = M5.Als.getProximitySensorData()
        near = self.reading > (_FAR if self._near else _NEAR)
        self._contrary = 0 if near == self._near else self._contrary + 1
        if self._contrary < _IN_A_ROW:
            return False
        self._near, self._contrary = near, 0
        return near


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
