"""A test that lacks a program is skipped at home, but never in CI."""

import os
import shutil

import pytest


def need(program):
    if not shutil.which(program):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{program} is not on PATH; .ci/run shows how to get it")
