"""Follows how a call for help stands, and chooses words about it that are true."""

from companion import english
from companion.protocol import ASKING, HELP_STATES, MAX_NEWS_CHARACTERS, SENDING, TOLD, UNREACHED
from companion.system.ticks import elapsed
from companion.turn.fsm import TOUCHED
from companion.ui.text import drawable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.help.help_request import HelpRequest
    from companion.protocol import Message

KEEP_MS = 3_600_000 - 20_000  # an hour without a gateway, less the time taken to notice that

# Without a gateway only news of someone who was told stays true.
_WORDS_WHEN_LOST = {
    ASKING: english.HELP_UNSURE,
    SENDING: english.HELP_UNSURE,
    UNREACHED: english.NOBODY_REACHED,
}


class HelpNews:
    def __init__(self, request: "HelpRequest") -> None:
        self._request = request
        self._state = self._words = ""
        self._lost_at: int | None = None

    def state(self) -> str:
        """Return how the call stands. Until `help_ack`, the gateway's news is of an older one."""
        return TOUCHED if self._request.id else self._state

    def words(self, calling: bool) -> str:
        """Return the news to show. `calling` is whether a touch still awaits its answer."""
        if self._request.id:
            return english.CALLING_FOR_HELP if calling else english.NOBODY_REACHED
        return self._words

    def take(self, display: "Message") -> None:
        """Take the call's state and news from a `display` message."""
        state, news = display.get("help") or "", display.get("news")
        if state and state not in HELP_STATES:
            state = SENDING  # a later gateway's word: all that is known is that one is open
        self._set(state, drawable(news[:MAX_NEWS_CHARACTERS]) if isinstance(news, str) else "")

    def acknowledged(self, number: int) -> None:
        if self._request.acknowledged(number):
            self._set(SENDING, english.CALLING_FOR_HELP)

    def poll(self, now: int, online: bool) -> None:
        """Drop news that a lost link makes unsure, until a gateway says again how things stand."""
        if self._lost_at is not None:
            if elapsed(now, self._lost_at) >= KEEP_MS:
                self._set("", "")
        elif not online:
            self._lost_at = now
            if self._state != TOLD:
                self._words = _WORDS_WHEN_LOST.get(self._state, "")

    def _set(self, state: str, news: str) -> None:
        self._state, self._words = state, news.strip()
        self._lost_at = None
