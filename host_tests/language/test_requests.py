"""Requests are found by their meaning, and talk that is only like one is left alone."""

import pytest

from companion_tools.language.en.intents import recognise
from companion_tools.language.requests import request

pytestmark = pytest.mark.slow

MEANT = {
    "Could you make the volume louder?": "louder",
    "Speak up dear, I'm a bit deaf.": "louder",
    "Slow down your talking.": "slower",
    "Please speak faster.": "faster",
    "You what?": "again",
    "Volume four.": "volume",
    "Text Tom and tell him I am running late.": "message",
    "Have I had my pills this morning? I can't remember.": "taken",
    "Call me Mrs Byron.": "call_me",
    "Snooze it for ten minutes.": "change",
    "Change my tablet reminder to seven.": "change",
    "Add five minutes to my timer.": "change",
    "How long is left on my timer?": "reminders",
    "What have I got on this week?": "agenda",
    "When's my doctor's appointment?": "agenda",
    "Don't check on me while I'm away.": "pause",
    "Mute.": "mute",
    "Turn the microphone off, please.": "mute",
    "Mute the television.": "unable",
    "Are you the thing Sue bought me?": None,
    "I'm going to Sue's for the weekend, so I won't be here.": None,
    "I've had my pills this morning.": None,
    "They used to call me Ginger.": None,
}


@pytest.mark.parametrize(("words", "intent"), MEANT.items())
def test_a_request_is_found_by_its_meaning(words, intent):
    assert (recognise(words) or request(words)) == intent
