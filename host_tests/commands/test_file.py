"""The files that an operator needs come with an install."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
FILES = [*sorted((TOP / "operations").iterdir()), TOP / "docs/card.html"]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder laid out as `pyproject.toml` says that the wheel is."""
    site = tmp_path_factory.mktemp("site")
    build = tomllib.loads((TOP / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    wheel = build["targets"]["wheel"]
    places = {package: Path(package).name for package in wheel["packages"]}
    for source, target in (places | wheel["force-include"]).items():
        (site / target).parent.mkdir(exist_ok=True)
        (shutil.copytree if (TOP / source).is_dir() else shutil.copy)(TOP / source, site / target)
    return site


def companion_file(site, name):
    code = f"from companion_tools import cli; assert {str(site)!r} in cli.__file__; cli.main()"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-c", code, "file", name]
    return subprocess.run(command, cwd=site, env=environment, capture_output=True)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_an_install_prints_each_file_exactly(installed, path):
    assert companion_file(installed, path.name).stdout == path.read_bytes()


def test_another_name_is_refused_with_the_choices(installed):
    done = companion_file(installed, "../cli.py")
    assert (done.returncode, done.stdout) == (2, b"") and b"nginx.conf" in done.stderr
