"""The developers' environment has everything, so only these notice what a user's would lack."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

TOP = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((TOP / "pyproject.toml").read_text())
PROJECT, DEPLOY = PYPROJECT["project"], PYPROJECT["dependency-groups"]["deploy"]
DECLARED = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["postgres"]]

WITHOUT_MODULES = """
import sys
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()))  # None makes an import fail
import companion_tools.provisioning.deploy, companion_tools.unit.selftest
from companion_tools.cli import main
main()
"""


def modules_of(distributions):
    return {
        module
        for module, owners in metadata.packages_distributions().items()
        if distributions & set(map(canonicalize_name, owners))
    }


def installed_with(lines):
    """The names of these requirements, and of all that they bring."""
    seen, wanted = set(), list(map(Requirement, lines))
    while wanted:
        if (one := wanted.pop()) not in seen:
            seen.add(one)
            extras = [{"extra": extra} for extra in ("", *one.extras)]
            needs = map(Requirement, metadata.requires(one.name) or [])
            wanted += [n for n in needs if not n.marker or any(map(n.marker.evaluate, extras))]
    return {canonicalize_name(one.name) for one in seen}


def test_every_library_that_the_product_imports_is_declared():
    imported = set()
    for path in (TOP / "tools").rglob("*.py"):
        if not {"bench", "training"} & set(path.relative_to(TOP).parts):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.partition(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    imported.add(node.module.partition(".")[0])
    declared = modules_of({canonicalize_name(Requirement(line).name) for line in DECLARED})
    assert imported - declared - sys.stdlib_module_names == {"companion", "companion_tools"}


def test_every_library_is_pinned_within_its_bounds():
    lines = (TOP / "constraints.txt").read_text().splitlines()
    pinned = dict(line.split("==") for line in lines if not line.startswith("#"))
    extras = PROJECT["optional-dependencies"]
    assert installed_with([*DECLARED, *extras["dev"]]) - pinned.keys() == {"companion"}
    for line in chain(DECLARED, PYPROJECT["build-system"]["requires"], *extras.values()):
        one = Requirement(line)
        assert one.name == "companion" or pinned[canonicalize_name(one.name)] in one.specifier, line


def test_a_deploy_has_the_same_bounds_as_a_whole_install():
    assert set(DEPLOY) - set(DECLARED) == set()


@pytest.mark.slow
def test_what_a_deploy_installs_runs_the_installers_commands_and_explains_the_rest(tmp_path):
    kept = modules_of(installed_with(DEPLOY) | {"companion"}) | {"companion", "companion_tools"}
    absent = metadata.packages_distributions().keys() - kept - sys.stdlib_module_names
    assert {"av", "onnxruntime", "ctranslate2", "fastapi", "pytest"} <= absent
    environment = os.environ | {"COMPANION_DATABASE_URL": f"sqlite:///{tmp_path}/companion.db"}

    def companion(*words):
        command = [sys.executable, "-c", WITHOUT_MODULES, " ".join(absent), *words]
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    for words in ["--help"], ["resident", "add", "Ada", "--time-zone", "Europe/London"]:
        done = companion(*words)
        assert done.returncode == 0, done.stderr
    assert "is not installed; run `make setup`" in companion("demo").stderr


@pytest.mark.parametrize(
    ("order", "installs"),
    [
        ("deploy demo talk deploy lint", ["deploy", ".", "'.[dev]'"]),
        ("setup deploy demo talk test", ["'.[dev]'"]),
        ("talk deploy", [".", "deploy"]),
    ],
)
@pytest.mark.slow
def test_each_target_installs_only_what_is_still_missing(tmp_path, order, installs):
    for name in "Makefile", "pyproject.toml", "constraints.txt":
        shutil.copy2(TOP / name, tmp_path)
    (programs := tmp_path / ".venv/bin").mkdir(parents=True)
    for name in "python3", "python", "pip", "companion", "pytest", "ruff", "lint-imports", "mypy":
        (programs / name).symlink_to(shutil.which("true"))
    environment = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    ran = "".join(
        subprocess.check_output(["make", target], cwd=tmp_path, env=environment, text=True)
        for target in order.split()
    )
    assert re.findall(r"(?:--group|(?<!--no-deps) --editable) (\S+)", ran) == installs
