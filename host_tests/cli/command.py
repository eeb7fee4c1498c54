"""Runs the `companion` command in the test's own process."""

import functools
import shlex

from typer.testing import CliRunner

from companion_tools import cli

_build = functools.cache(cli.build)


def invoke(*words, typed=None):
    """Return the result. A `UserError` is raised, where the real command would print it."""
    words = [str(word) for word in words]
    return CliRunner().invoke(_build(words[0]), words, typed, catch_exceptions=False)


def companion(line, typed=None):
    """Run a command line, and return its output with single spaces between the words."""
    return " ".join(invoke(*shlex.split(line), typed=typed).output.split())
