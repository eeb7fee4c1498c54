"""Turns the VAD's scores into an utterance with a start, pauses and an end.

Time is counted in frames, because after a stall they arrive faster than real time.
"""

from companion.audio.vad.detector import FRAME_MS, THRESHOLD
from companion.protocol import MAX_UTTERANCE_MS

MIN_VOICED_MS = 200
BURST_GAP_MS = 600  # sounds further apart than this, such as a clock's ticks, do not add up
PRE_ROLL_MS = 500
PAUSE_MS = 40  # so short, since the VAD already bridges most gaps between words
LATE_VOICE_MS = 100  # after the end, which shows that there was more to say

FAR_HOLD_MS = 5000  # or the resident's patience, if that is longer
_MARGIN = 298  # 14 dB
_GAP_MS = 400  # so much of a gap is part of the talk; a resident's long pause must not count
_OPENING_MS = 1000  # of voice, in which the loudest level is taken at once
_RISE = 16  # a frame after that: a louder voice takes over in half a second, but a cough cannot

START = "start"
PAUSE = "pause"
RESUME = "resume"
END = "end"


class Utterance:
    """One utterance's progress: whether it has started, paused or ended."""

    def __init__(self) -> None:
        self.patience_ms = 2000
        self.threshold = THRESHOLD
        self.reset()

    def reset(self, pre_roll_ms: int = 0) -> None:
        """Begin a new utterance. `pre_roll_ms` of what was heard before may be sent with it."""
        self.started = False
        self.counts = False  # enough was voiced for this to be a turn
        self.ended = False
        self.paused = False
        self.pauses = 0
        self.length_ms = pre_roll_ms  # from the start of the pre-roll
        self.voiced_ms = 0
        self.late_ms = 0  # of voice since the end
        self._voiced_last = False
        self.silent_ms = 0
        self._hint_ms = 0
        self._guessed = False

    def carry_on(self, pre_roll_ms: int = PRE_ROLL_MS) -> None:
        """Begin an utterance in mid-speech. It counts as a turn, however short the rest is."""
        self.reset(pre_roll_ms)
        self.started = self.counts = True

    def hear_live(self) -> None:
        """Add a frame of a talk, in which all is sent and no silence ends anything."""
        self.started = True
        self.length_ms += FRAME_MS

    def under_way(self) -> bool:
        return self.counts or self.voiced_ms > 0

    def hint(self, patience_ms: int, guess: bool = False) -> None:
        """Wait less in this pause alone: the gateway found the words so far finished."""
        if self.paused:
            self._hint_ms, self._guessed = patience_ms, guess

    def may_go_on(self) -> bool:
        """Return whether it ended on a guess, and the full patience has not yet passed."""
        return self.ended and self._guessed and self.silent_ms <= self.patience_ms

    def may_be_going_on(self) -> bool:
        """Return whether a voice has just begun, which is still too short to take the turn back."""
        return self._voiced_last and self.may_go_on() and not self.was_cut_off()

    def hear_late(self, voiced: bool) -> None:
        self._voiced_last = voiced
        if voiced:
            self.late_ms = min(self.late_ms + FRAME_MS, LATE_VOICE_MS)
        elif self.may_go_on():
            self.silent_ms += FRAME_MS

    def was_cut_off(self) -> bool:
        return self.late_ms == LATE_VOICE_MS

    def hear(self, score: int) -> "str | None":
        """Take one frame's score. Return START, PAUSE, RESUME or END if one happened."""
        voiced = score >= self.threshold
        if not (self.started or voiced):
            self.length_ms = min(self.length_ms + FRAME_MS, PRE_ROLL_MS)
            return None
        self.length_ms += FRAME_MS
        event = self._voice() if voiced else self._silence()
        if event == END or self.length_ms >= MAX_UTTERANCE_MS:
            self.ended = True
            return END
        return event

    def _voice(self) -> "str | None":
        event = RESUME if self.paused else None if self.started else START
        self.started, self.paused, self._guessed = True, False, False
        self.silent_ms = self._hint_ms = 0
        self.voiced_ms += FRAME_MS
        self.counts = self.counts or self.voiced_ms >= MIN_VOICED_MS
        return event

    def _silence(self) -> "str | None":
        self.silent_ms += FRAME_MS
        if self.silent_ms >= BURST_GAP_MS:
            self.voiced_ms = 0
        if self.silent_ms > min(self._hint_ms or self.patience_ms, self.patience_ms):
            return END
        if self.counts and not self.paused and self.silent_ms >= PAUSE_MS:
            self.paused = True
            self.pauses += 1
            return PAUSE
        return None


class FarVoice:
    """Notices that only a far quieter voice, such as a television's, keeps an utterance open.

    Level alone cannot tell that from a resident who trails off, so the quiet voice is given time.
    Levels are the VAD's, at 128 to 6 dB.
    """

    def __init__(self, utterance: Utterance) -> None:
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
        return self._far_ms > max(FAR_HOLD_MS, utterance.patience_ms)

    def _follow(self, level: int) -> None:
        self._level += (level - self._level) >> (1 if level > self._level else 2)
        self._voiced_ms += FRAME_MS
        most = self._level if self._voiced_ms <= _OPENING_MS else self._loudest + _RISE
        self._loudest = max(self._loudest, min(self._level, most))
