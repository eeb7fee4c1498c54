"""Where features meet: calls for help, doses and messages, with other things going on."""

from datetime import time

import pytest

from companion_tools.care.agenda import check_in_plans, items, scheduling, spoken_messages
from companion_tools.care.help import calls
from companion_tools.care.records import personal_data
from companion_tools.errors import UserError
from companion_tools.language.en import help_lines
from companion_tools.plans.files import shipped_plans
from companion_tools.store import operators, plans, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, Call, CallEvent, Occurrence

pytestmark = pytest.mark.slow

FALL, WORRY, SUICIDE = "I have fallen.", "I feel very dizzy.", "I want to kill myself."
DOSE = "It is time for your tablets"


@pytest.fixture
def world(world):
    """Ada has only one unit."""
    world.change(units.assign, "a2", None)
    return world


def heard(world, words, unit="a1"):
    return sum(words in said.text for said in world.speech if said.unit == unit)


def titles(world, who):
    return [sent.title for sent in world.inbox(who)]


def events(world):
    return [event.row for event in world.rows(CallEvent)]


def send(world, text, **options):
    world.change(lambda db: spoken_messages.send(db, residents.get(db, 1), text, **options))


def schedule(world, plan, at="09:00"):
    world.change(plans.save, "plan", plan)
    return world.change(scheduling.add_check_in, 1, "plan", time.fromisoformat(at))


def fall_due(world, how):
    """A dose, at 09:00, by each of the ways in which one can come."""
    match how:
        case "a carer's":
            world.remind("Ada", DOSE, "09:00")
        case "a carer's that asks nothing":
            world.remind("Ada", DOSE, "09:00", "nothing")
        case "her own":
            nine = utc_now().replace(hour=9, minute=0, second=0)
            world.change(items.add_own, 1, "own", "reminder", "to take your tablets", nine)
        case "a message":
            send(world, "Please take your tablets.", at="09:00")
        case "a plan":
            schedule(world, shipped_plans()["reminder"].read_text())


def invitations(world):
    return heard(world, DOSE) + heard(world, "take your tablets")


any_dose = pytest.mark.parametrize(
    "how", ["a carer's", "a carer's that asks nothing", "her own", "a message", "a plan"]
)


# Calls for help


@pytest.mark.parametrize(
    ("minutes", "words", "way"),
    [
        (1, "There is a fire.", "tap"),
        (1, WORRY, "tap"),
        (45, "There is a fire.", "tap"),
        (45, "Help me!", "cry"),
    ],
)
def test_new_trouble_is_passed_on_although_somebody_is_going(world, ada, minutes, words, way):
    ada.touch_help()
    world.visit(world.inbox("sue")[0], "going")
    world.wait(minutes=minutes)
    ada.say(words, way)
    news = [title for title in titles(world, "tom") if "still" not in title]
    assert news == ["Ada needs help", "Ada needs help again"]
    assert events(world) == ["alert", "going", *["overdue"] * (minutes > 20), "alert"]


def test_more_of_the_same_trouble_is_recorded_and_floods_nobody(world, ada):
    for words in [FALL, "Help!", "I can't get up.", "Help me, please."] * 2:
        assert ada.say(words).startswith("I have told Sue")
    ada.touch_help()
    assert (len(world.inbox("sue")), events(world)) == (1, ["alert", *["more_alert"] * 8])


def test_talk_of_suicide_reaches_staff_when_a_cry_woke_the_unit(world, ada):
    said = ada.say("Help me, I want to kill myself.", "cry")
    assert said.startswith("I am so sorry") and "I have told the staff" in said
    ada.say("No.")
    assert {(sent.to, sent.title) for sent in world.sent} == {
        (who, "Ada needs someone with them") for who in ("office", "warden")
    }


@pytest.mark.parametrize("words", ["Help me, Robin!", "Help, Robin", "Help me Robin"])
def test_a_call_that_sounds_like_the_name_is_a_call(ada, words):
    assert ada.say(words, "name").startswith("I have told Sue")


@pytest.mark.parametrize("words", ["Oh, cancel that.", "No, I'm fine thanks.", "I'm all right."])
@pytest.mark.parametrize("answer", ["Yes.", "No.", "It is cold in here."])
def test_words_that_may_be_about_something_else_withdraw_nothing_unasked(world, ada, words, answer):
    ada.say(FALL)
    assert ada.say(words) == help_lines.SHALL_I_WITHDRAW
    assert (ada.screen["choices"], len(world.inbox("tom"))) == (["Yes", "No"], 1)
    ada.say(answer)
    assert ("Ada now says they are all right" in titles(world, "tom")) == (answer == "Yes.")


def test_a_no_to_the_staffs_message_is_no_all_clear(world, ada):
    ada.say(FALL)
    ada.close()
    send(world, "Do you need a blanket?")
    assert "leave it on the screen" in ada.say("No, I'm fine thanks.")
    assert events(world) == ["alert"]


def test_a_touch_and_a_fall_are_one_call_and_closing_it_ends_the_repeats(world, ada):
    ada.touch_help()
    ada.say(FALL)
    [call] = world.rows(Call)
    world.close_call("Ada")
    sent = len(world.sent)
    world.wait(hours=2)
    assert ([event.row for event in call.events], len(world.sent)) == (["alert", "alert"], sent)


@pytest.mark.parametrize("what", ["message", "plan"])
def test_what_is_not_about_the_call_waits_for_its_end(world, ada, what):
    if what == "message":
        send(world, "Bingo is at three.", at="09:00")
    else:
        schedule(world, "name: plan\nsteps: [{id: a, say: Bingo is at three.}, {id: b, say: Bye.}]")
    ada.say(FALL)
    world.wait(minutes=55)
    assert heard(world, "Bingo") == 0 and "Bingo" not in str([ada.screen, ada.rest])
    world.wait(minutes=10)
    assert heard(world, "Bingo") == 1


def test_staffs_words_to_her_are_spoken_at_once_in_a_call_even_in_quiet_hours(world, ada):
    world.change(residents.change, 1, quiet_from=time(21), quiet_until=time(10))
    ada.say(FALL)
    ada.close()
    tom = world.change(lambda db: operators.add(db, "Tom", "no password", "relative", 1).id)
    send(world, "Lunch is at one.", relative_id=tom)
    send(world, "I am on my way.")
    assert (heard(world, "I am on my way"), heard(world, "Lunch")) == (1, 0)


def test_an_all_clear_says_only_what_is_true_of_this_call(world, ada):
    ada.say(FALL)
    assert "I have told Sue" in ada.say("False alarm.")
    for words in SUICIDE, "No.":
        ada.say(words)
    said = ada.say("I'm all right.")
    assert "that you are all right" not in said and "I have told the staff" in said
    assert [call.state for call in world.rows(Call)] == ["calling"]


def test_a_touch_made_offline_belongs_to_whoever_had_the_unit(world, ada):
    ada.wants_link = False
    ada.disconnect()
    ada.touch_help()
    world.wait(minutes=1)
    for resident in None, 2:
        world.change(units.assign, "a1", resident)
    ada.wants_link = True
    world.wait(seconds=30)
    assert (titles(world, "tom"), titles(world, "joe")) == (["Ada needs help"], [])
    assert (ada.pending_touch, world.speech, "help" in ada.screen) == (None, [], False)


def test_a_touch_during_the_question_makes_one_call_with_no_refusal_in_it(world, ada):
    ada.say(WORRY)
    ada.touch_help()
    world.wait(minutes=1)
    assert (len(world.rows(Call)), events(world)) == (1, ["asking", "alert"])


def test_a_call_belongs_to_the_resident_and_not_to_a_unit(world, ada):
    world.change(units.assign, "a2", 1)
    ada.say(FALL)
    world.wait(seconds=3)
    other = world.units["a2"]
    assert other.screen["help"] == "told"
    assert other.say("Lovely weather.").startswith("I have told Sue")
    assert "that you are all right" in other.say("False alarm.")


def test_everybody_sees_who_is_going_and_who_then_cannot(world, ada):
    ada.say(FALL)
    ada.close()
    [sues], [toms] = world.inbox("sue"), world.inbox("tom")
    world.visit(sues, "going")
    assert "Sue is going" in world.visit(toms).text
    world.wait(seconds=30)
    world.visit(sues, "cannot")
    world.wait(seconds=30)
    assert "Sue can’t go" in world.visit(toms).text
    assert world.speech[-1].text.startswith("Sue cannot come after all. I have told Tom")


@pytest.mark.parametrize("erased", [False, True], ids=["reassigned", "erased"])
@pytest.mark.parametrize("noticed", [False, True])
def test_nothing_passes_between_residents_during_the_question(world, ada, erased, noticed):
    ada.say(WORRY)
    if erased:
        personal_data.erase(world.store, 1)
    world.store.transact(units.assign, "a1", 2)
    if not noticed:
        ada.close()
    world.wait(minutes=1)
    assert titles(world, "office") == ["Ada needs help"] * (not erased)
    assert (len(world.speech), titles(world, "joe"), "help" in ada.screen) == (1, [], False)


def test_pardon_does_not_bring_back_news_that_is_no_longer_true(world, ada):
    ada.say(FALL)
    world.visit(world.inbox("sue")[0], "going")
    assert "They say they are coming" in ada.say("Is anyone coming?")
    world.visit(world.inbox("sue")[0], "cannot")
    assert ada.say("Pardon?").startswith("Sue cannot come after all")


def test_a_no_is_not_answered_as_if_nobody_had_been_told(world, ada):
    ada.say("I swallowed the whole bottle of pills.")
    assert "I have let the staff know" in ada.say("No.")
    ada.say(FALL)
    world.wait(minutes=61)
    assert "Shall I tell" in ada.say(WORRY)
    assert ada.say("No.").startswith("I have told Sue")


def test_repeated_talk_of_an_overdose_tells_staff_once(world, ada):
    for _ in range(3):
        for words in "I swallowed the whole bottle of pills.", "No.":
            ada.say(words)
        world.wait(seconds=30)
    assert titles(world, "office") == ["Ada may have taken too much medicine"]


def test_a_call_is_not_closed_over_a_cry_that_staff_have_not_seen(world, ada):
    for words in FALL, "Help!":
        ada.say(words)
    with pytest.raises(UserError, match="something new"):
        world.change(calls.close, 1, "Sam", utc_now(), seen=1)


def test_an_answer_that_crosses_the_closing_opens_no_call_and_starts_no_small_talk(world, ada):
    ada.say(FALL)
    ada.close()
    world.store.transact(calls.close, 1, "Sam", utc_now())
    world.visit(world.inbox("sue")[0], "going")
    world.wait(seconds=30)
    assert [call.state for call in world.rows(Call)] == ["closed"]
    assert world.speech[-1].text == help_lines.NOTHING_MORE


def test_a_link_with_a_full_stop_opens_and_a_broken_one_says_so(world, ada):
    ada.say(FALL)
    assert "I am going" in world.visit(world.inbox("sue")[0], ending=".").text
    assert "not recognised" in world.visit(world.inbox("sue")[0], ending="x").text


def test_a_question_that_a_killed_gateway_left_open_becomes_the_alert(world, ada):
    ada.say(WORRY)
    ada.wants_link = False
    world.restart(kill=True)
    world.wait(seconds=70)
    assert titles(world, "tom") == ["Ada needs help"]


def test_a_call_that_nobody_closes_stops_no_tablets_and_never_expires_silently(world, ada):
    world.remind("Ada", DOSE, "10:00")
    ada.say(FALL)
    world.wait(hours=27)
    assert (heard(world, DOSE), [call.state for call in world.rows(Call)]) == (2, ["lapsed"])
    assert titles(world, "office").count("Ada has a call that has been open for a day") == 1
    assert max(sent.at for sent in world.sent if sent.urgent).day == 13
    assert not [sent for sent in world.sent if sent.urgent and sent.at > utc_now().replace(hour=9)]


# Medicines, reminders and messages


@any_dose
@pytest.mark.parametrize("interruption", [None, "drop", "kill"])
def test_a_dose_is_invited_once_and_after_that_only_asked_about(world, ada, how, interruption):
    fall_due(world, how)
    ada.interruption = interruption
    world.wait_until("09:03")
    for words in "Pardon?", "Louder.", "Hello.", "What's on today?", "Forget that.", "Hello.":
        ada.say(words)
        ada.close()
    world.wait(hours=1)
    assert invitations(world) == 1
    assert "take your" not in str([ada.screen, ada.rest])


def test_an_unanswered_dose_is_asked_about_twice_more_and_then_people_are_told(world):
    fall_due(world, "a carer's")
    world.wait(minutes=45)
    assert [said.text for said in world.speech] == [
        f"{DOSE}. Have you taken your tablets?",
        *["I am asking you again. Have you taken your tablets?"] * 2,
    ]
    assert "has not answered the 09:00 reminder" in world.inbox("office")[0].body


def test_a_plan_that_is_followed_at_each_tap_invites_its_dose_once(world, ada):
    world.change(check_in_plans.plan, "reminder")
    world.change(residents.change, 1, plan="reminder")
    for _ in range(2):
        ada.say("Hello.")
        world.wait(hours=3)
    assert invitations(world) == 1


def test_the_same_dose_set_twice_is_invited_once(world, ada):
    fall_due(world, "a carer's")
    for _ in range(2):
        ada.say("Remind me at nine o'clock to take my tablets.")
        ada.close()
    world.wait(hours=1)
    assert (invitations(world) - heard(world, "I will remind"), heard(world, "already")) == (1, 1)


@pytest.mark.parametrize("names", [("blue tablet", "white tablet"), ("Sinemet", "tonic")])
def test_two_medicines_at_one_time_are_both_invited(world, names):
    for name, at in zip(names, ("09:00", "09:01"), strict=True):
        world.remind("Ada", f"It is time for your {name}", at)
    world.wait(minutes=45)
    assert [heard(world, f"time for your {name}") for name in names] == [1, 1]


def test_one_medicine_in_other_words_is_invited_once(world):
    world.remind("Ada", "Please take your pills with water", "09:05")
    fall_due(world, "her own")
    world.wait(minutes=45)
    assert heard(world, "take your") == 1


def test_a_message_is_spoken_whole_or_else_reported(world):
    fall_due(world, "a carer's")
    world.wait_until("09:02")
    for text in "You mustn't take your tablets.", "Take your tablets, Mum.":
        send(world, text)
        world.wait(minutes=1)
    assert (heard(world, "You mustn't take your tablets."), heard(world, "Mum")) == (1, 0)
    assert "held back as it had just been invited" in world.inbox("office")[0].body


@any_dose
@pytest.mark.parametrize(
    "utterances",
    [["I have taken too many tablets."], ["I swallowed the whole bottle of pills.", "No."]],
)
def test_no_dose_is_invited_after_a_possible_overdose(world, ada, utterances, how):
    fall_due(world, how)
    for words in utterances:
        ada.say(words)
    world.close_call("Ada")
    world.wait_until("09:01")
    assert "dose, which was held back" in world.inbox("office")[-1].body
    world.resume_doses("Ada")
    world.wait(hours=2)
    assert invitations(world) == 0 and "held back" not in str(world.inbox("sue"))


def test_doses_are_held_from_day_to_day_until_staff_resume_them(world, ada):
    fall_due(world, "a carer's")
    for words in "I swallowed the whole bottle of pills.", "No.":
        ada.say(words)
    world.wait(hours=26)
    assert invitations(world) == 0
    assert "tablets" not in ada.say("What's on tomorrow?")
    assert "I will remind" not in ada.say("Remind me at four to take my tablets.")
    world.resume_doses("Ada")
    world.wait(hours=23)
    assert invitations(world) == 1


@any_dose
def test_a_dose_that_a_call_held_is_never_invited_late_and_staff_are_told_at_once(world, ada, how):
    fall_due(world, how)
    ada.say(FALL)
    world.wait_until("09:00:10")
    assert any("held back during a call" in sent.body for sent in world.inbox("office"))
    ada.say("False alarm.")
    world.wait(hours=2)
    assert invitations(world) == 0


@pytest.mark.parametrize("how", ["a carer's", "a plan"])
def test_a_reminder_that_is_removed_is_never_spoken_again_and_stays_on_record(world, ada, how):
    fall_due(world, how)
    world.wait_until("09:02")
    world.change(lambda db: scheduling.remove(db, db.get(Occurrence, 1).item))
    ada.say("Hello.")
    world.wait(hours=25)
    assert heard(world, "tablets") == 1
    assert [one.state for one in world.rows(Occurrence)] == ["unanswered"]


@any_dose
def test_a_dose_sounds_at_its_time_in_quiet_hours(world, how):
    fall_due(world, how)
    world.change(residents.change, 1, quiet_from=time(21), quiet_until=time(10))
    world.wait_until("09:01")
    assert invitations(world) == 1


@pytest.mark.parametrize("question", ["tablets", "done"])
@pytest.mark.parametrize(
    ("answers", "choice"),
    [
        (["Yes."], "Yes"),
        (["Not yet."], "Not yet"),
        (["Not yet.", "Yes, I have."], "Yes"),
        (["Okay.", "Okay."], "Unclear"),
        (["What time is it?", "Yes."], "Unclear"),
    ],
)
def test_staff_hear_of_any_answer_to_a_carers_question_but_yes(
    world, ada, question, answers, choice
):
    world.remind("Ada", "Please see to it", "09:00", question)
    world.wait_until("09:00:05")
    for words in answers:
        ada.say(words)
    world.wait(minutes=1)
    assert [answer.choice for answer in world.rows(Answer)] == [choice]
    assert len(world.inbox("office")) == (choice != "Yes")


def test_ok_on_a_carers_question_has_it_asked_aloud(world, ada):
    fall_due(world, "a carer's")
    world.wait_until("09:45")
    ada.touch_ok()
    world.wait(seconds=5)
    assert (ada.screen["choices"], world.rows(Answer)) == (["Yes", "Not yet"], [])
    ada.choose("Yes")
    world.wait(seconds=5)
    assert titles(world, "office")[-1] == "Ada has now answered the check-in"


@pytest.mark.parametrize(
    ("which", "gets_it"),
    [
        ("My daughter.", "sue"),
        ("Sue the warden.", "warden"),
        ("Not the warden, my own Sue.", "sue"),
        ("Sue on the staff", "warden"),
    ],
)
def test_a_message_to_one_of_two_sues_asks_which(world, ada, which, gets_it):
    assert "your own Sue or Sue on the staff" in ada.say("Tell Sue that the carers are rude to me.")
    assert "The carers are rude to me." in ada.say(which)
    ada.say("Yes.")
    assert [sent.to for sent in world.sent] == [gets_it]


@pytest.mark.parametrize(("away", "most"), [(False, 12), (True, 0)])
def test_a_missed_reminder_is_reported_with_a_back_off_and_not_when_away(world, ada, away, most):
    world.wait(minutes=5)
    fall_due(world, "her own")
    world.change(lambda db: scheduling.set_away(db, residents.get(db, 1), "today" * away or "none"))
    ada.mute(True)
    world.outcomes["office"] = "timed out"
    world.wait(hours=48)
    assert most / 2 <= len(world.inbox("office")) <= most


def test_each_recipient_has_their_own_result(world, ada):
    ada.wants_link, world.outcomes["sue"] = False, "refused"
    ada.disconnect()
    world.wait(minutes=20)
    world.outcomes.clear()
    world.wait(minutes=20)
    assert titles(world, "sue") == titles(world, "office") == ["Ada's companion is offline"]


def test_a_gateway_that_is_down_for_a_day_sends_staff_one_message(world):
    for how in "a carer's", "her own":
        fall_due(world, how)
    send(world, "Bingo is at three.", at="09:00")
    world.restart(kill=True, hours=26)
    world.wait(hours=3)
    assert {(sent.to, sent.title) for sent in world.sent} == {
        (who, "Companion has had an outage") for who in ("office", "warden")
    }
    assert len(world.sent) == 2


@pytest.mark.parametrize("interruption", ["drop", "kill"])
def test_a_message_that_was_cut_off_is_offered_again(world, ada, interruption):
    ada.interruption = interruption
    send(world, "Bingo is at three.")
    world.wait(minutes=30)
    assert heard(world, "Bingo") == 2


def test_what_is_on_is_what_will_really_happen(world, ada):
    fall_due(world, "a carer's")
    assert "I will remind you about your tablets" in ada.say("What's on today?")
    assert "about your tablets" in ada.say("What reminders have I got?")
    world.change(lambda db: scheduling.set_away(db, residents.get(db, 1), "tomorrow"))
    assert ada.say("What's on today?") == "I have no reminders for the rest of today."
    assert "paused" in ada.say("What reminders have I got?")


def test_a_yes_after_another_question_is_no_answer_to_the_plans(world, ada):
    fall_due(world, "a plan")
    world.wait_until("09:00:05")
    for words in "Tell Tom that I am fine.", "Yes.", "Yes.":
        ada.say(words)
    world.wait(minutes=1)
    assert "Yes" not in [answer.choice for answer in world.rows(Answer)]
