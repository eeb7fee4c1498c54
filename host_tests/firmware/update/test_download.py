"""Filling a slot with a whole release, without a board, so that every write can be the last."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

from companion.system.flash import WRITES_A_DAY, Budget
from companion.update import download, release
from companion_tools.device.releases import bundle
from host_tests.firmware.update.workshop import NEW, contents, put

pytestmark = pytest.mark.slow  # the workshop runs the compiler


class PowerCutError(Exception):
    pass


def ilistdir(folder):
    return [(path.name, 0x4000 if path.is_dir() else 0x8000) for path in Path(folder).iterdir()]


@pytest.fixture(autouse=True)
def flash(tmp_path, monkeypatch, workshop):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "ilistdir", ilistdir, raising=False)
    monkeypatch.setattr(os, "remove", lambda p: (os.rmdir if os.path.isdir(p) else os.unlink)(p))
    put(tmp_path, workshop.key_file)


def fill(data, writes=None, fetched=None):
    """Returns the bytes fetched, with any that are listed already, and the writes made."""
    fetched, count = [] if fetched is None else fetched, itertools.count()

    def fetch(at, size):
        fetched.append(size)
        yield 0
        return data[at : at + size]

    def allow_write(cost):
        if next(count) == writes:
            raise PowerCutError
        yield 0

    work = download.Download("slots/a", fetch, allow_write)
    list(work.manifest())
    list(work.files())
    return sum(fetched), next(count)


def test_after_a_power_cut_at_any_write_a_download_finishes_with_exactly_the_release(workshop):
    files = {"companion/a": bytes(9000), "companion/b/c/d": b"new", "companion/e": b""}
    before = {"companion/a/was_a_folder": b"", "companion/b": b"a file", "companion/e": b"longer"}
    data = bundle.pack(NEW, files, workshop.key)
    for writes in itertools.count():
        shutil.rmtree("slots", ignore_errors=True)
        put(Path("slots/a"), before)
        try:
            fill(data, writes)
            break
        except PowerCutError:
            fill(data)
            assert contents(Path("slots/a")) == files
    assert writes == 12


def test_a_whole_release_is_fetched_about_once_and_thrice_fits_a_days_budget(workshop):
    data = bundle.pack(NEW, workshop.package, workshop.key)
    with pytest.raises(PowerCutError):
        fill(data, 150, before_the_cut := [])
    fetched, writes = fill(data, fetched=before_the_cut)
    assert contents(Path("slots/a")) == workshop.package
    manifest = release.HEAD_BYTES + release.manifest_bytes(data[:392])
    # Only the manifest, and the file that was cut off, come twice.
    assert fetched <= len(data) + manifest + max(map(len, workshop.package.values()))
    assert fill(data) == (manifest, 0)
    assert 3 * (150 + writes) < WRITES_A_DAY


def test_the_flash_budget_holds_through_any_number_of_restarts():
    def spend(seconds, most):
        left, made = Budget(), 0
        while made < most:
            if left.take(1, seconds):
                made += 1
            elif not left.book():
                break
        return made

    assert 1000 < sum(spend(100, 140) for _ in range(50)) <= WRITES_A_DAY
    assert spend(86_399, 1) == 0
    assert spend(86_400, 9999) == 1440
