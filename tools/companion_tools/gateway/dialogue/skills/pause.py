"""A request to pause check-ins. Only staff can, since a check-in may be all that finds a fall."""

from companion_tools.gateway.dialogue.question import Asked, SkillReply
from companion_tools.gateway.dialogue.skills import message
from companion_tools.language.en import day_lines


async def answer(asked: Asked) -> SkillReply:
    if not asked.session.profile.resident_id:
        return SkillReply(day_lines.NO_RESIDENT)
    sent = await message.ask_staff(
        "asks to pause their check-ins",
        "Nothing has changed. Please agree the dates with them, and then mark them as away.",
        asked,
    )
    return SkillReply(
        f"The staff decide about pausing check-ins, so nothing has changed yet. {sent}"
    )
