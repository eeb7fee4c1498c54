"""G.711 mu-law, which halves the audio so that it fits the unit's TCP window."""

from companion.system.native import micropython, ptr8, ptr16


@micropython.viper
def encode(codes: ptr8, at: int, samples: ptr16, count: int) -> int:
    """Write `count` samples to `codes`, from `at` on, and return the end."""
    for i in range(count):
        size = ((samples[i] & 0xFFFF) ^ 0x8000) - 0x8000
        sign = 0
        if size < 0:
            size = 0 - size
            sign = 0x80
        size += 0x84
        if size > 0x7FFF:
            size = 0x7FFF
        exponent = 0
        while size >> (exponent + 8):
            exponent += 1
        codes[at + i] = (sign | exponent << 4 | (size >> (exponent + 3)) & 15) ^ 0xFF
    return at + count


@micropython.viper
def decode(samples: ptr16, codes: ptr8, count: int) -> int:
    for i in range(count):
        code = codes[i] ^ 0xFF
        size = ((((code & 15) << 3) + 0x84) << (code >> 4 & 7)) - 0x84
        if code & 0x80:
            size = 0 - size
        samples[i] = size
    return count
