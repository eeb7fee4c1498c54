"""The turn machine: who may talk now. One state variable, one table, one writer.

All that affects the machine is in this file: the facts that guards read, the rows, the deadlines,
when a turn is given up, and what follows from each move. `core.py` says which input sets which
fact or asks for which row, and `endpointing.py` derives `Facts.utterance` from the VAD's scores.
"""

from companion.protocol import ASKING, MAX_TALK_MS, MAX_TURN, PHRASES, SENDING, TOLD, UNREACHED
from companion.system.ticks import elapsed
from companion.turn.endpointing import Utterance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Recorder(Protocol):
        def transition(self, now: int, source: str, to: str, reason: str, cause: str) -> None: ...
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
MAX_HELD_UP_MS = 40_000  # of one turn, in which a slow link keeps restarting its deadline

UNSPOKEN_MS = 4000  # offline, for the resident to begin, since until then there is nothing to save
SILENCE_MS = 20_000  # from the gateway: a stall of 10 s, and then Wi-Fi, TCP and TLS anew
REDIAL_MS = 6000  # after the end of an utterance, however long the silence has been
MAX_RESUMES = 3  # of one turn, since it may be the turn that makes the gateway fail

CALM_MS = 30_000  # so long without a voice or a face, and they may wake the unit again
BARGE_IN_MS = 140  # of voice. Less than a turn needs, because the room must go quiet in 400

REPLY = "reply"

# What becomes of speech that is still waiting to be sent when its turn ends
WITHDRAW = "withdraw"
FINISH = "finish"  # it goes, but is not sent again on a new connection
JOIN = "join"  # it is the first part of the next turn's utterance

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
    """All that the guards read. None of it is a state: only `Machine.state` says who may talk."""

    def __init__(self, now: int = 0) -> None:
        self.now = self.entered = now  # and when the state began
        self.switched_off: tuple[str, ...] = ()  # ways of waking
        self.duplex = False  # the board can listen while it plays
        self.muted = self.mic_settled = False
        self.utterance = Utterance()
        self.help = ""  # how a call for help stands: a key of HELP_NOTICES, if one is open

        self.online = False
        self.lost_at = self.heard_at = now  # the last connection's end, and its last message

        self.noticed_at = now  # when a voice or a face last tried to wake the unit
        self.wakes_in_a_row = 0  # by voice or face, with no calm between them
        self.candidate = ""  # the one of PHRASES that woke the unit, until the gateway confirms it
        self.misses_in_a_row = 0  # turns in which the gateway heard no words
        self.forget_conversation()
        self.forget_turn()

    def forget_conversation(self) -> None:
        """Reset the facts that last as long as a conversation with the gateway."""
        self.open = False  # there is one. The gateway has no part in a stored notice
        self.slow = False  # the connection is up, but falling behind
        self.resumable = True  # a new connection could be given the turn
        self.wait_ms = 0  # after the last reply, until the gateway goes on unanswered; 0 is never
        self.hesitating_ms = 0  # what is left of UNSPOKEN_MS since the last voice, in frames heard
        self.talk = False  # a responder is on the line: their voice is the reply, and hers is live
        self.talk_began = 0

    def forget_turn(self) -> None:
        """Reset the facts that last as long as a turn."""
        self.waiting: str | None = None  # a row into LISTENING, until the microphone has settled
        self.committed = False  # an utterance or a choice was sent, and awaits its reply
        self.helping = False  # the reply that is awaited answers the help control
        self.held_up_ms = 0  # by a slow or lost connection
        self.resumes = 0  # on a new connection
        self.received = 0  # samples of the reply
        self.withheld = False  # the jitter buffer does not yet let the reply begin
        self.reply_complete = False
        self.goodbye = False  # the conversation ends with this sound
        self.sound: str | None = None  # REPLY or a notice's name, until heard or interrupted

    def notice(self) -> "str | None":
        """Return the name of the stored notice that is playing, if one is."""
        return None if self.sound == REPLY else self.sound

    def since(self, then: int) -> int:
        return elapsed(self.now, then)


def always(facts: Facts) -> bool:
    return True


def can_converse(facts: Facts) -> bool:
    """Allow talk if unmuted and online. An open conversation outlives its link until `GIVE_UP`."""
    return (facts.online or facts.open) and not facts.muted


def can_wake_untouched(facts: Facts) -> bool:
    """Allow two wakes in a row without a touch, since a television would go on for ever."""
    return can_converse(facts) and facts.wakes_in_a_row < 2


def spoke(facts: Facts) -> bool:
    return facts.utterance.counts


def spoke_and_finished(facts: Facts) -> bool:
    return spoke(facts) and facts.utterance.ended


def went_on_after_a_guess(facts: Facts) -> bool:
    return facts.utterance.may_go_on() and facts.utterance.was_cut_off() and can_converse(facts)


def nobody_is_speaking(facts: Facts) -> bool:
    return not facts.utterance.under_way()


def can_go_on_unanswered(facts: Facts) -> bool:
    return nobody_is_speaking(facts) and facts.online


def reply_is_buffered(facts: Facts) -> bool:
    if facts.reply_complete:
        return facts.received > 0
    return facts.received >= 3200 and not facts.withheld  # 200 ms


def may_reply(facts: Facts) -> bool:
    return reply_is_buffered(facts) and not facts.utterance.may_be_going_on()


def may_try_again(facts: Facts) -> bool:
    return can_converse(facts) and facts.misses_in_a_row <= 2


def may_cancel(facts: Facts) -> bool:
    """Allow a cancel unless the link is holding up words, which may be a call for help."""
    return can_converse(facts) and not facts.held_up_ms


def talks_over_the_reply(facts: Facts) -> bool:
    return facts.utterance.voiced_ms >= BARGE_IN_MS


def sound_is_over(facts: Facts) -> bool:
    return facts.sound is None


def can_converse_after_sound(facts: Facts) -> bool:
    return sound_is_over(facts) and can_converse(facts)


def is_unconfirmed(facts: Facts) -> bool:
    return bool(facts.candidate)


def not_yet_helping(facts: Facts) -> bool:
    return not facts.helping


def can_take_a_talk(facts: Facts) -> bool:
    return facts.online and not facts.muted


def is_a_talk(facts: Facts) -> bool:
    return facts.talk


def responder_is_buffered(facts: Facts) -> bool:
    return is_a_talk(facts) and reply_is_buffered(facts)


def cannot_resume(facts: Facts) -> bool:
    return not facts.resumable


def resumed_too_often(facts: Facts) -> bool:
    return facts.resumes >= MAX_RESUMES


def nobody_began(facts: Facts) -> bool:
    waited = min(facts.since(facts.lost_at), facts.since(facts.entered))
    return waited >= UNSPOKEN_MS and not facts.hesitating_ms


def nothing_to_resend(facts: Facts) -> bool:
    return not facts.committed


def call_is_open(facts: Facts) -> bool:
    """Return whether a call for help is open, whose news must not wait for a reconnection."""
    return bool(facts.help)


def gateway_is_silent(facts: Facts) -> bool:
    return facts.since(facts.heard_at) >= SILENCE_MS


def redialling_failed(facts: Facts) -> bool:
    return gateway_is_silent(facts) and facts.since(facts.entered) >= REDIAL_MS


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
    "waited":    ((LISTENING,),        PROCESSING, can_go_on_unanswered),
    "no_speech": ((LISTENING,),        IDLE,       nobody_is_speaking),
    "dismiss":   ((LISTENING,),        IDLE,       always),
    "uncalled":  ((LISTENING, PROCESSING), IDLE,   is_unconfirmed),
    "tts_start": ((PROCESSING,),       SPEAKING,   may_reply),
    "no_reply":  ((PROCESSING,),       LISTENING,  may_try_again),
    "cancel":    ((PROCESSING,),       LISTENING,  may_cancel),
    "take_back": ((PROCESSING,),       LISTENING,  went_on_after_a_guess),
    "notice":    ((IDLE, PROCESSING),  SPEAKING,   always),
    "tts_end":   ((SPEAKING,),         LISTENING,  can_converse_after_sound),
    "barge_in":  ((SPEAKING,),         LISTENING,  can_converse_after_sound),
    "goodbye":   ((SPEAKING,),         IDLE,       sound_is_over),
    "help":      (STATES,              PROCESSING, not_yet_helping),
    "make_way":  (AWAKE,               IDLE,       can_take_a_talk),
    "ring":      ((IDLE,),             PROCESSING, can_take_a_talk),
    "put_through": ((IDLE,),           PROCESSING, can_take_a_talk),
    "responder": ((LISTENING,),        SPEAKING,   responder_is_buffered),
    "stop_talk": (AWAKE,               IDLE,       is_a_talk),
    "hang_up":   (AWAKE,               IDLE,       is_a_talk),
    "timeout":   (AWAKE,               IDLE,       always),
    "link_lost": (AWAKE,               IDLE,       always),
    "muted":     (AWAKE,               IDLE,       always),
    "fault":     (AWAKE,               IDLE,       always),
}
# A turn that needs the gateway and has no connection takes `link_lost` at the first of these that
# holds. The trace records the cause.
GIVE_UP = (
    # cause               in              guard
    ("in_a_talk",         AWAKE,          is_a_talk),
    ("unresumable",       AWAKE,          cannot_resume),
    ("resumed_too_often", AWAKE,          resumed_too_often),
    ("nothing_said",      (LISTENING,),   nobody_began),
    ("nothing_to_resend", (PROCESSING,),  nothing_to_resend),
    ("gateway_silent",    (PROCESSING,),  redialling_failed),
    ("call_open",         (SPEAKING,),    call_is_open),
    ("gateway_silent",    (SPEAKING,),    gateway_is_silent),
)
# fmt: on
WAYS_OF_WAKING = sorted(way for way, row in TRANSITIONS.items() if row[:2] == ((IDLE,), LISTENING))
_SAME_UTTERANCE = ("vad_end", "far_voice", "take_back")


class IllegalTransitionError(Exception):
    """Code fired a row that is not in the table. That is a bug, unlike a guard's refusal."""


class Machine:
    """The state and its facts. What a move calls for goes into `outbox`, for the loop to do."""

    def __init__(self, trace: "Recorder", now: int) -> None:
        self.state = IDLE
        self.facts = Facts(now)
        self.turn = 1
        self.outbox: list[tuple[str, int, str | int]] = []  # kind, turn, detail
        self._deadline_from = now
        self._trace = trace

    # Rows

    def allows(self, reason: str) -> bool:
        """Return whether the named row's guard holds. Raise if this state has no such row."""
        if reason not in TRANSITIONS or self.state not in TRANSITIONS[reason][0]:
            raise IllegalTransitionError("%s in %s" % (reason, self.state))
        return reason not in self.facts.switched_off and TRANSITIONS[reason][2](self.facts)

    def fire(self, reason: str, cause: str = "") -> bool:
        """Take the named row, unless it is refused. A refusal or a change of state is traced."""
        facts, source = self.facts, self.state
        if not self.allows(reason) or self._needs_the_microphone(reason):
            self._trace.refusal(facts.now, source, reason)
            return False
        self.state, facts.waiting, self._deadline_from = TRANSITIONS[reason][1], None, facts.now
        if reason not in _SAME_UTTERANCE:
            facts.candidate = reason if reason in PHRASES else ""
        if self.state != source:
            facts.entered = facts.now
            self._trace.transition(facts.now, source, self.state, reason, cause)
        self.send("moved", reason)
        if self.state == IDLE or reason == "notice":
            if facts.open:
                self.send("close", reason)
            facts.forget_conversation()
        elif not facts.open:
            facts.open = True
            # Only a tap interrupts a notice, and to the gateway that tap begins a conversation.
            self.send("open", "tap" if reason == "barge_in" else reason)
        return True

    def listen(self, reason: str) -> bool:
        """Take a row into LISTENING, or wait with it while the mic starts. False is a refusal."""
        facts = self.facts
        if self.allows(reason) and self._needs_the_microphone(reason):
            if not facts.waiting:
                self.restart_deadline()
            facts.waiting = reason
            return True
        if reason == facts.waiting:
            facts.waiting = None
        return self.fire(reason)

    def go_idle(self, reason: str, cause: str = "") -> None:
        """End the turn, and take a row into IDLE."""
        self.end_turn()
        self.fire(reason, cause)
        self.facts.misses_in_a_row = 0

    def _needs_the_microphone(self, reason: str) -> bool:
        """Return whether this row must wait for the microphone, so that no first word is lost."""
        return TRANSITIONS[reason][1] == LISTENING and not self.facts.mic_settled

    # Time

    def advance(self, now: int) -> None:
        """Move the clock on. One long step and many short ones must agree, or replay differs."""
        facts = self.facts
        passed, facts.now = elapsed(now, facts.now), now
        if self.state == IDLE:
            if facts.wakes_in_a_row and self._has_been_calm():
                facts.wakes_in_a_row = 0
        elif self.state != LISTENING and self.waits_for_the_link() and not facts.waiting:
            excused = min(passed, MAX_HELD_UP_MS - facts.held_up_ms)
            if excused:
                facts.held_up_ms += excused
                self._deadline_from = now - (passed - excused)

    def tick(self) -> None:
        """Take any row that is due. For replay's sake, it changes nothing without a record."""
        facts = self.facts
        if facts.waiting:
            self.listen(facts.waiting)
        self._begin_reply()
        state, waited = self.state, facts.since(self._deadline_from)
        if cause := self._cause_to_give_up():
            self._give_up(cause)
        elif facts.waiting:
            if waited >= SETTLE_DEADLINE_MS:
                self.fail("fault", "failed")
        elif facts.talk and facts.since(facts.talk_began) >= MAX_TALK_MS:
            self.fail("timeout", "failed")
        elif state == LISTENING:
            if not facts.talk:
                self._wait_for_speech(waited)
        elif state != IDLE and waited >= DEADLINE_MS[state]:
            self.fail("timeout", "failed")

    def _wait_for_speech(self, waited: int) -> None:
        """End a silence that has lasted long enough. A timed step's wait adds to the deadline."""
        wait_ms = self.facts.wait_ms
        if waited >= DEADLINE_MS[LISTENING] + wait_ms:
            self.fail("timeout", "failed")
        elif not wait_ms:
            if waited >= NO_SPEECH_MS and self.allows("no_speech"):
                self.go_idle("no_speech")
        elif waited >= wait_ms and self.allows("waited"):
            self.end_turn()
            self.fire("waited")
            self.send("waited")

    def restart_deadline(self) -> None:
        self._deadline_from = self.facts.now

    def _has_been_calm(self) -> bool:
        facts = self.facts
        return min(facts.since(facts.noticed_at), facts.since(facts.entered)) >= CALM_MS

    # The link

    def waits_for_the_link(self) -> bool:
        """Return whether a slow or lost connection is keeping the resident waiting."""
        return (self.facts.slow or not self.facts.online) and self._needs_the_gateway()

    def resume(self) -> None:
        """Carry on over a new connection. A reply that has not begun comes again from its start."""
        facts = self.facts
        facts.resumes += 1
        if not facts.sound:
            facts.received, facts.withheld = 0, False
        self.send("reopen")

    def _needs_the_gateway(self) -> bool:
        if self.state == SPEAKING and not self.facts.talk:
            return self.facts.sound == REPLY and not self.facts.reply_complete
        return self.state != IDLE

    def _cause_to_give_up(self) -> str:
        if not self.facts.online and self._needs_the_gateway():
            for cause, states, guard in GIVE_UP:
                if self.state in states and guard(self.facts):
                    return cause
        return ""

    def _give_up(self, cause: str) -> None:
        named = self.facts.candidate == "name"
        self.fail("link_lost", "offline", cause)
        if named:
            self.answer_offline("name")

    # The resident

    def listens_in(self) -> bool:
        """Return whether a voice may wake or interrupt the unit now, outside LISTENING."""
        facts = self.facts
        if self.state == SPEAKING:
            return facts.duplex and facts.sound == REPLY and not (facts.muted or facts.talk)
        return self.state == IDLE and self.hears("voice")

    def hears(self, way: str) -> bool:
        """Return whether this way of waking is on, and the microphone too."""
        return not self.facts.muted and way not in self.facts.switched_off

    def ask_for_help(self) -> None:
        """Call for help. This is never lost, and replaces any turn, but cuts no responder off."""
        if self.facts.talk:
            self.facts.help = TOUCHED
            self.send("help")
            return
        if not self.allows("help"):
            return
        self.end_turn()
        self.fire("help")
        self.facts.helping, self.facts.help = True, TOUCHED
        self.send("help")
        if not self.facts.online:
            self.notify("help_offline")

    def answer_offline(self, phrase: str) -> None:
        """Answer one of PHRASES that no gateway can confirm, and show the help control.

        It may begin a new call for help, so it never gets the news of an earlier one.
        """
        if phrase == "cry" and self.facts.help:
            self.ask_for_help()
        else:
            self.play("offline")
        self.send("offer_help")

    # A responder

    def take_talk(self, reason: str) -> None:
        """Take `ring` or `put_through`, in place of any conversation."""
        facts = self.facts
        if self.state != IDLE:
            if not self.allows("make_way"):
                self.fire("make_way")  # which traces the refusal
                return
            if self.state == LISTENING and spoke(facts):
                self.send("commit")  # her words may be a call for help
            self.end_turn(FINISH)
            self.fire("make_way")
            facts.misses_in_a_row = 0
        if self.fire(reason):
            facts.talk, facts.talk_began = reason == "put_through", facts.now
            facts.utterance.reset()
            self.send(reason)

    # Sound

    def receive(self, samples: int) -> None:
        """Count more of the reply, and begin to play it once there is enough."""
        facts = self.facts
        if samples and not facts.received:
            facts.wait_ms = 0  # a reply that is cut short has none
        facts.received += samples
        self._begin_reply()

    def _begin_reply(self) -> None:
        facts = self.facts
        reason = "responder" if self.state == LISTENING else "tts_start"
        if self.state in TRANSITIONS[reason][0] and self.allows(reason):
            self.fire(reason)
            facts.sound, facts.helping, facts.misses_in_a_row = REPLY, False, 0
            facts.utterance.reset()

    def end_sound(self, reason: str, by_voice: bool = False) -> None:
        """Leave SPEAKING, to listen again if that is wanted and allowed."""
        over = self.facts.goodbye and reason == "tts_end"
        self.end_turn(keep_utterance=by_voice)
        if over or not self.allows(reason):
            self.go_idle("goodbye")
        else:
            self.listen(reason)

    def fail(self, reason: str, notice: str, cause: str = "") -> None:
        """Go to IDLE and then say why, unless a notice failed or nobody may have called."""
        silent = self.facts.notice() or self.facts.candidate == "name"
        notice = self._true_notice(notice)
        if self.state != IDLE:
            self.go_idle(reason, cause)
        if not silent:
            self.play(notice)

    def notify(self, notice: str) -> None:
        """Say what went wrong."""
        self.play(self._true_notice(notice))

    def play(self, notice: str) -> None:
        """Play one of the unit's stored notices."""
        self.end_turn()
        self.fire("notice")
        self.facts.sound, self.facts.goodbye = notice, True

    def _true_notice(self, notice: str) -> str:
        """Return the notice to play: this one, or during a call for help the one on its status."""
        if self.facts.talk and self.facts.help != TOUCHED:
            return "talk_over"
        if self.facts.help and self.facts.candidate == "cry":
            return "help_unsure"  # what was told was an earlier call, not this one
        return HELP_NOTICES.get(self.facts.help, "help_unsure" if self.facts.helping else notice)

    # Turns

    def end_turn(self, unsent: str = WITHDRAW, keep_utterance: bool = False) -> None:
        """Begin the next turn. From here on, whatever names the old one is dropped."""
        facts = self.facts
        if facts.sound == REPLY:
            self.send("played", keep_utterance)
        elif self.state == PROCESSING or (self.state == LISTENING and facts.utterance.started):
            self.send("cancel")
        self.send("turn_ended", unsent)
        self.turn = self.turn % MAX_TURN + 1
        facts.forget_turn()
        if not keep_utterance:
            facts.utterance.reset()

    def send(self, kind: str, detail: "str | int" = 0) -> None:
        self.outbox.append((kind, self.turn, detail))
