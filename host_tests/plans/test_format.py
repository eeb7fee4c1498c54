import pytest

from companion_tools.errors import UserError
from companion_tools.plans.files import find_plan, load_plan, parse_plan, shipped_plans

STEP = "name: visit\nsteps:\n  - id: a\n    instructions: Ask.\n    success: Told.\n"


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
        (STEP + "    display: {choices: [a, b, c, d, e]}", "has 5 entries, and the most is 4"),
        (STEP + f"    display: {{choices: [{'x' * 25}]}}", "room for 24 characters"),
        (STEP + f"    display: {{title: {'x' * 41}}}", "room for 40 characters"),
        (STEP + "    display: {choices: [👍, No]}", "line 6: .*cannot draw pictures"),
        (STEP + "format: 4", "reads only formats 1 to 3"),
        (STEP + "    record: mood", "needs 'choices' and 'success'"),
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
    assert names == ["morning", "reminder", "reminiscing"]


def test_an_unknown_plan_lists_the_shipped_ones(tmp_path):
    with pytest.raises(UserError, match="morning, reminder, reminiscing"):
        find_plan("evening", tmp_path)
