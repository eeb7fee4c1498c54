import json

import pytest
from typer.testing import CliRunner

from companion_tools import cli
from companion_tools.commands.understand import MAX_LINE_BYTES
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
