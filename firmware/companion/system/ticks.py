"""Arithmetic on the unit's millisecond clock, which wraps every 12.4 days."""

MASK = 0x3FFFFFFF  # also the largest int that the unit holds without allocating


def elapsed(now: int, since: int) -> int:
    return (now - since) & MASK


def after(now: int, ms: int) -> int:
    return (now - MASK + ms - 1) & MASK  # in this order no step outgrows a small int
