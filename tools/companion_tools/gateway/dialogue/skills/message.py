"""Sending a resident's words to a contact, after a read-back and a yes, or her request to staff."""

from collections.abc import Sequence
from functools import partial

from companion_tools.care.channels.notify import TIMED_OUT
from companion_tools.care.notifications import outbox
from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply, yes_or_no
from companion_tools.language.en import day_lines, messaging, yes_no
from companion_tools.language.en import skill_lines as says
from companion_tools.language.en.help_lines import STAFF
from companion_tools.language.en.messaging import Person
from companion_tools.language.en.words import plain
from companion_tools.store import clock
from companion_tools.store.profiles import ContactProfile

MAX_CHARS = 300
MAX_AN_HOUR = 10


async def answer(asked: Asked) -> SkillReply:
    if not (people := _people(asked)):
        return SkillReply(says.NO_CONTACTS)
    draft = messaging.draft(asked.text, [person.name for person in people])
    return _go_on(messaging.meant(draft.who, people), draft.words, asked)


async def ask_to_ring_or_decline(asked: Asked) -> SkillReply:
    """Answer a request that the companion cannot meet. "Ring Sue" becomes a message to Sue."""
    likely = messaging.to_ring(asked.text, _people(asked))
    return _go_on(likely, says.RING_ME, asked) if likely else SkillReply(says.cannot(asked.text))


async def ask_to_pause_check_ins(asked: Asked) -> SkillReply:
    """Pass the request to staff. Only they can pause a check-in, which may be what finds a fall."""
    return SkillReply(f"{says.STAFF_DECIDE} {await ask_staff(*says.ASKS_TO_PAUSE, asked)}")


async def ask_staff(what: str, action: str, asked: Asked) -> str:
    """Send staff a request of hers, without her words, and return what to tell her of it."""
    profile = asked.profile
    if not profile.staff:
        return says.NO_STAFF
    title, body = says.request_to_staff(profile.name_for_contacts, profile.flat, what, action)
    return await _post(f"request/{asked.key}", profile.staff, STAFF, title, body, asked)


def _people(asked: Asked) -> list[Person]:
    """Return whom she can write to. Somebody who is both family and staff is there once."""
    profile, by_url = asked.profile, dict[str, Person]()
    for one in profile.contacts + profile.staff:
        by = says.CHANNELS.get(one.url.partition(":")[0], "")
        by_url.setdefault(one.url, Person(one.id, one.name, one in profile.staff, by))
    return messaging.people(list(by_url.values()))


def _go_on(likely: Sequence[Person], words: str, asked: Asked) -> SkillReply:
    """Ask for whichever is missing, the person or the words, or else read the message back."""
    if len(likely) != 1:
        offered = likely or _people(asked)
        labels = tuple(dict.fromkeys(person.label for person in offered))
        if likely and not labels[1:]:
            return SkillReply(says.NAMESAKES.format(likely[0].name))
        question = Question(partial(_take_name, offered, words), says.TO_WHOM_TITLE, labels[:4])
        return SkillReply(says.to_whom(labels, words), question)
    [to] = likely
    if not 0 < len(words) <= MAX_CHARS:
        question = Question(partial(_take_words, to), says.WHAT_WORDS_TITLE)
        return SkillReply(says.what_words(to.label, too_long=bool(words)), question)
    return _read_back(to, words)


def _read_back(to: Person, words: str, again: bool = False) -> SkillReply:
    asks, title = says.read_back(to.label, words, again)
    return SkillReply(asks, yes_or_no(partial(_take_yes, to, words, again), title))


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
    return SkillReply(says.NONE_SENT)


async def _take_words(to: Person, asked: Asked) -> SkillReply:
    if yes_no.is_called_off(asked.text):
        return SkillReply(day_lines.NEVER_MIND)
    return _go_on([to], messaging.dictated(asked.text), asked)


async def _take_yes(to: Person, words: str, again: bool, asked: Asked) -> SkillReply:
    if yes_no.is_go_ahead(asked.text, also=says.YES_TO_SEND):
        profile, topic = asked.profile, outbox.HER_WORDS + asked.key
        contacts = [contact for contact in profile.contacts + profile.staff if contact.id == to.id]
        title, body = says.her_message(profile.name_for_contacts, words)
        return SkillReply(await _post(topic, contacts, to.label, title, body, asked))
    if asked.heard.intent == "message":  # "No, tell her that I will be late"
        people = _people(asked)
        other = messaging.draft(asked.text, [person.name for person in people])
        return _go_on(messaging.meant(other.who, people) or [to], other.words or words, asked)
    if again or yes_no.is_no(asked.text) or yes_no.is_called_off(asked.text):
        return SkillReply(says.NOT_SENT)
    if asked.heard.intent == "goodbye":
        return SkillReply(says.NOT_SENT, goodbye=True)
    return _read_back(to, words, again=True)


async def _post(
    topic: str, to: Sequence[ContactProfile], whom: str, title: str, body: str, asked: Asked
) -> str:
    sent_at = asked.session.messages_sent_at
    sent_at[:] = [at for at in sent_at if at > clock.ticks() - 3600]
    if len(sent_at) >= MAX_AN_HOUR:
        return says.TOO_MANY_SENT.format(MAX_AN_HOUR)
    sent_at.append(clock.ticks())
    hers = asked.profile.resident_id
    messages = outbox.address(topic, to, asked.now, resident_id=hers, title=title, body=body)
    asked.session.services.outbox.post(messages)
    await asked.session.services.outbox.until_sent(messages)
    if any(message.taken for message in messages):
        return says.SENT.format(whom)
    if any(m.sending or m.attempts[-1].outcome == TIMED_OUT for m in messages):
        return says.PERHAPS_SENT.format(whom)
    return says.could_not_send(whom, keeps_trying=bool(messages))
