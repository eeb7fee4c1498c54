"""Benchmarks, one topic a module, each with a `main`."""
