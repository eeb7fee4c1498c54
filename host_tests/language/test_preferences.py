"""Reading a volume, a name and whom to ring from a resident's words."""

import pytest

from companion_tools.language.en import messaging, preferences
from companion_tools.language.en.messaging import Person

LEVELS = {
    "Volume four.": 4,
    "Volume for.": 4,
    "Turn it down from 8 to 5, please.": 5,
    "Set it to six out of ten.": 6,
    "Full volume.": 10,
    "Turn it all the way down.": 1,
    "Fifty per cent.": 5,
    "Volume seventy-five percent.": 7,
    "Set the volume to 10%.": 1,
    "Raise the volume by two.": None,
    "Change the volume.": None,
}
NAMES = {
    "Call me Mrs Byron.": "Mrs Byron",
    "Please call me Mrs. Byron from now on.": "Mrs Byron",
    "Don't call me Ada, call me Dot, please.": "Dot",
    "Call me Dot, don't call me Ada.": "Dot",
    "I prefer to be called miss O'Neill.": "Miss O'Neill",
    "It's Mr Nuñez to you.": "Mr Nuñez",
    "Don't call me Ada.": "",
    "Stop calling me Ada.": "",
    "Call me something else.": "",
    "Call me a taxi.": "",
    "Call me at 8.": "",
}
PEOPLE = [Person(1, "Sue", False, ""), Person(2, "Tom", False, ""), Person(3, "Pat", True, "")]
TO_RING = {
    "Ring Sue.": "Sue",
    "Give Tom a ring, would you?": "Tom",
    "I'd like to make a phone call to Sue.": "Sue",
    "Phone my daughter.": "Sue Tom",
    "Call the warden.": "Pat",
    "I want to ring the bank to ask.": "",
    "Call me a taxi to Sue's.": "",
    "Play Tom Jones.": "",
}


@pytest.mark.parametrize(("words", "level"), LEVELS.items())
def test_a_level_is_out_of_ten(words, level):
    assert preferences.level(words) == level


@pytest.mark.parametrize(("words", "name"), NAMES.items())
def test_only_a_name_that_she_wants_is_taken(words, name):
    assert preferences.name(words) == name


@pytest.mark.parametrize(("words", "names"), TO_RING.items())
def test_only_whom_she_would_ring_is_offered(words, names):
    assert [person.name for person in messaging.to_ring(words, PEOPLE)] == names.split()
