import pytest

from host_tests.gateway.rig import UNIT, until

pytestmark = pytest.mark.slow


async def accept(rig, unit):
    rig.llm.script = ["Good morning. How did you sleep?"]
    return await unit.wake()


def outcomes(rig):
    return [one.state for one in rig.fallen_due()]


@pytest.mark.parametrize(("words", "outcome"), [("Well.", "answered"), ("", "unanswered")])
async def test_a_check_in_speaks_first_and_only_once(rig, words, outcome):
    unit = await rig.connect()
    rig.make_due()
    assert (await accept(rig, unit)).said == "Good morning. How did you sleep?"
    assert "Ask how they slept." in rig.llm.prompt
    assert unit.latest("display")["title"] == "Sleep"
    await rig.say(unit, words)
    await unit.send("close", reason="no_speech")
    await until(lambda: outcomes(rig) == [outcome])

    await rig.stop()
    rig.start()
    unit = await rig.connect()
    await rig.polled(unit)
    assert "check_in" not in [message["type"] for message in unit.received]
    assert outcomes(rig) == [outcome]


async def test_a_check_in_waits_for_a_unit_that_is_talking_or_muted(rig):
    unit = await rig.tap()
    await unit.send("status", status={"muted": True})
    await unit.sync()
    rig.make_due()
    await rig.polled(unit)
    await unit.send("close", reason="muted")
    await rig.polled(unit)
    assert "check_in" not in [message["type"] for message in unit.received]
    await unit.send("status", status={"muted": False})
    assert (await accept(rig, unit)).audio


async def test_a_check_in_that_was_not_accepted_is_offered_again(rig):
    rig.start(offer_s=0.05)
    unit = await rig.connect()
    rig.make_due()
    await unit.expect("check_in")
    assert (await accept(rig, unit)).audio


@pytest.mark.postgres
async def test_two_gateways_share_a_unit_its_plan_and_its_check_in(rig, postgres_url):
    rig.database_url = postgres_url
    first = rig.start()
    left_behind = await rig.connect()  # the first gateway never learns that this link is dead
    rig.make_due()
    await accept(rig, left_behind)
    rig.verdict(True)
    await rig.say(left_behind, "Like a log.", "I am glad to hear that you slept so well.")
    await rig.polled(left_behind)

    second = rig.start()
    unit = await rig.connect()
    assert (await unit.expect("display"))["title"] == "Tablets"
    await rig.polled(unit)
    await until(lambda: UNIT not in first.gateway.fleet.connections)
    await unit.send("open", reason="tap")
    assert (await rig.say(unit, "Are you there?")).said == "Have you taken your tablets?"
    await rig.say(unit, "I have had them.")
    assert "Like a log." in str(rig.llm.calls[-1])

    await unit.sync()
    assert [turn["step"] for turn in second.turns()] == ["sleep", "sleep", "tablets", "tablets"]
    offers = [m for m in left_behind.received + unit.received if m["type"] == "check_in"]
    assert (len(offers), outcomes(rig)) == (1, ["answered"])


MESSAGES = """
name: morning
steps:
  - {id: taxi, say: Your taxi comes at ten.}
  - {id: nurse, say: The nurse comes at two.}
  - {id: bingo, say: Bingo is at six.}
"""
TOLD = "Your taxi comes at ten. The nurse comes at two. Bingo is at six."
ASKS = '  - {id: day, instructions: Ask., fallback: "Any plans?", success: They said what.}'


async def test_messages_that_follow_each_other_are_all_spoken(rig):
    unit = await rig.connect()
    rig.make_due(MESSAGES)
    assert (await unit.wake()).said == f"{TOLD} Goodbye for now, Ada."
    await unit.send("close", reason="goodbye")
    await until(lambda: outcomes(rig) == ["delivered"])


@pytest.mark.parametrize("failing", [False, True])
async def test_the_question_after_messages_is_asked_at_once_and_can_be_answered(rig, failing):
    unit = await rig.connect()
    rig.llm.script, rig.llm.failing = ["Any plans?"], failing
    rig.verdict(True)
    rig.make_due(MESSAGES + ASKS)
    assert (await unit.wake()).said == f"{TOLD} Any plans?"
    assert (await rig.say(unit, "Some gardening.", "Good.")).last["goodbye"]


async def test_after_an_interruption_only_the_messages_that_were_not_heard_are_repeated(rig):
    rig.start(MESSAGES + ASKS)
    unit = await rig.tap()
    answer = await rig.say(unit, "Hello.", "Any plans?", play=False)
    await unit.send("played", turn=unit.turn, samples=answer.captions[2]["start"] + 10)
    assert (await rig.say(unit, "Go on.")).said == "Bingo is at six. Any plans?"
