"""How spoken answers are recorded as choices.

The cases are model-written and model-labelled. Circa's answers come from COMPANION_CORPUS.
"""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from companion_tools.language.english import choices
from companion_tools.language.training.examples import talk_rows
from companion_tools.plans.format import UNCLEAR, load_plan, shipped_plans

CASES = Path(__file__).with_name("answer_cases")

Result = tuple[str, list[str]]  # what was recorded, and the labels that would be right


def results(name: str) -> list[Result]:
    steps = {s.record.topic: s for s in load_plan(shipped_plans()["morning"]).steps if s.record}
    found = []
    for line in (CASES / f"{name}.tsv").read_text("utf-8").splitlines()[1:]:
        topic, labels, text = line.split("\t")
        step = steps[topic]
        choice = choices.meant(text, step.display.choices, step.fixed_question or "")
        found.append((choice or UNCLEAR, labels.split("/")))
    return found


def _report(name: str, found: Iterable[Result]) -> None:
    counts = Counter(
        "right" if choice in labels else "unclear" if choice == UNCLEAR else "wrong"
        for choice, labels in found
    )
    print(f"{name:34}" + "".join(f"{counts[kind]:9}" for kind in ("right", "unclear", "wrong")))


def main() -> None:
    print(f"{'':34}{'right':>9}{'unclear':>9}{'wrong':>9}")
    for name in "tuning", "held_out":
        _report(name, found := results(name))
        _report("  that are plainly Poorly", (one for one in found if one[1] == ["Poorly"]))
        false = sum(choice == "Poorly" and choice not in labels for choice, labels in found)
        print(f"  others recorded as Poorly: {false}")
    rows = talk_rows(Path(os.environ["COMPANION_CORPUS"]), "circa")
    _report(
        "Circa's indirect yeses and noes",
        (
            (choices.meant(row["text"], ["Yes", "No"], row["question"]) or UNCLEAR, [row["label"]])
            for row in rows
            if row["label"] in ("Yes", "No")
        ),
    )


if __name__ == "__main__":
    main()
