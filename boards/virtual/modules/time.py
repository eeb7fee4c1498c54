"""The unit's `time`: ticks that wrap at 2^30, the 1970 epoch, and the vendor's `timezone`."""

import time as _time

from virtual import clock, flash, host
from virtual.host import parameters

_MASK = (1 << 30) - 1
_HALF = 1 << 29
_WRAP_AFTER_MS = int(parameters.ticks_wrap_after_ms)

_timezone: "str | None" = None


def ticks_at(us: int) -> int:
    return ((us - clock.booted) // 1000 - _WRAP_AFTER_MS) & _MASK


def ticks_ms() -> int:
    clock.spend(parameters.call_us)  # so that a busy wait ends
    if not clock.large:
        return ticks_at(clock.now)
    with clock.inside:
        return ticks_at(clock.now)


def ticks_us() -> int:
    with clock.inside:
        clock.spend(parameters.call_us)
        return (clock.now - clock.booted - _WRAP_AFTER_MS * 1000) & _MASK


def ticks_add(ticks: int, delta: int) -> int:
    if not -_HALF < delta < _HALF:
        raise OverflowError("ticks interval overflow")
    with clock.inside:  # the sum may outgrow a small integer
        return (ticks + delta) & _MASK


def ticks_diff(end: int, start: int) -> int:
    with clock.inside:
        return ((end - start + _HALF) & _MASK) - _HALF


def sleep_us(us: int) -> None:
    with clock.inside:
        clock.sleep(us)


def sleep_ms(ms: int) -> None:
    if not isinstance(ms, int):
        raise TypeError("can't convert float to int")
    sleep_us(ms * 1000)


def sleep(seconds: float) -> None:
    sleep_us(int(seconds * 1_000_000))


def time() -> int:
    return int(host.kept["rtc_offset_s"]) + clock.now // 1_000_000


def gmtime(seconds: "int | None" = None) -> "tuple[int, ...]":
    return tuple(_time.gmtime(time() if seconds is None else seconds))[:8]


localtime = gmtime


def mktime(moment: "tuple[int, ...]") -> int:
    year, month, day, hour, minute, second = moment[:6]
    if month < 3:  # counting from March puts the leap day last
        year, month = year - 1, month + 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month - 457) // 5 + day
    return (days - 719_469) * 86_400 + hour * 3600 + minute * 60 + second


def timezone(name: "str | None" = None) -> "str | None":
    global _timezone
    if name is None:
        return _timezone
    with clock.inside:
        flash.charge("nvs")
    _timezone = name
    return None
