"""Fixtures that give a test an empty database. A folder's conftest.py imports them all."""

import os
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from companion_tools.store.database import open_store


class Postgres:
    """A real PostgreSQL that listens on no port. Each method returns once it has taken effect."""

    def __init__(self, folder):
        self.folder = folder
        self.url = f"postgresql://companion@/postgres?host={folder}"
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self._pid_file = folder / "data" / "postmaster.pid"
        self._frozen = []
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=companion", "--encoding=UTF8")

    def start(self):
        options = f"-c listen_addresses='' -c fsync=off -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        """As in a crash: connections are cut, and what was committed is there after `start`."""
        self.thaw()
        if self._pid_file.exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def freeze(self):
        """Connections stay open, new ones queue, and nothing is answered."""
        postmaster = psutil.Process(int(self._pid_file.read_text().split()[0]))
        self._suspend(postmaster)  # first, so that it starts no more children
        for child in postmaster.children(recursive=True):
            self._suspend(child)

    def thaw(self):
        while self._frozen:
            with suppress(psutil.NoSuchProcess):
                self._frozen.pop().resume()

    def _suspend(self, process):
        self._frozen.append(process)
        with suppress(psutil.NoSuchProcess):
            process.suspend()
            while process.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                time.sleep(0.001)

    def _run(self, program, *arguments):
        command = [shutil.which(program), "-D", self.folder / "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def _running_postgres():
    # Not under tmp_path, which is too long for a socket's name and closed to "nobody".
    with tempfile.TemporaryDirectory(prefix="companion-pg-") as folder:
        server = Postgres(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres_server():
    """The socket folder of the PostgreSQL that tests share."""
    with _running_postgres() as server:
        yield server.folder


@pytest.fixture
def own_postgres():
    """A `Postgres` to stop or freeze, for tests marked `postgres` and `servers`."""
    with _running_postgres() as server:
        yield server


def new_database(folder, encoding=None):
    import psycopg

    options = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0" if encoding else ""
    name = f"test_{uuid.uuid4().hex}"
    server = {"host": str(folder), "user": "companion", "dbname": "postgres"}
    with psycopg.connect(**server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return f"postgresql://companion@/{name}?host={folder}"


@pytest.fixture
def postgres_url(postgres_server):
    """For tests marked `postgres`."""
    return new_database(postgres_server)


PASSWORD = "p@ss/w:rd?@tail"
_PGBOUNCER = """
[databases]
* = host={server}
[pgbouncer]
unix_socket_dir = {folder}
auth_type = scram-sha-256
auth_file = {folder}/users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


@pytest.fixture
def pgbouncer_url(postgres_server, postgres_url):
    """An empty database behind a real PgBouncer, which asks for `PASSWORD`."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="companion-pgbouncer-") as name:
        folder = Path(name)
        if user:
            shutil.chown(folder, user)
        (folder / "users").write_text(f'"companion" "{PASSWORD}"\n')
        (folder / "ini").write_text(_PGBOUNCER.format(server=postgres_server, folder=folder))
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with subprocess.Popen([program, "--quiet", folder / "ini"], user=user) as process:
            try:
                while not (folder / ".s.PGSQL.6432").exists():
                    assert process.poll() is None
                    time.sleep(0.01)
                url = postgres_url.replace("companion@", f"companion:{PASSWORD}@")
                yield url.replace(str(postgres_server), f"{folder}&port=6432")
            finally:
                process.kill()


@pytest.fixture(
    params=["sqlite", pytest.param("postgresql", marks=[pytest.mark.postgres, pytest.mark.slow])]
)
def any_url(request):
    """Runs a test on each kind of database."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    return os.environ["COMPANION_DATABASE_URL"]


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "empty.db"
    open_store(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def store(empty_database):
    """The test's own SQLite database, the one that commands use too."""
    shutil.copy(empty_database, os.environ["COMPANION_DATABASE_URL"].removeprefix("sqlite:///"))
    store = open_store()
    yield store
    store.close()


@pytest.fixture
def any_store(any_url, empty_database):
    if any_url.startswith("sqlite"):
        shutil.copy(empty_database, any_url.removeprefix("sqlite:///"))
    store = open_store(any_url)
    yield store
    store.close()
