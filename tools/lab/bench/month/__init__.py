"""A month of the firmware's loop on MicroPython, with stand-ins light enough to last the pace.

`lab.bench.soak` runs it. docs/figures.md says what it does and does not exercise.
"""
