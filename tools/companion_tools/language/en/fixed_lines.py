"""The sentences that are the same for every resident, and so hold nobody's words."""

from companion_tools.language.en import (
    day_lines,
    help_lines,
    lines,
    plan_lines,
    reminder_lines,
    skill_lines,
)
from companion_tools.language.en.sentences import split_sentences

SENTENCES = frozenset(
    sentence
    for module in (day_lines, help_lines, lines, plan_lines, reminder_lines, skill_lines)
    for name, value in vars(module).items()
    for text in (value.values() if isinstance(value, dict) else [value])
    if name.isupper() and isinstance(text, str)
    for sentence in split_sentences(text)
)
