"""Fills `{name}`, `{score}` and earlier answers into a plan's words, as text only."""

import re
from collections.abc import Mapping

from companion_tools.language.en import lines, plan_lines
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans.format import Plan

NAME, SCORE = "name", "score"
MAX_WORDS = 30  # of an answer that is said back
_PLACEHOLDER = re.compile(r"\{ *([^{}]*?) *\}")


def found_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def filled(text: str, values: Mapping[str, str]) -> str:
    """Return the text with these values. Braces around any other word stay as typed.

    A statement whose value is empty is left out, and a question is put without it.
    """
    if not values.keys() & found_in(text):
        return text
    said = {key: plan_lines.said_back(value, MAX_WORDS) for key, value in values.items()}

    def fill(sentence: str) -> str:
        if not said.get(NAME) and NAME in found_in(sentence):
            sentence = plan_lines.without_address(sentence, r"\{ *name *\}")
        if "" in map(said.get, found_in(sentence)) and not sentence.endswith("?"):
            return ""
        return _PLACEHOLDER.sub(lambda it: said.get(it[1], it[0]) or plan_lines.THAT, sentence)

    return " ".join(filter(None, map(fill, split_sentences(text)))) or lines.THANK_YOU


def unknown(plan: Plan) -> dict[str, str]:
    """Return each placeholder that a plan can fill, with no value."""
    score = [SCORE] if plan.is_scored else []
    return dict.fromkeys([NAME, *score, *(step.id for step in plan.steps if step.takes_answer)], "")
