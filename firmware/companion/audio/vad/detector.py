"""Voice activity detection that tells a word, a cry or a moan from a cough or a knock.

A small trained network scores each frame; docs/figures.md says how well.
"""

from array import array

from companion.audio.vad import network
from companion.audio.vad.features import Features

# A byte for the format, and then the weights. `python -m lab.training.vad` writes it, from
# recordings that docs/figures.md credits.
WEIGHTS_FILE = __file__[: __file__.rindex("detector.")] + "weights.bin"
FRAME_SAMPLES = 320
FRAME_MS = 20
THRESHOLD = 128
_FOLLOW_EVERY = 4  # frames. The floor then rises by over 1 dB a second


class Vad:
    """Scores consecutive frames from one microphone."""

    def __init__(self) -> None:
        with open(WEIGHTS_FILE, "rb") as file:
            stored_format, weights = file.read(1)[0], file.read()
        if stored_format != network.FORMAT:
            raise ValueError("the VAD's weights are in another format than its network reads")
        self._features = Features()
        self._network = network.Network(weights)
        self._skipped = 0
        self.features = self._features.values  # of the frame last scored
        self.log_odds = 0  # of the last score, with no limits

    def score(self, frame: "array[int]") -> int:
        """Return 0 to 255, without allocating. The odds of speech double with every 22 points."""
        if len(frame) != FRAME_SAMPLES:
            raise ValueError("a frame must hold 320 samples")  # viper would read past its end
        if self._skipped:
            self.resume()
        self.log_odds = self._network.log_odds(self._features.measure(frame))
        return max(0, min(THRESHOLD + (self.log_odds >> 5), 255))

    def level(self) -> int:
        """Return how loud the frame just scored was, at 128 to a doubling (6 dB)."""
        return self._features.spectrum.level()

    def skip(self, frame: "array[int]") -> None:
        """Follow the room's noise floor through a frame whose score is not needed."""
        self._skipped = self._skipped % _FOLLOW_EVERY + 1
        if self._skipped == _FOLLOW_EVERY:
            self._features.follow_floor(frame)

    def resume(self) -> None:
        """Forget everything but the noise floor, after a gap in the frames."""
        self._skipped = 0
        self._features.resume()
        self._network.forget()
