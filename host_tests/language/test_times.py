"""No time is set while a word about time was passed over."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion_tools.language import moments
from companion_tools.language.en import changing, day_lines, reminding

LONDON = ZoneInfo("Europe/London")
TUESDAY = datetime(2027, 1, 12, 10, 20, tzinfo=LONDON)


def decide(text, now=TUESDAY):
    request = reminding.request(text, now)
    return moments.decide(request.when, now, request.to_wake)


def at(text, now=TUESDAY):
    due = decide(text, now)
    assert not (due and (due.days or due.months))
    return due and f"{due.at:%a %d %b %H:%M}"


def both_ways(time):
    return f"Remind me {time} to ring Sue.", f"Remind me to ring Sue {time}."


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("at ten to noon", "Tue 12 Jan 11:50"),
        ("at ten to midnight", "Tue 12 Jan 23:50"),
        ("in an hour and a quarter", "Tue 12 Jan 11:35"),
        ("in one and three quarters hours", "Tue 12 Jan 12:05"),
        ("in an hour twenty", "Tue 12 Jan 11:40"),
        ("tomorrow night at midnight", "Thu 14 Jan 00:00"),
        ("tonight at half past twelve", "Wed 13 Jan 00:30"),
        ("at 2 a.m. tonight", "Wed 13 Jan 02:00"),
        ("in a fortnight at ten", "Tue 26 Jan 10:00"),
        ("on Friday next week at ten", "Fri 22 Jan 10:00"),
        ("a week tomorrow at ten", "Wed 20 Jan 10:00"),
        ("Friday week at ten", "Fri 22 Jan 10:00"),
        ("on Christmas Eve at ten", "Fri 24 Dec 10:00"),
        ("on Tuesday at nine", "Tue 19 Jan 09:00"),
        ("on the 3rd of next month at two", "Wed 03 Feb 14:00"),
        ("later today at four", "Tue 12 Jan 16:00"),
        *(
            (written, "Tue 12 Jan 19:30")
            for written in (
                *("at 7.30", "at 7:30 p.m.", "at 730", "at 7 30 PM", "at half seven", "at 1930"),
                *("at seven-thirty", "at half-past 7", "at 7.30pm", "at 7-30"),
            )
        ),
        ("at a quarter to 8", "Tue 12 Jan 19:45"),
        ("at 7 o'clock", "Tue 12 Jan 19:00"),
        ("at 7 A.M. tomorrow", "Wed 13 Jan 07:00"),
    ],
)
def test_every_word_of_a_time_counts(said, expected):
    assert [at(text) for text in both_ways(said)] == [expected] * 2
    assert {reminding.request(text, TUESDAY).subject for text in both_ways(said)} == {"to ring Sue"}


@pytest.mark.parametrize(
    "said",
    [
        *("the Friday after next at ten", "on Good Friday at ten", "on pension day at ten"),
        *("next month at ten", "next week at ten", "in March at ten", "on her birthday at ten"),
        *("at four or five", "between four and five", "before five", "at quarter to", "at ten to"),
        *(
            "at 7, 30",
            "on Friday the 14th at ten",
            "at ten on 3/4",
            "at five past",
            "at Easter at 3",
        ),
        *("tomorrow in an hour", "at 9 am in the evening", "at ten on the 3rd of May 2031"),
        *("at four, not tomorrow", "every day at nine until I'm better", "at nine for five days"),
        *("at nine tomorrow and the day after", "at four every so often"),
        *("this morning at nine", "yesterday at four", "at five Eastern", "every month at nine"),
    ],
)
def test_a_word_about_time_that_is_not_understood_sets_nothing(said):
    assert [decide(text) for text in both_ways(said)] == [None, None]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Remind me half an hour before the nurse comes at three.", "Tue 12 Jan 14:30"),
        ("I have a visitor at three, remind me an hour before.", "Tue 12 Jan 14:00"),
        ("Remind me the day before my appointment on Friday at ten.", "Thu 14 Jan 10:00"),
        ("The nurse comes at four, so remind me at three.", "Tue 12 Jan 15:00"),
        ("Remind me to watch the six o'clock news at five to six.", "Tue 12 Jan 17:55"),
        ("Remind me about tomorrow's meeting at three.", "Wed 13 Jan 15:00"),
        ("Remind me at two, an hour before the nurse comes.", None),
        ("Remind me at three that the doctor comes on Friday.", None),
        ("Remind me about my Monday meeting at ten.", None),
        ("Remind me to book a table for two.", None),
        ("Remind me when Sue has gone at four to lock up.", None),
    ],
)
def test_the_time_of_an_event_is_not_taken_for_the_reminders(said, expected):
    assert at(said) == expected


@pytest.mark.parametrize(
    ("said", "read_back"),
    [
        ("everyday at nine", "every day at 9 o'clock in the morning"),
        (
            "every day but Sunday at nine",
            "every Monday, Tuesday, Wednesday, Thursday, Friday and Saturday"
            " at 9 o'clock in the morning",
        ),
        (
            "every day at nine for five days",
            "every day at 9 o'clock in the morning, until Sunday the 17th of January,",
        ),
        (
            "on the first of each month at nine",
            "on the 1st of every month at 9 o'clock in the morning,"
            " starting on Monday the 1st of February,",
        ),
        (
            "every other Friday at two",
            "every Friday, every 2 weeks, at 2 o'clock in the afternoon, starting on Friday,",
        ),
        ("every day at noon from Friday", "every day at midday, starting on Friday,"),
        ("every Monday at midnight", "every Monday at midnight"),
    ],
)
def test_a_repeat_is_kept_whole(said, read_back):
    for due in map(decide, both_ways(said)):
        assert day_lines.spoken_when(due.at, TUESDAY, *due[1:]) == read_back


@pytest.mark.parametrize(
    "said",
    [
        *("after breakfast and at bedtime", "at eight and at bedtime", "at eight and eight"),
        *("every other day at nine", "on the first Monday of each month at nine", "twice a day"),
        *("every morning and evening at eight", "every four hours", "every year at nine"),
    ],
)
def test_a_repeat_that_the_agenda_cannot_keep_is_refused(said):
    assert all(reminding.request(text, TUESDAY).when.odd_repeat for text in both_ways(said))


@pytest.mark.parametrize(
    "subject",
    [
        *("to buy the Daily Mirror", "to put the Sunday joint in the freezer", "to ring June"),
        *("to ring Dr. Okafor", "to ring Mrs. J. Smith", "to watch Saturday Night Takeaway"),
        *("to watch Channel 4", "to catch the 42 bus", "to buy Christmas cards"),
        *("to take half a tablet", "to take 2 tablets", "to go to the day centre"),
    ],
)
def test_a_subject_stays_whole(subject):
    for said in f"Remind me {subject} at four.", f"Remind me at four {subject}.":
        assert (at(said), reminding.request(said, TUESDAY).subject) == ("Tue 12 Jan 16:00", subject)


@pytest.mark.parametrize(
    ("clock", "said", "expected"),
    [
        ((0, 20), "Wake me at seven tomorrow morning", "Tue 12 Jan 07:00"),
        ((0, 20), "Wake me at one tonight", "Tue 12 Jan 01:00"),
        ((0, 20), "Remind me at eleven tonight", "Tue 12 Jan 23:00"),
        ((0, 20), "Remind me at midnight", "Wed 13 Jan 00:00"),
        ((23, 50), "Wake me at seven tomorrow morning", "Wed 13 Jan 07:00"),
        ((23, 50), "Remind me at ten past midnight", "Wed 13 Jan 00:10"),
        ((6, 0), "Wake me at seven tomorrow morning", "Wed 13 Jan 07:00"),
    ],
)
def test_the_small_hours_belong_to_the_night_before(clock, said, expected):
    assert at(said, TUESDAY.replace(hour=clock[0], minute=clock[1])) == expected


def test_a_time_that_the_clocks_skip_is_read_back_as_it_will_sound():
    assert at("Wake me at 1:30 am", datetime(2027, 3, 27, 22, tzinfo=LONDON)) == "Sun 28 Mar 02:30"


def test_in_the_hour_that_comes_twice_a_time_is_still_ahead():
    now = datetime(2027, 10, 31, 1, 40, fold=1, tzinfo=LONDON)
    due = decide("Wake me at ten to two", now)
    assert due.at.astimezone(UTC) - now.astimezone(UTC) == timedelta(minutes=10)


WORDS = (
    "remind me,snooze,change,not,at,in,every,other,on,the,of,half,past,to,0,7,24,999,31st,may,by,"
    "hours,minutes,days,weeks,before,until,for,a,and,timer,Friday,next,week,month,midnight,."
)


@given(st.lists(st.sampled_from(WORDS.split(",")), max_size=10).map(" ".join))
def test_no_words_break_the_readers(text):
    due = decide(text)
    assert not due or due.at > TUESDAY
    assert changing.change(text, TUESDAY) and changing.correction(text, TUESDAY) != ()
