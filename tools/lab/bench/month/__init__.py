"""A month of the firmware's loop on MicroPython, with stand-ins lighter than the virtual board.

`lab.bench.soak` runs it. docs/figures.md says what it does and does not exercise.
"""
