"""Whether talk in the room holds a turn open, and whether a resident who trails off is cut short.

Real recordings from COMPANION_CORPUS go through the firmware's VAD and core, with and without
`FarVoice`. The speakers are the held-out ones; `--tuning` takes those that chose the thresholds.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES, THRESHOLD
from companion.protocol import RATE
from companion.turn.core import Core
from companion.turn.endpointing import FarVoice
from companion.turn.fsm import LISTENING
from companion.turn.tracing import Trace
from companion_tools.audio import Samples, read_wav
from companion_tools.device.vad import scores_and_levels
from lab.bench._corpus import corpus_or_skip

SCENES = 45  # a row
PATIENCE_MS = 2000
TALK_DB = (-10, -15, -20, -30)
TRAILING = ((0, 40), (-6, 10), (-10, 4), (-10, 10), (-15, 4), (-15, 10), (-20, 4))  # dB, seconds
_WATCHED_S = 15  # after the call
_RESIDENT_RMS, _ROOM_DB = 2000, -45
_READ_S = 180  # of each reader

Sound = NDArray[np.float64]
Scene = tuple[Samples, float]  # and the second at which the resident has finished


def turn_ends(heard: NDArray[np.int16], far_voices: bool) -> float:
    """Return the second at which the first turn ends, or infinity."""
    core = Core(Trace())
    core.configure(0, PATIENCE_MS, THRESHOLD, ["tap"], False)
    for name in "online", "mic_settled", "tap":
        core.step(name, 0, 1)
    far_voice = FarVoice(core.facts.utterance)
    for frame, (score, level) in enumerate(heard.tolist(), 1):
        far = far_voice.hear(score, level)
        core.step("mic", frame * FRAME_MS, score)
        if far and far_voices:
            core.step("far_voice", frame * FRAME_MS)
        if core.state != LISTENING:
            return frame * FRAME_MS / 1000
    return np.inf


def speech_at(sound: Sound, db: float) -> Sound:
    """Return speech without the pauses at its ends, at `db` against the resident's level."""
    frames = sound[: len(sound) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = frames.var(axis=1)
    active = np.flatnonzero(power > power.max() / 300)  # within 25 dB of the peak
    gain = _RESIDENT_RMS * 10 ** (db / 20) / np.sqrt(power[active].mean())
    return np.asarray(frames[active[0] : active[-1] + 1].ravel() * gain)


def passage(reader: Sound, seconds: float, db: float, luck: np.random.Generator) -> Sound:
    start = luck.integers(len(reader) - int(seconds * RATE))
    return speech_at(reader[start : start + int(seconds * RATE)], db)


def mix(luck: np.random.Generator, seconds: float, *parts: tuple[float, Sound]) -> Samples:
    """Return a quiet room in which each part begins at its own second."""
    room = luck.normal(0, _RESIDENT_RMS * 10 ** (_ROOM_DB / 20), int(seconds * RATE))
    for second, sound in parts:
        stretch = room[int(second * RATE) :][: len(sound)]
        stretch += sound[: len(stretch)]
    return np.clip(room, -32768, 32767).astype(np.int16)


class Scenes:
    """Rooms made of half the speakers: those held out, or those that chose the thresholds."""

    def __init__(self, corpus: Path, held_out: bool) -> None:
        readers = sorted(corpus.glob("reading/libri-[0-9]*.opus"))[held_out::2]
        coughs = sorted(corpus.glob("nonspeech/cough/*.wav"))[held_out::2]
        words = sorted(corpus.glob("words/*.wav"))
        tuning = words[: len(words) // 2]
        speakers = {path.name.split("_")[1] for path in tuning}
        others = [path for path in words if path.name.split("_")[1] not in speakers]
        self.readers = [soundfile.read(path, _READ_S * RATE)[0] for path in readers]
        self.words = [read_wav(path).astype(float) for path in (others if held_out else tuning)]
        self.coughs = [read_wav(path).astype(float) for path in coughs]
        self._luck = np.random.default_rng(0)

    def call(self, number: int, kind: str, talk_db: int) -> Scene:
        luck, count = self._luck, len(self.readers)
        apart = 1 + number // count % (count - 1)  # so that each number has another pair
        resident, talker = self.readers[number % count], self.readers[(number + apart) % count]
        word = self.words[number % len(self.words)]
        call = speech_at(word, 0) if kind == "one word" else passage(resident, 2.5, 0, luck)
        start = 5 if kind == "talk first" else 1
        end = start + len(call) / RATE
        talk = passage(talker, 26, talk_db, luck)
        return mix(luck, end + _WATCHED_S, (start, call), (1, talk)), end

    def trailing(self, number: int, db: int, seconds: int) -> Scene:
        return self._story(number, 0, np.zeros(RATE * 3 // 10), db, seconds)

    def coughing(self, number: int) -> Scene:
        cough = speech_at(self.coughs[number % len(self.coughs)], 5)[:RATE]
        return self._story(number, -10, cough, -10, 10)

    def _story(self, number: int, first_db: int, between: Sound, db: int, seconds: int) -> Scene:
        luck, reader = self._luck, self.readers[number % len(self.readers)]
        parts = passage(reader, 3, first_db, luck), between, passage(reader, seconds, db, luck)
        story = np.concatenate(parts)
        end = 1 + len(story) / RATE
        return mix(luck, end + 3, (1, story)), end


def waits(scenes: list[Scene]) -> NDArray[np.float64]:
    """Return the seconds from the last word to the turn's end, without `FarVoice` and with it."""
    heard = [(scores_and_levels(sound), end) for sound, end in scenes]
    return np.array([[turn_ends(one, far) - end for one, end in heard] for far in (False, True)])


def _ended(row: NDArray[np.float64]) -> str:
    median = np.median(row)
    shown = f"{median:.1f} s" if np.isfinite(median) else f"> {_WATCHED_S} s"
    return f"{(row <= 7).sum():8}{(row <= 10).sum():8}{shown:>8}{(row < 0).sum():5}"


def main() -> None:
    corpus = corpus_or_skip("reading")
    scenes, each = Scenes(corpus, held_out="--tuning" not in sys.argv), range(SCENES)
    print(f"{SCENES} scenes a row; {len(scenes.readers)} readers, {len(scenes.words)} words")
    print(f"{'':20}{'without FarVoice':>29}{'with':>29}")
    print(f"{'ended after the call':20}" + "  in 7 s in 10 s  median  cut" * 2)
    for kind in "talk behind", "talk first", "one word":
        for db in TALK_DB:
            before, after = waits([scenes.call(number, kind, db) for number in each])
            print(f"{kind:12}{db:5} dB{_ended(before)}{_ended(after)}", flush=True)
    print(f"{'cut short':28}{'without':>8}{'with':>6}")
    for db, seconds in TRAILING:
        before, after = waits([scenes.trailing(number, db, seconds) for number in each]) < 0
        print(f"{f'{seconds} s at {db} dB':28}{before.sum():8}{after.sum():6}", flush=True)
    before, after = waits([scenes.coughing(number) for number in each]) < 0
    print(f"{'10 s after a cough of +15 dB':28}{before.sum():8}{after.sum():6}")
