"""What a unit does whether or not it can converse. Safe mode is little more than this."""

from companion import english, protocol
from companion.diagnostics.health import HealthReporter
from companion.help.help_news import HelpNews
from companion.help.help_request import HelpRequest
from companion.net.clock import WallClock
from companion.net.link import IDLING, Link
from companion.net.websocket import TEXT
from companion.settings import LiveSettings, SettingsError
from companion.stream import messages
from companion.system import flash
from companion.system.ticks import elapsed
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
    """The link and its Wi-Fi, the clock, reports, updates, saved settings, and a call for help."""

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
        self.health = HealthReporter(link, self.clock, trace, now)
        self.updater = Updater(link, self.clock, config, self._budget, self.help, shut_down)
        self.wifi_setup = SetupOffer(link, config)
        self._write_failed_at: int | None = None

    def receive(self, most: int, turns: "messages.TurnMessages | None") -> None:
        """Take the gateway's messages. Without `turns`, all that is for a turn is ignored."""
        link, websocket = self.link, self.link.websocket
        for _ in range(most):
            kind = link.receive()
            if not kind:
                return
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
                link.drop(english.GATEWAY_UNREADABLE)

    def store(self, now: int, may_stall: bool, listening: bool) -> None:
        """Save any new call for help and settings. A call or a mute ignores the flash budget."""
        config, failed_at = self._config, self._write_failed_at
        if failed_at is not None and elapsed(now, failed_at) < _WRITE_AGAIN_MS:
            return
        try:
            if may_stall or (self.help.id and not listening):
                self.help.store()
            if config.values is not config.saved and may_stall:
                newly_muted = config.values["muted"] and not config.saved["muted"]
                if newly_muted or self._budget.take(flash.WRITES_A_SAVE, self.clock.now()):
                    config.save()
                else:
                    self._budget.book()
            self._write_failed_at = None
        except OSError as error:
            self._write_failed_at = now
            self.health.last_error = "the flash refused a write: %s" % error  # for staff

    def poll(
        self, now: int, idle: bool, doing: "tuple[int, int]", status: "Callable[[], Status]"
    ) -> None:
        """Give each service its turn. `doing` is as for `Link.poll`."""
        self.help.repeat(now)
        self.health.poll(now, idle, status)
        self.updater.poll(now, doing is IDLING and not self.wifi_setup.session)
        self.link.poll(now, doing)
        if doing is IDLING:
            self.wifi_setup.poll(now, self.news.words(calling=False))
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
