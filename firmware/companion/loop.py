"""The main loop: each pass gathers inputs, hands them to the core, and carries out the result."""

import time
from array import array

from companion import protocol, settings
from companion.audio import known_answer
from companion.audio.vad.detector import Vad
from companion.audio.wake import wake_model
from companion.audio.wake.spotter import Spotter
from companion.drivers.audio import Audio
from companion.drivers.vision import Face, Hand
from companion.net.link import CALLING_HELP, IDLING, IN_A_TURN, REDIALLING
from companion.services import SystemServices
from companion.settings import Settings
from companion.stream.messages import TurnMessages
from companion.stream.playback import Playback
from companion.stream.uplink import Uplink
from companion.system.ticks import elapsed
from companion.turn import core
from companion.turn.endpointing import FarVoice
from companion.turn.fsm import IDLE, LISTENING, PROCESSING, REPLY
from companion.turn.tracing import Trace
from companion.ui import power_warning
from companion.ui.display import UnitDisplay

PROGRESS_SAMPLES = protocol.RATE


class Loop:
    """Joins the core to the hardware and the link. It takes no decision about turns itself."""

    def __init__(self, version: str, config: Settings, profile: Settings) -> None:
        self.now = time.ticks_ms()
        self.config = settings.LiveSettings(config, self._apply_settings)
        self.trace = Trace()
        self.core = core.Core(self.trace, self.now)
        self.services = services = SystemServices(
            version, self.config, self.trace, self.now, self.close
        )
        self._hearing_ok = known_answer.holds()
        if not self._hearing_ok:  # for staff
            services.updater.reject_release("it failed the check of its own hearing")
        self.display = UnitDisplay(profile)
        self.audio = Audio(profile.get("pdm"))
        self.playback = Playback(self.audio.speaker)
        self.face = Face() if "face" in config["wake"] else None  # before the microphone starts
        self._spotter = Spotter({way: wake_model.load(way) for way in protocol.PHRASES})
        self._messages = TurnMessages(
            self.step,
            self.core.facts,
            services.link,
            services.help,
            services.news,
            self.display,
            self.playback,
            self._spotter,
            self._switch_mute,
        )
        self._uplink = Uplink(services.link)
        self._vad, self._hand = Vad(), Hand(config["hand_margin"])
        self._far_voice = FarVoice(self.core.facts.utterance)
        self._turn = self._reported_samples = self._mic_restarts = 0
        self._gain, self._mute_unsaved = config["mic_gain"], False
        self._status = self.status  # a bound method is allocated each time that it is named
        self._apply_settings()

    def run_once(self) -> None:
        """Make one pass. At rest none of its calls may allocate: see docs/contributing.md."""
        services = self.services
        services.store(self.now, self._may_stall(), self.core.state == LISTENING)
        if self._mute_unsaved and (self._may_stall() or self.core.state != IDLE):
            self._mute_unsaved = False  # only now, so that the sound does not delay saving it
            self.step("announce")
        stalled = services.health.heap.poll(self.now, self.is_idle(), self._may_stall())
        face = not stalled and self._slow_work()
        self._read_clock()
        if self.core.state == PROCESSING:
            self._hear()  # first, so that a reply does not begin over a voice that has gone on
        services.receive(self._messages_a_pass(), self._messages)
        self._messages.report_link(self.now)
        self._sense(face)
        if self.core.facts.sound and not self.audio.speaker.running:
            self._speak()  # before the microphone is given another buffer, which it must fill
        self._hear()
        self._speak()
        self.core.tick(self.now)
        self._carry_out()
        self._watch_audio()
        self._warn_of_power()
        self._serve(stalled)
        self._show()

    def step(self, name: str, value: int = 0, turn: int = 0) -> bool:
        """Give the core one input, and carry out what follows. False if it was dropped."""
        self._read_clock()  # each input takes milliseconds, and a pass may have many
        used = self.core.step(name, self.now, value, turn)
        if used and name == "called":
            self._spotter.judged(self.now, bool(value))
        self._carry_out()
        return used

    def recover(self, error: str) -> None:
        """Record an exception, and end any turn that it broke into."""
        self.services.note_error(error)
        self.trace.fault(self.now, self.core.state, "exception")
        self.step("fault")

    def is_idle(self) -> bool:
        """Return whether the unit is idle and silent, so that a stall would go unheard."""
        return self.core.state == IDLE and not self.audio.speaker.running

    def status(self) -> "dict[str, object]":
        drops = self.trace.dropped
        return self.services.status(
            state=self.core.state,
            state_ms=elapsed(self.now, self.core.facts.entered),
            muted=self.core.facts.muted,
            dropped={name: _counted(drops[name]) for name in drops if any(drops[name].values())},
            refused=_counted(self.trace.refused),
            cut_off=self.core.cut_off,
            hearing_ok=self._hearing_ok,
            mic={"frames": self.audio.mic.frames, "restarts": self.audio.mic_restarts},
            listens_for=self._spotter.phrases(),
            camera=self.face.working if self.face else None,
            talks=True,
        )

    def close(self) -> None:
        self.audio.close()
        self.playback.clear()
        if self.face:
            self.face.close()
        self.services.close()

    def _read_clock(self) -> None:
        """Tick, and then read the time. A replay ticks whenever it moves on, so the unit must."""
        self.core.tick(self.now)
        self._carry_out()
        self.now = time.ticks_ms()

    def _apply_settings(self) -> None:
        config = self.config.values
        threshold = settings.threshold(config["vad_sensitivity"])
        wake, duplex = config["wake"], self.audio.duplex
        self.core.configure(self.now, config["patience_ms"], threshold, wake, duplex)
        self._spotter.listen_for(wake)
        self._hand.margin = config["hand_margin"]
        self.audio.speaker.set_volume(config["volume"])
        self.display.set("help_control", config["help_control"])
        self.display.invite(self._spotter.phrases().get("name", [""])[0])
        self.display.set("muted", config["muted"])
        if config["muted"] != self.core.facts.muted:
            self.step("mute", config["muted"])

    def _messages_a_pass(self) -> int:
        """Return how many to take: all that begin a reply, and then few, for its captions' sake."""
        if self.core.state == PROCESSING:
            return 7
        return 1 if self.core.facts.sound and self.display.drawing else 4

    def _may_stall(self) -> bool:
        return self.is_idle() and not (self.display.drawing or self.services.touch.awaited())

    def _serve(self, stalled: bool) -> None:
        services = self.services
        services.health.note_cut_offs(self.core.cut_off)
        # Two stalls in one pass would be long enough to hide a tap.
        resting = self.is_idle() and not (stalled or services.touch.awaited())
        doing = IDLING if resting else self._link_needs()
        services.poll(self.now, self.core.state == IDLE, doing, self._status)
        if not resting:
            services.wifi_setup.poll_in_a_turn(self.now)

    def _show(self) -> None:
        display, services = self.display, self.services
        display.set("slow_link", self.core.machine.waits_for_the_link())
        display.set("missed_touch", services.touch.awaited() and self.core.facts.open)
        display.set("responder", self._messages.responder if self.core.facts.talk else "")
        display.set("link_problem", services.link.problem)
        display.set("wifi_joined", services.link.wifi.joined)
        display.set("wifi_offered", services.wifi_setup.stands())
        display.set("wifi_panel", services.wifi_setup.panel)
        display.set("power", power_warning.words(services.power))
        self._messages.follow_help()
        display.draw(self.now)

    def _warn_of_power(self) -> None:
        """Say that the mains is off, unless the resident is busy, or has a message to read."""
        facts, services = self.core.facts, self.services
        calling = facts.help or facts.waiting or self._spotter.hears_a_voice()
        busy = calling or services.wifi_setup.session or self.display.content.message
        if services.power_warning.due(self.now, self._may_stall() and not (facts.muted or busy)):
            self.step("power", services.power.nearly_flat)

    def _link_needs(self) -> "tuple[int, int]":
        """Return what the unit is doing, for `Link.poll`, when it is not idle."""
        facts = self.core.facts
        run_dry = facts.sound == REPLY and not facts.reply_complete and self.playback.silent
        if (self.core.state == PROCESSING or run_dry) and not self.services.link.online:
            return REDIALLING
        return CALLING_HELP if facts.helping or facts.talk else IN_A_TURN

    def _watch_audio(self) -> None:
        if self.audio.mic_restarts != self._mic_restarts:
            self._mic_restarts = self.audio.mic_restarts
            self.trace.fault(self.now, self.core.state, "microphone")
        # A speaker that waits for the link is not stuck, and the turn's deadline ends the wait.
        facts = self.core.facts
        starved = facts.sound and self.playback.silent and self.core.machine.waits_for_the_link()
        if starved or self.audio.making_progress(self.now, not facts.muted):
            self.services.health.watchdog.feed()

    def _slow_work(self) -> bool:
        """Do what stalls everything else, and so waits for IDLE. True if a face has arrived."""
        if not self._may_stall():
            return False
        self._gain = self.config.values["mic_gain"]  # a new gain restarts the microphone
        if "face" not in self.config.values["wake"] or self.core.facts.muted:
            return False
        self.face = self.face or Face()
        return self.core.online and self.face.arrived(self.now)

    def _sense(self, face: bool) -> None:
        touch = self.services.touch
        touch.sample()
        if point := touch.take_point():
            self._touched(point[0], point[1])
        if touch.take_missed():
            self.step("missed_touch")
        if self._hand.arrived(self.now) and not self.services.wifi_setup.panel:  # or it is a phone
            self.step("vision", core.HAND)
        if face:
            self.step("vision", core.FACE)

    def _touched(self, x: int, y: int) -> None:
        meaning = self.display.touched(x, y, self.now)
        if not meaning:
            return
        name, value = meaning
        if name == "help":
            self.services.wifi_setup.step_aside()
        if name == "wifi" or name == "wifi_close":
            self.services.wifi_setup.touched(name, self.now)
        elif name == "mute":
            self._switch_mute(bool(value))
        elif name == "noted":
            self.display.answer_note(value, self.now)
            self._messages.send_answer(self.now)
        elif name == "choice":
            chosen = self.display.shown_choices[value]
            if self.step(name, value):
                self.display.set("heard", chosen)
        else:
            self.step(name, value)

    def _switch_mute(self, muted: bool) -> None:
        self.config.change({"muted": muted})
        self._mute_unsaved = True

    def _hear(self) -> None:
        for _ in range(4):
            frame = self.audio.mic.read(self.now)
            if frame is None:
                return
            score = self._score(frame)
            far = self._far_voice.hear(score, self._vad.level())
            # A dropped frame may yet be the pre-roll of a phrase, or of a turn that is taken back.
            if self.step("mic", score) or self._spotting() or self.core.facts.utterance.may_go_on():
                self._uplink.hold(frame)
            self._spot(score)
            if self._sending():
                self._uplink.send(self.core.facts.utterance.length_ms, self.core.facts.talk)
                if far:
                    self.step("far_voice")

    def _score(self, frame: "array[int]") -> int:
        echo = self.audio.echo
        talking_over = self.audio.speaker.running and not self._sending()
        if echo and talking_over and echo.suppress(self.now, frame):
            return 0
        if self.core.needs_scores() or self._spotting():
            return self._vad.score(frame)
        self._vad.skip(frame)
        return 0

    def _spotting(self) -> bool:
        facts = self.core.facts
        return self._spotter.on and self.is_idle() and facts.mic_settled and not facts.muted

    def _spot(self, score: int) -> None:
        spotter = self._spotter
        if not self._spotting():
            spotter.resume()
        # With no gateway to confirm a phrase, the spotter itself must be sure of it.
        elif way := spotter.hear(self.now, self._vad.features, score, not self.core.online):
            self.step(way, spotter.pre_roll_ms)

    def _sending(self) -> bool:
        return self.core.state == LISTENING and self.core.facts.utterance.started

    def _speak(self) -> None:
        audio, facts = self.audio, self.core.facts
        audio.route(self.now, not facts.muted, facts.sound is not None, self._gain)
        self._read_clock()  # the handover takes long enough to upset `heard`
        if audio.mic.settled != facts.mic_settled:
            self._vad.resume()
            self._spotter.resume()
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
        """Do what the machine's outbox asks, and make screen, sound and uplink follow it."""
        if self.core.machine.outbox:
            self._empty_outbox()
        if self.core.turn != self._turn:
            self._begin_turn()

    def _empty_outbox(self) -> None:
        machine, reason = self.core.machine, ""
        while machine.outbox:
            kind, turn, detail = machine.outbox.pop(0)
            if kind == "moved":  # the ring shows only where several moves at once end
                reason = str(detail)
            elif kind == "offer_help":
                self.display.offer_help(self.now)
                self.services.wifi_setup.step_aside()
            else:
                self._messages.send(self.now, kind, turn, detail)
        if reason:
            self.display.follow(machine.state, reason, self.now)

    def _begin_turn(self) -> None:
        self._turn, self._reported_samples = self.core.turn, 0
        self.playback.clear()
        self._uplink.begin(self._turn)
        self.display.new_turn()
        if notice := self.core.facts.notice():
            self.display.notice(notice, self.playback.open_notice(notice))


def _counted(counts: "dict[str, int]") -> "dict[str, int]":
    return {key: count for key, count in counts.items() if count}
