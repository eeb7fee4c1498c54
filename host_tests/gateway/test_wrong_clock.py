"""A real gateway, whose machine's clock is set while it runs."""

from datetime import time, timedelta

import pytest
from fastapi import Response

from companion_tools.care import clock_jumps
from companion_tools.care.agenda import scheduling
from companion_tools.language.en import help_lines
from companion_tools.store import clock
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Attempt, Occurrence, TimeCheck, TurnRow
from host_tests.care.homes import happens
from host_tests.gateway.rig import UNIT, until

pytestmark = pytest.mark.slow

DAY_S = 86400


@pytest.mark.parametrize("believed", [False, True])
async def test_400_days_ahead_deletes_nothing_and_check_ins_go_on(
    rig, wall_clock, monkeypatch, believed
):
    def noted_at():
        return [row.noted_at for row in rig.rows(TimeCheck)]

    async def at_work():
        await wall_clock.round()
        await rig.polled(unit)

    unit = await rig.tap()
    await rig.say(unit, "Hello.")
    await unit.send("close", reason="dismiss")
    later = (utc_now() + timedelta(hours=6)).time()
    rig.change(scheduling.add_check_in, rig.resident, "morning", later)
    [due] = [one.due_at for one in rig.rows(Occurrence)]
    await until(noted_at)

    for ahead_s in 400 * DAY_S, 0:
        monkeypatch.setattr(clock, "JUMP_LASTS_S", 3600)
        wall_clock.ahead_s = ahead_s
        if believed:
            wall_clock.stay(ahead_s)
            await at_work()
            monkeypatch.setattr(clock, "JUMP_LASTS_S", 0)
            await until(lambda: abs(noted_at()[0] - utc_now()) < clock.STEP)
        await at_work()
    assert [turn.heard for turn in rig.rows(TurnRow)] == ["Hello."]
    assert [one.due_at for one in rig.rows(Occurrence) if one.state == "waiting"] == [due]
    assert rig.fallen_due() == []
    rig.make_due()
    assert (await unit.wake()).said


async def test_a_gateway_that_starts_with_a_wrong_clock_acts_on_nothing_but_help(
    rig, wall_clock, inbox, monkeypatch
):
    monkeypatch.setattr(clock, "JUMP_LASTS_S", 3600)
    rig.add_contact(inbox)
    await rig.say(await rig.tap(), "Hello.")
    rig.change(scheduling.add_check_in, rig.resident, "morning", time(9))
    await until(lambda: rig.rows(TimeCheck))
    await rig.stop()
    before = rig.gateway.turns()

    wall_clock.stay(400 * DAY_S)
    wall_clock.rounds.clear()
    rig.start()
    unit = await rig.connect()
    await wall_clock.round()
    await rig.polled(unit)
    assert rig.gateway.turns() == before
    assert rig.fallen_due() == []
    assert (await rig.say(unit, "Help!")).said == help_lines.status("told", ["Sue"])

    gateway = rig.gateway.gateway
    assert await gateway._troubles() == []
    monkeypatch.setattr(clock_jumps, "LONG_JUMP_S", 0)
    await until(lambda: gateway._clock_guard.failing)
    assert await gateway._healthz(response := Response()) == {"database": "ok", "clock": "failing"}
    assert (response.status_code, await gateway._troubles()) == (200, ["clock"])


@pytest.mark.parametrize("ahead_s", [3 * DAY_S, -3 * DAY_S, -1800])
async def test_a_call_for_help_is_still_tried_after_the_clock_is_set(
    rig, wall_clock, inbox, monkeypatch, ahead_s
):
    monkeypatch.setattr(clock, "JUMP_LASTS_S", 0)
    rig.add_contact(inbox)
    inbox.broken.add("sue")
    unit = await rig.tap()
    assert (await rig.say(unit, "Help!")).said == help_lines.status("unreached")
    wall_clock.ahead_s = ahead_s
    await rig.polled(unit)
    inbox.broken.clear()
    await until(rig.told)
    assert inbox.titles() == [("sue", "Ada needs help")]


async def test_a_request_dated_in_the_future_does_not_speak_for_a_new_one(rig, inbox):
    rig.add_contact(inbox)
    then = utc_now() + timedelta(days=3)
    for input in "alert", "all_right":
        rig.change(happens, UNIT, then, input)
    inbox.broken.add("sue")
    unit = await rig.tap()
    await rig.say(unit, "Help!")
    await until(lambda: len(rig.rows(Attempt)) > 4)
    inbox.broken.clear()
    await until(lambda: inbox.messages)
