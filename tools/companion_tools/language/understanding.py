"""What an utterance means to the companion. It is worked out once, and stored with its turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from companion.settings import DEFAULTS
from companion_tools.language import concern, requests
from companion_tools.language.classifier import tuned
from companion_tools.language.concern import Trouble
from companion_tools.language.en import dangers, medicines, tenses
from companion_tools.language.en.calls import is_plain_call, is_summons
from companion_tools.language.en.choices import says_where_it_is
from companion_tools.language.en.intents import MAY_BEGIN_MORE, Command, Intent, recognise
from companion_tools.language.en.interjections import has_no_words
from companion_tools.language.en.questions import is_question
from companion_tools.language.en.remembering import worth_keeping
from companion_tools.language.en.words import plain
from companion_tools.language.waiting import share_of_patience

MAX_CHARS = 4000  # of a transcript; the rest is ignored
PATIENCE_MS: int = DEFAULTS["patience_ms"]
SURE_MS = 600  # a wait this short means that the words are clearly finished

Concern = Literal["none", "ask", "alert"]
# More words may change what is done about these.
_MAY_GO_ON = (
    *("forget", "remind", "change", "cancel", "message"),
    *("call_me", "pause", "volume", "mute", "taken"),
)
_FOR_ANYBODY = (*get_args(Command), "time", "day")


@dataclass(frozen=True)
class Understanding:
    text: str = ""
    intent: Intent | None = None  # what code answers, in place of the LLM
    memories: tuple[str, ...] = ()  # its sentences that are worth keeping
    concern: Concern = "none"  # "alert" exactly when the intent is "help"
    trouble: Trouble | None = None  # of which kind the concern is, if the words tell
    suicidal: bool = False  # plainly, so staff are told with no question. Never without a concern
    quote: str = ""  # the words that gave rise to a concern of "ask"
    past_trouble: bool = False  # it tells of trouble that is over, which has no concern
    wait_ms: int = PATIENCE_MS  # the silence that ends the turn, at the default patience

    @property
    def finished(self) -> bool:
        return self.wait_ms <= SURE_MS

    @property
    def wordless(self) -> bool:
        """Return whether it is empty, or only such sounds as "Ahh!"."""
        return has_no_words(self.text)


def load() -> None:
    """Load all that `understand` needs, so that no resident waits for it."""
    tuned(concern.TUNING)
    tuned(requests.TUNING)


def understand(
    transcript: str, choices: Sequence[str] = (), companion: str = "", contacts: Sequence[str] = ()
) -> Understanding:
    """Return what a transcript means. It runs a model, so keep it off the event loop.

    `choices` are the answers on the unit's screen; `companion` and `contacts` are names.
    """
    text = transcript.strip()[:MAX_CHARS]
    intent = recognise(text)
    trouble, suicidal = concern.assess(text)
    # These get the full wait: what follows may change them, and a message cannot be unsent.
    if is_plain_call(text, [companion, *contacts]):
        return Understanding(text, "help", (), "alert", "emergency", suicidal)
    if is_summons(text, contacts) and not suicidal:
        trouble = "emergency"
    if trouble and not says_where_it_is(text, choices):  # "They" are then no intruders
        return Understanding(text, intent, (), "ask", trouble, suicidal, concern.quote(text))
    asked = None if intent else _request(text, choices)
    memories, intent = () if asked else worth_keeping(text), intent or asked
    return Understanding(text, intent, memories, wait_ms=_wait_ms(text, intent, choices))


def as_story(heard: Understanding, question: str, names: Sequence[str]) -> Understanding:
    """Return an utterance as the answer to a question about the past. It runs a model.

    Only danger in the present stays a concern, and talk of suicide or of an overdose.
    """
    text, present = heard.text, tenses.present_part(heard.text)
    asked = replace(heard, concern="ask", trouble=heard.trouble or "emergency")
    if heard.concern == "none":
        of_danger = dangers.named(question) - {dangers.OTHER}
        is_now = of_danger and tenses.has_just_happened(text)
        return replace(asked, intent=None, quote=concern.quote(text)) if is_now else heard
    if heard.suicidal or heard.trouble == "suicide" or dangers.OVERDOSE in dangers.named(text):
        return heard
    if heard.concern == "alert" and is_plain_call(tenses.without_the_fall(present), names):
        return heard
    if tenses.speaks_of_now(text) or tenses.may_go_on(text) or concern.assess(present).trouble:
        return replace(asked, intent=None, quote=concern.quote(text))
    return Understanding(text, past_trouble=True)


def understand_audience(
    transcript: str, choices: Sequence[str], companion: str, was_asked: bool = False
) -> Understanding:
    """Return what somebody who is not a resident means. Only a plain call is trouble.

    If a question `was_asked`, words that are all in the past tense are its answer.
    """
    text = transcript.strip()[:MAX_CHARS]
    is_story = was_asked and not tenses.present_part(text)
    if not is_story and is_plain_call(tenses.without_suppositions(text), [companion]):
        return Understanding(text, "help", (), "alert", "emergency")
    intent = recognise(text) or _request(text, choices)
    if intent not in _FOR_ANYBODY and not (intent == "dose" and is_question(text)):
        intent = None
    return Understanding(text, intent, wait_ms=_wait_ms(text, intent, choices))


def _request(text: str, choices: Sequence[str]) -> Intent | None:
    return None if plain(text) in map(plain, choices) else requests.request(text)


def understand_touch(choice: str) -> Understanding:
    """Return a touched choice as an answer, even if its words would be a command when spoken."""
    return Understanding(choice, memories=worth_keeping(choice), wait_ms=0)


def _wait_ms(text: str, intent: Intent | None, choices: Sequence[str]) -> int:
    if intent in _MAY_GO_ON or medicines.named_in(text):
        return PATIENCE_MS
    share, words = share_of_patience(text), plain(text)
    wait_ms = round(share * PATIENCE_MS / 10) * 10
    expected = intent not in (None, "dose") or words in map(plain, choices)
    if expected and share < 1 and words not in MAY_BEGIN_MORE:
        return min(wait_ms, SURE_MS)
    return wait_ms
