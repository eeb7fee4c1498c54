"""A virtual unit that is online: with a scheme of its own, or joined to a running gateway."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from companion_tools.errors import UserError
from companion_tools.sim.board import flash
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.phone import Phone
from companion_tools.sim.board.process import Runtime
from companion_tools.sim.board.unit import NeverHappenedError
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.rehearsal.inbox import Inbox
from companion_tools.sim.rehearsal.relay import Relay
from companion_tools.sim.rehearsal.scheme import Scheme
from companion_tools.sim.rehearsal.typist import ToldShortWords, Typist
from companion_tools.sim.rehearsal.unit import RehearsalUnit
from companion_tools.sim.rehearsal.wifi import HomeWifi
from companion_tools.speech.lazy import LazyTts
from companion_tools.speech.loading import load_stages, load_tts
from companion_tools.speech.stages import Tts

_WAKE = ["tap", "hand", "name", "cry"]


@dataclasses.dataclass(frozen=True)
class Rehearsal:
    unit: RehearsalUnit
    typist: Typist
    duplex: bool
    gateway: Scheme | Relay
    wifi: HomeWifi


@contextmanager
def on_its_own(runtime: Runtime, board: str, plan: Path | None, name: str) -> Iterator[Rehearsal]:
    stages = load_stages()
    stages = dataclasses.replace(stages, asr=ToldShortWords(stages.asr, lambda: unit.saying))
    with Inbox() as inbox, LocalGateway(stages, plan, name, links=True) as gateway:
        scheme = Scheme(gateway, inbox, Parameters.unique_id)
        with _unit(runtime, board, gateway.url, scheme.token) as unit:
            unit.wait_online()
            yield from _furnished(unit, board, load_tts(), scheme)


@contextmanager
def joined(runtime: Runtime, board: str, relay: Relay) -> Iterator[Rehearsal]:
    """It loads no model but a voice, and that only if a sentence is typed."""
    with relay, _unit(runtime, board, relay.url, relay.token) as unit:
        with suppress(NeverHappenedError):
            unit.wait_until(lambda: unit.online or relay.problem)
        if not unit.online:
            raise UserError(relay.problem or f"{relay.site} sent no welcome; is it a gateway?")
        yield from _furnished(unit, board, LazyTts(load_tts), relay)


def _unit(runtime: Runtime, board: str, url: str, token: str) -> RehearsalUnit:
    settings = {"gateway": url, "token": token, "wake": _WAKE}
    return RehearsalUnit(runtime=runtime, board=board, settings=settings)


def _furnished(
    unit: RehearsalUnit, board: str, voice: Tts, gateway: Scheme | Relay
) -> Iterator[Rehearsal]:
    phone, duplex = Phone(unit), "pdm" in flash.profile(board)
    with phone.browsing() as url:
        yield Rehearsal(unit, Typist(unit, voice), duplex, gateway, HomeWifi(unit, phone, url))
