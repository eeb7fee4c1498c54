"""Finding the reminder that a resident means, listing hers, and cancelling them."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.question import Asked, SkillReply, yes_or_no
from companion_tools.language import moments
from companion_tools.language.en import changing, day_lines, yes_no
from companion_tools.language.en import reminder_lines as says
from companion_tools.language.en.changing import Which
from companion_tools.language.en.spoken_times import When
from companion_tools.store.agenda import OWN, SCHEDULED, Entry, repeats

_MAX_SPOKEN = 6


def own(asked: Asked) -> list[Entry]:
    """Return the latest occurrence of each open reminder that she has set."""
    hers = (entry for entry in asked.agenda if entry.kind in OWN and entry.is_open)
    latest = {entry.key: entry for entry in hers}.values()
    return sorted(latest, key=lambda entry: (entry.has_sounded, entry.next_at))


def doses_held(asked: Asked) -> bool:
    return bool(asked.session.recalled.doses_held or asked.profile.doses_held_at)


def noun(entry: Entry) -> str:
    return "reminder" if entry.kind != "timer" else "timer" if entry.length_s else "alarm"


def key_words(entry: Entry) -> frozenset[str]:
    return changing.key_words(f"{entry.text} {entry.dose} {says.CHECK_IN * bool(entry.plan)}")


def hers_meant(which: Which, asked: Asked) -> list[Entry]:
    """Return her own reminders that fit her words best, unless a carer's fits better."""
    carers = [entry for entry in asked.agenda if entry.kind in SCHEDULED]
    return [entry for entry in meant(which, own(asked) + carers, asked) if entry.kind in OWN]


def meant(which: Which, entries: Iterable[Entry], asked: Asked) -> list[Entry]:
    """Return the entries that fit her words best, of those that the words do not rule out."""

    def shared(entry: Entry) -> int:
        return len(which.words & key_words(entry))

    likely = [entry for entry in entries if _is_then(entry, which.when, asked.now)]
    if not any(map(shared, likely)):
        if which.noun in ("timer", "alarm"):  # "the kitchen timer" may be one that has no name
            likely = [e for e in likely if e.kind == "timer" and not (which.named and e.text)]
        elif which.named:
            return []
    for fit in shared, lambda entry: noun(entry) == which.noun:
        best = max(map(fit, likely), default=0)
        likely = [entry for entry in likely if fit(entry) == best]
    return likely


def _is_then(entry: Entry, when: When, now: datetime) -> bool:
    at = entry.due_at.astimezone(now.tzinfo)
    wanted = moments.day_of(when, now.date())
    if when.weekday is not None:
        on_the_day = when.weekday in (at.weekday(), *entry.days)
    else:
        on_the_day = not wanted or bool(when.until or day.on(entry, wanted, now))
    return (
        on_the_day
        and (not when.after or when.after.total_seconds() == entry.length_s)
        and (not when.clock or when.clock == at.time().replace(at.hour % 12, at.minute, 0, 0))
        and when.half in ("", moments.as_said(at).half)
        and (not when.every or bool({*when.every} & {*entry.days}))
    )


def one_day(entry: Entry, when: When, now: datetime) -> date | None:
    """Return the one day of a repeating reminder that she has named, if she has."""
    names_it = when.weekday is not None and len(entry.days) == 1  # "my Thursday reminder"
    wanted = None if names_it or when.repeats else moments.day_of(when, now.date())
    if wanted and when.weekday is not None and not day.on(entry, wanted, now):
        wanted += timedelta(7)
    return wanted if repeats(entry) else None


def none_like(which: Which, asked: Asked) -> str:
    """Return the reply for when none of her reminders fits: it is a carer's, or there is none."""
    carers = [entry for entry in asked.agenda if entry.kind in SCHEDULED]
    described = which.words or which.when != When()
    if described and meant(which._replace(named=not which.when.clock), carers, asked):
        return says.NOT_HERS
    if which.noun in ("timer", "alarm"):
        others = any(entry.kind == "timer" for entry in own(asked))
        return says.has_none(which.noun, like_that=others)
    if own(asked):
        return says.has_none(like_that=True)
    return says.NONE_OF_HERS if any(not entry.plan for entry in carers) else says.NONE


def when(entry: Entry, asked: Asked) -> str:
    at = entry.next_at.astimezone(asked.now.tzinfo)
    repeat = (entry.days, entry.weeks, entry.months, entry.last_day)
    return day_lines.spoken_when(at, asked.now, *(repeat if entry.state == "waiting" else ()))


def offered(entry: Entry, asked: Asked) -> str:
    """Return a sentence that describes a reminder, such as "You have a timer for 5 minutes"."""
    if entry.kind == "timer" and entry.length_s:
        return says.has_timer(entry.length_s, entry.text)
    return says.has_one(when(entry, asked), day.subject(entry))


def time_left(entry: Entry, asked: Asked) -> str:
    others = any(other.length_s and other.key != entry.key for other in own(asked))
    name = says.timer_name(entry.kind, day.subject(entry), entry.length_s or 0, others)
    finished = entry.times_spoken and entry.state != "due"
    left = timedelta(0) if finished else entry.left(asked.now)
    return says.time_left(name, left, paused=entry.state == "paused")


async def listing(asked: Asked) -> SkillReply:
    if not await asked.session.refresh():
        return SkillReply(day_lines.NOT_NOW)
    profile, agenda = asked.profile, [entry for entry in asked.agenda if not entry.plan]
    which = changing.which(asked.text, asked.now)
    coming = [e for e in agenda if e.state == "paused" or day.will_sound(profile, e, e.next_at)]
    coming = sorted({e.item_id: e for e in coming}.values(), key=lambda entry: entry.next_at)
    if not coming and any(e.state == "waiting" and e.kind.endswith("reminder") for e in agenda):
        return SkillReply(says.PAUSED)
    if which.noun in ("timer", "alarm") or which.named or which.when.has_day:
        if not (coming := meant(which, coming, asked)):
            return SkillReply(says.has_none(which.noun, like_that=which.named))
    elif changing.asks_how_long(asked.text):
        coming = [entry for entry in coming if entry.length_s] or coming
    return SkillReply(_listed(coming, which, asked) if coming else says.NONE)


def _listed(coming: Sequence[Entry], which: Which, asked: Asked) -> str:
    """Return the words for the first few reminders, with their number unless all are timers."""
    timers = [e for e in coming if e.length_s and (e.kind == "timer" or e.state == "paused")]
    said = []
    if timers != coming:
        said.append(says.count(len(coming), which.noun, which.named or which.when.has_day))
    if len(coming) > _MAX_SPOKEN:
        said.append(says.NEXT_FEW.format(_MAX_SPOKEN))
    for entry in coming[:_MAX_SPOKEN]:
        described = says.described(when(entry, asked), day.subject(entry))
        said.append(time_left(entry, asked) if entry in timers else day_lines.sentence(described))
    return " ".join(said)


def edit(entry: Entry, asked: Asked, **changes: object) -> None:
    whose = {"resident_id": asked.profile.resident_id, "series": entry.key, "turn": asked.key}
    asked.session.journal.write(records.reminder_changed, **whose, **changes)


def skip(entry: Entry, first: date, last: date, asked: Asked) -> None:
    """Leave out the days of a repeating reminder from `first` to `last`."""
    days = (first + timedelta(ahead) for ahead in range((last - first).days + 1))
    kept = (one for one in entry.skipped if one >= asked.now.date().isoformat())
    edit(entry, asked, skipped=sorted({*kept, *map(date.isoformat, days)}))


async def cancel(asked: Asked) -> SkillReply:
    """Offer to cancel a reminder. It asks first, since nobody would miss the wrong one in time."""
    if not await asked.session.refresh():
        return SkillReply(day_lines.NOT_NOW)
    which, hers = changing.which(asked.text, asked.now), own(asked)
    everything = which.every_one and which.noun in ("", "reminder")
    if not (likely := hers_meant(which._replace(noun="") if everything else which, asked)):
        return SkillReply(none_like(which, asked))
    is_a_span = which.when.has_day and which.when.until  # such as "next week"
    if which.when.unsure_day and not is_a_span and any(map(repeats, likely)):
        return SkillReply(says.WHICH_DAY)
    if not (likely[1:] and which.every_one):
        return _offer(likely, which.when, asked)
    take = partial(_take_answer, likely, [], which.when)
    words = says.cancel_all(len(likely), which.noun, are_all_hers=likely == hers)
    return SkillReply(words, yes_or_no(take, says.CANCEL_ALL_TITLE))


def _offer(likely: Sequence[Entry], said: When, asked: Asked) -> SkillReply:
    first = one_day(likely[0], said, asked.now)
    question = says.cancel_it(first, said.until or first, asked.now.date())
    take = partial(_take_answer, likely[:1], likely[1:], said)
    return SkillReply(f"{offered(likely[0], asked)} {question}", yes_or_no(take, says.CANCEL_TITLE))


async def _take_answer(
    entries: Sequence[Entry], others: Sequence[Entry], said: When, asked: Asked
) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text, also=says.YES_TO_CANCEL):
        days = [one_day(entry, said, asked.now) for entry in entries]
        for entry, first in zip(entries, days, strict=True):
            if first:
                skip(entry, first, said.until or first, asked)
            else:
                asked.session.journal.write(records.reminder_cancelled, series=entry.key)
        return SkillReply(says.cancelled(len(entries), some_days=any(days)))
    if others and yes_no.is_no(asked.text):
        return _offer(others, said, asked)
    asks_for_more = asked.heard.intent not in (None, "cancel") and not yes_no.is_no(asked.text)
    return None if asks_for_more else SkillReply(says.NOT_CANCELLED)
