"""The WebSocket behind "Talk to Ada": who may talk, the log of it, and the page's messages.

docs/talking.md lists the messages.
"""

import asyncio
import math
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from companion_tools.care.help import escalation
from companion_tools.care.notifications.outbox import ANSWER_PATH
from companion_tools.dashboard import access
from companion_tools.dashboard.pages import Number
from companion_tools.gateway import responders
from companion_tools.gateway.dialogue.dispatch import Dialogue
from companion_tools.gateway.dialogue.talk import Talk
from companion_tools.gateway.responders import Responder
from companion_tools.gateway.services import Services
from companion_tools.gateway.talks import relay, routing
from companion_tools.gateway.units.fleet import Fleet
from companion_tools.language.en import talk_lines
from companion_tools.store.columns import utc_now
from companion_tools.tasks import spawn

MAX_RINGS = 3  # by one person in an hour, that led to no talk
HOUR = timedelta(hours=1)
MAX_UNSENT = 50  # messages, or 2 s of her voice. A page that is further behind loses sound
RELEASE, HERE = "release", "here"

Identify = Callable[[], Awaitable[Responder | None]]


def router(fleet: Fleet, services: Services) -> APIRouter:
    routes, calls = APIRouter(), services.calls

    @routes.websocket(ANSWER_PATH + "{token}/talk")
    async def by_link(socket: WebSocket, token: str) -> None:
        identify = partial(responders.by_link, socket, calls, token)
        await _Page(socket, identify, fleet, services).serve()

    @routes.websocket("/calls/{number}/talk")
    async def by_login(socket: WebSocket, number: Number) -> None:
        identify = partial(responders.by_login, socket, calls, number)
        await _Page(socket, identify, fleet, services).serve()

    return routes


class _Page:
    def __init__(
        self, socket: WebSocket, identify: Identify, fleet: Fleet, services: Services
    ) -> None:
        self._socket, self._identify, self._fleet, self._services = (
            socket,
            identify,
            fleet,
            services,
        )
        self._calls, self._limits = services.calls, services.limits
        self._unsent: asyncio.Queue[bytes | dict[str, str]] = asyncio.Queue()
        self._resident: str | None = None

    async def serve(self) -> None:
        await self._socket.accept()
        # The server raises RuntimeError once it has closed the socket itself.
        with suppress(WebSocketDisconnect, RuntimeError):
            try:
                ending = await self._talk_or_relay()
            except TimeoutError:
                ending = "failed"
            if ending:
                words = talk_lines.ending(ending, self._resident)
                await self._socket.send_json({"state": "ended", "ending": ending, "words": words})
            await self._socket.close()

    async def _talk_or_relay(self) -> str:
        """Return why the talk ended or could not begin, unless another gateway has said so."""
        socket, calls = self._socket, self._calls
        async with asyncio.timeout(self._limits.page_silent_s):
            csrf = (await socket.receive()).get("text") or ""
        if relayed := relay.HEADER in socket.headers:
            await calls.catch_up()
        responder = await self._identify()
        if not (responder and access.is_csrf_of(socket, csrf)):
            return "not_allowed"
        self._resident = responder.case.profile.name
        route = await routing.find(responder.case, self._fleet, calls)
        if route.gateway and not relayed:
            site = self._services.help_settings.public_url
            return "" if await relay.relay(socket, csrf, route.gateway, site) else "failed"
        responder = responders.claim(socket, calls, responder)
        if route.obstacle or route.gateway:
            return route.obstacle or "failed"
        dialogue = self._fleet.connections[route.unit_id].dialogue
        at_the_unit = responder.case._replace(profile=dialogue.session.profile)  # for the log
        return await self._talk(responder._replace(case=at_the_unit), dialogue)

    async def _talk(self, responder: Responder, dialogue: Dialogue) -> str:
        unasked, other = _may_connect_unasked(responder), dialogue.talk
        if other and unasked and not other.agreed:
            other.end("gave_way")  # a ring through a forwarded link must not keep staff waiting
        elif other and other.state != "ended":
            return "busy"
        if not unasked and _rings(responder) >= MAX_RINGS:
            return "rung_enough"
        name = talk_lines.from_the_staff(responder.name) if responder.operator else responder.name
        talk = dialogue.talk = Talk(dialogue.safety, name, unasked)
        changed, began = asyncio.Event(), False
        talk.on_change, talk.on_sound = changed.set, lambda samples: self._send(samples.tobytes())
        tasks = spawn(self._read(talk)), spawn(self._write()), spawn(self._recheck(talk, unasked))
        try:
            while talk.state != "ended":
                changed.clear()
                words = talk_lines.state(talk.state, self._resident, math.ceil(talk.left_s / 60))
                self._send({"state": talk.state, "words": words})
                talk.go_on(mid_turn=bool(dialogue.turn and not dialogue.turn.over))
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), self._limits.talk_tick_s)
                if talk.connected and not began:
                    began = True
                    await self._log(responder, "talk_began")
        finally:
            talk.end("failed")
            for task in tasks:
                task.cancel()
            if dialogue.talk is talk:
                dialogue.talk = None
            if talk.sounded:
                why = talk_lines.ending(talk.ending, self._resident)
                words = talk_lines.logged(responder.name, began, why)
                input = "talk_ended" if began else "ring_ended"
                await self._log(responder, input, detail=words, about=talk.ending)
        return talk.ending

    async def _read(self, talk: Talk) -> None:
        """Pass on the responder's voice. She must not be left talking to a page that has gone."""
        try:
            while True:
                async with asyncio.timeout(self._limits.page_silent_s):
                    frame = await self._socket.receive()
                if frame.get("bytes"):
                    talk.speak(np.frombuffer(frame["bytes"], "<i2"))
                elif frame.get("text") == RELEASE:
                    talk.release()
                elif frame.get("text") != HERE:
                    return talk.end("hung_up" if frame.get("code") == 1000 else "page_lost")
        except TimeoutError:
            talk.end("page_lost")
        except ValueError:
            talk.end("failed")

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                if isinstance(frame := await self._unsent.get(), bytes):
                    await self._socket.send_bytes(frame)
                else:
                    await self._socket.send_json(frame)

    async def _recheck(self, talk: Talk, unasked: bool) -> None:
        """End the talk once the call is closed, or the responder has lost the right to it."""

        async def is_refused() -> bool:
            responder = await self._identify()
            return not responder or (unasked and not responder.privileged)

        # An outage hides a login, and must cut nobody off.
        answers = partial(self._services.store.answers, self._limits.lookup_s)
        while not (await is_refused() and await answers() and await is_refused()):
            await asyncio.sleep(self._limits.poll_s)
        talk.end("not_allowed")

    def _send(self, frame: bytes | dict[str, str]) -> None:
        if self._unsent.qsize() < MAX_UNSENT:
            self._unsent.put_nowait(frame)

    async def _log(self, responder: Responder, input: str, **fields: Any) -> None:
        """Add to the call's history, unless the call has been closed."""
        call, profile = responder.case
        if call.id and not self._calls.of(profile):  # a quiet call is not kept in memory
            with suppress(TimeoutError):
                await self._calls.numbered(call.id)
        if (now := self._calls.of(profile)) and now.events[0].key == call.events[0].key:
            self._calls.fire(profile, input, uuid.uuid4().hex, name=responder.name, **fields)


def _may_connect_unasked(responder: Responder) -> bool:
    """Return whether it is staff or a named contact, in a call that is urgent for them.

    A contact whose talk she has stopped needs her yes, until she calls for help again.
    """
    call, link = responder.case.call, responder.message
    alarms = escalation.alarms(call).values()
    if responder.operator:
        return bool(alarms)
    if not (alarms and link and responder.privileged):
        return False
    told = {message.contact_id for one in alarms for message in escalation.messages(call, one)}
    since = call.events[max(map(call.events.index, alarms)) :]
    stopped = any(one.about == "stopped" and one.name == responder.name for one in since)
    return link.contact_id in told and not stopped


def _rings(responder: Responder) -> int:
    rings = (event for event in responder.case.call.events if event.row == "not_put_through")
    return sum(one.name == responder.name and utc_now() - one.at < HOUR for one in rings)
