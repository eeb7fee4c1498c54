"""Tune the classifier of requests: `python -m lab.training.language.requests CORPUS`.

In a wording, `{a|b}` is either, and `<name>` is any line under `# name` in requests_slots.txt.
"""

import random
import re
import sys
from pathlib import Path

import torch
from safetensors.numpy import save_file

from companion_tools.language.en.words import any_of
from companion_tools.language.requests import CLASSES, TUNING, judged_part
from lab.training.language import requests_corpus
from lab.training.language.consultations import FAREWELL, rows
from lab.training.language.examples import SENTENCES, Example, circa, comments, read, varied
from lab.training.language.model import Model

WORDINGS = Path(__file__).with_name("requests")
SLOTS = read(Path(__file__).with_name("requests_slots.txt"))
COPIES = 15  # of a wording with alternatives, which are drawn afresh in each epoch
COMMENTS = 900  # with a word that requests have, and twice as many short ones
_REQUEST_WORD = any_of(
    r"loud\w*|quiet\w*|slow\w*|fast\w*|volume|hear|again|repeat|remind\w*|alarm|timer|cancel\w*"
    r"|change|call|tell|text|message|stop|pause|minutes|tomorrow|weather|pills|name|what|when"
)
# Talk with these words may really ask to hear something again.
_MISHEARD = re.compile(r"(?i)pardon|(?:n't|not) (?:\w+ )?(?:hear|catch)|repeat|say (?:\w+ )?again")


def drawn(wording: str, rng: random.Random) -> str:
    """Return one of the sentences that a wording stands for."""

    def choose(found: re.Match[str]) -> str:
        slot = [line.text for line in SLOTS if line.topic.endswith(f":{found[2]}")]
        return drawn(rng.choice(slot or found[1].split("|")), rng)

    return re.sub(r"\{(.*?)\}|<(\w+)>", choose, wording)


def ordinary_talk(corpus: Path) -> list[Example]:
    """Return real talk that asks for nothing. A quarter of each source is held out."""
    remarks = [one.text for one in comments(corpus, trained_on=True)]
    near = [text for text in remarks if _REQUEST_WORD.search(text.lower())]
    short = [text for text in remarks if len(text.split()) < 10]
    talk = rows(corpus, held_out=False) + near[:COMMENTS] + short[-2 * COMMENTS :]
    judged = (judged_part(t) for t in talk if not (FAREWELL.search(t) or _MISHEARD.search(t)))
    found = [Example(text, "none", "") for text in dict.fromkeys(judged) if text]
    return found + circa(corpus, trained_on=True)


def main() -> None:
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    corpus = Path(sys.argv[1])
    written = [example for path in sorted(WORDINGS.glob("*.txt")) for example in read(path)]
    examples = [e for e in written for _ in range(COPIES if re.search("[{<]", e.text) else 1)]
    examples += read(SENTENCES / "ordinary-answers.txt")
    examples += requests_corpus.examples(corpus) + ordinary_talk(corpus)
    model = Model(CLASSES, seed=0)
    model.fit(examples, lambda e, rng: varied(e._replace(text=drawn(e.text, rng)), (), rng))
    save_file(model.tuning(), TUNING)
    print(f"Wrote {TUNING}, from {len(examples)} sentences.")


if __name__ == "__main__":
    main()
