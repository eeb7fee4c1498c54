"""The resident's side of a call: the safety check, "Shall I tell Sue?", and the news.

What is heard has its effect at once, whatever becomes of its turn. What there is to say of it is
then pending, and is said at the next chance.
"""

import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Literal

from sqlalchemy.orm import Session

from companion.english import NOTICES
from companion_tools.care.help import call_status, calls, escalation
from companion_tools.care.help.call_status import CallStatus
from companion_tools.gateway import records
from companion_tools.gateway.dialogue.question import HelpQuestion, QuestionSlot
from companion_tools.gateway.dialogue.reply.sentence import Sentence
from companion_tools.gateway.dialogue.session import HelpScreen, UnitSession
from companion_tools.gateway.services import Services
from companion_tools.language.concern import NEEDS, Trouble, known_share
from companion_tools.language.en import dangers, help_answers, help_lines, suicide
from companion_tools.language.understanding import Understanding
from companion_tools.plans.format import Display
from companion_tools.plans.replies import ReplySpec
from companion_tools.store import clock, profiles, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, Resident
from companion_tools.store.profiles import ResidentProfile

Line = Literal[
    "question", "news", "no_contact", "declined", "denied", "need", "unresolved", "nothing"
]

# For each kind of trouble, the row of the call's table that opens its question
_ROWS = {"emergency": "asking", "suicide": "asking_directly", **dict.fromkeys(NEEDS, "offering")}
# The call's input for an answer, or for what closed the conversation. All else is taken for a
# yes: an unclear answer, silence, a lost link, a fault.
_SETTLED_BY = {
    "asking": {"no": "no", "dismiss": "no", "unrelated": "unclear", "muted": "unclear"},
    "asking_directly": {"no": "no", "dismiss": "unclear", "muted": "unclear"},
    "offering": {"no": "no", "dismiss": "no"},
}
MOST_REPEATS = 2
# A question that has not been put yet outlasts these, and the unit is woken to ask it.
GENTLE_ENDINGS = ("goodbye", "no_speech", "dismiss", "reopened", "uncalled")
ASKS_TO_HEAR_IT = ("again", "louder", "slower", "volume")
PLAUSIBLE = timedelta(days=365)  # as the age of a touch. A unit's clock may be unset
ON_THE_WIRE = {"sending": "sending", "no_contact": "unreached", "unreached": "unreached"}


@dataclass(frozen=True)
class Announcement:
    comfort: bool = False  # the words for talk of suicide, which come first
    line: Line | None = None
    about: HelpQuestion | None = None  # the question that `line` settles


class SafetyCheck:
    def __init__(self, session: UnitSession, slot: QuestionSlot, services: Services) -> None:
        self._session, self._slot, self._services = session, slot, services
        self._calls, self._limits = services.calls, services.limits
        self._pending = self._saying = Announcement()
        self.connected = True  # to her: without a link, or in another home, nobody can be asked

    @property
    def holding(self) -> bool:
        """Return whether the agenda, plans and small talk must wait."""
        return bool(self._call and escalation.holds_agenda(self._call, utc_now()))

    @property
    def undecided(self) -> bool:
        """Return whether the question is open, at this unit or at another of hers."""
        return bool(self._question or (self._call and self._call.asked_by))

    @property
    def alarms(self) -> set[str]:
        return set(escalation.alarms(self._call)) if self._call else set()

    @property
    def has_pending(self) -> bool:
        return self._pending != Announcement()

    @property
    def news_has_changed(self) -> bool:
        return _gist(self._status()) != self._session.announced

    @property
    def has_something_to_say(self) -> bool:
        """News waits for the unit to rest, unlike what is pending."""
        status = self._status()
        news = status and status.word != "sending" and self.news_has_changed
        return self.connected and bool(self.has_pending or news)

    # What happens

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
            self._fire("tell_staff", key, frozenset([heard.trouble]))

    def check(self, heard: Understanding, key: str, companion: str = "") -> None:
        """Act on any sign of trouble. This never settles anything in her favour."""
        if heard.concern == "none" or (
            self.holding and help_answers.is_all_clear(heard.text, companion)
        ):
            return
        trouble: Trouble = heard.trouble or "emergency"
        question = self._question
        if question and question.put and _is_refusal(question, heard, companion):
            return
        named = frozenset([trouble]) if trouble in NEEDS else dangers.named(heard.text, companion)
        if dangers.OVERDOSE in named:
            self._session.last_said = ""  # which may have been to take them
            self._session.recalled = replace(self._session.recalled, doses_held=True)
            self._fire("overdose", key)
        suicidal = heard.suicidal or (trouble == "suicide" and "distress" in self.alarms)
        outranked = question and (suicidal or _urgency(trouble) > _urgency(question.trouble))
        if question and outranked and question.trouble != "emergency":
            self._settle(question)  # as unanswered
        asked = HelpQuestion(key, trouble, heard.quote, heard.intent == "cry", named, clock.ticks())
        if suicidal:
            self._distress(asked)
        if heard.concern == "alert" or (self._is_calling and trouble == "emergency"):
            self._alert(asked)
        elif self._question:
            self._question.dangers |= named
        elif not suicidal:
            self._ask(asked)
        self.follow()

    async def touch(self, key: str, at: int, just_now: bool) -> None:
        """Take a touch of Help, which a unit repeats until it is acknowledged.

        One that was made earlier is only news, and belongs to whoever had the unit at the time.
        """
        profile, key, now = (
            self._session.profile,
            f"{self._session.profile.unit_id}/{key}",
            utc_now(),
        )
        then = records.instant(at) if now - PLAUSIBLE < records.instant(at) <= now else None
        known = bool(self._call and any(event.key == key for event in self._call.events))
        with suppress(TimeoutError):
            if not known and await self._calls.look_up(lambda db: calls.is_recorded(db, key)):
                known = True
                await self._calls.catch_up()
        if not known:
            whose = profile if just_now and not then else await self._profile_at(then)
            self._calls.fire(whose, "alert", key, touched=True, happened_at=then or now)
        if just_now:
            if not self._is_calling:  # the unit missed its last call's end
                self._calls.fire(profile, "alert", uuid.uuid4().hex, touched=True)
            if self._question and self._question.trouble != "emergency":
                self._settle(self._question)  # as unanswered
            self._slot.question = None
            self._say("news")

    def conversation_closed(self, reason: str) -> None:
        self._slot.open(None)
        self._session.speak_up(False)
        if (question := self._question) and (question.put or reason not in GENTLE_ENDINGS):
            if reason in _SETTLED_BY[_ROWS[question.trouble]]:
                self._settle(question, reason)
                self._pending = Announcement()  # she has asked for quiet
            else:
                self._lapse()
        self.follow()

    def woken(self) -> None:
        """The unit has woken as it was asked to, perhaps for something that is over."""
        if not (self.has_something_to_say or self.holding):
            self._say("nothing")

    def lose_link(self) -> None:
        """Words may still be on their way through the ASR, and nobody can be asked about them."""
        self.connected = False
        self._lapse()

    def not_heard(self) -> None:
        """The turn ended before any of its words were played."""
        pending, saying = self._pending, self._saying
        latest = pending if pending.line else saying
        self._pending = replace(latest, comfort=pending.comfort or saying.comfort)
        if self._question:
            self._question.put = False
        self.follow()

    def follow(self) -> None:
        """Keep the screen true."""
        if self._question and clock.ticks() - self._question.opened_at > self._limits.question_s:
            self._lapse()
        status, question = self._status(), self._question
        news = help_lines.news(status.word, _names(status)) if status else ""
        if question:
            title = help_lines.question_title(question.trouble, self._whom(question))
            self._session.show_help(HelpScreen("asking", news, title * question.put))
        elif status:
            self._session.show_help(HelpScreen(ON_THE_WIRE.get(status.word, "told"), news))
        else:
            self._session.show_help(None)
        if self.holding and not self._slot.question:
            self._session.show(Display())

    # What is said

    async def speak(self, step: str | None, wait_s: float) -> ReplySpec:
        """Return all that is pending, or else the news, once it is known or after `wait_s`."""
        self._saying, outbox = Announcement(), self._services.outbox
        self._slot.open(None)  # or a yes to the news would answer another question
        if await outbox.until(self._is_known, wait_s):
            await outbox.until(self._all_known, self._limits.stragglers_s)
        self._saying, self._pending = self._pending, Announcement()
        comfort, line = self._saying.comfort, self._saying.line
        sentences = [self._comfort()] if comfort else []
        if line == "question" and self._is_calling and self.news_has_changed:
            sentences.append(self._words("news"))
        if line or not comfort:
            sentences.append(self._words(line, comfort))
        self._note_announced()
        self.follow()
        return ReplySpec(step, text=" ".join(sentences), goodbye=line in ("unresolved", "nothing"))

    def reassure(self) -> str:
        """Return what takes the place of small talk."""
        self._note_announced()
        return self._words("news") + f" {help_lines.IF_ALL_RIGHT}" * ("alert" in self.alarms)

    async def withdraw(self, key: str) -> str:
        """Take back her alert, and return what is true of who has been told so."""
        call = self._call
        event = self._calls.fire(self._session.profile, "all_right", f"{key}/all_right")
        told: tuple[str, ...] = ()
        not_yet: list[str] = []
        if call and event:
            sent = escalation.messages(call, event)
            await self._services.outbox.until(
                lambda: not any(message.sending for message in sent), self._limits.message_s
            )
            told = call_status.names(message for message in sent if message.taken)
            not_yet = [name for name in call_status.names(sent) if name not in told]
        self._note_announced()
        self.follow()
        still = f" {self._words('news')}" if self._status() else ""
        return help_lines.all_clear(told, not_yet) + still

    def stored_words(self) -> Sentence | None:
        """For when the TTS fails. A released unit's own notice would say that nobody was told."""
        if self._question or not (status := self._status()):
            return None
        state = ON_THE_WIRE.get(status.word, "told")
        name = {"told": "help_told", "sending": "help_unsure", "unreached": "help_offline"}[state]
        return Sentence(NOTICES[name], (files("companion") / f"clips/{name}.ulaw").read_bytes())

    @property
    def _call(self) -> Call | None:
        return self._calls.of(self._session.profile)

    @property
    def _question(self) -> HelpQuestion | None:
        question = self._slot.question
        return question if isinstance(question, HelpQuestion) else None

    @property
    def _is_calling(self) -> bool:
        return self.holding and "alert" in self.alarms

    def _whom(self, question: HelpQuestion) -> list[str]:
        """Return who would be told after a yes, and has not been already."""
        profile = self._session.profile
        family = dict.fromkeys(c.name for c in profile.contacts if question.trouble == "emergency")
        staff = profile.staff and not (family and "distress" in self.alarms)
        return [*family, help_lines.STAFF] if staff else list(family)

    def _status(self) -> CallStatus | None:
        call = self._call
        return call_status.of_call(call) if call and call_status.is_news(call, utc_now()) else None

    def _fire(self, input: str, key: str, named: frozenset[str] = frozenset()) -> str:
        """Give the call an input, and return its row. A turn that comes again repeats nothing."""
        key = "/".join([key, input, *sorted(named)])
        event = self._calls.fire(self._session.profile, input, key, dangers=sorted(named))
        return event.row if event else ""

    def _say(self, line: Line | None, about: HelpQuestion | None = None) -> None:
        self._pending = replace(self._pending, line=line, about=about)

    def _ask(self, question: HelpQuestion) -> None:
        if question.trouble == "suicide" or self._whom(question):
            opening = escalation.TRANSITIONS[_ROWS[question.trouble]].input
            self._fire(opening, question.key, question.dangers)
            self._slot.question = question
            self._say("question")
            if not self.connected:
                self._lapse()
        else:
            input = "tell_staff" if question.trouble in NEEDS else "unclear"
            self._fire(input, question.key, question.dangers)
            self._say("no_contact", question)

    def _take_answer(self, question: HelpQuestion, heard: Understanding, companion: str) -> None:
        """An utterance that could not be made out is empty."""
        worrying = heard.concern != "none" and heard.trouble not in NEEDS
        asks_to_hear = heard.intent in ASKS_TO_HEAR_IT and not worrying
        if asks_to_hear or help_answers.is_puzzled(heard.text, companion):
            if heard.intent == "louder" or heard.intent == "slower":
                self._session.adjust(heard.intent)
            self._session.speak_up(True)
            reply, may_repeat = "unclear", question.repeats < MOST_REPEATS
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
            self._say("question")
        else:
            self._settle(question, reply)

    def _settle(self, question: HelpQuestion, answer: str = "") -> None:
        row, self._slot.question = _ROWS[question.trouble], None
        match input := _SETTLED_BY[row].get(answer, escalation.UNLESS_REFUSED[row]):
            case "distress":
                self._say(None)
                self._distress(question)
                return
            case "no":
                self._say("denied" if question.trouble == "suicide" else "declined", question)
            case "unclear":
                self._say("unresolved")
            case _:
                self._say("news" if input == "alert" else "need")
        self._fire(input, question.key, question.dangers)

    def _alert(self, asked: HelpQuestion) -> None:
        earlier = self._question.dangers if self._question else frozenset()
        self._settle(replace(asked, trouble="emergency", dangers=asked.dangers | earlier))

    def _distress(self, asked: HelpQuestion) -> None:
        """Tell staff. All that is then left to ask is whether to tell her family, once."""
        self._pending = replace(self._pending, comfort=True)
        is_new = self._fire("distress", asked.key, asked.dangers) == "distress"
        if is_new and self._session.profile.contacts and not (self._question or self._is_calling):
            now = clock.ticks()
            self._ask(replace(asked, trouble="emergency", opened_at=now, put=False, repeats=0))

    def _lapse(self) -> None:
        """Pass on a question that has had no answer, unless she has been erased."""
        profile = self._session.profile

        def whose(db: Session) -> tuple[bool, bool]:
            erased = bool(profile.resident_id) and db.get(Resident, profile.resident_id) is None
            return erased, units.get(db, profile.unit_id).resident_id == profile.resident_id

        async def pass_on(question: HelpQuestion) -> None:
            erased, still_hers = False, True
            with suppress(TimeoutError):
                erased, still_hers = await self._calls.look_up(whose)
            self.connected &= still_hers
            if not erased:
                input = escalation.UNLESS_REFUSED[_ROWS[question.trouble]]
                self._fire(input, question.key, question.dangers)

        if question := self._question:
            self._slot.question, self._pending = None, replace(self._pending, line=None)
            self._services.background.spawn(pass_on(question))

    async def _profile_at(self, then: datetime | None) -> ResidentProfile:
        """Return whose the unit was at a touch. If that is not known, only staff are told."""
        profile, earliest = self._session.profile, then or utc_now() - escalation.DAY
        if not profile.assigned_at or earliest > profile.assigned_at:
            return profile
        with suppress(TimeoutError):
            former = await self._calls.look_up(
                lambda db: profiles.of_resident(
                    db, units.resident_at(db, profile.unit_id, earliest)
                )
            )
            if then:
                return former._replace(unit_id=profile.unit_id)
            if not former.resident_id:
                return profile
        return ResidentProfile(profile.unit_id, staff=profile.staff)

    def _is_known(self) -> bool:
        call = self._call
        alarms = escalation.alarms(call).values() if call else ()
        words = [call_status.of_alarm(call, alarm).word for alarm in alarms if call]
        return "sending" not in (*words, self._of_note("wants_staff"))

    def _all_known(self) -> bool:
        return not (self._call and any(message.sending for message in self._call.messages))

    def _comfort(self) -> str:
        call = self._call
        distress = escalation.alarms(call).get("distress") if call else None
        word = call_status.of_alarm(call, distress).word if call and distress else ""
        return help_lines.comfort(word, self._services.help_settings.helpline)

    def _of_note(self, row: str) -> str:
        """Return how telling staff of that row stands, if it has just been taken."""
        call, since = self._call, utc_now() - escalation.SAME_TROUBLE
        found = [e for e in call.events if e.row == row and e.at > since] if call else []
        return call_status.of_alarm(call, found[-1]).word if call and found else ""

    def _put(self, question: HelpQuestion, comforted: bool) -> str:
        question.put, trouble, whom = True, question.trouble, self._whom(question)
        if question.repeats:
            return help_lines.question_again(trouble, question.quote, whom)
        reason = "" if comforted else f"{help_lines.response(trouble, question.quote, whom)} "
        return reason + help_lines.question(trouble, whom)

    def _words(self, line: Line | None, comforted: bool = False) -> str:
        about = self._saying.about
        match line:
            case "question" if self._question:
                return self._put(self._question, comforted)
            case "no_contact" if about:
                truth = help_lines.need_passed_on if about.trouble in NEEDS else help_lines.standing
                return f"{help_lines.response(about.trouble, about.quote, ())} {truth(line)}"
            case "declined" if about and "alert" not in self.alarms:
                return help_lines.declined(self._whom(about), self._of_note("overdose"))
            case "denied":
                return help_lines.NOT_SUICIDAL
            case "need" if word := self._of_note("wants_staff"):
                return help_lines.need_passed_on(word)
            case "nothing":
                return help_lines.NOTHING_MORE
            case "unresolved":
                return help_lines.UNRESOLVED
        if status := self._call and call_status.of_call(self._call):
            return help_lines.standing(status.word, _names(status), status.dropped_out)
        return help_lines.OVER

    def _note_announced(self) -> None:
        self._session.announced = _gist(self._status())


def _urgency(trouble: Trouble) -> int:
    return {"emergency": 2, "suicide": 1}.get(trouble, 0)


def _is_refusal(question: HelpQuestion, heard: Understanding, companion: str) -> bool:
    refuses = suicide.is_plain_no if question.trouble == "suicide" else help_answers.only_refuses
    return refuses(heard.text, companion)


def _names(status: CallStatus) -> tuple[str, ...]:
    private = status.row == "distress" and status.word == "told"
    return (help_lines.STAFF,) if private else status.names


def _gist(status: CallStatus | None) -> tuple[str, ...]:
    """Return what is worth speaking up for when it changes. One more who was told is not."""
    if status is None:
        return ()
    word = "unreached" if status.word == "sending" else status.word
    return status.alarm, word, *status.dropped_out, *(status.names if word == "coming" else ())
