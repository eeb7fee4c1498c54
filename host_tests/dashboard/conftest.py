import re
import shutil
from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient

from companion_tools.dashboard import app
from companion_tools.store import models, operators
from companion_tools.store.database import open_store
from host_tests.dashboard import sample_fleet
from host_tests.dashboard.browser import chromium, page, site  # noqa: F401
from host_tests.dashboard.sample_fleet import HOUR, QUICK_HASHER, populate
from host_tests.dashboard.tab import Tab
from host_tests.databases import *  # noqa: F403
from host_tests.inbox import inbox  # noqa: F401


class Visitor(TestClient):
    def csrf(self, shown_on="/login"):
        return re.search(r'name="csrf" value="(\w+)"', self.get(shown_on).text)[1]

    def submit(self, action, shown_on="/login", **fields):
        return self.post(action, data={"csrf": self.csrf(shown_on), **fields})

    def log_in(self, name="Sam", password=sample_fleet.PASSWORD, **fields):
        return self.submit("/login", name=name, password=password, **fields)


@pytest.fixture(scope="session")
def sample_database(empty_database):
    path = shutil.copy(empty_database, empty_database.with_name("sample.db"))
    with closing(open_store(f"sqlite:///{path}")) as store, store.write() as db:
        populate(db)
    return path


@pytest.fixture
def store(sample_database, tmp_path):
    path = shutil.copy(sample_database, tmp_path)
    with closing(open_store(f"sqlite:///{path}")) as store:
        yield store


@pytest.fixture
def dashboard(store, monkeypatch):
    monkeypatch.setattr(operators, "_HASHER", QUICK_HASHER)
    # The sample's units stay online however long the tests take.
    monkeypatch.setattr(models, "SILENCE", HOUR)
    return app.create(store)


@pytest.fixture
def stranger(dashboard):
    with Visitor(dashboard, follow_redirects=False) as client:
        yield client


@pytest.fixture
def log_in_as(dashboard, store):
    """A relative is Ada's."""

    def log_in_as(role):
        with store.write() as db:
            whose = 1 if role == "relative" else None
            operators.add(db, role, QUICK_HASHER.hash(sample_fleet.PASSWORD), role, whose)
        client = stack.enter_context(Visitor(dashboard, follow_redirects=False))
        client.log_in(role)
        return client

    with ExitStack() as stack:
        yield log_in_as


@pytest.fixture
def operator(stranger):
    assert stranger.log_in().status_code == 303
    return stranger


@pytest.fixture
def tab(operator):
    tab = Tab(operator)
    tab.visit("/")
    return tab
