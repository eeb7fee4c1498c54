"""Carries out the gateway's orders while the unit is idle, and reports how each one went."""

# All text in this file is for staff.

import time

import companion_boot
from companion import protocol, settings
from companion.drivers import board
from companion.system import flash
from companion.system.ticks import elapsed
from companion.update import signed_order
from companion.update.download import AFTER_A_WRITE_MS, Download, trusted_modulus
from companion.update.release import ReleaseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator

    from companion.help.help_request import HelpRequest
    from companion.net.clock import WallClock
    from companion.net.link import Link
    from companion.protocol import Message
    from companion.settings import Settings
    from companion.update.download import Work

PROOF_MS = 30_000  # online on one connection, with no error; longer than the watchdog waits
STEADY_MS = 30 * 60_000  # of running, after which earlier crashes are forgotten
IDLE_FIRST_MS = 5000  # idle before any work, since one conversation often follows another
_ASK_AGAIN_MS = 10_000
_NO_PROGRESS = (0, "", 0, "")  # order, state, percent, detail
_NO_SPACE = 28  # ENOSPC, which the unit's errno module lacks
_TRIAL_WRITES = 24  # boot.json at each step and start, and the settings, at three writes each


def link_settings(config: "Settings") -> "Settings":
    """Return the settings to connect with. Those on trial are not saved until they pass."""
    trial = companion_boot.state["trial"]
    return dict(config, **trial.get("settings", {})) if trial and trial["starts"] else config


def _last_signed_ms() -> int:
    """Return the time of the last signed order, which `companion_boot` stores but never reads."""
    signed_ms: int = companion_boot.state.get("signed_ms", 0)
    return signed_ms


class Updater:
    def __init__(
        self,
        link: "Link",
        clock: "WallClock",
        config: settings.LiveSettings,
        budget: flash.Budget,
        help_request: "HelpRequest",
        shut_down: "Callable[[], None]",
    ) -> None:
        self._link, self._clock, self._config, self._budget = link, clock, config, budget
        self._help, self._shut_down = help_request, shut_down
        self._order: Message | None = None
        self._work: Work | None = None
        self._piece: bytes | None = None
        self._now = self._began = self._busy_at = self._well_since = self._worked = time.ticks_ms()
        self._pause_ms = self._request = self._connection = 0
        self._progress = _NO_PROGRESS
        self._order_stands = False  # the gateway has said so since it was last asked
        companion_boot.attended = False
        trial = companion_boot.trial
        if trial and "settings" in trial and link_settings(config.values) == config.values:
            companion_boot.trial = None  # it had passed, and the power failed just after
        if trial:
            self._report(trial["order"], "trying")
        elif companion_boot.state["outcome"]:
            self._report_outcome()

    def order(self, message: "Message") -> None:
        """Take the gateway's order, in place of any before. Id 0 withdraws it."""
        number, state = message["id"], companion_boot.state
        self._connection = 0  # it may have missed the last report
        if self._order and self._order["id"] == number:
            self._order_stands = True
            return
        self._order = None
        if self._progress[1] in ("waiting", "downloading"):
            self._progress = _NO_PROGRESS
        if self._work and not state["trial"]:
            self._work.close()
            self._work = None
        if state["trial"] and state["trial"]["order"] == number:
            return
        ended = self._progress[0] == number and self._progress[1] in ("done", "failed")
        if state["outcome"] and state["outcome"][0] == number:
            self._report_outcome()
        elif number and not ended:
            self._order = message

    def piece(self, frame: bytearray, count: int) -> None:
        if self._work and protocol.header_id(frame) == self._request:
            self._piece = bytes(frame[protocol.HEADER_BYTES : protocol.HEADER_BYTES + count])

    def reject_release(self, cause: str) -> None:
        """If this is a release on trial, go back to the one before."""
        trial = companion_boot.trial
        if trial and "slot" in trial:
            companion_boot.restart(trial=None, outcome=[trial["order"], cause])

    def restart_proof(self) -> None:
        """Make what is on trial prove itself from the beginning, after an error."""
        self._well_since = self._now

    def poll(self, now: int, idle: bool) -> None:
        """Report progress, and work if idle. It allocates only then, or on a new connection."""
        link, self._now = self._link, now
        if not link.online:
            self.restart_proof()
        elif companion_boot.trial and elapsed(now, self._well_since) >= PROOF_MS:
            companion_boot.trial = None
        if link.online and self._progress[0] and self._connection != link.connections:
            self._send_progress()
        if not idle:
            self._busy_at = now
        elif elapsed(now, self._busy_at) >= IDLE_FIRST_MS:
            self._advance(now)

    def _advance(self, now: int) -> None:
        steady = not companion_boot.safe and elapsed(now, self._began) >= STEADY_MS
        if steady and companion_boot.state["crashes"]:
            self._began = now
            companion_boot.save(crashes=0)
        if companion_boot.state["trial"] and not self._work:
            self._work = self._run_trial()
        elif self._order and not self._work:
            self._work = self._carry_out(self._order)
        if self._work and elapsed(now, self._worked) >= self._pause_ms:
            self._take_a_step(self._work)

    def _take_a_step(self, work: "Work") -> None:
        # After a bug the order begins again. If that ends in crashes, they lead to the USB
        # install's safe mode, which can still update the unit.
        self._work = None
        try:
            self._pause_ms, self._work = next(work), work
        except StopIteration:
            pass
        self._worked = time.ticks_ms()

    def _send_progress(self) -> None:
        self._connection, (order, state, percent, detail) = self._link.connections, self._progress
        self._link.send("order_status", id=order, state=state, percent=percent, detail=detail)

    def _report(self, order: int, state: str, percent: int = 100, detail: str = "") -> None:
        if (order, state, percent, detail) != self._progress:
            self._progress, self._connection = (order, state, percent, detail), 0

    def _report_outcome(self) -> None:
        order, failure = companion_boot.state["outcome"]
        detail = failure and "rolled back: " + failure
        self._report(order, "failed" if failure else "done", 100, detail)

    def _carry_out(self, order: "Message") -> "Work":
        self._report(order["id"], "waiting", 0)
        try:
            if isinstance(order.get("settings"), dict):
                yield from self._change(order)
            elif type(order.get("release_bytes")) is int:
                yield from self._install(order)
            else:
                raise ReleaseError("the unit has no record of it; was it reinstalled?")
        except (ReleaseError, settings.SettingsError) as error:
            self._report(order["id"], "failed", 0, str(error))
        except OSError as error:
            cause = "the flash is full" if error.errno == _NO_SPACE else "flash error %s" % error
            self._report(order["id"], "failed", 0, cause)
        self._order = None

    def _install(self, order: "Message") -> "Work":
        number, total = order["id"], order["release_bytes"]
        first, second = companion_boot.SLOTS
        slot = second if companion_boot.state["slot"] == first else first
        download = Download(
            slot, lambda at, count: self._fetch(number, at, count, total), self._wait_for_budget
        )
        version, entries = yield from download.manifest()
        signed_ms = _last_signed_ms()
        # Or a gateway could go back to such a release, and then change any setting.
        if not signed_order.enforced_by(entries):
            signed_ms = self._verify(order, {"version": version})
        yield from download.files()
        yield from self._begin_trial({"order": number, "starts": 0, "slot": slot}, signed_ms)

    def _change(self, order: "Message") -> "Work":
        changes, forget_wifi = order["settings"], order.get("forget_wifi") is True
        for key in changes:
            if key not in protocol.ORDERED_SETTINGS:
                raise settings.SettingsError("%s cannot be changed from afar" % key)
        current = self._config.values
        wanted = settings.check(dict(current, **changes))
        if not wanted["wifi"]:  # which only an install may ask for
            raise settings.SettingsError("wifi is not set")
        signed_ms = self._verify(order, {"settings": changes, "forget_wifi": forget_wifi})
        if "wifi" in changes and not forget_wifi:
            wanted["wifi"] = settings.add_networks(changes["wifi"], current["wifi"])
            changes = dict(changes, wifi=wanted["wifi"])
        if wanted["gateway"] != current["gateway"] or wanted["wifi"] != current["wifi"]:
            trial = {"order": order["id"], "starts": 0, "settings": changes}
            yield from self._begin_trial(trial, signed_ms)
        else:  # nothing else can take the unit offline
            yield from self._wait_for_budget(2 * flash.WRITES_A_SAVE)
            yield from self._check_order()
            self._adopt(changes)
            companion_boot.save(outcome=[order["id"], ""], signed_ms=signed_ms)
            self._report_outcome()

    def _verify(self, order: "Message", terms: "Message") -> int:
        """Return when the order was signed, or raise ReleaseError."""
        signed_ms = signed_order.check(order, terms, board.unit_id(), trusted_modulus())
        signed_order.check_time(signed_ms, _last_signed_ms(), self._clock.now() or 0)
        return signed_ms

    def _adopt(self, changes: "Settings") -> None:
        self._config.change(changes)
        self._config.save()

    def _begin_trial(self, trial: "Settings", signed_ms: int) -> "Work":
        yield from self._wait_for_budget(_TRIAL_WRITES)
        while self._help.id or not self._link.online:
            yield 0
        yield from self._check_order()
        companion_boot.save(trial=trial, signed_ms=signed_ms)
        self._report(trial["order"], "trying")

    def _check_order(self) -> "Work":
        """Ask whether the order was withdrawn while offline. If so, the answer ends the work."""
        order = self._order
        if order and order.get("checks") is True:  # the gateway says that it will answer
            self._order_stands = False
            yield from self._ask(lambda: self._order_stands, "order_check", id=order["id"])

    def _run_trial(self) -> "Work":
        trial = companion_boot.state["trial"]
        if not trial["starts"]:
            yield 1000  # for the report to leave
            try:
                self._shut_down()
            finally:
                companion_boot.restart()
        while companion_boot.trial:
            yield 0
        if "settings" in trial:
            self._adopt(trial["settings"])
        companion_boot.accept()
        self._report_outcome()

    def _wait_for_budget(self, writes: int) -> "Work":
        while not self._budget.take(writes, self._clock.now()):
            if not self._budget.book():
                order, _, percent, _ = self._progress
                self._report(order, "waiting", percent, "today's flash budget is spent")
            yield AFTER_A_WRITE_MS

    def _fetch(self, order: int, at: int, count: int, total: int) -> "Generator[int, None, bytes]":
        if at + count > total:
            raise ReleaseError("it is cut short")
        self._report(order, "downloading", at * 10 // total * 10)
        self._request, self._piece = self._request % 0xFFFF + 1, None
        place = {"id": order, "request": self._request, "offset": at, "count": count}
        yield from self._ask(lambda: len(self._piece or b"") == count, "fetch", **place)
        return self._piece or b""

    def _ask(self, answered: "Callable[[], bool]", kind: str, **fields: int) -> "Work":
        link, asked_on, asked_at = self._link, 0, 0
        while not answered():
            due = asked_on != link.connections or elapsed(self._now, asked_at) >= _ASK_AGAIN_MS
            if link.online and due:
                asked_on, asked_at = link.connections, self._now
                link.send(kind, **fields)
            yield 0
