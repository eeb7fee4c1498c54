"""How often the judge is right on model-labelled cases. COMPANION_JUDGE_URL selects an LLM."""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

from companion_tools.plans.judge import Judge, choose_judge
from companion_tools.plans.steps import Step
from companion_tools.speech.loading import load_judge
from companion_tools.speech.stages import ChatMessage
from companion_tools.typed_files import Typed, read_yaml

CASES = Path(__file__).with_name("judge_cases")


class _Group(Typed):
    success: str
    question: str
    done: list[str]
    not_done: list[str]


class _Cases(Typed):
    groups: list[_Group]


class Result(NamedTuple):
    answer: str
    label: bool
    judged: bool
    seconds: float


async def judge_cases(judge: Judge, name: str) -> list[Result]:
    results = []
    for group in read_yaml(CASES / f"{name}.yaml", _Cases).groups:
        step = Step(id="case", instructions=group.question, success=group.success)
        for answer in group.done + group.not_done:
            conversation: list[ChatMessage] = [
                {"role": "assistant", "content": group.question},
                {"role": "user", "content": answer},
            ]
            started = time.perf_counter()
            judged = await judge.decide(step, conversation) == "done"
            seconds = time.perf_counter() - started
            results.append(Result(answer, answer in group.done, judged, seconds))
    return results


async def main() -> None:
    judge = choose_judge(load_judge())
    print(f"{'cases':10}{'right':>16}{'false done':>16}{'missed done':>16}{'median':>10}")
    for name in ("tuning", "held_out"):
        results = await judge_cases(judge, name)
        shares = (
            [result.judged == result.label for result in results],
            [result.judged for result in results if not result.label],
            [not result.judged for result in results if result.label],
        )
        cells = [f"{sum(share)}/{len(share)} {statistics.mean(share):.1%}" for share in shares]
        median_ms = statistics.median(result.seconds for result in results) * 1000
        print(f"{name:10}" + "".join(f"{cell:>16}" for cell in cells) + f"{median_ms:7.1f} ms")
