"""Sees a turn through a poor line: says when the line is holding it up, and when to give up.

A connection that is lost while a new one could finish the turn is kept from the core for a while.
To the core, `link` going down means that the turn is beyond saving.
"""

from companion.net.link import CALLING_HELP, IN_A_TURN, REDIALLING
from companion.system.ticks import elapsed
from companion.turn.fsm import IDLE, LISTENING, PROCESSING, REPLY, SPEAKING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.net.link import Link
    from companion.stream.playback import Playback
    from companion.turn.fsm import Machine

UNSPOKEN_MS = 4000  # for the resident to begin, since until then there is nothing to save
SILENCE_MS = 20_000  # from the gateway: a stall of 10 s, and then Wi-Fi, TCP and TLS anew
REDIAL_MS = 6000  # after the end of an utterance, however long the silence has been
MAX_RESUMES = 3  # of one turn, since it may be the turn that makes the gateway fail
_DELAY_MS = 1000
_SPOKEN = ("vad_end", "far_voice", "choice")


class TurnRecovery:
    def __init__(self, link: "Link", machine: "Machine", playback: "Playback") -> None:
        self._playback = playback
        self._link, self._machine, self._facts = link, machine, machine.facts
        self._delayed_at = self._listening_since = self._turn = self._connections = 0

    def doing(self) -> "tuple[int, int]":
        """For `Link.poll`, when the unit is not at rest."""
        facts = self._facts
        run_dry = facts.sound == REPLY and not facts.reply_complete and self._playback.silent
        if (self._machine.state == PROCESSING or run_dry) and not self._link.online:
            return REDIALLING
        return CALLING_HELP if facts.helping else IN_A_TURN

    def slow(self, now: int) -> bool:
        """Whether the resident is being kept waiting by the line, or soon will be."""
        facts, state = self._facts, self._machine.state
        wanted = state == LISTENING or state == PROCESSING or facts.sound == REPLY
        return wanted and not facts.reply_complete and self._link.struggling(now)

    def delays(self, now: int) -> bool:
        """True once a second while a reply is held up."""
        due = not self._facts.delays or elapsed(now, self._delayed_at) >= _DELAY_MS
        if not (due and self._machine.state != LISTENING and self.slow(now)):
            return False
        self._delayed_at = now
        return True

    def beyond_saving(self, now: int) -> bool:
        link, machine, facts = self._link, self._machine, self._facts
        if link.online or machine.state != LISTENING or facts.utterance.under_way():
            self._listening_since = now
        if machine.turn != self._turn or machine.state == IDLE:
            self._turn, self._connections = machine.turn, link.connections
        if link.online or not facts.online:
            return False
        if machine.state == SPEAKING and (facts.reply_complete or not facts.sound):
            return False
        if not link.may_resume() or link.connections - self._connections >= MAX_RESUMES:
            return True
        if machine.state == LISTENING:
            return elapsed(now, self._listening_since) >= UNSPOKEN_MS
        if facts.sound == REPLY:  # words about help are not left hanging
            return bool(facts.help) or link.silent_ms(now) >= SILENCE_MS
        if machine.state != PROCESSING or machine.reason not in _SPOKEN or facts.received:
            return True
        return link.silent_ms(now) >= SILENCE_MS and elapsed(now, machine.entered) >= REDIAL_MS
