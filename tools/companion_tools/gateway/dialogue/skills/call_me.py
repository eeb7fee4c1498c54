"""Changing what the companion calls a resident. Staff and contacts still see her stored name."""

from functools import partial

from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply, yes_or_no
from companion_tools.language.en import day_lines, preferences, yes_no
from companion_tools.language.en import skill_lines as says


async def answer(asked: Asked) -> SkillReply:
    if name := preferences.name(asked.text):
        return _confirm(name)
    return SkillReply(says.WHAT_NAME, Question(_take_name, says.WHAT_NAME_TITLE))


def _confirm(name: str) -> SkillReply:
    question = yes_or_no(partial(_take_yes, name), says.CALL_YOU_TITLE.format(name))
    return SkillReply(says.CALL_YOU.format(name), question)


async def _take_name(asked: Asked) -> SkillReply | None:
    if yes_no.is_called_off(asked.text):
        return SkillReply(day_lines.NEVER_MIND)
    name = preferences.name(asked.text, alone=asked.heard.intent in (None, "call_me"))
    return _confirm(name) if name else None


async def _take_yes(name: str, asked: Asked) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text):
        asked.session.call_her(name)
        return SkillReply(says.WILL_CALL_YOU.format(name))
    if not yes_no.is_no(asked.text):
        return None
    other = preferences.name(asked.text.partition(",")[2], alone=True)  # "No, Mrs Bryan"
    if other and not yes_no.is_noted(other):
        return _confirm(other)
    return SkillReply(day_lines.NEVER_MIND)
