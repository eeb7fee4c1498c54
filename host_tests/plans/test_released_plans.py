"""A plan that was written for an earlier release keeps its alerts, as a file and when stored."""

import pytest

from companion_tools.plans.files import as_followed, find_plan, load_plan, parse_plan
from companion_tools.store.released_plans import upgraded
from host_tests.released.files import FIRST, SECOND

OWN_STEPS = "steps: [{id: a, say: Are you up?}]  # by Sam"


@pytest.mark.parametrize("release", [FIRST, SECOND], ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["morning", "reminder"])
def test_a_released_file_under_any_name_asks_records_and_tells_as_todays(release, name, tmp_path):
    def meaning(path):
        plan = as_followed(load_plan(path))
        return plan.welfare, [(step.record, bool(step.fixed_question)) for step in plan.steps]

    copy = tmp_path / "copy.yaml"
    copy.write_text((release / f"{name}.yaml").read_text().replace(f"name: {name}", "name: copy"))
    assert meaning(copy) == meaning(find_plan(name))


@pytest.mark.parametrize(
    ("top", "welfare"),
    [
        ("name: morning", True),
        ("name: reminder", True),
        ("name: morning\nwelfare: no", False),
        ("name: evening", None),
    ],
)
def test_a_file_that_was_about_welfare_by_its_name_still_is(top, welfare, tmp_path):
    (tmp_path / "plan.yaml").write_text(f"{top}\n{OWN_STEPS}")
    assert load_plan(tmp_path / "plan.yaml").welfare is welfare


def test_a_plan_that_says_whether_it_is_about_welfare_gains_no_record():
    plan = parse_plan(upgraded("welfare: no\n" + (FIRST / "morning.yaml").read_text()))
    assert [step.record for step in plan.steps] == [None] * 4
    assert all(step.fallback for step in plan.steps)


def test_an_upgrade_happens_once_and_keeps_what_was_typed():
    once = upgraded(f"name: morning\nbackground: 'No: 007 🌷'\n{OWN_STEPS}")
    assert parse_plan(once).background == "No: 007 🌷"
    assert once.endswith(f"# {OWN_STEPS}\n") and upgraded(once) == once


@pytest.mark.parametrize(
    ("success", "more", "stored", "new"),
    [
        ("has said that they have taken their tablets", "", True, True),
        ("has said that they have taken their tablets", ", confirm: no", False, False),
        ("has confirmed that they locked the door", "", True, False),
        ("has had a good chat", "", True, False),
        ("has had a chance to talk about their wedding", "", False, False),
        ("has said whether they have had lunch", "", False, False),
    ],
)
def test_a_stored_step_keeps_its_need_of_a_yes_and_a_new_one_has_it_only_for_care(
    success, more, stored, new
):
    def confirms(text):
        return parse_plan(text).steps[0].confirm

    text = f"name: p\nsteps: [{{id: a, instructions: Ask., success: The resident {success}{more}}}]"
    assert (
        confirms(upgraded(text, released=True))
        == confirms(upgraded(f"format: 3\n{text}"))
        == stored
    )
    assert confirms(upgraded(text)) == confirms(upgraded(f"format: 4\n{text}")) == new
