import pytest

from lab import lint_english


@pytest.mark.parametrize(
    "source",
    [
        'say("I will remind you.")',
        'line = "Hello."',
        'line = f"Hello, {name}."',
        'line = f"At {time}"',
        'line = "Good Morning"',
        'rule = re.compile(r"\\bhelp\\b")',
        'rule = re.compile("yes|yeah")',
        'log.info("said")\nsay("All right then")',
        'x = 1  # for staff\nsay("All right then")',
    ],
)
def test_english_for_a_resident_is_found(source):
    assert [line for line, _ in lint_english.english_in(source)] == [source.count("\n") + 1]


@pytest.mark.parametrize(
    "source",
    [
        'def f():\n    """Return the time."""',
        'raise UserError("no such unit")',
        'failure = errors.UserError("no such unit")',
        'log.warning("gave up", cause="no answer came")',
        'state = "not_done"',
        'header = f"Bearer {token}"',
        'def f(unit: "Unit | None") -> "list[Unit] or None": ...',
        'title = (  # for staff\n    "The unit is offline"\n)',
        '# All text in this file is for staff.\ntitle = "The unit is offline"',
    ],
)
def test_text_for_staff_and_names_in_code_pass(source):
    assert list(lint_english.english_in(source)) == []


def test_the_lint_fails_for_english_outside_its_home_and_names_the_line(
    monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(lint_english, "TOP", tmp_path)
    monkeypatch.setattr(lint_english, "CHECKED", [tmp_path])
    monkeypatch.setattr(lint_english, "EXEMPT", [tmp_path / "english.py"])
    (tmp_path / "english.py").write_text('LINE = "Thank you."')
    assert not lint_english.main()
    (tmp_path / "skill.py").write_text('\nLINE = "Thank you."')
    assert lint_english.main()
    assert "skill.py:2: English outside its home: 'Thank you.'" in capsys.readouterr().out


def test_every_folder_that_it_names_exists():
    assert [one for one in (*lint_english.CHECKED, *lint_english.EXEMPT) if not one.exists()] == []
