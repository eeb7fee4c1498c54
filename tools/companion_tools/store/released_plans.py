"""Writes out what earlier releases left unsaid in a plan, so that it keeps every alert.

Migration 0008 does this to the stored plans. A file does not say for which release it was written,
so it is also done to each that is read or stored. No other code infers these keys.
"""

import functools
from pathlib import Path
from typing import Any

from pydantic import RootModel

from companion_tools.errors import UserError
from companion_tools.language.en import released_criteria
from companion_tools.typed_files import dump_yaml, parse_yaml

Keys = dict[str, Any]

_ABOUT_WELFARE_BY_NAME = ("morning", "reminder")


@functools.lru_cache(maxsize=64)
def upgraded(text: str, released: bool = False) -> str:
    """Return a valid plan's YAML with the `welfare`, `record`, `fallback` and `confirm` it implies.

    If it gains any, what was typed follows as a comment. `released` says that an earlier release
    stored it, as an earlier `format` in it does too.
    """
    typed = keys(text)
    if "audience" in typed:
        return text
    steps, released = typed.get("steps", []), released or typed.get("format") in ("1", "2", "3")
    predates_records = "welfare" not in typed and not any("record" in step for step in steps)
    gains = [_gains(step, predates_records) | _confirm(step, released) for step in steps]
    named = typed.get("name", "").strip() in _ABOUT_WELFARE_BY_NAME
    welfare = "welfare" not in typed and (named or any("record" in one for one in gains))
    if not (welfare or any(gains)):
        return text
    plan = typed | {"steps": [step | gain for step, gain in zip(steps, gains, strict=True)]}
    written = dump_yaml(plan | ({"welfare": "yes"} if welfare else {}))
    return written + "".join(f"# {line}\n" for line in ["As it was typed:", *text.splitlines()])


@functools.lru_cache(maxsize=64)
def keys(text: str) -> Keys:
    """Return a plan's keys, with every value as text. One that does not open has none."""
    try:
        return parse_yaml(text, RootModel[Keys], "plan").root
    except UserError:
        return {}


def _gains(step: Keys, with_record: bool) -> Keys:
    """Return the keys that a step lacks, if it is a copy of a shipped one."""
    shipped = _shipped_steps().get(_tidy(step.get("success", "")))
    choices = list(map(_tidy, step.get("display", {}).get("choices", [])))
    if not shipped or choices != shipped.get("choices", []):
        return {}
    gains = {"record": shipped["record"]} if with_record and "record" in shipped else {}
    has_question = "fallback" in step or "?" in step.get("say", "")
    if not has_question and _tidy(step.get("instructions", "")) == shipped["instructions"]:
        gains["fallback"] = shipped["fallback"]
    return gains


def _confirm(step: Keys, released: bool) -> Keys:
    """Return `confirm`, if a step needed it. In any other file, only for care such as a dose."""
    success = step.get("success", "")
    if step.keys() & {"confirm", "answer"} or not released_criteria.needed_a_yes(success):
        return {}
    return {"confirm": "yes"} if released or released_criteria.is_about_care(success) else {}


@functools.cache
def _shipped_steps() -> Keys:
    return keys(Path(__file__).with_suffix(".yaml").read_text())


def _tidy(text: str) -> str:
    return " ".join(text.split())
