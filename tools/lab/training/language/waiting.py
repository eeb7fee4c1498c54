"""Train the waiting model: `python -m lab.training.language.waiting CORPUS`.

Few pauses are timed, so it first learns from every word which endings a sentence goes on from.
The timed pauses then say how much that and hesitation count.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from companion_tools.language.en.words import spoken_words
from companion_tools.language.waiting import LEAST_SHARE, SLOTS, WEIGHTS, ending, manner
from lab.training.language.consultations import turns
from lab.training.language.examples import SENTENCES, circa, read, share

FOLDS = 4
LONG_PAUSE_S = 0.5
# Of the patience, over whole turns. At a mean of 0.5, about 1% of turns are cut short.
MEAN_SHARE, SPREAD = 0.59, 0.25


def goes_on(texts: Sequence[str]) -> NDArray[np.float64]:
    """Return a weight for each slot. An ending's sum is its odds of being mid-sentence."""
    slots, labels = [], []
    for tokens in map(str.split, texts):
        words: list[str] = []
        for at, token in enumerate(tokens, 1):
            if more := spoken_words(token):
                words += more
                slots.append(ending(words))
                labels.append(at < len(tokens) and token[-1] not in ".?!")
    rows, columns = np.indices(np.shape(slots))[0].ravel(), np.ravel(slots)
    table = csr_matrix((np.ones(len(rows)), (rows, columns)), (len(slots), SLOTS))
    return np.asarray(LogisticRegression(C=0.5, max_iter=300).fit(table, labels).coef_[0])


def main() -> None:
    corpus = Path(sys.argv[1])
    patients = turns(corpus, "patient", held_out=False)
    spoken = patients + turns(corpus, "doctor", held_out=False)
    written = [e.text for e in circa(corpus, trained_on=True)]
    written += [e.text for path in sorted(SENTENCES.glob("ordinary*.txt")) for e in read(path)]

    features, gaps = [], []
    for fold in range(FOLDS):  # so that the odds are those of words that were not trained on
        odds = goes_on(written + [t.text for t in spoken if share(f"{t.visit}.", FOLDS) != fold])
        for turn in (t for t in patients if share(f"{t.visit}.", FOLDS) == fold):
            for text, gap in [*turn.pauses, (turn.text, np.nan)]:
                if words := spoken_words(text):
                    features.append([odds[ending(words)].sum(), *manner(text)])
                    gaps.append(gap)
    weights = LogisticRegression().fit(features, np.greater(gaps, LONG_PAUSE_S)).coef_[0]
    at_ends = np.array(features)[np.isnan(gaps)] @ weights
    scale = SPREAD / at_ends.std()
    biases = np.linspace(-2, 2, 4001)
    means = np.clip(scale * at_ends + biases[:, None], LEAST_SHARE, 1).mean(axis=1)
    tensors = {
        "ending": scale * weights[0] * goes_on(written + [turn.text for turn in spoken]),
        "manner": scale * weights[1:],
        "bias": biases[[np.abs(means - MEAN_SHARE).argmin()]],
    }
    save_file({name: tensor.astype(np.float16) for name, tensor in tensors.items()}, WEIGHTS)
    print(f"Wrote {WEIGHTS}, from {len(patients)} timed turns.")


if __name__ == "__main__":
    main()
