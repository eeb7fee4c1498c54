"""A real gateway on a real socket, with scripted providers, contacts and units around it."""

import asyncio
import json
import os
import re
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import httpx
import numpy as np
import pytest
from sqlalchemy import select
from websockets.exceptions import ConnectionClosed

from companion_tools.care.agenda import check_in_plans, items, policies
from companion_tools.care.help import calls
from companion_tools.gateway.limits import Limits
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.speech.stages import StageError, Stages
from companion_tools.store import contacts, plans, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, CallEvent, Item, Message, Occurrence
from lab.scripted_unit import ScriptedUnit

UNIT = "a1b2c3"
SPEECH = bytes(range(256)) * 25
SAMPLES_PER_CHAR = 401  # so that a reply seldom ends on a whole frame
QUICK = Limits(poll_s=0.05, retry_s=0.05, help_retry_s=0.05, recall_s=20, lookup_s=20)

PLAN = """
name: morning
welfare: yes
steps:
  - id: sleep
    instructions: Ask how they slept.
    success: They said how they slept.
    display: {title: Sleep, choices: [Well, Très mal]}
  - id: tablets
    say: Your tablets are in the blue box. Have you had them?
    success: They said whether they had them.
    display: {title: Tablets, choices: [Yes, No]}
  - id: day
    instructions: Ask about their day.
    success: They named a plan.
"""


async def until(condition):
    async with asyncio.timeout(30):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


async def closed(socket):
    """Return the code and reason that the gateway closes with."""
    with pytest.raises(ConnectionClosed) as closing:
        async with asyncio.timeout(30):
            while True:
                await socket.recv()
    return closing.value.rcvd.code, closing.value.rcvd.reason


async def visit(gateway, message, method="GET", answer=None):
    """Follow the link in a message about help."""
    path = re.search(r"https://care\.example\.org(/a/\w+)$", message["message"])[1]
    async with httpx.AsyncClient(follow_redirects=True, trust_env=False) as client:
        url = f"http://127.0.0.1:{gateway.port}{path}"
        return await client.request(method, url, data=answer and {"answer": answer})


def keep_pace(unit, gateway):
    """Hold a virtual unit's time back while it waits for the gateway, whose time is real."""

    def wait(moment):
        if unit.state == "PROCESSING" or (unit.state and not unit.online):
            time.sleep(unit.parameters.step_ms / 1000)
        elif moment.now % 100 < unit.parameters.step_ms:
            gateway.catch_up()

    unit.follow(wait)


def shown(unit):
    """Return the words on a virtual unit's screen."""
    return " ".join(entry["text"] for entry in unit.report()["board"]["text"])


class Provider:
    """Answers from `script`, whose last entry repeats, unless it is `held` or `failing`."""

    def __init__(self, *script):
        self.script = list(script)
        self.calls = []
        self.held = self.failing = self.ignores_cancel = False
        self.cancelled = self.returned = 0

    async def call(self, request):
        answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        self.calls.append(request)
        await self.wait(lambda: not self.held)
        if self.failing:
            raise StageError("scripted failure")
        self.returned += 1
        return answer

    async def wait(self, over):
        while not over():
            try:
                await asyncio.sleep(0.005)
            except asyncio.CancelledError:
                self.cancelled += 1
                if not self.ignores_cancel:
                    raise


class Asr(Provider):
    async def transcribe(self, samples, names=()):
        return await self.call(samples)


class Scorer(Provider):
    """An answer is the phrase that was said."""

    async def score(self, samples, spellings):
        return 0.0 if await self.call(samples) in spellings else -30.0


class Llm(Provider):
    """An answer is text, or a list of tokens, errors to raise and events to wait for."""

    async def stream(self, messages, *, max_tokens, schema=None):
        answer = await self.call(messages)
        for token in re.findall(r"\s*\S+", answer) if isinstance(answer, str) else answer:
            if isinstance(token, Exception):
                raise token
            if isinstance(token, threading.Event):
                await self.wait(token.is_set)
            else:
                yield token

    @property
    def prompt(self):
        """All of the text of the last request."""
        return "\n".join(message["content"] for message in self.calls[-1])


class Tts(Provider):
    async def speak(self, text, rate=1.0):
        self.rate = rate
        await self.call(text)
        return np.full(len(text) * SAMPLES_PER_CHAR, 1000, np.int16)


class Unit(ScriptedUnit):
    async def commit(self):
        self.next_turn()
        await self.send_audio(SPEECH)
        await self.send("commit", turn=self.turn)

    async def sync(self):
        """Wait until the gateway has handled all that was sent before."""
        await self.send("trace", boot=0, first=0, now=0, records="")
        await self.expect("trace_ack")

    async def touch(self, choice):
        await self.send("choice", turn=self.next_turn(), text=choice)
        return await self.answer()

    async def wake(self):
        """Wait for the gateway to speak first."""
        await self.expect("check_in")
        await self.send("open", reason="check_in")
        await self.send("check_in", turn=self.next_turn())
        return await self.answer()

    async def screen(self):
        await self.sync()
        return self.latest("display")

    def latest(self, kind):
        return [message for message in self.received if message["type"] == kind][-1]


class Rig:
    def __init__(self, stack, folder):
        self.asr, self.llm = Asr("Tell me something."), Llm("Here is something.")
        self.tts, self.judge = Tts(None), Llm('{"done": false}')
        self.scorer = Scorer("Hello Robin")
        self.opinion = self.fallback_asr = self.fallback_tts = None
        self.database_url = os.environ["COMPANION_DATABASE_URL"]
        self.spool = folder / "spool"
        self.gateway = self.token = None
        self._stack, self._folder, self._volume = stack, folder, 0

    def start(self, plan=None, *, tls=(None, None), cold=False, checks=False, **limits):
        """Start a gateway on the rig's database. The first enrols the unit."""
        path = self._folder / "plan.yaml"
        path.write_text(plan or "")
        self._running = self._stack.enter_context(ExitStack())
        self.gateway = self._running.enter_context(
            LocalGateway(
                Stages(
                    self.asr,
                    self.llm,
                    self.tts,
                    self.judge,
                    cold,
                    self.opinion,
                    self.fallback_asr,
                    self.fallback_tts,
                    scorer=self.scorer,
                ),
                path if plan else None,
                "Ada",
                "Likes gardening.",
                certfile=tls[0],
                keyfile=tls[1],
                database_url=self.database_url,
                spool=self.spool,
                limits=replace(QUICK, **limits),
                checks=checks,
            )
        )
        self._running.callback(self._skip_shutdown_pauses, self.gateway)
        self._running.callback(self._let_go)
        if self.token is None:
            self.token, self.resident = self.gateway.enrol(UNIT), self.gateway.resident_id
        return self.gateway

    def _skip_shutdown_pauses(self, gateway):
        """Move the gateway's timers past the two pauses of 0.1 s that uvicorn makes as it stops."""
        loop = gateway._loop

        async def skip():
            gateway._server.should_exit = True
            for ahead_s in 0.1, 0.2:
                loop.time = lambda ahead_s=ahead_s: time.monotonic() + ahead_s
                for _ in range(4):  # for the timer, and then its task, to run
                    await asyncio.sleep(0)

        if not loop.is_closed():
            asyncio.run_coroutine_threadsafe(skip(), loop)

    def _let_go(self):
        """Have the providers obey a cancel again, or a test that fails would never end."""
        for provider in filter(None, (self.asr, self.llm, self.tts)):
            provider.ignores_cancel = False

    async def stop(self):
        await asyncio.to_thread(self._running.close)

    async def connect(self, unit_id=UNIT, **options):
        gateway = self.gateway or self.start()
        token = self.token if unit_id == UNIT else gateway.enrol(unit_id)
        unit = await Unit.connect(gateway.url, unit_id, token, **options)
        self._stack.push_async_callback(unit.socket.close)
        return unit

    async def tap(self, **options):
        unit = await self.connect(**options)
        await unit.send("open", reason="tap")
        return unit

    async def say(self, unit, words, reply=None, play=True):
        self.asr.script = [words]
        if reply:
            self.llm.script = [reply]
        await unit.commit()
        return await unit.answer(play=play)

    async def polled(self, unit):
        """Wait until the gateway has made one whole poll of the database."""
        for _ in range(2):
            self._volume = self._volume % 10 + 1
            self.change(residents.change, self.resident, volume=self._volume)
            await unit.expect("settings", lambda m: m["settings"].get("volume") == self._volume)

    def make_due(self, plan=PLAN, resident=None, tries=1):
        """Add a daily check-in that has just fallen due."""

        def add(db):
            plans.save(db, "morning", plan)
            whose = residents.get(db, resident or self.resident)
            item = Item(resident=whose, kind="check_in", plan="morning", days=list(range(7)))
            policy = policies.of_plan(check_in_plans.stored(db, "morning"), tries)
            items.add_once(db, item, policy, utc_now() - timedelta(minutes=1))

        self.change(add)

    def fallen_due(self):
        return [one for one in self.rows(Occurrence, Occurrence.id) if one.state != "waiting"]

    def told(self):
        """Return whom a service has accepted a message for."""
        return [message.name for message in self.rows(Message, Message.key) if message.taken]

    def close_call(self):
        [call] = [call for call in self.rows(Call) if call.state != "closed"]
        self.change(calls.close, call.id, "Sam", utc_now())

    def age_call(self, by):
        """Move all of the open calls' events back in time."""

        def age(db):
            for call in calls.still_open(db):
                call.trouble_at -= by
                for event in call.events:
                    event.at -= by

        self.rows(Call)
        self.change(age)

    def events(self):
        """Return the rows of the escalation table that calls have taken."""
        return [event.row for event in self.rows(CallEvent, CallEvent.id)]

    def verdict(self, done):
        self.judge.script = [json.dumps({"done": done})]

    def change(self, function, *arguments, **named):
        with self.gateway.store.write() as db:
            return function(db, *arguments, **named)

    def rows(self, model, *order):
        self.gateway.turns()  # which waits for the gateway's writes
        with self.gateway.store.read() as db:
            return list(db.scalars(select(model).order_by(*order)))

    def add_contact(self, inbox, name="Sue", *, staff=False, tested=True, url=None, alerts=False):
        if not self.gateway:
            self.start()
        with self.gateway.store.write() as db:
            url = url or inbox.url(name.lower())
            contact = contacts.add(db, None if staff else self.resident, name, url, alerts)
            contact.tested_at = utc_now() if tested else None
