import pytest

from companion_tools.errors import UserError
from companion_tools.plans.files import find_plan, load_plan, parse_plan, shipped_plans

STEP = "name: visit\nsteps:\n  - id: a\n    instructions: Ask.\n    success: Told.\n"
YES_NO = STEP + "    display: {choices: [Yes, No]}\n"
NUMBER = STEP + "    fallback: How many?\n    answer: 0 to 10\n"


def test_a_carers_plan_means_what_they_typed():
    text = STEP.replace("id: a", "id: 01") + "    display: {title: 10:30, choices: [Yes, No, 2]}"
    (step,) = parse_plan(text).steps
    assert (step.id, step.display.title) == ("01", "10:30")
    assert step.display.choices == ("Yes", "No", "2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STEP.replace("success", "sucess"), "line 5: unknown key 'sucess'; did you mean 'success'"),
        (STEP.replace("    success: Told.\n", ""), "line 3: .*step 'a' needs 'success'"),
        (STEP.replace("Ask.", ""), "step 'a' needs 'instructions'"),
        (STEP + "  - {id: a, say: Hello.}", "steps 1 and 2 have the same id, 'a'"),
        (STEP + "    max_turns: 0", "line 6: 'max_turns' should be greater"),
        (STEP + "    display: {choices: [a, b, c, d, e, f]}", "has 6 entries, and the most is 5"),
        (STEP + f"    display: {{choices: [{'x' * 25}]}}", "room for 24 characters"),
        (STEP + f"    display: {{title: {'x' * 41}}}", "room for 40 characters"),
        (STEP + "    display: {choices: [👍, No]}", "line 6: .*cannot draw pictures"),
        (STEP + "format: 5", "reads only formats 1 to 4"),
        (STEP + "    record: mood", "needs 'choices' in its 'display', or an 'answer'"),
        (STEP + "    display: {choices: [a, b, c, d, Now and then or never]}", "two lines of 9"),
        (STEP + "    answer: lots", "line 6: .*`words`, or a range such as 0-10"),
        (STEP + "    answer: 0-10", "needs its question"),
        (STEP + "    wait: 61", "line 6: 'wait' should be less than or equal to 60"),
        (STEP + "    next: b", "step 'a' leads to 'b', but there is only a, end"),
        (YES_NO + "    next: {yes: end}", "has no 'yes', only Yes, No, Unclear, otherwise"),
        (YES_NO + "    points: {Maybe: 1}", "has no 'Maybe', only Yes, No$"),
        (
            YES_NO + "    next: {Yes: a, No: a}",
            "from 'a' the plan goes round a loop with no way out",
        ),
        (
            YES_NO + "    next: {Yes: c, No: end}\n  - {id: b, say: B.}\n  - {id: c, say: C.}",
            "no answer leads to 'b', so it cannot be reached",
        ),
        (
            YES_NO + "    points: {Yes: 1}\n  - {id: b, say: B., next_by_score: {1: b}}",
            "from 'b' the plan goes round a loop that asks nothing",
        ),
        (STEP + "    next_by_score: {1: end}", "no step has 'points'"),
        (NUMBER + "    next: {0-5: end, 5+: a}", "has '0-5' and '5\\+', which overlap"),
        (NUMBER + "    next: {11: end}", "has no '11', only numbers or ranges within 0-10"),
        (
            NUMBER + "    points: {1: 1}\nscore: {as: s, tell_staff: [High]}",
            "'score' has no 'High'",
        ),
        (STEP + "audience: a pupil\nwelfare: yes", "has no 'welfare'"),
        (
            STEP + "    display: {choices: [Good]}\n    record: {as: mood, tell_staff: [Ill]}",
            "has no 'Ill', only Good, Unclear",
        ),
        ("name: visit\nsteps: []", "'steps' needs at least 1"),
    ],
)
def test_a_faulty_plan_is_refused_with_one_cause(text, message):
    with pytest.raises(UserError, match=message) as error:
        parse_plan(text)
    assert "\n" not in str(error.value)


def test_shipped_plans_are_valid_and_found_by_name():
    names = [load_plan(find_plan(name)).name for name in shipped_plans()]
    assert names == list(shipped_plans()) and len(names) == 7


def test_an_unknown_plan_lists_the_shipped_ones(tmp_path):
    with pytest.raises(UserError, match="morning, reminder, reminiscing"):
        find_plan("evening", tmp_path)
