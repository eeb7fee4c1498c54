from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion_tools.errors import UserError
from companion_tools.typed_files import MAX_BYTES, Typed, parse_yaml, read_toml, read_yaml


class Event(Typed):
    do: Literal["tap", "wait"]
    after: float = 0


class Settings(Typed):
    name: str = ""
    password: str = ""
    muted: bool = False
    volume: int = 5
    event: tuple[Event, ...] = ()


@pytest.fixture
def read(tmp_path):
    def read(kind, content):
        path = tmp_path / f"unit.{kind}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return (read_toml if kind == "toml" else read_yaml)(path, Settings)

    return read


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("yaml", "name: Zoë\nvolume: 7\nmuted: Yes"),
        ("toml", 'name = "Zoë"\nvolume = 7\nmuted = Yes'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_reads_like_a_clean_one(read, kind, text, encoding):
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert read(kind, saved) == Settings(name="Zoë", volume=7, muted=True)


@pytest.mark.parametrize(
    "typed", ["No", "10:30", "007", "1.50", "1_000", "42", "2026-01-02", "true"]
)
@pytest.mark.parametrize(("kind", "sign"), [("yaml", ":"), ("toml", " =")])
def test_text_stays_exactly_as_it_was_typed(read, kind, sign, typed):
    assert read(kind, f"password{sign} {typed}  # a note\n").password == typed


@pytest.mark.parametrize("quotes", ['"', "'", '"""', "'''"])
def test_quoted_text_that_looks_like_a_setting_is_left_alone(read, quotes):
    text = "a = 01, b" + "\ndose = 05\n" * (len(quotes) == 3)
    found = read("toml", f"# it's = 01\nname = {quotes}{text}{quotes}\npassword = 007")
    assert (found.name, found.password) == (text, "007")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        "%YAML 1.1\n---\n{name: Up?, volume: 2}",
        "{name: Up?, password:, volume: 2}",
        "name: Up?\u2028volume: 2",
        "name: &a Up?\nvolume: &a 2",
    ],
)
def test_unusual_yaml_opens(read, text):
    assert read("yaml", text) == Settings(name="Up?", volume=2)


def test_no_break_spaces_are_spaces_except_inside_a_value(read):
    assert read("yaml", "event:\n\xa0\xa0-\xa0do:\xa0tap").event == (Event(do="tap"),)
    assert read("toml", 'password\xa0=\xa0"a\xa0b"').password == "a\xa0b"


def test_a_question_mark_needs_no_quotes_between_braces(read):
    assert read("yaml", "{name: Slept well?, volume: 2}").name == "Slept well?"


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("yaml", "name: A\nvolme: 3", "line 2: unknown key 'volme'; did you mean 'volume'?"),
        ("yaml", "event:\n- do: tap\n- Do: tap", "line 3: unknown key 'Do'; did you mean 'do'?"),
        ("yaml", "event:\n- after: 1", "line 2: 'do' is missing"),
        ("yaml", "name: A\n\nname: B", "line 3: 'name' was already given on line 1"),
        ("yaml", "volume: loud", "line 1: 'volume' should be a whole number"),
        ("yaml", "event:\n\t- do: tap", "line 2: this is not valid YAML: there is a tab"),
        ("yaml", "name: Ask: how", "put text that holds a colon in quotes"),
        ("yaml", "name: Take tablet #2", "line 1: a # starts a comment"),
        ("yaml", "```yaml\nname: A\n```", "remove the lines of backticks"),
        ("yaml", "- name", "should hold keys and their values"),
        ("yaml", "# nothing", "is empty"),
        ("yaml", "name: Zoë".encode("cp1252"), "is not UTF-8"),
        ("toml", 'name = "A"\nname = "B"', "line 2: 'name' is given twice"),
        ("toml", '[[event]]\ndo = "tap"\n[[event]]\nafer = 1', "line 4: unknown key 'afer'; did"),
        ("toml", '[[events]]\ndo = "tap"', "line 1: unknown key 'events'; did you mean 'event'?"),
        ("toml", '[[event]]\ndo = "jump"', "line 2: 'do' should be 'tap' or 'wait'"),
        ("toml", '```toml\rname = "A"\r```', "line 1: this is not valid TOML: remove the lines"),
        ("toml", 'name = "A"\rvolme = 3', "line 2: unknown key 'volme'"),
        ("toml", "\nname = “Ada”", "line 2: this is not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, kind, text, message):
    with pytest.raises(UserError) as error:
        read(kind, text)
    assert f"unit.{kind}" in str(error.value)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("yaml", "password: *hunter2"),
        ("yaml", "password: [hunter2]"),
        ("yaml", "pasword: hunter2"),
        ("yaml", "volume: hunter2"),
        ("yaml", 'password: "hunter2'),
        ("toml", "password = hunter2"),
        ("toml", 'password = "hunter2\\q"'),
        ("toml", 'password = "hunter2"\npassword = "hunter2"'),
    ],
)
def test_an_error_never_repeats_a_value(read, kind, text):
    with pytest.raises(UserError) as error:
        read(kind, text)
    assert "hunter2" not in str(error.value)


def test_oversized_files_are_refused(read):
    with pytest.raises(UserError, match="over the limit"):
        read("toml", "#" * (MAX_BYTES + 1))
    with pytest.raises(UserError, match="nested too deeply"):
        read("yaml", "name: &loop [*loop]")
    levels = [f"k{n}: &k{n} [{f'*k{n - 1}, ' * 9}]" for n in range(1, 10)]
    with pytest.raises(UserError, match="values"):
        read("yaml", "\n".join(["k0: &k0 x", *levels]))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*absent\.toml"):
        read_toml(tmp_path / "absent.toml", Settings)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*":-[]{}?&*!|>'\"#%\\\t\n \0é1", "name", "event", ": ", "\\U"])))
def test_any_text_gives_a_model_or_a_user_error(pieces):
    try:
        assert isinstance(parse_yaml("".join(pieces), Settings, "typed"), Settings)
    except UserError as error:
        assert str(error).startswith("typed")


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("yaml", f"event:\n- &e\n  ? {'k' * 200_000}\n  : 1\n" + "- *e\n" * 3000, "by aliases"),
        ("yaml", f"name: &n {'k' * 200_000}\nevent:\n" + "- {do: *n}\n" * 2000, "by aliases"),
        ("yaml", 'name: "\\UFFFFFFFF"', "no character"),
        ("toml", "a." * 20_000 + "a = 1", "nested too deeply"),
    ],
    ids=["aliased key", "aliased value", "escape", "dotted key"],
)
def test_a_small_file_that_would_be_endless_work_is_refused(read, kind, text, cause):
    with pytest.raises(UserError, match=cause):
        read(kind, text)


def test_a_long_scenario_may_leave_out_quotes(read):
    text = "muted = yes\n" + '[[event]]\ndo = "tap"\nafter = 01\n' * 200
    assert read("toml", text).event == (Event(do="tap", after=1),) * 200


def test_escapes_give_only_text_that_can_be_stored_and_printed(read):
    assert read("yaml", r'name: "A\ud83c\udf37\ud83d\0\e"').name == "A🌷  "
    with pytest.raises(UserError, match=r"unknown key ' \[2J'"):
        read("toml", r'"\u001b[2J" = 1')
