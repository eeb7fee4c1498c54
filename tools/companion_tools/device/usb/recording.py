"""A short recording from a unit's microphone, as its VAD hears it."""

import base64

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.device.usb.repl import Repl
from companion_tools.device.usb.running import import_commands, paused

_CHUNK_BYTES = 6144
_CLIPPED = 32_700  # the vendor's driver clamps a little short of full scale


def record(repl: Repl, seconds: int) -> Samples:
    with paused(repl):
        import_commands(repl, "recording")
        print(f"Recording for {seconds} s, from when the unit's screen says so", flush=True)
        repl.run(f"recording.record({seconds})", seconds)
        pieces = range(0, 2 * RATE * seconds, _CHUNK_BYTES)
        data = [repl.run(f"recording.send({at}, {_CHUNK_BYTES})") for at in pieces]
    return np.frombuffer(b"".join(map(base64.b64decode, data)), "<i2")


def describe(samples: Samples) -> str:
    sizes = np.abs(samples.astype(np.float64))
    peak, rms = 20 * np.log10(np.maximum([sizes.max(), np.sqrt(np.mean(sizes**2))], 1) / 32768)
    return f"peak {peak:.0f} dBFS, RMS {rms:.0f} dBFS, {np.sum(sizes >= _CLIPPED)} samples clipped"
