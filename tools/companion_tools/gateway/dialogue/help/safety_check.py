"""Acting on a sign of trouble, such as a fall: alert at once, or ask "Shall I tell Sue?".

What is heard reaches the call at once, whatever becomes of its turn. `care.help.escalation`
decides who is told, and the `Announcer` tells the resident at the next chance.
"""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy.orm import Session

from companion_tools.care.help import escalation
from companion_tools.gateway.dialogue.help.announcer import Announcer
from companion_tools.gateway.dialogue.help.resident_call import ResidentCall
from companion_tools.gateway.dialogue.question import HelpQuestion, QuestionSlot
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.language.concern import NEEDS, Trouble, known_share
from companion_tools.language.en import contact_messages, dangers, help_answers, suicide
from companion_tools.language.understanding import Understanding
from companion_tools.store import clock, units
from companion_tools.store.models import Resident

# For each kind of trouble, the row of the call's table that opens its question
_ROWS = {"emergency": "asking", "suicide": "asking_directly", **dict.fromkeys(NEEDS, "offering")}
# The call's input for an answer, or for what closed the conversation. All else is taken for a
# yes: an unclear answer, silence, a lost link, a fault.
_SETTLED_BY = {
    "asking": {"no": "no", "dismiss": "no", "unrelated": "unclear", "muted": "unclear"},
    "asking_directly": {"no": "no", "dismiss": "unclear", "muted": "unclear"},
    "offering": {"no": "no", "dismiss": "no"},
}
MAX_REPEATS = 2
# A question that has not been put yet outlasts these, and the unit is woken to ask it.
GENTLE_ENDINGS = ("goodbye", "no_speech", "dismiss", "reopened", "uncalled")
ASKS_TO_HEAR_IT = ("again", "louder", "slower", "volume")


class SafetyCheck:
    def __init__(self, session: UnitSession) -> None:
        self.session, self._services = session, session.services
        self.slot, self.call = QuestionSlot(), ResidentCall(session)
        self.announcer = Announcer(self.call, session, self.slot)
        self.connected = True  # without a link, or in another home, she cannot be asked
        self._noted: set[str] = set()  # the past dangers of this conversation that staff know of

    @property
    def undecided(self) -> bool:
        """Whether a question about trouble is open, at this unit or at another of hers."""
        return bool(self._question or (self.call.current and self.call.current.asked_by))

    @property
    def has_something_to_say(self) -> bool:
        return self.connected and (self.announcer.has_pending or self.announcer.has_news)

    def hear(self, heard: Understanding, key: str, companion: str) -> None:
        """Check an utterance or a touched choice, and take it as the answer if one is awaited."""
        question = self._question
        if not (question and heard.trouble in NEEDS):
            self.check(heard, key, companion)
        if not question:
            return
        if question.put and self._question is question:
            self._take_answer(question, heard, companion)
        if heard.trouble in (None, "emergency", question.trouble):
            return
        # "No, it is only that my boiler has broken": lesser trouble is not lost in an answer.
        if not (self._question or _is_refusal(question, heard, companion)):
            self.check(heard, key, companion)
        elif heard.trouble in NEEDS:
            self.call.fire("tell_staff", key, frozenset([heard.trouble]))

    def check(self, heard: Understanding, key: str, companion: str = "") -> None:
        """Act on any sign of trouble. This never calls anything off."""
        if heard.past_trouble:
            self._note(dangers.named(heard.text, companion), key)
        if heard.concern == "none" or (
            self.call.holds_agenda and help_answers.is_all_clear(heard.text, companion)
        ):
            return
        trouble: Trouble = heard.trouble or "emergency"
        question = self._question
        if question and question.put and _is_refusal(question, heard, companion):
            return
        named = frozenset([trouble]) if trouble in NEEDS else dangers.named(heard.text, companion)
        if dangers.OVERDOSE in named:
            self.session.last_said = ""  # which may have been to take them
            self.session.recalled = replace(self.session.recalled, doses_held=True)
            self.call.fire("overdose", key)
        suicidal = heard.suicidal or (trouble == "suicide" and "distress" in self.call.alarms)
        outranked = question and (suicidal or _urgency(trouble) > _urgency(question.trouble))
        if question and outranked and question.trouble != "emergency":
            self._settle(question)  # as unanswered
        asked = HelpQuestion(key, trouble, heard.quote, heard.intent == "cry", named, clock.ticks())
        if suicidal:
            self._distress(asked)
        if heard.concern == "alert" or (self.call.is_alert and trouble == "emergency"):
            self._alert(asked)
        elif self._question:
            self._question.dangers |= named
        elif not suicidal:
            self._ask(asked)
        self.follow()

    def help_touched(self) -> None:
        """Close any open question, since a touch of Help outranks it."""
        if self._question and self._question.trouble != "emergency":
            self._settle(self._question)  # as unanswered
        self.slot.question = None
        self.announcer.say("news")

    def conversation_opened(self) -> None:
        """Begin the notes afresh. The last conversation's words may have come after it closed."""
        self._noted.clear()

    def conversation_closed(self, reason: str) -> None:
        self.slot.open(None)
        self.session.speak_up(False)
        if (question := self._question) and (question.put or reason not in GENTLE_ENDINGS):
            if reason in _SETTLED_BY[_ROWS[question.trouble]]:
                self._settle(question, reason)
                self.announcer.clear()  # she has asked for quiet
            else:
                self._lapse()
        self.follow()

    def woken(self) -> None:
        """Queue an apology if the unit was woken for news that no longer holds."""
        if not (self.has_something_to_say or self.call.holds_agenda):
            self.announcer.say("nothing")

    def lose_link(self) -> None:
        """Treat the open question as unanswered, and any that words still in the ASR may raise."""
        self.connected = False
        self._lapse()

    def not_heard(self, tts_failed: bool) -> None:
        """Keep an announcement pending, after a turn that played none of it.

        If the TTS failed, the unit's stored notice has said how the call stands.
        """
        if self._question:
            self._question.put = False
        elif tts_failed and self.call.news:
            return
        self.announcer.put_back()
        self.follow()

    def follow(self) -> None:
        """Let a question that is too old lapse, and bring the screen up to date."""
        question = self._question
        if question and clock.ticks() - question.opened_at > self._services.limits.question_s:
            self._lapse()
        self.announcer.show()

    @property
    def _question(self) -> HelpQuestion | None:
        return self.slot.about_help

    def _note(self, named: frozenset[str], key: str) -> None:
        """Tell staff of past trouble: once in a conversation, and again for each new danger."""
        if not self._noted or named - self._noted:
            self._noted |= {*named, dangers.OTHER}
            self.call.fire("answer", key, detail=contact_messages.PAST_TROUBLE)

    def _ask(self, question: HelpQuestion) -> None:
        if question.trouble == "suicide" or self.call.would_tell(question.trouble):
            opening = escalation.TRANSITIONS[_ROWS[question.trouble]].input
            self.call.fire(opening, question.key, question.dangers)
            self.slot.question = question
            self.announcer.say("question")
            if not self.connected:
                self._lapse()
        else:
            input = "tell_staff" if question.trouble in NEEDS else "unclear"
            self.call.fire(input, question.key, question.dangers)
            self.announcer.say("no_contact", question)

    def _take_answer(self, question: HelpQuestion, heard: Understanding, companion: str) -> None:
        """Settle the question by her answer, or put it again. Unclear speech has no text."""
        worrying = heard.concern != "none" and heard.trouble not in NEEDS
        asks_to_hear = heard.intent in ASKS_TO_HEAR_IT and not worrying
        if asks_to_hear or help_answers.is_puzzled(heard.text, companion):
            if heard.intent == "louder" or heard.intent == "slower":
                self.session.adjust(heard.intent)
            self.session.speak_up(True)
            reply, may_repeat = "unclear", question.repeats < MAX_REPEATS
        elif heard.intent == "mute":
            reply, may_repeat = "muted", False
        elif question.trouble == "suicide":
            reply, may_repeat = "no" if _is_refusal(question, heard, companion) else "yes", False
        else:
            reply = help_answers.read_reply(
                heard.text, companion, worrying, known_share(heard.text)
            )
            if question.after_cry and help_answers.is_broadcast(heard.text):
                reply = "unrelated"
            may_repeat = reply == "unrelated" and not question.repeats
        if may_repeat:
            question.repeats += 1
            self.announcer.say("question")
        else:
            self._settle(question, reply)

    def _settle(self, question: HelpQuestion, answer: str = "") -> None:
        """Close the question, and give the call the input that this answer stands for."""
        row, self.slot.question = _ROWS[question.trouble], None
        match input := _SETTLED_BY[row].get(answer, escalation.UNLESS_REFUSED[row]):
            case "distress":
                self.announcer.say(None)
                self._distress(question)
                return
            case "no":
                is_denial = question.trouble == "suicide"
                self.announcer.say("denied" if is_denial else "declined", question)
            case "unclear":
                self.announcer.say("unresolved")
            case _:
                self.announcer.say("news" if input == "alert" else "need")
        self.call.fire(input, question.key, question.dangers)

    def _alert(self, asked: HelpQuestion) -> None:
        earlier = self._question.dangers if self._question else frozenset()
        self._settle(replace(asked, trouble="emergency", dangers=asked.dangers | earlier))

    def _distress(self, asked: HelpQuestion) -> None:
        """Tell staff of talk of suicide, and ask once whether to tell her family too."""
        self.announcer.comfort()
        event = self.call.fire("distress", asked.key, asked.dangers)
        is_new = event and event.row == "distress"
        if is_new and self.session.profile.contacts and not (self._question or self.call.is_alert):
            now = clock.ticks()
            self._ask(replace(asked, trouble="emergency", opened_at=now, put=False, repeats=0))

    def _lapse(self) -> None:
        """Close the question as unanswered and tell the call, unless she has been erased."""
        profile = self.session.profile

        def whose(db: Session) -> tuple[bool, bool]:
            erased = bool(profile.resident_id) and db.get(Resident, profile.resident_id) is None
            return erased, units.get(db, profile.unit_id).resident_id == profile.resident_id

        async def pass_on(question: HelpQuestion) -> None:
            erased, still_hers = False, True
            with suppress(TimeoutError):
                erased, still_hers = await self._services.calls.look_up(whose)
            self.connected &= still_hers
            if not erased:
                input = escalation.UNLESS_REFUSED[_ROWS[question.trouble]]
                self.call.fire(input, question.key, question.dangers)

        if question := self._question:
            self.slot.question = None
            self.announcer.say(None)
            self._services.background.spawn(pass_on(question))


def _urgency(trouble: Trouble) -> int:
    return {"emergency": 2, "suicide": 1}.get(trouble, 0)


def _is_refusal(question: HelpQuestion, heard: Understanding, companion: str) -> bool:
    refuses = suicide.is_plain_no if question.trouble == "suicide" else help_answers.only_refuses
    return refuses(heard.text, companion)
