"""What a unit does whether or not it can converse. Safe mode is little more than this."""

from companion import english, protocol
from companion.diagnostics.health import HealthReporter
from companion.drivers.power import Power
from companion.drivers.touch import Touch
from companion.help.help_news import HelpNews
from companion.help.help_request import HelpRequest
from companion.net.clock import WallClock
from companion.net.link import IDLING, Link
from companion.net.websocket import TEXT
from companion.settings import LiveSettings, SettingsError
from companion.stream import messages
from companion.system import flash
from companion.system.ticks import elapsed
from companion.ui.power_warning import PowerWarning
from companion.update.updater import Updater, link_settings
from companion.wifi_setup.offer import SetupOffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from companion.diagnostics.health import Status
    from companion.turn.tracing import Trace

# All that the gateway may change without a signed order: none decides what wakes the unit, what
# it takes for speech or where that goes. A mute is the resident's.
_UNSIGNED = ("patience_ms", "volume", "help_control")
_SECRET = ("token", "wifi")
_WRITE_AGAIN_MS = 10_000


class SystemServices:
    """The link, the clock, touch, power, reports, updates, saved settings, and a call for help."""

    def __init__(
        self,
        version: str,
        config: LiveSettings,
        trace: "Trace",
        now: int,
        shut_down: "Callable[[], None]",
    ) -> None:
        self._version, self._config, self._trace = version, config, trace
        self._budget, self.clock = flash.Budget(), WallClock()
        self.link = link = Link(link_settings(config.values), self.clock, messages.hello(version))
        self.help = HelpRequest(link, self.clock)
        self.news = HelpNews(self.help)
        self.touch, self.power = Touch(), Power(now)
        self.power_warning = PowerWarning(self.power, self.clock.now)
        self.health = HealthReporter(link, self.clock, self.power, trace, now)
        self.updater = Updater(link, self.clock, config, self._budget, self.help, shut_down)
        self.wifi_setup = SetupOffer(link, config)
        self._write_failed_at: int | None = None

    def receive(self, most: int, turns: "messages.TurnMessages | None") -> None:
        """Take the gateway's messages. Without `turns`, all that is for a turn is ignored."""
        while most and (kind := self.link.receive()):
            self._take_frame(kind, turns)
            most -= 1

    def store(self, now: int, may_stall: bool, listening: bool) -> None:
        """Save any new call for help and settings. A call or a mute ignores the flash budget."""
        urgent = self.help.id and not listening
        if self.help.unsaved() and (may_stall or urgent):
            self._write(now, self.help.store)
        if self._config.unsaved() and may_stall:
            self._write(now, self._save_settings)

    def poll(
        self, now: int, idle: bool, doing: "tuple[int, int]", status: "Callable[[], Status]"
    ) -> None:
        """Give each service its turn. `doing` is as for `Link.poll`."""
        self.help.repeat(now)
        if self.power.poll(now, self.touch.take_key()):
            self.health.report_at_once()
        self.health.poll(now, idle, status)
        self.updater.poll(now, doing is IDLING and not self.wifi_setup.session)
        self.link.poll(now, doing)
        if doing is IDLING:
            self.wifi_setup.poll(now, self.news.words(False))
        self.news.poll(now, self.link.online)

    def note_error(self, error: str) -> None:
        self.health.last_error = error
        self.updater.restart_proof()

    def status(self, **more: object) -> "Status":
        shown = {key: value for key, value in self._config.values.items() if key not in _SECRET}
        more.update(version=self._version, help_pending=self.help.id != 0, settings=shown)
        return dict(self.health.status(), checks_orders=True, **more)

    def close(self) -> None:
        self.link.drop(english.LINK_CLOSED)
        self._trace.close()
        self.health.blackbox.save()
        self.help.store()
        self._config.save()
        self.wifi_setup.close()

    def _write(self, now: int, write: "Callable[[flash.Between], None]") -> None:
        failed_at = self._write_failed_at
        if failed_at is not None and elapsed(now, failed_at) < _WRITE_AGAIN_MS:
            return
        try:
            write(self.touch.sample)
            self._write_failed_at = None
        except OSError as error:
            self._write_failed_at = now
            self.health.last_error = "the flash refused a write: %s" % error  # for staff

    def _save_settings(self, between: "flash.Between") -> None:
        config = self._config
        newly_muted = config.values["muted"] and not config.saved["muted"]
        if newly_muted or self._budget.take(flash.WRITES_A_SAVE, self.clock.now()):
            config.save(between)
        else:
            self._budget.book(between)

    def _take_frame(self, kind: int, turns: "messages.TurnMessages | None") -> None:
        websocket = self.link.websocket
        frame, count = websocket.message, websocket.length - protocol.HEADER_BYTES
        try:
            if kind == TEXT:
                text = bytes(frame[: websocket.length])
                if message := protocol.decode(text, protocol.FROM_GATEWAY):
                    self._take(message, turns)
            elif count > 0 and frame[0] == protocol.PIECE:
                self.updater.piece(frame, count)
            elif count > 0 and frame[0] == protocol.AUDIO and turns:
                turns.take_audio(frame, count)
        except protocol.ProtocolError:
            self.link.drop(english.GATEWAY_UNREADABLE)

    def _take(self, message: "protocol.Message", turns: "messages.TurnMessages | None") -> None:
        kind = message["type"]
        if kind == "welcome":
            self.clock.set(message["time"])
            self.link.welcomed()
        elif kind == "help_ack":
            self.news.acknowledged(message["id"])
        elif kind == "display":
            self.news.take(message)
        elif kind == "trace_ack":
            self.health.upload.acknowledged(message["boot"], message["next"])
        elif kind == "order":
            self.updater.order(message)
        elif kind == "daytime":
            self.power_warning.daytime = message["begins"], message["ends"]
        elif kind == "settings":
            self._tune(message["settings"])
        if turns:
            turns.take(message)

    def _tune(self, given: "protocol.Message") -> None:
        for key in _UNSIGNED:
            try:
                if key in given and given[key] != self._config.values[key]:
                    self._config.change({key: given[key]})
            except SettingsError as error:
                self.health.last_error = "from the gateway: %s" % error  # for staff
