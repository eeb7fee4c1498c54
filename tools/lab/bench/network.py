"""Turns over a poor line, through the firmware and the gateway, in real time.

A turn is finished if all of the utterance was transcribed, it was stored as one turn, and all of
the reply was played, once. A break is a silence inside one of the reply's two sentences.
"""

import itertools
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.voice import synthesize
from lab.bench._fixed_delay import PROVIDERS, STAGES

SENTENCE_MS = 4000
UTTERANCES_S = (2, 4, 8, 12, 20, 30)
ROUND_TRIP_MS = 40  # where a row does not say
# When the line fails: so long after the unit enters that state. The utterance lasts 4 s.
MOMENTS = (
    ("LISTENING", 0),
    ("LISTENING", 2000),
    ("LISTENING", 4300),
    ("PROCESSING", 0),
    ("SPEAKING", 0),
    ("SPEAKING", 2000),
)
_AT_ONCE = 3
_WORDS = "The roses in the garden have come out and the postman stopped to look at them"


class Trial(NamedTuple):
    speech_s: int = 4
    round_trip_ms: int = ROUND_TRIP_MS
    kbit_s: int | None = None
    fault: str = ""  # `internet` stalls the connection, and `network` switches the router off
    fault_ms: int = 0
    moment: tuple[str, int] = MOMENTS[0]


class Outcome(NamedTuple):
    finished: bool
    breaks: int
    wait_ms: int  # from the end of the utterance to the first sound


def _faults(fault: str, *lengths_s: int) -> list[Trial]:
    pairs = itertools.product(lengths_s, MOMENTS)
    return [Trial(fault=fault, fault_ms=1000 * seconds, moment=at) for seconds, at in pairs]


ROWS = {
    "a good line": [Trial(seconds) for seconds in UTTERANCES_S],
    "a round trip of 400 ms": [Trial(seconds, round_trip_ms=400) for seconds in UTTERANCES_S],
    "100 kbit/s": [Trial(seconds, kbit_s=100) for seconds in UTTERANCES_S],
    "a stall of 4, 7 or 10 s": _faults("internet", 4, 7, 10),
    "the router off for 4 or 10 s": _faults("network", 4, 10),
}


def _cut_the_network(unit: VirtualUnit, trial: Trial) -> None:
    switch, (state, after_ms) = getattr(unit, trial.fault), trial.moment
    entered: list[int] = []

    def follow(_: object) -> None:
        if unit.state == state and not entered:
            entered.append(unit.now)
        if entered:
            switch(not 0 <= unit.now - entered[0] - after_ms < trial.fault_ms)

    unit.follow(follow)


def attempt(trial: Trial, words: Samples) -> Outcome:
    PROVIDERS.sentence_s, PROVIDERS.longest_heard = SENTENCE_MS / 1000, 0
    speech = np.resize(words, trial.speech_s * RATE)
    line = {"round_trip_ms": trial.round_trip_ms, "line_kbit_s": trial.kbit_s}
    gateway = LocalGateway(STAGES)
    with open_home(gateway, parameters=line) as home:
        unit = home.unit
        unit.wait_online()
        if trial.fault:
            _cut_the_network(unit, trial)
        unit.tap()
        unit.wait_for("LISTENING")
        unit.play(speech)
        unit.wait_for("SPEAKING", 90_000)
        unit.wait_until(lambda: unit.state != "SPEAKING", 90_000)
        report = unit.report()
    spans = report["board"]["speaker"]
    played = list(itertools.accumulate(span["end"] - span["start"] for span in spans))
    reasons = [row["reason"] for row in report["transitions"]]
    finished = (
        reasons[:4] == ["tap", "vad_end", "tts_start", "tts_end"]
        and abs(played[-1] - 2 * SENTENCE_MS) < 20
        and PROVIDERS.longest_heard >= len(speech)
        and len(gateway.turns()) == 1
    )
    breaks = sum(abs(ms - SENTENCE_MS) >= 20 for ms in played[:-1])
    return Outcome(finished, breaks, spans[0]["start"] - report["board"]["played"][0]["end"])


def main() -> None:
    words = synthesize([_WORDS])[_WORDS][: 3 * RATE]
    print("line                          finished  with a break  most breaks  wait, median / most")
    with ProcessPoolExecutor(_AT_ONCE) as pool:
        for name, trials in ROWS.items():
            outcomes = pool.map(attempt, trials, itertools.repeat(words))
            finished = [outcome for outcome in outcomes if outcome.finished]
            breaks = [outcome.breaks for outcome in finished]
            waits = [outcome.wait_ms / 1000 for outcome in finished] or [float("nan")]
            counts = f"{len(finished):2} of {len(trials):2}  {sum(map(bool, breaks)):12}"
            wait = f"{statistics.median(waits):.1f} / {max(waits):.1f} s"
            print(f"{name:28}  {counts}  {max(breaks, default=0):11}  {wait:>19}", flush=True)
