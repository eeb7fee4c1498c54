"""The VAD and the spotter as the chip runs them: 32 bits, no allocation, and a budget."""

import ast
import math
import operator
import subprocess
import sys
from array import array
from collections import Counter
from pathlib import Path
from types import FunctionType

import numpy as np
import pytest

from companion.audio.vad import features, network, pitch, spectrum
from companion.audio.vad.detector import Vad
from companion.audio.vad.spectrum import BIAS
from companion.audio.wake import spotter, wake_model
from companion_tools.device.vad import frames, on_cpython, on_micropython
from companion_tools.paths import FIRMWARE
from host_tests.firmware.audio.vad.sounds import NO, extremes, in_room

SAMPLE = 65535  # a sample less the offset, which lies between the rails too
SCALED = 1 << 17  # `_window` doubles the peak only until it reaches 2**16
POINT = math.ceil(SCALED * math.sqrt(2) * 1.002) + 16  # eight stages' rounding included
BIN = 2 * POINT * 11 // 8
SQUARES = 80 * 2047**2
VAD_SHAPE = features.COUNT, network.DENSE, network.HIDDEN
WIDEST = max(*VAD_SHAPE, *wake_model.SHAPE)
SUM = BIAS + 2 * 4095 * WIDEST + (32768 << 2)

# The largest value that each function can form, whatever the sound and whatever the weights.
BOUNDS = {
    "_extend": BIAS + 17 * SAMPLE,
    "_headroom": BIAS + SAMPLE,
    "_window": SCALED * 8192,
    "_fft": POINT * 4097,
    "_magnitudes": 2 * (BIAS + POINT),
    "_sum_bands": 2 * 119 * BIN,
    "_take_logs": 8 * 2 * 119 * BIN + 8,
    "_compare": BIAS + 18 * 32 * 128,
    "_decimate": 1 << 29,
    "_correlate": SQUARES,
    "_mismatch": ((SQUARES >> 6) + 1) << 8,
    "_describe": BIAS + 4095 + 20 * 256 * 2 * 63,
    "clamp": 2 * BIAS + 4095 + 20 * 256 * 2 * 63,
    "_layer": 255 * 4095 * WIDEST + (65535 << 8),
    "_recur": 1024 * (SUM - BIAS),
    "_delay": 10 * wake_model.FEATURES,
}
OPERATORS = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "FloorDiv": operator.floordiv,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
}


class Watch(ast.NodeTransformer):
    """Rewrites the viper functions so that every operation and every store is seen."""

    def __init__(self):
        self.largest, self.operations = Counter(), Counter()

    def visit_BinOp(self, node):
        self.generic_visit(node)
        names = [ast.Constant(self.function), ast.Constant(type(node.op).__name__)]
        return ast.Call(ast.Name("operate", ast.Load()), [*names, node.left, node.right], [])

    def visit_AugAssign(self, node):
        before = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit(ast.Assign([node.target], ast.BinOp(before, node.op, node.value)))

    def visit_Subscript(self, node):
        self.generic_visit(node)
        node.slice = ast.Call(ast.Name("unsigned", ast.Load()), [node.slice], [])
        return node

    def visit_Assign(self, node):
        self.generic_visit(node)
        if isinstance(node.targets[0], ast.Subscript):
            node.value = ast.Call(ast.Name("unsigned", ast.Load()), [node.value], [])
        return node

    def operate(self, function, name, left, right):
        assert "Shift" not in name or right < 32
        result = OPERATORS[name](left, right)
        self.largest[function] = max(self.largest[function], abs(result))
        self.operations[name] += 1
        return result

    @staticmethod
    def unsigned(value):
        assert value >= 0, "viper neither counts from the end nor loads a sign"
        return value


@pytest.fixture
def watch(monkeypatch):
    watch = Watch()
    for module in spectrum, pitch, features, network, spotter:
        monkeypatch.setitem(vars(module), "operate", watch.operate)
        monkeypatch.setitem(vars(module), "unsigned", watch.unsigned)
        for node in ast.parse(Path(module.__file__).read_text()).body:
            if isinstance(node, ast.FunctionDef) and node.decorator_list:
                watch.function = node.name
                tree = ast.fix_missing_locations(ast.Module([watch.visit(node)], []))
                constants = compile(tree, module.__file__, "exec").co_consts
                code = next(each for each in constants if hasattr(each, "co_code"))
                monkeypatch.setattr(module, node.name, FunctionType(code, vars(module)))
    return watch


def test_no_bound_passes_32_bits():
    assert max(BOUNDS.values()) < 1 << 31


@pytest.mark.slow
def test_extreme_sounds_stay_within_the_bounds(watch):
    on_cpython(extremes())
    spotter.Spotter({}).hear(0, array("i", [4095] * features.COUNT), 255, False)
    assert watch.largest.keys() == BOUNDS.keys()
    assert {name: size for name, size in watch.largest.items() if size > BOUNDS[name]} == {}


@pytest.mark.parametrize("shape", [VAD_SHAPE, wake_model.SHAPE])
@pytest.mark.parametrize("byte", [0, 255])
def test_extreme_weights_stay_within_the_bounds(watch, byte, shape):
    extreme = network.Network(bytes([byte]) * network.weight_bytes(*shape), *shape)
    for _ in range(2):
        extreme.log_odds(array("i", [4095] * shape[0]))
    assert {name: size for name, size in watch.largest.items() if size > BOUNDS[name]} == {}


def test_a_frame_takes_at_most_25000_multiplications(watch):
    Vad().score(array("h", frames(NO.astype(np.int16))[5]))
    assert 10_000 < watch.operations["Mult"] + watch.operations["FloorDiv"] <= 25_000


def test_the_integer_tables_match_the_functions_they_stand_for():
    cosines = 4096 + 4096 * np.cos(np.arange(256) * np.pi / 128)
    sigmoid = 1024 / (1 + np.exp((255.5 - np.arange(512)) / 32))
    assert np.abs(spectrum._COSINES - cosines).max() < 0.51
    assert np.abs(network._SIGMOID - sigmoid).max() < 0.55


@pytest.mark.micropython
@pytest.mark.slow
class TestOnMicroPython:
    SOUND = np.concatenate([in_room(NO, noise=1000, lead_s=0.2), extremes(), in_room(NO)])

    def test_nothing_is_allocated(self):
        program = """
import micropython, sys
from array import array
sys.path.insert(0, sys.argv[1])
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion.audio.vad.detector import Vad
spotter = Spotter({way: wake_model.load(way) for way in wake_model.SHIPPED})
spotter.detectors[0].model.threshold = -30_000  # so that candidates are made as well
def listen(vad, frame, scores, read):
    micropython.heap_lock()
    vad.resume()
    for i in range(len(scores)):
        read(frame)
        scores[i] = vad.score(frame)
        spotter.hear(i, vad.features, scores[i], False)
    micropython.heap_unlock()
    assert spotter.pre_roll_ms
    sys.stdout.buffer.write(scores)
listen(Vad(), array("h", bytes(640)), bytearray(int(sys.argv[2])), sys.stdin.buffer.readinto)
"""
        whole = frames(self.SOUND)
        command = ["micropython", "-c", program, str(FIRMWARE), str(len(whole))]
        scores = subprocess.check_output(command, input=whole.tobytes())
        assert list(scores) == on_micropython(self.SOUND).tolist()

    def test_every_feature_and_the_odds_are_the_same_as_on_cpython(self):
        # Scores stop at 0 and 255, which would hide a difference, so look behind them.
        program = """
import sys
from array import array
sys.path.insert(0, sys.argv[1])
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion.audio.vad.detector import Vad
vad, frame = Vad(), array("h", bytes(640))
spotter = Spotter({way: wake_model.load(way) for way in wake_model.SHIPPED})
while sys.stdin.buffer.readinto(frame):
    features = vad._features.measure(frame)
    spotter.hear(0, features, 255, False)
    print(list(features), vad._network.log_odds(features), [d.log_odds for d in spotter.detectors])
"""
        sound = frames(self.SOUND).tobytes()
        unit, laptop = (
            subprocess.check_output([python, "-c", program, FIRMWARE], input=sound).splitlines()
            for python in ("micropython", sys.executable)
        )
        assert unit == laptop
        assert len(set(unit)) > 100
