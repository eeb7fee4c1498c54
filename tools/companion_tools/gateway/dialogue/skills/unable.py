"""What the companion cannot do, and an LLM would make up."""

from companion_tools.gateway.dialogue.question import Asked, SkillReply
from companion_tools.gateway.dialogue.skills import message
from companion_tools.language.en import day_lines


async def answer(asked: Asked) -> SkillReply:
    return message.offer_to_ask_for_a_call(asked) or SkillReply(day_lines.cannot(asked.text))
