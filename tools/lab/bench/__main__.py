"""Runs one benchmark: `python -m lab.bench NAME [ARGUMENTS]`."""

import asyncio
import importlib
import sys

if not sys.argv[1:]:
    sys.exit("name a module of lab.bench, such as latency")
if coroutine := importlib.import_module(f"lab.bench.{sys.argv.pop(1)}").main():
    asyncio.run(coroutine)
