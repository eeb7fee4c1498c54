"""The `companion` command as a whole."""

import subprocess
import sys

import numpy as np
import pytest

from companion import VERSION
from companion_tools import cli
from companion_tools.audio import write_wav
from companion_tools.cli import terminal
from companion_tools.errors import UserError
from companion_tools.store import units
from host_tests.care.homes import move_in
from host_tests.cli.command import companion


def test_it_tells_its_version():
    assert companion("--version") == f"companion {VERSION}"


@pytest.mark.parametrize("words", [["vad"], ["unit", "deploy"]])
def test_help_does_not_show_a_flag_as_taking_a_value(words, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["companion", *words, "--help"])
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    shown = capsys.readouterr().out
    assert "Show this message" in shown and "bool" not in shown.lower()


@pytest.mark.slow
def test_on_windows_what_needs_the_virtual_board_says_to_use_wsl(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    for command in ("demo", "simulate talk.toml", "talk", "unit virtual"):
        with pytest.raises(UserError, match="run this in WSL"):
            companion(command)
    write_wav(tmp_path / "quiet.wav", np.zeros(320, np.int16))
    assert "makes no turn" in companion(f"vad {tmp_path}/quiet.wav")


def test_an_operator_finds_the_ids_that_other_commands_ask_for(store):
    assert companion("unit list").startswith("No units yet")
    with store.write() as db:
        move_in(db, "Ada", "a1")
        units.record_presence(db, "a1", "link", "1.0")
        units.enrol(db, "b2")
        units.enrol(db, "c3")
        units.revoke(db, "c3")
    assert companion("unit list").endswith("a1 Ada online 1.0 b2 none offline c3 none revoked")


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_each_command_that_the_overview_lists_has_its_own_help(name):
    assert cli.COMMANDS[name].split()[0] in companion("--help")
    assert f" {name} [OPTIONS]" in (shown := companion(f"{name} --help"))
    assert cli.COMMANDS[name] in shown


def test_a_command_after_a_double_dash_is_run(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["companion", "--", "file", "Caddyfile"])
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    assert "reverse_proxy" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "needless"),
    [
        ("--help", "sqlalchemy pydantic"),
        ("reminder list", "alembic apprise structlog numpy"),
        ("resident list", "alembic apprise structlog numpy"),
    ],
)
def test_a_command_does_without_the_slow_libraries_that_it_has_no_use_for(store, line, needless):
    without = f"import sys; sys.modules.update(dict.fromkeys({needless.split()}))"
    program = f"{without}; from companion_tools.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, *line.split()], check=True)


def test_a_table_lines_up_wide_letters_and_cells_of_several_lines(capsys):
    terminal.table(("Name", "Flat"), [("José", 1), ("李小龍", "")])
    terminal.table(("Name", "Flat"), [("Ada\nMay", 1)])
    lines = [
        "Name    Flat",
        "José    1   ",
        "李小龍      ",
        "Name  Flat",
        "Ada   1   ",
        "May       ",
    ]
    assert capsys.readouterr().out.splitlines() == lines
