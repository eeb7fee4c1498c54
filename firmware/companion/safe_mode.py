"""What runs after repeated crashes: the link, the updater and the help control, with no sound."""

import time

import companion_boot
from companion import english, settings
from companion.drivers import blackbox
from companion.drivers.ring import Ring
from companion.net.link import IDLING, IN_A_TURN
from companion.services import SystemServices
from companion.settings import Settings
from companion.system.ticks import elapsed
from companion.turn import tracing
from companion.turn.core import Core
from companion.turn.fsm import DEADLINE_MS, IDLE, PROCESSING
from companion.ui import look, power_warning, wifi_panel
from companion.ui.screen import Screen, measure

RETRY_MS = 30 * 60_000
_ANSWER_MS = DEADLINE_MS[PROCESSING]  # for a touch of the help control


class SafeLoop:
    """Stands in for `Loop`, towards the runner and the REPL. Its core never leaves IDLE."""

    def __init__(self, version: str, config: Settings, profile: Settings) -> None:
        self.now = self._began = time.ticks_ms()
        self.config = settings.LiveSettings(config, lambda: None)
        self.trace = tracing.Trace()
        self.core = Core(self.trace, self.now)
        self.services = SystemServices(version, self.config, self.trace, self.now, self.close)
        self.services.health.blackbox.frozen = True
        self._cause = self.services.health.last_error = _cause()
        Ring(profile).show(look.RING[IDLE])
        self._screen = Screen()
        self._shown: tuple[bool, str, bool, wifi_panel.Panel | None] | None = None
        self._asked_at: int | None = None  # while that touch's answer is awaited
        self._draw()

    def run_once(self) -> None:
        now = self.now = time.ticks_ms()
        services = self.services
        services.health.watchdog.feed()
        services.touch.sample()
        point, may_stall = services.touch.take_point(), not services.touch.awaited()
        button = self._picture.touched(*point)[0] if point else ""
        if button == "help":
            services.help.ask(now)
            services.wifi_setup.step_aside()
            self._asked_at = now
        elif button.startswith("wifi"):
            services.wifi_setup.touched(button, now)
        services.store(now, may_stall, False)
        services.health.heap.poll(now, True, may_stall)
        services.receive(4, None)
        if self.core.online != services.link.online:
            self.core.step("online" if services.link.online else "offline", now)
        services.poll(now, True, IDLING if may_stall else IN_A_TURN, self.status)
        self._draw()
        busy = companion_boot.state["trial"] or services.wifi_setup.session
        if elapsed(now, self._began) >= RETRY_MS and not busy:
            companion_boot.restart(crashes=companion_boot.SAFE_AFTER - 1)  # one more chance

    def step(self, name: str) -> bool:
        raise RuntimeError("the unit is in safe mode; call companion.stop() and companion.start()")

    def recover(self, error: str) -> None:
        self.services.note_error(error)

    def is_idle(self) -> bool:
        return True

    def status(self) -> "dict[str, object]":
        return self.services.status(state="SAFE_MODE", safe_mode=self._cause)

    def close(self) -> None:
        self.services.close()

    def _draw(self) -> None:
        asked_at = self._asked_at
        if asked_at is None or elapsed(self.now, asked_at) >= _ANSWER_MS or not self.core.online:
            self._asked_at = None
        news = self.services.news.words(calling=self._asked_at is not None)
        if self.services.touch.awaited():
            news = english.TOUCH_AGAIN
        news = news or power_warning.words(self.services.power, True)
        setup = self.services.wifi_setup
        shown = self.config.values["help_control"], news, setup.stands(), setup.panel
        if shown != self._shown:
            self._shown, self._picture = shown, look.safe_mode(*shown, measure=measure)
            self._screen.show_at_once(self._picture)


def _cause() -> str:
    """Return why the unit crashed. The watchdog gives no reason, but the salvaged trace may."""
    cause: str = companion_boot.state["cause"]
    salvaged = blackbox.salvage(0)
    try:
        records = tracing.decode(salvaged[3], 0) if salvaged else []
    except ValueError:  # it is another version's
        records = []
    faults = [record["fault"] for record in records if record["kind"] == "fault"]
    if cause == "it hung" and faults[-1:] == ["microphone"]:  # for staff
        return "the microphone gives no sound"
    return cause
