"""One pass of the unit's life: gather inputs, hand each to the core, carry out what follows."""

import time

from companion import core, flash, protocol, settings, wire
from companion.display import Display
from companion.drivers.audio import Audio
from companion.drivers.touch import Touch
from companion.drivers.vision import Face, Hand
from companion.fsm import IDLE, LISTENING
from companion.health import Health
from companion.heap import Heap
from companion.hearing import known_answer
from companion.hearing.vad import Vad
from companion.help_request import HelpRequest
from companion.net.clock import Clock
from companion.net.link import Link
from companion.playback import Playback
from companion.ticks import elapsed
from companion.tracing import Trace
from companion.update.updater import Updater, link_settings
from companion.uplink import Uplink

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from companion.settings import Settings

PROGRESS_SAMPLES = protocol.RATE
_WRITE_AGAIN_MS = 10_000


class Loop:
    def __init__(self, config: "Settings", profile: "Settings") -> None:
        self.now = time.ticks_ms()
        self.settings = self._saved = config
        self.trace = Trace()
        self.core = core.Core(self.trace, self.now)
        self.clock = Clock()
        self.link = Link(link_settings(config), self.clock, wire.hello())
        self.help = HelpRequest(self.link, self.clock)
        self.health = Health(self)
        self.updater = Updater(self)
        self.hearing_ok = known_answer.holds()
        if not self.hearing_ok:
            self.updater.reject_release("it failed the check of its own hearing")
        self.heap = Heap()
        self.display = Display(profile)
        self.audio = Audio(profile.get("pdm"))
        self.playback = Playback(self.audio.speaker)
        self.face = Face() if "face" in config["wake"] else None  # before the microphone starts
        self._uplink = Uplink(self.link)
        self._vad, self._touch, self._hand = Vad(), Touch(), Hand()
        self._budget = flash.Budget(self.now)
        self._turn = self._reported_samples = 0
        self._write_failed_at: int | None = None
        self._gain = config["mic_gain"]
        self._apply_settings()
        self.step("mute", config["muted"])

    def run_once(self) -> None:
        self._store()
        self.heap.poll(self.now, self.at_rest(), self._may_stall())
        face = self._slow_work()
        self._read_clock()
        if self.core.online and not self.link.online:
            self.step("link", 0)
        wire.receive(self)
        self._sense(face)
        self._hear()
        self._speak()
        self.core.tick(self.now)
        self._carry_out()
        self.help.repeat(self.now)
        self.health.poll()
        self.updater.poll(self.at_rest())
        self.link.poll(self.now, not self.at_rest())
        self.display.set("link_problem", self.link.problem)
        self.display.draw(self.now, help_pending=self.help.id != 0)

    def step(self, name: str, value: int = 0, turn: int = 0) -> bool:
        self._read_clock()  # each input takes milliseconds, and a pass may have many
        used = self.core.step(name, self.now, value, turn)
        self._carry_out()
        return used

    def recover(self, error: str) -> None:
        self.health.last_error = error
        self.trace.fault(self.now, self.core.state, "exception")
        self.updater.doubt()
        self.step("fault")

    def at_rest(self) -> bool:
        """Whether a stall would go unheard."""
        return self.core.state == IDLE and not self.audio.speaker.running

    def status(self) -> "dict[str, object]":
        return self.health.status()

    def change(self, changes: "Settings") -> None:
        """Apply settings now. They are saved once the unit is at rest."""
        self.settings = settings.check(dict(self.settings, **changes))
        self._apply_settings()
        if self.settings["muted"] != self.core.facts.muted:
            self.step("mute", self.settings["muted"])

    def try_setting(self, key: str, value: object) -> None:
        try:
            if value != self.settings[key]:
                self.change({key: value})
        except settings.SettingsError as error:
            self.health.last_error = "from the gateway: %s" % error

    def save(self) -> None:
        settings.save(self.settings)
        self._saved = self.settings

    def close(self) -> None:
        self.audio.close()
        self.playback.clear()
        self.link.drop("Stopped")
        self.trace.close()
        self.health.blackbox.save()
        if self.face:
            self.face.close()
        self.help.store()
        if self.settings is not self._saved:
            self.save()

    def _read_clock(self) -> None:
        """A replay ticks whenever the time moves on, so the unit must too."""
        self.core.tick(self.now)
        self._carry_out()
        self.now = time.ticks_ms()

    def _apply_settings(self) -> None:
        config = self.settings
        threshold = settings.threshold(config["vad_sensitivity"])
        wake, duplex = config["wake"], self.audio.duplex
        self.core.configure(self.now, config["patience_ms"], threshold, wake, duplex)
        self.audio.speaker.set_volume(config["volume"])
        self.display.set("help_control", config["help_control"])
        self.display.set("muted", config["muted"])

    def _may_stall(self) -> bool:
        return self.at_rest() and not self.display.drawing

    def _store(self) -> None:
        """A call for help does not wait for IDLE, and neither it nor a mute for the budget."""
        failed_at = self._write_failed_at
        if failed_at is not None and elapsed(self.now, failed_at) < _WRITE_AGAIN_MS:
            return
        try:
            if self._may_stall() or (self.help.id and self.core.state != LISTENING):
                self.help.store()
            if self.settings is not self._saved and self._may_stall():
                newly_muted = self.settings["muted"] and not self._saved["muted"]
                if newly_muted or self._budget.spend(self.now):
                    self.save()
            self._write_failed_at = None
        except OSError as error:
            self._write_failed_at = self.now
            self.health.last_error = "the flash refused a write: %s" % error

    def _slow_work(self) -> bool:
        """What stalls everything else, and so waits for IDLE. True if a face has arrived."""
        if not self._may_stall():
            return False
        self._gain = self.settings["mic_gain"]  # a new gain restarts the microphone
        if "face" not in self.settings["wake"] or self.core.facts.muted:
            return False
        self.face = self.face or Face()
        return self.core.online and self.face.arrived(self.now)

    def _sense(self, face: bool) -> None:
        point = self._touch.poll()
        meaning = self.display.touched(point[0], point[1], self.now) if point else None
        if meaning:
            name, value = meaning
            if name == "mute":
                self.change({"muted": bool(value)})
            else:
                self.step(name, value)
        if self._hand.arrived(self.now):
            self.step("vision", core.HAND)
        if face:
            self.step("vision", core.FACE)

    def _hear(self) -> None:
        for _ in range(4):
            frame = self.audio.mic.read(self.now)
            if frame is None:
                return
            if self.step("mic", self._score(frame)):
                self._uplink.hold(frame)
            if self._sending():
                self._uplink.send(self.core.facts.utterance.length_ms)

    def _score(self, frame: "array[int]") -> int:
        echo = self.audio.echo
        talking_over = self.audio.speaker.running and not self._sending()
        if echo and talking_over and echo.suppress(self.now, frame):
            return 0
        if self.core.needs_scores():
            return self._vad.score(frame)
        self._vad.skip(frame)
        return 0

    def _sending(self) -> bool:
        return self.core.state == LISTENING and self.core.facts.utterance.started

    def _speak(self) -> None:
        audio, facts = self.audio, self.core.facts
        audio.route(self.now, not facts.muted, facts.sound is not None, self._gain)
        self._read_clock()  # the handover takes long enough to upset `heard`
        if audio.mic.settled != facts.mic_settled:
            self._vad.resume()
            self.step("mic_settled", audio.mic.settled)
        if facts.sound and self.playback.feed(self.now, facts.reply_complete):
            self.step("played", 0, self.core.turn)
        elif facts.sound:
            heard = audio.speaker.heard(self.now)
            self.display.turn_page(heard)
            if heard - self._reported_samples >= PROGRESS_SAMPLES:
                self._reported_samples = heard
                self.step("progress", 0, self.core.turn)

    def _carry_out(self) -> None:
        conversation = self.core.conversation
        while conversation.outbox:
            wire.send(self, *conversation.outbox.pop(0))
        self.display.follow(self.core.state, conversation.reason, self.now)
        if conversation.turn != self._turn:
            self._turn, self._reported_samples = conversation.turn, 0
            self.playback.clear()
            self._uplink.begin(self._turn)
            self.display.new_turn()
            notice = self.core.facts.notice()
            if notice:
                self.display.notice(notice, self.playback.open_notice(notice))
