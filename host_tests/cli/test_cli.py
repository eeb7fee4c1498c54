"""The `companion` command as a whole."""

import numpy as np
import pytest

from companion import VERSION
from companion_tools import cli
from companion_tools.audio import write_wav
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
