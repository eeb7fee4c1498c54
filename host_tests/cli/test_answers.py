"""`companion answers`, and so the CSV that the dashboard gives too."""

import csv
import io
from datetime import UTC, datetime

import pytest
from sqlalchemy.exc import OperationalError

from companion_tools.care.records import answer_export
from companion_tools.errors import UserError
from companion_tools.store import conversations
from host_tests.api.poller import client_of, record
from host_tests.care.homes import move_in
from host_tests.cli.command import companion, invoke

JUNE = datetime(2026, 6, 1, 23, 30, tzinfo=UTC)


def rows(*options):
    """Return the rows, in which whatever was not quoted is a number."""
    data = invoke("answers", *options).stdout_bytes
    assert data.startswith(b"\xef\xbb\xbf")
    text = io.StringIO(data.decode("utf-8-sig"), newline="")
    return list(csv.DictReader(text, quoting=csv.QUOTE_NONNUMERIC))


def test_every_kind_of_answer_is_there_with_the_fields_of_the_api(any_store, any_url, monkeypatch):
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    monkeypatch.setattr(answer_export, "BATCH", 2)
    with any_store.write() as db:
        move_in(db, "Zoë", flat="007")
        conversations.begin(db, "c", "a1", "tap")
        for step in "story", "sleep":
            conversations.save_turn(db, "c", step, heard=f'My "{step}",\nin full')
        record(db, "sleep", at=JUNE, points=2)
        record(db, "story", "Answered", kind="words")
        record(db, "cold", "-3", kind="number", number=-3)
        record(db, "", "Incomplete", kind="score")
        record(db, "job", resident=None)
    found = rows()
    assert [(one["resident"], one["choice"], one["number"], one["words"]) for one in found] == [
        ("Zoë", "Well", "", ""),
        ("Zoë", "Answered", "", 'My "story",\nin full'),
        ("Zoë", -3, -3, ""),
        ("Zoë", "Incomplete", "", ""),
        ("", "Well", "", ""),
    ]
    first = [found[0][name] for name in ("flat", "at", "day", "points", "worrying")]
    assert first == ["'007", "2026-06-02T00:30:00+01:00", "2026-06-02", 2, "no"]
    items = client_of(any_store).get("/api/v1/answers").json()["items"]
    assert list(found[0]) == ["resident", "flat", *items[0]]
    assert [one["id"] for one in found] == [one["id"] for one in items]
    theirs = rows("--resident", "zoe", "--since", "2026-06-03")
    assert [one["step"] for one in theirs] == ["story", "cold", ""]


def test_text_that_a_spreadsheet_would_change_or_run_stays_text(store):
    risky = ["=1+1", "+44 20", "-2", "@SUM(A1)", " =1", "\n=1", "007", "1-2", "1e5", "50%", "£5"]
    risky += ["TRUE", "March 3", "Sept-2", "'quoted"]
    plain = ["Well", "Émile", "May I?", "True enough", "One, or 2"]
    with store.write() as db:
        move_in(db)
        for number, text in enumerate([*risky, *plain, "\t=1", "A\x1b[2J"]):
            record(db, f"step{number}", text)
    kept = [f"'{text}" for text in risky]
    assert [one["choice"] for one in rows()] == [*kept, *plain, "' =1", "A [2J"]


def test_the_file_is_private_new_and_whole_or_not_there(store, tmp_path, monkeypatch):
    out = tmp_path / "answers.csv"
    for options, cause in ("--since 3/4", "not a date"), ("--resident Eve", "no resident"):
        with pytest.raises(UserError, match=cause):
            companion(f"answers {options} --out {out}")

    def fail(*_, **__):
        raise OperationalError("", None, OSError("gone"))

    with monkeypatch.context() as patch, pytest.raises(UserError, match="database failed"):
        patch.setattr(answer_export, "_columns", fail)
        companion(f"answers --out {out}")
    companion(f"answers --out {out}")
    assert out.stat().st_mode & 0o777 == 0o600
    with pytest.raises(UserError, match="exists"):
        companion(f"answers --out {out}")
    assert "conversation_id" in out.read_text()
