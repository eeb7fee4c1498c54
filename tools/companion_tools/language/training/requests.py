"""Tune it for requests: `python -m companion_tools.language.training.requests CORPUS`."""

import sys
from pathlib import Path

import torch
from safetensors.numpy import save_file

from companion_tools.language.requests import CLASSES, TUNING, judged_part
from companion_tools.language.training.consultations import FAREWELL, rows
from companion_tools.language.training.examples import SENTENCES, Example, circa, read, varied
from companion_tools.language.training.model import Model

WORDINGS = Path(__file__).with_name("requests")


def main() -> None:
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    corpus = Path(sys.argv[1])
    examples = [example for path in sorted(WORDINGS.glob("*.txt")) for example in read(path)]
    examples += read(SENTENCES / "ordinary-answers.txt") + circa(corpus, trained_on=True)
    talk = (judged_part(text) for text in rows(corpus, held_out=False) if not FAREWELL.search(text))
    examples += [Example(text, "none", "") for text in dict.fromkeys(talk) if text]
    model = Model(CLASSES, seed=0)
    model.fit(examples, lambda example, rng: varied(example, (), rng))
    save_file(model.tuning(), TUNING)
    print(f"Wrote {TUNING}, from {len(examples)} sentences.")


if __name__ == "__main__":
    main()
