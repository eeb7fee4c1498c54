"""The units at this gateway: admitting them, and passing on what changes in the database."""

# All text in this file is for staff.

import asyncio
from contextlib import suppress

import structlog
from fastapi import WebSocket
from sqlalchemy.exc import SQLAlchemyError

from companion import protocol
from companion.protocol import BUSY, MALFORMED, REFUSED, ProtocolError
from companion_tools import metrics
from companion_tools.care import clock_jumps
from companion_tools.care.agenda import delivery
from companion_tools.gateway.calls import Whose, whose
from companion_tools.gateway.dialogue.agenda.attempt import DeliveryAttempt
from companion_tools.gateway.dialogue.dispatch import Dialogue
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.services import Services
from companion_tools.gateway.units.connection import NORMAL_CLOSURE, Connection
from companion_tools.gateway.units.link import LinkClosedError, Message, UnitLink
from companion_tools.gateway.units.updates import pass_on_orders
from companion_tools.logs import cause, log
from companion_tools.plans.machine import current_step
from companion_tools.plans.steps import Display
from companion_tools.store import clock, profiles
from companion_tools.store.columns import utc_now
from companion_tools.store.profiles import ResidentProfile
from companion_tools.store.tokens import hash_token
from companion_tools.tasks import spawn

REPLACED = NORMAL_CLOSURE
INTERNAL_ERROR = 1011
MAX_BUFFER_SAMPLES = 60 * protocol.RATE
RELEASED_CHOICES = 4  # that firmware can draw whose hello does not say
RECALLS_AT_ONCE = 2  # more threads would only take the interpreter from units that are talking
SCREENS_AT_ONCE, SCREENS_PAUSE_S = 50, 0.01  # every day clock changes at the same moment
WRONG_TOKEN = "the token is wrong or revoked"


class AdmissionError(Exception):
    """A unit is refused. The arguments are the close code and the reason."""


class Fleet:
    def __init__(self, services: Services) -> None:
        self.connections: dict[str, Connection] = {}
        self._services, self._limits = services, services.limits
        self._store, self._journal = services.store, services.journal
        # Each unit's last, kept while it is away: it may resume, or return in a database outage.
        self._dialogues: dict[str, Dialogue] = {}
        self._hellos = 0
        self._profiles = profiles.ProfileCache()
        # The units that say hello during one lookup share the next.
        self._looking_up, self._wanted = asyncio.Lock(), set[str]()
        self._next_lookup: asyncio.Task[dict[str, ResidentProfile] | None] | None = None
        self._restoring = asyncio.Semaphore(RECALLS_AT_ONCE)
        services.calls.on_news = self._follow_calls

    async def serve(self, socket: WebSocket) -> None:
        """Run one unit's connection, from its hello until it closes."""
        # A refusal follows the upgrade, since only a close code tells the unit why.
        await socket.accept()
        link, connection = UnitLink(socket, self._limits), None
        try:
            hello = await self._hello(link)
            token = socket.headers.get("authorization", "").removeprefix("Bearer ").strip()
            connection = self._welcome(link, hello, await self._admit(hello["unit"], token))
            while True:
                connection.handle(await link.receive())
        except ProtocolError as error:
            link.close(MALFORMED, str(error))
        except AdmissionError as error:
            link.close(*error.args)
        except LinkClosedError:
            pass
        except Exception as error:  # uvicorn would log its message, which may hold anything
            log.error("connection_failed", cause=cause(error))
            link.close(INTERNAL_ERROR, "the gateway failed")
        finally:
            if connection:
                self._leave(connection)
            await link.release()

    async def watch(self) -> None:
        """Poll the database, the only way by which operators and other gateways reach this one."""
        behind = False
        while True:
            await asyncio.sleep(0 if behind else self._limits.poll_s)
            behind = await self.poll()

    async def poll(self) -> bool:
        """Pass on what has changed or fallen due. Return whether the agenda is still behind."""
        behind = False
        try:
            agreed = await self._store.ask(clock_jumps.is_agreed, utc_now())
            if keeps_time := agreed and await self._journal.settled():
                behind = await self._store.change(delivery.keep_time, utc_now())
            await self._refresh()
            if keeps_time:
                await self._offer_what_is_due()
            deliveries = [connection.delivery for connection in self.connections.values()]
            await pass_on_orders(self._store, deliveries)
        except Exception as error:
            metrics.FAILURES.labels("poll").inc()
            log.warning("poll_failed", cause=cause(error))
            behind = False
        await self._keep_screens_up()  # a clock goes on without the database
        return behind

    def stop(self) -> None:
        """End the conversations that wait for a unit, since none will come back to this gateway."""
        for dialogue in self._dialogues.values():
            dialogue.give_up()

    async def _keep_screens_up(self) -> None:
        minute = clock.now() // 60
        changed = (each for each in list(self.connections.values()) if each.keep_up(minute))
        for count, _ in enumerate(changed, 1):
            if not count % SCREENS_AT_ONCE:
                await asyncio.sleep(SCREENS_PAUSE_S)

    async def _hello(self, link: UnitLink) -> Message:
        try:
            async with asyncio.timeout(self._limits.hello_s):
                hello = await link.receive()
        except TimeoutError:
            raise ProtocolError("no hello came") from None
        if hello["type"] != "hello":
            raise ProtocolError("the first message must be hello")
        if not hello["buffer_samples"]:
            raise ProtocolError("hello has no valid buffer_samples")
        return hello

    async def _admit(self, unit_id: str, token: str) -> ResidentProfile:
        limits = self._limits
        if self._hellos >= limits.hellos_at_once:
            raise AdmissionError(BUSY, "too many units are connecting")
        self._hellos += 1
        try:
            profile = await self._look_up(unit_id)
        finally:
            self._hellos -= 1
        if profile is None or profile.token_hash != hash_token(token):
            raise AdmissionError(REFUSED, WRONG_TOKEN)
        if len(self.connections) >= limits.units and unit_id not in self.connections:
            raise AdmissionError(BUSY, "this gateway is full")
        return profile

    async def _look_up(self, unit_id: str) -> ResidentProfile | None:
        self._wanted.add(unit_id)
        if not self._next_lookup or self._next_lookup.done():
            self._next_lookup = spawn(self._read_wanted())
        if (found := await asyncio.shield(self._next_lookup)) is not None:
            return found.get(unit_id)
        if dialogue := self._dialogues.get(unit_id):
            return dialogue.session.profile
        raise AdmissionError(BUSY, "the database did not answer in time")

    async def _read_wanted(self) -> dict[str, ResidentProfile] | None:
        with suppress(TimeoutError, SQLAlchemyError):
            async with asyncio.timeout(self._limits.lookup_s), self._looking_up:
                wanted, self._wanted, self._next_lookup = self._wanted, set(), None
                return await self._store.ask(profiles.of_units, wanted)
        return None

    def _welcome(self, link: UnitLink, hello: Message, profile: ResidentProfile) -> Connection:
        structlog.contextvars.bind_contextvars(unit=profile.unit_id)
        if stale := self.connections.get(profile.unit_id):
            stale.dismiss(REPLACED, "the unit has connected again")
        dialogue = self._dialogues[profile.unit_id] = self._dialogue_for(link, hello, profile)
        room = hello.get("max_choices")
        dialogue.session.screen.max_choices = room if isinstance(room, int) else RELEASED_CHOICES
        connection = Connection(link, hello["version"], dialogue)
        self.connections[profile.unit_id] = connection
        metrics.UNITS.set(len(self.connections))
        log.info("connected")
        # A unit of release 0.2 wakes by a phrase only if the welcome says `confirms`.
        link.send("welcome", protocol=protocol.VERSION, time=int(clock.now()), confirms=True)
        dialogue.session.push_settings()
        connection.push_daytime()
        dialogue.follow_help()
        spawn(self._restore_display(connection))
        return connection

    def _dialogue_for(self, link: UnitLink, hello: Message, profile: ResidentProfile) -> Dialogue:
        """Return the dialogue that is waiting for this unit and its resident, or else a new one."""
        last = self._dialogues.get(profile.unit_id)
        if last and last.session.profile.resident_id != profile.resident_id:
            last.give_up()
            last = None
        if last and last.suspended:
            last.session.reconnect(link, profile)
            return last
        buffer_samples = min(hello["buffer_samples"], MAX_BUFFER_SAMPLES)
        session = UnitSession(link, buffer_samples, profile, self._services)
        if old := last and last.session:
            session.recalled, session.back_off_until = old.recalled, old.back_off_until
            session.announced, session.messages_sent_at = old.announced, old.messages_sent_at
        return Dialogue(session)

    def _switch_resident(self, last: Dialogue, profile: ResidentProfile) -> None:
        """Start afresh for the unit's new resident, so that nothing of the last one's is hers."""
        last.lose_link()
        last.give_up()
        old = last.session
        session = UnitSession(old.link, old.buffer_samples, profile, self._services)
        session.muted, session.screen.max_choices = old.muted, old.screen.max_choices
        dialogue = self._dialogues[profile.unit_id] = Dialogue(session)
        if connection := self.connections.get(profile.unit_id):
            connection.dialogue = dialogue
            session.push_settings()
            session.screen.redraw()
            dialogue.follow_help()

    def _follow_calls(self, changed: set[Whose]) -> None:
        for connection in self.connections.values():
            if whose(connection.session.profile) in changed:
                connection.dialogue.follow_help()

    async def _restore_display(self, connection: Connection) -> None:
        """Show a unit that has just connected the question of its unfinished plan, if any."""
        async with self._restoring:
            if connection.ended or connection.dialogue.conversation:
                return
            start = await connection.session.recall()
        if not connection.dialogue.conversation:
            plan, progress = start.plan, start.progress
            step = current_step(plan, progress) if plan and progress and progress.asked else None
            connection.session.screen.redraw(step.display if step else Display())

    def _leave(self, connection: Connection) -> None:
        connection.end()
        if self.connections.get(connection.unit_id) is connection:
            del self.connections[connection.unit_id]
        metrics.UNITS.set(len(self.connections))
        log.info("disconnected")

    async def _refresh(self) -> None:
        """Apply changes to the units' profiles, and dismiss a unit that no longer belongs here."""
        dialogues = dict(self._dialogues)  # one that is added during the query is newer than it
        found = await self._store.ask(self._profiles.of_units, dialogues) if dialogues else {}
        for unit_id, dialogue in dialogues.items():
            profile, connection = found.get(unit_id), self.connections.get(unit_id)
            session = dialogue.session
            if dialogue is not self._dialogues.get(unit_id) or profile == session.profile:
                continue
            if profile is None or profile.token_hash != session.profile.token_hash:
                del self._dialogues[unit_id]
                if connection:
                    connection.dismiss(REFUSED, WRONG_TOKEN)
            elif connection and not connection.ended and (reason := _outdated(connection, profile)):
                connection.dismiss(REPLACED, reason)
            elif profile.resident_id != session.profile.resident_id:
                self._switch_resident(dialogue, profile)
            else:
                session.update(profile)

    async def _offer_what_is_due(self) -> None:
        """Claim the reminders, messages and check-ins that are due, and offer each to its unit."""
        of_idle = (each.session.profile for each in self.connections.values() if each.idle)
        idle = {profile.resident_id: profile for profile in of_idle if profile.resident_id}
        if not (idle and await self._journal.settled()):
            return
        busy = sum(each.dialogue.checking_in for each in self.connections.values())
        most = self._limits.check_ins_at_once - busy
        for claim in await self._store.change(delivery.claim, idle, utc_now(), most):
            offer = DeliveryAttempt(claim, self._journal, self._limits.offer_s)
            connection = self.connections.get(claim.unit_id)
            is_hers = connection and whose(connection.session.profile) == claim.resident_id
            if connection and is_hers and connection.idle:
                connection.dialogue.offer(offer)
            else:
                offer.withdraw()


def _outdated(connection: Connection, profile: ResidentProfile) -> str | None:
    """Return why a connection must be closed after this change of profile, if it must."""
    before, ours = connection.session.profile, connection.id
    if before.connection == ours and profile.connection not in (None, ours):
        return "the unit has connected to another gateway"
    if profile.resident_id != before.resident_id and connection.dialogue.conversation:
        return "the unit has another resident"
    return None
