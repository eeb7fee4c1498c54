"""How many requests are recognised, and how much other talk is taken for one.

None of it was trained on. The real talk comes from COMPANION_CORPUS, and the wordings are
model-written and model-labelled.
"""

import functools
from collections.abc import Collection, Sequence

from companion_tools.language.en import yes_no
from companion_tools.language.requests import REQUESTS
from companion_tools.language.understanding import understand
from lab.bench._corpus import corpus_or_skip
from lab.training.language import requests_corpus
from lab.training.language.consultations import FAREWELL, rows
from lab.training.language.examples import HELD_OUT, circa, read, share, talk_rows

# Each kind of request: the corpus's groups, and the intents that serve it
KINDS = {
    "set": (("remind",), ("remind",)),
    "cancel": (("cancel",), ("cancel",)),
    "change": (("edit",), ("change",)),
    "list": (("list", "left"), ("agenda", "reminders")),
    "message": (("message",), ("message",)),
    "again": (("again",), ("again",)),
    "volume": (("volume",), ("louder", "quieter", "volume")),
    "speed": (("speed",), ("slower", "faster", "speed")),
}
ACTIONS = {*REQUESTS, "mute"} - {"unable"}
COMMENTS = 2000


@functools.cache
def _intent(text: str) -> str | None:
    return understand(text, companion="Robin").intent


def _share(count: int, total: int) -> str:
    return f"{count:5} of {total:<5}{count / total:7.1%}"


def _report(name: str, texts: Sequence[str], *columns: Collection[str]) -> None:
    counts = (sum(_intent(text) in wanted for text in texts) for wanted in columns)
    print(f"  {name:42}", *(_share(count, len(texts)) for count in counts))


def main() -> None:
    corpus = corpus_or_skip("talk")
    wordings = {p.stem: [e.text for e in read(p)] for p in (HELD_OUT / "requests").glob("*.txt")}
    real, talk = requests_corpus.rows(corpus, held_out=True), rows(corpus, held_out=True)
    print("Real requests, recognised as their kind")
    for kind, (groups, intents) in KINDS.items():
        _report(kind, [row["text"] for row in real if row["group"] in groups], intents)
    labelled = [(row["text"], requests_corpus.label(row)) for row in real]
    ways = [(text, way) for text, way in labelled if way in KINDS["volume"][1] + KINDS["speed"][1]]
    right = sum(_intent(text) == way for text, way in ways)
    print(f"  {'volume and speed, in the right direction':42}", _share(right, len(ways)))
    _report("consultations with a farewell", list(filter(FAREWELL.search, talk)), ["goodbye"])
    print("Wordings, recognised as what they are")
    for name in REQUESTS:
        _report(name, wordings[name], [name])
    other = [row for row in real if row["group"] in ("other", "oos")]
    beyond = [row["text"] for row in other if requests_corpus.label(row) == "unable"]
    remaining = [row["text"] for row in other if row["text"] not in beyond]
    comments = [row["text"] for row in talk_rows(corpus, "comments") if share(row["text"], 4) == 3]
    print(f"{'Other talk':50}{'acted on':22}told that it cannot")
    for source, texts in {
        "requests for lights, taxis and the like": beyond,
        "the rest of those to other assistants": remaining,
        "stories": [row["text"] for row in talk_rows(corpus, "stories")],
        "comments": comments[:COMMENTS],
        "Circa": [answer.text for answer in circa(corpus, trained_on=False)],
        "consultations with no farewell": [text for text in talk if not FAREWELL.search(text)],
        "written to sound like a request": wordings["none"],
    }.items():
        _report(source, texts, ACTIONS, ["unable"])
    print("Circa's answers that confirm that something was done, with the question as the criteria")
    for label in "Yes", "No":
        answers = [row for row in talk_rows(corpus, "circa") if row["label"] == label]
        count = sum(yes_no.confirmation(row["text"], row["question"]) == "yes" for row in answers)
        print(f"  {label:42}", _share(count, len(answers)))
