"""Benchmarks, training and other tools for developers, none of which is in the wheel."""
