"""Passing a resident's words to one of their contacts, after a read-back and a yes."""

import asyncio
import time
from functools import partial

from companion_tools.care import notify
from companion_tools.gateway.dialogue.requests.answer import Answer, Asked, Question
from companion_tools.language.english import assent, day_lines, messaging
from companion_tools.language.english.help_lines import NO, YES
from companion_tools.language.english.messaging import Draft
from companion_tools.language.english.words import listing
from companion_tools.logs import log
from companion_tools.store.homes import Recipient

MAX_CHARS = 300
MOST_AN_HOUR = 10
_NOT_SENT = "All right. I have not sent it."


async def answer(asked: Asked) -> Answer:
    if not (names := list(_people(asked))):
        return Answer("I am sorry, I have nobody to send messages to. Please ask your carer.")
    return _go_on(messaging.draft(asked.text, names), asked)


def _people(asked: Asked) -> dict[str, list[Recipient]]:
    """One person may have several addresses, under one name."""
    home, people = asked.room.home, dict[str, list[Recipient]]()
    for contact in home.contacts + home.staff:
        people.setdefault(contact.name, []).append(contact)
    return people


def _go_on(draft: Draft, asked: Asked) -> Answer:
    names = list(_people(asked))
    likely = messaging.meant(draft.who, names)
    if len(likely) != 1:
        offered = likely or names
        question = Question(partial(_take_name, draft), "Send it to whom?", tuple(offered[:4]))
        whom = listing(offered, "or")
        return Answer(f"I can send a message to {whom}. Who shall I send it to?", question)
    draft = draft._replace(who=likely[0])
    if not 0 < len(draft.words) <= MAX_CHARS:
        too_long = "That is too long for me to send. " * bool(draft.words)
        question = Question(partial(_take_words, draft), "What shall I say?")
        return Answer(f"{too_long}What would you like to say to {draft.who}?", question)
    return _read_back(draft)


def _read_back(draft: Draft, again: bool = False) -> Answer:
    question = Question(partial(_take_yes, draft, again), f"Send it to {draft.who}?", (YES, NO))
    opening = "Please say yes or no. " * again
    said = f"{opening}Your message to {draft.who} is: {draft.words} Shall I send it?"
    return Answer(said, question)


async def _take_name(draft: Draft, asked: Asked) -> Answer:
    names = list(_people(asked))
    if messaging.meant(asked.text, names) and not assent.is_no(asked.text):
        return _go_on(draft._replace(who=asked.text), asked)
    if len(names) == 1 and assent.is_go_ahead(asked.text):
        return _go_on(draft._replace(who=names[0]), asked)
    return Answer("I have not sent a message.")


async def _take_words(draft: Draft, asked: Asked) -> Answer:
    if assent.is_called_off(asked.text):
        return Answer(day_lines.NEVER_MIND)
    return _go_on(draft._replace(words=messaging.dictated(asked.text)), asked)


async def _take_yes(draft: Draft, again: bool, asked: Asked) -> Answer:
    if assent.is_go_ahead(asked.text, also="send(?: it| that)?"):
        return Answer(await _send(draft, asked))
    if asked.heard.intent == "message":  # "No, tell her that I will be late"
        names = list(_people(asked))
        other = messaging.draft(asked.text, names)
        known = messaging.meant(other.who, names)
        return _go_on(Draft(other.who if known else draft.who, other.words or draft.words), asked)
    if again or assent.is_no(asked.text) or assent.is_called_off(asked.text):
        return Answer(_NOT_SENT)
    return (
        Answer(_NOT_SENT, goodbye=True)
        if asked.heard.intent == "goodbye"
        else _read_back(draft, True)
    )


async def _send(draft: Draft, asked: Asked) -> str:
    home, sent_at = asked.room.home, asked.room.messages_sent_at
    sent_at[:] = [at for at in sent_at if at > time.monotonic() - 3600]
    if len(sent_at) >= MOST_AN_HOUR:
        return f"I have not sent it, because I can send only {MOST_AN_HOUR} messages in an hour."
    sent_at.append(time.monotonic())
    contacts = _people(asked).get(draft.who, [])
    urls = [address for contact in contacts for address in notify.addresses(contact.url)]
    name = home.name_for_contacts
    body = f'{name} says: "{draft.words}" (Spoken to their companion, which cannot take a reply.)'
    work = asyncio.to_thread(notify.send_each, urls, f"A message from {name}", body, urgent=False)
    sending = asked.services.errands.spawn(work)
    await asyncio.wait([sending], timeout=asked.services.limits.message_s)
    outcomes = sending.result() if sending.done() else ["timed out"]
    log.info("message", outcomes=outcomes)
    if "taken" in outcomes:
        return f"I have sent your message to {draft.who}."
    if "timed out" in outcomes:  # the service may yet deliver it
        return (
            f"I cannot tell whether your message has reached {draft.who}. Please try the telephone."
        )
    return f"I am sorry, I could not send your message to {draft.who}. Please try the telephone."
