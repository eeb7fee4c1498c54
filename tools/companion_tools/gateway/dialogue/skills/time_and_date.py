"""Telling the time, the day and the date."""

from companion_tools.gateway.dialogue.question import Asked, SkillReply
from companion_tools.language.en import skill_lines as says


async def time(asked: Asked) -> SkillReply:
    return SkillReply(says.the_time(asked.text, asked.now))


async def day(asked: Asked) -> SkillReply:
    return SkillReply(says.the_date(asked.text, asked.now))
