"""Chooses the firmware and starts the board. It replaces the vendor's, which can delete main.py.

No release replaces this file or main.py, so every release must have what they call.
"""

import machine

import companion_boot

companion_boot.choose()

try:
    from companion.drivers import board

    board.begin()

    # An mpremote command without `resume` soft-resets the unit, and main.py is then skipped.
    if machine.reset_cause() == machine.SOFT_RESET:
        from companion import runner

        runner.after_soft_reset()
except BaseException as error:
    companion_boot.crashed(error)
    raise
