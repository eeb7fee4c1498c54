"""How many requests are recognised, beside how much other talk is taken for one; and deeds.

The held-out wordings are model-written and model-labelled. The talk comes from COMPANION_CORPUS.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from companion_tools.language.english import assent
from companion_tools.language.requests import REQUESTS
from companion_tools.language.training.consultations import FAREWELL, rows
from companion_tools.language.training.examples import HELD_OUT, circa, read, talk_rows
from companion_tools.language.understanding import understand


def _report(name: str, texts: Sequence[str], wanted: Sequence[str]) -> None:
    count = sum(understand(text, companion="Robin").intent in wanted for text in texts)
    print(f"{name:44}{count:5} of {len(texts):<5}{count / len(texts):7.1%}")


def main() -> None:
    corpus = Path(os.environ["COMPANION_CORPUS"])
    wordings = {p.stem: [e.text for e in read(p)] for p in (HELD_OUT / "requests").glob("*.txt")}
    talk = rows(corpus, held_out=True)
    print("Recognised as what they are")
    for name in REQUESTS:
        _report(f"  {name}", wordings[name], [name])
    _report("  real rows with a farewell in them", list(filter(FAREWELL.search, talk)), ["goodbye"])
    print("Taken for a request")
    _report("  written to sound like one", wordings["none"], REQUESTS)
    _report("  Circa", [answer.text for answer in circa(corpus, trained_on=False)], REQUESTS)
    _report(
        "  consultations, but for those rows", [t for t in talk if not FAREWELL.search(t)], REQUESTS
    )
    print("Circa's answers that count as a deed done, with the question as the criteria")
    for label in "Yes", "No":
        answers = [row for row in talk_rows(corpus, "circa") if row["label"] == label]
        count = sum(assent.of_deed(row["text"], row["question"]) == "yes" for row in answers)
        print(f"  {label:42}{count:5} of {len(answers):<5}{count / len(answers):7.1%}")


if __name__ == "__main__":
    main()
