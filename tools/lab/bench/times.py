"""How many real reminders are set for the right time, asked about, and set wrongly.

The wordings come from COMPANION_CORPUS, or from a file like its talk/times.tsv that is named.
"""

import csv
import sys
from datetime import UTC, datetime
from pathlib import Path

from companion_tools.language import moments
from companion_tools.language.en import reminding
from companion_tools.language.understanding import understand
from lab.bench._corpus import corpus_or_skip

NOW = datetime(2027, 1, 12, 10, 20, tzinfo=UTC)  # for which the labels were made


def _outcomes(text: str) -> set[str]:
    """Return what would be set, in each way that a label may write it."""
    request = reminding.request(text, NOW)
    if not (due := moments.decide(request.when, NOW, request.to_wake)):
        return {"ask"}
    if due.days:
        return {f"{due.at:%H:%M}/{''.join(map(str, due.days))}"}
    return {f"+{(due.at - NOW).total_seconds():.0f}", f"{due.at:%m-%d %H:%M}"}


def _report(name: str, hits: list[bool]) -> None:
    print(f"  {name:42}{sum(hits):5} of {len(hits):<5}{sum(hits) / len(hits):7.1%}")


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else corpus_or_skip("talk") / "talk/times.tsv"
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    wanted = [set(row["want"].split("|")) for row in rows]
    read = [_outcomes(row["text"]) for row in rows]
    heard = [
        got if understand(row["text"]).intent == "remind" else {"ask"}
        for row, got in zip(rows, read, strict=True)
    ]
    for name, outcomes in ("The parser alone", read), ("With the classifier", heard):
        pairs = list(zip(outcomes, wanted, strict=True))
        print(name)
        _report("set wrongly", ["ask" not in got and not got & want for got, want in pairs])
        clear = [bool(got & want) for got, want in pairs if "ask" not in want]
        _report("set at once, of those with a clear time", clear)
