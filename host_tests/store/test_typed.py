import pytest

from companion_tools.errors import UserError
from companion_tools.store import typed


def test_times_mean_what_their_writer_meant():
    meant = {"9:30": "09:30", "09.30": "09:30", "9h30": "09:30", "09:30:00": "09:30"}
    meant |= {"12am": "00:00", "12 PM": "12:00", " 9:05 p.m. ": "21:05"}
    assert {text: f"{typed.clock_time(text):%H:%M}" for text in meant} == meant


@pytest.mark.parametrize("text", ["9", "24:00", "9:60", "13pm", "9.5", "noonish", ""])
def test_a_doubtful_time_is_refused(text):
    with pytest.raises(UserError, match="not a time of day"):
        typed.clock_time(text)


def test_any_run_of_spaces_in_quiet_hours_is_one_space():
    gap = " " * 1_000_000  # a pattern that tried each of them in turn would never end
    assert typed.clock_span(f"9pm{gap}to{gap}8am") == typed.clock_span("21:00-08:00")
    with pytest.raises(UserError, match="not a span of hours"):
        typed.clock_span(f"1{gap}x")


def test_days_mean_what_their_writer_meant():
    meant = {"Mon, Thurs": "Mon, Thu", "fri to mon": "Mon, Fri, Sat, Sun", "Sundays": "Sun"}
    meant |= {"mon-fri": "weekdays", "weekdays,weekends": "daily", "sat sun": "weekends"}
    assert {text: typed.days_in_words(typed.weekdays(text)) for text in meant} == meant


@pytest.mark.parametrize("text", ["", "t", "funday", "1"])
def test_a_doubtful_day_is_refused(text):
    with pytest.raises(UserError, match="not a day"):
        typed.weekdays(text)


def test_a_telephone_number_is_kept_as_its_writer_grouped_it():
    kept = ["020 7946 0123", "+44 (0)20 7946 0123", "(555) 010-0123 x12", "01.99.00.12.34", "214"]
    kept += ["Ext. 214", "030/23125 012", "07700 900123 (mobile)", "(+44) 20 7946 0123, ext 4"]
    meant = {text: text for text in kept}
    meant |= {"\u202a+44\xa07700\xa0900123\u202c": "+44 7700 900123", "555\u20110123": "555-0123"}
    meant |= {"Tel: 020  7946 0123\r\n": "020 7946 0123", "'07700900123": "07700900123"}
    meant |= {"０３－１２３４": "03-1234"}
    assert {text: typed.phone(text, 30) for text in meant} == meant


@pytest.mark.parametrize("text", ["O7700 900123", "07700 9OO", "07700 90012O", "4.477E+11", "Tom"])
def test_a_number_that_cannot_be_rung_is_refused(text):
    with pytest.raises(UserError, match="not a telephone number"):
        typed.phone(text, 30)
