"""Passing a resident's words to one of their contacts, after a read-back and a yes."""

from collections.abc import Sequence
from functools import partial

from companion_tools.care import outbox
from companion_tools.gateway.dialogue.question import Answer, Asked, Question
from companion_tools.language.english import assent, day_lines, messaging
from companion_tools.language.english.help_lines import NO, YES
from companion_tools.language.english.messaging import Person
from companion_tools.language.english.words import listing, plain
from companion_tools.store import clock

MAX_CHARS = 300
MOST_AN_HOUR = 10
_BY = {"sms": "text", "mail": "email"}
_NOT_SENT = "All right. I have not sent it."


async def answer(asked: Asked) -> Answer:
    if not (people := _people(asked)):
        return Answer("I am sorry, I have nobody to send messages to. Please ask your carer.")
    draft = messaging.draft(asked.text, [person.name for person in people])
    return _go_on(messaging.meant(draft.who, people), draft.words, asked)


def _people(asked: Asked) -> list[Person]:
    """Return whom she can write to. Somebody who is both family and staff is there once."""
    home, by_url = asked.room.home, dict[str, Person]()
    for one in home.contacts + home.staff:
        by = _BY.get(one.url.partition(":")[0], "")
        by_url.setdefault(one.url, Person(one.id, one.name, one in home.staff, by))
    return messaging.people(list(by_url.values()))


def _go_on(likely: Sequence[Person], words: str, asked: Asked) -> Answer:
    if len(likely) != 1:
        offered = likely or _people(asked)
        labels = tuple(dict.fromkeys(person.label for person in offered))
        if likely and not labels[1:]:
            return Answer(
                f"I know more than one {likely[0].name}, and cannot tell which you mean,"
                " so I have not sent it. Please ask your carer to give me their full names."
            )
        question = Question(partial(_take_name, offered, words), "Send it to whom?", labels[:4])
        whom = listing(labels, "or")
        return Answer(f"I can send a message to {whom}. Who shall I send it to?", question)
    [to] = likely
    if not 0 < len(words) <= MAX_CHARS:
        too_long = "That is too long for me to send. " * bool(words)
        question = Question(partial(_take_words, to), "What shall I say?")
        return Answer(f"{too_long}What would you like to say to {to.label}?", question)
    return _read_back(to, words)


def _read_back(to: Person, words: str, again: bool = False) -> Answer:
    question = Question(partial(_take_yes, to, words, again), f"Send it to {to.label}?", (YES, NO))
    opening = "Please say yes or no. " * again
    return Answer(f"{opening}Your message to {to.label} is: {words} Shall I send it?", question)


async def _take_name(offered: Sequence[Person], words: str, asked: Asked) -> Answer:
    people = _people(asked)
    likely = [person for person in offered if person.label == asked.text]
    likely = likely or messaging.meant(asked.text, people)
    if offered[1:] and len({plain(person.name) for person in offered}) == 1:
        likely = likely or messaging.described(asked.text, offered)
    elif assent.is_no(asked.text):
        likely = []
    if likely:
        return _go_on(likely, words, asked)
    if len(people) == 1 and assent.is_go_ahead(asked.text):
        return _go_on(people, words, asked)
    return Answer("I have not sent a message.")


async def _take_words(to: Person, asked: Asked) -> Answer:
    if assent.is_called_off(asked.text):
        return Answer(day_lines.NEVER_MIND)
    return _go_on([to], messaging.dictated(asked.text), asked)


async def _take_yes(to: Person, words: str, again: bool, asked: Asked) -> Answer:
    if assent.is_go_ahead(asked.text, also="send(?: it| that)?"):
        return Answer(await _send(to, words, asked))
    if asked.heard.intent == "message":  # "No, tell her that I will be late"
        people = _people(asked)
        other = messaging.draft(asked.text, [person.name for person in people])
        return _go_on(messaging.meant(other.who, people) or [to], other.words or words, asked)
    if again or assent.is_no(asked.text) or assent.is_called_off(asked.text):
        return Answer(_NOT_SENT)
    if asked.heard.intent == "goodbye":
        return Answer(_NOT_SENT, goodbye=True)
    return _read_back(to, words, again=True)


async def _send(to: Person, words: str, asked: Asked) -> str:
    home, sent_at = asked.room.home, asked.room.messages_sent_at
    sent_at[:] = [at for at in sent_at if at > clock.ticks() - 3600]
    if len(sent_at) >= MOST_AN_HOUR:
        return f"I have not sent it, because I can send only {MOST_AN_HOUR} messages in an hour."
    sent_at.append(clock.ticks())
    contacts, name = (
        [c for c in home.contacts + home.staff if c.id == to.id],
        home.name_for_contacts,
    )
    messages = outbox.address(
        f"{outbox.HER_WORDS}{asked.key}",
        contacts,
        asked.now,
        resident_id=home.resident_id,
        title=f"A message from {name}",
        body=f'{name} says: "{words}" (Spoken to their companion, which cannot take a reply.)',
    )
    sender = asked.services.outbox
    sender.post(messages)
    await sender.until(
        lambda: not any(m.sending for m in messages), asked.services.limits.message_s
    )
    if any(message.taken for message in messages):
        return f"I have sent your message to {to.label}."
    if any(m.sending or m.attempts[-1].outcome == "timed out" for m in messages):
        return (
            f"I cannot tell whether your message has reached {to.label}. Please try the telephone."
        )
    sorry = f"I am sorry, I could not send your message to {to.label}."
    return f"{sorry}{' I will keep trying.' * bool(messages)} Please try the telephone."
