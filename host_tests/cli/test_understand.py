import json

import pytest
from typer.testing import CliRunner

from companion_tools import cli
from companion_tools.cli.understand import MAX_LINE_BYTES
from companion_tools.errors import UserError


def understand(typed, *options):
    words = ["understand", *options]
    return CliRunner().invoke(cli.build(words[0]), words, typed, catch_exceptions=False).stdout


def objects(typed):
    return [json.loads(line) for line in understand(typed, "--json").splitlines()]


def test_each_line_gives_one_object_in_order():
    chat = {"intent": None, "finished": False, "memories": [], "concern": "none", "suicidal": False}
    found = objects("I’ve fallen.\n\nLouder.\nI love roses.\nI want to die.")
    fallen, blank, louder, roses, die = (one.pop("wait_ms") for one in found)
    assert louder < roses < fallen == blank == die == 2000
    assert [bool(one.pop("trouble")) for one in found] == [True, False, False, False, True]
    assert not any([one.pop("quote") for one in found][1:4])
    assert not any(one.pop("past_trouble") for one in found)
    assert found == [
        chat | {"text": "I’ve fallen.", "intent": "help", "concern": "alert"},
        chat | {"text": ""},
        chat | {"text": "Louder.", "intent": "louder", "finished": True},
        chat | {"text": "I love roses.", "memories": ["I love roses."]},
        chat | {"text": "I want to die.", "concern": "ask", "suicidal": True},
    ]


def test_a_file_saved_on_windows_is_understood_like_any_other():
    assert objects("\ufeffHelp!\r\n \r\nGoodbye. \r\n".encode()) == objects("Help!\n\nGoodbye.\n")


def test_only_a_line_end_ends_an_utterance():
    assert len(objects("One\u2028two\x0cthree\x85four\n")) == 1


def test_words_stay_text_in_the_table():
    shown = understand("[bold]Yes[/bold] \x1b[2J\nPardon?\n")
    assert "[bold]Yes[/bold]" in shown and "\x1b" not in shown
    assert shown.splitlines()[2].split()[:3] == ["Pardon?", "none", "again"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("café".encode("cp1252"), "line 2 is not UTF-8"), (b"a" * MAX_LINE_BYTES, "line 2 is over")],
    ids=["encoding", "length"],
)
def test_a_line_that_cannot_be_read_is_named(line, message):
    with pytest.raises(UserError, match=message):
        understand(b"Hello.\n" + line + b"\n")


def test_with_a_clock_it_says_when_a_reminder_would_be_set():
    typed = (
        "Remind me at four.\nRemind me every Monday at nine to ring Sue.\n"
        "Remind me every day at noon until Friday to ring Sue.\n"
        "Remind me next month at four to ring Sue.\nSue came at four.\n"
    )
    lines = understand(typed, "--json", "--now", "2027-01-12T10:20").splitlines()
    assert [json.loads(line)["when"] for line in lines] == [
        {"at": "2027-01-12T16:00:00", "days": []},
        {"at": "2027-01-18T09:00:00", "days": [0]},
        {"at": "2027-01-12T12:00:00", "days": [0, 1, 2, 3, 4, 5, 6], "until": "2027-01-15"},
        None,
        None,
    ]
    assert "16:00:00" in understand("Remind me at four.\n", "--now", "2027-01-12T10:20")


@pytest.mark.parametrize("now", ["noon", "", "2027-01-12", "2027-02-30T10:20", "9999-12-31T23:59"])
def test_a_clock_that_cannot_be_read_is_refused_with_an_example(now):
    with pytest.raises(UserError, match="such as 2027-01-12T10:20"):
        understand("Hello.\n", "--now", now)
