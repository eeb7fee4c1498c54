from datetime import UTC, datetime, timedelta

import pytest

from companion_tools.care import help_message, help_settings
from companion_tools.care.help import Case, Pace
from companion_tools.errors import UserError
from companion_tools.store import contacts, homes
from companion_tools.store.help_requests import note_outcome
from companion_tools.store.models import HelpRequest
from host_tests.care.homes import message_to, move_in

NOON = datetime(2026, 7, 6, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
PACE = Pace(retry=MINUTE / 2, resend=2 * MINUTE)


@pytest.fixture
def case(store):
    with store.write() as db:
        ada = move_in(db)
        contacts.add(db, ada, "Tom", "json://tom")
        contacts.add(db, None, "Office", "json://office")
        contacts.add(db, None, "Tom at work", "json://tom")
        case = Case(homes.of_units(db, ["a1"])["a1"])
    call(case, NOON)
    return case


def call(case, at):
    case.requests.append(HelpRequest(key=str(at), kind="alert", told=[]))
    case.requests[-1].asked_at = case.requests[-1].received_at = at


def run(case, start, minutes, outcome="taken"):
    """The minutes at which each contact is sent something."""
    sent = {}
    for minute in (start + half / 2 for half in range(2 * minutes)):
        for request, to in list(case.due(NOON + minute * MINUTE, PACE)):
            fields = {"contact_id": to.contact.id, "follow_up": bool(request.cleared_at)}
            request.messages.append(message_to(to.contact.name, NOON + minute * MINUTE, **fields))
            note_outcome(request, request.messages[-1], outcome)
            sent.setdefault(to.contact.name, []).append(minute)
    return sent


def answer(case, index, word, minute):
    message = case.requests[0].messages[index]
    message.answer, message.answered_at = word, NOON + minute * MINUTE


def test_the_waits_grow_and_end_after_a_day(case):
    sent = run(case, 0, 30 * 60)
    assert sent.keys() == {"Tom", "Office"}
    assert sent["Tom"][:8] == [0, 2, 6, 14, 30, 62, 126, 190]
    assert 23 * 60 < sent["Tom"][-1] <= 24 * 60


def test_failures_back_off(case):
    assert run(case, 0, 50, "refused")["Tom"] == [0, 0.5, 1.5, 3.5, 7.5, 15.5, 31.5, 47.5]


def test_somebody_who_cannot_go_is_left_alone_and_the_others_are_not(case):
    run(case, 0, 1)
    answer(case, 0, "cannot", 1)
    assert run(case, 1, 9) == {"Office": [2, 6]}
    assert case.standing(NOON).state == "told"


@pytest.mark.parametrize(
    ("minute", "state", "sent"), [(5, "coming", [5]), (20, "told", [20, 22, 26])]
)
def test_a_further_call_is_sent_and_an_old_answer_does_not_cover_it(case, minute, state, sent):
    run(case, 0, 1)
    answer(case, 0, "going", 1)
    call(case, NOON + minute * MINUTE)
    assert run(case, minute, 10) == {"Tom": sent, "Office": sent}
    assert case.standing(NOON + 30 * MINUTE).state == state


def test_an_all_clear_goes_once_and_only_to_those_who_were_told(case):
    run(case, 0, 1)
    case.requests[0].messages[1].outcome = "refused"
    case.requests[0].cleared_at = NOON + MINUTE
    assert run(case, 1, 60) == {"Tom": [1]}


@pytest.mark.parametrize(
    ("flat", "later", "body"),
    [
        ("", 0, "Ada needs help (13:00 BST). Please go now."),
        ("Room 4", 0, "Ada, Room 4, needs help (13:00 BST). Please go now."),
        ("4", 1, "Ada, flat 4, needs help (13:00 BST on Mon 06 Jul). Please go now."),
    ],
)
def test_a_message_says_where_and_when(case, flat, later, body):
    home, now = case.home._replace(flat=flat), NOON + timedelta(days=later)
    assert help_message.compose(case.requests[0], home, now).body == body


@pytest.mark.parametrize(
    "url", ["care.example.org", "wss://care.example.org", "https://a.org/login?next=/", "http://[x"]
)
def test_a_public_address_that_would_give_dead_links_is_refused(monkeypatch, url):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", url)
    with pytest.raises(UserError, match="COMPANION_PUBLIC_URL must be"):
        help_settings.from_environment()
