"""The trace: a ring of fixed records, with no audio and no words. The oldest are overwritten.

Writing allocates nothing. Gateways store these bytes, so the tuples below only ever grow.
"""

import struct

from companion.protocol import ASKING, SENDING, TOLD, UNREACHED
from companion.system.ticks import MASK
from companion.turn.fsm import IDLE, STATES, TOUCHED, TRANSITIONS, WAYS_OF_WAKING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from companion.turn.fsm import Facts

    Record = dict[str, Any]

KINDS = ("transition", "refusal", "input", "drop", "facts", "fault")
# fmt: off
REASONS = (
    "tap", "hand", "face", "voice", "check_in", "vad_end", "choice", "no_speech", "dismiss",
    "tts_start", "no_reply", "cancel", "notice", "tts_end", "barge_in", "goodbye", "help",
    "timeout", "link_lost", "muted", "fault", "far_voice", "take_back", "name", "cry", "uncalled",
    "waited", "make_way", "ring", "put_through", "responder", "stop_talk", "hang_up",
)
INPUTS = (
    "mic", "vision", "tap", "stop", "choice", "help", "mute", "link", "mic_settled", "check_in",
    "hint", "phase", "heard", "caption", "audio", "end", "no_reply", "error", "progress",
    "played", "fault", "help_state", "far_voice", "guess", "name", "cry", "lone_cry", "called",
    "announce", "delay", "said_mute", "online", "offline", "slow", "resumable", "withheld",
    "late_hint", "missed_touch", "power", "wait", "finished", "seems_finished", "ring",
    "put_through", "hang_up",
)
CAUSES = (  # for giving up a turn
    "", "unresumable", "resumed_too_often", "nothing_said", "nothing_to_resend", "gateway_silent",
    "call_open", "in_a_talk",
)
# fmt: on
FAULTS = ("reset", "exception", "microphone", "speaker")
# By the value of a `help_state` input, and by the upper four bits of a `facts` record's state.
HELP = ("", TOUCHED, ASKING, SENDING, TOLD, UNREACHED)
_FLAGS = ("online", "muted", "mic_settled", "duplex")
# A `facts` record's count has the flags, four bits for ways of waking that are off, four for
# `wakes_in_a_row`, and four for later ways that are on, since older records have zeros there.
_WAY_BITS = list(zip([r for r in REASONS if r in WAYS_OF_WAKING], (4, 5, 6, 7, 12, 13, 14, 15)))
_SET_IF_OFF = 0xF0

RECORD_BYTES = 32
CAPACITY = 1024  # about five minutes of listening, or days of waiting
_HEAD = "<IiHHBBB"  # ts, value, turn, count, kind, code, state; VAD scores fill the rest
_HEAD_BYTES = 15
_STATE_AT = 14
_MAX_SCORES = RECORD_BYTES - _HEAD_BYTES
_MAX_COUNT = 0xFFFF
_MAX_COUNT_AWAKE = 50  # a record each second lets a replay see that a deadline has moved
_IDLE_FRAMES = (KINDS.index("drop") << 8 | INPUTS.index("mic")) << 8 | STATES.index(IDLE)


class Trace:
    """The ring of records, and the counts of refusals and of dropped inputs."""

    def __init__(self) -> None:
        self.ring = bytearray(CAPACITY * RECORD_BYTES)
        self.next = 0  # the number of the first record that is not yet final
        self.refused = dict.fromkeys(TRANSITIONS, 0)
        self.dropped = {name: dict.fromkeys(STATES, 0) for name in INPUTS}
        # A stream's like inputs share a record, which stays open while it can take more.
        self._run = -1
        self._run_count = 0
        self._run_value = 0
        self._run_turn = 0

    def transition(self, now: int, source: str, to: str, reason: str, cause: str) -> None:
        code = REASONS.index(reason)
        self._add(now, "transition", code, source, STATES.index(to), CAUSES.index(cause))

    def refusal(self, now: int, state: str, reason: str) -> None:
        self.refused[reason] += 1
        self._add(now, "refusal", REASONS.index(reason), state, 0)

    def fault(self, now: int, state: str, name: str, value: int = 0) -> None:
        self._add(now, "fault", FAULTS.index(name), state, value)

    def facts(self, now: int, state: str, turn: int, facts: "Facts") -> None:
        """Record all that a replay needs in order to begin here, if the state is IDLE."""
        bits = sum(1 << bit for way, bit in _WAY_BITS if way not in facts.switched_off)
        bits ^= _SET_IF_OFF | sum(getattr(facts, name) << i for i, name in enumerate(_FLAGS))
        bits, utterance = bits | facts.wakes_in_a_row << 8, facts.utterance
        self._add(now, "facts", utterance.threshold, state, utterance.patience_ms, turn, bits)
        at = (self.next - 1) % CAPACITY * RECORD_BYTES
        self.ring[at + _STATE_AT] |= HELP.index(facts.help) << 4

    def input(self, now: int, state: str, name: str, value: int, turn: int, used: bool) -> None:
        """Record an input, and count it if it is dropped. A mic frame's value is its score."""
        if not used:
            self.dropped[name][state] = self.dropped[name][state] % MASK + 1
        kind, code = KINDS.index("input" if used else "drop"), INPUTS.index(name)
        score = 0
        if name == "mic" and value:
            score, value = value, 1  # 1 marks a record with scores; silence needs only a count
        run = (kind << 8 | code) << 8 | STATES.index(state)
        if run != self._run or value != self._run_value or turn != self._run_turn:
            # Scores take in the silent frames among them, rather than begin a record for each.
            if run == self._run and name == "mic" and not value:
                value = 1
            else:
                self.close()
        self._run, self._run_value, self._run_turn = run, value, turn
        self._run_count += 1
        at, count = self._open_at(), self._run_count
        struct.pack_into(_HEAD, self.ring, at, now, value, turn, count, kind, code, run & 0xFF)
        limit = 1
        if name == "mic" or name == "audio":
            limit = _MAX_COUNT if state == IDLE else _MAX_COUNT_AWAKE
        if name == "mic" and value:
            self.ring[at + _HEAD_BYTES + count - 1] = score
            limit = _MAX_SCORES
        if count == limit:
            self.close()

    def add_idle_frame(self, now: int) -> bool:
        """Add a dropped frame to an open record of such, if there is one that has room."""
        if self._run != _IDLE_FRAMES or self._run_count + 1 == _MAX_COUNT:
            return False
        self._run_count += 1
        self.dropped["mic"][IDLE] = self.dropped["mic"][IDLE] % MASK + 1
        struct.pack_into("<IiHH", self.ring, self._open_at(), now, 0, 0, self._run_count)
        return True

    def close(self) -> None:
        """Make the open record final."""
        if self._run_count:
            self.next += 1
        self._run, self._run_count = -1, 0

    def read(self, first: int, most: int = CAPACITY) -> "tuple[int, bytes]":
        """Return a first number and the final records from it: `first`, or the oldest left."""
        first = max(first, self.next - CAPACITY + 1, 0)
        ring = memoryview(self.ring)
        data = bytearray()
        for seq in range(first, min(self.next, first + most)):
            at = seq % CAPACITY * RECORD_BYTES
            data.extend(ring[at : at + RECORD_BYTES])
        return first, bytes(data)

    def _open_at(self) -> int:
        return self.next % CAPACITY * RECORD_BYTES

    def _add(
        self, now: int, kind: str, code: int, state: str, value: int, turn: int = 0, count: int = 1
    ) -> None:
        self.close()
        at, tag = self._open_at(), KINDS.index(kind)
        struct.pack_into(
            _HEAD, self.ring, at, now, value, turn, count, tag, code, STATES.index(state)
        )
        self.next += 1


def decode(data: bytes, first: int) -> "list[Record]":
    """Return records as dicts, or raise ValueError. One for several inputs has the last's `ts`."""
    if len(data) % RECORD_BYTES:
        raise ValueError("the trace ends in the middle of a record")
    records: list[Record] = []
    for at in range(0, len(data), RECORD_BYTES):
        raw = data[at : at + RECORD_BYTES]
        record: Record = {"seq": first + len(records), "ts": struct.unpack_from("<I", raw)[0]}
        try:
            record.update(_fields(raw))
        except IndexError:  # written by firmware that is newer than this code
            record["kind"] = "unknown"
        records.append(record)
    return records


def _fields(raw: bytes) -> "Record":
    _, value, turn, count, tag, code, state = struct.unpack_from(_HEAD, raw)
    kind = KINDS[tag]
    if kind == "transition":
        moved = {"kind": kind, "from": STATES[state], "to": STATES[value], "reason": REASONS[code]}
        return dict(moved, cause=CAUSES[turn]) if turn else moved
    record: Record = {"kind": kind, "state": STATES[state & 15]}
    if kind == "refusal":
        record["reason"] = REASONS[code]
    elif kind == "fault":
        record.update(fault=FAULTS[code], value=value)
    elif kind == "facts":
        record.update(turn=turn, patience_ms=value, threshold=code, wakes_in_a_row=count >> 8 & 15)
        record.update({name: bool(count >> i & 1) for i, name in enumerate(_FLAGS)})
        record["wake"] = [way for way, bit in _WAY_BITS if (count ^ _SET_IF_OFF) >> bit & 1]
        if state >> 4:
            record["help"] = HELP[state >> 4]
    elif INPUTS[code] != "mic":
        record.update(input=INPUTS[code], count=count, value=value, turn=turn)
    else:
        record.update(input="mic", count=count)
        if value:
            record["scores"] = list(raw[_HEAD_BYTES : _HEAD_BYTES + count])
    return record
