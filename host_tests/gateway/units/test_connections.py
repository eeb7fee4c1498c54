import asyncio
import base64
import json
import threading
from contextlib import suppress

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event
from websockets.exceptions import ConnectionClosed

from companion import protocol
from companion.turn import tracing
from companion_tools.store import units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Count, TraceRun
from companion_tools.store.models import Unit as UnitRow
from host_tests.gateway.rig import PLAN, UNIT, Unit, closed, until
from lab.scripted_unit import open_socket

pytestmark = pytest.mark.slow


async def refusal(rig, unit_id, token):
    with pytest.raises(ConnectionClosed) as closing:
        await Unit.connect(rig.gateway.url, unit_id, token)
    return closing.value.rcvd.code, closing.value.rcvd.reason


async def test_a_token_opens_only_its_own_unit(rig):
    other = rig.start().enrol("other")
    for unit_id, token in (UNIT, "wrong"), (UNIT, ""), (UNIT, other), ("stranger\0", rig.token):
        assert await refusal(rig, unit_id, token) == (4401, "the token is wrong or revoked")


async def test_revoking_a_unit_closes_its_connection(rig):
    unit = await rig.tap()
    rig.change(units.revoke, UNIT)
    assert (await closed(unit.socket))[0] == 4401
    assert (await refusal(rig, UNIT, rig.token))[0] == 4401


async def test_a_bad_message_closes_only_that_connection_with_a_reason(rig):
    audio = protocol.header(protocol.AUDIO, 1)
    cases = [
        (["{"], "not JSON"),
        (["[" * 4000], "not JSON"),
        (["[]"], "no type"),
        (['{"type": "commit", "turn": "1"}'], "commit has no valid turn"),
        (['{"type": "commit", "turn": 65536}'], "commit has no valid turn"),
        (['{"type": "help", "id": 1, "at": "noon"}'], "help has no valid at"),
        (['{"type": "choice", "turn": 1, "text": " "}'], "choice has no valid text"),
        (['{"type": "trace", "boot": 1, "first": 0, "now": 0, "records": "é"}'], "not base64"),
        (['{"type": "trace", "boot": 1, "first": 0, "now": 0, "records": "AA=="}'], "be read"),
        ([b"\x01"], "no header"),
        ([json.dumps({"type": "x", "pad": "é" * 2100}, ensure_ascii=False)], "over 4096 bytes"),
        ([audio + bytes(4094)], "over 4096 bytes"),
        ([bytes(70_000)], "exceeds limit"),
        ([audio + bytes(4000)] * 281, "utterance is over 70 s"),
        (['{"type": "close", "reason": "dismiss"}'] * 2000, "too many messages"),
    ]
    bystander = await rig.tap(unit_id="bystander")
    for frames, reason in cases:
        unit = await rig.connect()
        with suppress(ConnectionClosed):  # the gateway need not wait for the last frame
            for frame in frames:
                await unit.socket.send(frame)
        code, given_reason = await closed(unit.socket)
        assert (code, reason in given_reason) == (1009 if "exceeds" in reason else 4400, True)
    assert (await rig.say(bystander, "Hello.")).said == "Here is something."


async def test_a_unit_must_begin_with_hello_and_soon(rig):
    gateway = rig.start(hello_s=0.05)
    assert await closed(await open_socket(gateway.url, rig.token)) == (4400, "no hello came")
    socket = await open_socket(rig.start().url, rig.token)
    await socket.send(protocol.encode("commit", turn=1))
    assert await closed(socket) == (4400, "the first message must be hello")


async def test_what_a_newer_unit_adds_is_ignored(rig):
    unit = await rig.tap()
    await unit.send("sing", turn="high")
    await unit.socket.send(b"\x7f\x00\x01data")
    await unit.send("status", status={}, mood="good")
    assert (await rig.say(unit, "Hello.")).audio


async def test_half_a_surrogate_pair_or_a_nul_from_a_unit_goes_no_further(rig):
    unit = await rig.tap()
    choice = {"type": "choice", "turn": unit.next_turn(), "text": "Very\0well\ud83d"}
    await unit.socket.send(json.dumps(choice))
    await unit.answer()
    assert rig.llm.calls[-1][-1]["content"] == "Very well"


VALUES = {int: st.integers(0, 2), str: st.sampled_from(["tap", "check_in", "Well", "a\0\ud800"])}
MESSAGES = st.one_of(
    st.fixed_dictionaries({"type": st.just(kind)} | {n: VALUES[t] for n, t in fields.items()})
    for kind, fields in protocol.FROM_UNIT.items()
    if "turn" in fields or kind in ("open", "close", "help")
)


async def test_valid_messages_in_any_order_leave_the_gateway_able_to_talk(rig, capfd):
    rig.start(PLAN, message_burst=10**6)
    rig.verdict(True)
    unit, loop = await rig.connect(), asyncio.get_running_loop()

    async def play(messages):
        for message in messages:
            unit.turn = message.get("turn", 0)
            await unit.send_audio(b"speech")
            await unit.socket.send(json.dumps(message))
            await (await unit.socket.ping())
        await unit.send("open", reason="tap")
        unit.turn = 100
        assert (await rig.say(unit, "Hello.")).last["type"] == "end"

    @settings(max_examples=20)
    @given(st.lists(MESSAGES, min_size=4, max_size=12))
    def check(messages):
        asyncio.run_coroutine_threadsafe(play(messages), loop).result()

    await asyncio.to_thread(check)
    await rig.stop()
    assert '"level": "error"' not in capfd.readouterr().err


async def test_a_unit_that_connects_again_replaces_its_old_connection(rig):
    old = await rig.connect()
    new = await rig.connect()
    assert (await closed(old.socket))[0] == 1000
    await rig.polled(new)
    assert rig.rows(UnitRow)[0].online(utc_now())
    await new.socket.close()
    await until(lambda: not rig.rows(UnitRow)[0].online(utc_now()))


async def test_status_and_trace_are_stored_and_a_repeated_trace_only_once(rig):
    unit = await rig.connect()
    await unit.send("status", status={"state": "IDLE", "dropped": {"vision": {"SPEAKING": 3}}})
    trace = tracing.Trace()
    for _ in range(2):
        trace.transition(5, "IDLE", "LISTENING", "tap", "")
    first, packed = trace.read(0)
    for _ in range(2):
        records = base64.b64encode(packed).decode()
        await unit.send("trace", boot=9, first=first, now=10, records=records)
        ack = await unit.expect("trace_ack")
        assert (ack["boot"], ack["next"]) == (9, len(packed) // tracing.RECORD_BYTES)
    assert [run.records for run in rig.rows(TraceRun)] == [bytes(packed)]
    assert [(count.kind, count.count) for count in rig.rows(Count)] == [("vision", 3)]


async def test_a_fleet_that_connects_at_once_is_let_in_a_few_at_a_time(rig):
    gateway = rig.start(hellos_at_once=2, units=3)
    tokens = {f"unit{number}": gateway.enrol(f"unit{number}") for number in range(6)}
    database_answers = threading.Event()
    event.listen(gateway.store.engine, "begin", lambda _: database_answers.wait())
    hellos = [asyncio.create_task(Unit.connect(gateway.url, *each)) for each in tokens.items()]
    await until(lambda: sum(hello.done() for hello in hellos) == 4)
    database_answers.set()
    results = dict(zip(tokens, await asyncio.gather(*hellos, return_exceptions=True), strict=True))
    refused = [name for name, result in results.items() if not isinstance(result, Unit)]
    assert [results[name].rcvd.code for name in refused] == [4429] * 4

    await rig.connect()
    assert await refusal(rig, refused[0], tokens[refused[0]]) == (4429, "this gateway is full")


async def test_metrics_count_turns_and_hold_nobodys_words(rig):
    await rig.say(unit := await rig.tap(), "My secret is marmalade.", "Marmalade is nice.")
    await unit.sync()
    page = httpx.get(rig.gateway.url.replace("ws", "http") + "/metrics", trust_env=False).text
    assert 'companion_turns_total{kind="reply",outcome="played"}' in page
    assert "companion_units_connected 1.0" in page
    assert "marmalade" not in page.lower()


async def test_units_that_share_a_lookup_are_each_judged_by_their_own_token(rig):
    gateway = rig.start()
    tokens = {f"unit{number}": gateway.enrol(f"unit{number}") for number in range(8)}
    tokens |= {"unit3": tokens["unit4"], "stranger": tokens["unit5"]}
    hellos = (Unit.connect(gateway.url, *each) for each in tokens.items())
    results = zip(tokens, await asyncio.gather(*hellos, return_exceptions=True), strict=True)
    refused = {name: result.rcvd.code for name, result in results if not isinstance(result, Unit)}
    assert refused == {"unit3": 4401, "stranger": 4401}
