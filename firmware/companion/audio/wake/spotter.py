"""Listens for the unit's name and for a cry for help, in the features that the VAD has measured.

Each has a network of its own, which takes two frames at a time. They take turns, so no frame pays
for both. They run only around a voice, and some frames late, so as to hear how the voice began.
"""

from array import array

from companion.audio.vad.detector import FRAME_MS
from companion.audio.vad.network import Network
from companion.audio.wake.wake_model import FEATURES, SHAPE, Model
from companion.system.native import micropython, ptr32
from companion.system.ticks import elapsed

PRE_ROLL_MS = 2400  # the most that is sent from before a candidate
MANY_WRONG = 3  # wrong candidates in a row, from which on the name has a higher threshold
FORGET_WRONG_MS = 5 * 60_000  # after the last of them

_VOICE = 64  # as a score of the VAD's: a faint voice across the room must do
_LATE_FRAMES = 8
_LEAD_FRAMES = 20  # of what is sent, before the voice began
_HANG_FRAMES = _LATE_FRAMES + 25
_DELAYED = (_LATE_FRAMES + 2) * FEATURES
_NEVER = -20 * 1024


@micropython.viper
def _delay(i: int, kept: int, delayed: ptr32, features: ptr32, count: int) -> int:
    """Drop the oldest `count` values of the delay line, and add as many features."""
    while i < kept:
        delayed[i] = delayed[i + count]
        i += 1
    for i in range(count):
        delayed[kept + i] = features[i]
    return 0


class PhraseDetector:
    def __init__(self, way: str, model: Model) -> None:
        self.way, self.model, self.on = way, model, True
        self._network = Network(model.weights, *SHAPE)
        self.forget()

    def forget(self) -> None:
        self._network.forget()
        self.log_odds = self._last = _NEVER

    def hear(self, delayed: "array[int]") -> int:
        """Return the log odds that the phrase has just been said, as the mean of two steps."""
        latest = self._network.log_odds(delayed)
        self.log_odds, self._last = (latest + self._last) >> 1, latest
        return self.log_odds


class Spotter:
    def __init__(self, models: "dict[str, Model]") -> None:
        self.detectors = [PhraseDetector(way, model) for way, model in sorted(models.items())]
        self.on = True
        self.pre_roll_ms = 0  # of the last candidate
        self._delayed = array("i", bytes(4 * _DELAYED))
        self._wrong = self._wrong_at = self._whose_turn = 0
        self.resume()

    def listen_for(self, ways: "list[str]") -> None:
        for detector in self.detectors:
            detector.on = detector.way in ways
        self.on = any(detector.on for detector in self.detectors)

    def phrases(self) -> "dict[str, list[str]]":
        return {detector.way: detector.model.phrases for detector in self.detectors if detector.on}

    def resume(self) -> None:
        """Forget the frames before a gap, so that they are neither heard again nor sent."""
        self._frames = self._voice_frames = self._hang = 0

    def judged(self, now: int, right: bool) -> None:
        """Note the gateway's verdict on a candidate."""
        self._wrong, self._wrong_at = 0 if right else self._wrong + 1, now

    def hear(self, now: int, features: "array[int]", score: int, sure: bool) -> str:
        """Take a frame, without allocating. Returns the way of waking if it ends a candidate."""
        _delay(0, _DELAYED - FEATURES, self._delayed, features, FEATURES)
        self._frames = min(self._frames + 1, PRE_ROLL_MS // FRAME_MS)
        if self._wrong and elapsed(now, self._wrong_at) > FORGET_WRONG_MS:
            self._wrong = 0
        self._follow_voice(score)
        if not self.hears_a_voice() or self._frames < _LATE_FRAMES + 2:
            return ""
        return self._run_a_detector(sure)

    def hears_a_voice(self) -> bool:
        return self._hang > 0

    def _run_a_detector(self, sure: bool) -> str:
        self._whose_turn ^= 1
        if self._whose_turn >= len(self.detectors):
            return ""
        detector = self.detectors[self._whose_turn]
        if not detector.on or detector.hear(self._delayed) < self._threshold(detector, sure):
            return ""
        self.pre_roll_ms = self._voice_frames * FRAME_MS
        self.resume()
        return detector.way

    def _follow_voice(self, score: int) -> None:
        if score >= _VOICE and not self._hang:
            self._voice_frames = _LEAD_FRAMES
            for detector in self.detectors:
                detector.forget()
        self._hang = _HANG_FRAMES if score >= _VOICE else max(self._hang - 1, 0)
        self._voice_frames = min(self._voice_frames + 1, self._frames)

    def _threshold(self, detector: PhraseDetector, sure: bool) -> int:
        """Return the log odds that make a candidate. Mistakes never raise those of a cry."""
        model = detector.model
        if sure:
            return model.sure
        if detector.way == "cry" or self._wrong < MANY_WRONG:
            return model.threshold
        return min(model.threshold + 512 * (self._wrong - MANY_WRONG + 1), model.sure)
