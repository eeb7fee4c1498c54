"""A log that cannot be written stops nothing, and what does stop can be seen."""

import asyncio
import os
import subprocess
import sys

import pytest

from companion_tools.store import spool
from companion_tools.store.journal import Journal
from companion_tools.tasks import VitalTasks
from host_tests.databases import empty_database, store  # noqa: F401

LOGGING = """
import logging, sys
from companion_tools import logs
logs.configure("info")
if sys.argv[1] == "closed file":
    sys.stderr.close()
for _ in range(1000):  # more than a buffer holds
    logs.log.error("help_failed", cause="unreachable")
    logging.getLogger("uvicorn.error").error("Invalid HTTP request received.")
print("went on")
"""


def python(code, *arguments, stderr=None):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, text=True).stdout


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["full disk", "closed pipe", "closed file"])
def test_logging_never_raises(fault):
    if fault == "full disk":
        if not os.path.exists("/dev/full"):
            pytest.skip("this system has no /dev/full")
        stderr = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, stderr = os.pipe()
        os.close(reader)
    assert python(LOGGING, fault, stderr=stderr) == "went on\n"
    os.close(stderr)


@pytest.mark.slow
def test_counters_to_alert_on_exist_before_anything_has_happened():
    page = python(
        "import companion_tools.metrics, prometheus_client as p;print(p.generate_latest().decode())"
    )
    for series in (
        'help_attempts_total{outcome="delivered"}',
        'help_attempts_total{outcome="failed"}',
        'help_attempts_total{outcome="no_contact"}',
        'failures_total{stage="database"}',
        'refusals_total{code="4401"}',
        'turns_total{kind="help",outcome="tts_failed"}',
    ):
        assert f"companion_{series} 0.0" in page


async def test_a_task_that_raised_or_returned_is_dead_and_one_that_was_cancelled_is_not():
    async def fail():
        raise RuntimeError

    vitals = VitalTasks()
    alive = vitals.spawn("alive", asyncio.Event().wait())
    await asyncio.wait([vitals.spawn("raised", fail()), vitals.spawn("returned", asyncio.sleep(0))])
    assert vitals.dead() == ["raised", "returned"]
    alive.cancel()
    await asyncio.wait([alive])
    assert vitals.dead() == ["raised", "returned"]


async def test_a_dead_spool_shows_and_loses_no_write(store, tmp_path, monkeypatch):  # noqa: F811
    def note(db):
        raise OSError

    journal = Journal(store, {"note": note}, tmp_path / "spool", retry_s=60)
    with monkeypatch.context() as broken:
        broken.setattr(spool, "remove", lambda *_: 1 / 0)
        journal.start()
        journal.write(note)
        while not journal.vitals.dead():
            await asyncio.sleep(0.02)
    assert journal.vitals.dead() == ["spool"]
    await journal.close(0)
    assert [entry.operation for entry in spool.load(tmp_path / "spool")] == ["note"]
