import gc
import weakref

from companion_tools.gateway import server


class Circle:
    def __init__(self):
        self.itself = self


def test_what_dies_after_it_was_frozen_is_collected_in_the_end():
    gc.callbacks.append(server.freeze_survivors)
    try:
        circle = Circle()
        alive = weakref.ref(circle)
        gc.collect()
        assert not any(one is circle for one in gc.get_objects())
        del circle
        for _ in range(server.THAW_EVERY):
            gc.collect()
        assert alive() is None
    finally:
        gc.callbacks.remove(server.freeze_survivors)
