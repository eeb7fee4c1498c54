"""A responder talks to a resident through a real gateway."""

import asyncio

import numpy as np
import pytest

from companion_tools.care.help import calls
from companion_tools.dashboard import access
from companion_tools.gateway.dialogue.reply.synthesis import CHIME
from companion_tools.gateway.talks import socket
from companion_tools.language.en import talk_lines
from companion_tools.store import contacts, operators, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import CallEvent, TurnRow
from host_tests.gateway.rig import UNIT, Rig, until
from host_tests.talks.phone import (
    THEIR_VOICE,
    Phone,
    name_sue,
    speak_in_a_talk,
    take,
    talk_both_ways,
)

PATIENT = {"page_silent_s": 60, "announcement_s": 60, "talk_tick_s": 0.05}


async def fallen(rig, inbox, named=True, words="I have fallen.", **limits):
    """Return Ada's unit after her call, and Sue's phone."""
    rig.start(**PATIENT | limits)
    rig.add_contact(inbox)
    rig.change(name_sue, named)
    unit = await rig.tap()
    await rig.say(unit, words)
    await unit.send("close", reason="no_speech")
    return unit, Phone.at_link(rig.gateway, (await until(lambda: inbox.messages))[0])


def staff_phone(rig, role="carer"):
    def log_in(db):
        resident = {"resident_id": rig.resident} if role == "relative" else {}
        operators.add(db, "Sam", "unused", role=role, **resident)
        db.flush()
        return operators.log_in(db, "Sam", "", utc_now())

    cookies = {access.COOKIE: rig.change(log_in), access.BROWSER: "sams"}
    rig.events()
    return Phone(f"http://127.0.0.1:{rig.gateway.port}", "/calls/1", cookies=cookies)


async def logged(rig, row):
    await until(lambda: row in rig.events())
    return [event for event in rig.rows(CallEvent, CallEvent.id) if event.row == row][-1]


async def test_a_named_contact_is_announced_and_talks_and_nothing_is_kept(rig, inbox):
    unit, sue = await fallen(rig, inbox)
    before = len(rig.asr.calls), len(rig.llm.calls), len(rig.rows(TurnRow)), len(rig.tts.calls)
    await talk_both_ways(await sue.talk(), unit)
    assert unit.latest("put_through")["name"] == "Sue"
    await sue.socket.close()
    await unit.expect("hang_up")
    await speak_in_a_talk(unit)  # still on its way
    await unit.send("commit", turn=unit.turn + 1)
    await unit.send("close", reason="hang_up")
    assert rig.tts.calls[before[3]] == "Sue is on the line, and can hear you."
    assert (await logged(rig, "talk_began")).name == "Sue"
    assert "ended from the page" in (await logged(rig, "talk_ended")).detail
    assert not any(map(len, rig.asr.calls[before[0] :])) and len(rig.llm.calls) == before[1]


async def test_logged_in_staff_need_no_link(rig, inbox):
    unit, _ = await fallen(rig, inbox)
    await talk_both_ways(await staff_phone(rig).talk(), unit)
    assert unit.latest("put_through")["name"] == "Sam from the staff"


@pytest.mark.parametrize("touched", [False, True])
async def test_anybody_else_rings_and_needs_her_yes(rig, inbox, touched):
    unit, sue = await fallen(rig, inbox, named=False)
    await sue.talk()
    asked = await take(unit, "ring")
    assert asked.said == "Sue would like to talk to you: shall I put them through?"
    assert (await unit.screen())["choices"] == ["Yes", "No"]
    await sue.until("ringing")
    if touched:
        await unit.send("choice", turn=unit.next_turn(), text="Yes")
    else:
        assert "yes or no" in (await rig.say(unit, "Who is that?")).said
        rig.asr.script = ["Yes, put her through."]
        await unit.commit()
    await talk_both_ways(sue, unit)


@pytest.mark.parametrize(
    ("answer", "ending"),
    [("No.", "declined"), ("dismiss", "declined"), ("no_speech", "unanswered"), ("muted", "muted")],
)
async def test_without_her_yes_nobody_is_put_through(rig, inbox, answer, ending):
    unit, sue = await fallen(rig, inbox, named=False)
    await sue.talk()
    await take(unit, "ring")
    await (rig.say(unit, answer) if "." in answer else unit.send("close", reason=answer))
    assert await sue.ending() == ending
    await unit.sync()
    assert "put_through" not in [message["type"] for message in unit.received]
    assert (await logged(rig, "not_put_through")).name == "Sue"


async def test_new_trouble_in_her_answer_to_a_ring_is_passed_on(rig, inbox):
    unit, sue = await fallen(rig, inbox, named=False)
    await sue.talk()
    await take(unit, "ring")
    await rig.say(unit, "Help, there is a fire!")
    assert rig.events().count("alert") == 2


async def test_a_yes_after_the_caller_has_given_up_connects_nobody(rig, inbox):
    unit, sue = await fallen(rig, inbox, named=False)
    await sue.talk()
    await take(unit, "ring")
    await sue.socket.close()
    await logged(rig, "not_put_through")
    assert (await rig.say(unit, "Yes.")).said == talk_lines.NO_LONGER_WAITING


async def test_a_named_contacts_link_only_rings_once_it_is_forwarded(rig, inbox):
    unit, sue = await fallen(rig, inbox)
    await talk_both_ways(await sue.talk(), unit)
    stranger = Phone.at_link(rig.gateway, inbox.messages[0])
    assert await (await stranger.talk()).ending() == "busy"
    await unit.send("close", reason="stop_talk")
    assert await sue.ending() == "stopped"
    await stranger.talk()
    await take(unit, "ring")
    await talk_both_ways(await staff_phone(rig).talk(), unit)
    assert await stranger.ending() == "gave_way"


async def test_a_link_cannot_ring_her_again_and_again(rig, inbox):
    unit, sue = await fallen(rig, inbox, named=False)
    for count in range(1, socket.MAX_RINGS + 1):
        await sue.talk()
        await take(unit, "ring")
        await unit.send("close", reason="dismiss")
        await until(lambda count=count: rig.events().count("not_put_through") == count)
        await unit.sync()
    assert await (await sue.talk()).ending() == "rung_enough"


async def test_staff_ring_too_once_the_call_is_not_urgent(rig, inbox):
    unit, _ = await fallen(rig, inbox)
    await rig.say(unit, "False alarm.")
    await unit.send("close", reason="goodbye")
    await staff_phone(rig).talk()
    assert "would like to talk" in (await take(unit, "ring")).said


@pytest.mark.parametrize("samples", [0, 1000])
async def test_nobody_hears_her_before_all_of_the_announcement_was_played(rig, inbox, samples):
    unit, sue = await fallen(rig, inbox)
    await sue.talk()
    await unit.expect("put_through")
    await unit.send("put_through", turn=unit.next_turn())
    await unit.send("played", turn=unit.turn, samples=samples)
    await speak_in_a_talk(unit)
    await unit.send("close", reason="stop_talk")
    assert (await sue.ending(), sue.heard) == ("stopped", b"")


async def test_a_stored_sentence_announces_them_when_the_tts_is_down(rig, inbox):
    unit, sue = await fallen(rig, inbox)
    rig.tts.failing = True
    await sue.talk()
    announced = await take(unit, "put_through")
    assert announced.audio == CHIME + talk_lines.SOMEBODY_IS_ON_CLIP.read_bytes()
    await sue.until("connected")


async def test_a_talk_waits_for_her_answer_to_a_question_about_trouble(rig, inbox):
    rig.start(**PATIENT)
    rig.add_contact(inbox)
    rig.add_contact(inbox, "Office", staff=True)
    unit = await rig.tap()
    assert "Shall I tell Sue?" in (await rig.say(unit, "I want to die.")).said
    sam = await staff_phone(rig).talk()
    await until(lambda: "from the staff" in rig.tts.calls[-1])
    for _ in range(3):
        await sam.until("waiting")
    rig.asr.script = ["No."]
    await unit.commit()
    await talk_both_ways(sam, unit)
    assert rig.told() == ["Office"]


@pytest.mark.parametrize(
    ("status", "ending", "disabled"),
    [
        ({"talks": True, "muted": True}, "muted", False),
        ({}, "outdated", True),
        ({"safe_mode": "crashes"}, "safe_mode", False),
        (None, "offline", False),
    ],
)
async def test_the_page_says_what_stands_in_the_way(rig, inbox, status, ending, disabled):
    unit, sue = await fallen(rig, inbox)
    await (
        unit.send("status", status={"version": "1"} | status)
        if status is not None
        else unit.socket.close()
    )
    words = talk_lines.ending(ending, "Ada")
    async with asyncio.timeout(30):
        while words not in (page := await sue.page()):
            await asyncio.sleep(0.05)
    assert "Talk to Ada" in page and ("disabled>Talk to Ada" in page) == disabled
    assert await (await sue.talk()).ending() == ending


def move_in_bea(db):
    units.assign(db, UNIT, residents.add(db, name="Bea", time_zone="UTC").id)


@pytest.mark.parametrize(
    "change",
    [
        lambda db: calls.close(db, 1, "Sam", utc_now()),
        lambda db: name_sue(db, False),
        lambda db: contacts.remove(db, 1),
        move_in_bea,
    ],
    ids=["closed", "no longer named", "removed", "the unit changes hands"],
)
async def test_a_talk_ends_with_the_right_to_it(rig, inbox, change):
    unit, sue = await fallen(rig, inbox)
    await talk_both_ways(await sue.talk(), unit)
    rig.events()
    rig.change(change)
    assert await sue.ending() == ("offline" if change is move_in_bea else "not_allowed")
    await unit.expect("hang_up")


@pytest.mark.parametrize(
    ("limit", "ending"), [("talk_s", "too_long"), ("page_silent_s", "page_lost")]
)
async def test_a_talk_has_a_limit_and_does_not_outlive_its_page(rig, inbox, limit, ending):
    unit, sue = await fallen(rig, inbox)
    await talk_both_ways(await sue.talk(), unit)
    object.__setattr__(rig.gateway.gateway.services.limits, limit, 0.01)
    await sue.socket.send("here")
    await unit.expect("hang_up")
    assert await sue.ending() == ending


async def test_only_our_own_page_with_a_link_or_a_staff_login_can_talk(rig, inbox):
    _, sue = await fallen(rig, inbox)
    await sue.page()
    unknown = Phone.at_link(rig.gateway, {"message": "/a/unknown"}, cookies=sue.cookies)
    relative = staff_phone(rig, "relative")
    for phone, csrf in (
        (sue, "another site's guess"),
        (unknown, access._csrf(sue.cookies[access.BROWSER])),
        (relative, access._csrf("sams")),
    ):
        assert await (await phone.talk(csrf)).ending() == "not_allowed"


async def test_speech_waits_for_the_units_next_turn_and_its_last_silence_is_not_played(rig, inbox):
    unit, sue = await fallen(rig, inbox)
    await talk_both_ways(await sue.talk(), unit)
    await sue.say(*[THEIR_VOICE] * 300, *[np.zeros(320, np.int16)] * 20)  # more than its buffer
    await speak_in_a_talk(unit)
    reply = await unit.answer()
    assert (len(reply.audio), reply.last["samples"]) == (320 * 320, 300 * 320 + 1000)


async def test_help_touched_in_a_talk_is_passed_on_and_the_talk_goes_on(rig, inbox):
    unit, sue = await fallen(rig, inbox)
    await talk_both_ways(await sue.talk(), unit)
    await unit.send("help", id=7)
    await unit.expect("help_ack")
    await speak_in_a_talk(unit)
    assert len(await sue.hear()) and rig.rows(CallEvent, CallEvent.id)[-1].touched


async def test_the_phone_and_the_unit_may_reach_different_gateways(rig, inbox, tmp_path):
    unit, _ = await fallen(rig, inbox)
    rig.events()
    other = Rig(rig._stack, tmp_path)
    other.token, other.spool = "unused", tmp_path / "other"
    sue = Phone.at_link(other.start(**PATIENT), inbox.messages[0])
    await talk_both_ways(await sue.talk(), unit)
    assert await (await staff_phone(rig).talk()).ending() == "busy"
    await sue.socket.close()
    await unit.expect("hang_up")
    assert "ended from the page" in (await logged(rig, "talk_ended")).detail
