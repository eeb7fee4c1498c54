"""One opening of the hotspot: it serves the form, tries the chosen network, and saves it."""

import binascii
import os

from companion import english
from companion.drivers import board
from companion.settings import MAX_NETWORKS
from companion.system.ticks import elapsed
from companion.wifi_setup import choice, http, page
from companion.wifi_setup.server import ADDRESS, HotspotServer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator

    from companion.net.link import Link
    from companion.settings import LiveSettings

UNUSED_MS = 10 * 60_000  # since it opened, or since the last form
LONGEST_MS = 30 * 60_000
LINGER_MS = 20_000  # for a phone that was dropped to come back and read the result
# A search takes the radio away from a phone that is trying to join, so the two take turns.
FOR_PHONES_MS, FOR_SEARCHING_MS = 30_000, 15_000
GATEWAY_MS = 45_000
# The driver is busy, it has an error that MicroPython has no name for, or there is no room.
_ERRORS = (OSError, RuntimeError, MemoryError)

# Sixteen, so that four random bits pick one. None looks like a digit, and they spell no word.
_LETTERS = "bcdfghjknpstvxyz"
_PHONE_JOINED = english.USE_THE_PHONE % ADDRESS


class SetupSession:
    """The state of one set-up. The unit's screen shows `words`, or without any the `code`."""

    def __init__(self, link: "Link", config: "LiveSettings", now: int) -> None:
        self.words, self.over = english.OPENING_HOTSPOT, False
        self.code = ("", "")  # the hotspot's name and password
        self._link, self._wifi, self._config = link, link.wifi, config
        self._server = HotspotServer(self._serve)
        self._now = self._began = self._used_at = self._busy_at = now
        self._lasts_ms = UNUSED_MS
        self._listed: list[choice.Listed] = []
        self._problem = self._token = ""
        self._forms: dict[str, page.Form] = {}  # the last one, by the address of its phone
        self._phone = self._done = False
        self._job: Iterator[None] | None = self._open()

    def can_show_the_code(self) -> bool:
        return not (self._job or self._done)

    def show_the_code(self) -> None:
        if self.can_show_the_code():
            self.words = ""

    def close(self) -> None:
        if self._job:
            self._job.close()  # type: ignore[attr-defined]
        self._wifi.hold(False)
        self._server.stop()

    def poll(self, now: int) -> None:
        self._now, phone = now, self._server.has_a_phone()
        if phone != self._phone and self.words in ("", _PHONE_JOINED):
            self.words = _PHONE_JOINED if phone else ""
        self._phone = phone
        if phone or self._job:
            self._busy_at = now
        turn_ms = elapsed(now, self._busy_at) % (FOR_PHONES_MS + FOR_SEARCHING_MS)
        self._wifi.hold(turn_ms < FOR_PHONES_MS)
        if self._job:
            self._advance(self._job)
        # In the pass that ends the try, or a phone might get the form in place of the result.
        if self._link.online and not (self._job or self._done):
            self._end(english.CONNECTED % self._wifi.name + self._problem_with_saving())
        unused = elapsed(now, self._used_at) >= self._lasts_ms
        self.over = unused or elapsed(now, self._began) >= LONGEST_MS
        self._server.poll(now)

    def _advance(self, job: "Iterator[None]") -> None:
        try:
            next(job)
            return
        except StopIteration:
            pass
        except _ERRORS:
            self._tell(*english.SETUP_FAILED)
        self._job = None

    def _end(self, words: str) -> None:
        self.words, self._done, self._used_at, self._lasts_ms = words, True, self._now, LINGER_MS

    def _tell(self, what: str, advice: str) -> None:
        self.words, self._problem = what, what + " " + advice

    def _problem_with_saving(self) -> str:
        saved = self._config.saved["wifi"] == self._config.values["wifi"]
        return "" if saved else english.NOT_SAVED

    # Jobs, of which one runs at a time

    def _open(self) -> "Iterator[None]":
        try:
            yield from self._scan()  # first, as a scan would disturb the phone
            self.code = "Companion " + board.unit_id()[-4:].upper(), _new_password()
            self._token = binascii.hexlify(os.urandom(8)).decode()
            self._server.start(*self.code)
        except _ERRORS:
            self._server.stop()
            self._end(english.HOTSPOT_FAILED)

    def _scan(self) -> "Iterator[None]":
        yield from self._wifi.scan()
        self._listed = choice.listing(self._wifi.seen)
        self.words = _PHONE_JOINED if self._phone else ""

    def _try(self, name: str, passwords: "list[str]") -> "Iterator[None]":
        self._wifi.leave()
        failure, password = yield from self._join(name, passwords)
        if failure:
            what, advice = english.NOT_JOINED[failure]
            self._tell(what % name, advice + english.NOTHING_CHANGED)
            return
        self._keep(name, password)
        self.words, joined_at = english.JOINED % name, self._now
        while not self._link.online:
            if elapsed(self._now, joined_at) >= GATEWAY_MS:
                what, advice = english.JOINED_BUT_OFFLINE
                self._tell(what % (name, self._link.problem) + self._problem_with_saving(), advice)
                return
            yield

    def _join(self, name: str, passwords: "list[str]") -> "Generator[None, None, tuple[str, str]]":
        """Try each password, the first twice: a scan can miss a router, and a busy one refuses."""
        failure = password = ""
        try:
            for password in passwords + passwords[:1]:
                yield from self._wifi.scan()
                failure = yield from self._wifi.attempt(name, password)
                if not failure:
                    return "", password
                self._wifi.leave()
        except GeneratorExit:  # or it might join, unsaved, after the hotspot has closed
            self._wifi.leave()
            raise
        return failure, password

    def _keep(self, name: str, password: str) -> None:
        new = {"ssid": name, "password": password}
        networks = choice.kept(self._config.values["wifi"], new, self._wifi.sees)
        self._config.change({"wifi": networks})
        self._wifi.use(networks)
        self._forms = {}  # a stored password is never shown
        try:
            self._config.save()
        except OSError:  # `SystemServices.store` tries again, and reports it
            pass

    # The phone's requests

    def _serve(self, request: http.Request, phone: str) -> bytes:
        """Answer a request. Any other address is redirected, which makes a phone open the page."""
        if request.host != ADDRESS.encode() or request.path != b"/":
            return http.response("302 Found", location="http://%s/" % ADDRESS)
        if request.posted:
            self._take(http.form(request.body), phone)
            return http.response("303 See Other", location="/")
        if self._done or self._job:
            return http.response("200 OK", (page.done if self._done else page.wait)(self.words))
        full = len(self._config.values["wifi"]) >= MAX_NETWORKS
        typed = self._forms.get(phone, {})
        form = page.choose(self._listed, typed, self._problem, self._token, full)
        return http.response("200 OK", form)

    def _take(self, form: "page.Form", phone: str) -> None:
        """Act on a submitted form, if its token shows that it came from our own page."""
        if self._job or self._done:
            return
        if form.get(b"visit") != self._token.encode():
            self._problem = english.PAGE_OUT_OF_DATE
            return
        self._used_at, self._problem = self._now, ""
        if b"again" in form:
            self.words, self._job = english.SCANNING, self._scan()
            return
        self._forms = {phone: form}
        try:
            name = choice.name_in(form, self._listed)
            self._job = self._try(name, choice.passwords_in(form, name, self._listed))
            self.words = english.TRYING % name
        except choice.ChoiceError as error:
            self._problem = str(error)


def _new_password() -> str:
    """Return one such as "hkzb-tcxn-pfds". The chip's numbers are random while its radio is on."""
    return "-".join(["".join([_LETTERS[byte & 15] for byte in os.urandom(4)]) for _ in range(3)])
