"""A virtual unit's trace, through a real gateway, to an engineer's laptop."""

import html
import json
import os
import threading
from contextlib import ExitStack
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import numpy as np
import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from companion.turn import tracing
from companion_tools import audio, paths
from companion_tools.cli import build
from companion_tools.device.traces import file
from companion_tools.device.traces.replay import replay
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.store import operators, residents, traces
from companion_tools.store.columns import utc_now
from companion_tools.store.models import TraceRun
from host_tests.fake_openai import FakeOpenAI

pytestmark = pytest.mark.slow

UNIT = Parameters.unique_id
ZONE = ZoneInfo("Pacific/Auckland")
SPEECH = audio.from_mulaw((paths.FIRMWARE / "companion/clips/unheard.ulaw").read_bytes())[:22_000]
STOP = 60, 216
PASSWORD = "correct horse battery"
WORDS = "I was thinking about my sister..."  # which gets no hint


def companion(*arguments):
    arguments = [str(argument) for argument in arguments]
    return CliRunner().invoke(build(arguments[0]), arguments, catch_exceptions=False)


class Field:
    def __init__(self, exits, provider):
        self.provider, self.port = provider, 0
        self.running = exits.enter_context(ExitStack())
        self.start_gateway()
        settings = {"gateway": self.gateway.url, "token": self.gateway.enrol(UNIT)}
        with self.gateway.store.write() as db:
            residents.change(db, self.gateway.resident_id, time_zone=ZONE.key)
        self.unit = exits.enter_context(VirtualUnit(settings=settings, speed=4))
        self.unit.wait_online()

    def start_gateway(self):
        url = os.environ["COMPANION_DATABASE_URL"]
        self.gateway = self.running.enter_context(LocalGateway(database_url=url, port=self.port))
        self.port = self.gateway.port

    def wake_and_stop(self):
        self.unit.tap()
        self.unit.wait_for("LISTENING")
        self.stop()
        self.unit.run(300)  # no finger crosses the screen in the 20 ms between two `tap`s

    def stop(self):
        self.unit.run(200)
        self.unit.tap(*STOP)
        self.unit.wait_for("IDLE")

    def repl(self, code):
        self.unit.type(f"import companion; {code}\r".encode())

    def stored(self):
        with self.gateway.store.read() as db:
            return traces.read(
                db, UNIT, utc_now() - timedelta(hours=1), utc_now() + timedelta(hours=1)
            )

    def uploaded(self):
        """What the gateway holds, once that includes the unit's latest record."""
        latest = self.unit.status()["boot"], self.unit.trace()[-1]["seq"]

        def arrived():
            self.unit.run(200)
            return latest in [(record["boot"], record["seq"]) for record in self.stored()]

        self.unit.wait_until(arrived, 300_000, "the trace")
        return self.stored()


@pytest.fixture
def field(monkeypatch):
    with ExitStack() as exits:
        provider = exits.enter_context(FakeOpenAI([WORDS], ["How lovely."]))
        provider.export(monkeypatch)
        yield Field(exits, provider)


def without_times(records):
    return [{k: v for k, v in r.items() if k not in ("ts", "at", "boot")} for r in records]


def test_from_a_slow_speaker_cut_off_to_the_patience_that_prevents_it(field, tmp_path):
    unit, export = field.unit, tmp_path / "trace.jsonl"
    field.provider.delays["llm"] = thought = threading.Event()
    unit.tap()
    unit.wait_for("LISTENING")
    unit.play(np.concatenate([SPEECH, np.zeros(16 * 2500, np.int16), SPEECH]))
    assert unit.state == "PROCESSING"
    thought.set()
    unit.wait_for("SPEAKING")
    unit.wait_for("LISTENING")
    field.stop()
    field.uploaded()

    with field.gateway.store.write() as db:
        operators.add(db, "sam", operators.hash_password(PASSWORD))
    with httpx.Client(base_url=f"http://127.0.0.1:{field.port}", trust_env=False) as browser:
        csrf = browser.get("/login").text.split('name="csrf" value="')[1].split('"')[0]
        browser.post("/login", data={"csrf": csrf, "name": "sam", "password": PASSWORD})
        page = html.unescape(browser.get(f"/units/{UNIT}").text)
    assert "vad_end" in page
    assert "The resident had more to say." in page

    typed = f"{datetime.now(ZONE):%H:%M}"
    shown = companion("trace", UNIT, "--around", typed, "--export", export).output
    assert f"{typed} (Pacific/Auckland)" in shown
    assert "LISTENING -> PROCESSING (vad_end)" in shown
    assert "of voice dropped in PROCESSING: the resident may have been cut off" in shown

    same = companion("replay", export)
    assert (same.exit_code, same.output) == (0, "Today's core: no difference in 5 transitions.\n")
    patient = companion("replay", export, "--set", "patience_ms=3000")
    assert patient.exit_code == 1
    assert "so they are not cut off here" in patient.output

    with field.gateway.store.read() as db:
        packed = b"".join(db.scalars(select(TraceRun.records)))
    assert field.gateway.turns()[0]["heard"] == WORDS
    for word in ("sister", "lovely"):
        assert word not in export.read_text() + shown
        assert word.encode() not in packed
    assert len(packed) < len(SPEECH) / 4  # far too little to hold what was said


def test_each_record_is_stored_once_across_reconnects_and_gateway_restarts(field):
    unit = field.unit
    field.wake_and_stop()
    field.uploaded()
    field.wake_and_stop()
    unit.network(False)
    unit.wait_until(lambda: not unit.online)
    unit.hand()
    unit.network(True)
    unit.wait_online(120_000)
    field.wake_and_stop()
    field.running.close()
    unit.wait_until(lambda: not unit.online)
    field.start_gateway()
    unit.wait_online(120_000)
    made = unit.trace()
    stored = field.uploaded()
    assert without_times(stored[: len(made)]) == without_times(made)
    assert [record["seq"] for record in stored] == list(range(len(stored)))
    outcome = replay(stored)
    assert (outcome.differences, outcome.matched) == ([], 6)


@pytest.mark.parametrize("cause", ["watchdog", "reset"])
def test_the_last_part_outlives_a_restart(field, cause, tmp_path):
    unit, boot = field.unit, field.unit.status()["boot"]
    field.uploaded()
    unit.internet(False)
    unit.tap()
    unit.wait_for("LISTENING")
    unit.run(100)
    assert not any(record["kind"] == "transition" for record in field.stored())
    if cause == "watchdog":
        field.repl("import machine; machine.WDT(timeout=500); print('arm' + 'ed')")
        unit.wait_until(lambda: b"armed" in unit.console)
        unit.stall(2000)
    else:
        field.repl("import machine; machine.reset()")
    unit.wait_until(lambda: unit.report()["board"]["resets"])
    unit.internet(True)
    unit.wait_online(120_000)
    last = [record for record in field.uploaded() if record["kind"] == "transition"]
    assert [(record["boot"], record["reason"]) for record in last] == [(boot, "tap")]
    shown = companion("trace", UNIT, "--export", tmp_path / "t.jsonl").output
    assert f"-- restart ({cause}) --" in shown.partition("(tap)")[2]
    assert companion("replay", tmp_path / "t.jsonl").exit_code == 0


def test_what_overflowed_while_offline_is_marked_as_a_gap(field, tmp_path):
    unit = field.unit
    field.uploaded()
    unit.network(False)
    unit.wait_until(lambda: not unit.online)
    many = f"[loop.step('stop') for _ in range({tracing.CAPACITY + 100})]"
    field.repl(f"companion._ask(lambda loop: len({many}))")
    unit.wait_until(lambda: "stop" in unit.status()["dropped"])
    unit.network(True)
    unit.wait_online(120_000)
    field.wake_and_stop()
    field.wake_and_stop()
    stored = field.uploaded()
    (gap,) = [record for record in stored if record["kind"] == "gap"]
    assert gap["missing"] > 100
    assert len(stored) - 1 + gap["missing"] == stored[-1]["seq"] + 1
    shown = companion("trace", UNIT, "--export", tmp_path / "t.jsonl").output
    assert f"-- gap: {gap['missing']} records never arrived --" in shown
    outcome = replay(file.read(tmp_path / "t.jsonl"))
    assert (outcome.differences, outcome.matched, outcome.skipped) == ([], 2, 2)


def test_the_trace_of_a_simulated_run_replays(monkeypatch, tmp_path):
    audio.write_wav(tmp_path / "speech.wav", SPEECH)
    (tmp_path / "run.toml").write_text(
        "settings = {patience_ms = 400}\n"
        'event = [{do = "hand"}, {when = "LISTENING", do = "play", file = "speech.wav"},\n'
        '  {when = "SPEAKING", do = "tap"}, {when = "LISTENING", do = "network_down"},\n'
        '  {when = "SPEAKING", do = "wait"}]'
    )
    with FakeOpenAI(
        [WORDS], ["That is a lovely thing to hear on such a grey morning."]
    ) as provider:
        provider.export(monkeypatch)
        ran = companion("simulate", tmp_path / "run.toml", "--json", "--out", tmp_path)
    count = len(json.loads(ran.stdout)["transitions"])
    assert count >= 6
    assert (
        f"no difference in {count} transitions"
        in companion("replay", tmp_path / "trace.jsonl").output
    )
