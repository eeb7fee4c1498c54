"""Turning a trace into a timeline: stays in a state, and the incidents in each."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from companion.audio.vad.detector import FRAME_MS, THRESHOLD
from companion.turn.core import CUT_OFF_MS
from companion.turn.endpointing import LATE_VOICE_MS
from companion.turn.fsm import IDLE, PROCESSING, SPEAKING
from companion_tools.device.traces.released_inputs import is_online
from companion_tools.device.traces.wording import Narrator
from companion_tools.store.traces import Record

UNKNOWN = "UNKNOWN"  # between two boots, and where records are missing
OFFLINE = "OFFLINE"  # in IDLE, with no link to a gateway
ASLEEP = (IDLE, OFFLINE, UNKNOWN)
TOGETHER = timedelta(minutes=1)  # like events within it are shown as one, with a count


@dataclass
class Incident:
    at: datetime
    kind: str  # drop, refusal, fault or gap
    name: str
    count: int = 1
    voiced: int = 0  # of the microphone frames that were dropped


@dataclass
class Stay:
    state: str
    reason: str  # of the transition into it, if that is in view
    start: datetime
    end: datetime
    events: list[Incident] = field(default_factory=list)
    left_by: str = ""
    after_vad: bool = False  # nothing but the VAD's verdict and the reply lie before it

    @property
    def cut_off(self) -> bool:
        """Return whether the resident had more to say, by the signs that the unit counts."""
        if self.after_vad and self.state == PROCESSING:
            voiced_ms = sum(event.voiced for event in self.events) * FRAME_MS
            return voiced_ms >= LATE_VOICE_MS or self.left_by == "take_back"
        early = self.end - self.start < timedelta(milliseconds=CUT_OFF_MS)
        return self.after_vad and self.left_by == "barge_in" and early

    def note(self, event: Incident) -> None:
        for known in reversed(self.events):
            if event.at - known.at > TOGETHER:
                break
            if (known.kind, known.name) == (event.kind, event.name):
                known.count += event.count
                known.voiced += event.voiced
                return
        self.events.append(event)


def stays(records: list[Record], start: datetime, until: datetime) -> list[Stay]:
    """Return the stays from `start`. `until` is the last moment of which anything is known."""
    start = min([start, *(record["at"] for record in records[:1])])
    found = [Stay(UNKNOWN, "", start, start)]
    # The unit states its threshold each time it enters IDLE.
    threshold = next((r["threshold"] for r in records if r["kind"] == "facts"), THRESHOLD)

    online = True

    def enter(state: str, reason: str, at: datetime) -> None:
        last, state = found[-1], OFFLINE if state == IDLE and not online else state
        last.end, last.left_by = max(at, last.start), reason
        after_vad = reason == "vad_end" or (last.after_vad and state == SPEAKING)
        found.append(Stay(state, reason, last.end, last.end, after_vad=after_vad))

    previous = None
    for record in records:
        kind, at = record["kind"], record["at"]
        if previous and (kind == "gap" or record["boot"] != previous["boot"]):
            enter(UNKNOWN, "", previous["at"])
        if (known := is_online(record)) is not None:
            online = known
            if found[-1].state == (OFFLINE if online else IDLE):
                enter(IDLE, "", at)
        if found[-1].state == UNKNOWN and (state := record.get("from", record.get("state"))):
            booted = record["seq"] == 0
            enter(state, "boot" if booted else "", at if previous or booted else start)
        if kind == "transition":
            enter(record["to"], record["reason"], at)
        elif kind == "facts":
            threshold = record["threshold"]
        elif event := _event(record, threshold):
            found[-1].note(event)
        previous = record
    if previous:
        found[-1].end = max(until if found[-1].state == IDLE else previous["at"], found[-1].start)
    return found


def within(all_stays: list[Stay], start: datetime, end: datetime) -> list[Stay]:
    return [
        replace(
            stay,
            start=max(stay.start, start),
            end=min(stay.end, end),
            events=[event for event in stay.events if start <= event.at <= end],
        )
        for stay in all_stays
        if stay.end >= start and stay.start <= end
    ]


def _event(record: Record, threshold: int) -> Incident | None:
    kind, at = record["kind"], record["at"]
    if kind == "drop" and (record["input"], record["state"]) != ("mic", IDLE):
        voiced = sum(score >= threshold for score in record.get("scores", ()))
        return Incident(at, kind, record["input"], record["count"], voiced)
    if kind == "gap":
        return Incident(at, kind, "", record["missing"])
    if kind == "refusal":
        return Incident(at, kind, record["reason"])
    if kind == "fault":
        return Incident(at, kind, next(Narrator().tell([record])).text)
    return None


class Episode(NamedTuple):
    """A conversation, from leaving IDLE to coming back, or one incident between two."""

    stays: list[Stay]

    @property
    def awake(self) -> bool:
        return self.stays[0].state not in ASLEEP

    @property
    def start(self) -> datetime:
        return self.stays[0].start if self.awake else self.stays[0].events[0].at

    @property
    def end(self) -> datetime:
        return self.stays[-1].end if self.awake else self.start

    @property
    def ended_by(self) -> str:
        """Return what ended it. A stored notice ends by `goodbye`, which nobody said."""
        last = self.stays[-1]
        if last.reason == "notice" and last.left_by == "goodbye":
            return "a failure" if len(self.stays) > 1 else "the end of its notice"
        return last.left_by


def episodes(all_stays: list[Stay]) -> list[Episode]:
    found = []
    for asleep, group in groupby(all_stays, lambda stay: stay.state in ASLEEP):
        if asleep:
            found += [Episode([replace(s, events=[event])]) for s in group for event in s.events]
        else:
            found.append(Episode(list(group)))
    return found
