"""The real command, with TLS and the real provider clients."""

import asyncio
import json
import os
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
import trustme
from fastapi import FastAPI

from companion_tools.audio import to_mulaw
from companion_tools.errors import UserError
from companion_tools.gateway import server
from companion_tools.language.en import lines
from companion_tools.plans.judge import choose_judge
from companion_tools.speech import loading
from companion_tools.store import units
from companion_tools.store.models import TurnRow
from host_tests.cli.command import invoke
from host_tests.fake_openai import FakeOpenAI
from host_tests.gateway.rig import UNIT, Unit, closed, until

pytestmark = pytest.mark.slow

AUTHORITY = trustme.CA()
SOUND = to_mulaw((8000 * np.sin(np.arange(8000) / 10)).astype(np.int16))


@pytest.fixture
def certificate(tmp_path):
    files = tmp_path / "cert.pem", tmp_path / "key.pem"
    leaf = AUTHORITY.issue_cert("127.0.0.1")
    leaf.cert_chain_pems[0].write_to_path(files[0])
    leaf.private_key_pem.write_to_path(files[1])
    return files


@contextmanager
def serving(environment, *options):
    command = [Path(sys.executable).with_name("companion"), "serve", "--port", "0", *options]
    with subprocess.Popen(
        command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, json.loads(process.stderr.readline())["url"]
        finally:
            process.kill()


async def test_a_conversation_over_a_units_tls_survives_the_gateway_being_killed(
    store, certificate
):
    with store.write() as db:
        token = units.enrol(db, UNIT)
    tls = ssl.create_default_context(cadata=AUTHORITY.cert_pem.bytes().decode())
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ecdh_curve("prime256v1")
    heard = [
        "The check.",
        "Subtitles by the Amara.org community",
        "I like marmalade.",
        "And toast.",
    ]
    files = "--certfile", certificate[0], "--keyfile", certificate[1]

    async def say(unit):
        unit.next_turn()
        await unit.send_audio(SOUND)
        await unit.send("commit", turn=unit.turn)

    def stored():
        with store.read() as db:
            return [(turn.heard, turn.said) for turn in db.query(TurnRow).order_by(TurnRow.at)]

    with FakeOpenAI(heard, ["Marmalade is good."]) as provider:
        environment = provider.environment | {"COMPANION_LLM_API_KEY": "sk-private"}
        with serving(environment, *files) as (process, url):
            health = url.replace("wss", "https") + "/healthz"
            assert httpx.get(health, verify=tls, trust_env=False, timeout=30).status_code == 200
            await until(lambda: provider.requests["judge"])  # the last of the check at its start
            unit = await Unit.connect(url, UNIT, token, tls=tls)
            assert not unit.socket.protocol.extensions

            await say(unit)  # a door slams
            assert (await unit.answer()).last["type"] == "no_reply"
            await say(unit)
            assert (await unit.answer()).said == "Marmalade is good."
            provider.delays["llm"] = 60
            await say(unit)
            await until(lambda: len(stored()) == 2)
            process.kill()
            logs = await asyncio.to_thread(process.stderr.read)

    assert stored() == [("I like marmalade.", "Marmalade is good."), ("And toast.", "")]
    events = [json.loads(line) for line in logs.splitlines()]
    assert [(e["unit"], e["outcome"]) for e in events if e["event"] == "turn"] == [(UNIT, "played")]
    assert not [secret for secret in ("armalade", "toast", token, "sk-private") if secret in logs]


async def test_with_no_llm_named_none_is_loaded_and_small_talk_gets_a_fixed_line(store):
    with store.write() as db:
        token = units.enrol(db, UNIT)
    choose_judge(None)  # whose first download is announced on stderr
    with FakeOpenAI(["Where is my husband?"]) as provider:
        environment = provider.environment | {"COMPANION_LLM_URL": "", "COMPANION_JUDGE_URL": ""}
        with serving(environment) as (process, url):
            unit = await Unit.connect(url, UNIT, token)
            await unit.send_audio(SOUND)
            await unit.send("commit", turn=unit.turn)
            assert (await unit.answer()).said == lines.NO_CHAT
            assert json.loads(process.stderr.readline())["event"] == "no_llm"
            assert "xllamacpp" not in str(psutil.Process(process.pid).memory_maps())


async def test_stopping_tells_units_that_the_gateway_is_restarting(rig):
    unit = await rig.connect()
    await rig.stop()
    assert (await closed(unit.socket))[0] == 1012


def test_an_idle_connection_outlasts_the_two_minutes_for_which_caddy_reuses_it():
    assert server.build(FastAPI(), None).config.timeout_keep_alive > 120


def test_a_bad_heartbeat_url_is_named_before_the_models_load(monkeypatch):
    monkeypatch.setenv("COMPANION_HEARTBEAT_URL", "monitor.example.org")
    monkeypatch.setattr(loading, "load_stages", None)
    with pytest.raises(UserError, match="COMPANION_HEARTBEAT_URL must be a web address"):
        invoke("serve", "--port", 0)


def test_a_mistake_in_the_options_is_named(certificate, tmp_path):
    cert, key = map(str, certificate)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, cause in [
            (["--certfile", cert], "both --certfile and --keyfile"),
            (["--certfile", key, "--keyfile", cert], "not a PEM certificate"),
            (["--certfile", cert, "--keyfile", str(tmp_path / "none")], "No such file"),
            (["--port", str(taken.getsockname()[1])], "already in use"),
        ]:
            with pytest.raises(UserError, match=cause):
                invoke("serve", *options)
