"""How long a resident waits for a reply, through the firmware and the gateway, in real time.

A reply is ready once its first sentence is voiced, and the other two clocks end when the virtual
speaker first sounds. "In sequence" switches drafts and hints off, so that ASR, LLM and TTS run
after the commit.
"""

import itertools

import numpy as np
from sqlalchemy import select

from companion.turn.core import CUT_OFF_MS
from companion_tools.audio import Samples
from companion_tools.gateway.limits import Limits
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.voice import synthesize
from companion_tools.speech.loading import load_stages
from companion_tools.speech.stages import Stages
from companion_tools.store.models import TurnRow
from lab.bench._fixed_delay import PROVIDERS, STAGES
from lab.bench.speech import ANSWERS

TURNS = 10
ROWS = (  # providers, patience, round trip, reply
    ("150 ms", 2000, 0, "drafted"),
    ("150 ms", 2000, 150, "drafted"),
    ("150 ms", 2000, 0, "in sequence"),
    ("150 ms", 300, 0, "drafted"),
    ("embedded", 2000, 0, "drafted"),
)


def to_last_syllable(samples: Samples) -> Samples:
    """Cut where the sound last comes within 30 dB of its peak."""
    sizes = np.abs(samples.astype(int))
    return samples[: np.flatnonzero(sizes > sizes.max() / 32)[-1]]


def waits(
    stages: Stages,
    answers: dict[str, Samples],
    patience_ms: int,
    round_trip_ms: int,
    limits: Limits,
) -> tuple[np.ndarray, ...]:
    """Return each turn's ms from commit to sound, and from last syllable to ready and to sound."""
    gateway, network = LocalGateway(stages, limits=limits), {"round_trip_ms": round_trip_ms}
    with open_home(gateway, settings={"patience_ms": patience_ms}, parameters=network) as home:
        unit = home.unit
        unit.wait_online()
        for text, answer in itertools.islice(itertools.cycle(answers.items()), TURNS):
            PROVIDERS.heard = text
            unit.tap()
            unit.wait_for("LISTENING")
            unit.run(200)
            unit.play(answer)
            unit.wait_for("SPEAKING")
            unit.run(CUT_OFF_MS + 100)  # an earlier tap would teach the gateway more patience
        report = unit.report()
        gateway.turns()  # which waits until they are stored
        with gateway.store.read() as db:
            timings = db.scalars(select(TurnRow.timings).order_by(TurnRow.at)).all()
    commits = [row["ts"] for row in report["transitions"] if row["reason"] == "vad_end"]
    syllables = [span["end"] for span in report["board"]["played"]]
    sounds = [span["start"] for span in report["board"]["speaker"]]
    if len(commits) != TURNS or any(c < s for c, s in zip(commits, syllables, strict=True)):
        raise RuntimeError("an answer was cut off, so the waits mean nothing")
    first = [next(start for start in sounds if start > commit) for commit in commits]
    ready = np.add(commits, [spans["tts"][1] for spans in timings])
    return np.subtract(first, commits), ready - syllables, np.subtract(first, syllables)


def main() -> None:
    answers = {text: to_last_syllable(sound) for text, sound in synthesize(ANSWERS).items()}
    print(f"median / p95 of {TURNS} turns, in ms")
    print(
        "providers  patience  round trip  reply        from commit        ready  from last syllable"
    )
    for name, patience_ms, round_trip_ms, how in ROWS:
        stages = load_stages() if name == "embedded" else STAGES
        limits = Limits() if how == "drafted" else Limits(drafts=0)
        clocks = [
            "{:.0f} / {:.0f}".format(*np.percentile(clock, [50, 95]))
            for clock in waits(stages, answers, patience_ms, round_trip_ms, limits)
        ]
        setting = f"{name:9}  {patience_ms:8}  {round_trip_ms:10}  {how:11}"
        print(f"{setting}  {clocks[0]:>11}  {clocks[1]:>11}  {clocks[2]:>18}", flush=True)
