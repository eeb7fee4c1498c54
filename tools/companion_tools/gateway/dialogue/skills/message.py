"""Passing a resident's words to one of their contacts, after a read-back and a yes."""

from collections.abc import Sequence
from functools import partial

from companion_tools.care.notifications import outbox
from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.language.en import day_lines, messaging, yes_no
from companion_tools.language.en.help_lines import NO, YES
from companion_tools.language.en.messaging import Person
from companion_tools.language.en.words import listing, plain
from companion_tools.store import clock
from companion_tools.store.profiles import ContactProfile

MAX_CHARS = 300
MOST_AN_HOUR = 10
_BY = {"sms": "text", "mail": "email"}
_RING_ME = "Please ring me."
_NOT_SENT = "All right. I have not sent it."


async def answer(asked: Asked) -> SkillReply:
    if not (people := _people(asked)):
        return SkillReply("I am sorry, I have nobody to send messages to. Please ask your carer.")
    draft = messaging.draft(asked.text, [person.name for person in people])
    return _go_on(messaging.meant(draft.who, people), draft.words, asked)


def offer_to_ask_for_a_call(asked: Asked) -> SkillReply | None:
    """Return the answer to "Ring Sue", if she may mean one of her contacts."""
    likely = messaging.to_ring(asked.text, _people(asked))
    return _go_on(likely, _RING_ME, asked) if likely else None


async def ask_staff(what: str, action: str, asked: Asked) -> str:
    """Send staff a request of hers, without her words, and return what is true of it."""
    profile = asked.session.profile
    if not profile.staff:
        return "I have nobody on the staff to send that to. Please ask your carer."
    title, flat = f"{profile.name_for_contacts} {what}", f" ({profile.flat})" * bool(profile.flat)
    body = f"{profile.name_for_contacts}{flat} {what}. {action}"
    return await _post(f"request/{asked.key}", profile.staff, "the staff", title, body, asked)


def _people(asked: Asked) -> list[Person]:
    """Return whom she can write to. Somebody who is both family and staff is there once."""
    profile, by_url = asked.session.profile, dict[str, Person]()
    for one in profile.contacts + profile.staff:
        by = _BY.get(one.url.partition(":")[0], "")
        by_url.setdefault(one.url, Person(one.id, one.name, one in profile.staff, by))
    return messaging.people(list(by_url.values()))


def _go_on(likely: Sequence[Person], words: str, asked: Asked) -> SkillReply:
    if len(likely) != 1:
        offered = likely or _people(asked)
        labels = tuple(dict.fromkeys(person.label for person in offered))
        if likely and not labels[1:]:
            return SkillReply(
                f"I know more than one {likely[0].name}, and cannot tell which you mean,"
                " so I have not sent it. Please ask your carer to give me their full names."
            )
        question = Question(partial(_take_name, offered, words), "Send it to whom?", labels[:4])
        whom = listing(labels, "or")
        if words == _RING_ME:
            return SkillReply(f"I can ask {whom} to ring you. Who shall I ask?", question)
        return SkillReply(f"I can send a message to {whom}. Who shall I send it to?", question)
    [to] = likely
    if not 0 < len(words) <= MAX_CHARS:
        too_long = "That is too long for me to send. " * bool(words)
        question = Question(partial(_take_words, to), "What shall I say?")
        return SkillReply(f"{too_long}What would you like to say to {to.label}?", question)
    return _read_back(to, words)


def _read_back(to: Person, words: str, again: bool = False) -> SkillReply:
    title = f"Send it to {to.label}?"
    asks = f"Your message to {to.label} is: {words} Shall I send it?"
    if words == _RING_ME:
        title, asks = f"Ask {to.label} to ring?", f"Shall I ask {to.label} to ring you?"
    question = Question(partial(_take_yes, to, words, again), title, (YES, NO))
    return SkillReply("Please say yes or no. " * again + asks, question)


async def _take_name(offered: Sequence[Person], words: str, asked: Asked) -> SkillReply:
    people = _people(asked)
    likely = [person for person in offered if person.label == asked.text]
    likely = likely or messaging.meant(asked.text, people)
    if offered[1:] and len({plain(person.name) for person in offered}) == 1:
        likely = likely or messaging.described(asked.text, offered)
    elif yes_no.is_no(asked.text):
        likely = []
    if likely:
        return _go_on(likely, words, asked)
    if len(people) == 1 and yes_no.is_go_ahead(asked.text):
        return _go_on(people, words, asked)
    return SkillReply("I have not sent a message.")


async def _take_words(to: Person, asked: Asked) -> SkillReply:
    if yes_no.is_called_off(asked.text):
        return SkillReply(day_lines.NEVER_MIND)
    return _go_on([to], messaging.dictated(asked.text), asked)


async def _take_yes(to: Person, words: str, again: bool, asked: Asked) -> SkillReply:
    if yes_no.is_go_ahead(asked.text, also="send(?: it| that)?"):
        return SkillReply(await _send(to, words, asked))
    if asked.heard.intent == "message":  # "No, tell her that I will be late"
        people = _people(asked)
        other = messaging.draft(asked.text, [person.name for person in people])
        return _go_on(messaging.meant(other.who, people) or [to], other.words or words, asked)
    if again or yes_no.is_no(asked.text) or yes_no.is_called_off(asked.text):
        return SkillReply(_NOT_SENT)
    if asked.heard.intent == "goodbye":
        return SkillReply(_NOT_SENT, goodbye=True)
    return _read_back(to, words, again=True)


async def _send(to: Person, words: str, asked: Asked) -> str:
    profile, name = asked.session.profile, asked.session.profile.name_for_contacts
    contacts = [contact for contact in profile.contacts + profile.staff if contact.id == to.id]
    body = f'{name} says: "{words}" (Spoken to their companion, which cannot take a reply.)'
    topic = f"{outbox.HER_WORDS}{asked.key}"
    return await _post(topic, contacts, to.label, f"A message from {name}", body, asked)


async def _post(
    topic: str, to: Sequence[ContactProfile], whom: str, title: str, body: str, asked: Asked
) -> str:
    sent_at = asked.session.messages_sent_at
    sent_at[:] = [at for at in sent_at if at > clock.ticks() - 3600]
    if len(sent_at) >= MOST_AN_HOUR:
        return f"I have not sent it, because I can send only {MOST_AN_HOUR} messages in an hour."
    sent_at.append(clock.ticks())
    hers = asked.session.profile.resident_id
    messages = outbox.address(topic, to, asked.now, resident_id=hers, title=title, body=body)
    sender = asked.services.outbox
    sender.post(messages)
    await sender.until(
        lambda: not any(m.sending for m in messages), asked.services.limits.message_s
    )
    if any(message.taken for message in messages):
        return f"I have sent your message to {whom}."
    if any(m.sending or m.attempts[-1].outcome == "timed out" for m in messages):
        return f"I cannot tell whether your message has reached {whom}. Please try the telephone."
    sorry = f"I am sorry, I could not send your message to {whom}."
    return f"{sorry}{' I will keep trying.' * bool(messages)} Please try the telephone."
