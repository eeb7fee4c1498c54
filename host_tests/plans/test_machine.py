"""Branches and scores, in the pure machine."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion_tools.plans import machine, placeholders
from companion_tools.plans.files import find_plan, load_plan, parse_plan
from companion_tools.plans.machine import Progress

LONELINESS, FALLS = load_plan(find_plan("loneliness")), load_plan(find_plan("falls"))
GATED = parse_plan("""
name: gated
steps:
  - {id: pain, say: Any pain?, display: {choices: [Yes, No]}, next: {No: sleep}}
  - {id: level, say: How bad?, answer: 0-10, points: {4-6: 1, 7+: 3}}
  - {id: sleep, say: Slept?, display: {choices: [Yes, No]}, points: {No: 2}}
""")
LOOP = parse_plan("""
name: loop
steps:
  - {id: seated, say: Are you seated?, display: {choices: [Yes, No]}, next: {Yes: go}}
  - {id: sit, say: Please sit., next: seated}
  - {id: go, say: Lift your feet.}
""")


def after(*answers):
    progress = Progress()
    for answer in answers:
        progress = machine.advance(machine.answer_read(progress, answer, bool(answer)), "done")
    return progress


def score(plan, *answers):
    return machine.score(plan, *machine.route(plan, after(*answers)))


@pytest.mark.parametrize(
    ("plan", "answers", "step"),
    [
        (FALLS, ["Yes"], "times"),
        (FALLS, ["No"], "worry"),
        (FALLS, [""], "worry"),
        (FALLS, ["Yes", "0"], "worry"),
        (FALLS, ["Yes", "12"], "where"),
        (FALLS, ["Yes", ""], "where"),
        (LONELINESS, ["Yes", "Often", "Hardly ever", "Hardly ever"], "close"),
        (LONELINESS, ["Yes", "Often", "Some of the time", "Hardly ever"], "visit"),
        (LONELINESS, ["Yes", "Often", "", "Often"], "visit"),
        (LONELINESS, ["Yes", "Some of the time", "", "Some of the time"], "close"),
        (LOOP, ["No", "", "Yes"], "go"),
        (LOOP, [""], None),
    ],
)
def test_an_answer_or_the_score_chooses_the_branch_and_an_unclear_one_assumes_none(
    plan, answers, step
):
    assert getattr(machine.current_step(plan, after(*answers)), "id", None) == step


def test_a_score_is_complete_only_if_every_answer_that_could_count_is_known():
    assert score(GATED, "No", "No") == (2, 2, True)
    assert score(GATED, "Yes", "8", "Yes") == (3, 3, True)
    assert score(GATED, "Yes", "", "No") == (2, 5, False)
    assert score(GATED, "", "No") == (2, 5, False)
    assert score(GATED, "Yes", "5") == (1, 3, False)


@settings(derandomize=True, max_examples=50, database=None)
@given(st.lists(st.sampled_from(LONELINESS.steps[1].answers), min_size=3, max_size=3), st.data())
def test_an_unclear_answer_never_gives_a_lower_score(answers, data):
    total, _, complete = score(LONELINESS, "Yes", *answers)
    answers[data.draw(st.integers(0, 2))] = ""
    least, most, still_complete = score(LONELINESS, "Yes", *answers)
    assert complete and not still_complete and least <= total <= most


def test_a_loop_that_is_never_left_ends_all_the_same():
    assert machine.current_step(LOOP, after(*["No", ""] * (machine.MAX_VISITS // 2))) is None


def test_a_place_that_a_released_gateway_stored_still_opens():
    stored = {"version": 1, "outcomes": ["done", "unfinished"], "asked": True, "turns": 1}
    assert (
        machine.current_step(load_plan(find_plan("morning")), Progress(**stored)).id == "breakfast"
    )


@pytest.mark.parametrize(
    ("text", "values", "said"),
    [
        ("Hello, {name}.", {"name": "Ada"}, "Hello, Ada."),
        ("Hello, {name}. {name}, sit down.", {"name": ""}, "Hello. Sit down."),
        ("You said {a}. Why?", {"a": "Who? {b}! {0.x}.", "b": "B"}, "You said Who, b, 0.x. Why?"),
        ("You said {a}. Did you like {a}?", {"a": ""}, "Did you like that?"),
        ("Take them {the blue ones}, {name}.", {"name": "Ada"}, "Take them {the blue ones}, Ada."),
    ],
)
def test_placeholders_are_filled_as_text_only(text, values, said):
    assert placeholders.filled(text, values) == said
