"""What every test shares: markers that skip at home but never in CI, and a clean environment."""

import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from host_tests.installed import need

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or its idle threads spin, on the other worker's core
gc.set_threshold(10_000)  # as the `companion` command does

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CORPUS = os.environ.get("COMPANION_CORPUS")
PROGRAMS = {
    "micropython": "micropython",
    "xtensa": "qemu-xtensa",
    "browser": "chromium",
    "postgres": "initdb",
    "llama": "llama-server",
}


def pytest_configure():
    """Keep temporary files in memory if there is room, since tests sync databases to disk."""
    if "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK):
        memory = os.statvfs("/dev/shm")
        if memory.f_bavail * memory.f_frsize > 4 << 30 and not memory.f_flag & os.ST_NOEXEC:
            os.environ["TMPDIR"] = tempfile.tempdir = "/dev/shm"


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all of the libraries that were imported


def pytest_runtest_setup(item):
    for marker, program in PROGRAMS.items():
        if item.get_closest_marker(marker):
            need(program)
    if item.get_closest_marker("corpus") and not CORPUS:
        pytest.skip("set COMPANION_CORPUS to a folder of recordings")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test reaches the developer's own providers or database."""
    for name in [name for name in os.environ if name.startswith("COMPANION_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("COMPANION_DATABASE_URL", f"sqlite:///{tmp_path / 'companion.db'}")


@pytest.fixture
def corpus():
    return Path(CORPUS)
