"""Opens a rehearsal: with a gateway of its own, or joined to one that is running."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from companion_tools.errors import UserError
from companion_tools.sim.board import flash
from companion_tools.sim.board.phone import Phone
from companion_tools.sim.board.process import Runtime
from companion_tools.sim.board.unit import NeverHappenedError
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.rehearsal.inbox import Inbox
from companion_tools.sim.rehearsal.relay import Relay
from companion_tools.sim.rehearsal.scheme import Scheme
from companion_tools.sim.rehearsal.typist import TypedShortWords, Typist
from companion_tools.sim.rehearsal.unit import RehearsalUnit
from companion_tools.sim.rehearsal.wifi import HomeWifi
from companion_tools.speech.lazy import LazyTts
from companion_tools.speech.loading import load_stages, load_tts
from companion_tools.speech.stages import Tts

_SETTINGS = {"wake": ["tap", "hand", "name", "cry"]}


@dataclasses.dataclass(frozen=True)
class Rehearsal:
    """All that the page works and shows."""

    unit: RehearsalUnit
    typist: Typist
    duplex: bool
    gateway: Scheme | Relay
    wifi: HomeWifi


@contextmanager
def on_its_own(
    runtime: Runtime, board: str, plan: Path | None, name: str | None
) -> Iterator[Rehearsal]:
    """Open a rehearsal with a private gateway, whose messages go to the page."""
    stages = load_stages()
    stages = dataclasses.replace(stages, asr=TypedShortWords(stages.asr, lambda: unit.saying))
    gateway = LocalGateway(stages, plan, name, links=True)
    with (
        Inbox() as inbox,
        open_home(gateway, _SETTINGS, RehearsalUnit, runtime=runtime, board=board) as home,
    ):
        unit, scheme = cast(RehearsalUnit, home.unit), Scheme(home, inbox)
        unit.wait_online()
        yield from _with_a_phone(unit, board, load_tts(), scheme)


@contextmanager
def joined(runtime: Runtime, board: str, relay: Relay) -> Iterator[Rehearsal]:
    """Open a rehearsal on a running gateway. It loads only a voice, when a sentence is typed."""
    with relay:
        settings = _SETTINGS | {"gateway": relay.url, "token": relay.token}
        with RehearsalUnit(runtime=runtime, board=board, settings=settings) as unit:
            with suppress(NeverHappenedError):
                unit.wait_until(lambda: unit.online or relay.problem)
            if not unit.online:
                raise UserError(relay.problem or f"{relay.site} sent no welcome; is it a gateway?")
            yield from _with_a_phone(unit, board, LazyTts(load_tts), relay)


def _with_a_phone(
    unit: RehearsalUnit, board: str, voice: Tts, gateway: Scheme | Relay
) -> Iterator[Rehearsal]:
    phone, duplex = Phone(unit), "pdm" in flash.profile(board)
    with phone.browsing() as url:
        yield Rehearsal(unit, Typist(unit, voice), duplex, gateway, HomeWifi(unit, phone, url))
