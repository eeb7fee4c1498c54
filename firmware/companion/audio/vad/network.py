"""A network in integers: a dense layer, a GRU and one output. 1024 stands for 1.0.

It has the VAD's shape unless it is given another, as for a wake phrase.

Format 1 of the weights is the layers' rows in that order, the GRU's as PyTorch orders them. A row
is a bias (two bytes, low first, 256ths plus 32768) and its weights (a byte each, 64ths plus 128).
The state is a blend of bounded values, so it can neither drift nor overflow.
"""

from array import array

from companion.audio.vad.features import COUNT, clamp
from companion.audio.vad.spectrum import BIAS
from companion.system.native import micropython, ptr8, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

FORMAT = 1
DENSE = 32
HIDDEN = 40


def _sigmoid() -> "array[int]":
    """Tabulate the sigmoid from -8 to 8, in integers since the unit's floats round differently."""
    table = array("i", bytes(4 * 512))
    power = 1032320  # 2**20 * exp(-1/64), the middle of the first step
    for i in range(256):
        table[256 + i] = ((1 << 31) // ((1 << 20) + power) + 1) >> 1
        table[255 - i] = 1024 - table[256 + i]
        power = power * 1016315 >> 20
    return table


_SIGMOID = _sigmoid()


# fmt: off
@micropython.viper
def _layer(
    at: int, row: int, inputs: ptr32, width: int, outputs: ptr32, rows: int,
    w0: ptr8, w1: ptr8, w2: ptr8, w3: ptr8, w4: ptr8, w5: ptr8, w6: ptr8, w7: ptr8,
) -> int:
    """Write each row's weighted sum plus BIAS, and return where the next layer's weights start.

    `w3` is the weights from the fourth on, because `w3[at]` costs half of `w0[at + 3]`.
    """
    start = at
    stride = width + 2
    while row < rows:
        outputs[row] = (w0[at] | w1[at] << 8) << 8
        at += stride
        row += 1
    end = at
    offset = int(BIAS) - (32768 << 2)
    # Indexing is viper's dearest step, so eight inputs are fetched once and used by every row.
    for i in range(0, width - 7, 8):
        at = i
        x0 = inputs[at]
        x1 = inputs[at + 1]
        x2 = inputs[at + 2]
        x3 = inputs[at + 3]
        x4 = inputs[at + 4]
        x5 = inputs[at + 5]
        x6 = inputs[at + 6]
        x7 = inputs[at + 7]
        offset -= (x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7) * 2  # the 128 that each weight has
        at += start + 2
        row = 0
        while row < rows:
            outputs[row] = (
                w0[at] * x0 + w1[at] * x1 + w2[at] * x2 + w3[at] * x3
                + w4[at] * x4 + w5[at] * x5 + w6[at] * x6 + w7[at] * x7
                + outputs[row]
            )
            at += stride
            row += 1
    for i in range(width >> 3 << 3, width):
        x0 = inputs[i]
        offset -= x0 * 2
        at = start + 2 + i
        row = 0
        while row < rows:
            outputs[row] = w0[at] * x0 + outputs[row]
            at += stride
            row += 1
    while row:
        row -= 1
        outputs[row] = (outputs[row] >> 6) + offset
    return end
# fmt: on


@micropython.viper
def _recur(
    i: int, step: int, state: ptr32, new: ptr32, old: ptr32, sigmoid: ptr32, size: int
) -> int:
    """Take one step of the GRU. The state is stored plus 1024; tanh(x) is 2 sigmoid(2x) - 1."""
    bias = int(BIAS)
    gates = 2 * size
    while i < gates:  # the reset gates and then the update gates, which replace their sums
        step = ((new[i] + old[i] - bias - bias) >> 5) + 256
        new[i] = 0 if step < 0 else 1024 if step > 511 else sigmoid[step]
        i += 1
    i = 0
    while i < size:
        drive = new[i + gates] - bias + (new[i] * (old[i + gates] - bias) >> 10)
        step = (drive >> 4) + 256
        candidate = 0 if step < 0 else 2048 if step > 511 else sigmoid[step] * 2
        keep = new[i + size]
        state[i] = (keep * state[i] + (1024 - keep) * candidate + 512) >> 10
        i += 1
    return 0


def weight_bytes(inputs: int, dense: int, hidden: int) -> int:
    return dense * (inputs + 2) + 3 * hidden * (dense + hidden + 4) + hidden + 2


class Network:
    def __init__(
        self, weights: bytes, inputs: int = COUNT, dense: int = DENSE, hidden: int = HIDDEN
    ) -> None:
        if len(weights) != weight_bytes(inputs, dense, hidden):
            raise ValueError("the weights do not fit their network")
        self._state = self._features = array("i", bytes(4 * hidden))
        self._outputs = self._run(weights, inputs, dense, hidden)
        next(self._outputs)
        self.forget()

    def log_odds(self, features: "array[int]") -> int:
        """Take a frame's features and return the output. Any beyond its inputs are ignored."""
        self._features = features
        return next(self._outputs)

    def forget(self) -> None:
        for i in range(len(self._state)):
            self._state[i] = 1024

    def _run(self, weights: bytes, inputs: int, dense: int, hidden: int) -> "Iterator[int]":
        """Yield an output for each frame. A call with so many variables would allocate."""
        w0, w1, w2, w3, w4, w5, w6, w7 = [memoryview(weights)[skipped:] for skipped in range(8)]
        first, state, gates = array("i", bytes(4 * dense)), self._state, 3 * hidden
        new, old = array("i", bytes(4 * gates)), array("i", bytes(4 * gates))
        while True:
            yield new[0] - BIAS
            at = _layer(0, 0, self._features, inputs, first, dense, w0, w1, w2, w3, w4, w5, w6, w7)
            clamp(0, first, dense)
            at = _layer(at, 0, first, dense, new, gates, w0, w1, w2, w3, w4, w5, w6, w7)
            at = _layer(at, 0, state, hidden, old, gates, w0, w1, w2, w3, w4, w5, w6, w7)
            _recur(0, 0, state, new, old, _SIGMOID, hidden)
            _layer(at, 0, state, hidden, new, 1, w0, w1, w2, w3, w4, w5, w6, w7)
