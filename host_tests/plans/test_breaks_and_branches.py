"""Branches and scores where they meet a break, an edit, the judge, or a gateway with no LLM."""

from contextlib import closing

import pytest

from companion_tools.errors import UserError
from companion_tools.plans import checks, outline
from companion_tools.plans.files import as_followed, parse_plan
from companion_tools.store.models import Answer
from host_tests.plans.test_runner import Judge, opened, speak
from host_tests.state_machine.test_plans import follow
from host_tests.state_machine.world import World

MOOD = """
score: {as: mood, tell_staff: [3-5, 6+]}
steps:
  - {id: sad, say: Sad?, display: {choices: [Yes, No]}, points: {Yes: 3}}
  - {id: more, say: More?, display: {choices: [Yes, No]}, next: {No: end}}
  - {id: tired, say: Tired?, display: {choices: [Yes, No]}, points: {Yes: 1}}
"""


@pytest.fixture
def world():
    with closing(World()) as world:
        yield world


def broken_off(world, *answers):
    follow(world, MOOD)
    bea = world.units["b1"]
    for words in "Hello.", *answers:
        bea.say(words)
    bea.close()
    return bea


@pytest.mark.slow
@pytest.mark.parametrize(("answers", "total"), [(["Yes.", "Yes."], "4"), (["No."], "3")])
def test_a_score_that_is_finished_after_a_break_is_one_score_and_is_told_once(
    world, answers, total
):
    bea = broken_off(world, "Yes.")
    for words in "Hello.", *answers:
        bea.say(words)
    world.wait(seconds=5)
    assert [one.choice for one in world.rows(Answer)] == [total]
    assert len(world.inbox("office")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "edited",
    [
        MOOD.replace("Yes", "Aye"),
        MOOD.replace("id: sad", "id: x")
        .replace("id: more", "id: sad")
        .replace("id: x", "id: more"),
    ],
    ids=["a choice", "the order"],
)
def test_a_plan_starts_afresh_if_an_edit_would_change_what_she_answered(world, edited):
    bea = broken_off(world, "Yes.", "Yes.")
    follow(world, edited)
    assert bea.say("Hello.") == "Sad?"


def plan_of(*steps):
    return parse_plan(f"name: own\nsteps: [{', '.join(steps)}]")


async def test_a_clear_choice_needs_no_judge_where_the_plan_gives_no_success():
    judge = Judge("not_done")
    runner = await opened(judge, parse_plan(f"name: own{MOOD}"))
    await speak(runner, "Yes", touched=True)
    assert (runner.step.id, judge.seen) == ("more", [])


@pytest.mark.parametrize(
    ("last", "question"), [("say: Lunch?", "Lunch?"), ("instructions: Ask.", "How are you")]
)
async def test_with_no_llm_bare_choices_are_not_read_out_as_a_question(last, question):
    pet = "instructions: Ask about pets., display: {choices: [Yes, No]}, next: {No: z}"
    cat = "{id: cat, instructions: Ask its name., success: Said.}"
    plan = plan_of(f"{{id: pet, {pet}}}", cat, f"{{id: z, {last}, success: Said.}}")
    runner = await opened(Judge(), plan, llm="none")
    assert runner.step.question.startswith(question)
    await speak(runner, "Very well.")
    assert runner.finished


def test_only_a_goodbye_that_ends_the_plan_wants_no_answer():
    plan = plan_of(
        "{id: a, say: Talk?, display: {choices: [Yes, No]}, next: {Yes: day}}",
        "{id: bye, instructions: Say goodbye., success: Said., next: end}",
        "{id: day, say: 'Before we say goodbye, tell me about your day.', success: Said.}",
    )
    assert [step.success for step in as_followed(plan).steps[1:]] == [None, "Said."]


def test_one_dose_on_two_branches_is_refused():
    plan = plan_of(
        "{id: fed, say: Have you eaten?, display: {choices: [Yes, No]}, next: {No: b}}",
        "{id: a, say: Please take your tablets now., next: end}",
        "{id: b, say: Have a biscuit. Then take your tablets.}",
    )
    with pytest.raises(UserError, match="step 'a' invites the same dose"):
        checks.refuse_mistakes(plan, "own")


@pytest.mark.parametrize(("rest", "drawn"), [("4-10", False), ("4-9", True)])
def test_otherwise_is_drawn_only_if_an_answer_leads_there(rest, drawn):
    pain = f"{{id: a, say: Pain?, answer: 0-10, next: {{0-3: b, {rest}: end}}}}"
    assert ("otherwise" in str([*outline.diagram(plan_of(pain, "{id: b, say: Good.}"))])) == drawn
