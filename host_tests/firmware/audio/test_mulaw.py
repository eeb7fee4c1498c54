"""The mu-law codec."""

from array import array

import numpy as np

from companion.audio import mulaw


def test_mulaw_has_g711s_codes_and_its_precision():
    samples, codes = array("h", range(-32768, 32768)), bytearray(1 << 16)
    mulaw.encode(codes, 0, samples, len(samples))
    assert (codes[0], codes[32768], codes[-1]) == (0x00, 0xFF, 0x80)
    decoded = array("h", samples)
    mulaw.decode(decoded, codes, len(codes))
    wanted = np.array(samples, float)
    assert (abs(np.array(decoded) - wanted) <= (abs(wanted) + 132) / 32 + 1).all()
