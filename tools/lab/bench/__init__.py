"""Benchmarks, one topic a module. Run each with `python -m`."""
