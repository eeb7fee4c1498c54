"""Lets one viper source run as machine code on MicroPython and as plain Python on a laptop.

Use `ptr8`, `ptr16` and `ptr32` as annotations only: a cast would copy the buffer on CPython.
Viper's loads are unsigned, so sign-extend them. It refuses `-> None`, so return a number.
Only the unit wraps at 32 bits. Never store at a constant index other than 0: the unit's compiler
stores the wrong register there, so the build refuses it.

For speed on the unit (`make bench BENCHES=vad` counts):
- Only a function's first two variables get registers, and parameters come first. So the busiest
  loop's variables are the first parameters, even where the caller has only a 0 to give them.
- A literal or a `const` is cheaper than a variable, and far cheaper than a global.
- `while` is cheaper than `range`.
"""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Function = TypeVar("Function", bound=Callable[..., object])
    ptr8 = bytearray | memoryview
    ptr16 = array[int]
    ptr32 = array[int]
else:
    ptr8 = bytearray
    ptr16 = ptr32 = array


class micropython:  # noqa: N801
    """MicroPython's compiler acts on the spelling `@micropython.viper` and never calls this."""

    @staticmethod
    def viper(function: "Function") -> "Function":
        return function


def const(value: int) -> int:
    """Mark a constant. The compiler puts the number in place of the name, within one file."""
    return value


@micropython.viper
def copy(target: ptr8, at: int, source: ptr8, start: int, count: int) -> int:
    """Copy forwards without a slice's allocation, and return the end. Bounds are not checked."""
    for i in range(count):
        target[at + i] = source[start + i]
    return at + count
