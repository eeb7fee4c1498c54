import pytest

from companion_tools.errors import UserError
from companion_tools.sim.scenario import load_scenario


def load(tmp_path, text):
    path = tmp_path / "scenario.toml"
    path.write_bytes(text.encode())
    return load_scenario(path)


def test_a_scenario_as_people_type_it_means_the_same(tmp_path):
    clean = '[settings]\nmuted = true\n[[event]]\nwhen = "IDLE"\nafter = 1.0\ndo = "tap"\n'
    typed = (
        '\ufeff[settings]\r\nmuted = Yes\r\n[[event]]\r\nwhen = "idle"\r\nafter = 1\r\ndo = "Tap "'
    )
    assert load(tmp_path, typed) == load(tmp_path, clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "[settings]\npatience = 900",
            "line 2: unknown key 'patience'; did you mean 'patience_ms'",
        ),
        ("[settings]\npatience_ms = 9", "patience_ms must be a whole number from 200 to 5000"),
        ('board = "cores4"', "line 1: 'board': there is no board 'cores4'; the boards are cores3"),
        ('[[event]]\ndo = "play"', "line 1: entry 1 of 'event': 'play' needs a 'file'"),
        ('[[event]]\ndo = "tap"\ntext = "Hello"', "'text' goes only with 'say'"),
        ('[[event]]\ndo = "shout"', "line 2: 'do' should be 'tap'"),
        ('[[event]]\ndo = "tap"\nafter = -1', "line 3: 'after' should be greater than or equal"),
        ('[[event]]\ndo = "tap"\nafter = nan', "line 3: 'after'"),
        ("", "has no [[event]]"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(UserError) as caught:
        load(tmp_path, text)
    assert cause in str(caught.value)
