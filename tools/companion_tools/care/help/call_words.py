"""What a resident has said in a call: all of it for staff, and less for a named contact.

A contact is shown only trouble that they were told of, and nothing at all from the first sign of
suicide on, since what follows may be about it in words that no rule knows.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.help import escalation
from companion_tools.care.help.calls import TROUBLE
from companion_tools.care.help.escalation import said
from companion_tools.language import concern
from companion_tools.store.conversations import FORGOTTEN
from companion_tools.store.models import Call, CallEvent, ConversationRow, TurnRow

MOST = 60  # utterances that are shown, besides those that raised trouble
_HER_OWN = set(TROUBLE) - {"silence", "withheld"}  # the inputs that come of what she says or does
# Nobody can tell from its words whether an overdose was meant.
_OF_SUICIDE = ("despair", "distress", "overdose")


class Utterance(NamedTuple):
    turn_id: str
    at: datetime
    text: str
    understanding: dict[str, Any] | None
    outcome: str | None


def stored(db: Session, call: Call) -> list[Utterance]:
    """Return the resident's turns from a day before the call on, at any of their units."""
    whose = [ConversationRow.resident_id == call.resident_id]
    whose += [] if call.resident_id else [ConversationRow.unit_id == call.unit_id]
    query = select(TurnRow.id, TurnRow.at, TurnRow.heard, TurnRow.understanding, TurnRow.outcome)
    query = query.join(ConversationRow).where(
        *whose, TurnRow.at > call.events[0].at - escalation.DAY
    )
    return list(map(Utterance._make, db.execute(query.order_by(TurnRow.at, TurnRow.number))))


def for_staff(call: Call, turns: Sequence[Utterance]) -> list[Utterance]:
    """Return the utterances that raised trouble, and the latest of all that followed the first."""
    places = {_place(event, turns) for event in call.events if said(event) in _HER_OWN}
    spoken = [at for at in range(min(places, default=len(turns)), len(turns)) if turns[at].text]
    return [turns[at] for at in sorted(places.intersection(spoken).union(spoken[-MOST:]))]


def for_contact(call: Call, turns: Sequence[Utterance], contact_id: int) -> list[Utterance]:
    """Return the first utterances that a contact may see. It runs a model."""
    signs = [_place(event, turns) for event in call.events if said(event) in _OF_SUICIDE]
    signs += [at for at, turn in enumerate(turns) if _was_taken_for_suicide(turn)]
    changes = {_place(event, turns): until for event, until in _readable(call, contact_id)}
    shown: list[Utterance] = []
    until = None
    for at, turn in enumerate(turns[: min(signs, default=None)]):
        is_a_need = (turn.understanding or {}).get("trouble") in concern.NEEDS
        until = changes.get(at, None if is_a_need else until)
        if until and turn.at <= until:
            unknown = turn.outcome == FORGOTTEN or turn.understanding is None
            if unknown or len(shown) == MOST or concern.may_be_of_suicide(turn.text):
                break
            shown += [turn] if turn.text else []
    return shown


def _readable(call: Call, contact_id: int) -> Iterator[tuple[CallEvent, datetime | None]]:
    """Yield each event that begins or ends trouble, and until when this contact may read on.

    After an alert that is for as long as small talk waits. A check-in's answer is never theirs.
    """
    told = {message.topic for message in call.messages if message.contact_id == contact_id}
    knows_of_alert = False
    for event in call.events:
        if event.row == "alert":
            knows_of_alert = event.key in told
        if said(event) == "alert":
            yield event, event.at + escalation.HOLD if knows_of_alert else None
        elif said(event) in (*_HER_OWN, "all_right"):
            is_theirs = event.key in told and said(event) in ("tell_staff", "unclear")
            yield event, event.at if is_theirs else None


def _place(event: CallEvent, turns: Sequence[Utterance]) -> int:
    """Return the index of the turn that an event came from, or else of the first one after it."""
    parts = event.key.split("/")
    own = (at for at, turn in enumerate(turns) if turn.turn_id in parts)
    if event.row == "answer":  # the key of a worrying answer names its step, and not its turn
        return next(own, max(sum(turn.at <= event.happened_at for turn in turns) - 1, 0))
    return next(own, sum(turn.at <= event.at for turn in turns))


def _was_taken_for_suicide(turn: Utterance) -> bool:
    meant = turn.understanding or {}
    return bool(meant.get("suicidal") or meant.get("trouble") == "suicide")
