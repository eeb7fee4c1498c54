"""Benchmarks and training, which are not in the wheel."""
