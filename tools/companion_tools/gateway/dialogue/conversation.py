"""One conversation: its plan, its limits, and the effects of each turn that was heard."""

import asyncio
from dataclasses import replace

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day, delivery, forgetting
from companion_tools.gateway.dialogue.exchange import Exchange
from companion_tools.gateway.dialogue.offer import Offer
from companion_tools.gateway.dialogue.playback import Part, Playback
from companion_tools.gateway.dialogue.question import Answer, Question, Slot
from companion_tools.gateway.dialogue.recall import Start
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.dialogue.safety import Safety
from companion_tools.gateway.dialogue.tally import Tally
from companion_tools.gateway.services import Services
from companion_tools.language.english import help_lines, lines
from companion_tools.language.english.intents import Intent
from companion_tools.language.english.questions import asks_something_weighty
from companion_tools.language.understanding import Understanding
from companion_tools.plans import machine
from companion_tools.plans.format import Display, companion_name
from companion_tools.plans.guide import Cue, Guidance, Guide, LlmKind
from companion_tools.plans.prompt import Listener
from companion_tools.store import clock
from companion_tools.tasks import spawn

DELIBERATE = ("tap", "hand", "help", "name")
UNTOUCHED = ("voice", "face")  # a television can open these
RESUMED = "reconnection"  # it began at another gateway, or before a restart


class Conversation:
    def __init__(
        self,
        key: str,
        reason: str,
        offer: Offer | None,
        room: Room,
        slot: Slot,
        safety: Safety,
        services: Services,
    ) -> None:
        self.id, self.offer, self.slot, self.safety = key, offer, slot, safety
        self.tally = Tally(self.id, offer, room.home, services.journal)
        self.latest: tuple[int, asyncio.Task[Answer | None]] | None = None  # by turn number
        self.adjusted: tuple[str, Intent] | None = None  # by which turn, and how
        self.cut_short: Exchange | None = None  # by a voice, which may prove to be a cough
        self._room, self._judge = room, services.judge
        self._journal, self._limits = services.journal, services.limits
        stages = services.stages
        self._llm: LlmKind = "none" if not stages.llm else "small" if stages.small_llm else "full"
        self._resident_id = room.home.resident_id
        self._began = reason, clock.now()
        self._ended: tuple[str, float] | None = None
        self._turns, self._speech_s = 0, 0.0
        self._stored = self._warned = False
        self._forgot_at = 0.0
        self._last_kind = ""  # of the exchange whose words "Pardon?" would repeat
        self._off_plan = False  # the last words that she heard were not the plan's
        self._weighty = False  # the question that the resident is answering
        self._unsettled: list[Exchange] = []
        if reason in DELIBERATE:
            room.resting_until = 0
        # After a capped conversation, whatever opens the next untouched is taken for a television.
        self.resting = reason in UNTOUCHED and clock.ticks() < room.resting_until
        self.guide = self._new_guide(Start())
        self._check_in = offer.entry if offer and offer.entry.plan else None
        # A tap on a note puts its answers on the screen.
        if reason == "tap" and (note := room.standing()):
            slot.open(delivery.question(note, self.tally, day.note(note, room.now())))
        self._loading: asyncio.Task[None] | None = spawn(self._load())

    async def ready(self) -> None:
        """Returns once the plan's position is known, which is usually long before any reply."""
        if self._loading:
            # Nobody is waiting for a check-in's first words, and they may be a carer's reminder.
            wait_s = self._limits.recall_s * (3 if self._check_in else 1)
            await asyncio.wait([self._loading], timeout=wait_s)
        if self._loading:
            self._loading.cancel()
            self._start_from(self._room.last_known(self._check_in))

    def count(self, speech_s: float) -> None:
        self._turns += 1
        self._speech_s += speech_s

    def back_off(self) -> None:
        self._room.resting_until = clock.ticks() + self._limits.back_off_s

    def follow_plan(self, heard: str, touched: bool) -> Guidance:
        if self._room.start.doses_held and self.guide.plan and self.guide.plan.dose:
            self.guide = self._new_guide(self._room.start.without_plan())
        return self.guide.begin(heard, touched)

    def last_words(self) -> str:
        """Return what to say again. News of a call is said as it now stands."""
        outdated = self._last_kind == "help" and self.safety.news_has_changed
        if outdated or (self.safety.holding and not self._room.last_said):
            self._room.last_said = self.safety.reassure()
        return self._room.last_said

    def forget(self, at: float) -> None:
        self.guide.forget()
        self.guide.listener = replace(self.guide.listener, memories=())
        self._room.last_said = ""
        self._room.start = replace(self._room.start, exchanges=(), memories=())
        self._forgot_at = at
        forgetting.forget(self._journal, self._room.home, at)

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
            self._off_plan = not exchange.guided and exchange.kind != "reply"
        if reached and exchange.kind in ("reply", "dose", "help", "request"):
            self._room.last_said, self._last_kind = reached, exchange.kind
        self._note_doses(exchange, playback)
        self.tally.turn(exchange, self.guide, bool(reached))
        # "Oh, good", on being told the time, is not how she slept.
        recorded = self.guide.step and self.guide.step.record
        if reached and exchange.kind in (("help", "dose", "request") if recorded else ("help",)):
            self.guide.interrupt()
        if exchange.answer:
            self._finish_answer(exchange, exchange.answer, playback)
        elif exchange.resumes and exchange.kind == "reply":
            self.guide.went_on(playback.heard("reply"), playback.whole)
            self._room.show(self.display)
        if exchange.guided and reached:
            self._unsettled.append(exchange)
            whole = playback.whole and (exchange.fell_back or not exchange.failure)
            said, followed = playback.heard("reply"), playback.heard("follow_on")
            self.guide.finish(exchange.guided, said, followed, whole)
            self._remember(exchange.heard)
            if title := exchange.cue.confirms:
                self.slot.open(Question(None, title, (help_lines.YES, help_lines.NO)))
                self._room.show(self.display)
        elif exchange.guided:
            self.guide.abandon()
        elif reached:
            self._room.show(self.display)
            if exchange.kind in ("dose", "help", "request"):
                self.guide.aside(exchange.heard.text, playback.heard("reply"))
        self.save(exchange)

    def close(self, reason: str) -> None:
        self._ended = reason, clock.now()
        if self._last_kind in ("request", "help") or self.tally.invited:  # which go stale
            self._room.last_said = ""
        self.guide.abandon()
        if self._stored:
            self._save_place(set())
        asked = delivery.STEPS.get(self.offer.entry.asks) if self.offer else None
        self.tally.close(reason, self.guide, asked)

    def save(self, exchange: Exchange) -> None:
        self._save_place(set() if exchange.ending else set(self._doses(exchange).values()))
        self.save_turn(exchange)

    def save_turn(self, exchange: Exchange) -> None:
        if not self._stored:
            return  # it must follow its conversation, and `save` will write both
        fields = exchange.fields()
        self._journal.write(records.turn, exchange.id, conversation_id=self.id, **fields)
        if exchange.at < self._forgot_at:  # its transcript came only after "Forget that"
            forgetting.forget(self._journal, self._room.home, self._forgot_at)

    @property
    def step(self) -> str | None:
        return self.guide.step.id if self.guide.step else None

    @property
    def display(self) -> Display:
        if isinstance(question := self.slot.question, Question) and question.title:
            return Display.model_construct(title=question.title, choices=question.choices)
        unasked = self._off_plan and not self.guide.progress.asked
        return Display() if self.safety.holding or unasked else self.guide.display

    @property
    def may_hurry(self) -> bool:
        """Once a reply sounds the microphone is off, and "No" may go on with "I can't get up"."""
        return not (self._weighty or self.slot.question or self.safety.holding)

    @property
    def companion(self) -> str:
        return companion_name(self.guide.plan)

    @property
    def at_limit(self) -> bool:
        limits = self._limits
        return (
            self._turns > limits.conversation_turns or self._speech_s > limits.conversation_speech_s
        )

    async def _load(self) -> None:
        self._start_from(await self._room.recall(self._check_in))

    def _start_from(self, start: Start) -> None:
        self._loading = None
        if not self._ended:
            is_reminder = self.offer and not self._check_in
            if self.safety.holding or is_reminder or self._began[0] in ("help", "cry"):
                start = start.without_plan()  # no time for the morning's questions
            elif self._began[0] == RESUMED and start.progress:
                # Nobody here knows which question was the last to be heard.
                start = replace(start, progress=machine.resumed(start.progress))
            if start.plan and self.offer and not self.offer.invites:
                start = replace(start, invited=frozenset(s.id for s in start.plan.steps if s.dose))
            self.guide = self._new_guide(start)
            self._room.show_again(self.display)

    def _new_guide(self, start: Start) -> Guide:
        home = self._room.home
        facts = day.facts(home, start.agenda, self._room.now())
        listener = Listener(home.spoken_name, home.notes or "", start.memories, facts)
        new = Guide(start.plan, self._judge, listener, start.progress, self._on_settled, self._llm)
        new.invited |= start.invited
        for heard, said in start.exchanges:
            new.aside(heard, said)
        return new

    def _finish_answer(self, exchange: Exchange, answer: Answer, playback: Playback) -> None:
        whole = playback.played and playback.begun("reply") == playback.queued("reply")
        heard = bool(whole and playback.ended and not exchange.failure)
        if self.offer and not exchange.heard.text:  # it was the reminder or the message itself
            heard = bool(playback.played) and exchange.outcome in ("played", "interrupted")
            self.tally.said(heard, failed=exchange.failure is not None)
        if heard:
            self.slot.open(answer.question)
        if heard and answer.question and answer.question.title:
            self.guide.interrupt()
        self._room.show(self.display)

    def _doses(self, exchange: Exchange) -> dict[Part, str]:
        """Return the parts of a reply that invite a dose, each with its step."""
        if exchange.answer and self.offer and self.offer.invites and not exchange.heard.text:
            return {"reply": "reminder"}
        follow_on = exchange.guided.follow_on if exchange.guided else None
        cues: dict[Part, Cue | None] = {"reply": exchange.cue, "follow_on": follow_on}
        return {part: cue.step or "" for part, cue in cues.items() if cue and cue.invites}

    def _note_doses(self, exchange: Exchange, playback: Playback) -> None:
        """A unit that has lost its link may have played all that it was sent."""
        for part, step in self._doses(exchange).items():
            lost = exchange.ending == "cut_off" and playback.queued(part)
            if lost or (playback.played and playback.begun(part)):
                self.tally.invited.add(step)
                self.guide.invited.add(step)

    def _on_settled(self, turn: Guidance) -> None:
        [exchange] = [exchange for exchange in self._unsettled if exchange.guided is turn]
        self._unsettled.remove(exchange)
        if self.guide.plan:
            self.tally.settled(self.guide.plan, turn)
        self._room.show(self.display)
        self.save(exchange)

    def _remember(self, heard: Understanding) -> None:
        if self._resident_id:
            for text in heard.memories:
                where = {"resident_id": self._resident_id, "conversation_id": self.id}
                self._journal.write(records.memory, text=text, **where)

    def _save_place(self, inviting: set[str]) -> None:
        """`inviting` are steps that are being spoken, and count in case this gateway dies."""
        plan, progress = self.guide.plan, self.guide.progress
        resumable = progress if self.guide.step and not self.safety.holding else None
        left = list(zip(plan.steps if plan else (), progress.outcomes, strict=False))
        invited = frozenset(self.guide.invited)
        if plan:
            place = self._room.start.without_plan()
            self._room.start = replace(place, plan=plan, progress=resumable, invited=invited)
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
            invited=sorted(invited | inviting),
            finished=[step.id for step, how in left if how == "done"],
            unfinished=[step.id for step, how in left if how == "unfinished"],
        )
