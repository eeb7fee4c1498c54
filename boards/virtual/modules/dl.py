"""The vendor's `dl`, which finds a face if the frame has one."""

from virtual import clock
from virtual.host import parameters
from virtual.modules import camera


class model:
    HUMAN_FACE_DETECT = 0
    PEDESTRIAN_DETECT = 1


class ObjectDetector:
    loaded = -1

    def __init__(self, kind: int) -> None:
        self._kind = ObjectDetector.loaded = kind

    def infer(self, img: camera.Frame) -> "list[object] | None":
        with clock.inside:
            if self._kind != ObjectDetector.loaded:
                clock.crash("a detector was used after another kind had freed it")
            faces = self._kind == model.HUMAN_FACE_DETECT
            clock.spend_ms(parameters.face_ms if faces else parameters.pedestrian_ms)
            if not img.face:
                return None
            clock.emit("seen")
            return [object()]  # the firmware asks only whether there is one
