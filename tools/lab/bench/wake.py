"""Both stages of waking beside microWakeWord, on real takes and on hours of other talk.

`make bench BENCHES=wake` first trains the two words with `companion wake train`.
"""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from companion.audio.wake.wake_model import SHIPPED, Model
from companion.protocol import RATE
from companion_tools.audio import Samples, read_wav
from companion_tools.device.wake import listening, model_file
from companion_tools.device.wake.training import corpus, signals
from companion_tools.device.wake.training.rooms import room
from companion_tools.device.wake.training.signals import Signal
from companion_tools.device.wake.training.takes import of_phrase
from companion_tools.speech.loading import load_scorer
from lab.bench._corpus import corpus_or_skip

Listener = Callable[[Samples], tuple[int, int]]  # how many candidates, and how many wakes

WORDS = "alexa", "jarvis"
NEAR_MISSES = {
    "Hello Robbie": ["Robbie"],
    "Hello, and another name": ["Robert", "Bobby", "Ruby", "Colin", "Roger"],
}
_IN_ONE_BREATH = ["what day is it?", "I have fallen.", "please.", "are you there?", "it hurts."]


def placed(take: Samples, seed: int, noises: list[Signal]) -> Samples:
    """Return a take after two seconds of room. With `noises`, the room echoes and has one."""
    rng = np.random.default_rng(seed)
    sound = np.pad(take.astype(np.float64), (2 * RATE, RATE))
    if noises:
        far = signals.convolved(sound, room(rng, 0.5))[: len(sound)]
        sound = far * sound.std() / far.std()
        noise = np.resize(signals.any_of(rng, noises), len(sound))
        power = signals.frame_power(sound)
        level = np.sqrt(power[power > power.max() / 100].mean())
        sound += noise / noise.std() * level * signals.gain(-10)
    return np.asarray((sound + rng.normal(0, 4, len(sound))).clip(-32768, 32767), np.int16)


def ours(models: Mapping[str, Model]) -> Listener:
    scorer = load_scorer()

    def listen(samples: Samples) -> tuple[int, int]:
        ways = [way for _, way in listening.verdicts(samples, models, scorer)]
        return len(ways), len(ways) - ways.count(None)

    return listen


def micro_wake_word() -> Listener:
    sys.path.append(str(Path(sys.prefix, "micro-wake-word")))
    import pymicro_wakeword as theirs

    def listen(samples: Samples) -> tuple[int, int]:
        model = theirs.MicroWakeWord.from_builtin(theirs.Model.ALEXA)
        front, wakes, deaf_until = theirs.MicroWakeWordFeatures(), 0, 0
        for at in range(0, len(samples), 160):
            for features in front.process_streaming(samples[at : at + 160].tobytes()):
                if model.process_streaming(features) and at >= deaf_until:
                    wakes, deaf_until = wakes + 1, at + 2 * RATE
        return wakes, wakes

    return listen


def _takes(folder: Path, phrase: str) -> dict[str, list[Samples]]:
    """Return the real takes that did not guide the recipe, or else fresh synthesized ones."""
    if phrase in WORDS:
        paths = sorted((folder / "wake" / phrase).iterdir())[1::2]
        return {phrase: [read_wav(path) for path in paths]}
    if phrase in NEAR_MISSES:
        names, count = NEAR_MISSES[phrase], 50 // len(NEAR_MISSES[phrase])
        endings = ["", "", _IN_ONE_BREATH[0]]
        takes = [take for name in names for take in synthesized(f"Hello {name}", endings, count)]
        return {f"near miss: {phrase}": takes}
    return {
        phrase: synthesized(phrase, [""]),
        f"{phrase}...": synthesized(phrase, _IN_ONE_BREATH),
    }


def synthesized(phrase: str, endings: list[str], count: int = 50) -> list[Samples]:
    rng = np.random.default_rng(1)
    sounds = (of_phrase(rng, phrase, endings[at % len(endings)]) for at in range(count))
    return [(sound * 8000 / np.abs(sound).max()).astype(np.int16) for sound in sounds]


def _recall(listen: Listener, takes: list[Samples], noises: list[Signal]) -> str:
    found = np.array([listen(placed(take, at, noises)) for at, take in enumerate(takes)]) > 0
    candidates, wakes = found.mean(axis=0)
    return f"{wakes:.0%} of {len(takes)} woke it; {candidates:.0%} made a candidate"


def _an_hour(listen: Listener, readers: list[Signal]) -> str:
    hours = sum(map(len, readers)) / RATE / 3600
    found = np.sum([listen((reader * 32768).astype(np.int16)) for reader in readers], axis=0)
    return f"{found[0] / hours:.1f} candidates an hour; {found[1]} false wakes in {hours:.1f} hours"


def main() -> None:
    folder = corpus_or_skip("reading")
    speech = corpus.read(folder)
    shipped = {way: model_file.read(Path(path)) for way, path in SHIPPED.items()}
    trained = {word: model_file.read(Path(sys.prefix, "wake", f"{word}.wake")) for word in WORDS}
    listeners = [(word, [word], ours({"name": model})) for word, model in trained.items()]
    listeners += [("microWakeWord", ["alexa"], micro_wake_word())]
    listeners += [("shipped", [*shipped["name"].phrases, *shipped["cry"].phrases], ours(shipped))]
    for title, phrases, listen in listeners:
        print(title)
        for phrase in [*phrases, *NEAR_MISSES] if title == "shipped" else phrases:
            for words, said in _takes(folder, phrase).items():
                print(f"  {words}, clean: {_recall(listen, said, [])}")
                print(f"  {words}, in a noisy room: {_recall(listen, said, speech.noises)}")
        print(f"  held-out readers: {_an_hour(listen, speech.held_out)}")
        print(f"  other readers:    {_an_hour(listen, speech.readers)}", flush=True)
