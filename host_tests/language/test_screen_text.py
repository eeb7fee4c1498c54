import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion_tools.language.en.screen_text import drawable


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("“Zoë’s café” — lovely…\n😊", '"Zoe\'s cafe" - lovely...'),
        ("1½ tablets, 50 μg, 20°C", "1 1/2 tablets, 50 mcg, 20 deg C"),
    ],
)
def test_captions_keep_their_meaning_in_ascii(text, drawn):
    assert drawable(text) == drawn


@given(st.text())
def test_any_text_can_be_drawn(text):
    assert all(" " <= char <= "~" for char in drawable(text))
