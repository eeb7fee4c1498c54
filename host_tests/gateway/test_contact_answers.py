"""From the alert until a person answers, or the resident is all right."""

import asyncio

import httpx
import pytest

from companion_tools.care.help import escalation
from companion_tools.care.notifications import outbox
from companion_tools.language.en import help_lines
from companion_tools.store import residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Attempt, Call, ConversationRow
from host_tests.care.homes import happens
from host_tests.gateway.rig import PLAN, UNIT, until, visit

pytestmark = pytest.mark.slow

TOLD = help_lines.status("told", ["Sue"])


@pytest.fixture(autouse=True)
def public_address(clean_environment, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org/")


async def fall(rig, inbox, plan=None, **limits):
    rig.start(plan, **limits)
    rig.add_contact(inbox)
    unit = await rig.tap()
    assert (await rig.say(unit, "I have fallen.")).said == TOLD
    return unit


def to(inbox, name):
    return [message for message in inbox.messages if message["to"] == name]


async def test_staff_and_family_get_who_where_and_their_own_link_in_one_sms(rig, inbox):
    rig.add_contact(inbox)
    rig.add_contact(inbox, "Office", staff=True)
    where = {"full_name": "Adelaide Featherstone", "flat": "12B", "phone": "01632 960123"}
    rig.change(residents.change, rig.resident, **where)
    await rig.say(await rig.tap(), "I have fallen.")
    await until(lambda: len(inbox.messages) == 2)
    bodies = {message["message"] for message in inbox.messages}
    assert len(bodies) == 2
    for body in bodies:
        assert body.startswith("Adelaide Featherstone, flat 12B, needs help")
        assert "ring 01632 960123" in body and "fallen" not in body and len(body) <= 160


async def test_staff_are_told_at_once_for_a_resident_with_no_contact(rig, inbox):
    rig.add_contact(inbox, "Office", staff=True)
    said = (await rig.say(await rig.tap(), "Help!")).said
    assert said == help_lines.status("told", ["Office"])


async def test_going_is_said_and_shown_and_opening_the_link_is_not_going(rig, inbox, capfd):
    unit = await fall(rig, inbox)
    await unit.send("close", reason="no_speech")
    assert (await visit(rig.gateway, inbox.messages[0], "HEAD")).status_code == 200
    page = (await visit(rig.gateway, inbox.messages[0])).text
    assert "Ada needs help" in page and "I am going" in page and "Likes gardening" not in page
    assert "going" not in rig.events()
    assert (await unit.screen())["news"] == "I have told Sue"

    assert "Thank you" in (await visit(rig.gateway, inbox.messages[0], "POST", "going")).text
    assert (await unit.wake()).said == "I have heard from Sue. They say they are coming."
    await unit.send("close", reason="no_speech")
    screen = await unit.screen()
    assert (screen["title"], screen["news"], screen["help"]) == ("", "Sue is coming", "told")

    token = inbox.messages[0]["message"].rpartition("/")[2]
    assert token not in "".join(capfd.readouterr()) + str(vars(rig.rows(Attempt)[0]))


async def test_somebody_who_cannot_go_after_all_is_no_longer_said_to_be_coming(rig, inbox):
    unit = await fall(rig, inbox)
    for answer, state, change in ("going", "coming", []), ("cannot", "nobody_can", ["Sue"]):
        await unit.send("close", reason="no_speech")
        await visit(rig.gateway, inbox.messages[0], "POST", answer)
        assert (await unit.wake()).said == help_lines.status(state, ["Sue"], change)


async def test_it_is_sent_again_until_somebody_is_going(rig, inbox):
    await fall(rig, inbox, help_resend_s=0.02)
    await until(lambda: len(inbox.messages) >= 3)
    assert "still needs help" in inbox.messages[2]["message"]
    await visit(rig.gateway, inbox.messages[0], "POST", "going")
    sent = len(rig.rows(Attempt))
    await asyncio.sleep(1)  # longer than the longest wait
    assert len(rig.rows(Attempt)) == sent


async def test_without_a_public_address_there_is_no_link_and_the_repeats_go_on(
    rig, inbox, monkeypatch
):
    monkeypatch.delenv("COMPANION_PUBLIC_URL")
    await fall(rig, inbox, help_resend_s=0)
    await until(lambda: len(inbox.messages) >= 6)
    assert "Answer" not in str(inbox.messages)


@pytest.mark.parametrize("ending", ["closed", "a day old", "guessed"])
async def test_a_link_that_is_not_in_use_shows_and_takes_nothing(rig, inbox, ending):
    await fall(rig, inbox)
    [message] = inbox.messages
    if ending == "closed":
        rig.close_call()
    elif ending == "a day old":
        rig.age_call(escalation.DAY)
    else:
        message = {"message": message["message"][:-4] + "0000"}
    if ending != "guessed":
        cases = rig.gateway.gateway.services.calls
        await until(lambda: all(case.call.state == "lapsed" for case in cases._cases.values()))
    response = await visit(rig.gateway, message, "POST", "going")
    assert response.status_code == 404 and "Ada" not in response.text
    assert ("not recognised" in response.text) == (ending == "guessed")
    assert "going" not in rig.events()


async def test_a_link_works_at_another_gateway(rig, inbox):
    unit = await fall(rig, inbox)
    rig.events()
    assert (await visit(rig.start(), inbox.messages[0], "POST", "going")).status_code == 200
    await unit.expect("display", lambda screen: screen.get("news") == "Sue is coming")
    assert len(inbox.messages) == 1


async def test_the_next_gateway_goes_on_sending(rig, inbox):
    await fall(rig, inbox)
    await rig.stop()
    rig.start(help_resend_s=0.02)
    await until(lambda: len(inbox.messages) > 1)


async def test_a_question_left_by_a_gateway_that_died_becomes_the_alert(rig, inbox):
    rig.start(help_hold_s=0.3)
    rig.add_contact(inbox)
    rig.change(happens, UNIT, utc_now(), "worry", holder="one that died")
    await until(lambda: inbox.messages)


async def test_a_hanging_service_holds_up_no_other_request(rig, inbox):
    rig.start(help_s=0)
    inbox.stalled.add("sue")
    for number in range(17):
        rig.resident = rig.gateway.resident_id = rig.change(residents.add, name=f"R{number}").id
        rig.add_contact(inbox)
        await (await rig.connect(f"unit{number}")).send("help", id=1)
    await until(lambda: len(rig.rows(Attempt)) == 17)
    rig.add_contact(inbox, "Office", staff=True)
    await until(lambda: len(to(inbox, "office")) == 17)
    inbox.released.set()


# Meanwhile


async def test_the_plan_is_dropped_and_the_news_stays_on_the_screen(rig, inbox):
    unit = await fall(rig, inbox, PLAN)
    assert (await rig.say(unit, "Please hurry, it hurts.")).said == TOLD
    await unit.send("close", reason="no_speech")
    await unit.send("open", reason="tap")
    assert (await rig.say(unit, "I slept well.")).said == f"{TOLD} {help_lines.IF_ALL_RIGHT}"
    screen = await unit.screen()
    assert (screen["title"], screen["news"], screen["choices"]) == ("", "I have told Sue", [])
    assert (rig.llm.calls, len(inbox.messages)) == ([], 1)
    assert [row.progress for row in rig.rows(ConversationRow)] == [None, None]


@pytest.mark.parametrize("ending", ["dealt with", "an hour"])
async def test_small_talk_comes_back(rig, inbox, ending):
    unit = await fall(rig, inbox)
    if ending == "dealt with":
        rig.close_call()
    else:
        rig.age_call(escalation.HOLD)
    await unit.expect("display", lambda screen: "help" not in screen)
    assert (await rig.say(unit, "Hello.")).said == "Here is something."


async def test_a_mistake_is_followed_up_and_stays_listed(rig, inbox):
    unit = await fall(rig, inbox)
    said = (await rig.say(unit, "I'm all right, it was a mistake.")).said
    assert said == "I am glad to hear it. I have told Sue that you are all right."
    assert inbox.messages[1]["title"] == "Ada now says they are all right"
    assert "I am going" not in (await visit(rig.gateway, inbox.messages[0])).text
    assert [call.state for call in rig.rows(Call)] == ["withdrawn"]
    assert (await rig.say(unit, "Hello.")).said == "Here is something."


async def test_a_follow_up_that_fails_is_owned_up_to_and_tried_again(rig, inbox):
    unit = await fall(rig, inbox)
    inbox.broken.add("sue")
    assert "not been able to tell Sue" in (await rig.say(unit, "False alarm.")).said
    inbox.broken.clear()
    await until(lambda: len(inbox.messages) == 2)


@pytest.mark.parametrize(("broken", "state"), [([], "told"), (["sue"], "unreached")])
async def test_when_the_tts_fails_the_unit_knows_what_is_true_and_is_not_woken_again(
    rig, inbox, broken, state
):
    rig.add_contact(inbox)
    inbox.broken.update(broken)
    rig.tts.failing = True
    unit = await rig.tap()
    answer = await rig.say(unit, "Help!")
    assert (answer.last["type"], unit.latest("display")["help"]) == ("error", state)
    await unit.send("close", reason="error")
    await unit.sync()
    assert "check_in" not in [message["type"] for message in unit.received]


async def test_a_request_stays_with_whoever_asked_when_the_unit_moves(rig, inbox):
    unit = await fall(rig, inbox, help_resend_s=0.02)
    await unit.send("close", reason="no_speech")
    await unit.sync()
    rig.change(units.assign, UNIT, rig.change(residents.add, name="Bo").id)
    await unit.expect("display", lambda screen: "help" not in screen)
    inbox.messages.clear()
    await until(lambda: inbox.messages)
    assert inbox.messages[0]["title"] == "Ada still needs help"


async def test_a_task_that_has_died_shows_in_the_health_check(rig, inbox, monkeypatch):
    await fall(rig, inbox)
    monkeypatch.setattr(outbox, "is_due", None)
    await until(rig.gateway.gateway.services.vitals.dead)
    response = httpx.get(f"http://127.0.0.1:{rig.gateway.port}/healthz", trust_env=False)
    assert (response.status_code, response.json()["dead"]) == (503, "help_sending")
