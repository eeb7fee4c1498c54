"""The long run of the state machine test, and how soon it finds each planted fault."""

import argparse
import time

from host_tests.state_machine.machine import explore
from host_tests.state_machine.planted import FAULTS
from host_tests.state_machine.world import World

RUNS = 40  # for each seed


def search(minutes, first_seed):
    """Return how many runs were made in so many minutes, or raise the first failure."""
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
    World.retention_every_s = 0
    for name, fault in FAULTS.items() if options.planted else ():
        started = time.monotonic()
        with fault.planted():
            try:
                found = f"NOT FOUND in {search(options.planted, options.seed)} runs"
            except AssertionError as error:
                found = f"breaks {str(error)[:1]}, after {time.monotonic() - started:.0f} s"
        print(f"{name:42}{found}", flush=True)
    print(f"Nothing was found in {search(options.minutes, options.seed)} runs.")


if __name__ == "__main__":
    main()
