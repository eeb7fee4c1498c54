"""MicroPython itself: its clock, flash, heap and native code."""
