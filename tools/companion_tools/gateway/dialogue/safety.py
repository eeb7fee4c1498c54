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

from companion.notices import NOTICES
from companion_tools.care import call_status, calls, escalation
from companion_tools.care.call_status import CallStatus
from companion_tools.gateway import records
from companion_tools.gateway.dialogue.question import HelpQuestion, Slot
from companion_tools.gateway.dialogue.room import HelpScreen, Room
from companion_tools.gateway.dialogue.sentence import Sentence
from companion_tools.gateway.services import Services
from companion_tools.language.concern import known_share
from companion_tools.language.english import dangers, help_lines, replies
from companion_tools.language.understanding import Understanding
from companion_tools.plans.format import Display
from companion_tools.plans.guide import Cue
from companion_tools.store import clock, homes, units
from companion_tools.store.columns import utc_now
from companion_tools.store.homes import Home
from companion_tools.store.models import Call, Resident

Line = Literal["question", "news", "no_contact", "declined", "unresolved", "nothing"]

# The call's input for an answer to the question, or for what closed its conversation.
# All else raises the alert: yes, an unclear answer, silence, a lost link, a fault.
SETTLED_BY = {"no": "no", "dismiss": "no", "unrelated": "unclear", "muted": "unclear"}
_SAID_OF: dict[str, Line] = {"alert": "news", "no": "declined", "unclear": "unresolved"}
# A question that has not been put yet outlasts these, and the unit is woken to ask it.
GENTLE_ENDINGS = ("goodbye", "no_speech", "dismiss", "reopened", "uncalled")
ASKS_TO_HEAR_IT = ("again", "louder", "slower")
PLAUSIBLE = timedelta(days=365)  # as the age of a touch. A unit's clock may be unset
ON_THE_WIRE = {"sending": "sending", "no_contact": "unreached", "unreached": "unreached"}


@dataclass(frozen=True)
class Announcement:
    comfort: bool = False  # the words for talk of suicide, which come first
    line: Line | None = None


class Safety:
    def __init__(self, room: Room, slot: Slot, services: Services) -> None:
        self._room, self._slot, self._services = room, slot, services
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
    def owes(self) -> bool:
        return self._pending != Announcement()

    @property
    def news_has_changed(self) -> bool:
        return _gist(self._status()) != self._room.announced

    @property
    def has_something_to_say(self) -> bool:
        """News waits for the unit to rest, unlike what is pending."""
        status = self._status()
        news = status and status.word != "sending" and self.news_has_changed
        return self.connected and bool(self.owes or news)

    # What happens

    def check(self, heard: Understanding, key: str, companion: str = "") -> None:
        """Act on any sign of trouble. This never settles anything in her favour."""
        if heard.concern == "none" or (
            self.holding and replies.is_all_clear(heard.text, companion)
        ):
            return
        named, question = dangers.named(heard.text, companion), self._question
        if question and question.put and replies.only_refuses(heard.text, companion):
            return
        if dangers.OVERDOSE in named:
            self._room.last_said = ""  # which may have been to take them
            self._room.start = replace(self._room.start, doses_held=True)
            self._fire("overdose", key)
        # Staff are told anyway, so all that is left to ask is whether to tell the family, once.
        worth_asking = not heard.suicidal or bool(self._room.home.contacts)
        if heard.suicidal:
            self._pending = replace(self._pending, comfort=True)
            worth_asking &= self._fire("distress", key, named) == "distress"
        if heard.concern == "alert" or (self.holding and "alert" in self.alarms):
            self._settle("alert", key, named)
        elif question:
            question.dangers |= named
        elif worth_asking:
            self._ask(HelpQuestion(key, heard.intent == "cry", named, clock.ticks()))
        self.follow()

    def take_answer(self, question: HelpQuestion, heard: Understanding, companion: str) -> None:
        """Take an utterance or a touched choice. One that could not be made out is empty."""
        if heard.concern == "none" and heard.intent in ASKS_TO_HEAR_IT:
            return
        worrying = heard.concern != "none"
        reply = replies.read_reply(heard.text, companion, worrying, known_share(heard.text))
        if question.after_cry and replies.is_broadcast(heard.text):
            reply = "unrelated"
        if reply == "unrelated" and not question.repeated:
            question.repeated = True
            self._say("question")
        else:
            self._settle(SETTLED_BY.get(reply, "alert"), question.key)

    async def touch(self, key: str, at: int, just_now: bool) -> None:
        """Take a touch of Help, which a unit repeats until it is acknowledged.

        One that was made earlier is only news, and belongs to whoever had the unit at the time.
        """
        home, key, now = self._room.home, f"{self._room.home.unit_id}/{key}", utc_now()
        then = records.instant(at) if now - PLAUSIBLE < records.instant(at) <= now else None
        known = bool(self._call and any(event.key == key for event in self._call.events))
        with suppress(TimeoutError):
            if not known and await self._calls.look_up(lambda db: calls.is_recorded(db, key)):
                known = True
                await self._calls.catch_up()
        if not known:
            whose = home if just_now and not then else await self._home_at(then)
            self._calls.fire(whose, "alert", key, touched=True, happened_at=then or now)
        if just_now:
            if not (self.holding and "alert" in self.alarms):  # the unit missed its last call's end
                self._calls.fire(home, "alert", uuid.uuid4().hex, touched=True)
            self._slot.question = None
            self._say("news")

    def conversation_closed(self, reason: str) -> None:
        self._slot.open(None)
        if (question := self._question) and (question.put or reason not in GENTLE_ENDINGS):
            if reason in SETTLED_BY:
                self._settle(SETTLED_BY[reason], question.key)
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
        self._pending = Announcement(pending.comfort or saying.comfort, pending.line or saying.line)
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
            title = help_lines.question_title(self._whom) if question.put else ""
            self._room.show_help(HelpScreen("asking", news, title))
        elif status:
            self._room.show_help(HelpScreen(ON_THE_WIRE.get(status.word, "told"), news))
        else:
            self._room.show_help(None)
        if self.holding and not self._slot.question:
            self._room.show(Display())

    # What is said

    async def speak(self, step: str | None, wait_s: float) -> Cue:
        """Return all that is pending, or else the news, once it is known or after `wait_s`."""
        self._saying, outbox = Announcement(), self._services.outbox
        self._slot.open(None)  # or a yes to the news would answer another question
        if await outbox.until(self._is_known, wait_s):
            await outbox.until(self._all_known, self._limits.stragglers_s)
        self._saying, self._pending = self._pending, Announcement()
        comfort, line = self._saying.comfort, self._saying.line
        sentences = [self._comfort()] if comfort else []
        if line or not comfort:
            sentences.append(self._words(line, comfort))
        self._note_announced()
        self.follow()
        return Cue(step, text=" ".join(sentences), goodbye=line in ("unresolved", "nothing"))

    def reassure(self) -> str:
        """Return what takes the place of small talk."""
        self._note_announced()
        return self._words("news") + f" {help_lines.IF_ALL_RIGHT}" * ("alert" in self.alarms)

    async def withdraw(self, key: str) -> str:
        """Take back her alert, and return what is true of who has been told so."""
        call = self._call
        event = self._calls.fire(self._room.home, "all_right", f"{key}/all_right")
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
        return self._calls.of(self._room.home)

    @property
    def _question(self) -> HelpQuestion | None:
        question = self._slot.question
        return question if isinstance(question, HelpQuestion) else None

    @property
    def _whom(self) -> tuple[str, ...]:
        names = dict.fromkeys(contact.name for contact in self._room.home.contacts)
        return tuple(names) or (help_lines.STAFF,)

    def _status(self) -> CallStatus | None:
        call = self._call
        return call_status.of_call(call) if call and call_status.is_news(call, utc_now()) else None

    def _fire(self, input: str, key: str, named: frozenset[str] = frozenset()) -> str:
        """Give the call an input, and return its row. A turn that comes again repeats nothing."""
        key = "/".join([key, input, *sorted(named)])
        event = self._calls.fire(self._room.home, input, key, dangers=sorted(named))
        return event.row if event else ""

    def _say(self, line: Line) -> None:
        self._pending = replace(self._pending, line=line)

    def _ask(self, question: HelpQuestion) -> None:
        if not self._room.home.help_control:
            self._fire("unclear", question.key, question.dangers)
            self._say("no_contact")
            return
        self._fire("worry", question.key, question.dangers)
        self._slot.question = question
        self._say("question")
        if not self.connected:
            self._lapse()

    def _settle(self, input: str, key: str, named: frozenset[str] = frozenset()) -> None:
        named |= self._question.dangers if self._question else frozenset()
        self._slot.question = None
        self._fire(input, key, named)
        self._say(_SAID_OF[input])

    def _lapse(self) -> None:
        """Raise the alert for a question that has had no answer, unless she has been erased."""

        home = self._room.home

        def whose(db: Session) -> tuple[bool, bool]:
            erased = bool(home.resident_id) and db.get(Resident, home.resident_id) is None
            return erased, units.get(db, home.unit_id).resident_id == home.resident_id

        async def raise_alert(question: HelpQuestion) -> None:
            erased, still_hers = False, True
            with suppress(TimeoutError):
                erased, still_hers = await self._calls.look_up(whose)
            self.connected &= still_hers
            if not erased:
                self._fire("alert", question.key, question.dangers)

        if question := self._question:
            self._slot.question, self._pending = None, replace(self._pending, line=None)
            self._services.errands.spawn(raise_alert(question))

    async def _home_at(self, then: datetime | None) -> Home:
        """Return whose the unit was at a touch. If that is not known, only staff are told."""
        home, earliest = self._room.home, then or utc_now() - escalation.DAY
        if not home.assigned_at or earliest > home.assigned_at:
            return home
        with suppress(TimeoutError):
            former = await self._calls.look_up(
                lambda db: homes.of_resident(db, units.resident_at(db, home.unit_id, earliest))
            )
            if then:
                return former._replace(unit_id=home.unit_id)
            if not former.resident_id:
                return home
        return Home(home.unit_id, staff=home.staff)

    def _is_known(self) -> bool:
        call = self._call
        alarms = escalation.alarms(call).values() if call else ()
        return all(call and call_status.of_alarm(call, a).word != "sending" for a in alarms)

    def _all_known(self) -> bool:
        return not (self._call and any(message.sending for message in self._call.messages))

    def _comfort(self) -> str:
        call = self._call
        distress = escalation.alarms(call).get("distress") if call else None
        word = call_status.of_alarm(call, distress).word if call and distress else ""
        return help_lines.comfort(word, self._services.help_settings.helpline)

    def _of_overdose(self) -> str:
        """Return how telling staff of a possible overdose stands, if that has just begun."""
        call, since = self._call, utc_now() - escalation.SAME_TROUBLE
        found = [e for e in call.events if e.row == "overdose" and e.at > since] if call else []
        return call_status.of_alarm(call, found[-1]).word if call and found else ""

    def _words(self, line: Line | None, comforted: bool = False) -> str:
        match line:
            case "question" if self._question:
                self._question.put = True
                if self._question.repeated:
                    return help_lines.question_again(self._whom)
                question = help_lines.question(self._whom)
                return question if comforted else f"{help_lines.SERIOUS} {question}"
            case "no_contact":
                return f"{help_lines.SERIOUS} {help_lines.standing('no_contact')}"
            case "declined" if "alert" not in self.alarms:
                return help_lines.declined(self._whom, self._of_overdose())
            case "nothing":
                return help_lines.NOTHING_MORE
            case "unresolved":
                return help_lines.UNRESOLVED
        if status := self._call and call_status.of_call(self._call):
            return help_lines.standing(status.word, _names(status), status.dropped_out)
        return help_lines.OVER

    def _note_announced(self) -> None:
        self._room.announced = _gist(self._status())


def _names(status: CallStatus) -> tuple[str, ...]:
    private = status.row == "distress" and status.word == "told"
    return (help_lines.STAFF,) if private else status.names


def _gist(status: CallStatus | None) -> tuple[str, ...]:
    """Return what is worth speaking up for when it changes. One more who was told is not."""
    if status is None:
        return ()
    word = "unreached" if status.word == "sending" else status.word
    return status.alarm, word, *status.dropped_out, *(status.names if word == "coming" else ())
