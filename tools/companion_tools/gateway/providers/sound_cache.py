"""The sound of fixed lines, kept in memory so that the TTS is asked for each only once."""

from collections import OrderedDict

from companion.protocol import RATE
from companion_tools.audio import Samples

MAX_SAMPLES = 2000 * RATE  # 64 MB, which is some 800 sentences


class SoundCache:
    """Sounds by sentence and rate of speech. Those least lately used make room."""

    def __init__(self) -> None:
        self._sounds: OrderedDict[tuple[str, float], Samples] = OrderedDict()

    def get(self, text: str, rate: float) -> Samples | None:
        if (sound := self._sounds.get((text, rate))) is not None:
            self._sounds.move_to_end((text, rate))
        return sound

    def put(self, text: str, rate: float, sound: Samples) -> None:
        self._sounds[text, rate] = sound
        while sum(map(len, self._sounds.values())) > MAX_SAMPLES:
            self._sounds.popitem(last=False)
