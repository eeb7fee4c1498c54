"""Withdrawing a call for help when the resident says that she is all right."""

from functools import partial

from companion_tools.care.help import call_status, escalation
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.gateway.dialogue.question import Asked, SkillReply, yes_or_no
from companion_tools.language.en import help_answers, help_lines, yes_no


async def answer(safety: SafetyCheck, names: str, asked: Asked) -> SkillReply | None:
    """Withdraw her alert at words that can mean nothing else, and at others ask first."""
    certain, alerted = help_answers.is_withdrawal(asked.text, names), "alert" in safety.call.alarms
    news = safety.call.news
    if safety.call.holds_agenda and news and news.word == "arrived" and not asked.heard.intent:
        # She is talking to whoever has come, and must not be interrupted at every sentence.
        return SkillReply(safety.announcer.reassure(), goodbye=True)
    if safety.call.holds_agenda and help_answers.is_all_clear(asked.text, names):
        if certain or not alerted:
            return await _withdraw(safety, asked)
    elif not (certain and alerted):
        return None
    question = yes_or_no(partial(_take_answer, safety), help_lines.WITHDRAW_TITLE)
    return SkillReply(help_lines.SHALL_I_WITHDRAW, question)


async def _take_answer(safety: SafetyCheck, asked: Asked) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text, also=help_lines.YES_TO_WITHDRAW):
        return await _withdraw(safety, asked)
    return SkillReply(safety.announcer.reassure()) if yes_no.is_no(asked.text) else None


async def _withdraw(safety: SafetyCheck, asked: Asked) -> SkillReply:
    """Take back her alert, and say who has been told so and who has not yet."""
    call, services = safety.call.current, asked.session.services
    event = services.calls.fire(asked.profile, "all_right", f"{asked.key}/all_right")
    sent = escalation.messages(call, event) if call and event else []
    await services.outbox.until_sent(sent)
    told = call_status.names(message for message in sent if message.taken)
    not_yet = [name for name in call_status.names(sent) if name not in told]
    safety.announcer.note_announced()
    safety.follow()
    still = f" {safety.announcer.news()}" if safety.call.news else ""
    return SkillReply(help_lines.all_clear(told, not_yet) + still, goodbye=True)
