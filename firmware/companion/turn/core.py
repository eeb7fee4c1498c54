"""What each input means to the turn machine. No I/O and no clock, so replay runs this very code.

The loop calls `step` for each input and then `tick`. It then carries out the machine's outbox,
and makes the hardware match `state` and `facts`.
"""

from companion.audio.vad.detector import FRAME_MS
from companion.turn import fsm
from companion.turn.endpointing import END, PAUSE, PRE_ROLL_MS, RESUME
from companion.turn.fsm import AWAKE, IDLE, LISTENING, PROCESSING, REPLY, SPEAKING, STATES
from companion.turn.tracing import HELP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from companion.turn.tracing import Trace

HAND = 0
FACE = 1

CUT_OFF_MS = 1000  # a reply that is interrupted this early came too soon


class Core:
    """Takes inputs: drops and counts those that come in the wrong state, and traces them all."""

    def __init__(self, trace: "Trace", now: int = 0) -> None:
        self.machine = fsm.Machine(trace, now)
        self.facts = self.machine.facts
        self.cut_off = 0  # turns that were closed while the resident had more to say
        self._trace = trace
        self._closed_turn = 0  # by the VAD, and not yet counted as cut off

    @property
    def state(self) -> str:
        return self.machine.state

    @property
    def turn(self) -> int:
        return self.machine.turn

    @property
    def online(self) -> bool:
        return self.facts.online

    def configure(
        self, now: int, patience_ms: int, threshold: int, wake: "Sequence[str]", duplex: bool
    ) -> None:
        facts = self.facts
        facts.utterance.patience_ms, facts.utterance.threshold = patience_ms, threshold
        facts.switched_off = tuple(way for way in fsm.WAYS_OF_WAKING if way not in wake)
        facts.duplex = duplex
        if self.state == IDLE:
            facts.utterance.reset()
        self._trace.facts(now, self.state, self.turn, facts)

    def step(self, name: str, now: int, value: int = 0, turn: int = 0) -> bool:
        """Take one input. False means that it came in the wrong state, or for another turn."""
        self.machine.advance(now)
        ignored = name == "mic" and self.state == IDLE and not self.machine.listens_in()
        if ignored and self._trace.add_idle_frame(now):  # as `_take` would, with no allocation
            return False
        return self._take(name, value, turn)

    def needs_scores(self) -> bool:
        """Return whether the VAD must run: for a turn, or to tell if one was closed too soon."""
        listening = self.state == LISTENING and not self.facts.talk
        return listening or self.facts.utterance.ended or self.machine.listens_in()

    def tick(self, now: int) -> None:
        """Let time pass, for deadlines and for rows that wait for the microphone."""
        state = self.state
        self.machine.advance(now)
        self.machine.tick()
        self._mark_idle(state, now)

    def _take(self, name: str, value: int, turn: int) -> bool:
        state, now = self.state, self.facts.now
        states, names_a_turn, handle = _INPUTS[name]
        if self.facts.talk:
            states = _IN_A_TALK.get(name, states)
        used = state in states and (turn == self.turn or not names_a_turn)
        voiced = name == "mic" and value >= self.facts.utterance.threshold
        if name == "mic":
            used = used or self.machine.listens_in() or self._hear_late(voiced)
            if state == IDLE and not (used and voiced):
                value = 0  # the trace is no record of life in the room
        self._trace.input(now, state, name, value, turn, used)
        if used:
            handle(self, value)
        self._mark_idle(state, now)
        return used

    def _mark_idle(self, before: str, now: int) -> None:
        """Trace the facts on each return to IDLE, so that a replay can begin there."""
        if before != IDLE and self.state == IDLE:
            self._trace.facts(now, IDLE, self.turn, self.facts)

    def _note_cut_off(self, evident: bool) -> None:
        if evident and self._closed_turn == self.turn:
            self.cut_off += 1
            self._closed_turn = 0

    # The resident

    def _hear_late(self, voiced: bool) -> bool:
        """Hear a frame that came after the turn closed. Return whether it takes the turn back."""
        if self.state == IDLE:
            return False
        self.facts.utterance.hear_late(voiced)
        self._note_cut_off(self.facts.utterance.was_cut_off())
        return self.state == PROCESSING and self.machine.allows("take_back")

    def _take_back(self) -> None:
        if self.machine.fire("take_back"):
            self.machine.end_turn(fsm.JOIN)
            self.machine.send("take_back")
            self.facts.utterance.carry_on()

    def _on_mic(self, score: int) -> None:
        if self.state == PROCESSING:
            self._take_back()
            return
        utterance = self.facts.utterance
        if self.facts.talk:
            utterance.hear_live()
            return
        event = utterance.hear(score)
        if self.state == LISTENING:
            left_ms = max(self.facts.hesitating_ms - FRAME_MS, 0)
            self.facts.hesitating_ms = fsm.UNSPOKEN_MS if utterance.under_way() else left_ms
            if event == PAUSE or event == RESUME:
                self.machine.send(event, utterance.pauses)
            elif event == END:
                self._end_utterance("vad_end")
        elif self.state == SPEAKING and fsm.talks_over_the_reply(self.facts):
            self._interrupt(by_voice=True)
        elif utterance.counts:
            if not self._wake_untouched("voice"):
                utterance.reset()
        elif utterance.started and not utterance.under_way():
            utterance.reset(PRE_ROLL_MS)

    def _end_utterance(self, reason: str) -> None:
        if self.machine.fire(reason):
            self.facts.committed = True
            self.machine.send("commit")
            if reason == "vad_end":  # a far voice goes on, which is no sign of a cut-off
                self._closed_turn = self.turn
        else:  # a cough must not withdraw the words before a cancelling tap
            self.machine.end_turn(fsm.FINISH)
            self.facts.utterance.reset(PRE_ROLL_MS)

    def _on_far_voice(self, _: int) -> None:
        self._end_utterance("far_voice")

    def _on_vision(self, seen: int) -> None:
        self.facts.utterance.reset()
        if seen == FACE:
            self._wake_untouched("face")
        else:
            self._wake("hand")

    def _on_name(self, pre_roll_ms: int) -> None:
        self._wake_by_phrase("name", pre_roll_ms)

    def _on_cry(self, pre_roll_ms: int) -> None:
        self._wake_by_phrase("cry", pre_roll_ms)

    def _wake_by_phrase(self, way: str, pre_roll_ms: int) -> None:
        if self.machine.hears(way) and not self.online:
            self.machine.answer_offline(way)
        elif self.machine.fire(way):
            self.facts.utterance.carry_on(pre_roll_ms)

    def _wake_untouched(self, way: str) -> bool:
        self.facts.noticed_at = self.facts.now
        woke = self.machine.fire(way)
        self.facts.wakes_in_a_row += woke
        return woke

    def _wake(self, way: str) -> bool:
        self.facts.wakes_in_a_row = 0
        self.facts.utterance.reset()
        return self.machine.listen(way)

    def _on_tap(self, _: int) -> None:
        if self.state == SPEAKING:
            self._interrupt(by_voice=False)
        elif self.state == IDLE:
            if not self._wake("tap") and not self.online and not self.facts.muted:
                self.machine.notify("offline")
        elif self.facts.muted:
            self.machine.go_idle("muted")
        else:
            if self.machine.allows("cancel"):  # the words may have been a call for help
                self.machine.end_turn(fsm.FINISH)
            self.machine.listen("cancel")

    def _interrupt(self, by_voice: bool) -> None:
        if self.facts.sound:
            self._note_cut_off(self.facts.since(self.facts.entered) < CUT_OFF_MS)
            if by_voice:  # even a cough is sent, so that the gateway can go on with its reply
                self.facts.utterance.counts = True
            self.machine.end_sound("barge_in", by_voice)

    def _on_stop(self, _: int) -> None:
        self.machine.go_idle("stop_talk" if self.facts.talk else "dismiss")

    def _on_choice(self, index: int) -> None:
        self.machine.end_turn()
        self.machine.fire("choice")
        self.facts.committed = True
        self.machine.send("choice", index)

    def _on_help(self, _: int) -> None:
        self.machine.ask_for_help()

    def _on_mute(self, muted: int) -> None:
        self.facts.muted = bool(muted)
        if muted and self.state != IDLE:
            self.machine.go_idle("muted")

    def _on_announce(self, _: int) -> None:
        """Say a change of Mute, now that it is saved, for somebody who cannot see the screen."""
        self.machine.play("mic_off" if self.facts.muted else "mic_on")

    def _on_missed_touch(self, _: int) -> None:
        """Ask again for a touch that began and ended in a stall. It may have been on Help."""
        self.machine.play("missed_touch")

    # The gateway

    def _on_online(self, _: int) -> None:
        self.facts.online = True
        if self.facts.open:
            self.machine.resume()

    def _on_offline(self, silent_ms: int) -> None:
        facts = self.facts
        facts.online, facts.slow = False, False
        facts.lost_at, facts.heard_at = facts.now, facts.now - silent_ms

    def _on_slow(self, slow: int) -> None:
        self.facts.slow = bool(slow)

    def _on_resumable(self, resumable: int) -> None:
        self.facts.resumable = bool(resumable)

    def _on_help_state(self, index: int) -> None:
        self.facts.help = HELP[index]

    def _on_check_in(self, _: int) -> None:
        if self.machine.fire("check_in"):
            self.machine.send("check_in")

    def _on_ring(self, _: int) -> None:
        self.machine.take_talk("ring")

    def _on_put_through(self, _: int) -> None:
        self.machine.take_talk("put_through")

    def _on_hang_up(self, _: int) -> None:
        self.machine.fail("hang_up", "talk_over")

    def _on_called(self, right: int) -> None:
        if right:
            self.facts.candidate = ""
        elif self.machine.allows("uncalled"):
            self.machine.go_idle("uncalled")

    def _on_hint(self, patience_ms: int) -> None:
        self.facts.utterance.hint(patience_ms)

    def _on_guess(self, patience_ms: int) -> None:
        """Take a hint from a gateway that will join the two parts if the turn is taken back."""
        self.facts.utterance.hint(patience_ms, guess=True)

    def _on_words(self, _: int) -> None:
        """Do nothing: words are for the screen, and it is enough that they are of this turn."""

    def _on_audio(self, samples: int) -> None:
        self.machine.receive(samples)

    def _on_withheld(self, withheld: int) -> None:
        self.facts.withheld = bool(withheld)
        self.machine.receive(0)

    def _on_wait(self, wait_ms: int) -> None:
        self.facts.wait_ms = wait_ms

    def _on_end(self, goodbye: int) -> None:
        self.facts.reply_complete, self.facts.goodbye = True, bool(goodbye)
        self.machine.receive(0)
        if not self.facts.received:
            self._on_error(0)

    def _on_no_reply(self, _: int) -> None:
        self.facts.misses_in_a_row += 1
        if self.facts.helping:
            self._on_error(0)
            return
        self.machine.end_turn()
        if not self.machine.listen("no_reply"):
            self.machine.notify("unheard")

    def _on_error(self, _: int) -> None:
        if self.state == PROCESSING:
            self.machine.notify("failed")
        else:
            self._on_fault(0)

    # The unit itself

    def _on_mic_settled(self, settled: int) -> None:
        self.facts.mic_settled = bool(settled)
        if not settled and self.state == LISTENING:
            self._on_fault(0)

    def _on_power(self, nearly_flat: int) -> None:
        self.machine.play("nearly_flat" if nearly_flat else "unplugged")

    def _on_progress(self, _: int) -> None:
        self.machine.restart_deadline()
        if self.facts.sound == REPLY:
            self.machine.send("progress")

    def _on_played(self, _: int) -> None:
        self.machine.end_sound("tts_end")

    def _on_fault(self, _: int) -> None:
        self.machine.fail("fault", "failed")


_REPLYING = (PROCESSING, SPEAKING)
# fmt: off
_INPUTS: "dict[str, tuple[tuple[str, ...], bool, Callable[[Core, int], None]]]" = {
    # input         used in                       names a turn
    "mic":         ((LISTENING,),                 False, Core._on_mic),
    "far_voice":   ((LISTENING,),                 False, Core._on_far_voice),
    "vision":      ((IDLE,),                      False, Core._on_vision),
    "name":        ((IDLE,),                      False, Core._on_name),
    "cry":         ((IDLE,),                      False, Core._on_cry),
    "tap":         ((IDLE, PROCESSING, SPEAKING), False, Core._on_tap),
    "stop":        ((LISTENING,),                 False, Core._on_stop),
    "choice":      ((LISTENING,),                 False, Core._on_choice),
    "help":        (STATES,                       False, Core._on_help),
    "mute":        (STATES,                       False, Core._on_mute),
    "announce":    ((IDLE,),                      False, Core._on_announce),
    "missed_touch": ((IDLE,),                     False, Core._on_missed_touch),
    "online":      (STATES,                       False, Core._on_online),
    "offline":     (STATES,                       False, Core._on_offline),
    "slow":        (AWAKE,                        False, Core._on_slow),
    "resumable":   (AWAKE,                        False, Core._on_resumable),
    "help_state":  (STATES,                       False, Core._on_help_state),
    "check_in":    ((IDLE,),                      False, Core._on_check_in),
    "ring":        ((IDLE, LISTENING),            False, Core._on_ring),
    "put_through": (STATES,                       False, Core._on_put_through),
    "hang_up":     ((),                           False, Core._on_hang_up),
    "called":      ((LISTENING, PROCESSING),      True,  Core._on_called),
    "finished":    ((LISTENING,),                 True,  Core._on_hint),
    "seems_finished": ((LISTENING,),              True,  Core._on_guess),
    "late_hint":   ((),                           True,  Core._on_hint),  # for a pause that is over
    "phase":       (_REPLYING,                    True,  Core._on_words),
    "heard":       (_REPLYING,                    True,  Core._on_words),
    "caption":     (_REPLYING,                    True,  Core._on_words),
    "audio":       (_REPLYING,                    True,  Core._on_audio),
    "withheld":    (_REPLYING,                    True,  Core._on_withheld),
    "wait":        (_REPLYING,                    True,  Core._on_wait),
    "end":         (_REPLYING,                    True,  Core._on_end),
    "no_reply":    ((PROCESSING,),                True,  Core._on_no_reply),
    "said_mute":   ((PROCESSING,),                True,  Core._on_words),
    "error":       (_REPLYING,                    True,  Core._on_error),
    "mic_settled": (STATES,                       False, Core._on_mic_settled),
    "power":       ((IDLE,),                      False, Core._on_power),
    "progress":    ((SPEAKING,),                  True,  Core._on_progress),
    "played":      ((SPEAKING,),                  True,  Core._on_played),
    "fault":       (AWAKE,                        False, Core._on_fault),
}
# In a talk, these inputs are used in other states. With no tap, nothing cuts short the
# announcement of who is on the line, which is the only way from `put_through` to LISTENING.
_IN_A_TALK: "dict[str, tuple[str, ...]]" = {
    "audio":       AWAKE,
    "end":         AWAKE,
    "stop":        AWAKE,
    "hang_up":     AWAKE,
    "tap":         (),
    "choice":      (),
    "far_voice":   (),
    "no_reply":    (),
    "ring":        (),
    "put_through": (),
}
# fmt: on
