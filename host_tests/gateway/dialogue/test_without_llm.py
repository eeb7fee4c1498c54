"""A gateway that has no LLM, as `companion serve` has none unless one is named."""

import httpx
import pytest

from companion_tools.language.en import lines
from companion_tools.plans.files import shipped_plans
from companion_tools.store.models import Answer, ConversationRow, Item, TurnRow
from host_tests.gateway.rig import until

pytestmark = pytest.mark.slow

OWN = """
name: morning
steps:
  - {id: first, instructions: Ask about the cat., success: They said how it is.}
  - id: sleep
    instructions: Ask how they slept.
    success: They said how they slept.
    display: {title: Sleep, choices: [Well, Badly]}
  - {id: day, instructions: Ask about their day., success: They named a plan.}
  - {id: tablets, instructions: Remind them to take their tablets., success: They replied.}
  - {id: club, instructions: Mention the club., fallback: "Will you go?", success: They replied.}
  - {id: last, instructions: Ask about the dog., success: They said how it is.}
"""


@pytest.fixture(autouse=True)
def no_llm(rig):
    rig.llm = None
    rig.verdict(True)


async def check_in(rig, plan, *answers):
    unit = await rig.connect()
    rig.make_due(plan)
    said = [(await unit.wake()).said, *[(await rig.say(unit, words)).said for words in answers]]
    await unit.sync()
    assert {turn.outcome for turn in rig.rows(TurnRow)} == {"played"}
    return said


async def test_the_morning_plan_advances_and_records(rig):
    answers = "Who won the football?", "Well", "Poorly", "Yes, toast.", "I shall water the roses."
    assert await check_in(rig, shipped_plans()["morning"].read_text(), *answers) == [
        "How did you sleep last night?",
        f"{lines.CANNOT_ANSWER} I want to be sure. How did you sleep last night? Well or Badly?",
        "I am glad to hear that. How are you feeling today?",
        "I am sorry to hear that. Have you had your breakfast?",
        "Thank you for telling me. What do you plan to do today?",
        "Thank you. Goodbye for now, Ada.",
    ]
    assert [one.choice for one in rig.rows(Answer, Answer.id)] == ["Well", "Poorly", "Yes"]
    assert [one.state for one in rig.fallen_due()] == ["answered"]


@pytest.mark.parametrize("name", ["reminder", "reminiscing"])
async def test_the_other_supplied_plans_reach_their_goodbye(rig, name):
    answers = {"reminder": ["Yes.", "Yes."], "reminiscing": ["Leeds.", "Tig.", "Nursing.", "Jazz."]}
    said = await check_in(rig, shipped_plans()[name].read_text(), *answers[name])
    assert "Goodbye" in said[-1] and len(set(said)) == len(said)


async def test_a_step_is_asked_from_its_screen_and_one_with_no_words_is_left_unfinished(rig):
    assert await check_in(rig, OWN, "Well.", "Yes.", "I might.") == [
        "Sleep: Well or Badly?",
        "Thank you. Have you taken your tablets?",
        "Thank you. Will you go?",
        "Thank you. Goodbye for now, Ada.",
    ]
    [row] = rig.rows(ConversationRow)
    assert row.finished == ["sleep", "tablets", "club"]
    assert row.unfinished == ["first", "day", "last"]


async def test_a_plan_with_no_words_at_all_still_checks_on_her(rig):
    plan = "name: morning\nsteps: [{id: a, instructions: Ask how., success: They said how.}]"
    said = await check_in(rig, plan, "Not so bad.")
    assert said == [lines.HOW_ARE_YOU, "Thank you. Goodbye for now, Ada."]
    assert [one.state for one in rig.fallen_due()] == ["answered"]


async def test_a_message_that_wants_an_answer_is_said_again(rig):
    plan = "name: morning\nsteps: [{id: a, say: Tell me your plans., success: They said what.}]"
    rig.verdict(False)
    said = await check_in(rig, plan, "It is cold.")
    assert said == ["Tell me your plans.", "Thank you. Tell me your plans."]


async def test_small_talk_gets_an_honest_answer(rig):
    unit = await rig.tap()
    for words, reply in [
        ("Good morning.", f"Hello, Ada. {lines.NO_CHAT}"),
        ("Where is my husband?", lines.NO_CHAT),
        ("Thank you.", lines.WELCOME),
    ]:
        assert (await rig.say(unit, words)).said == reply


async def test_requests_and_calls_for_help_work(rig, inbox):
    rig.add_contact(inbox)
    unit = await rig.tap()
    assert (await rig.say(unit, "What time is it?")).said.startswith("It is")
    assert "in 10 minutes" in (await rig.say(unit, "Set a timer for ten minutes.")).said
    await rig.say(unit, "Tell Sue I am fine.")
    assert (await rig.say(unit, "Yes.")).said == "I have sent your message to Sue."
    assert "I have told Sue" in (await rig.say(unit, "Help, I have fallen.")).said
    assert (len(rig.rows(Item)), len(inbox.messages)) == (1, 2)


async def test_the_gateway_is_healthy(rig):
    rig.start(checks=True, recheck_s=0.01)
    await until(lambda: rig.judge.returned)  # the last of the check at its start
    await rig.say(await rig.tap(), "It is a fine day.")
    health = httpx.get(f"http://127.0.0.1:{rig.gateway.port}/healthz", trust_env=False)
    assert health.json() == {"database": "ok"}
    assert not rig.gateway.gateway.services.failover.suspects()
