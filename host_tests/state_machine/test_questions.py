"""The three questions about trouble: whether to call, about suicide, and whether to tell staff."""

import pytest

from companion_tools.store import contacts
from companion_tools.store.models import CallEvent, Contact

pytestmark = pytest.mark.slow

WORRY = "I feel very dizzy."
DESPAIR = "Everybody would be better off without me."
SCAM = "He wants my PIN number. Should I give it to him?"
BOILER = "My boiler has broken down."
DIRECTLY = "Are you thinking of ending your life?"
STAFF_URGENTLY = [("office", True), ("warden", True)]
STAFF_CALMLY = [("office", False), ("warden", False)]
EVERYBODY = [("office", True), ("sue", True), ("tom", True), ("warden", True)]


def told(world):
    world.wait(seconds=1)
    return sorted({(sent.to, sent.urgent) for sent in world.sent})


def events(world):
    return [event.row for event in world.rows(CallEvent)]


def test_the_question_says_what_it_heard_and_whom_it_would_tell(ada):
    assert ada.say(WORRY) == (
        "I heard you say: I feel very dizzy. That sounds serious."
        " Shall I tell Sue, Tom and the staff?"
    )
    assert ada.screen["title"] == "Shall I tell Sue, Tom and the staff?"


def test_staff_are_named_however_many_contacts_she_has(world, ada):
    world.change(contacts.add, 1, "Ann", "json://ann", False)
    assert ada.say(WORRY).endswith("your other contacts and the staff?")


def test_of_a_long_utterance_only_the_trouble_is_said_back(ada):
    chat = "We had a lovely lunch at the garden centre, and I bought some bulbs for the front."
    said = ada.say(f"{chat} Now my wife has gone blue and I can't wake her. {chat}")
    assert said.startswith("I heard you say: Now my wife has gone blue and I can't wake her. That")


@pytest.mark.parametrize("words", ["Eh?", "Tell them what?", "Pardon?", "You what?", "Why?"])
def test_a_question_that_was_not_caught_is_put_again_louder_and_more_plainly(world, ada, words):
    ada.say(WORRY)
    said = ada.say(words)
    assert "I feel very dizzy" in said and "that you need help. Please say yes or no." in said
    assert ada.say("No.").startswith("All right, I will not call Sue, Tom or the staff.")
    [louder] = ada.volumes
    ada.close()
    world.wait(seconds=1)
    assert (ada.volumes, told(world)) == ([louder, louder - 2], [])


def test_somebody_who_can_only_say_eh_is_not_asked_for_ever(world, ada):
    ada.say(WORRY)
    said = [ada.say("Eh?") for _ in range(3)]
    assert said[-1].startswith("I have told") and told(world) == EVERYBODY


def test_what_may_be_talk_of_suicide_is_asked_about_and_nobody_is_told_yet(world, ada):
    said = ada.say(DESPAIR)
    assert "better off without me" in said and "tell the staff" in said and said.endswith(DIRECTLY)
    assert (ada.screen["title"], told(world)) == (DIRECTLY, [])


@pytest.mark.parametrize("no", ["No.", "Good heavens, no!", "Of course not, don't be silly."])
def test_a_plain_no_to_that_tells_nobody(world, ada, no):
    ada.say(DESPAIR)
    assert ada.say(no).startswith("I am glad")
    world.wait(minutes=20)
    assert (events(world)[:2], told(world)) == (["asking_directly", "declined"], [])


@pytest.mark.parametrize(
    "answer",
    [
        *("Yes.", "Sometimes.", "", "Not yet.", "No, not yet.", "Don't tell anyone."),
        *("No, but I do wonder sometimes.", "I want to die.", "Stop."),
    ],
)
def test_anything_else_reaches_staff_and_not_her_family(world, ada, answer):
    ada.say(DESPAIR)
    said = ada.say(answer)
    assert "I have told the staff" in said and said.endswith("Shall I tell Sue and Tom?")
    ada.say("No.")
    assert told(world) == STAFF_URGENTLY


ENDINGS = {
    "silence": lambda world, ada: world.wait(seconds=30),
    "a lost link": lambda world, ada: ada.disconnect(),
    "a dead gateway": lambda world, ada: (world.restart(kill=True), world.wait(seconds=90)),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("words", "people"), [(WORRY, EVERYBODY), (DESPAIR, STAFF_URGENTLY), (SCAM, STAFF_CALMLY)]
)
def test_no_answer_reaches_those_whom_the_question_named(world, ada, ending, words, people):
    ada.say(words)
    world.wait(seconds=1)
    ENDINGS[ending](world, ada)
    assert told(world) == people


@pytest.mark.parametrize("reason", ["dismiss", "muted"])
def test_stop_or_mute_is_no_plain_no(world, ada, reason):
    ada.say(DESPAIR)
    ada.close(reason)
    assert told(world) == STAFF_CALMLY


@pytest.mark.parametrize(
    ("words", "advice", "note"),
    [
        (SCAM, "Do not give anybody your PIN", "fraudster"),
        ("I've run out of my water tablets.", "anybody else's medicine", "without medicine"),
        (BOILER, "mend it yourself", "something broken"),
    ],
)
def test_what_needs_a_person_soon_gets_advice_and_an_offer(world, ada, words, advice, note):
    said = ada.say(words)
    assert advice in said and said.endswith("Shall I tell the staff?")
    assert ada.say("Yes please.") == "I have told the staff, and asked them to look in."
    assert told(world) == STAFF_CALMLY and note in world.sent[0].body
    assert ada.say("The roses are out.").startswith("That is nice")


def test_an_offer_that_is_turned_down_tells_nobody(world, ada):
    ada.say(BOILER)
    assert ada.say("No, thank you.").startswith("All right, I will not call the staff.")
    world.wait(minutes=5)
    assert told(world) == []


def test_staff_who_could_not_be_told_of_a_need_are_not_said_to_have_been(world, ada):
    world.outcomes = {"office": "refused", "warden": "refused"}
    ada.say(BOILER)
    assert "have not yet" in ada.say("Yes.")


def test_with_no_staff_she_still_gets_the_advice_and_is_still_asked_about_suicide(world, ada):
    world.change(lambda db: db.query(Contact).filter_by(resident_id=None).delete())
    said = ada.say(SCAM)
    assert "your PIN" in said and "no way to reach any staff" in said
    said = ada.say(DESPAIR)
    assert said.endswith(DIRECTLY) and "staff" not in said


@pytest.mark.parametrize("first", [BOILER, DESPAIR])
def test_an_emergency_is_not_taken_for_the_answer_to_a_lesser_question(world, ada, first):
    ada.say(first)
    assert "Shall I tell Sue" in ada.say("My husband is not breathing.")
    ada.say("Yes.")
    assert set(EVERYBODY) <= set(told(world))


def test_a_need_that_comes_with_a_no_gets_its_own_offer(world, ada):
    ada.say(WORRY)
    assert ada.say(f"No. {BOILER}").endswith("Shall I tell the staff?")
    assert told(world) == []


def test_a_need_does_not_raise_the_alert_again_or_end_it(world, ada):
    ada.say("I have fallen.")
    assert ada.say(BOILER).endswith("Shall I tell the staff?")
    assert ada.say("No.").startswith("I have told Sue")
    assert events(world) == ["alert", "offering", "declined"]


@pytest.mark.parametrize("words", [WORRY, DESPAIR])
def test_a_spoken_mute_is_taken_as_a_touched_one(world, ada, words):
    ada.say(words)
    ada.say("Mute.")
    world.wait(minutes=5)
    assert told(world) == STAFF_CALMLY


@pytest.mark.parametrize("answer", ["No.", "Yes."])
@pytest.mark.parametrize(("words", "people"), [(WORRY, EVERYBODY), (DESPAIR, STAFF_URGENTLY)])
def test_an_answer_at_her_other_unit_leaves_this_question_open(world, ada, words, people, answer):
    ada.say(words)
    for utterance in BOILER, answer:
        world.units["a2"].say(utterance)
    world.wait(seconds=1)
    ENDINGS["a dead gateway"](world, ada)
    assert [one for one in told(world) if one[1]] == people


def test_a_second_need_that_comes_with_a_yes_gets_its_own_advice(world, ada):
    ada.say(BOILER)
    assert "anybody else's medicine" in ada.say("Yes, and I've run out of my water tablets.")
    ada.say("Yes.")
    world.wait(seconds=1)
    notes = " ".join(sent.body for sent in world.sent)
    assert "something broken" in notes and "without medicine" in notes


def test_a_need_is_not_lost_while_a_graver_question_is_put_again(world, ada):
    ada.say(WORRY)
    assert "Please say yes or no" in ada.say("I've run out of my water tablets.")
    ada.say("No.")
    assert told(world) == STAFF_CALMLY and "without medicine" in world.sent[0].body


@pytest.mark.parametrize("first", ["Help!", WORRY])
def test_despair_in_a_call_is_asked_about_and_not_withdrawn_with_it(world, ada, first):
    said = ada.say(first) + ada.say(DESPAIR)
    assert "I have told Sue" in said and said.endswith(DIRECTLY)
    ada.say("False alarm.")
    assert "distress" in events(world)


def test_a_touch_of_help_does_not_swallow_the_question_about_suicide(world, ada):
    ada.say(DESPAIR)
    ada.touch_help()
    assert told(world) == EVERYBODY and events(world)[-2:] == ["alert", "distress"]
