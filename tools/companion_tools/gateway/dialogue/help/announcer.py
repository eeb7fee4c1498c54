"""Telling a resident, by voice and on the screen, what has been done about her trouble."""

from dataclasses import dataclass, replace
from typing import Literal

from companion_tools.care.help import call_status
from companion_tools.care.help.call_status import CallStatus
from companion_tools.gateway.dialogue.help import how_are_you
from companion_tools.gateway.dialogue.help.resident_call import ResidentCall
from companion_tools.gateway.dialogue.question import HelpQuestion, QuestionSlot
from companion_tools.gateway.dialogue.screen import HelpScreen
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.language.concern import NEEDS
from companion_tools.language.en import help_lines
from companion_tools.plans.replies import ReplySpec
from companion_tools.plans.steps import Display
from companion_tools.store import clock

Topic = Literal[
    "question", "news", "no_contact", "declined", "denied", "need", "unresolved", "nothing"
]
# The protocol's name for a call's status. Any other status is "told".
_ON_THE_WIRE = {"sending": "sending", "no_contact": "unreached", "unreached": "unreached"}


@dataclass(frozen=True)
class Announcement:
    comfort: bool = False  # the words for talk of suicide, which come first
    topic: Topic | None = None
    about: HelpQuestion | None = None  # the question that has just been settled


class Announcer:
    """Keeps what is yet to be said about help, until a turn has played it."""

    def __init__(self, call: ResidentCall, session: UnitSession, slot: QuestionSlot) -> None:
        self._call, self._session, self._slot = call, session, slot
        self._services = session.services
        self._pending = self._saying = Announcement()
        self._spoke_at = clock.ticks()

    @property
    def has_pending(self) -> bool:
        return self._pending != Announcement()

    @property
    def news_has_changed(self) -> bool:
        return _gist(self._call.news) != self._session.announced

    @property
    def has_news(self) -> bool:
        """Whether to wake an idle unit: the call has changed, or it is time to ask how she is."""
        news = self._call.news
        return bool(news and news.word != "sending" and self.news_has_changed) or self._may_ask

    @property
    def _may_ask(self) -> bool:
        """Whether she is waiting for help, and has heard nothing of it for a while."""
        if clock.ticks() - self._spoke_at < self._services.limits.how_are_you_s:
            return False
        return bool(self._call.alarms and self._call.news) and not self._session.muted

    def say(self, topic: Topic | None, about: HelpQuestion | None = None) -> None:
        """Replace the topic that is spoken at the next chance."""
        self._pending = replace(self._pending, topic=topic, about=about)

    def comfort(self) -> None:
        self._pending = replace(self._pending, comfort=True)

    def clear(self) -> None:
        self._pending = Announcement()

    def put_back(self) -> None:
        """Make the last announcement pending again, since none of it was played."""
        pending, saying = self._pending, self._saying
        latest = pending if pending.topic else saying
        self._pending = replace(latest, comfort=pending.comfort or saying.comfort)

    def note_announced(self) -> None:
        self._session.announced, self._spoke_at = _gist(self._call.news), clock.ticks()

    def show(self) -> None:
        """Put the question about trouble, or how the call stands, on the unit's screen."""
        status, question, screen = self._call.news, self._slot.about_help, self._session.screen
        news = help_lines.news(status.word, _names(status)) if status else ""
        if question:
            whom = self._call.would_tell(question.trouble)
            title = help_lines.question_title(question.trouble, whom) if question.put else ""
            screen.show_help(HelpScreen("asking", news, title))
        else:
            screen.show_help(status and HelpScreen(_ON_THE_WIRE.get(status.word, "told"), news))
        if self._call.holds_agenda and not self._slot.question:
            screen.show(Display())

    async def speak(self, step: str | None, wait_s: float) -> ReplySpec:
        """Return all that is pending, or else the news, once that is known or after `wait_s`."""
        self._saying, outbox = Announcement(), self._services.outbox
        self._slot.open(None)  # or a yes to the news would answer another question
        if await outbox.until(self._is_known, wait_s):
            await outbox.until(self._all_known, self._services.limits.stragglers_s)
        self._saying, self._pending = self._pending, Announcement()
        comfort, topic, sentences = self._saying.comfort, self._saying.topic, []
        if comfort:
            delivery = self._call.delivery(self._call.alarms.get("distress"))
            sentences.append(help_lines.comfort(delivery, self._services.help_settings.helpline))
        if topic == "question" and self._call.is_alert and self.news_has_changed:
            sentences.append(self.news())
        if self._may_ask and not (topic or comfort or self._slot.question or self.news_has_changed):
            sentences += [help_lines.STILL_HERE, self.news(), help_lines.HOW_ARE_YOU]
            self._slot.open(how_are_you.question(self.reassure))
        elif topic or not comfort:
            sentences.append(self._words(self._saying))
        self.note_announced()
        return ReplySpec(step, text=" ".join(sentences), goodbye=topic in ("unresolved", "nothing"))

    def reassure(self) -> str:
        """Return the news of the call, which takes the place of small talk."""
        self.note_announced()
        return self.news() + f" {help_lines.IF_ALL_RIGHT}" * ("alert" in self._call.alarms)

    def news(self) -> str:
        if status := self._call.current and call_status.of_call(self._call.current):
            changes = status.dropped_out, bool(status.overdue), status.there
            return help_lines.status(status.word, _names(status), *changes)
        return help_lines.OVER

    def _is_known(self) -> bool:
        """Return whether every alarm has reached somebody or failed."""
        deliveries = map(self._call.delivery, self._call.alarms.values())
        return "sending" not in (*deliveries, self._call.recent_delivery("wants_staff"))

    def _all_known(self) -> bool:
        call = self._call.current
        return not (call and any(one.attempts and one.sending for one in call.messages))

    def _words(self, saying: Announcement) -> str:
        call, about = self._call, saying.about
        match saying.topic:
            case "question" if question := self._slot.about_help:
                return self._put(question, saying.comfort)
            case "no_contact" if about:
                response = help_lines.response(about.trouble, about.quote, ())
                if about.trouble in NEEDS:
                    return f"{response} {help_lines.NEED_PASSED_ON['no_contact']}"
                return f"{response} {help_lines.status('no_contact')}"
            case "declined" if about and "alert" not in call.alarms:
                whom = call.would_tell(about.trouble)
                return help_lines.declined(whom, call.recent_delivery("overdose"))
            case "denied":
                return help_lines.NOT_SUICIDAL
            case "need" if delivery := call.recent_delivery("wants_staff"):
                return help_lines.NEED_PASSED_ON[delivery]
            case "nothing":
                return help_lines.NOTHING_MORE
            case "unresolved":
                return help_lines.UNRESOLVED
        return self.news()

    def _put(self, question: HelpQuestion, comforted: bool) -> str:
        question.put, trouble = True, question.trouble
        whom = self._call.would_tell(trouble)
        if question.repeats:
            return help_lines.question_again(trouble, question.quote, whom)
        reason = "" if comforted else f"{help_lines.response(trouble, question.quote, whom)} "
        return reason + help_lines.question(trouble, whom)


def _names(status: CallStatus) -> tuple[str, ...]:
    private = status.row == "distress" and status.word == "told"
    return (help_lines.STAFF,) if private else status.names


def _gist(status: CallStatus | None) -> tuple[str, ...]:
    """Return the parts of a call's status whose change is worth announcing."""
    if status is None:
        return ()
    word = "unreached" if status.word == "sending" else status.word
    names = status.names if word in ("coming", "arrived") else ()
    return status.alarm, word, status.overdue, *status.dropped_out, *status.there, *names
