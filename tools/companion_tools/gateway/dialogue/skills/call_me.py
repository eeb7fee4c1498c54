"""What the companion calls a resident. Staff and contacts still know her by her stored name."""

from functools import partial

from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.language.en import day_lines, preferences, yes_no
from companion_tools.language.en.help_lines import NO, YES


async def answer(asked: Asked) -> SkillReply:
    if not asked.session.profile.resident_id:
        return SkillReply(day_lines.NO_RESIDENT)
    if name := preferences.name(asked.text):
        return _confirm(name)
    return SkillReply("What would you like me to call you?", Question(_take_name, "Your name?"))


def _confirm(name: str) -> SkillReply:
    question = Question(partial(_take_yes, name), f"Call you {name}?", (YES, NO))
    return SkillReply(f"Shall I call you {name} from now on?", question)


async def _take_name(asked: Asked) -> SkillReply | None:
    if yes_no.is_called_off(asked.text):
        return SkillReply(day_lines.NEVER_MIND)
    name = preferences.name(asked.text, alone=asked.heard.intent in (None, "call_me"))
    return _confirm(name) if name else None


async def _take_yes(name: str, asked: Asked) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text):
        asked.session.call_her(name)
        return SkillReply(f"Thank you, {name}. That is what I will call you.")
    if not yes_no.is_no(asked.text):
        return None
    other = preferences.name(asked.text.partition(",")[2], alone=True)  # "No, Mrs Bryan"
    if other and not yes_no.is_noted(other):
        return _confirm(other)
    return SkillReply(day_lines.NEVER_MIND)
