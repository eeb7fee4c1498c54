"""Runs a call that blocks for seconds, but lets other threads run, in a thread of its own."""

import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

STACK_BYTES = 8192  # of scarce internal RAM. The calls are shallow, and make no TLS


class BackgroundCall:
    def __init__(self, call: "Callable[[], Any]") -> None:
        self.busy = False
        self.result: Any = None  # of the last run that worked
        self._call = call

    def start(self) -> None:
        """Start the call, unless it is still running."""
        if not self.busy:
            _thread.stack_size(STACK_BYTES)
            self.busy = True
            try:
                _thread.start_new_thread(self._run, ())
            except (OSError, MemoryError):
                self.busy = False
                raise

    def _run(self) -> None:
        try:
            self.result = self._call()
        except Exception:  # a traceback from here would corrupt mpremote's raw mode
            pass
        self.busy = False
