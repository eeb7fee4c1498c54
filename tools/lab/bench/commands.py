"""How long commands and spoken requests take, in a small scheme and a large one.

A command is a process of its own, timed to its exit, or until it serves. A request is timed
from commit to the first audio, with providers that take no time. Contacts are a server on loopback.
"""

import asyncio
import os
import shlex
import sys
import tempfile
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, Popen

from sqlalchemy import update
from sqlalchemy.orm import Session

from companion.protocol import RATE
from companion_tools.gateway.server import shorten_pauses
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.store import contacts, models, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from lab.bench import _fixed_delay, dashboard
from lab.bench.api import SCHEMES
from lab.scripted_unit import ScriptedUnit

DAYS, RUNS = 30, 3
PROGRAM = str(Path(sys.executable).with_name("companion"))
MAIL = {"COMPANION_MAIL_URL": "mailto://127.0.0.1?from=scheme@example.org"}  # never sent to
# Each can be run again, with {run} counting from 1.
COMMANDS = (
    *("--help", "resident --help", "migrate", "plan list", "plan check morning"),
    *("resident list", "resident show 20", "resident export 20", "resident add Ada{run}"),
    *("resident set 20 --volume {run}", "resident away 21 none", "resident move-out {run}"),
    *("resident erase {run} --yes", "resident import --dry-run sheet.csv", "contact list 20"),
    *("schedule list", "schedule add 20 morning 10:0{run}", "reminder list", "memory list 20"),
    *("say 20 Tea", "say --all Tea", "operator list", "operator log", "token list", "unit list"),
    *("trace unit-20 --around 'yesterday 12:00' --minutes 721", "release status"),
    *("answers --resident 20", "backup backup.db", "serve --port 0", "understand"),
)
# One conversation
REQUESTS = (
    *("I slept very well, thank you.", "What time is it?", "What day is it?", "What's on today?"),
    *("Remind me at four tomorrow to ring Sue.", "What reminders have I got?"),
    *("Change my reminder to ring Sue to five o'clock.", "Cancel my reminder to ring Sue.", "Yes."),
    *("Set a timer for ten minutes.", "Louder.", "Say that again.", "Have I taken my tablets?"),
    *("No.", "Tell Sue that I need milk.", "Yes, send it.", "Help, I have fallen!", "False alarm."),
)


class Contact(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.end_headers()


def bring_to_rest(db: Session, contact_url: str) -> None:
    """Leave a gateway no backlog of messages to speak or send when it starts."""
    due = models.Occurrence.due_at < utc_now()
    db.execute(
        update(models.Occurrence).where(due).filter_by(state="waiting").values(state="missed")
    )
    db.execute(update(models.Message).values(done=True))
    db.execute(update(models.Contact).values(url=contact_url))


def time_command(line: str, folder: Path, database: str = "scheme.db") -> float:
    environment = os.environ | MAIL | {"COMPANION_DATABASE_URL": f"sqlite:///{folder / database}"}
    words, began = [PROGRAM, *shlex.split(line)], time.perf_counter()
    with Popen(
        words, stdin=PIPE, stdout=DEVNULL, stderr=PIPE, cwd=folder, env=environment
    ) as process:
        assert process.stdin and process.stderr
        with process.stdin:
            process.stdin.write(b"Hello")  # for `understand`
        if any(b'"serving"' in logged for logged in process.stderr):
            process.kill()
        elif process.wait():
            sys.exit(f"companion {line} failed")
    return time.perf_counter() - began


def time_commands(folder: Path, size: int) -> None:
    rows = (f"New {number},{number},9:00,Sue,sue{number}@example.org\n" for number in range(size))
    (folder / "sheet.csv").write_text("Name,Flat,Check-in,Contact,Contact e-mail\n" + "".join(rows))
    for line in COMMANDS:
        taken = [time_command(line.format(run=run + 1), folder) for run in range(RUNS)]
        print(f"{line:60}{median(taken):6.2f} s")
    print(f"{'restore':60}{time_command('restore backup.db', folder, 'restored.db'):6.2f} s")


async def time_requests(gateway: LocalGateway, unit_id: str, contact_url: str) -> list[float]:
    with gateway.store.write() as db:
        token = units.enrol(db, unit_id)
        contacts.add(db, units.get(db, unit_id).resident_id, "Sue", contact_url)
    unit, taken = await ScriptedUnit.connect(gateway.url, unit_id, token), []
    await unit.send("open", reason="tap")
    for _fixed_delay.PROVIDERS.heard in REQUESTS:
        unit.next_turn()
        await unit.send_audio(bytes(RATE))
        await asyncio.sleep(0.3)
        committed = time.monotonic()
        await unit.send("commit", turn=unit.turn)
        answer = await unit.answer()
        assert answer.first_audio_at
        taken.append((answer.first_audio_at - committed) * 1000)
    await unit.socket.close()
    return taken


def time_conversations(url: str, contact_url: str) -> None:
    _fixed_delay.STAGE_S = 0
    with LocalGateway(_fixed_delay.STAGES, database_url=url) as gateway:
        shorten_pauses()
        runs = [asyncio.run(time_requests(gateway, f"unit-{n}", contact_url)) for n in range(5)]
    for words, *taken in zip(REQUESTS, *runs, strict=True):
        print(f"{words:50} median {median(taken):4.0f} ms, worst {max(taken):4.0f}")


def main() -> None:
    contact = ThreadingHTTPServer(("127.0.0.1", 0), Contact)
    threading.Thread(target=contact.serve_forever, daemon=True).start()
    contact_url = f"json://127.0.0.1:{contact.server_port}"
    for size in SCHEMES:
        with tempfile.TemporaryDirectory() as folder:
            url = f"sqlite:///{folder}/scheme.db"
            with closing(open_store(url)) as store:
                dashboard.fill(store, size, DAYS)
                store.transact(bring_to_rest, contact_url)
            print(f"{size} residents, {DAYS} days")
            time_conversations(url, contact_url)
            time_commands(Path(folder), size)
