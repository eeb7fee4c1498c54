from datetime import datetime

import pytest

from companion_tools.errors import UserError
from companion_tools.store import duty_hours

LONDON = "Europe/London"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("Mon to Fri 9am till 5.30pm", "weekdays 09:00-17:30"),
        ("Monday - Friday, 0900–1700", "weekdays 09:00-17:00"),
        ("Monday/Tuesday", "Mon, Tue"),
        ("Sat & Sun all day; Fri 6pm-midnight", "weekends; Fri 18:00-00:00"),
        ("Mon 08:00-noon, 14:00-24:00", "Mon 08:00-12:00; Mon 14:00-00:00"),
        ("22:00-7:00 europe/london", "daily 22:00-07:00"),
        ("00:00-24:00", "daily"),
        ("9am-5pm Tues/Thurs", "Tue, Thu 09:00-17:00"),
        ("9am-5pm, Mon-Fri", "weekdays 09:00-17:00"),
        ("Mon-Fri 9am-5pm, Sat 9am-1pm", "weekdays 09:00-17:00; Sat 09:00-13:00"),
    ],
)
def test_hours_are_read_as_people_write_them_and_read_back_the_same(typed, stored):
    stored += f" {LONDON}"
    assert duty_hours.from_typed(typed, LONDON) == stored == duty_hours.from_typed(stored, "UTC")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("9:00-5:00", "morning or evening"),
        ("1:00-5:00pm", "morning or evening"),
        ("9-5", "not a time of day"),
        ("nights", "not a day"),
        ("Mon-Fri 9am-5pm Sat 9am-1pm", "not one set of days"),
        ("22:00-07:00 GMT", "Europe/London"),
        ("22:00-07:00 Europe/Londn", "did you mean"),
        (";", "no days or times"),
    ],
)
def test_hours_that_are_unclear_are_refused(typed, cause):
    with pytest.raises(UserError, match=cause):
        duty_hours.from_typed(typed, LONDON)


@pytest.mark.parametrize(
    ("hours", "first", "end"),
    [
        (f"Fri 22:00-07:00 {LONDON}", "2027-01-15T22:00Z", "2027-01-16T07:00Z"),
        (f"Sun 22:00-07:00 {LONDON}", "2027-07-11T21:00Z", "2027-07-12T06:00Z"),
        (f"Sat 22:00-07:00 {LONDON}", "2027-03-27T22:00Z", "2027-03-28T06:00Z"),
        (f"Sat 22:00-07:00 {LONDON}", "2027-10-30T21:00Z", "2027-10-31T07:00Z"),
        ("weekends Australia/Sydney", "2027-01-15T13:00Z", "2027-01-17T13:00Z"),
    ],
)
def test_a_shift_follows_its_zones_clock_past_midnight_and_a_change_of_time(hours, first, end):
    first, end = datetime.fromisoformat(first), datetime.fromisoformat(end)
    moments = [first + (end - first) * step / 100 for step in range(-100, 200)]
    assert [at for at in moments if duty_hours.include(hours, at)] == moments[100:200]
