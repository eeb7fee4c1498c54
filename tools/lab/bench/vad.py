"""The Xtensa instructions that each viper function runs for a frame, counted under qemu."""

from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np

from companion.audio import mulaw
from companion.audio.echo import Echo
from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES, Vad
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion_tools.audio import from_mulaw
from companion_tools.device.vad import frames
from companion_tools.device.xtensa import in_process
from companion_tools.device.xtensa.emulator import Emulator
from companion_tools.paths import FIRMWARE
from companion_tools.sim.board.parameters import Parameters

FRAMES = 8  # of each sound


def sounds() -> list["array[int]"]:
    """Return frames of speech, a quiet room and an overload, as some branches depend on them."""
    rng, size = np.random.default_rng(0), FRAMES * FRAME_SAMPLES
    speech = from_mulaw((FIRMWARE / "companion/clips/failed.ulaw").read_bytes())[1600:][:size]
    whole = np.concatenate([speech, rng.normal(0, 20, size), rng.uniform(-32768, 32767, size)])
    return [array("h", frame.tobytes()) for frame in frames(whole.astype(np.int16))]


def counts(emulator: Emulator) -> dict[str, list[Counter[str]]]:
    """Return, for each job, each frame's instructions by function."""
    vad, idle, echo, codes = Vad(), Vad(), Echo(), bytearray(FRAME_SAMPLES)
    vad.score(sounds()[0])  # the first frame also fills the history
    spotter = Spotter({way: wake_model.load(way) for way in wake_model.SHIPPED})
    jobs: dict[str, Callable[[array[int]], object]] = {
        "a scored frame": vad.score,
        "scored, and heard for a phrase": lambda frame: spotter.hear(
            0, vad.features, vad.score(frame) | 255, False
        ),
        "a frame that is not scored": idle.skip,
        "sending": lambda frame: mulaw.encode(codes, 0, frame, FRAME_SAMPLES),
        "playing": lambda frame: mulaw.decode(frame, codes, FRAME_SAMPLES),
        "noting what is played (PDM)": lambda frame: echo.playing(0, frame, FRAME_SAMPLES),
        "telling echo from voice (PDM)": lambda frame: echo.suppress(500, frame),
    }
    found: dict[str, list[Counter[str]]] = {name: [] for name in jobs}
    for name, job in jobs.items():
        for frame in sounds():
            emulator.instructions.clear()
            job(frame)
            found[name].append(emulator.instructions.copy())
    return found


def main() -> None:
    with (
        Emulator(counting=True) as emulator,
        in_process.replaced(in_process.link_firmware(emulator)),
    ):
        found = counts(emulator)
    print(f"{'Xtensa instructions a frame':30}{'mean':>11}{'most':>11}  on the chip, estimated")
    for job, each in found.items():
        totals = [frame.total() for frame in each]
        ms = np.mean(totals) * Parameters.instruction_ns / 1e6
        load = f"{ms:.1f} ms, {ms / FRAME_MS:.0%} of a core"
        print(f"{job:30}{np.mean(totals):11,.0f}{max(totals):11,}  {load}")
        for function, total in sum(each, Counter[str]()).most_common():
            most = max(frame[function] for frame in each)
            print(f"  {function:28}{total / len(each):11,.0f}{most:11,}")
