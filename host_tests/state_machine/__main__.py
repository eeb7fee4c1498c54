"""The long run of the state machine test, and how soon it finds each planted fault."""

import argparse
import time
from contextlib import ExitStack

from host_tests.state_machine.machine import explore
from host_tests.state_machine.planted import FAULTS

RUNS = 40  # for each seed


def search(minutes, first_seed):
    """Returns the number of runs, or raises what the first one to fail broke."""
    end, seed = time.monotonic() + 60 * minutes, first_seed
    while time.monotonic() < end:
        explore(seed, RUNS)
        seed += 1
    return (seed - first_seed) * RUNS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--planted", type=float, default=10, help="the most minutes for each")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name, patches in FAULTS.items() if options.planted else ():
        started = time.monotonic()
        with ExitStack() as stack:
            for one in patches:
                stack.enter_context(one)
            try:
                found = f"NOT FOUND in {search(options.planted, options.seed)} runs"
            except AssertionError as error:
                found = f"breaks {str(error)[:1]}, after {time.monotonic() - started:.0f} s"
        print(f"{name:42}{found}", flush=True)
    print(f"Nothing was found in {search(options.minutes, options.seed)} runs.")


if __name__ == "__main__":
    main()
