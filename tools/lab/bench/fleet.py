"""One gateway with 1,000 units connected and 50 of them talking, on loopback.

The gateway has its own process and a SQLite database, and its providers only wait. Every unit
sends its status, and those that talk do so in real time, with their traces. None sends `pause`, so
no draft hides the gateway's own time: the added delay is from commit to the first audio, less the
providers' waits.
"""

import asyncio
import base64
import multiprocessing
import os
import random
import resource
import sys
import time
from multiprocessing.connection import Connection

import numpy as np
from websockets.exceptions import ConnectionClosed

from companion import protocol
from companion.protocol import RATE
from companion.turn.tracing import Trace
from companion_tools.gateway import server
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.store import residents, units
from lab.bench._fixed_delay import STAGE_S, STAGES
from lab.scripted_unit import ScriptedUnit

UNITS, TALKING, TURNS = 1000, 50, 8
UTTERANCE_S = 2
FRAME_S = 0.04
STATUS_S = 30


def run_gateway(pipe: Connection) -> None:
    server.allow_many_sockets()
    with LocalGateway(STAGES) as gateway:
        tokens = {}
        with gateway.store.write() as db:
            for unit_id in map("unit{}".format, range(UNITS)):
                tokens[unit_id] = units.enrol(db, unit_id)
                resident = residents.add(db, name=unit_id, time_zone="Europe/London")
                units.assign(db, unit_id, resident.id)
        pipe.send((gateway.url, tokens))
        pipe.recv()
        cpu_s = time.process_time()
        pipe.recv()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        pipe.send((megabytes, time.process_time() - cpu_s, len(gateway.turns())))


async def join(url: str, unit_id: str, token: str, refusals: list[str]) -> ScriptedUnit:
    while True:
        try:
            return await ScriptedUnit.connect(url, unit_id, token)
        except ConnectionClosed as closing:
            if not closing.rcvd or closing.rcvd.code != protocol.BUSY:
                raise
            refusals.append(unit_id)
            await asyncio.sleep(random.uniform(1, 3))


async def report(unit: ScriptedUnit) -> None:
    await asyncio.sleep(random.uniform(0, STATUS_S))
    while True:
        uptime = int(time.monotonic())
        dropped = {"mic": {"IDLE": uptime * 50}}
        await unit.send("status", status={"boot": 1, "uptime_s": uptime, "dropped": dropped})
        await asyncio.sleep(STATUS_S)


async def talk(unit: ScriptedUnit) -> list[float]:
    delays, trace = [], Trace()
    await asyncio.sleep(random.uniform(0, 5))
    await unit.send("open", reason="tap")
    for _ in range(TURNS):
        unit.next_turn()
        for _ in range(round(UTTERANCE_S / FRAME_S)):
            await unit.send_audio(bytes(round(RATE * FRAME_S)))
            await asyncio.sleep(FRAME_S)
        committed = time.monotonic()
        await unit.send("commit", turn=unit.turn)
        answer = await unit.answer(play=False)
        assert answer.first_audio_at
        delays.append(answer.first_audio_at - committed - 3 * STAGE_S)
        for samples in range(RATE, len(answer.audio) + 1, RATE):
            await asyncio.sleep(1)
            await unit.send("progress", turn=unit.turn, samples=samples)
        await unit.send("played", turn=unit.turn, samples=len(answer.audio))
        for _ in range(20):
            trace.transition(0, "SPEAKING", "LISTENING", "tts_end", "")
        first, packed = trace.read(20 * (unit.turn - 1))
        records = base64.b64encode(packed).decode()
        await unit.send("trace", boot=1, first=first, now=0, records=records)
    await unit.expect("trace_ack", lambda ack: ack["next"] == 20 * TURNS)
    return delays


async def measure(pipe: Connection) -> None:
    url, tokens = pipe.recv()
    refusals: list[str] = []
    started = time.monotonic()
    fleet = await asyncio.gather(*(join(url, name, tokens[name], refusals) for name in tokens))
    joined_s = time.monotonic() - started
    await asyncio.gather(*(unit.expect("display") for unit in fleet))

    pipe.send("begin")
    started = time.monotonic()
    reports = [asyncio.create_task(report(unit)) for unit in fleet]
    delays = np.concatenate(await asyncio.gather(*map(talk, fleet[:TALKING]))) * 1000
    online = sum(not task.done() for task in reports)
    pipe.send("end")
    megabytes, cpu_s, stored = pipe.recv()
    for task in reports:
        task.cancel()

    median, p95 = np.percentile(delays, [50, 95])
    print(f"{online} units connected, {TALKING} talking; load average {os.getloadavg()[0]:.1f}")
    print(f"added delay      median {median:.0f} ms, p95 {p95:.0f} ms, worst {delays.max():.0f} ms")
    print(f"turns stored     {stored} of {len(delays)}")
    print(f"peak memory      {megabytes:.0f} MB")
    print(f"gateway's CPU    {cpu_s / (time.monotonic() - started):.0%} of a core")
    print(f"all connecting   {joined_s:.1f} s, with {len(refusals)} told to try again")


def main() -> None:
    random.seed(0)
    server.allow_many_sockets()
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=run_gateway, args=[theirs])
    process.start()
    theirs.close()
    try:
        asyncio.run(measure(ours))
        process.join(30)
    finally:
        process.kill()
