import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion_tools.language.en import dates
from companion_tools.language.en.read_aloud import as_read

READINGS = {
    "At 8:00.": "At eight o'clock.",
    "8:00 o'clock": "eight o'clock",
    "At 2.30pm, or 9 a.m. tomorrow.": "At two thirty PM, or nine AM tomorrow.",
    "Come at 9 a.m.": "Come at nine AM.",
    "08:05 and 20:00": "eight oh five AM and eight PM",
    "Lunch is at 12.30.": "Lunch is at twelve thirty.",
    "2-4pm": "2 to four PM",
    "9:30-10:15": "nine thirty to ten fifteen",
    "£4.50": "four pounds fifty",
    "$12, $1 or $0.99": "twelve dollars, one dollar or ninety-nine cents",
    "£1,200.05": "one thousand two hundred pounds and five pence",
    "£5-10": "five pounds to ten pounds",
    "£1.5m": "one point five million pounds",
    "£999": "nine hundred and ninety-nine pounds",
    "50p": "50 pence",
    "Take 1/2 a tablet.": "Take half a tablet.",
    "Take ½ tablet.": "Take half a tablet.",
    "1½ tablets": "one and a half tablets",
    "1-1/2 tablets": "one and a half tablets",
    "3/4 tsp": "three quarters of a teaspoon",
    "She is on 1/4 of a tablet.": "She is on a quarter of a tablet.",
    "120/80, and 7/10": "120 over 80, and 7 out of 10",
    "1-2 tablets": "1 to 2 tablets",
    "500-1000mg": "500 to 1000 milligrams",
    "1 mg, 0.25mg or 50 µg": "1 milligram, 0.25 milligrams or 50 micrograms",
    "250mg/5ml": "250 milligrams per 5 millilitres",
    "2 x 500mg": "2 times 500 milligrams",
    "1-0-1": "1, 0, 1",
    "It is -3°C.": "It is minus 3 degrees Celsius.",
    "Ring 999 or 111.": "Ring nine nine nine or one one one.",
    "999 mg": "999 milligrams",
    "020 7946 0123": "oh two oh, seven nine four six, oh one two three",
    "+44 7700 900123": "plus four four, seven seven oh oh, nine oh oh, one two three",
    "(202) 555-0147": "two oh two, five five five, oh one four seven",
    "Call Sue on 555-0147.": "Call Sue on five five five, oh one four seven.",
    "Elizabeth II and Henry VIII": "Elizabeth the second and Henry the eighth",
    "World War II, World War I": "World War two, World War one",
    "type II diabetes": "type two diabetes",
    "25/12/2026": "the twenty-fifth of December, twenty twenty-six",
    "on 12/25": "on the twenty-fifth of December",
    "2027-04-03": "the third of April, twenty twenty-seven",
    "3 April 2027": "the third of April twenty twenty-seven",
    "Jan 5, 2005": "January the fifth, two thousand and five",
    "1900 and 1905": "nineteen hundred and nineteen oh five",
    "£1.50m": "one point five zero million pounds",
    "the 1960s": "the nineteen sixties",
    "the 1910s": "the nineteen tens",
    "12 May and 20 May": "the twelfth of May and the twentieth of May",
    "1/8 ounce, 1/2 hour": "an eighth of an ounce, half an hour",
    "£1,203,005": "one million two hundred and three thousand and five pounds",
    "£0.05m": "zero point zero five million pounds",
}


@pytest.mark.parametrize(("written", "said"), READINGS.items())
def test_figures_are_read_as_a_person_reads_them(written, said):
    assert as_read(written) == said


@pytest.mark.parametrize(
    "text",
    [
        "Tell George I called.",
        "An X-ray, and an IV drip.",
        "Love from Sue XXX",
        "I am 85, and 2 may come.",
        "Vitamin B12 and COVID-19.",
        "Take 2.50 of them.",
        "Flat 4 - 2 doors down.",
    ],
)
def test_what_only_looks_like_them_is_left_alone(text):
    assert as_read(text) == text


def test_a_date_with_two_meanings_is_read_without_a_guess():
    assert as_read("3/4/2027") == "three, four, twenty twenty-seven"


@pytest.mark.parametrize("date", ["3/4/2027", "03.04.2027", "3-4-2027", "3/4/27", "on 3/4."])
def test_a_date_with_two_meanings_is_refused(date):
    assert "could be 3 April or 4 March" in dates.ambiguity(f"The nurse comes {date}")


@pytest.mark.parametrize(
    "text",
    ["13/4/2027", "4/4/2027", "2027-04-03", "Take 1/2.", "You are on 1/2 a tablet.", "1-2-1"],
)
def test_a_clear_date_or_a_dose_is_not(text):
    assert dates.ambiguity(text) is None


@given(st.lists(st.sampled_from([*"0123459/:.,-£ ½٣²IVX", "pm", "mg", "on ", "May", "call "])))
def test_any_text_can_be_read(parts):
    assert bool(as_read("".join(parts))) == bool(parts)
