"""Runs the loop in a thread, so that main.py returns and mpremote can inspect a live unit.

Only that thread touches the hardware or the core. The REPL's calls wait in a mailbox for it.
It never prints, since that would corrupt mpremote's raw mode.
"""

import _thread
import io
import sys
import time

import machine

import companion.preload  # noqa: F401
import companion_boot
from companion import english, settings
from companion.audio.wake import wake_model
from companion.drivers import board
from companion.loop import Loop
from companion.safe_mode import SafeLoop
from companion.system.ticks import elapsed
from companion.ui.display import show_halted
from companion.wifi_setup import server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from companion.settings import Settings

    AnyLoop = Loop | SafeLoop

_STACK_BYTES = 24_576  # the default 5 KB does not hold a TLS handshake
_PASS_MS = 4
_MAX_ERRORS = 5  # with under a minute between them; then the watchdog restarts the unit
_TIMEOUT_MS = 10_000


class Runner:
    def __init__(self, version: str, config: "Settings", profile: "Settings") -> None:
        self.loop: AnyLoop | None = None
        self.running = True
        self.error = ""
        self._stopping = False
        self._lock = _thread.allocate_lock()
        self._question: Callable[[AnyLoop], Any] | None = None
        self._answer: tuple[Any, Exception | None] | None = None
        _thread.stack_size(_STACK_BYTES)
        _thread.start_new_thread(self._run, (wake_model.running(version), config, profile))

    def ask(self, question: "Callable[[AnyLoop], Any]") -> "Any":
        """Have the loop's thread call `question` between two passes."""
        with self._lock:
            self._question, self._answer = question, None
        self._wait(lambda: self._answer is not None)
        with self._lock:
            answer, self._question = self._answer, None
        if answer is None:
            raise RuntimeError("the loop does not answer; reset the unit")
        if answer[1]:
            raise answer[1]
        return answer[0]

    def stop(self) -> None:
        self._stopping = True
        self._wait(lambda: False)
        if self.running:
            raise RuntimeError("the loop does not stop; reset the unit")

    def _wait(self, done: "Callable[[], bool]") -> None:
        for _ in range(_TIMEOUT_MS // 5):
            if done() or not self.running:
                return
            time.sleep_ms(5)

    def _run(self, version: str, config: "Settings", profile: "Settings") -> None:
        try:
            loop = self.loop = (SafeLoop if companion_boot.safe else Loop)(version, config, profile)
            try:
                self._run_until_stopped(loop)
            finally:
                loop.close()
            stopped(profile)
        except Exception as error:
            self.error = _describe(error)
            board.watchdog(board.WATCHDOG_MS)
            companion_boot.crashed(error)
            show_halted(profile, *english.CRASHED)
        finally:
            self.loop, self.running = None, False

    def _run_until_stopped(self, loop: "AnyLoop") -> None:
        errors = last_error = 0
        while not self._stopping:
            try:
                loop.run_once()
                if self._question:
                    self._reply(loop)
            except Exception as error:
                errors = errors + 1 if elapsed(loop.now, last_error) < 60_000 else 1
                if errors >= _MAX_ERRORS:
                    raise
                last_error = loop.now
                loop.recover(_describe(error))
            time.sleep_ms(_PASS_MS)

    def _reply(self, loop: "AnyLoop") -> None:
        with self._lock:
            question, self._question = self._question, None
            try:
                self._answer = question(loop) if question else None, None
            except Exception as error:
                self._answer = None, error


def stopped(profile: "Settings | None") -> None:
    companion_boot.attend()
    show_halted(profile, *english.STOPPED)


def ask_for_setting_up(error: settings.SettingsError) -> None:
    companion_boot.needs_setting_up(error)
    problem = str(error)
    show_halted(None, english.NEEDS_SETTING_UP, problem[0].upper() + problem[1:])


def after_soft_reset() -> None:
    """Stop what outlives a soft reset: the audio, the ring, a hotspot, the short watchdog."""
    board.silence()
    server.switch_off()
    try:
        profile = settings.load_board(settings.load()["board"])
    except settings.SettingsError:
        profile = None
    stopped(profile)


def needs_a_hard_reset(profile: "Settings") -> bool:
    """Return whether a soft reset has left the PDM microphone's port claimed."""
    return "pdm" in profile and machine.reset_cause() == machine.SOFT_RESET


def _describe(error: Exception) -> str:
    text = io.StringIO()
    sys.print_exception(error, text)
    return text.getvalue()[-400:]
