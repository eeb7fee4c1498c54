"""The resident's side of a request for help: the question, the news, and the all-clear.

What is heard has its effect at once, whatever becomes of its turn. What there is to say is then
owed, and is said at the next chance.
"""

import time
import uuid
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Literal

from companion.notices import NOTICES
from companion_tools.care.help import URGENT, Case, Kind, Standing
from companion_tools.gateway.dialogue.room import HelpScreen, Room
from companion_tools.gateway.dialogue.sentence import Sentence
from companion_tools.gateway.help import HelpLine
from companion_tools.gateway.limits import Limits
from companion_tools.language.concern import known_share
from companion_tools.language.english import dangers, help_lines, replies
from companion_tools.language.understanding import Understanding
from companion_tools.plans.guide import Cue
from companion_tools.store.columns import utc_now

# What becomes of an open question, by its answer or by what closed its conversation.
# All else raises the alert: yes, an unclear answer, silence, a lost link, a fault.
SETTLED_BY: dict[str, Kind] = {
    "no": "declined",
    "dismiss": "declined",
    "unrelated": "unresolved",  # for the second time
    "muted": "unresolved",
}
# A question that has not been put yet outlasts these, and the unit is woken to ask it.
GENTLE_ENDINGS = ("goodbye", "no_speech", "dismiss", "reopened", "uncalled")
ASKS_TO_HEAR_IT = ("again", "louder", "slower")
SAME_TROUBLE_S = 600  # within which more of it sends no further message
ON_THE_WIRE = {"sending": "sending", "no_contact": "unreached", "unreached": "unreached"}

Line = Literal["question", "standing", "no_contact", "declined", "unresolved", "all_clear"]
_SAID_OF: dict[Kind, Line] = {
    "alert": "standing",
    "declined": "declined",
    "unresolved": "unresolved",
}


@dataclass
class Question:
    key: str
    after_cry: bool  # which woke the unit, so nobody is known to be there
    dangers: frozenset[str]
    put: bool = False
    repeated: bool = False
    opened: float = field(default_factory=time.monotonic)


@dataclass
class Owed:
    comfort: bool = False  # the words for talk of suicide, which come first
    line: Line | None = None


class Watch:
    def __init__(self, room: Room, help_line: HelpLine, limits: Limits) -> None:
        self._room, self._help_line, self._limits = room, help_line, limits
        self._question: Question | None = None
        self._owed = self._saying = Owed()
        self._link_lost = False
        self._passed_on: dict[tuple[Kind, str], float] = {}  # when each danger last was

    @property
    def holding(self) -> bool:
        """Whether plans and small talk must wait."""
        return self._case.holding(utc_now())

    @property
    def holds_doses(self) -> bool:
        return self._case.holds_doses

    @property
    def asking(self) -> bool:
        return self._question is not None

    @property
    def owes(self) -> bool:
        return self._owed != Owed()

    @property
    def has_something_to_say(self) -> bool:
        """News waits for the unit to rest, unlike what is owed."""
        standing = self._standing()
        if standing is None or standing.state == "sending":
            return self.owes
        return self.owes or _gist(standing) != self._room.announced

    # What happens

    def hear(self, heard: Understanding, key: str, companion: str) -> None:
        """A whole utterance, or a touched answer. One that could not be made out is empty."""
        if self._question and self._question.put:
            self._note_overdose(heard, key)
            self._take_answer(self._question, heard, key, companion)
        elif self.holding and replies.is_all_clear(heard.text, companion):
            self._settle("declined")
            self._help_line.clear(self._room.home)
            self._owed = Owed(line="all_clear")
        else:
            self.overhear(heard, key)

    def overhear(self, heard: Understanding, key: str) -> None:
        """Words that may raise a concern, but never settle one."""
        home, named = self._room.home, dangers.named(heard.text)
        self._note_overdose(heard, key)
        # Staff are told anyway, so all that is left to ask is whether to tell the family, once.
        worth_asking = not heard.suicidal or bool(home.contacts)
        if heard.suicidal:
            self._owed.comfort = True
            worth_asking &= self._pass_on(f"{key}-staff", "distress", named)
        calling = self._case.holding(utc_now(), ["alert"])
        if heard.concern == "alert" or (heard.concern == "ask" and calling):
            self._raise(key, named)
        elif heard.concern == "ask" and worth_asking and not self._question:
            self._ask(key, heard.intent == "cry", named)
        self.follow()

    async def touch(self, key: str, at: int, just_now: bool) -> None:
        """The help control. One that was touched earlier is only news, not a turn."""
        await self._help_line.touched(self._room.home, key, at)
        self._passed_on["alert", ""] = time.monotonic()
        if just_now:
            self._settle("declined")  # which lists it without a second message
            if not self._case.holding(utc_now(), ["alert"]):
                self._raise(uuid.uuid4().hex)  # the unit had missed the end of its last request
            self._owed.line = "standing"

    def conversation_closed(self, reason: str) -> None:
        if self._question and (self._question.put or reason not in GENTLE_ENDINGS):
            self._settle(SETTLED_BY.get(reason, "alert"))
            if reason in SETTLED_BY:
                self._owed = Owed()  # they have asked for quiet
        self.follow()

    def lose_link(self) -> None:
        """Words may still be on their way through the ASR, and nobody can be asked about them."""
        self._link_lost = True
        self._settle("alert")

    def regain_link(self) -> None:
        self._link_lost = False

    def not_heard(self) -> None:
        """The turn ended before any of its words were played."""
        self._owed = Owed(
            self._owed.comfort or self._saying.comfort, self._owed.line or self._saying.line
        )
        if self._question:
            self._question.put = False
        self.follow()

    def follow(self) -> None:
        """Keep the screen true."""
        if self._question and time.monotonic() - self._question.opened > self._limits.question_s:
            self._settle("alert")
        standing, question = self._standing(), self._question
        news = help_lines.news(standing.state, _names(standing)) if standing else ""
        if question:
            title = help_lines.question_title(self._whom) if question.put else ""
            self._room.show_help(HelpScreen("asking", news, title))
        elif standing:
            self._room.show_help(HelpScreen(ON_THE_WIRE.get(standing.state, "told"), news))
        else:
            self._room.show_help(None)

    # What is said

    async def speak(self, step: str | None, wait_s: float) -> Cue:
        """All that is owed, or else the news, after waiting at most so long for the delivery."""
        self._room.reminding, self._saying = False, Owed()
        if await self._help_line.until(self._is_known, wait_s):
            await self._help_line.until(lambda: not self._case.busy, self._limits.stragglers_s)
        owed = self._saying = self._owed
        self._owed, sentences = Owed(), []
        if owed.comfort:
            staff = self._standing("distress")
            state = staff.state if staff else "told"  # and they have dealt with it already
            sentences.append(help_lines.comfort(state, self._help_line.settings.helpline))
        if owed.line or not owed.comfort:
            sentences.append(self._words(owed))
        self._note_announced()
        self.follow()
        return Cue(step, text=" ".join(sentences), goodbye=owed.line in ("unresolved", "all_clear"))

    def reassure(self) -> str:
        """What takes the place of small talk."""
        self._note_announced()
        return f"{self._words(Owed())} {help_lines.IF_ALL_RIGHT}"

    def stored_words(self) -> Sentence | None:
        """For when the TTS fails. A released unit's own notice would say that nobody was told."""
        if self._question or not (standing := self._standing()):
            return None
        state = ON_THE_WIRE.get(standing.state, "told")
        name = {"told": "help_told", "sending": "help_unsure", "unreached": "help_offline"}[state]
        return Sentence(NOTICES[name], (files("companion") / f"clips/{name}.ulaw").read_bytes())

    @property
    def _case(self) -> Case:
        return self._help_line.case(self._room.home)

    @property
    def _whom(self) -> list[str]:
        names = dict.fromkeys(contact.name for contact in self._room.home.contacts)
        return list(names) or [help_lines.STAFF]

    def _standing(self, kind: str | None = None) -> Standing | None:
        return self._case.standing(utc_now(), [kind] if kind else URGENT)

    def _ask(self, key: str, after_cry: bool, named: frozenset[str]) -> None:
        if not self._case.addresses("alert"):
            self._help_line.record(self._room.home, key, "unresolved")
            self._owed.line = "no_contact"
            return
        self._help_line.record(self._room.home, key, "asking")
        self._question, self._owed.line = Question(key, after_cry, named), "question"
        if self._link_lost:
            self._settle("alert")

    def _take_answer(
        self, question: Question, heard: Understanding, key: str, companion: str
    ) -> None:
        if heard.concern == "none" and heard.intent in ASKS_TO_HEAR_IT:
            return
        reply = replies.read_reply(
            heard.text, companion, heard.concern != "none", known_share(heard.text)
        )
        if question.after_cry and heard.concern != "alert" and replies.is_broadcast(heard.text):
            reply, heard = "unrelated", Understanding(heard.text)
        if reply == "unrelated" and not question.repeated:
            question.repeated, self._owed.line = True, "question"
            return
        self._settle("alert" if heard.concern == "alert" else SETTLED_BY.get(reply, "alert"))
        if heard.suicidal and reply != "no":
            self.overhear(replace(heard, concern="ask"), key)

    def _raise(self, key: str, named: frozenset[str] = frozenset()) -> None:
        if self._question:
            self._settle("alert")
        else:
            self._pass_on(key, "alert", named)
            self._owed.line = "standing"

    def _pass_on(self, key: str, kind: Kind, named: frozenset[str]) -> bool:
        """Record and send trouble, unless it is more of what was just sent. Return which."""
        lately = time.monotonic() - SAME_TROUBLE_S
        known = all(self._passed_on.get((kind, one), lately) > lately for one in ("", *named))
        if known and self._case.holding(utc_now(), [kind]):
            return False
        self._record(key, kind, named)
        return True

    def _record(self, key: str, kind: Kind, named: frozenset[str]) -> None:
        self._passed_on |= {(kind, danger): time.monotonic() for danger in ("", *named)}
        self._help_line.record(self._room.home, key, kind)

    def _note_overdose(self, heard: Understanding, key: str) -> None:
        """Hold back her doses, whatever she answers to the question."""
        if heard.concern != "none" and dangers.OVERDOSE in dangers.named(heard.text):
            self._room.last_said = ""  # which may have been to take them
            if not self.holds_doses:
                self._help_line.record(self._room.home, f"{key}-doses", "overdose")

    def _settle(self, kind: Kind) -> None:
        if question := self._question:
            self._question, self._owed.line = None, _SAID_OF[kind]
            self._record(question.key, kind, question.dangers)

    def _is_known(self) -> bool:
        if self._owed.line == "all_clear":
            return not self._case.busy or bool(self._case.followed_up()[0])
        wanted = self._standing(), self._standing("distress") if self._owed.comfort else None
        return all(standing.state != "sending" for standing in wanted if standing)

    def _words(self, owed: Owed) -> str:
        match owed.line:
            case "question" if self._question:
                self._question.put = True
                if self._question.repeated:
                    return help_lines.question_again(self._whom)
                question = help_lines.question(self._whom)
                return question if owed.comfort else f"{help_lines.SERIOUS} {question}"
            case "no_contact":
                return f"{help_lines.SERIOUS} {help_lines.standing('no_contact')}"
            case "declined":
                return help_lines.declined(self._whom)
            case "unresolved":
                return help_lines.UNRESOLVED
            case "all_clear":
                return help_lines.all_clear(*self._case.followed_up())
        standing = self._standing()
        return (
            help_lines.standing(standing.state, _names(standing)) if standing else help_lines.OVER
        )

    def _note_announced(self) -> None:
        if standing := self._standing():
            self._room.announced = _gist(standing)


def _names(standing: Standing) -> tuple[str, ...]:
    private = standing.kind == "distress" and standing.state == "told"
    return (help_lines.STAFF,) if private else standing.names


def _gist(standing: Standing) -> tuple[str, ...]:
    """What is worth speaking up for when it changes. One more name among those told is not."""
    state = "unreached" if standing.state == "sending" else standing.state
    return standing.key, state, *(standing.names if state == "coming" else ())
