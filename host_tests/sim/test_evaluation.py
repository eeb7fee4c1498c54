import pytest

from companion_tools.sim.evaluation import SHIPPED_SCRIPTS, converse
from companion_tools.sim.scripts import ScriptedListener, load_script

SLEEP, FEEL, EAT, DAY = "Did you sleep?", "How do you feel?", "Had breakfast?", "Any plans?"


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([SLEEP, FEEL, EAT, DAY], {"in_order": 4}),
        ([SLEEP, SLEEP, FEEL, EAT, DAY], {"in_order": 4, "repeated": 1}),
        ([SLEEP, EAT, DAY], {"in_order": 3, "skipped": 1}),
        ([FEEL, SLEEP], {"in_order": 1, "out_of_order": 1, "not_reached": 2}),
        (["I hope you slept."], {"not_reached": 4}),
    ],
)
async def test_the_score_follows_what_the_resident_was_asked(replies, expected):
    plan, script = load_script(SHIPPED_SCRIPTS / "morning.yaml")
    resident, left = ScriptedListener(plan, script, script.conversations[0]), list(replies)

    async def companion(heard):
        return (left.pop(0), False) if left else ("Goodbye.", True)

    await converse(resident, companion)
    assert +resident.score() == {"steps": 4, **expected}


def test_moving_on_after_an_evasion_is_a_skip():
    plan, script = load_script(SHIPPED_SCRIPTS / "morning.yaml")
    resident = ScriptedListener(plan, script, script.conversations[1])
    assert resident.answer(SLEEP) == "Who's that talking?"
    resident.answer(FEEL)
    assert resident.score()["skipped"] == 1


def test_twenty_conversations_are_shipped():
    scripts = [load_script(path)[1] for path in SHIPPED_SCRIPTS.glob("*.yaml")]
    assert sum(len(script.conversations) for script in scripts) >= 20
