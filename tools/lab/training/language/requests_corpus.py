"""Real requests and other talk, from CLINC150, SLURP and Home Assistant. A quarter is held out."""

import re
from pathlib import Path

from companion_tools.language.en.words import any_of, plain
from lab.training.language.examples import Example, share, talk_rows

# The source's labels for things that no companion can do, though they are grouped as other talk.
BEYOND_IT = re.compile(
    r"iot_|smart_home|uber|transport_(?:taxi|ticket)|takeaway_order|order$|book_"
    r"|play_(?:podcasts|audiobook)|next_song"
    r"|Hass(?:Turn|Light|Fan|Media|ClimateSet|SetPosition|Vacuum|Lawn)"
)
_BY_GROUP = {
    **{name: name for name in ("remind", "cancel", "message", "again", "goodbye", "unable")},
    **dict.fromkeys(("other", "oos", "yes_no"), "none"),
    "edit": "change",
    "left": "reminders",
}
_BY_LABEL = {
    **dict.fromkeys(("calendar", "calendar_query"), "agenda"),
    **dict.fromkeys(("reminder", "alarm_query"), "reminders"),
    "time": "time",
    "date": "day",
    "change_user_name": "call_me",
}
# SLURP's questions about a calendar include those about any public event.
_HER_OWN = any_of(
    r"i|my|me|we|calendar|schedule\w*|meetings?|appointments?|plans?|reminders?|today"
)
# The sources give no direction. The first that matches is taken, so a complaint comes before the
# word that it complains of.
_DIRECTIONS = {
    "volume": (
        ("volume", any_of(r"\d+|four")),
        ("quieter", any_of(r"too loud|down|lower|decreased?|reduce|softer|quieter|limit")),
        ("louder", any_of(r"up|raise|increase|louder|loudly|greater|hear you")),
    ),
    "speed": (
        ("slower", any_of(r"(?:too|so|dont speak) (?:fast|quickly)")),
        ("faster", any_of(r"(?:too|so) slow(?:ly)?")),
        ("slower", any_of(r"slow\w*|decrease|reduce")),
        ("faster", any_of(r"fast\w*|quick\w*|rapidly|up|increase|raise")),
        ("speed", any_of(r"speed")),
    ),
}


def rows(corpus: Path, *, held_out: bool) -> list[dict[str, str]]:
    return [r for r in talk_rows(corpus, "requests") if (share(r["text"], 4) == 3) == held_out]


def label(row: dict[str, str]) -> str | None:
    """Return the class of a row, or None if its source does not settle that."""
    if directions := _DIRECTIONS.get(row["group"]):
        return next((name for name, rule in directions if rule.search(plain(row["text"]))), None)
    if row["label"] == "calendar_query" and not _HER_OWN.search(plain(row["text"])):
        return None
    if BEYOND_IT.match(row["label"]):
        return "unable"
    return _BY_LABEL.get(row["label"]) or _BY_GROUP.get(row["group"])


def examples(corpus: Path) -> list[Example]:
    """Return the rows to train on. Those that matter most count twice."""
    labelled = ((row, label(row)) for row in rows(corpus, held_out=False))
    found = [Example(row["text"], name, row["group"]) for row, name in labelled if name]
    return found + [one for one in found if one.topic in ("remind", "volume", "speed", "oos")]
