"""Tune the classifier on sentences/, and on most of Circa if COMPANION_CORPUS is set."""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file

from companion_tools.language.classifier import spoken_words
from companion_tools.language.concern import CLASSES, TUNING
from companion_tools.language.training.examples import (
    SENTENCES,
    Example,
    circa,
    read,
    share,
    varied,
)
from companion_tools.language.training.model import Model

FOLDS = 4
THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def fitted(examples: list[Example], seed: int) -> Model:
    model = Model(CLASSES, seed)
    small_talk = [e.text for e in examples if e.label in ("ordinary", "circa")]
    model.fit(examples, lambda example, rng: varied(example, small_talk, rng))
    return model


def validate(examples: list[Example], fold: int, seed: int) -> None:
    """Print the share of each label that passes each threshold, in topics not trained on."""
    held = [e for e in examples if share(e.topic, FOLDS) == fold]
    model = fitted([e for e in examples if share(e.topic, FOLDS) != fold], seed)
    none, _, suicide = model.chances([" ".join(spoken_words(e.text)) for e in held]).T
    for name, chances in ("trouble", 1 - none), ("suicide", suicide):
        print(f"{name:16}", *(f"{threshold:6}" for threshold in THRESHOLDS))
        for label in sorted({e.label for e in held}):
            own = chances[[e.label == label for e in held]]
            print(f"{label:10} {len(own):5}", *(f"{np.mean(own >= t):6.1%}" for t in THRESHOLDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--validate", type=int, choices=range(FOLDS), help="hold out this fold, and save nothing"
    )
    options = parser.parse_args()
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    examples = [example for path in sorted(SENTENCES.glob("*.txt")) for example in read(path)]
    if corpus := os.environ.get("COMPANION_CORPUS"):
        examples += circa(Path(corpus), trained_on=True)
    if options.validate is not None:
        validate(examples, options.validate, options.seed)
        return
    save_file(fitted(examples, options.seed).tuning(), TUNING)
    print(f"Wrote {TUNING}, from {len(examples)} sentences.")


if __name__ == "__main__":
    main()
