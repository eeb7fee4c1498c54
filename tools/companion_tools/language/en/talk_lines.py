"""The words about a live talk: to the resident, and on the responder's page."""

from pathlib import Path

from companion_tools.language.en.screen_text import drawable

# `python -m lab.record_notices` records these words, for when no voice is to be had.
SOMEBODY_IS_ON = "Somebody is on the line, and can hear you. Their name is on my screen."
SOMEBODY_IS_ON_CLIP = Path(__file__).with_name("somebody_is_on.ulaw")

ONE_MOMENT = "One moment."
NOT_PUT_THROUGH = "All right, I will not put them through."
NO_LONGER_WAITING = "They are no longer waiting to talk to you."
_YES_OR_NO = "Please say yes or no"
_NOBODYS = "The caller"  # at a unit that has no resident

# What the page says in each state of a talk
_STATES = {
    "waiting": "Calling {resident}’s unit.",
    "ringing": "Ringing. {resident} is being asked whether to talk to you.",
    "announcing": "{resident} is being told that you are on the line.",
    "connected": "You can hear {resident}. Hold the button while you speak. {minutes} min left.",
}
# Why a talk is over, or cannot begin. The call's history has these words too.
_ENDINGS = {
    "hung_up": "The talk was ended from the page.",
    "stopped": "{resident} pressed Stop.",
    "muted": "{resident} has muted the unit, so nobody can talk through it.",
    "declined": "{resident} said no.",
    "unanswered": "{resident} did not answer.",
    "too_long": "The time for one talk is up.",
    "busy": "Somebody else is talking to {resident}, or ringing.",
    "gave_way": "Somebody else was put through to {resident}.",
    "rung_enough": "{resident} has been rung several times from here in the last hour.",
    "offline": "{resident}’s unit is not connected.",
    "outdated": "{resident}’s unit needs an update before anybody can talk through it.",
    "safe_mode": "{resident}’s unit has a fault, so nobody can talk through it.",
    "not_allowed": "The call is closed, or this page may no longer be used to talk.",
    "page_lost": "The phone’s connection was lost.",
    "failed": "Something went wrong on the way to {resident}’s unit.",
}


def on_the_line(name: str) -> str:
    return f"{name} is on the line, and can hear you."


def from_the_staff(name: str) -> str:
    return f"{name} from the staff"


def ring(name: str, again: bool) -> str:
    """Return the question, in one sentence, so that a tap in the middle of it leaves it open."""
    first = _YES_OR_NO if again else f"{name} would like to talk to you"
    return f"{first}: shall I put {name if again else 'them'} through?"


def ring_title(name: str) -> str:
    return f"Talk to {drawable(name)[:30]}?"


def state(name: str, resident: str | None, minutes: int) -> str:
    return _STATES[name].format(resident=resident or _NOBODYS, minutes=minutes)


def ending(name: str, resident: str | None) -> str:
    return _ENDINGS[name].format(resident=resident or _NOBODYS)


def logged(name: str, began: bool, ending: str) -> str:
    """Return the line for a call's history."""
    what = f"{name}’s talk ended" if began else f"{name} rang, and was not put through"
    return f"{what}. {ending}"
