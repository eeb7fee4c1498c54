"""Companion beside Pipecat: the same recordings, in real time, against the same providers.

`python -m lab.bench peers tuning` uses the clips that may be tuned on, which a plain run leaves
out. Further words narrow a run to one system, or to one set of delays.
"""

import asyncio
import multiprocessing
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain

import numpy as np

from lab.bench._corpus import corpus_or_skip
from lab.bench.peers import clips, ours, theirs
from lab.bench.peers.clips import TAKES, Clip, Replies
from lab.bench.peers.providers import DELAYS

SYSTEMS = {"Companion": ours.replies, "Pipecat": theirs.replies}


def _waits(replies: Sequence[Replies]) -> list[float]:
    """Return the median and the p95 of the turns that were answered and not cut."""
    waits = [one[0] for one in replies if one and one[0] > 0]
    return list(np.percentile(waits or [np.nan], [50, 95]))


def _report(delays: str, played: Sequence[Clip], replies: dict[str, list[Replies]]) -> None:
    print(f"\n{delays}: median / p95 in ms from the last syllable, turns cut, turns unanswered")
    for row in dict.fromkeys(clip.row for clip in played):
        places = [at for at, clip in enumerate(played) if clip.row == row]
        line, waits = f"{row:28}{len(places):3}", []
        for system, every in replies.items():
            some = [every[at] for at in places]
            waits.append(_waits(some))
            cut = sum(min(one, default=1) <= 0 for one in some)
            line += (
                f"   {system} {waits[-1][0]:5.0f} / {waits[-1][1]:5.0f} {cut:2} {some.count([]):2}"
            )
        if len(waits) == 2:
            line += "   times as quick: {:.2f} / {:.2f}".format(*np.divide(waits[1], waits[0]))
        print(line)


def main() -> None:
    played = asyncio.run(clips.load(corpus_or_skip("utterances"), tuning="tuning" in sys.argv))
    systems = [name for name in SYSTEMS if name in sys.argv] or list(SYSTEMS)
    delays = [name for name in DELAYS if name in sys.argv] or list(DELAYS)
    kinds = [[clip for clip in played if (clip.row in TAKES) == word] for word in (True, False)]
    # All at once, so that each system has the same machine.
    with ProcessPoolExecutor(8, multiprocessing.get_context("spawn")) as pool:
        runs = {
            (system, name): pool.map(SYSTEMS[system], kinds, [name] * 2)
            for system in systems
            for name in delays
        }
        for name in delays:
            _report(name, played, {one: list(chain(*runs[one, name])) for one in systems})
