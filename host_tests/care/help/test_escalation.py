"""The escalation table and the outbox's back-off, with no database and no gateway."""

from datetime import UTC, datetime, timedelta

import pytest

from companion_tools.care import help_settings
from companion_tools.care.help import call_status, calls, escalation, help_message, recipients
from companion_tools.care.notifications import outbox
from companion_tools.errors import UserError
from companion_tools.store.profiles import ContactProfile, ResidentProfile
from companion_tools.store.tokens import new_token
from host_tests.care.homes import attempt

NOON = datetime(2026, 7, 6, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
PACE = outbox.RetryPolicy(retry=MINUTE / 2, resend=2 * MINUTE)
TOM, OFFICE = ContactProfile(1, "Tom", "json://tom"), ContactProfile(2, "Office", "json://office")
ADA = ResidentProfile("a1", resident_id=1, name="Ada", time_zone="Europe/London")
ADA = ADA._replace(contacts=(TOM,), staff=(OFFICE,))


def fire(call, input, minute, who=None, **fields):
    """Returns the row that was taken."""
    fields |= {"contact_id": who.id, "name": who.name} if who else {}
    event = calls.new_event(new_token(), NOON + minute * MINUTE, "a1", **fields)
    taken = escalation.fire(call, input, event)
    calls.address(calls.Case(call, ADA), event.at)
    return taken and event.row


@pytest.fixture
def call():
    call = escalation.begin(ADA, NOON)
    fire(call, "alert", 0)
    return call


def run(call, start, minutes, outcome="taken"):
    """The minutes at which each contact is sent something."""
    sent = {}
    for minute in (start + half / 2 for half in range(2 * minutes)):
        now = NOON + minute * MINUTE
        fire(call, "time", minute)
        for message in [one for one in call.messages if not one.done]:
            verdict = recipients.review(call, message, now)
            message.done = verdict == "drop" or outbox.is_finished(message, now)
            if verdict == "send" and not message.done and outbox.is_due(message, now, PACE):
                attempt(message, now, outcome)
                sent.setdefault(message.name, []).append(minute)
    return sent


def test_the_waits_grow_and_after_a_day_staff_are_told_once_that_the_repeats_stop(call):
    sent = run(call, 0, 30 * 60)
    assert sent["Tom"][:8] == [0, 2, 6, 14, 30, 62, 126, 190]
    assert 23 * 60 < sent["Tom"][-1] <= 24 * 60
    assert (sent["Office"], call.state) == ([*sent["Tom"], 24 * 60 + 0.5], "lapsed")


def test_somebody_who_is_both_family_and_staff_is_told_once():
    twice = TOM, ContactProfile(3, "Tom at work", TOM.url)
    assert [message.name for message in outbox.address("topic", twice, NOON)] == ["Tom"]


def test_failures_back_off_and_end_after_a_day(call):
    sent = run(call, 0, 30 * 60, "refused")["Tom"]
    assert sent[:8] == [0, 0.5, 1.5, 3.5, 7.5, 15.5, 31.5, 47.5]
    assert 23 * 60 < sent[-1] <= 24 * 60


def test_a_lesser_message_whose_service_times_out_is_sent_a_dozen_times_in_all():
    call = escalation.begin(ADA, NOON)
    fire(call, "answer", 0)
    assert len(run(call, 0, 48 * 60, "timed out")["Office"]) == 12


def test_somebody_who_cannot_go_is_left_alone_and_the_others_are_not(call):
    run(call, 0, 1)
    fire(call, "cannot", 1, TOM)
    assert run(call, 1, 9) == {"Office": [2, 6]}
    assert call_status.of_call(call)[2:4] == ("told", ("Office",))


def test_the_repeats_begin_again_when_whoever_was_going_cannot(call):
    run(call, 0, 1)
    assert (fire(call, "going", 1, TOM), run(call, 1, 9)) == ("going", {})
    assert (fire(call, "cannot", 10, TOM), run(call, 10, 1)) == ("not_going", {"Office": [10]})


@pytest.mark.parametrize(
    ("minute", "dangers", "word", "sent"),
    [(5, [], "coming", None), (5, ["fire"], "told", [5, 7, 11]), (20, [], "told", [20, 22, 26])],
)
def test_an_answer_covers_more_of_the_same_trouble_and_no_other(call, minute, dangers, word, sent):
    run(call, 0, 1)
    fire(call, "going", 1, TOM)
    fire(call, "alert", minute, dangers=dangers)
    assert run(call, minute, 10).get("Tom") == sent
    assert call_status.of_call(call).word == word


def test_an_all_clear_goes_once_and_only_to_those_who_were_told(call):
    run(call, 0, 1)
    call.messages[1].attempts[0].outcome = "refused"
    fire(call, "all_right", 1)
    assert run(call, 1, 60) == {"Tom": [1]}


def test_talk_of_suicide_outlasts_an_all_clear_and_a_relative_who_is_going():
    call = escalation.begin(ADA, NOON)
    for input in "distress", "alert":
        fire(call, input, 0)
    run(call, 0, 1)
    fire(call, "going", 1, TOM)
    assert fire(call, "all_right", 1) == "alert_withdrawn"
    sent = run(call, 1, 9)
    assert (sent["Office"], call.state, fire(call, "all_right", 10)) == ([2, 6], "calling", False)


def test_an_all_clear_that_waited_out_an_outage_does_not_withdraw_a_later_fall(call):
    fire(call, "alert", 2, dangers=["fall"])
    assert (fire(call, "all_right", 1), call.state) == (False, "calling")


def test_talk_of_suicide_that_has_lapsed_is_not_withdrawn_with_a_later_alert(call):
    for input, minute in ("distress", 0), ("time", 1500), ("alert", 1501), ("all_right", 1502):
        fire(call, input, minute)
    run(call, 1502, 1)
    assert call.state == "lapsed"


@pytest.mark.parametrize("state", escalation.OPEN)
@pytest.mark.parametrize("input", ["alert", "distress", "worry", "overdose", "silence", "close"])
def test_no_open_state_refuses_trouble_or_staff(state, input):
    call = escalation.begin(ADA, NOON)
    call.state = state
    assert fire(call, input, 0)


@pytest.mark.parametrize(
    ("flat", "later", "body"),
    [
        ("", 0, "Ada needs help (13:00 BST). Please go now."),
        ("Room 4", 0, "Ada, Room 4, needs help (13:00 BST). Please go now."),
        ("4", 1, "Ada, flat 4, needs help (13:00 BST on Mon 06 Jul). Please go now."),
    ],
)
def test_a_message_says_where_and_when(call, flat, later, body):
    home, now = ADA._replace(flat=flat), NOON + timedelta(days=later)
    assert help_message.compose(call, call.events[0], home, now).body == body


@pytest.mark.parametrize(
    "url", ["care.example.org", "wss://care.example.org", "https://a.org/login?next=/", "http://[x"]
)
def test_a_public_address_that_would_give_dead_links_is_refused(monkeypatch, url):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", url)
    with pytest.raises(UserError, match="COMPANION_PUBLIC_URL must be"):
        help_settings.from_environment()
