"""How spoken answers are recorded as choices.

The cases are model-written and model-labelled. Circa's answers and the recordings come from
COMPANION_CORPUS. No rule was fitted to Circa, or to the half of the speakers that is used here.
"""

import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from companion.protocol import RATE
from companion_tools.audio import Samples, from_mulaw, read_wav, to_mulaw
from companion_tools.language.en import choices
from companion_tools.language.en.plan_wording import UNCLEAR
from companion_tools.language.understanding import Understanding
from companion_tools.plans.files import load_plan, shipped_plans
from companion_tools.speech import expected
from companion_tools.speech.loading import load_whisper
from lab.bench._corpus import corpus_or_skip
from lab.bench.wake import placed
from lab.training.language.examples import talk_rows

CASES = Path(__file__).with_name("answer_cases")
YES_NO = ["Yes", "No"]

Result = tuple[str, list[str]]  # what was recorded, and the labels that would be right


def results(name: str) -> list[Result]:
    steps = {s.record.topic: s for s in load_plan(shipped_plans()["morning"]).steps if s.record}
    found = []
    for line in (CASES / f"{name}.tsv").read_text("utf-8").splitlines()[1:]:
        topic, labels, text = line.split("\t")
        step = steps[topic]
        choice = choices.meant(text, step.display.choices, step.question)
        found.append((choice or UNCLEAR, labels.split("/")))
    return found


def _report(name: str, found: Iterable[Result]) -> None:
    counts = Counter(
        "right" if choice in labels else "unclear" if choice == UNCLEAR else "wrong"
        for choice, labels in found
    )
    print(f"{name:34}" + "".join(f"{counts[kind]:9}" for kind in ("right", "unclear", "wrong")))


async def _spoken(corpus: Path) -> None:
    """Print what is made of real takes, by the transcript alone and with the answers scored."""
    asr = load_whisper()
    noises = [read_wav(path) / 32768 for path in sorted((corpus / "noise").glob("*.wav"))]

    async def report(name: str, takes: list[tuple[Samples, str]], noisy: bool) -> None:
        found: dict[str, list[Result]] = {"transcript": [], "scored": [], "about help": []}
        for seed, (take, label) in enumerate(takes):
            sound = placed(take, seed, noises * noisy)[3 * RATE // 2 : -RATE // 2]
            sound = from_mulaw(to_mulaw(sound))
            heard = Understanding(await asr.transcribe(sound))
            for way, results in found.items():
                text, about_help = heard.text, way == "about help"
                if way != "transcript":
                    text = await expected.likeliest(asr, sound, heard, YES_NO, about_help) or text
                results.append((choices.meant(text, YES_NO, "") or UNCLEAR, [label]))
        for way, results in found.items():
            _report(f"{name}, {'room' if noisy else 'clean'}, {way}", results)

    every = sorted((corpus / "words").glob("*.wav"))
    paths = [p for p in every if zlib.crc32(p.name.split("_")[1].encode()) % 2]  # held-out speakers
    words = [(read_wav(p), p.name.split("_")[0].rpartition("-")[2].capitalize()) for p in paths]
    cries = [read_wav(path) for path in sorted((corpus / "distress").glob("*/*"))]
    for noisy in False, True:
        await report("yes and no", [one for one in words if one[1] in YES_NO], noisy)
        others = [(take, UNCLEAR) for take, word in words if word not in YES_NO]
        await report("other words", others, noisy)
    await report("1.4 s of a cry", [(cry[: RATE * 7 // 5], UNCLEAR) for cry in cries], False)


async def main() -> None:
    print(f"{'':34}{'right':>9}{'unclear':>9}{'wrong':>9}")
    for name in "tuning", "held_out":
        _report(name, found := results(name))
        _report("  that are plainly Poorly", (one for one in found if one[1] == ["Poorly"]))
        false = sum(choice == "Poorly" and choice not in labels for choice, labels in found)
        again = sum(choice == UNCLEAR for choice, _ in found)
        print(f"  others recorded as Poorly: {false}; asked again in all: {again}")
    corpus = corpus_or_skip("talk")
    indirect = [
        (choices.meant(row["text"], YES_NO, row["question"]) or UNCLEAR, [row["label"]])
        for row in talk_rows(corpus, "circa")
        if row["label"] in YES_NO
    ]
    _report("Circa's indirect yeses and noes", indirect)
    await _spoken(corpus)
