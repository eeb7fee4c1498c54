"""Every viper function's Xtensa code does what its source does."""

import ast
import copy
import itertools
import sys
from array import array
from types import ModuleType

import numpy as np
import pytest

from companion.audio import mulaw
from companion.audio.echo import Echo
from companion.audio.vad import features, network
from companion.audio.vad.detector import FRAME_SAMPLES, Vad
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion.net import websocket
from companion.system import native
from companion.system.ticks import MASK, after
from companion_tools.audio import read_wav
from companion_tools.device.vad import frames
from companion_tools.device.xtensa import compiler, in_process
from companion_tools.device.xtensa.emulator import Emulator
from companion_tools.errors import UserError
from companion_tools.paths import BOARDS, FIRMWARE
from host_tests.firmware.audio.vad.sounds import NO, extremes, in_room

pytestmark = pytest.mark.xtensa


@pytest.fixture
def emulator():
    with Emulator() as emulator:
        yield emulator


class Comparison:
    """Gives each call to both, and notes the functions whose result or buffers then differ."""

    def __init__(self, linked):
        self.uncalled, self.different = {source.__name__ for source in linked}, set()
        self.functions = {source: self._both(source, code) for source, code in linked.items()}

    def _both(self, source, code):
        def call(*arguments):
            copies = {id(a): a if isinstance(a, memoryview) else copy.copy(a) for a in arguments}
            others = tuple(copies[id(argument)] for argument in arguments)
            result = source(*arguments)
            self.uncalled.discard(source.__name__)
            if (code(*others), others) != (result, arguments):
                self.different.add(source.__name__)
            return result

        return call


def listen(sound):
    """As a unit would, on a clock that wraps meanwhile."""
    vad, echo, now = Vad(), Echo(), MASK - 300
    spotter = Spotter({way: wake_model.load(way) for way in wake_model.SHIPPED})
    codes, played = bytearray(FRAME_SAMPLES), array("h", bytes(2 * FRAME_SAMPLES))
    for i, row in enumerate(frames(sound)):
        frame, now = array("h", row.tobytes()), after(now, 20)
        if i % 50 > 45:
            vad.skip(frame)
        else:
            spotter.hear(now, vad.features, vad.score(frame), False)
        mulaw.encode(codes, 0, frame, FRAME_SAMPLES)
        mulaw.decode(played, codes, FRAME_SAMPLES)
        if i % 20 < 10:
            echo.playing(after(now, 100), played, FRAME_SAMPLES)
        echo.suppress(now, frame)


def go_to_extremes():
    listen(extremes())
    every_sample, codes = array("h", range(-32768, 32768)), bytearray(65536 + 7)
    mulaw.encode(codes, 7, every_sample, 65536)
    mulaw.decode(every_sample, bytearray(range(256)), 256)
    shape = features.COUNT, network.DENSE, network.HIDDEN
    for byte, feature in itertools.product((0, 255), (0, 4095)):
        extreme = network.Network(bytes([byte]) * network.weight_bytes(*shape))
        extreme.log_odds(array("i", [feature] * features.COUNT))
        packed = bytes([byte]) * network.weight_bytes(*wake_model.SHAPE)
        network.Network(packed, *wake_model.SHAPE).log_odds(array("i", [feature] * 88))
    for at, start, count in [(0, 0, 0), (3, 1000, 60_000), (1000, 999, 300)]:
        native.copy(codes, at, codes, start, count)
        websocket._mask(bytearray(codes), at + 4, codes, count)


def test_every_viper_function_matches_its_source_on_a_word_and_on_extreme_inputs(emulator):
    comparison = Comparison(in_process.link_firmware(emulator))
    with in_process.replaced(comparison.functions):
        listen(in_room(NO, noise=200))
        go_to_extremes()
    decorated = sum(p.read_text().count("\n@micropython.viper") for p in FIRMWARE.rglob("*.py"))
    assert len(comparison.functions) == decorated
    assert comparison.uncalled == set(), "give these some input here"
    assert comparison.different == set()


@pytest.mark.corpus
def test_they_match_on_real_speech_and_coughs(emulator, corpus):
    comparison = Comparison(in_process.link_firmware(emulator))
    with in_process.replaced(comparison.functions):
        for folder in "speech", "utterances", "words", "nonspeech/cough":
            for path in sorted((corpus / folder).glob("*.wav"))[:2]:
                listen(read_wav(path)[:24_000])
    assert "_layer" not in comparison.uncalled
    assert comparison.different == set()


def test_the_comparison_finds_the_function_that_made_the_first_release_deaf(
    emulator, released_source, monkeypatch
):
    source = (released_source / "companion/hearing/vad_spectrum.py").read_bytes()
    old = ModuleType("companion.old_spectrum")
    monkeypatch.setitem(sys.modules, "companion.native", native)
    exec(source, vars(old))
    linked = emulator.link(source, compiler.compile_source(source, "old.py"), vars(old))
    comparison = Comparison({vars(old)[name]: code for name, code in linked.items()})
    vars(old).update({source.__name__: both for source, both in comparison.functions.items()})
    monkeypatch.setattr(features, "spectrum", old)
    listen(in_room(NO, lead_s=0.1, tail_s=0))
    assert (comparison.uncalled, comparison.different) == (set(), {"_compare"})


def machine_code(emulator, body, scope=None):
    source = f"@micropython.viper\ndef f(a: int, b: int) -> int:\n    return {body}\n".encode()
    return emulator.link(source, compiler.compile_source(source, "f.py"), scope or {})["f"]


def test_the_stand_ins_divide_and_find_globals_as_micropython_does(emulator):
    divide = machine_code(emulator, "a // b + int(OFFSET)", {"OFFSET": -1000})
    for a, b in itertools.product((-7, -6, 0, 6, 7), (-3, 3)):
        assert divide(a, b) == a // b - 1000


def test_machine_code_that_needs_more_of_micropython_is_named(emulator):
    with pytest.raises(UserError, match="machine code of f crashed, or needs more"):
        machine_code(emulator, "int(len([a, b]))")(1, 2)


def charged_calls():
    table = (BOARDS / "virtual/costs.py").read_text().partition("CALLS = ")[2].partition("\n)")[0]
    return ast.literal_eval(table + "\n)")


def test_every_call_that_the_board_charges_is_in_the_firmware():
    """The board passes over a name that is missing, since released firmware lacks some."""
    for file, path, *_ in charged_calls():
        (source,) = (FIRMWARE / "companion").rglob(file + ".py")
        scope = ast.parse(source.read_text())
        for name in path.split("."):
            defined = {getattr(node, "name", None): node for node in scope.body}
            assert name in defined, path
            scope = defined[name]


@pytest.mark.slow
def test_a_frame_stays_within_its_instructions_and_the_board_charges_what_is_counted():
    charged = {row[1]: row[3] for row in charged_calls()}
    frame = array("h", frames(NO.astype(np.int16))[5].tobytes())
    with (
        Emulator(counting=True) as emulator,
        in_process.replaced(in_process.link_firmware(emulator)),
    ):

        def counted(function, *arguments):
            emulator.instructions.clear()
            function(*arguments)
            return emulator.instructions.total()

        vad, echo = Vad(), Echo()
        vad._features._fresh = 0
        assert counted(vad.score, frame) <= 520_000
        parts = "_extend", "Spectrum.measure", "Pitch.measure", "Network.log_odds"
        found = {"vad": emulator.instructions.total()}
        charged["PhraseDetector.hear"] += charged["Network.log_odds"]
        charged["vad"] = sum(charged.pop(part) for part in parts)
        spotter = Spotter({way: wake_model.load(way) for way in wake_model.SHIPPED})
        found["Spotter.hear"] = counted(spotter.hear, 0, vad.features, 0, False)
        found["PhraseDetector.hear"] = counted(spotter.detectors[0].hear, array("i", [2000] * 88))
        # The last two of these frames are the first that each detector is given.
        most = max(counted(spotter.hear, 0, vad.features, 255, False) for _ in range(10))
        assert found["PhraseDetector.hear"] / 2 < most <= 1_100_000 - found["vad"]
        chunk, codes = frame * 5, bytearray(range(160)) * 10
        found["decode"] = counted(mulaw.decode, chunk, codes, 1600)
        found["encode"] = counted(mulaw.encode, codes, 0, frame, FRAME_SAMPLES)
        found["Echo.playing"] = counted(echo.playing, 0, chunk, 1600)
        found["Echo.suppress"] = counted(echo.suppress, 500, frame)
    assert found == pytest.approx({name: n for name, n in charged.items() if n}, rel=0.1)
