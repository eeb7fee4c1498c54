"""Two gateways share a real PostgreSQL, which stops, freezes and comes back."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from companion_tools.language.en import help_lines
from companion_tools.store import clock
from companion_tools.store.columns import utc_now
from companion_tools.store.models import TimeCheck, TurnRow
from host_tests.care.homes import move_in
from host_tests.gateway.rig import Rig, Unit, until

pytestmark = [pytest.mark.postgres, pytest.mark.servers]

TOLD = help_lines.status("told", ["Sue"])


@pytest.fixture
async def rigs(own_postgres, tmp_path):
    """Both are yet to be started."""
    async with AsyncExitStack() as stack:
        pair = Rig(stack, tmp_path), Rig(stack, tmp_path)
        for number, rig in enumerate(pair):
            rig.database_url, rig.spool = own_postgres.url, tmp_path / f"spool{number}"
            rig.token = "unused"  # so that it enrols no unit of its own
        yield pair
        own_postgres.thaw()


async def a_unit_at_each(rigs, inbox, **limits):
    connected = []
    for rig, name in zip(rigs, ("Ada", "Bea"), strict=True):
        rig.start(**limits)
        rig.resident = rig.gateway.resident_id = rig.change(move_in, name, name)
        rig.add_contact(inbox, alerts=True)
        connected.append(await rig.tap(unit_id=name))
        await rig.say(connected[-1], "Hello.")
        await rig.polled(connected[-1])
    return connected


async def test_units_move_between_gateways_with_no_deadlock_and_no_apology(rigs, own_postgres):
    async def wander(unit_id, token, start):
        for move in range(start, start + 4):
            gateway = rigs[move % 2].gateway
            unit = await Unit.connect(gateway.url, unit_id, token)
            await unit.send("status", status={"uptime_s": move})
            await unit.commit()
            said.append((await unit.answer()).said)
            await unit.socket.close()

    said, first = [], rigs[0].start(poll_s=60)
    rigs[1].start(poll_s=60)
    tokens = {f"u{number}": first.enrol(f"u{number}") for number in range(10)}
    await asyncio.gather(*(wander(*unit, start) for start, unit in enumerate(tokens.items())))
    assert said == ["Here is something."] * 40
    await until(lambda: len(rigs[0].rows(TurnRow)) == 40)
    assert "deadlock" not in (own_postgres.folder / "log").read_text()


async def test_after_16_minutes_without_the_database_nothing_is_lost_and_no_family_alarmed(
    rigs, own_postgres, inbox, wall_clock, monkeypatch
):
    ada, bea = await a_unit_at_each(rigs, inbox)
    await until(lambda: rigs[0].rows(TimeCheck))
    own_postgres.stop()
    assert (await rigs[0].say(ada, "Are you there?")).said.endswith("Here is something.")
    assert (await rigs[1].say(bea, "Help!")).said.endswith(TOLD)

    monkeypatch.setattr(clock, "JUMP_LASTS_S", 0)
    wall_clock.ahead_s = 16 * 60
    own_postgres.start()
    await until(lambda: utc_now() - rigs[0].rows(TimeCheck)[0].noted_at < clock.STEP)
    await wall_clock.round()
    for rig in rigs:
        await until(lambda rig=rig: not rig.gateway.gateway.services.journal.failing)
    await wall_clock.round()
    assert inbox.titles() == [("sue", "Bea needs help"), ("sue", "Bea still needs help")]
    assert rigs[1].told() == ["Sue"]
    heard = sorted(turn.heard for turn in rigs[0].rows(TurnRow))
    assert heard == ["Are you there?", "Hello.", "Hello.", "Help!"]


async def test_with_the_database_frozen_help_is_retried_and_sent_once(rigs, own_postgres, inbox):
    ada, bea = await a_unit_at_each(rigs, inbox, recall_s=0.2)
    inbox.broken.add("sue")
    own_postgres.freeze()
    assert (await rigs[0].say(ada, "Are you there?")).said.endswith("Here is something.")
    assert (await rigs[1].say(bea, "Help!")).said == help_lines.status("unreached")
    inbox.broken.clear()
    await until(lambda: inbox.messages)

    own_postgres.thaw()
    await until(rigs[1].told)
    await rigs[0].polled(ada)
    assert len(inbox.messages) == 1
    assert len(rigs[0].rows(TurnRow)) == 4
