"""The turn machine: who may talk now. One state variable, one table, one writer.

All that affects the machine is in this file: the facts that guards read, the rows, the deadlines,
and what the gateway is told of each move. `core.py` says which input asks for which row.
"""

from companion.protocol import ASKING, MAX_TURN, PHRASES, SENDING, TOLD, UNREACHED
from companion.system.ticks import elapsed
from companion.turn.endpointing import Utterance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Recorder(Protocol):
        def transition(self, now: int, source: str, target: str, reason: str) -> None: ...
        def refusal(self, now: int, state: str, reason: str) -> None: ...


IDLE = "IDLE"
LISTENING = "LISTENING"
PROCESSING = "PROCESSING"
SPEAKING = "SPEAKING"
STATES = (IDLE, LISTENING, PROCESSING, SPEAKING)
AWAKE = (LISTENING, PROCESSING, SPEAKING)

NO_SPEECH_MS = 12_000
SETTLE_DEADLINE_MS = 2000  # for the microphone, while a row waits for it
# IDLE is where the deadlines lead. SPEAKING's starts afresh with each second of sound.
DEADLINE_MS = {LISTENING: 80_000, PROCESSING: 20_000, SPEAKING: 10_000}
MAX_DELAYS = 40  # so many times in a turn, a second apart, a slow line may restart its deadline
REPLY = "reply"

TOUCHED = "touched"  # the help control, and the gateway has not acknowledged it
# While a call for help is open, the one notice that is true of it replaces every other.
HELP_NOTICES = {
    TOUCHED: "help_offline",
    UNREACHED: "help_offline",
    ASKING: "help_unsure",
    SENDING: "help_unsure",
    TOLD: "help_told",
}


class Facts:
    """None of this is a state: only `Machine.state` says who may talk."""

    def __init__(self) -> None:
        # What the core has seen
        self.switched_off: tuple[str, ...] = ()  # ways of waking
        self.duplex = False  # the board can listen while it plays
        self.online = self.muted = self.mic_settled = False
        self.wakes_in_a_row = 0  # by voice or face, with no calm between them
        self.candidate = ""  # the one of PHRASES that woke the unit, until the gateway confirms it
        self.misses_in_a_row = 0  # turns in which the gateway heard no words
        self.help = ""  # how a call for help stands: a key of HELP_NOTICES, if one is open
        self.utterance = Utterance()
        self.forget_turn()

    def forget_turn(self) -> None:
        """How far the turn has come. Only `Machine` changes these."""
        self.waiting: str | None = None  # a row into LISTENING, until the microphone has settled
        self.helping = False  # the reply that is awaited answers the help control
        self.received = 0  # samples of the reply
        self.delays = 0
        self.reply_complete = False
        self.goodbye = False  # the conversation ends with this sound
        self.sound: str | None = None  # REPLY or a notice's name, until heard or interrupted

    def notice(self) -> "str | None":
        return None if self.sound == REPLY else self.sound


def always(facts: Facts) -> bool:
    return True


def can_converse(facts: Facts) -> bool:
    return facts.online and not facts.muted


def can_wake_untouched(facts: Facts) -> bool:
    """A television would otherwise open one conversation after another."""
    return can_converse(facts) and facts.wakes_in_a_row < 2


def spoke(facts: Facts) -> bool:
    return facts.utterance.counts


def spoke_and_finished(facts: Facts) -> bool:
    return spoke(facts) and facts.utterance.ended


def went_on_after_a_guess(facts: Facts) -> bool:
    return facts.utterance.may_go_on() and facts.utterance.was_cut_off() and can_converse(facts)


def nobody_is_speaking(facts: Facts) -> bool:
    return not facts.utterance.under_way()


def reply_is_buffered(facts: Facts) -> bool:
    return facts.received >= (1 if facts.reply_complete else 3200)  # 200 ms


def may_try_again(facts: Facts) -> bool:
    return can_converse(facts) and facts.misses_in_a_row <= 2


def may_cancel(facts: Facts) -> bool:
    """Words that the line is holding up may be a call for help, and the tap mere impatience."""
    return can_converse(facts) and not facts.delays


def sound_is_over(facts: Facts) -> bool:
    return facts.sound is None


def can_converse_after_sound(facts: Facts) -> bool:
    return sound_is_over(facts) and can_converse(facts)


def is_unconfirmed(facts: Facts) -> bool:
    return bool(facts.candidate)


def not_yet_helping(facts: Facts) -> bool:
    return not facts.helping


# fmt: off
TRANSITIONS = {
    # reason      from                 to          guard
    "tap":       ((IDLE,),             LISTENING,  can_converse),
    "hand":      ((IDLE,),             LISTENING,  can_converse),
    "face":      ((IDLE,),             LISTENING,  can_wake_untouched),
    "voice":     ((IDLE,),             LISTENING,  can_wake_untouched),
    "name":      ((IDLE,),             LISTENING,  can_converse),
    "cry":       ((IDLE,),             LISTENING,  can_converse),
    "check_in":  ((IDLE,),             PROCESSING, can_converse),
    "vad_end":   ((LISTENING,),        PROCESSING, spoke_and_finished),
    "far_voice": ((LISTENING,),        PROCESSING, spoke),
    "choice":    ((LISTENING,),        PROCESSING, always),
    "no_speech": ((LISTENING,),        IDLE,       nobody_is_speaking),
    "dismiss":   ((LISTENING,),        IDLE,       always),
    "uncalled":  ((LISTENING, PROCESSING), IDLE,   is_unconfirmed),
    "tts_start": ((PROCESSING,),       SPEAKING,   reply_is_buffered),
    "no_reply":  ((PROCESSING,),       LISTENING,  may_try_again),
    "cancel":    ((PROCESSING,),       LISTENING,  may_cancel),
    "take_back": ((PROCESSING,),       LISTENING,  went_on_after_a_guess),
    "notice":    ((IDLE, PROCESSING),  SPEAKING,   always),
    "tts_end":   ((SPEAKING,),         LISTENING,  can_converse_after_sound),
    "barge_in":  ((SPEAKING,),         LISTENING,  can_converse_after_sound),
    "goodbye":   ((SPEAKING,),         IDLE,       sound_is_over),
    "help":      (STATES,              PROCESSING, not_yet_helping),
    "timeout":   (AWAKE,               IDLE,       always),
    "link_lost": (AWAKE,               IDLE,       always),
    "muted":     (AWAKE,               IDLE,       always),
    "fault":     (AWAKE,               IDLE,       always),
}
# fmt: on
WAYS_OF_WAKING = sorted(way for way, row in TRANSITIONS.items() if row[:2] == ((IDLE,), LISTENING))
_SAME_UTTERANCE = ("vad_end", "far_voice", "take_back")


class IllegalTransitionError(Exception):
    """Code fired a row that is not in the table. That is a bug, unlike a guard's refusal."""


class Machine:
    def __init__(self, trace: "Recorder", now: int) -> None:
        self.state = IDLE
        self.facts = Facts()
        self.reason = ""  # of the last row taken
        self.turn = 1
        self.outbox: list[tuple[str, int, str | int]] = []  # message type, turn, detail
        self.now = self.entered = self._deadline_from = now
        self._trace = trace

    def allows(self, reason: str) -> bool:
        if reason not in TRANSITIONS or self.state not in TRANSITIONS[reason][0]:
            raise IllegalTransitionError("%s in %s" % (reason, self.state))
        return reason not in self.facts.switched_off and TRANSITIONS[reason][2](self.facts)

    def fire(self, reason: str) -> bool:
        """Take the named row, unless it is refused. A refusal or a change of state is traced."""
        # Blue is a promise: a resident who starts at that instant loses nothing.
        if not self.allows(reason) or self._needs_the_microphone(reason):
            self._trace.refusal(self.now, self.state, reason)
            return False
        source, was_open = self.state, self._is_open()
        self.state, self.reason, self.facts.waiting = TRANSITIONS[reason][1], reason, None
        self._deadline_from = self.now
        if reason not in _SAME_UTTERANCE:
            self.facts.candidate = reason if reason in PHRASES else ""
        if self.state != source:
            self.entered = self.now
            self._trace.transition(self.now, source, self.state, reason)
        if self._is_open() != was_open:
            # Only a tap interrupts a notice, and to the gateway that tap begins a conversation.
            self.send("close" if was_open else "open", "tap" if reason == "barge_in" else reason)
        return True

    def listen(self, reason: str) -> bool:
        """Take a row into LISTENING, or wait with it while the mic starts. False is a refusal."""
        facts = self.facts
        if self.allows(reason) and self._needs_the_microphone(reason):
            if not facts.waiting:
                self._deadline_from = self.now
            facts.waiting = reason
            return True
        if reason == facts.waiting:
            facts.waiting = None
        return self.fire(reason)

    def tick(self) -> None:
        """For replay to be exact, this changes nothing without leaving a record."""
        if self.facts.waiting:
            self.listen(self.facts.waiting)
        state, waited = self.state, elapsed(self.now, self._deadline_from)
        if self.facts.waiting:
            if waited >= SETTLE_DEADLINE_MS:
                self.fail("fault", "failed")
        elif state != IDLE and waited >= DEADLINE_MS[state]:
            self.fail("timeout", "failed")
        elif state == LISTENING and waited >= NO_SPEECH_MS and self.allows("no_speech"):
            self.rest("no_speech")

    def ask_for_help(self) -> None:
        """Unlike other touches this is never lost: in PROCESSING it replaces the turn."""
        if not self.allows("help"):
            return
        self.end_turn()
        self.fire("help")
        self.facts.helping, self.facts.help = True, TOUCHED
        self.send("help")
        if not self.facts.online:
            self.notify("help_offline")

    def receive(self, samples: int, complete: bool = False, goodbye: bool = False) -> None:
        """More of the reply, which begins to play once there is enough."""
        facts = self.facts
        facts.received += samples
        if complete:
            facts.reply_complete, facts.goodbye = True, goodbye
        if self.state == PROCESSING and self.allows("tts_start"):
            self.fire("tts_start")
            facts.sound, facts.helping, facts.misses_in_a_row = REPLY, False, 0
            facts.utterance.reset()

    def progress(self) -> None:
        self._deadline_from = self.now
        if self.facts.sound == REPLY:
            self.send("progress")

    def delay(self) -> None:
        """The line is holding the turn up, which is no reason to think that no reply is coming."""
        if self.facts.delays < MAX_DELAYS and not self.facts.waiting:
            self.facts.delays += 1
            self._deadline_from = self.now

    def end_sound(self, reason: str, keep_utterance: bool = False) -> None:
        """It was heard to its end, or interrupted. Listen again if that is wanted and allowed."""
        over = self.facts.goodbye and reason == "tts_end"
        self.end_turn(keep_utterance)
        if over or not self.allows(reason):
            self.rest("goodbye")
        else:
            self.listen(reason)

    def rest(self, reason: str) -> None:
        """Take a row into IDLE."""
        self.end_turn()
        self.fire(reason)
        self.facts.misses_in_a_row = 0

    def fail(self, reason: str, notice: str) -> None:
        """Go to IDLE and then say why, unless a notice failed or nobody may have called."""
        silent = self.facts.notice() or self.facts.candidate == "name"
        notice = self._explanation(notice)
        if self.state != IDLE:
            self.rest(reason)
        if not silent:
            self.play(notice)

    def notify(self, notice: str) -> None:
        """Say what went wrong."""
        self.play(self._explanation(notice))

    def play(self, notice: str) -> None:
        """One of the unit's own stored notices."""
        self.end_turn()
        self.fire("notice")
        self.facts.sound, self.facts.goodbye = notice, True

    def end_turn(self, keep_utterance: bool = False) -> None:
        """From here on, whatever names the old turn is dropped."""
        facts = self.facts
        if facts.sound == REPLY:
            self.send("played", keep_utterance)
        elif self.state == PROCESSING or (self.state == LISTENING and facts.utterance.started):
            self.send("cancel")
        self.turn = self.turn % MAX_TURN + 1
        facts.forget_turn()
        if not keep_utterance:
            facts.utterance.reset()

    def send(self, kind: str, detail: "str | int" = 0) -> None:
        self.outbox.append((kind, self.turn, detail))

    def _needs_the_microphone(self, reason: str) -> bool:
        return TRANSITIONS[reason][1] == LISTENING and not self.facts.mic_settled

    def _is_open(self) -> bool:
        """Whether the gateway has a part in this. It has none in a stored notice."""
        return self.state != IDLE and self.reason != "notice"

    def _explanation(self, notice: str) -> str:
        """Whatever went wrong, someone who asked for help must hear how that stands."""
        if self.facts.help and self.facts.candidate == "cry":
            return "help_unsure"  # what was told was an earlier call, not this one
        return HELP_NOTICES.get(self.facts.help, "help_unsure" if self.facts.helping else notice)
