"""Puts a trace, and a replay's outcome, into words for a person, and prints a trace."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from rich.console import Console
from rich.text import Text

from companion.audio.vad.detector import FRAME_MS, THRESHOLD
from companion.protocol import RATE
from companion.turn import fsm
from companion.turn.core import FACE
from companion.turn.fsm import IDLE, PROCESSING
from companion_tools.device.traces.file import Record
from companion_tools.device.traces.follower import Difference
from companion_tools.device.traces.released_inputs import HINTS
from companion_tools.plain_text import printable

_RESETS = {1: "power on", 2: "reset", 3: "watchdog", 4: "deep sleep", 5: "soft reset"}
_FAULTS = {"exception": "the loop raised an exception", "microphone": "microphone restarted"}
# By the input's value.
_INPUTS = {
    "mute": ("unmuted", "muted"),
    "link": ("gateway lost", "gateway connected"),
    "online": ("gateway connected",),
    "slow": ("the connection has caught up", "the connection is slow"),
    "resumable": ("the turn cannot be sent again", "the turn can be sent again"),
    "withheld": ("enough of the reply is here to play", "the reply is held back to play unbroken"),
    "late_hint": ("gateway: a hint for a pause that was over",),
    "delay": ("waiting for a slow connection",),
    "mic_settled": ("microphone off", "microphone on"),
    "phase": ("gateway: transcribing", "gateway: thinking"),
    "end": ("gateway: reply complete", "gateway: reply complete, with goodbye"),
    "heard": ("gateway: transcript",),
    "check_in": ("gateway: check-in",),
    "ring": ("gateway: a responder asks to talk",),
    "put_through": ("gateway: a responder is on the line",),
    "hang_up": ("gateway: the talk is over",),
    "no_reply": ("gateway: no words heard",),
    "said_mute": ("gateway: the resident asked to mute",),
    "error": ("gateway: error",),
    "help_state": (
        "help: no request is open",
        "help: the touch is not acknowledged yet",
        "help: asking whether to tell somebody",
        "help: not known yet whether anybody was reached",
        "help: somebody was told",
        "help: nobody was reached",
    ),
    "take_back": ("the resident went on after a hint had closed the turn",),
    "far_voice": ("only a far quieter voice, such as a television, was keeping the turn open",),
    "name": ("something that sounded like its name",),
    "cry": ("something that sounded like a cry for help",),
    "missed_touch": ("a touch that fell within a stall",),
    "power": ("no mains power, to be said aloud", "a nearly flat battery, to be said aloud"),
    "announce": ("a change of Mute, to be said aloud",),
    "lone_cry": ("a cry for help, with no gateway to judge it",),
    "called": ("gateway: nobody called", "gateway: it was called by name"),
    "played": ("sound played to its end",),
}
_CAUSES = {
    "unresumable": "the gateway refused the unit, or the utterance could not be kept",
    "resumed_too_often": f"the turn had been sent again {fsm.MAX_RESUMES} times",
    "nothing_said": f"nobody began to speak within {fsm.UNSPOKEN_MS // 1000} s",
    "nothing_to_resend": "no utterance or choice was waiting for its reply",
    "gateway_silent": f"nothing had come from the gateway for {fsm.SILENCE_MS // 1000} s",
    "call_open": "a reply broke off while a call for help was open",
    "in_a_talk": "a talk with a responder is live, so it cannot be sent again",
}
_QUIET = ("mic_settled", "phase", "heard", "withheld", "end")
_ROUTINE = ("progress", "caption")
_STYLES = {
    "IDLE": "bold",
    "LISTENING": "bold bright_blue",
    "PROCESSING": "bold yellow",
    "SPEAKING": "bold bright_white",
    "plain": "",
    "quiet": "dim",
    "warning": "red",
    "break": "reverse",
}


@dataclass
class Line:
    """One line of a trace in words."""

    record: Record  # gives the time
    kind: str  # a state that was entered, or "plain", "quiet", "warning" or "break"
    text: str


class Narrator:
    """Tells records in order. Microphone frames and reply audio are summed up between the rest."""

    def __init__(self) -> None:
        self._threshold = THRESHOLD
        self._settings = ""
        self._streams: dict[tuple[str, str, str], tuple[Record, int, int]] = {}

    def tell(self, records: Iterable[Record]) -> Iterator[Line]:
        for record in records:
            if record.get("input") in ("mic", "audio"):
                self._add(record)
            elif told := self._words(record):
                yield from self.flush()
                yield Line(record, *told)

    def flush(self) -> Iterator[Line]:
        streams, self._streams = self._streams, {}
        for record, total, voiced in sorted(streams.values(), key=lambda one: one[0]["seq"]):
            dropped, state = record["kind"] == "drop", record["state"]
            if record["input"] == "audio":
                text = f"gateway: {seconds(total)} of reply audio"
                yield Line(record, *(_dropped(text, state) if dropped else ("quiet", text)))
            elif voiced and dropped:
                hint = ": the resident may have been cut off" if state == PROCESSING else ""
                yield Line(
                    record, "warning", f"{seconds(voiced)} of voice dropped in {state}{hint}"
                )
            elif voiced or not (dropped or state == IDLE):
                heard = f"{seconds(voiced)} of voice" if voiced else "no voice"
                yield Line(record, "plain", f"heard {heard} in {seconds(total)}")

    def _add(self, record: Record) -> None:
        key = record["input"], record["kind"], record["state"]
        _, total, voiced = self._streams.get(key, (record, 0, 0))
        each_ms = FRAME_MS if record["input"] == "mic" else record["value"] * 1000 // RATE
        voiced += FRAME_MS * sum(score >= self._threshold for score in record.get("scores", ()))
        self._streams[key] = record, total + each_ms * record["count"], voiced

    def _words(self, record: Record) -> tuple[str, str] | None:
        match record:
            case {"kind": "transition"}:
                return record["to"], transition(record)
            case {"kind": "refusal", "reason": reason, "state": state}:
                return "warning", f"{reason} refused by its guard in {state}"
            case {"kind": "gap", "missing": missing}:
                return "break", f"gap: {missing} records never arrived"
            case {"kind": "gap"}:
                return "quiet", "nothing later has arrived"
            case {"kind": "fault", "fault": "reset", "value": cause}:
                return "break", f"restart ({_RESETS.get(cause, cause)})"
            case {"kind": "fault", "fault": fault}:
                return "warning", _FAULTS.get(fault, f"{fault} fault")
            case {"kind": "facts"}:
                return self._new_settings(record)
            case {"kind": "drop", "state": state}:
                return _dropped(_input(record), state)
            case {"kind": "input", "input": name}:
                kind = "quiet" if name in _QUIET else "plain"
                return None if name in _ROUTINE else (kind, _input(record))
        return "break", "a record from newer firmware"

    def _new_settings(self, facts: Record) -> tuple[str, str] | None:
        wake = ", ".join(facts["wake"]) or "nothing"
        text = (
            f"settings: patience {seconds(facts['patience_ms'])}; "
            f"speech threshold {facts['threshold']}; wakes by {wake}"
        )
        if text == self._settings:
            return None
        self._settings, self._threshold = text, facts["threshold"]
        return "quiet", text


def _input(record: Record) -> str:
    name, value = record["input"], record["value"]
    if name == "vision":
        return "face" if value == FACE else "hand"
    if name in ("finished", "seems_finished", *HINTS):
        return f"gateway: sounds finished, so wait only {seconds(value)}"
    if name == "wait":
        return f"gateway: go on unanswered after {seconds(value)}"
    if name == "offline":
        return f"gateway lost, {seconds(value)} after its last message"
    if name == "choice":
        return f"choice {value + 1} touched"
    wordings = _INPUTS.get(name, (name,))
    return wordings[min(value, len(wordings) - 1)]


def _dropped(text: str, state: str) -> tuple[str, str]:
    return "warning", f"{text} (dropped in {state})"


def seconds(ms: int) -> str:
    return f"{ms / 1000:.1f} s" if ms >= 100 else f"{ms} ms"


def when(record: Record) -> str:
    return f"{record['at']:%H:%M:%S.%f}"[:-3] if "at" in record else f"{record['ts'] / 1000:.3f} s"


def transition(record: Record) -> str:
    why = f": {_CAUSES[record['cause']]}" if record.get("cause") else ""
    return f"{record['from']} -> {record['to']} ({record['reason']}{why})"


def difference(found: Difference, other: str) -> list[str]:
    """Return the lines that describe a difference. `other` names what was replayed."""
    recorded, made = found.recorded, found.made
    width = max(len(other), len("recorded")) + 2
    lines = [
        f"Line {found.line}:",
        f"  {'recorded:':{width}}{timed(recorded) if recorded else 'no transition here'}",
        f"  {other + ':':{width}}{timed(made) if made else f'stays in {found.state}'}",
    ]
    then = []
    if found.voice_after_ms is not None:
        then.append(
            f"hears the resident go on {seconds(found.voice_after_ms)} later, "
            "so they are not cut off here"
        )
    if found.then:
        then.append(f"then {timed(found.then)}")
    elif found.heard_for_ms:
        silence = "" if then else ", with no more voice"
        heard_for = seconds(found.heard_for_ms)
        then.append(f"is still listening {heard_for} later{silence}; the trace can say no more")
    return lines + [f"  {'':{width}}{text}" for text in then]


def timed(record: Record) -> str:
    return f"{transition(record)} at {when(record)}, ts {record['ts']}"


def print_trace(records: Iterable[Record], day: date) -> None:
    """Print records in words, with a heading for each day after `day`."""
    console, narrator = Console(soft_wrap=True), Narrator()
    for line in [*narrator.tell(records), *narrator.flush()]:
        if line.record["at"].date() != day:
            day = line.record["at"].date()
            print(f"{day:%A %Y-%m-%d}")
        text = printable(line.text if line.kind in fsm.STATES else f"    {line.text}")
        text = f"-- {line.text} --" if line.kind == "break" else text
        console.print(Text.assemble(f"{when(line.record)}  ", (text, _STYLES[line.kind])))
