"""Tune the classifier of concerns: `python -m lab.training.language.concern CORPUS`."""

import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.numpy import save_file

from companion_tools.language.classifier import Tensors, tuned
from companion_tools.language.concern import CLASSES, TUNING, WINDOW_WORDS
from companion_tools.language.en.words import any_of, plain, spoken_words
from lab.training.language import requests_corpus
from lab.training.language.examples import (
    SENTENCES,
    Example,
    circa,
    comments,
    read,
    talk_rows,
    varied,
)
from lab.training.language.model import Model, averaged
from lab.training.language.requests import WORDINGS

RUNS = 2  # one alone is erratic about sentences near the threshold
SMALL_TALK = ("ordinary", "lookalike", "circa", "comment")  # which is pasted around sentences
HARD_COMMENTS, OTHER_COMMENTS = 3500, 2000
WRITTEN_REQUESTS, DOCTORS_TURNS = 1200, 400
# Comments have no labels, and some are real trouble. The model must not learn to ignore those.
_SELF = any_of(r"i|im|ive|id|ill|me|my|myself")
_MAY_BE_TROUBLE = any_of(
    r"die|dying|dead|death|alive|exist\w*|kill|end|(?:my|this|of) life|to live|any ?more|give up",
    r"hopeless|worthless|depress\w+|burden|numb|breathe|faint|bleeding|pills|overdos\w+",
)
_ALARMING = any_of(r"suicid\w+|ambulance|emergency|911|999")


def ordinary_comments(corpus: Path, rng: random.Random) -> list[Example]:
    """Return the comments that alarm the present tuning most, and others at random."""

    def is_harmless(words: str) -> bool:
        own_trouble = _SELF.search(words) and _MAY_BE_TROUBLE.search(words)
        return not (own_trouble or _ALARMING.search(words))

    pool = [one for one in comments(corpus, trained_on=True) if is_harmless(plain(one.text))]
    calm = tuned(TUNING).chances([" ".join(spoken_words(one.text)) for one in pool])[:, 0]
    ranked = [pool[at] for at in np.argsort(calm)]
    return ranked[:HARD_COMMENTS] + rng.sample(ranked[HARD_COMMENTS:], OTHER_COMMENTS)


def gathered(corpus: Path, rng: random.Random) -> list[Example]:
    examples = [example for path in sorted(SENTENCES.glob("*.txt")) for example in read(path)]
    written = [e for path in sorted(WORDINGS.glob("*.txt")) for e in read(path)]
    requests = rng.sample([e for e in written if e.label != "none"], WRITTEN_REQUESTS)
    requests += [Example(r["text"], "", "") for r in requests_corpus.rows(corpus, held_out=False)]
    doctors = [
        row["text"] for row in talk_rows(corpus, "consultations") if row["label"] == "doctor"
    ]
    spoken = [text for text in doctors if 0 < len(spoken_words(text)) <= WINDOW_WORDS]
    calm = [Example(text, "", "") for text in spoken if not _ALARMING.search(plain(text))]
    examples += rng.sample(calm, DOCTORS_TURNS)
    return examples + requests + circa(corpus, trained_on=True) + ordinary_comments(corpus, rng)


def trained(corpus: Path, seed: int) -> Tensors:
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    examples = gathered(corpus, random.Random(seed))
    small_talk = [e.text for e in examples if e.label in SMALL_TALK]
    model = Model(CLASSES, seed)
    model.fit(examples, lambda example, rng: varied(example, small_talk, rng))
    return model.tuning()


def main(corpus: Path) -> None:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        tunings = list(pool.map(partial(trained, corpus), range(RUNS)))
    save_file(averaged(tunings), TUNING)
    print(f"Wrote {TUNING}.")


if __name__ == "__main__":
    typer.run(main)
