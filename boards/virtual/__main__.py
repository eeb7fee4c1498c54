"""The entry point of the board's process, which `companion_tools.sim.board` starts."""

import sys

sys.path.insert(0, sys.argv[0].rsplit("/", 2)[0])

from virtual import board

board.power_on()
