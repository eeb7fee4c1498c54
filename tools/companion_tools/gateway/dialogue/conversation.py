"""One conversation: who answers each utterance, and the effects of committing it.

`prepare` is for drafts, and changes nothing.
"""

import asyncio
import time
from dataclasses import replace

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.exchange import Exchange
from companion_tools.gateway.dialogue.offer import Offer
from companion_tools.gateway.dialogue.playback import Playback
from companion_tools.gateway.dialogue.recall import Start
from companion_tools.gateway.dialogue.requests.desk import Desk
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.dialogue.tally import Tally
from companion_tools.gateway.dialogue.watch import Watch
from companion_tools.gateway.services import Services
from companion_tools.language.english import lines
from companion_tools.language.english.intents import Intent
from companion_tools.language.english.questions import asks_something_weighty
from companion_tools.language.understanding import Understanding
from companion_tools.plans import machine
from companion_tools.plans.format import Display, companion_name
from companion_tools.plans.guide import Cue, Guidance, Guide
from companion_tools.plans.prompt import Listener
from companion_tools.store import clock
from companion_tools.tasks import spawn

DELIBERATE = ("tap", "hand", "help", "name")
UNTOUCHED = ("voice", "face")  # a television can open these
RESUMED = "reconnection"  # it began at another gateway, or before a restart
# While help is awaited, "Is anyone coming?" and "Ring my son" are about that.
_ABOUT_HELP = ("agenda", "reminders", "unable")


class Conversation:
    def __init__(
        self,
        key: str,
        reason: str,
        check_in: Offer | None,
        room: Room,
        watch: Watch,
        services: Services,
    ) -> None:
        self.id, self.watch, self.scheduled = key, watch, check_in is not None
        self.tally = Tally(self.id, check_in, room.home, services.journal)
        self._reminder = check_in.reminder if check_in else None
        self._desk = Desk(room, services, self._reminder, reason == "tap" and not watch.holding)
        self.cut_short: Exchange | None = None  # by a voice, which may prove to be a cough
        self._room, self._judge = room, services.judge
        self._journal, self._limits = services.journal, services.limits
        self._resident_id = room.home.resident_id
        self._began = reason, clock.now()
        self._ended: tuple[str, float] | None = None
        self._turns, self._speech_s = 0, 0.0
        self._stored = self._warned = False
        self._goes_stale = False  # what was last said: the time, or to take a tablet
        self._weighty = False  # the question that the resident is answering
        self._adjusted: tuple[str, Intent] | None = None  # by which turn, and how
        self._unsettled: list[Exchange] = []
        if reason in DELIBERATE:
            room.resting_until = 0
        # After a capped conversation, whatever opens the next untouched is taken for a television.
        self.resting = reason in UNTOUCHED and time.monotonic() < room.resting_until
        self.guide = self._new_guide(Start())
        self._check_in_plan = check_in.plan if check_in else None
        self._loading: asyncio.Task[None] | None = spawn(self._load())

    async def ready(self) -> None:
        """Returns once the plan's position is known, which is usually long before any reply."""
        if self._loading:
            # Nobody is waiting for a check-in's first words, and they may be a carer's reminder.
            wait_s = self._limits.recall_s * (3 if self._check_in_plan else 1)
            await asyncio.wait([self._loading], timeout=wait_s)
        if self._loading:
            self._loading.cancel()
            self._start_from(self._room.last_known(self._check_in_plan))

    def prepare(self, heard: Understanding) -> Cue | None:
        """The cue to draft from. Fixed answers are quick enough without a draft."""
        watched = heard.concern != "none" or self.watch.asking or self._held or self._desk.question
        return None if self._at_limit or heard.intent or watched else self.guide.prepare(heard.text)

    def count(self, speech_s: float) -> None:
        self._turns += 1
        self._speech_s += speech_s

    async def begin(self, exchange: Exchange, touched: bool) -> Cue:
        """Commit to answering what was heard, or to speaking first if that is nothing."""
        heard, intent = exchange.heard, exchange.heard.intent
        if cut := exchange.resumes:
            exchange.kind, exchange.answer = cut.kind, cut.answer
            return Cue(self.step, text=cut.unplayed, goodbye=cut.goodbye or self._at_limit)
        if heard.text:
            self.tally.replied()
        if self.watch.holds_doses and self.guide.plan and self.guide.plan.invites_a_dose:
            self.guide = self._new_guide(Start(memories=self._room.start.memories))
        if self._held and intent in _ABOUT_HELP:
            heard, intent = replace(heard, intent=None), None
        if self._at_limit and not intent:
            self._room.resting_until = time.monotonic() + self._limits.back_off_s
            exchange.kind = "rest"
            return Cue(self.step, text=lines.REST, goodbye=True)
        if answer := await self._desk.answer(heard, exchange.id, exchange.number):
            exchange.kind, exchange.answer = "request", answer
            self._room.show(Display())
            return Cue(self.step, text=answer.text, goodbye=answer.goodbye or self._at_limit)
        self._room.show(self.display)  # a question that was open may have lapsed
        if intent:
            exchange.kind = intent
            goodbye = intent == "goodbye" or self._at_limit
            return Cue(self.step, text=self._obey(intent, exchange), goodbye=goodbye)
        if self._held:
            exchange.kind = "help"
            return Cue(self.step, text=self.watch.reassure())
        exchange.guided = self.guide.begin(heard.text, touched)
        exchange.heard = replace(
            heard, text=exchange.guided.heard
        )  # a choice as the plan spells it
        return exchange.guided.cue

    def warning(self) -> str | None:
        """Once in a conversation, the news that the database is failing."""
        if self._warned or not self._journal.failing:
            return None
        self._warned = True
        return lines.NO_NOTES

    def finish(self, exchange: Exchange, playback: Playback) -> None:
        """Record the turn, with as much of its reply as was heard."""
        reached = playback.played and playback.begun("reply", "follow_on")
        if reached:
            self._weighty = asks_something_weighty(reached)
        if reached and exchange.kind in ("reply", "dose", "help", "request"):
            self._room.last_said, self._goes_stale = reached, exchange.kind == "request"
        self.tally.turn(exchange, self.guide, bool(reached))
        if exchange.kind == "help":
            self._desk.question = None  # or a yes to the news would answer it
        if exchange.answer:
            if reached:
                whole = playback.ended and reached == playback.queued("reply")
                self._desk.was_heard(exchange.answer, whole)
            self._room.show(self.display)
        elif exchange.resumes and exchange.kind == "reply":
            self.guide.went_on(playback.heard("reply"), playback.whole)
            self._room.show(self.display)
        if exchange.guided and reached:
            self._unsettled.append(exchange)
            whole = playback.whole and (exchange.fell_back or not exchange.failure)
            said, followed = playback.heard("reply"), playback.heard("follow_on")
            self.guide.finish(exchange.guided, said, followed, whole)
            self._remember(exchange.heard)
        elif exchange.guided:
            self.guide.abandon()
        elif reached and exchange.kind in ("dose", "help", "request"):
            self.guide.aside(exchange.heard.text, playback.heard("reply"))
        self.save(exchange)

    def close(self, reason: str) -> None:
        self._ended = reason, clock.now()
        if self._goes_stale:
            self._room.last_said = ""
        self.guide.abandon()
        if self._stored:
            self._save_place()
        self.tally.close(reason, self.guide)

    def save(self, exchange: Exchange) -> None:
        self._save_place()
        fields = exchange.fields()
        self._journal.write(records.turn, exchange.id, conversation_id=self.id, **fields)

    @property
    def step(self) -> str | None:
        return self.guide.step.id if self.guide.step else None

    @property
    def display(self) -> Display:
        if (question := self._desk.question) and question.title:
            return Display.model_construct(title=question.title, choices=question.choices)
        return self.guide.display

    @property
    def may_hurry(self) -> bool:
        """Once a reply sounds the microphone is off, and "No" may go on with "I can't get up"."""
        return not (self._weighty or self._desk.question or self.watch.asking or self.watch.holding)

    @property
    def companion(self) -> str:
        return companion_name(self.guide.plan)

    @property
    def _held(self) -> bool:
        return self.watch.holding and not self._room.reminding

    @property
    def _at_limit(self) -> bool:
        limits = self._limits
        return (
            self._turns > limits.conversation_turns or self._speech_s > limits.conversation_speech_s
        )

    async def _load(self) -> None:
        self._start_from(await self._room.recall(self._check_in_plan))

    def _start_from(self, start: Start) -> None:
        self._loading = None
        if not self._ended:
            carers = self._check_in_plan and start.plan and start.plan.is_reminder
            self._room.reminding = bool(carers or self._reminder)
            if self._held or self._reminder or self._began[0] in ("help", "cry"):
                start = Start(memories=start.memories)  # no time for the morning's questions
            elif self._began[0] == RESUMED and start.progress:
                # Nobody here knows which question was the last to be heard.
                start = replace(start, progress=machine.resumed(start.progress))
            self.guide = self._new_guide(start)
            self._room.show_again(self.display)

    def _new_guide(self, start: Start) -> Guide:
        home = self._room.home
        listener = Listener(
            home.name or "", home.notes or "", start.memories, day.facts(home, self._room.now())
        )
        new = Guide(start.plan, self._judge, listener, start.progress, self._on_settled)
        for heard, said in start.exchanges:
            new.aside(heard, said)
        return new

    def _on_settled(self, turn: Guidance) -> None:
        [exchange] = [exchange for exchange in self._unsettled if exchange.guided is turn]
        self._unsettled.remove(exchange)
        if turn.outcome and self.guide.plan:
            step = self.guide.plan.steps[turn.progress.index]
            self.tally.leave(step, exchange, done=turn.outcome == "done")
        self._room.show(self.display)
        self.save(exchange)

    def _obey(self, intent: Intent, exchange: Exchange) -> str:
        room = self._room
        match intent:
            case "dose":
                return lines.DOSE
            case "name":
                return lines.CALLED
            case "goodbye":
                return lines.goodbye()
            case "again":
                return room.last_said or lines.NOTHING_TO_REPEAT
            case "forget":
                self._forget(exchange.at)
                return lines.FORGOTTEN
        done = self._adjusted == (exchange.id, intent)  # before the turn was taken back
        self._adjusted = exchange.id, intent
        answer = (lines.ADJUSTED if done or room.adjust(intent) else lines.AT_LIMIT)[intent]
        # Whoever asks for louder or slower has most likely missed the last reply.
        return f"{answer} {room.last_said}" if intent in ("louder", "slower") else answer

    def _remember(self, heard: Understanding) -> None:
        if self._resident_id:
            for text in heard.memories:
                where = {"resident_id": self._resident_id, "conversation_id": self.id}
                self._journal.write(records.memory, text=text, **where)

    def _forget(self, at: float) -> None:
        self.guide.forget()
        self.guide.listener = replace(self.guide.listener, memories=())
        self._room.last_said = ""
        self._room.start = replace(self._room.start, exchanges=(), memories=())
        if self._resident_id:
            self._journal.write(records.forget, resident_id=self._resident_id, at=at)

    def _save_place(self) -> None:
        plan, progress = self.guide.plan, self.guide.progress
        resumable = progress if self.guide.step and not self._held else None
        left = list(zip(plan.steps if plan else (), progress.outcomes, strict=False))
        if plan and self._resident_id == self._room.home.resident_id:
            self._room.start = Start(plan, resumable, memories=self._room.start.memories)
        ended_by, ended_at = self._ended or (None, None)
        self._stored = True
        self._journal.write(
            records.conversation,
            self.id,
            conversation_id=self.id,
            unit_id=self._room.home.unit_id,
            resident_id=self._resident_id,
            began_by=self._began[0],
            began_at=self._began[1],
            ended_by=ended_by,
            ended_at=ended_at,
            plan=plan and plan.name,
            progress=resumable and resumable.model_dump(mode="json"),
            finished=[step.id for step, how in left if how == "done"],
            unfinished=[step.id for step, how in left if how == "unfinished"],
        )
