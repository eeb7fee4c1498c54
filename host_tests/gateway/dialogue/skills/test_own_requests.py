"""Her volume, her name, a call, a pause and her tablets, through a real gateway."""

from datetime import timedelta

import pytest

from companion_tools.care.agenda import items, policies
from companion_tools.language.en import day_lines, lines
from companion_tools.store import doses, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, Item, Occurrence, Resident

pytestmark = pytest.mark.slow

TABLETS = "Have I had my pills? I can't remember."
OFFER = "Shall I ask the staff to check with you?"


@pytest.fixture
async def unit(rig, inbox):
    """It is between nine and ten in the morning for her, whenever this runs."""
    rig.start()
    hours_behind = (utc_now().hour - 9 + 14) % 24 - 14
    zone = f"Etc/GMT{hours_behind:+}"
    with rig.gateway.store.write() as db:
        residents.get(db, rig.resident).time_zone = zone
    rig.add_contact(inbox, "Sue")
    rig.add_contact(inbox, "Pat", staff=True)
    return await rig.connect()


async def said(rig, unit, *utterances):
    """Return the answer to the last."""
    return [(await rig.say(unit, words)).said for words in utterances][-1]


def remind(rig, carers, text="Time to take your tablets."):
    def add(db):
        whose, due_at = residents.get(db, rig.resident), utc_now() - timedelta(minutes=1)
        kind = "care_reminder" if carers else "reminder"
        policy = policies.POLICIES[kind].of_dose("your tablets")
        policy = policy._replace(asks="tablets") if carers else policy
        items.add_once(db, Item(resident=whose, kind=kind, text=text), policy, due_at)

    rig.change(add)


async def afresh(unit):
    await unit.send("close", reason="goodbye")
    await unit.send("open", reason="hand")


@pytest.mark.parametrize(
    ("words", "level"),
    [("Volume four.", 4), ("Full volume.", 10), ("Set the volume to fifty per cent.", 5)],
)
async def test_a_level_is_set_and_kept(rig, unit, words, level):
    assert await said(rig, unit, words) == f"My volume is now {level} out of 10."
    assert unit.latest("settings")["settings"] == {"volume": level}
    assert rig.rows(Resident)[0].volume == level


async def test_she_cannot_make_it_too_quiet_to_hear(rig, unit):
    assert "now 3 out of 10. I go no lower" in await said(rig, unit, "Volume zero.")
    assert await said(rig, unit, "Quieter.") == lines.AT_LIMIT["quieter"]
    assert rig.rows(Resident)[0].volume == 3


async def test_without_a_direction_it_asks_which_way(rig, unit):
    assert "louder or quieter" in await said(rig, unit, "Change the volume.")
    assert "slower or faster" in await said(rig, unit, "Change your speed.")
    assert rig.rows(Resident)[0].volume is None


async def test_mute_is_left_to_the_unit_and_one_that_ignores_it_says_so(rig, unit):
    assert "still on" in await said(rig, unit, "Mute.")
    assert unit.latest("mute")["turn"] == unit.turn


async def test_words_do_not_mute_while_help_is_awaited(rig, unit):
    assert "still on" in await said(rig, unit, "Help!", "Mute.")
    assert "mute" not in [message["type"] for message in unit.received]


async def test_it_calls_her_as_she_asks_and_contacts_still_get_her_name(rig, unit, inbox):
    assert await said(rig, unit, "Call me Mrs Byron.") == "Shall I call you Mrs Byron from now on?"
    assert rig.rows(Resident)[0].preferred_name == ""
    await said(rig, unit, "Yes.")
    for _ in "this conversation", "the next":
        await said(rig, unit, "I like roses.")
        assert "Mrs Byron" in rig.llm.calls[-1][0]["content"]
        assert "Ada" not in rig.llm.prompt
        await afresh(unit)
    await said(rig, unit, "Tell Sue I'm fine.", "Yes.")
    assert "Ada says" in inbox.messages[0]["message"]
    assert rig.change(residents.find, "Ada").preferred_name == "Mrs Byron"


async def test_her_name_holds_until_it_is_stored(rig, unit, monkeypatch):
    change = residents.change
    monkeypatch.setattr(residents, "change", lambda *_, **__: None)
    await said(rig, unit, "Call me Mrs Byron.", "Yes.")
    rig.change(change, rig.resident, volume=9)
    await unit.expect("settings", lambda message: message["settings"].get("volume") == 9)
    await afresh(unit)
    await said(rig, unit, "I like roses.")
    assert "Their name is Mrs Byron" in rig.llm.prompt


async def test_a_misheard_name_is_corrected_or_dropped(rig, unit):
    assert "Mrs Bryan from" in await said(rig, unit, "Call me Mrs Byron.", "No, Mrs Bryan.")
    assert await said(rig, unit, "No, thank you.") == day_lines.NEVER_MIND
    assert "call you Dot from" in await said(rig, unit, "Stop calling me that.", "Dot.")
    assert rig.rows(Resident)[0].preferred_name == ""


async def test_ring_sue_offers_to_ask_her_to_ring(rig, unit, inbox):
    assert await said(rig, unit, "Ring Sue.") == "Shall I ask Sue to ring you?"
    assert inbox.messages == []
    assert await said(rig, unit, "Yes.") == "I have sent your message to Sue."
    assert [(m["to"], "Please ring me." in m["message"]) for m in inbox.messages] == [("sue", True)]
    assert "cannot make telephone calls" in await said(rig, unit, "Ring the bank.")


async def test_a_pause_is_for_staff_to_decide(rig, unit, inbox):
    assert await said(rig, unit, "I'm going away till Monday.") == "Here is something."
    answer = await said(rig, unit, "Please pause my check-ins until Monday.")
    assert "nothing has changed yet. I have sent your message to the staff." in answer
    [message] = inbox.messages
    assert message["to"] == "pat" and "Ada asks to pause" in message["message"]
    assert "Monday" not in message["message"] and rig.rows(Resident)[0].away_until is None


async def test_without_staff_nobody_is_said_to_have_been_asked(rig):
    unit = await rig.tap()
    assert "nobody on the staff" in await said(rig, unit, "Please pause my check-ins.")
    assert (await said(rig, unit, TABLETS)).endswith("ask your carer or your pharmacist.")


async def test_with_no_record_of_tablets_it_offers_to_ask_staff(rig, unit, inbox):
    answer = await said(rig, unit, "Did I take my tablets?")
    assert answer == f"I have no record of that, so I cannot tell either way. {OFFER}"
    assert inbox.messages == []
    await said(rig, unit, "Yes please.")
    assert [message["to"] for message in inbox.messages] == ["pat"]


@pytest.mark.parametrize("carers", [True, False])
async def test_a_dose_that_she_confirmed_is_told_with_its_time(rig, unit, carers):
    remind(rig, carers)
    await unit.wake()
    await said(rig, unit, "Yes, I have.")
    await afresh(unit)
    at = rig.rows(Answer)[0].at if carers else rig.rows(Occurrence)[0].taken_at
    then = day_lines.clock(at.astimezone(rig.rows(Resident)[0].zone))
    told = f"a reminder about your tablets. You told me at {then} that you had taken them."
    assert (await said(rig, unit, TABLETS)).endswith(told)
    for other in "Did I take my insulin?", "Have I had my evening tablets?":
        answer = await said(rig, unit, other)
        assert answer.startswith("I have no record of that") and answer.endswith(f"{told} {OFFER}")


async def test_not_yet_is_quoted_and_nothing_is_concluded(rig, unit):
    remind(rig, carers=True)
    await unit.wake()
    answer = await said(rig, unit, "Not yet.", TABLETS)
    assert answer.endswith(f'your answer as "Not yet", and I know nothing since then. {OFFER}')


async def test_a_touch_of_ok_is_not_taken_for_a_dose(rig, unit):
    remind(rig, carers=False)
    await unit.wake()
    await unit.send("close", reason="no_speech")
    await unit.send("noted", id=rig.rows(Occurrence)[0].id)
    assert (await said(rig, unit, TABLETS)).endswith(
        f"no record of a clear answer to that. {OFFER}"
    )


async def test_a_yes_to_having_enough_tablets_is_no_dose(rig, unit):
    now, about = utc_now(), {"topic": "tablets", "question": "Do you have enough tablets?"}
    where = {"resident_id": rig.resident, "conversation_id": "c", "turn_id": "t", "step": "s"}
    given = Answer(
        at=now, day=now.date(), choice="Yes", wording="", worrying=False, **about, **where
    )
    rig.change(lambda db: db.add(given))
    assert (await said(rig, unit, TABLETS)).startswith("I have no record")


async def test_an_outage_is_not_taken_for_no_record(rig, unit, monkeypatch):
    monkeypatch.setattr(doses, "between", lambda *_: 1 / 0)
    answer = await said(rig, unit, TABLETS)
    assert answer.startswith("I cannot get at my notes") and answer.endswith(OFFER)
