"""Notices that only a far quieter voice, such as a television's, is keeping an utterance open.

Level alone cannot tell that from a resident who trails off, so the quiet voice is given time.
Levels are the VAD's, at 128 to 6 dB. docs/hearing.md has what these numbers achieve.
"""

from companion.audio.vad.detector import FRAME_MS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.turn.endpointing import Utterance

HOLD_MS = 5000  # or the resident's patience, if that is longer
_MARGIN = 298  # 14 dB
_GAP_MS = 400  # so much of a gap is part of the talk; a resident's long pause must not count
_OPENING_MS = 1000  # of voice, in which the loudest level is taken at once
_RISE = 16  # a frame after that: a louder voice takes over in half a second, but a cough cannot


class FarVoice:
    def __init__(self, utterance: "Utterance") -> None:
        self._utterance = utterance
        self._level = self._loudest = self._voiced_ms = self._gap_ms = self._far_ms = 0

    def hear(self, score: int, level: int) -> bool:
        """Take a frame before the utterance does. True if it should end with this one."""
        utterance = self._utterance
        if not utterance.started:
            self._level = self._loudest = level
            self._voiced_ms = self._gap_ms = self._far_ms = 0
        if score < utterance.threshold:
            self._gap_ms = min(self._gap_ms + FRAME_MS, _GAP_MS)
            return False
        self._follow(level)
        near = self._level > self._loudest - _MARGIN
        self._far_ms = 0 if near else self._far_ms + self._gap_ms + FRAME_MS
        self._gap_ms = 0
        return self._far_ms > max(HOLD_MS, utterance.patience_ms)

    def _follow(self, level: int) -> None:
        self._level += (level - self._level) >> (1 if level > self._level else 2)
        self._voiced_ms += FRAME_MS
        most = self._level if self._voiced_ms <= _OPENING_MS else self._loudest + _RISE
        self._loudest = max(self._loudest, min(self._level, most))
