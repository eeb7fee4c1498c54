"""A housing scheme around the real gateway, on a clock that moves only when it is told to.

The gateway, its database, its pages and its classifier are real. The sockets, the speech models
and the contacts' services are not. Nothing runs in the background, so a run can be repeated.
"""

import asyncio
import json
import os
import re
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np
from sqlalchemy import bindparam, event, exists, func, make_url, select, update

from companion import protocol
from companion_tools import logs
from companion_tools.audio import from_mulaw
from companion_tools.care import clock_jumps
from companion_tools.care.agenda import check_in_plans, items, policies, scheduling
from companion_tools.care.channels import notify
from companion_tools.care.help import calls
from companion_tools.care.records import retention
from companion_tools.gateway.app import Gateway
from companion_tools.gateway.limits import Limits
from companion_tools.plans.judge import Judge
from companion_tools.speech.stages import Stages
from companion_tools.store import clock, contacts, engines, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store, open_store
from companion_tools.store.models import Contact, Item, Occurrence, Resident, TimeCheck, Unit

START = datetime(2027, 1, 12, 8, 50, tzinfo=UTC)
SITE = "https://care.example.org"
RESIDENTS = {"Ada": 1, "Bea": 2}
UNITS = {"a1": "Ada", "a2": "Ada", "b1": "Bea"}
# By inbox: their name, and whose contact they are. The staff's Sue is the warden.
PEOPLE = {
    "sue": ("Sue", "Ada"),
    "tom": ("Tom", "Ada"),
    "joe": ("Joe", "Bea"),
    "office": ("Office", None),
    "warden": ("Sue", None),
}
STAFF = ("office", "warden")
NIGHTS = "daily 22:00-07:00 Europe/London"
PHRASES = {"name": ["Hello Robin"], "cry": ["help me"]}
LIMITS = Limits(message_burst=1e9, page_silent_s=1e9)


def _first(moment, *where):
    return select(func.min(moment)).where(*where).scalar_subquery()


_LIVE = Occurrence.state.in_(("due", "asked"))
# Whether anything on the agenda is under way, and the next moments at which it will change
_COMING = select(
    exists().where(_LIVE),
    _first(Occurrence.due_at, Occurrence.state == "waiting"),
    _first(Occurrence.try_at, _LIVE, Occurrence.try_at > bindparam("now")),
    _first(Occurrence.late_at, _LIVE, Occurrence.late_at > bindparam("now")),
)


@dataclass
class Sent:
    """One attempt to reach somebody."""

    at: datetime
    to: str
    title: str
    body: str
    urgent: bool
    outcome: str

    @property
    def arrived(self):
        return self.outcome in ("taken", "timed out")  # a service that is slow still delivers


@dataclass
class Said:
    at: datetime
    unit: str
    conversation: str
    text: str


@dataclass(frozen=True)
class Sound:
    """A frame that a unit sent for a responder."""

    number: int
    unit: str
    announced: str  # the name, once all of the announcement has been played
    agreed: bool  # her last words were a yes to a ring


class Loop(asyncio.SelectorEventLoop):
    """An event loop on the world's clock, which does at once what would go to a thread."""

    def __init__(self, ticks):
        super().__init__()
        self.time = ticks

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        try:
            self.call_soon(_settle, future, future.set_result, function(*arguments))
        except Exception as error:
            self.call_soon(_settle, future, future.set_exception, error)
        return future

    def run_until_idle(self):
        while True:
            self.call_soon(self.stop)
            self.run_forever()
            if not self._ready:
                return


def _settle(future, how, value):
    if not future.done():
        how(value)


class Models(Judge):
    """All of the speech stages. The ASR hears `words`, and a wake phrase is always `phrase`."""

    words = phrase = ""
    reply = "That is nice. How are you today?"
    opinion = None  # the LLM that is asked about trouble, from the gateway's next start

    async def transcribe(self, samples, names=()):
        return self.words

    async def score(self, samples, spellings):
        return 0.0 if self.phrase in spellings else -30.0

    async def speak(self, text, rate=1.0):
        return np.ones(len(text), np.int16)

    async def stream(self, messages, *, max_tokens, schema=None):
        yield self.reply

    async def decide(self, step, conversation):
        return "done"


class Process:
    """One run of the gateway, from its start until it is stopped or killed."""

    def __init__(self, world):
        self.dead = False
        self.loop, self.store = Loop(world.ticks), world.open_store()

        def execute(*_):
            if self.dead or world.database_down:
                raise sqlite3.OperationalError("unable to open database file")

        event.listen(self.store.engine, "do_execute", execute)
        models, spool = world.models, world.folder / "spool"
        stages = Stages(models, models, models, scorer=models, opinion=models.opinion)
        with patch.object(retention, "expire", world.expire_now_and_then):
            self.gateway = Gateway(stages, models, self.store, spool, LIMITS)
        self._stopping = asyncio.Event()
        self._life = self.loop.create_task(self._live())
        self.loop.run_until_idle()

    async def _live(self):
        async with self.gateway.app.router.lifespan_context(self.gateway.app):
            await self._stopping.wait()

    def stop(self):
        self._stopping.set()
        self.loop.run_until_idle()

    def kill(self):
        """End its tasks at once. What they do as they unwind reaches no database or contact."""
        self.dead = True
        with patch("companion_tools.store.spool.save"), patch("companion_tools.store.spool.remove"):
            while tasks := asyncio.all_tasks(self.loop):
                for task in tasks:
                    task.cancel()
                self.loop.run_until_idle()
        self.loop.close()
        self.store.close()


class ScriptedUnit:
    """A unit's side of the wire. It takes up each offer to speak first, as the firmware does."""

    def __init__(self, world, name, token):
        self.world, self.name, self._token = world, name, token
        self.wants_link, self.muted, self.mains = True, False, True
        self.interruption = (
            None  # "drop" or "kill", in the middle of the next thing that it says first
        )
        self.screen, self.rest, self.volumes, self.daytimes = {}, {}, [], []
        self.settings = {"volume": 7, "patience_ms": 2000}
        self.conversation = self.pending_touch = self._to_gateway = None
        self._turn, self._inbox, self._quiet_since = 0, [], None
        self.wait_ms = 0  # of a timed step
        self.on_the_line, self._announced = "", ""  # a responder's name
        self._about_a_talk, self._rung, self._agreed = [], False, False
        self._paused = False  # in an utterance
        self._left_open = []  # dead connections, whose tasks would otherwise be collected

    @property
    def online(self):
        return self._to_gateway is not None

    def connect(self):
        process, queue = self.world.process, asyncio.Queue()
        self._to_gateway, self._inbox = queue, (inbox := [])
        scope = {"type": "websocket", "path": protocol.PATH, "query_string": b""}
        scope["headers"] = [(b"authorization", f"Bearer {self._token}".encode())]

        async def receive(frame):
            inbox.append(frame)

        queue.put_nowait({"type": "websocket.connect"})
        process.loop.create_task(process.gateway.app(scope, queue.get, receive))
        hello = {"protocol": protocol.VERSION, "unit": self.name, "version": "scripted"}
        self._send("hello", buffer_samples=60 * protocol.RATE, **hello)
        self.report()
        if self.pending_touch:
            self._send("help", **self.pending_touch)

    def disconnect(self):
        if self.online:
            self._to_gateway.put_nowait({"type": "websocket.disconnect", "code": 1006})
        self._to_gateway = self.conversation = None
        self.screen, self._about_a_talk, self.on_the_line = {}, [], ""

    def say(self, words, way="tap"):
        """Say something and return the reply. An open conversation goes on, whatever the `way`."""
        self.world.models.words = words
        self._agreed = self._rung and words.startswith(("Yes", "Okay"))
        self._turn += not self._paused
        self._paused = False
        if not self.conversation and way in PHRASES:
            self.world.models.phrase = PHRASES[way][0]
            self._open(way, turn=self._turn, phrases=PHRASES, pre_roll_ms=0)
        elif not self.conversation:
            self._open(way)
        audio = protocol.header(protocol.AUDIO, self._turn) + bytes(160)
        self._to_gateway.put_nowait({"type": "websocket.receive", "bytes": audio})
        self._send("commit", turn=self._turn)
        return self._reply()

    def begin_saying(self, words):
        """Pause after these words, and go on. Return whether the gateway would have hurried her."""
        self.world.models.words, self._paused = words, True
        self._turn += 1
        audio = protocol.header(protocol.AUDIO, self._turn) + bytes(160)
        self._to_gateway.put_nowait({"type": "websocket.receive", "bytes": audio})
        self._send("pause", turn=self._turn, pause=1)
        self.world.run()
        self._send("resume", turn=self._turn)
        return any(message["type"] == "hint" for message in self._read())

    def lose_link_while_saying(self, words):
        self.world.models.words, self.wants_link = words, False
        audio = protocol.header(protocol.AUDIO, self._turn + 1) + bytes(160)
        self._to_gateway.put_nowait({"type": "websocket.receive", "bytes": audio})
        self.disconnect()

    def choose(self, text):
        self._agreed = self._rung and text == "Yes"
        self._turn += 1
        self._send("choice", turn=self._turn, text=text)
        return self._reply()

    def touch_help(self):
        fresh = {"id": len(self.world.touches) + 1, "at": int(utc_now().timestamp())}
        self.pending_touch = self.pending_touch or fresh
        self.world.touches.append(self.name)
        if not self.online:
            return ""
        if self.on_the_line:
            self._send("help", **self.pending_touch)
            self.world.run()
            return ""
        if not self.conversation:
            self._open("help")
        self._turn += 1
        self._send("help", turn=self._turn, **self.pending_touch)
        return self._reply()

    def touch_ok(self):
        self._send("noted", id=self.rest["id"])

    def answer_note(self, choice):
        self._send("noted", id=self.rest["id"], choice=choice, ago_s=0)

    def mute(self, muted):
        self.close("muted")
        self.muted = muted
        self.report()

    def report(self, **more):
        status = {"muted": self.muted, "settings": self.settings, "mains": self.mains}
        self._send("status", status=status | {"uptime_s": int(self.world.ticks())} | more)

    def hold_power_key(self, let_go):
        """Hold the key. Unless it is let go, the power is cut and the connection is left open."""
        self.report(switching_off=True)
        self.world.run()
        self.world.tick(2)
        self.report(switching_off=True)  # as at any change of state in the next 6 s
        if let_go:
            self.world.tick(4)
            self.report()
        else:
            self._left_open.append(self._to_gateway)
            self.wants_link, self._to_gateway, self._inbox = False, None, []
            self.disconnect()
        self.world.run()

    def close(self, reason="no_speech"):
        if self.conversation:
            self.conversation, self.on_the_line = None, ""
            self._send("close", reason=reason)
            self.world.run()

    def act(self):
        """Do what a unit does by itself, and return whether it spoke."""
        kinds = [message["type"] for message in self._read()]
        while self._about_a_talk:
            self._take(self._about_a_talk.pop(0))
        if self.on_the_line:
            self._send_sound()
            return True
        silence = timedelta(milliseconds=self.wait_ms or 12_000)
        if self.conversation and utc_now() - self._quiet_since >= silence:
            if self.wait_ms:
                self._turn += 1
                self._send("waited", turn=self._turn)
                self._reply()
                return True
            self.close()
        kinds += [message["type"] for message in self._read()]
        if "check_in" not in kinds or self.conversation or self.muted or not self.online:
            return False
        self._open("check_in")
        self._turn += 1
        self._send("check_in", turn=self._turn)
        interruption, self.interruption = self.interruption, None
        self._reply(interruption)
        return True

    def _take(self, message):
        kind = message["type"]
        if kind == "hang_up" and self.on_the_line:
            self.close(kind)
        elif kind != "hang_up" and not (self.muted or self.on_the_line):
            self.close("make_way")
            self._open(kind)
            self._turn += 1
            self._send(kind, turn=self._turn)
            self.on_the_line, self._announced = message.get("name", ""), ""
            self._send_sound()  # which the firmware would not, and the gateway must drop
            self._reply()
            # The firmware drops a ring that comes again while it answers the first.
            self._about_a_talk = [one for one in self._about_a_talk if one["type"] != "ring"]
            self._announced = self.on_the_line
            self._turn += bool(self.on_the_line)

    def _send_sound(self):
        sound = Sound(len(self.world.sounds), self.name, self._announced, self._agreed)
        codes = str(sound.number).encode()
        self.world.sounds[from_mulaw(codes).tobytes()] = sound
        audio = protocol.header(protocol.TALK_AUDIO, self._turn) + codes
        self._to_gateway.put_nowait({"type": "websocket.receive", "bytes": audio})
        self.world.run()

    def _open(self, reason, **more):
        self.conversation, self._quiet_since, self.wait_ms = uuid.uuid4().hex, utc_now(), 0
        self._rung, self._agreed = reason == "ring", self._agreed and reason == "put_through"
        self._send("open", reason=reason, key=self.conversation, **more)

    def _send(self, kind, **fields):
        if self.online:
            text = protocol.encode(kind, **fields)
            self._to_gateway.put_nowait({"type": "websocket.receive", "text": text})

    def _read(self):
        frames, self._inbox[:] = list(self._inbox), []
        messages = [json.loads(frame["text"]) for frame in frames if frame.get("text")]
        for message in messages:
            if message["type"] == "display":
                self.screen = message
            elif message["type"] == "rest":
                self.rest = message
            elif message["type"] == "daytime":
                self.daytimes.append((message["begins"], message["ends"]))
            elif message["type"] == "settings":
                self.settings |= message["settings"]
                self.volumes += filter(None, [message["settings"].get("volume")])
            elif message["type"] == "help_ack":
                self.pending_touch = None
            elif message["type"] in ("ring", "put_through", "hang_up"):
                self._about_a_talk.append(message)
        if any(frame["type"] == "websocket.close" for frame in frames):
            self.disconnect()
        return messages

    def _reply(self, interruption=None):
        conversation, messages, last = self.conversation, [], None
        for _ in range(30):  # seconds
            self.world.run()
            messages += [one for one in self._read() if one.get("turn") == self._turn]
            over = (one for one in messages if one["type"] in ("end", "no_reply", "error"))
            wrong = (one for one in messages if one.get("right") is False)
            if (last := next(over, None) or next(wrong, None)) or not self.online:
                break
            self.world.tick(1)
        assert not self.online or (last and last["type"] != "error"), messages
        text = " ".join(one["text"] for one in messages if one["type"] == "caption")
        if interruption:
            self._send("progress", turn=self._turn, samples=last["samples"] - 1)
            self.world.run()
        self.world.speech.append(Said(utc_now(), self.name, conversation, text))
        self.world.on_speech(self.world.speech[-1])
        self._quiet_since = utc_now()
        if last and last["type"] == "end":
            self.wait_ms = last.get("wait_ms", 0)
        if interruption:
            self.disconnect() if interruption == "drop" else self.world.restart(kill=True)
        elif last and last["type"] == "end":
            self._send("played", turn=self._turn, samples=last["samples"])
        if any(one["type"] == "mute" for one in messages):
            self.mute(True)
        if last and (last.get("goodbye") or last["type"] == "called"):
            self.close("goodbye")
        self.world.run()
        self._read()
        return text


@cache
def _scheme():
    """Return the bytes of a database with two residents, and its units' tokens."""
    with tempfile.TemporaryDirectory() as folder:
        with closing(open_store(f"sqlite:///{folder}/db")) as store, store.write() as db:
            for name in RESIDENTS:
                residents.add(db, name=name, time_zone="Europe/London")
            tokens = {unit: units.enrol(db, unit) for unit in UNITS}
            for unit, name in UNITS.items():
                units.assign(db, unit, RESIDENTS[name])
            for inbox, (name, whose) in PEOPLE.items():
                contacts.add(db, RESIDENTS.get(whose), name, f"json://{inbox}", inbox == "sue")
        return Path(folder, "db").read_bytes(), tokens


def set_options(db, inbox, **options):
    db.execute(update(Contact).filter_by(url=f"json://{inbox}").values(**options))


class World:
    """Two residents, three units, five contacts and a gateway."""

    longest_step_s = 3600  # while nothing is due
    retention_every_s = 3 * 3600  # a gateway runs it every minute, and so does the long search

    def __init__(self, site=SITE):
        self._seconds = self._expired_at = self._kept_up_at = 0.0
        self.sent, self.speech, self.touches = [], [], []
        self.sounds = {}  # by what a responder would hear of each
        self.on_speech = lambda said: None
        self.outcomes = {}  # by inbox, of a service that is failing
        self.database_down, self.models = False, Models()
        self._stack = stack = ExitStack()
        self.folder = Path(tempfile.mkdtemp())
        stack.callback(shutil.rmtree, self.folder)
        stack.enter_context(clock.using(clock.Clock(self._wall, self.ticks)))
        stack.enter_context(patch.object(notify, "send", self._send))
        url = f"sqlite:///{self.folder}/db"
        environment = {"COMPANION_PUBLIC_URL": site, "COMPANION_DATABASE_URL": url}
        stack.enter_context(patch.dict(os.environ, environment))
        logs.configure("critical")
        database, tokens = _scheme()
        (self.folder / "db").write_bytes(database)
        self.store = stack.enter_context(closing(self.open_store()))
        self.units = {name: ScriptedUnit(self, name, token) for name, token in tokens.items()}
        self.process = Process(self)
        self.wait(seconds=3)

    def close(self):
        with self._stack:
            self.stop(kill=True)

    def ticks(self):
        return self._seconds

    def open_store(self):
        engine = engines.create(make_url(os.environ["COMPANION_DATABASE_URL"]))
        event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous = OFF"))
        return Store(engine)

    # Time

    def run(self):
        if self.process:
            self.process.loop.run_until_idle()

    def tick(self, seconds):
        self._seconds += seconds
        self.run()

    def wait(self, **length):
        """Let time pass, in steps that grow while nothing happens and nothing is about to."""
        end, step = utc_now() + timedelta(**length), 3
        while (left := (end - utc_now()).total_seconds()) > 0:
            for unit in self.units.values():
                if self.process and unit.wants_link and not unit.online:
                    unit.connect()
            self.run()
            seconds = min(step, left, self._until_something_is_due())
            if self._seconds + seconds - self._kept_up_at > 60:
                self._keep_up(seconds)
            self.tick(seconds)
            spoke = [unit.act() for unit in self.units.values()]
            step = 13 if any(spoke) else min(step * 4, self.longest_step_s)

    def wait_until(self, clock_time):
        now = utc_now()
        then = datetime.combine(now.date(), time.fromisoformat(clock_time), UTC)
        self.wait(seconds=(then - now).total_seconds() % 86400)

    def _wall(self):
        return START.timestamp() + self._seconds

    def _until_something_is_due(self):
        if self.database_down or not self.process:
            return 600
        now = utc_now()
        with self.store.read() as db:
            if not clock_jumps.is_agreed(db, now):
                return 9
            live, *coming = db.connection().execute(_COMING, {"now": now}).one()
        waits = [(at - now).total_seconds() for at in coming if at]
        return max(min([*waits, 240 if live else self.longest_step_s]), 3)

    def _keep_up(self, seconds):
        """Record what units and the gateway would have noted during the coming step.

        Without it, their silence would be taken for an outage, which excuses what is missed.
        """
        if self.process and not self.database_down:
            self._kept_up_at, then = self._seconds + seconds, utc_now() + timedelta(seconds=seconds)
            online = [name for name, unit in self.units.items() if unit.online]
            with self.store.write() as db:
                db.execute(update(Unit).where(Unit.id.in_(online)).values(seen_at=then))
                if seconds > 60:
                    db.execute(update(TimeCheck).values(noted_at=then - timedelta(seconds=30)))

    # The gateway

    def expire_now_and_then(self, store, now, keep):
        if self._seconds - self._expired_at >= self.retention_every_s:
            self._expired_at = self._seconds
            retention.expire(store, now, keep)

    def stop(self, kill):
        if process := self.process:
            process.dead = kill
            for unit in self.units.values():
                unit.disconnect()
            if not kill:
                self.run()
                process.stop()
            process.kill()
            self.process = None

    def restart(self, kill=False, **downtime):
        self.stop(kill)
        self.wait(**downtime)
        self.process = Process(self)

    def change(self, function, *arguments, **named):
        """Make an operator's change, and wait until the gateway has noticed it."""
        result = self.store.transact(function, *arguments, **named)
        self.wait(seconds=3)
        return result

    def rows(self, model):
        with self.store.read() as db:
            return list(db.scalars(select(model)))

    # People

    def close_call(self, name):
        def close(db):
            for call in calls.still_open(db):
                if call.resident_id == RESIDENTS.get(name):
                    calls.close(db, call.id, "Sam", utc_now())

        self.change(close)

    def resume_doses(self, name):
        hers = update(Resident).filter_by(id=RESIDENTS[name])
        self.change(lambda db: db.execute(hers.values(doses_held_at=None)))

    def remind(self, name, words, at, question="tablets"):
        """Add a carer's daily reminder."""
        when = time.fromisoformat(at)
        return self.change(scheduling.add_reminder, RESIDENTS[name], words, question, when)

    def check_in(self, name, plan):
        """Make a check-in due now."""

        def add(db):
            policy = policies.of_plan(check_in_plans.plan(db, plan), tries=1)
            item = Item(resident=residents.get(db, RESIDENTS[name]), kind="check_in", plan=plan)
            items.add_once(db, item, policy, utc_now())

        self.change(add)
        self.wait(seconds=3)

    def give_plan(self, unit, plan):
        """Do as `companion unit plan` does."""
        self.change(
            lambda db: units.set_plan(db, units.get(db, unit), check_in_plans.row(db, plan).name)
        )

    def inbox(self, who):
        return [sent for sent in self.sent if sent.to == who and sent.arrived]

    def links(self, who):
        return [sent for sent in self.inbox(who) if SITE in sent.body]

    def visit(self, sent, answer=None, ending=""):
        """Follow the link in a message."""
        url = re.search(rf"{SITE}/a/\w+$", sent.body)[0] + ending
        return self.request("POST" if answer else "GET", url, data=answer and {"answer": answer})

    def request(self, method, url, **named):
        async def request():
            transport = httpx.ASGITransport(self.process.gateway.app)
            async with httpx.AsyncClient(transport=transport, follow_redirects=True) as client:
                return await client.request(method, url, **named)

        response = self.process.loop.run_until_complete(request())
        self.run()
        return response

    def _send(self, url, title, body, *, urgent):
        to = url.removeprefix("json://")
        outcome = self.outcomes.get(to, "taken")
        if self.process and not self.process.dead:
            self.sent.append(Sent(utc_now(), to, title, body, urgent, outcome))
        return outcome
