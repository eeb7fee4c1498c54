"""Two gateways share a real PostgreSQL, which stops, freezes and comes back."""

import asyncio
import re
from contextlib import AsyncExitStack

import httpx
import pytest
from sqlalchemy import update

from companion_tools.language.en import help_lines
from companion_tools.store import clock
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, Contact, TimeCheck, TurnRow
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


async def test_an_answer_at_one_gateway_moves_the_others_messages_and_overdue_counts_once(
    rigs, inbox, wall_clock, monkeypatch
):
    async def answer(who, what):
        body = [message["message"] for message in inbox.messages if message["to"] == who][-1]
        path = "/a/" + body.rpartition("/a/")[2]
        address = re.sub(r"^ws(://[^/]+).*", r"http\1", rigs[1].gateway.url) + path
        async with httpx.AsyncClient(trust_env=False) as client:
            await until(lambda: who.title() in rigs[1].told())
            assert (await client.post(address, data={"answer": what})).status_code == 303

    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    ada, _ = await a_unit_at_each(rigs, inbox, help_resend_s=600)
    rigs[0].add_contact(inbox, "Tom")
    rigs[0].change(lambda db: db.execute(update(Contact).filter_by(name="Tom").values(delay_min=9)))
    await rigs[0].polled(ada)
    assert (await rigs[0].say(ada, "Help!")).said.endswith(TOLD)
    await answer("sue", "cannot")
    await until(lambda: len(inbox.messages) == 2)
    await answer("tom", "going")
    await until(lambda: rigs[0].rows(Call)[0].state == "coming")
    wall_clock.stay(21 * 60)
    await until(lambda: len(inbox.messages) == 4)
    await rigs[0].polled(ada)
    titles = "Ada needs help", "Ada still needs help"
    assert inbox.titles() == [(who, title) for who in ("sue", "tom") for title in titles]
    events = rigs[0].rows(Call)[0].events
    assert [event.row for event in events] == ["alert", "cannot", "going", "overdue"]
