"""What runs after repeated crashes: the link and the updater, with no sound and no camera."""

import time

import companion_boot
from companion import settings, tracing
from companion.core import Core
from companion.display import park
from companion.drivers import blackbox
from companion.ticks import elapsed
from companion.upkeep import Upkeep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.settings import Settings

RETRY_MS = 30 * 60_000


class SafeLoop:
    """The runner and the REPL use it as they use a `Loop`. Its core never leaves IDLE."""

    def __init__(self, version: str, config: "Settings", profile: "Settings") -> None:
        self.now = self._began = time.ticks_ms()
        self.config = settings.Current(config, lambda: None)
        self.trace = tracing.Trace()
        self.core = Core(self.trace, self.now)
        self.upkeep = Upkeep(version, self.config, self.trace, self.now, self.close)
        self.upkeep.health.blackbox.frozen = True
        self._cause = self.upkeep.health.last_error = _cause()
        park(profile, "Safe mode", "I cannot talk just now. For help, use your phone or alarm.")

    def run_once(self) -> None:
        now = self.now = time.ticks_ms()
        upkeep = self.upkeep
        upkeep.health.watchdog.feed()
        upkeep.store(now, True, False)
        upkeep.health.heap.poll(now, True, True)
        upkeep.receive(4, None)
        if self.core.online != upkeep.link.online:
            self.core.step("link", now, upkeep.link.online)
        upkeep.poll(now, True, True, self.status)
        if elapsed(now, self._began) >= RETRY_MS and not companion_boot.state["trial"]:
            companion_boot.restart(crashes=companion_boot.SAFE_AFTER - 1)  # one more chance

    def step(self, name: str) -> bool:
        raise RuntimeError("the unit is in safe mode; call companion.stop() and companion.start()")

    def recover(self, error: str) -> None:
        self.upkeep.note_error(error)

    def at_rest(self) -> bool:
        return True

    def status(self) -> "dict[str, object]":
        return self.upkeep.status(state="SAFE_MODE", safe_mode=self._cause)

    def close(self) -> None:
        self.upkeep.close()


def _cause() -> str:
    """The watchdog gives no reason, but the trace of the run that it ended may."""
    cause: str = companion_boot.state["cause"]
    salvaged = blackbox.salvage(0)
    try:
        records = tracing.decode(salvaged[3], 0) if salvaged else []
    except ValueError:  # it is another version's
        records = []
    faults = [record["fault"] for record in records if record["kind"] == "fault"]
    if cause == "it hung" and faults[-1:] == ["microphone"]:
        return "the microphone gives no sound"
    return cause
