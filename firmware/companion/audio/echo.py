"""Tells the unit's own voice from the resident's, on a board that listens while it plays.

The chip has no time for echo cancellation, so this compares levels: a frame is echo unless it is
clearly louder than what was just played could have made it. Levels are in 16ths of an octave.
"""

from array import array

from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES
from companion.system.native import const, micropython, ptr16, ptr32
from companion.system.ticks import MASK, after

_BLOCKS = const(45)  # of 20 ms: what is queued to be played, and what still rings in the room
_EARLY_MS = const(50)  # a block may be heard so much before it is due, or _LATE_MS after
_LATE_MS = const(110)
_FADE_MS = const(8)  # for each level: 60 dB in 1.3 s, which is slower than a furnished room
_MARGIN = 14  # 5 dB
_STRONG = 140  # only so loud a sound says anything about the coupling
_LEARN_FRAMES = 12
_HOLD_FRAMES = 4  # bridges a dip in a word, yet one stray frame cannot make a barge-in


@micropython.viper
def _level(samples: ptr16, start: int, end: int) -> int:
    """Return a frame's level: 16 times the binary logarithm of its mean amplitude."""
    total = 0
    for i in range(start, end):
        sample = ((samples[i] & 0xFFFF) ^ 0x8000) - 0x8000
        total += sample if sample > 0 else 0 - sample
    total = (total >> 4) + 16
    octave = 0
    while total >> (octave + 5):
        octave += 1
    return (octave << 4) + (total >> octave) - 16


@micropython.viper
def _erase(samples: ptr16, count: int) -> int:
    for i in range(count):
        samples[i] = 0
    return count


@micropython.viper
def _loudest(levels: ptr16, due: ptr32, now: int) -> int:
    """Return the level of the loudest block that may be sounding now, or still ringing."""
    mask = int(MASK)
    loudest = 0
    for i in range(_BLOCKS):
        level = levels[i]
        late = ((now - due[i]) & mask) - _LATE_MS
        if late > 0 and (due[i] - now) & mask > _EARLY_MS:
            level -= late // _FADE_MS
        if level > loudest:
            loudest = level
    return loudest


class Echo:
    def __init__(self) -> None:
        self._levels = array("h", bytes(2 * _BLOCKS))
        self._due = array("i", bytes(4 * _BLOCKS))
        self._next = self._held = self._frames = 0
        self.relearn()

    def relearn(self) -> None:
        """Measure the echo afresh, after a change of volume or of the microphone's gain."""
        self._coupling, self._room = -1000, 1000
        self._to_learn = _LEARN_FRAMES

    def playing(self, due: int, samples: "array[int]", count: int) -> None:
        """Note the levels of samples that will sound at the time `due`."""
        for block in range((count + FRAME_SAMPLES - 1) // FRAME_SAMPLES):  # a step would allocate
            start = block * FRAME_SAMPLES
            self._levels[self._next] = _level(samples, start, min(start + FRAME_SAMPLES, count))
            self._due[self._next] = due
            self._next, due = (self._next + 1) % _BLOCKS, after(due, FRAME_MS)

    def suppress(self, now: int, frame: "array[int]") -> bool:
        """Erase the frame if it is only echo, so that the ASR does not get the unit's words."""
        level, played = _level(frame, 0, FRAME_SAMPLES), _loudest(self._levels, self._due, now)
        excess = level - played - self._coupling
        # The VAD would take the step from erased echo to the room's own noise for a word's start.
        self._frames = (self._frames + 1) % 16
        self._room = min(level, self._room + (not self._frames))
        if played >= _STRONG:
            self._learn(excess)
        if min(excess, level - self._room) > _MARGIN and not self._to_learn:
            self._held = _HOLD_FRAMES
        elif self._held:
            self._held -= 1
        else:
            _erase(frame, FRAME_SAMPLES)
            return True
        return False

    def _learn(self, excess: int) -> None:
        """Adapt the echo estimate: at once while learning, then too slowly to follow a voice."""
        if self._to_learn:
            self._to_learn -= 1
            self._coupling += max(excess, 0)
        elif excess > 0:
            self._coupling += 1
        elif not self._frames:
            self._coupling -= 1
