from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from companion_tools.device.traces.times import moment
from companion_tools.errors import UserError

NOW = datetime(2026, 10, 27, 11, 30, tzinfo=ZoneInfo("Europe/Berlin"))  # a Tuesday


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("now", "10-27 11:30"),
        (" 10:00 ", "10-27 10:00"),
        ("10am", "10-27 10:00"),
        ("9.30 PM", "10-26 21:30"),
        ("today 11:35", "10-27 11:35"),
        ("yesterday 10:00", "10-26 10:00"),
        ("Yesterday at 10 pm", "10-26 22:00"),
        ("10:00, yesterday", "10-26 10:00"),
        ("sat 10:00", "10-24 10:00"),
        ("tuesday 15:00", "10-20 15:00"),
        ("2026-03-14 9:05", "03-14 09:05"),
        ("2026-03-14T10:00:27", "03-14 10:00"),
        ("2026-07-14T10:00:00.123Z", "07-14 12:00"),
        ("2026-10-25T02:30+01:00", "10-25 02:30"),
    ],
)
def test_times_are_read_in_the_residents_zone(typed, meant):
    assert f"{moment(typed, NOW):%m-%d %H:%M}" == meant


@pytest.mark.parametrize(
    "typed", ["", "10", "ten", "yesterday", "25:00", "01/02/2026 10:00", "0001-01-01T00:00Z"]
)
def test_what_is_not_clearly_a_time_is_refused(typed):
    with pytest.raises(UserError, match="write it like 10:00"):
        moment(typed, NOW)


def test_an_hour_that_came_twice_is_not_guessed():
    with pytest.raises(UserError, match=r"02:30:00\+02:00 or .*02:30:00\+01:00"):
        moment("sunday 02:30", NOW)
