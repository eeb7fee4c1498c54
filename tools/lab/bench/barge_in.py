"""Barge-in by voice on the `cores3-pdm` profile, with the speaker echoing into the microphone.

The coupling is the echo's level against the resident's, both at the microphone. The reply and the
resident both have the embedded voice.
"""

import functools
import itertools
import multiprocessing
import random
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from companion_tools.audio import Samples
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.voice import synthesize
from companion_tools.speech.stages import ChatMessage, Stages

REPLY = [
    "What a lovely thing to remember, and thank you for telling me about it.",
    "Gardens change so much between the first snowdrops and the last of the apples.",
    "Oh!",
    "Was there a corner that you liked best, perhaps somewhere to sit in the evening sun?",
    "Some people say that roses smell sweetest just after a shower of rain.",
]
INTERRUPTIONS = [
    "Wait a moment.",
    "No, that is not right.",
    "Stop, please.",
    "Can I say something?",
]
RESIDENT_DB = -12  # against the TTS's full level, which leaves room for a louder echo
COUPLINGS_DB = (-20, -15, -10, 10)
SELF_TEST_MS = 600_000
TRIALS = 24
SPEED = 20


class Talkative:
    def __init__(self, speech: dict[str, Samples]) -> None:
        self._speech = speech

    async def transcribe(self, samples: Samples, names: object = ()) -> str:
        return "Tell me about gardens."

    async def stream(
        self, messages: Sequence[ChatMessage], **_: object
    ) -> AsyncGenerator[str, None]:
        yield " ".join(random.sample(REPLY, len(REPLY)))

    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        return self._speech.get(text, self._speech[REPLY[0]])


@contextmanager
def echoing_unit(speech: dict[str, Samples], coupling_db: int) -> Iterator[VirtualUnit]:
    providers = Talkative(speech)
    with open_home(
        LocalGateway(Stages(providers, providers, providers)),
        board="cores3-pdm",
        settings={"patience_ms": 600, "volume": 10},
        parameters={"echo_db": coupling_db + RESIDENT_DB},
        speed=SPEED,
    ) as home:
        home.unit.pause()
        home.unit.wait_online()
        yield home.unit


def begin_reply(unit: VirtualUnit, voice: Samples) -> None:
    while unit.state != "SPEAKING":
        if unit.state == "IDLE":
            unit.tap()
        elif unit.state == "LISTENING":
            unit.play(voice)
            unit.run(800)
        unit.run(10)


def self_interruptions(unit: VirtualUnit, voice: Samples) -> int:
    spoken_ms = 0
    while spoken_ms < SELF_TEST_MS:
        begin_reply(unit, voice)
        began = unit.now
        unit.wait_until(lambda: unit.state != "SPEAKING", 60_000)
        spoken_ms += unit.now - began
        unit.run(300)
    return sum(row["reason"] == "barge_in" for row in unit.report()["transitions"])


def stopping_times(unit: VirtualUnit, voices: list[Samples]) -> list[float]:
    """Return the ms from each voice's onset to silence, or infinity if it was missed."""
    times = []
    for voice in itertools.islice(itertools.cycle(voices), TRIALS):
        begin_reply(unit, voices[0])
        unit.run(random.uniform(1000, 3000))
        unit.play(voice)
        unit.run(100)
        stopped = unit.state != "SPEAKING"
        board = unit.report()["board"]
        times.append(
            board["speaker"][-1]["end"] - board["played"][-1]["start"] if stopped else np.inf
        )
        if not stopped:
            unit.tap()
        unit.run(1000)
    return times


def as_resident(samples: Samples) -> Samples:
    sizes = np.abs(samples.astype(int))
    from_onset = samples[np.flatnonzero(sizes > sizes.max() / 32)[0] :]
    return np.asarray(from_onset * 10 ** (RESIDENT_DB / 20), np.int16)


def row(speech: dict[str, Samples], coupling_db: int) -> str:
    random.seed(1)
    voices = [as_resident(speech[text]) for text in INTERRUPTIONS]
    with echoing_unit(speech, coupling_db) as unit:
        own = self_interruptions(unit, voices[0])
    with echoing_unit(speech, coupling_db) as unit:
        times = np.array(stopping_times(unit, voices))
    counts = f"{(times <= 400).sum():23}, {np.isfinite(times).sum():6}"
    return f"{coupling_db:5} dB  {own:28}  {counts}  {np.median(times):6.0f}"


def main() -> None:
    speech = synthesize(REPLY + INTERRUPTIONS)
    print(f"coupling  self-interruptions in 10 min  of {TRIALS} voices: in 400 ms, at all  median")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        for line in pool.imap(functools.partial(row, speech), COUPLINGS_DB):
            print(line, flush=True)
