"""From a check-in's silence, or its answers, to the people who are told."""

import asyncio
from datetime import timedelta

import pytest

from companion_tools.care.agenda import delivery
from companion_tools.plans.files import shipped_plans
from companion_tools.store import answers, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call
from host_tests.gateway.rig import until, visit

pytestmark = pytest.mark.slow

MORNING, TABLETS = (shipped_plans()[name].read_text() for name in ("morning", "reminder"))


@pytest.fixture
async def unit(rig, inbox, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    rig.add_contact(inbox, "Office", staff=True)
    rig.add_contact(inbox, "Tom", alerts=True)
    rig.add_contact(inbox, "Eve")
    rig.llm.script = ["I see."]
    return await rig.connect()


async def begin(rig, unit, plan):
    rig.make_due(plan)
    return await unit.wake()


async def recorded(rig, unit):
    await unit.sync()
    rig.gateway.turns()
    found = rig.change(answers.since, utc_now() - timedelta(days=1), rig.resident)
    return [(one.topic, one.wording, one.words) for one in found]


async def outcomes(rig, unit):
    await unit.sync()
    return [one.state for one in rig.fallen_due()]


async def test_silence_tells_staff_and_those_who_take_alerts_and_is_no_call_for_help(
    rig, unit, inbox
):
    await begin(rig, unit, MORNING)
    await unit.send("close", reason="no_speech")
    await until(lambda: len(inbox.messages) == 2)
    title = "Ada has not answered a check-in"
    assert inbox.titles() == [("office", title), ("tom", title)]
    assert {message["type"] for message in inbox.messages} == {"warning"}
    assert (
        "You have said that you are going"
        in (await visit(rig.gateway, inbox.messages[0], "POST", "going")).text
    )
    assert "help" not in await unit.screen()

    await unit.send("open", reason="tap")
    await unit.touch("Well")
    await until(lambda: len(inbox.messages) == 4)
    assert inbox.messages[-1]["title"] == "Ada has now answered the check-in"
    assert await outcomes(rig, unit) == ["answered"]
    assert [call.state for call in rig.rows(Call)] == ["noted"]


async def test_poorly_is_recorded_with_her_words_and_staff_get_the_choice_alone(rig, unit, inbox):
    await begin(rig, unit, MORNING)
    rig.verdict(True)
    await unit.touch("Well")
    await rig.polled(unit)
    rig.verdict(False)
    await rig.say(unit, "Poorly, I could not eat", "I am sorry. Would a drink help?")
    await until(lambda: inbox.messages)
    await rig.say(unit, "That would be good.")
    assert await recorded(rig, unit) == [
        ("sleep", "answered Well", "Well"),
        ("mood", "answered Poorly", "Poorly, I could not eat"),
    ]
    await unit.send("close", reason="no_speech")
    await rig.polled(unit)
    [message] = inbox.messages
    assert message["to"] == "office" and "answered Poorly" in message["message"]
    assert "not eat" not in str(message)


@pytest.mark.parametrize(
    ("words", "wording", "told"),
    [
        (["Yes, I have."], "said that they took them", False),
        (["Not yet.", "I've taken them."], "said that they took them", False),
        (["No, I haven't."], "said that they had not taken them yet", True),
        (["Not now."], "gave no clear answer", True),
        (["Okay."], "gave no clear answer", True),
        (["Yes, they're on the table."], "gave no clear answer", True),
    ],
)
async def test_tablets_are_recorded_as_what_was_said_last(rig, unit, words, wording, told):
    await begin(rig, unit, TABLETS)
    for each in words:
        await rig.say(unit, each)
    await unit.send("close", reason="no_speech")
    assert await recorded(rig, unit) == [("tablets", wording, words[-1])]
    assert rig.events() == ["answer"] * told


async def test_an_answer_that_sounds_serious_is_recorded_but_what_follows_it_is_not(rig, unit):
    await begin(rig, unit, MORNING)
    await rig.say(unit, "Terribly, I have a crushing pain in my chest.")
    await rig.say(unit, "No, I'm fine.")
    assert [wording for _, wording, _ in await recorded(rig, unit)] == ["answered Badly"]


@pytest.mark.parametrize("words", ["Badly. Goodbye.", "Badly, what time is it?"])
async def test_an_answer_counts_although_something_else_follows_it(rig, unit, words):
    await begin(rig, unit, MORNING)
    await rig.say(unit, words)
    assert await recorded(rig, unit) == [("sleep", "answered Badly", words)]


TELEVISION = [
    "And now the weather. Rain will spread from the west this afternoon.",
    "It has been a good day for the markets, with shares up two percent.",
    "Yes, minister, but the figures tell a different story.",
    "The chancellor said that the economy was doing badly.",
    "No, you can't marry him, he's your brother!",
    "And it's a goal! What a wonderful finish from the young striker.",
]


@pytest.mark.parametrize("plan", [MORNING, TABLETS], ids=["morning", "tablets"])
async def test_a_television_does_not_answer_a_check_in_then_or_later(rig, unit, plan):
    await begin(rig, unit, plan)
    rig.verdict(True)  # a judge that anything satisfies
    for words in TELEVISION if plan == MORNING else TELEVISION[:4]:
        await rig.say(unit, words)
    await unit.send("close", reason="no_speech")
    assert await outcomes(rig, unit) == ["unanswered"] and "silence" in rig.events()

    await unit.send("open", reason="voice")
    await rig.say(unit, TELEVISION[0])
    assert await outcomes(rig, unit) == ["unanswered"]


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        (["Like a log."], "answered"),
        (["Same as ever.", "Badly."], "answered"),
        (["Same as ever.", "Who can say.", "Quite well."], "answered"),
        (["Badly, what time is it?"], "answered"),
        (["Help, I have fallen."], "answered"),
        (["My husband is not breathing.", "No."], "answered"),
        (["My husband is not breathing.", *TELEVISION[:2]], "unanswered"),
        (["What time is it?"], "unanswered"),
        (["Not now."], "declined"),
    ],
)
async def test_only_an_answer_to_a_question_answers_a_check_in(rig, unit, words, outcome):
    await begin(rig, unit, MORNING)
    rig.verdict(True)
    for each in words:
        await rig.say(unit, each)
    await unit.send("close", reason="no_speech")
    assert await outcomes(rig, unit) == [outcome]


@pytest.mark.parametrize(
    ("words", "done", "outcome"),
    [
        ("In a village on the coast.", True, "answered"),
        (TELEVISION[0], False, "unanswered"),
        ("Leeds.", None, "answered"),
        (TELEVISION[0], None, "unanswered"),
    ],
)
async def test_an_open_question_is_answered_if_the_judge_or_failing_that_its_form_says_so(
    rig, unit, words, done, outcome
):
    await begin(rig, unit, shipped_plans()["reminiscing"].read_text())
    rig.verdict(done)
    await rig.say(unit, words, "That is very interesting to hear, and thank you for it.")
    await unit.send("close", reason="no_speech")
    assert await outcomes(rig, unit) == [outcome]


async def test_a_message_that_asks_nothing_is_delivered(rig, unit):
    await begin(rig, unit, "name: morning\nsteps: [{id: taxi, say: Your taxi comes at ten.}]")
    await unit.send("close", reason="goodbye")
    assert (await outcomes(rig, unit), rig.events()) == (["delivered"], [])


async def test_a_check_in_that_was_never_spoken_is_offered_again(rig, unit, monkeypatch):
    monkeypatch.setattr(delivery, "LONGEST_PAUSE", timedelta(0))
    rig.llm.failing = True
    rig.make_due()
    assert "trouble" in (await unit.wake()).said
    rig.llm.failing = False
    await unit.send("close", reason="no_speech")
    assert (await unit.wake()).said == "I see."
    assert rig.events() == []


async def test_a_scheme_that_is_all_due_at_once_is_spread_out(rig):
    rig.start()
    rig.llm.held, fleet = True, []
    for name in (f"u{number}" for number in range(12)):
        fleet.append(await rig.connect(name))
        resident = rig.change(residents.add, name=name).id
        rig.change(units.assign, name, resident)
    bystander = await rig.connect()
    await rig.polled(bystander)
    for resident in range(2, 14):
        rig.make_due(resident=resident)
    waking = asyncio.gather(*(unit.wake() for unit in fleet))
    await until(lambda: len(rig.llm.calls) >= 4)
    await rig.polled(bystander)
    assert len(rig.llm.calls) == 4
    rig.llm.held = False
    assert {answer.said for answer in await waking} == {"Here is something."}
