import time

import pytest

from companion_tools.language.en import help_lines
from companion_tools.store.models import CallEvent
from host_tests.gateway.rig import PLAN, until

pytestmark = pytest.mark.slow

TOLD = help_lines.status("told", ["Sue"])


async def test_a_fall_reaches_the_contact_before_the_companion_says_so(rig, inbox):
    rig.start(PLAN)
    rig.add_contact(inbox)
    inbox.stalled.add("sue")
    rig.asr.script = ["I've fallen."]
    unit = await rig.tap()
    await unit.commit()
    await until(rig.events)
    await unit.sync()
    voiced_ahead = [
        "I am glad to hear that.",
        "Your tablets are in the blue box.",
        "Have you had them?",
    ]
    assert set(rig.tts.calls) <= set(voiced_ahead)
    inbox.released.set()

    assert (await unit.answer()).said == TOLD
    assert inbox.messages[0]["message"].startswith("Ada needs help")
    assert not rig.llm.calls
    assert ([event.touched for event in rig.rows(CallEvent)], rig.told()) == ([False], ["Sue"])


async def test_a_delivery_that_fails_is_owned_up_to_and_kept_for_another_try(rig, inbox):
    rig.add_contact(inbox)
    inbox.broken.add("sue")
    assert (await rig.say(await rig.tap(), "Help!")).said == help_lines.status("unreached")
    assert (rig.events(), rig.told()) == (["alert"], [])


async def test_a_delivery_that_hangs_is_not_claimed_and_still_arrives(rig, inbox):
    rig.start(help_s=0.05)
    rig.add_contact(inbox)
    inbox.stalled.add("sue")
    assert (await rig.say(await rig.tap(), "Help!")).said == help_lines.status("unreached")
    inbox.released.set()
    await until(rig.told)


async def test_without_a_contact_the_resident_is_told_what_to_do_instead(rig):
    assert (await rig.say(await rig.tap(), "I've fallen.")).said == help_lines.status("no_contact")


@pytest.mark.parametrize("ending", ["cancel", "link loss", "shutdown"])
async def test_a_call_for_help_outlives_its_turn(rig, inbox, ending):
    rig.add_contact(inbox)
    rig.asr.script, rig.asr.held = ["I've fallen."], True
    unit = await rig.tap()
    await unit.commit()
    await until(lambda: rig.asr.calls)
    fleet = rig.gateway.gateway.fleet
    if ending == "cancel":
        await unit.send("cancel", turn=unit.turn)
        await unit.sync()
    else:
        if ending == "link loss":
            unit.socket.transport.abort()
        else:
            rig.gateway._server.should_exit = True
        await until(lambda: not fleet.connections)
    rig.asr.held = False
    await rig.stop()
    assert len(inbox.messages) == 1
    assert rig.told() == ["Sue"]
    assert [turn["heard"] for turn in rig.gateway.turns()] == ["I've fallen."]


async def test_the_help_control_is_delivered_once_however_often_it_is_repeated(rig, inbox):
    rig.add_contact(inbox)
    unit = await rig.connect()
    await unit.send("open", reason="help")
    await unit.send("help", id=7, turn=unit.next_turn())
    await unit.send("help", id=7)
    assert (await unit.answer()).said == TOLD
    assert unit.latest("help_ack")["id"] == 7

    await rig.stop()
    rig.start()
    unit = await rig.connect()
    await unit.send("help", id=7, turn=unit.next_turn())
    assert (await unit.answer()).said == TOLD
    assert len(inbox.messages) == len(rig.events()) == 1


async def test_a_request_made_offline_is_delivered_with_its_time(rig, inbox):
    rig.add_contact(inbox)
    at = int(time.time()) - 3600
    unit = await rig.connect()
    await unit.send("help", id=1, at=at)
    await unit.expect("help_ack")
    await until(lambda: inbox.messages)
    assert time.strftime("%H:%M", time.gmtime(at)) in inbox.messages[0]["message"]
    assert not rig.tts.calls


async def test_a_request_from_a_unit_whose_clock_is_unset_is_delivered_as_of_now(rig, inbox):
    rig.add_contact(inbox)
    unit = await rig.connect()
    await unit.send("help", id=1, at=90)
    await until(lambda: inbox.messages)
    [event] = rig.rows(CallEvent)
    assert abs(event.happened_at - event.at).total_seconds() < 30
    assert f"({event.happened_at:%H:%M} UTC" in inbox.messages[0]["message"]


async def test_the_control_shows_once_anybody_can_be_told(rig, inbox):
    unit = await rig.connect()
    assert (await unit.expect("settings"))["settings"] == {"help_control": False}
    rig.add_contact(inbox, tested=False)
    assert (await unit.expect("settings"))["settings"] == {"help_control": True}
