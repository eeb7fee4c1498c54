"""Chooses who answers an utterance. The order is here, and nowhere else:

1. the safety check, on the whole transcript, whatever else is going on
2. the open question, of which there is at most one
3. a command, such as "Louder" or "False alarm"
4. a request, such as "Remind me at four"
5. the plan, or small talk; but during a call for help, only the news of that call
"""

import asyncio
import time
from dataclasses import replace

from companion_tools.gateway.dialogue.agenda import speak_reminder
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.help import all_clear
from companion_tools.gateway.dialogue.question import Asked, Handler, Question, SkillReply
from companion_tools.gateway.dialogue.skills import (
    agenda,
    call_me,
    message,
    remind,
    reminders,
    taken,
)
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language.en import day_lines, help_answers, lines, preferences, yes_no
from companion_tools.language.en.intents import Intent
from companion_tools.language.understanding import Understanding
from companion_tools.plans.replies import ReplySpec
from companion_tools.plans.runner import StepResult
from companion_tools.plans.steps import Display
from companion_tools.store import clock
from companion_tools.tasks import spawn

SKILLS: dict[str, Handler] = {
    "time": agenda.the_time,
    "day": agenda.the_date,
    "agenda": agenda.answer,
    "remind": remind.answer,
    "reminders": reminders.listing,
    "cancel": reminders.cancel,
    "change": remind.change_or_set,
    "message": message.answer,
    "taken": taken.answer,
    "call_me": call_me.answer,
    "pause": message.ask_to_pause_check_ins,
    "unable": message.ask_to_ring_or_decline,
}
_NEED_A_RESIDENT = ("remind", "change", "taken", "call_me", "pause")
# These leave a question open.
_ASIDES = ("again", "louder", "quieter", "volume", "slower", "faster", "speed", "mute")
# While help is awaited, "Is anyone coming?" and "Ring my son" are about that.
_ABOUT_HELP = ("agenda", "reminders", "unable", "call_me", "pause")


class Router:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._session, self._limits = conversation.session, conversation.services.limits
        self._safety, self._slot = conversation.safety, conversation.slot
        self._call, self._announcer = conversation.call, conversation.announcer
        self._names = ""  # by which the companion may be addressed in this turn

    def hear(self, heard: Understanding, key: str, companion: str) -> None:
        """Run the safety check, which has its effect even if the turn is then given up."""
        self._names = companion
        if isinstance(question := self._slot.question, Question):
            question.hear(heard.text)
        self._safety.hear(heard, key, companion)

    def ignores(self, heard: Understanding) -> bool:
        """Return whether the words are taken for a television's. An all-clear never is."""
        calls_off = self._slot.question or help_answers.is_all_clear(heard.text, self._names)
        return self._conversation.backing_off and not (self._call.holds_agenda and calls_off)

    def prepare(self, heard: Understanding) -> StepResult | None:
        """Return the plan's turn, if the plan would answer. It changes nothing."""
        conversation, question = self._conversation, self._slot.question
        earlier = heard.concern != "none" or question or heard.intent or self._call.holds_agenda
        return None if earlier or conversation.at_limit else conversation.runner.prepare(heard.text)

    async def answer(self, record: TurnRecord, touched: bool = False) -> ReplySpec:
        """Choose the reply to what was heard, or the first words, and carry out its effects."""
        conversation, safety, heard = self._conversation, self._safety, record.heard
        if record.answer:
            record.kind = "request"
            await conversation.ready()
            return self._spec(record.answer.text, record.answer.goodbye)
        unprompted = not (heard.text or record.resumes or conversation.offer)
        if self._announcer.has_pending or (
            unprompted and (safety.has_something_to_say or self._call.holds_agenda)
        ):
            return await self._announce(record)
        self._session.link.send("phase", turn=record.number, phase="thinking")
        await conversation.ready()
        if cut := record.resumes:
            record.kind, record.answer = cut.kind, cut.answer
            return self._spec(cut.unplayed, cut.goodbye)
        if heard.text:
            conversation.recorder.heard(heard.text)
        if conversation.at_limit and not heard.intent:
            record.kind = "rest"
            self._session.back_off_until = clock.ticks() + self._limits.back_off_s
            return self._spec(lines.TURN_LIMIT)
        # A turn that comes again after a lost link gets the same answer, and no second effect.
        if not conversation.last_answer or conversation.last_answer[0] != record.number:
            conversation.last_answer = record.number, spawn(self._by_code(record))
        if answer := await asyncio.shield(conversation.last_answer[1]):
            record.kind, record.answer = "request", answer
            runner = conversation.runner  # she may just have said what to call her
            runner.listener = replace(runner.listener, name=self._session.profile.spoken_name)
            self._session.screen.show(Display())
            return self._spec(answer.text, answer.goodbye)
        self._session.screen.show(conversation.display)  # a question that was open may have lapsed
        if heard.intent and heard.intent not in SKILLS:
            record.kind = heard.intent
            words = _obey(heard.intent, record, conversation)
            return self._spec(words, heard.intent == "goodbye")
        if self._call.holds_agenda:
            record.kind = "help"
            return self._spec(self._announcer.reassure())
        result = record.step_result = conversation.follow_plan(heard.text, touched)
        record.heard = replace(heard, text=result.heard)  # as the plan spells a choice
        return result.spec

    async def _announce(self, record: TurnRecord) -> ReplySpec:
        conversation, limits = self._conversation, self._limits
        record.kind = "help"
        if words := record.heard.text:
            conversation.recorder.heard(words)
        # A call, or a yes or no to a question about trouble, shows that somebody is there.
        decides = yes_no.is_go_ahead(words) or help_answers.only_refuses(words, self._names)
        if self._call.holds_agenda or decides:
            conversation.recorder.answered()
        conversation.save(record)
        left_s = record.committed + limits.first_sentence_s - time.monotonic()
        spec = await self._announcer.speak(conversation.step, min(limits.help_s, left_s))
        self._safety.follow()
        return spec

    async def _by_code(self, record: TurnRecord) -> SkillReply | None:
        """Return the reply of a reminder, the open question, the all-clear or a skill, if any."""
        conversation, heard = self._conversation, record.heard
        asked = Asked(heard, record.id, self._session.now(), self._session)
        if not heard.text:
            if (offer := conversation.offer) and not offer.entry.plan:
                return speak_reminder.say(offer, conversation.recorder, asked)
            return None
        if heard.intent in _ASIDES:
            return None
        question = self._slot.question
        self._slot.open(None)
        take = question.take if isinstance(question, Question) and heard.intent != "dose" else None
        if answer := take and await take(asked):
            return answer
        if answer := await all_clear.answer(self._safety, self._names, asked):
            return answer
        if self._call.holds_agenda and heard.intent in _ABOUT_HELP:
            return None
        if heard.intent in _NEED_A_RESIDENT and not asked.profile.resident_id:
            return SkillReply(day_lines.NO_RESIDENT)
        skill = SKILLS.get(heard.intent or "")
        return await skill(asked) if skill else None

    def _spec(self, text: str, goodbye: bool = False) -> ReplySpec:
        conversation = self._conversation
        return ReplySpec(conversation.step, text=text, goodbye=goodbye or conversation.at_limit)


def _obey(intent: Intent, record: TurnRecord, conversation: Conversation) -> str:
    """Carry out a command to the companion itself, such as "Louder", and return what to say."""
    session = conversation.session
    match intent:
        case "dose":
            return lines.DOSE
        case "name" | "cry" | "help":
            return lines.CALLED
        case "goodbye" if conversation.last_step and conversation.last_step.wait:
            return f"{lines.STOPPING} {lines.goodbye()}"
        case "goodbye":
            return lines.goodbye()
        case "again":
            return conversation.last_words() or lines.NOTHING_TO_REPEAT
        case "forget":
            conversation.forget(record.at)
            return lines.FORGOTTEN
        case "mute":
            # A unit that obeys ends the turn and says so itself. Only one that does not says this.
            if not conversation.call.holds_agenda:
                session.link.send("mute", turn=record.number)
            return lines.HOW_TO_MUTE
        case "volume" if (level := preferences.level(record.heard.text)) is not None:
            session.set_volume(level)
            return lines.volume(session.volume, level)
        case "volume" | "speed":
            return lines.WHICH_WAY[intent]
    done = conversation.adjusted == (record.id, intent)  # before the turn was taken back
    conversation.adjusted = record.id, intent
    answer = (lines.ADJUSTED if done or session.adjust(intent) else lines.AT_LIMIT)[intent]
    # Whoever asks for louder or slower has most likely missed the last reply.
    return f"{answer} {conversation.last_words()}" if intent in ("louder", "slower") else answer
