"""The board's process, which `companion_tools.sim` starts on either interpreter."""

import sys

sys.path.insert(0, sys.argv[0].rsplit("/", 2)[0])

from virtual import board

board.power_on()
