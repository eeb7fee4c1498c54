"""Asking a resident who is waiting for help how she is. The safety check hears her answer first."""

from collections.abc import Callable

from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.language.en import help_answers, help_lines


def question(reassure: Callable[[], str]) -> Question:
    """Return the question. "Fine" only answers it, and silence has no consequence."""

    async def take(asked: Asked) -> SkillReply | None:
        if asked.heard.intent or help_answers.is_about_the_call(asked.text):
            return None
        return SkillReply(f"{help_lines.THANK_YOU} {reassure()}")

    return Question(take)
