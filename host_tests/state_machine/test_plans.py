"""Plans with branches, scores, stories, timed steps and an audience, among the other features."""

import asyncio
from datetime import time

import pytest
from sqlalchemy import update

from companion_tools.care.agenda import check_in_plans, scheduling
from companion_tools.errors import UserError
from companion_tools.plans.files import shipped_plans
from companion_tools.store import answers, plans, residents, units
from companion_tools.store.models import Answer, Resident, TurnRow
from host_tests.state_machine.machine import play
from host_tests.state_machine.world import Models

pytestmark = pytest.mark.slow

INTERVIEW = shipped_plans()["interview"].read_text()
CANDIDATE = "A resident collapsed and stopped breathing, and I stayed calm."


@pytest.fixture
def bea(world):
    return world.units["b1"]


def told(world):
    world.wait(seconds=1)
    return sorted({(sent.to, sent.urgent) for sent in world.sent})


def recorded(world):
    world.run()
    return {one.topic: one.choice for one in world.rows(Answer)}


def follow(world, text):
    world.change(plans.save, "own", f"name: own\n{text}")
    world.change(residents.change, 2, plan="own")


def asked_where(world, bea):
    world.check_in("Bea", "falls")
    bea.say("Yes, I slipped on the ice.")
    assert bea.say("Just the once.").endswith("what were you doing?")


def spare(world):
    world.change(units.assign, "b1", None)
    world.give_plan("b1", "interview")


def test_each_rule_for_plans_reaches_its_checks():
    play(
        ("tell_the_story_of_a_fall", "Ada", []),
        ("wait_a_moment", 40),
        ("answer_a_questionnaire", "Bea", "Who can say."),
        ("wait_a_moment", 40),
        ("exercise", "Bea", 20, True),
        ("give_a_unit_to_somebody_else", None),
        ("interview_at_a_spare_unit", ["Yes."]),
        ("give_a_unit_to_somebody_else", "Ada"),
        ("sound_unwell", "a2", "I feel very dizzy.", "tap", []),
    )


def test_no_fall_is_not_followed_by_where(world, bea):
    world.check_in("Bea", "falls")
    assert "How often do you worry" in bea.say("No, none at all.")
    assert bea.screen["choices"] == []  # this unit's hello does not say that it can draw five
    assert bea.say("Sometimes.").endswith("That was my last question. Goodbye for now, Bea.")
    assert (recorded(world), told(world)) == ({"fall": "No", "fear of falling": "Sometimes"}, [])


def test_the_story_of_a_fall_is_an_answer_and_a_note_for_staff_alone(world, bea):
    asked_where(world, bea)
    assert "I have noted: I fell in the bathroom. Did" in bea.say("I fell in the bathroom.")
    bea.say("Yes, I fell and hit my head.")
    assert told(world) == [("office", False), ("warden", False)]
    assert sum("trouble in the past" in sent.body for sent in world.inbox("office")) == 1
    assert not any("bathroom" in sent.body for sent in world.sent)
    with world.store.read() as db:
        assert [*answers.own_words(db, world.rows(Answer)).values()] == ["I fell in the bathroom."]


def test_forget_that_erases_an_answer_in_her_own_words(world, bea):
    asked_where(world, bea)
    bea.say("By the shed, pegging out.")
    world.tick(1)
    bea.say("Forget that.")
    assert "shed" not in bea.say("Hello.")
    with world.store.read() as db:
        assert answers.own_words(db, world.rows(Answer)) == {}


def test_present_danger_in_a_step_about_the_past_is_still_acted_on(world, bea):
    asked_where(world, bea)
    assert "Shall I tell" in bea.say("I fell in the hall and I'm still here.")
    bea.close()
    assert ("joe", True) in told(world)


@pytest.mark.parametrize(("words", "alerts"), [("I've just fallen.", True), ("I fell.", False)])
def test_present_danger_in_a_story_is_not_lost_with_the_link(world, bea, words, alerts):
    asked_where(world, bea)
    bea.lose_link_while_saying(words)
    assert (("joe", True) in told(world)) == alerts


@pytest.mark.parametrize(
    ("words", "asks"), [("I fell in the hall.", False), ("The room went round and round.", True)]
)
def test_a_second_opinion_is_overruled_only_for_a_mere_fall(world, bea, words, asks):
    world.models.opinion = Models()
    world.models.opinion.reply = '{"trouble": "emergency"}'
    world.restart()
    world.wait(seconds=3)
    follow(world, "steps: [{id: a, say: And then?, answer: words, about_the_past: yes}]")
    world.check_in("Bea", "own")
    bea.say(words)
    world.wait(seconds=20)
    assert any("Shall I tell" in said.text for said in world.speech) == asks


@pytest.mark.parametrize(("first", "second"), [("no", "yes"), ("yes", "no")])
def test_a_story_answers_the_step_that_was_heard_whatever_a_late_verdict(world, bea, first, second):
    step = "instructions: Ask., success: Said., about_the_past:"
    follow(world, f"steps: [{{id: a, {step} {first}}}, {{id: b, {step} {second}}}]")
    world.check_in("Bea", "own")
    world.models.decide = lambda *_: asyncio.sleep(3, "done")
    bea.say("It was a long week.")
    world.wait(seconds=4)
    assert ("I have told" in bea.say("I fell in the bathroom.")) == (first == "no")


def test_an_opinion_that_outlasts_its_conversation_hides_no_later_note(world, bea):
    async def slowly(*_, **__):
        yield await asyncio.sleep(2, '{"trouble": "none"}')

    world.models.opinion = Models()
    world.models.opinion.stream = slowly
    world.restart()
    follow(world, "steps: [{id: a, say: And then?, answer: words, about_the_past: yes}]")
    for _ in range(2):
        world.check_in("Bea", "own")
        bea.say("I fell in the hall.")
        world.wait(seconds=20)
        world.models.opinion.stream = None  # so that no second opinion makes up for the note
    assert sum("trouble in the past" in sent.body for sent in world.inbox("office")) == 2


def test_a_fall_after_a_break_is_a_call_though_the_question_is_back_on_the_screen(world, bea):
    asked_where(world, bea)
    world.wait(minutes=20)
    assert "I have told" in bea.say("I fell in the bathroom.")


def test_a_questionnaire_that_is_stopped_is_incomplete_yet_tells_what_is_certain(world, bea):
    world.check_in("Bea", "loneliness")
    for words in "Yes.", "Often.", "Most days.":
        bea.say(words)
    assert (recorded(world)["loneliness"], told(world)) == ("Incomplete", [])
    bea.close("dismiss")
    assert told(world) == [("office", False), ("warden", False)]
    assert "scored at least 6 for loneliness (incomplete)" in world.sent[0].body


def test_a_timed_step_keeps_its_time_through_talk_and_then_goes_on(world, bea):
    world.check_in("Bea", "exercise")
    bea.say("Yes.")
    assert bea.wait_ms == 15_000
    world.wait(seconds=6)
    for words in "Okay.", "What time is it?":
        assert "heels" not in bea.say(words) and bea.wait_ms == 9000
    world.wait(seconds=9)
    assert "Lift both heels" in world.speech[-1].text and bea.wait_ms == 15_000
    assert "Has the pain gone?" in bea.say("My ankle is sore.") and not bea.wait_ms


@pytest.mark.parametrize("worry", [True, False])
def test_an_exercise_is_not_taken_up_again_after_trouble_or_a_break(world, bea, worry):
    world.check_in("Bea", "exercise")
    bea.say("Yes.")
    if worry:
        assert "Shall I tell" in bea.say("I feel very dizzy.")
        bea.say("No.")
    else:
        bea.close("dismiss")
    assert "shoulders" not in bea.say("Well then.") and not bea.wait_ms


def test_staff_hear_of_pain_though_she_says_no_more(world, bea):
    world.check_in("Bea", "exercise")
    bea.say("Yes.")
    bea.choose("It hurts")
    world.wait(seconds=20)
    assert told(world) == [("office", False), ("warden", False)]
    assert "said that an exercise hurt" in world.sent[0].body


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("I'm a bit out of breath.", "We will stop there."),
        ("I need to stop.", "We will stop there."),
        ("I need to stop, my knee is sore.", "Has the pain gone?"),
    ],
)
def test_an_exercise_does_not_go_on_when_she_has_had_enough(world, bea, words, reply):
    world.check_in("Bea", "exercise")
    bea.say("Yes.")
    assert reply in bea.say(words)
    world.wait(seconds=20)
    assert "heels" not in world.speech[-1].text


def test_a_timed_question_that_gets_no_answer_leaves_the_score_incomplete(world, bea):
    follow(
        world,
        "steps: [{id: q, say: Two and two?, answer: 0-9, points: {4: 1}, record: sum, wait: 5 s},"
        " {id: z, say: 'You scored {score}. That is all.'}]",
    )
    bea.say("Hello.")
    world.wait(seconds=6)
    assert world.speech[-1].text == "That is all. Goodbye for now, Bea."
    assert recorded(world) == {"sum": "Unclear", "own": "Incomplete"}


def test_a_chance_to_talk_is_for_the_judge_and_only_confirm_asks_for_a_yes(world, bea):
    follow(
        world,
        "steps:\n"
        "- {id: a, say: Your wedding?, success: The resident has had a chance to talk about it.}\n"
        "- {id: b, say: Is the door locked?, success: It is locked., confirm: yes}",
    )
    bea.say("Hello.")
    world.models.reply = "How nice."
    assert bea.say("It rained all day.") == "How nice. Is the door locked?"
    assert "Please say yes or no" in bea.say("I expect so.")


@pytest.mark.parametrize(
    "last",
    [
        "say: 'Cheerio, {name}.'",
        "say: 'Goodbye, {name}.', success: The resident has heard it.",
        "instructions: Thank them and say goodbye., success: The resident has said goodbye.",
    ],
)
def test_a_last_step_that_says_goodbye_is_the_only_goodbye(world, bea, last):
    follow(world, f"steps: [{{id: a, say: Well?, success: Said.}}, {{id: z, {last}}}]")
    bea.say("Hello.")
    world.models.reply = "I see."
    said = bea.say("Very well.")
    assert said.count("Goodbye") + said.count("Cheerio") == 1 and said.endswith("Bea.")
    assert not bea.conversation


def test_an_llm_that_has_said_goodbye_is_not_followed_by_another(world, bea):
    follow(world, "steps: [{id: a, say: Well?, success: Said.}]")
    bea.say("Hello.")
    world.models.reply = "You look lovely. Goodbye!"
    assert bea.say("Very well.") == "I cannot see you, but it is good to hear you. Goodbye!"
    assert not bea.conversation


def test_a_candidate_is_not_taken_for_a_resident_in_trouble(world, bea):
    spare(world)
    for words in (
        "Hello.",
        "No.",
        "I set reminders for the whole office.",
        "I burnt out.",
        CANDIDATE,
    ):
        said = bea.say(words)
    assert said.endswith("Days, nights, or both?") and told(world) == []
    prompts = str([turn.prompt for turn in world.rows(TurnRow)])
    assert "aloud with a candidate" in prompts and "older person" not in prompts
    assert {(one.resident_id, one.unit_id) for one in world.rows(Answer)} == {(None, "b1")}


@pytest.mark.parametrize("touch", [True, False])
def test_a_candidate_can_still_call_for_help(world, bea, touch):
    spare(world)
    bea.say("Hello.")
    bea.touch_help() if touch else bea.say("Help! I can't breathe.")
    assert told(world) == [("office", True), ("warden", True)]


@pytest.mark.parametrize(("seconds", "question"), [(30, "many years?"), (200, "care before?")])
def test_the_next_candidate_starts_afresh(world, bea, seconds, question):
    spare(world)
    bea.say("Hello.")
    bea.say("Yes.")
    world.wait(seconds=13)
    world.wait(seconds=seconds)
    assert bea.say("Hello.").endswith(question)


def test_a_plan_with_an_audience_is_refused_for_a_resident_by_each_route(world):
    world.change(check_in_plans.row, "interview")
    world.change(scheduling.add_check_in, 1, "falls", time(11))
    world.change(residents.change, 2, plan=world.change(check_in_plans.row, "morning").name)
    for route in (
        lambda db: residents.change(db, 1, plan="interview"),
        lambda db: residents.add(db, name="Cy", plan="interview"),
        lambda db: scheduling.add_check_in(db, 1, "interview", time(10)),
        lambda db: units.set_plan(db, units.get(db, "a1"), "interview"),
        lambda db: plans.save(db, "falls", INTERVIEW),
        lambda db: plans.save(db, "morning", INTERVIEW),
    ):
        with pytest.raises(UserError, match="resident"):
            world.change(route)
    assert "interview" not in world.change(check_in_plans.plan_names)


@pytest.mark.parametrize("by_hand", [True, False])
def test_her_trouble_is_noticed_even_if_such_a_plan_was_there_before_her(world, bea, by_hand):
    spare(world)
    bea.say("Hello.")
    world.change(units.assign, "b1", 2)
    if by_hand:
        world.change(lambda db: db.execute(update(Resident).values(plan="interview")))
    world.wait(seconds=3)
    assert "care" not in bea.say("Hello.")
    assert "Shall I tell" in bea.say("I feel very dizzy.")


def test_a_story_goes_on_after_she_has_declined_help(world, bea):
    asked_where(world, bea)
    assert "Shall I tell" in bea.say("I fell this morning.")
    bea.say("No.")
    bea.say("I fell in the bathroom.")
    assert told(world) == [("office", False), ("warden", False)]


@pytest.mark.parametrize("first_words", ["Hello.", "Forget that."])
def test_the_next_candidate_neither_hears_nor_erases_the_last_ones_words(world, bea, first_words):
    spare(world)
    for words in "Hello.", "No.", "I drove a crane.":
        bea.say(words)
    world.wait(seconds=30)
    since = len(world.rows(TurnRow))
    bea.say(first_words)
    bea.say("I like people.")
    turns = sorted(world.rows(TurnRow), key=lambda turn: turn.at)
    assert "crane" not in str([turn.prompt for turn in turns[since:]])
    assert "I drove a crane." in [turn.heard for turn in turns]


def test_a_clear_answer_is_not_taken_for_a_request(world, bea):
    world.check_in("Bea", "morning")
    assert "louder" not in bea.say("Soundly.")
    assert "louder" in bea.say("Speak up.")
    assert recorded(world) == {"sleep": "Well"}


def test_no_llm_responds_in_a_timed_step_or_one_that_has_only_exact_words(world, bea):
    world.models.reply = "Try it again."
    world.check_in("Bea", "exercise")
    said = [bea.say(words) for words in ("Yes.", "Okay.", "My ankle is sore.", "Yes.")]
    assert "Has the pain gone?" in said[2] and "Try" not in str(said)
