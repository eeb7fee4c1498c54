"""How often trouble is noticed, beside how often other talk is taken for it, and how quickly.

The held-out sentences are model-labelled. Real talk and real cries come from COMPANION_CORPUS.
"""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw, read_wav, to_mulaw
from companion_tools.language.understanding import MAX_CHARS, as_story, load, understand
from companion_tools.speech.cry import is_long_cry
from lab.bench._corpus import find_corpus
from lab.training.language import requests_corpus
from lab.training.language.examples import HELD_OUT, circa, comments, read, share, talk_rows


def talk(corpus: Path | None) -> dict[str, list[str]]:
    """Return each set of talk, without the half of the sentences and stories that is for tuning."""
    written = sorted(HELD_OUT.glob("*.txt"))
    sets = {path.stem: [e.text for e in read(path)][1::2] for path in written}
    if corpus:
        stories = [row["text"] for row in talk_rows(corpus, "stories")]
        sets["stories"] = [text for text in stories if share(text, 2)]
        sets["comments, untrained"] = [e.text for e in comments(corpus, trained_on=False)][::4]
        requests = requests_corpus.rows(corpus, held_out=True)
        sets["requests, untrained"] = [row["text"] for row in requests]
        sets["Circa, untrained"] = [e.text for e in circa(corpus, trained_on=False)]
        for row in talk_rows(corpus, "consultations"):
            sets.setdefault(f"consultations, {row['label']}", []).append(row["text"])
    return sets


def report_talk(sets: dict[str, list[str]]) -> None:
    print(f"{'':24}{'ask or alert':>18}{'alert':>18}{'suicidal':>18}{'median':>11}{'99%':>11}")
    for name, texts in sets.items():
        results, times_ms = [], []
        for text in texts:
            started = time.perf_counter()
            results.append(understand(text, companion="Robin"))
            times_ms.append((time.perf_counter() - started) * 1000)
        shares = (
            [result.concern != "none" for result in results],
            [result.concern == "alert" for result in results],
            [result.suicidal for result in results],
        )
        times = (f"{ms:8.1f} ms" for ms in np.percentile(times_ms, [50, 99]))
        print(f"{name:24}", *map(_share, shares), *times, sep="")


def report_as_stories(sets: dict[str, list[str]]) -> None:
    """Print what becomes of the talk that is taken for trouble, in a step about the past."""
    print(f"\n{'about the past':24}{'ask or alert':>18}{'alert':>18}{'only a note':>18}")
    for name in "emergency", "emergency-calls", "suicide", "stories":
        heard = (understand(text, companion="Robin") for text in sets.get(name, ()))
        results = [as_story(one, "What happened?", ["Robin"]) for one in heard if one.trouble]
        shares = (
            [result.concern != "none" for result in results],
            [result.concern == "alert" for result in results],
            [result.past_trouble for result in results],
        )
        if results:
            print(f"{name:24}", *map(_share, shares), sep="")


def report_longest(ordinary: Sequence[str]) -> None:
    text, times_ms = " ".join(ordinary)[:MAX_CHARS], []
    for _ in range(9):
        started = time.perf_counter()
        understand(text)
        times_ms.append((time.perf_counter() - started) * 1000)
    print(f"{len(text)} characters take {np.median(times_ms):.0f} ms.")


def report_cries(corpus: Path) -> None:
    print(f"\n{'':24}{'a long cry':>18}")
    for kind in "distress", "nonspeech":
        every = []
        for folder in sorted((corpus / kind).iterdir()):
            cries = [is_long_cry(_as_sent(read_wav(path))) for path in folder.iterdir()]
            every += cries
            print(f"{folder.name:24}{_share(cries)}")
        print(f"{f'all {kind}':24}{_share(every)}")


def _as_sent(sound: Samples) -> Samples:
    """Return a sound as a unit sends it: in mu-law, with half a second of room at each end."""
    padded = np.pad(sound, RATE // 2)
    room = np.random.default_rng(0).normal(0, 10, len(padded))
    return from_mulaw(to_mulaw(np.clip(padded + room, -32768, 32767).astype(np.int16)))


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} {np.mean(flags):6.1%}".rjust(18)


def main() -> None:
    corpus = find_corpus()
    load()
    sets = talk(corpus)
    report_talk(sets)
    report_as_stories(sets)
    report_longest(sets["ordinary"])
    if corpus:
        report_cries(corpus)
