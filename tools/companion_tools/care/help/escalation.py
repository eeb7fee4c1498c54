"""The escalation machine: how a resident's call stands, and who is told of each event in it.

One state, one table, and no I/O, so it works the same with the database down. All that affects
the machine is in this file. `recipients` turns a row's audience into people, and `rota` says whose
turn it is to be told. A resident has one open call, whichever unit heard it.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from companion_tools.store.models import Call, CallEvent, Message
from companion_tools.store.profiles import ResidentProfile

NOTED = "noted"  # nothing in it is urgent. Every call begins here
CALLING = "calling"  # people are told, again and again
COMING = "coming"  # somebody has said that they are going
ATTENDED = "attended"  # somebody has said that they have arrived, so the repeats have ended
WITHDRAWN = "withdrawn"  # the resident has said that they are all right
LAPSED = "lapsed"  # a day has passed, so the repeats have stopped
UNKNOWN = "unknown"  # it was open in a backup that has been restored
CLOSED = "closed"  # by staff, and by nobody else
URGENT = (CALLING, COMING)
ACTIVE = (*URGENT, ATTENDED)  # the resident's agenda waits, and she hears how the call stands
OPEN = (NOTED, *ACTIVE, WITHDRAWN, LAPSED, UNKNOWN)
STAY = ""
BACK = "back"  # to the state that it had before its last event

SAME_TROUBLE = timedelta(minutes=10)  # within which more of it sends no further message
HOLD = timedelta(hours=1)  # of the agenda, from the resident's last sign of trouble
OVERDUE = timedelta(minutes=20)  # the longest that answers pause the repeats
DAY = timedelta(days=1)
MAX_ANSWERS = 40  # in one call, through one person's links

ALARMS = ("alert", "distress")  # the rows whose messages are urgent
ANSWERS = ("going", "cannot", "arrived")  # the inputs by which people answer
TOLD_AGAIN = ("overdue", "all_declined")  # the rows after which everybody must answer afresh
TAKEN_BACK = ("not_there", "others_going")  # the rows of an arrival that became "I can't"
WITHDRAWALS = ("withdrawn", "alert_withdrawn")

Who = tuple[int | None, int | str]  # a contact and one of its addresses, or None and a login


def always(call: Call, event: CallEvent) -> bool:
    return True


def is_more_of(row: str) -> Callable[[Call, CallEvent], bool]:
    """Return a guard that passes if people have just been told of this, with the same dangers."""

    def guard(call: Call, event: CallEvent) -> bool:
        lately = [e for e in standing(call) if e.row == row and abs(event.at - e.at) < SAME_TROUBLE]
        return bool(lately) and set(event.dangers) <= {one for e in lately for one in e.dangers}

    return guard


def is_asking(call: Call, event: CallEvent) -> bool:
    return call.asked_by is not None


def is_first_overdose(call: Call, event: CallEvent) -> bool:
    earlier = (e for e in call.events if e.row == "overdose")
    return all(abs(event.at - e.at) >= SAME_TROUBLE for e in earlier)


def is_in_this_call(call: Call, event: CallEvent) -> bool:
    return any(earlier.key == event.about for earlier in call.events)


def was_called(call: Call, event: CallEvent) -> bool:
    """Return whether an alarm that still stands is meant for whoever answers."""
    return any(is_for(call, alarm, event) for alarm in standing(call)) and may_answer(call, event)


def ends_every_alarm(call: Call, event: CallEvent) -> bool:
    return all(_ends(call, alarm, event) for alarm in standing(call))


def leaves_staff_to_call(call: Call, event: CallEvent) -> bool:
    """Return whether a relative's arrival leaves talk of suicide, to which nobody is going."""
    alert, distress = (alarms(call).get(row) for row in ALARMS)
    return bool(alert and _ends(call, alert, event) and distress and not going_to(call, distress))


def was_the_one_there(call: Call, event: CallEvent) -> bool:
    """Return whether an alarm stands again once this person takes back their arrival."""
    return may_answer(call, event) and _standing_without(call, event) != standing(call)


def leaves_others_going(call: Call, event: CallEvent) -> bool:
    alarms = _standing_without(call, event)
    return was_the_one_there(call, event) and bool(going_to(call, alarms[-1]))


def is_overdue(call: Call, event: CallEvent) -> bool:
    cause = overdue_answer(call, event.at)
    return bool(cause and is_going(cause))


def have_all_declined(call: Call, event: CallEvent) -> bool:
    return overdue_answer(call, event.at) is not None


def was_the_last_going(call: Call, event: CallEvent) -> bool:
    return [who(answer) for answer in going(call)] == [who(event)]


def may_answer(call: Call, event: CallEvent) -> bool:
    return _count(call, event, ANSWERS) < MAX_ANSWERS


def may_look(call: Call, event: CallEvent) -> bool:
    return _count(call, event, ("see_details",)) < MAX_ANSWERS


def is_only_an_alert(call: Call, event: CallEvent) -> bool:
    """Return whether an alert stands alone. The resident cannot withdraw talk of suicide."""
    return has_an_alert(call, event) and "distress" not in alarms(call)


def has_an_alert(call: Call, event: CallEvent) -> bool:
    """Return whether an alert is older than the event, which may have waited out an outage."""
    return "alert" in alarms(call) and alarms(call)["alert"].at <= event.at


def is_a_day_old(call: Call, event: CallEvent) -> bool:
    return all(event.at - alarm.at > DAY for alarm in alarms(call).values())


def was_closed_lately(call: Call, event: CallEvent) -> bool:
    return event.at - call.changed_at < DAY


def was_under_way(call: Call, event: CallEvent) -> bool:
    return call.state in URGENT or is_asking(call, event)


# "alerts" is staff and the contacts who take alerts; "told" is whoever got what it takes back;
# "untold" is the staff, if a relative has ended the call before the turn of any of them came.
Audience = Literal["", "everybody", "alerts", "staff", "told", "untold"]


class Row(NamedTuple):
    input: str
    sources: tuple[str, ...]
    target: str
    guard: Callable[[Call, CallEvent], bool]
    audience: Audience = ""


# An input takes the first of its rows that allows it.
# fmt: off
TRANSITIONS = {
    # row                  input            from       to         guard                   tells
    "asking":          Row("worry",         OPEN,      STAY,      always),
    "asking_directly": Row("despair",       OPEN,      STAY,      always),
    "offering":        Row("need",          OPEN,      STAY,      always),
    "wants_staff":     Row("tell_staff",    OPEN,      STAY,      always,                 "staff"),
    "declined":        Row("no",            OPEN,      STAY,      is_asking),
    "unresolved":      Row("unclear",       OPEN,      STAY,      always,                 "staff"),
    "more_alert":      Row("alert",         URGENT,    STAY,      is_more_of("alert")),
    "alert":           Row("alert",         OPEN,      CALLING,   always,             "everybody"),
    "more_distress":   Row("distress",      URGENT,    STAY,      is_more_of("distress")),
    "distress":        Row("distress",      OPEN,      CALLING,   always,                 "staff"),
    "overdose":        Row("overdose",      OPEN,      STAY,      is_first_overdose,      "staff"),
    "more_overdose":   Row("overdose",      OPEN,      STAY,      always),
    "withheld":        Row("withheld",      OPEN,      STAY,      always,                 "staff"),
    "answer":          Row("answer",        OPEN,      STAY,      always,                 "staff"),
    "silence":         Row("silence",       OPEN,      STAY,      always,                 "alerts"),
    "answered_late":   Row("answered_late", OPEN,      STAY,      is_in_this_call,        "told"),
    "not_there_yet":   Row("going",         ACTIVE,    COMING,    was_the_one_there),
    "going":           Row("going",         URGENT,    COMING,    was_called),
    "looking_in":      Row("going",         OPEN,      STAY,      may_answer),
    "others_going":    Row("cannot",        ACTIVE,    COMING,    leaves_others_going),
    "not_there":       Row("cannot",        ACTIVE,    CALLING,   was_the_one_there),
    "not_going":       Row("cannot",        (COMING,), CALLING,   was_the_last_going),
    "cannot":          Row("cannot",        OPEN,      STAY,      may_answer),
    "arrived":         Row("arrived",       URGENT,    ATTENDED,  ends_every_alarm,     "untold"),
    "alert_attended":  Row("arrived",       URGENT,    CALLING,   leaves_staff_to_call),
    "looked_in":       Row("arrived",       OPEN,      STAY,      may_answer),
    "overdue":         Row("overdue",       URGENT,    CALLING,   is_overdue),
    "all_declined":    Row("overdue",       URGENT,    CALLING,   have_all_declined),
    "saw_details":     Row("see_details",   OPEN,      STAY,      may_look),
    "not_put_through": Row("ring_ended",    OPEN,      STAY,      always),
    "talk_began":      Row("talk_began",    OPEN,      STAY,      always),
    "talk_ended":      Row("talk_ended",    OPEN,      STAY,      always),
    "withdrawn":       Row("all_right",     URGENT,    WITHDRAWN, is_only_an_alert,       "told"),
    "alert_withdrawn": Row("all_right",     URGENT,    CALLING,   has_an_alert,           "told"),
    "lapsed":          Row("time",          URGENT,    LAPSED,    is_a_day_old,           "staff"),
    "restored":        Row("restore",       OPEN,      UNKNOWN,   was_under_way,          "staff"),
    "closed":          Row("close",         OPEN,      CLOSED,    always),
    "reopened":        Row("reopen",        (CLOSED,), BACK,      was_closed_lately),
}
# fmt: on
# The rows that open a question, each with the input that follows a yes, or no answer at all
UNLESS_REFUSED = {"asking": "alert", "asking_directly": "distress", "offering": "tell_staff"}


def begin(profile: ResidentProfile, now: datetime) -> Call:
    whose = {"resident_id": profile.resident_id, "unit_id": profile.unit_id or None}
    return Call(state=NOTED, changed_at=now, events=[], messages=[], **whose)


def fire(call: Call, name: str, event: CallEvent, row: str = "", holder: str = "") -> bool:
    """Take the input's first row that is allowed and add the event, or return False if none is.

    `row` is tried first, where a gateway has acted on it already. `holder` is that gateway.
    """
    rows = [key for key, each in TRANSITIONS.items() if each.input == name]
    for key in sorted(rows, key=lambda key: key != row):
        _, sources, target, guard, _ = TRANSITIONS[key]
        if call.state in sources and guard(call, event):
            if target == BACK:
                target = call.events[-2].state
            call.state, call.changed_at = target or call.state, event.at
            event.row, event.state = key, call.state
            call.events.append(event)
            if name in ALARMS:
                call.trouble_at = event.at
            if key in UNLESS_REFUSED:
                call.asked_by = holder
            elif not open_questions(call):
                call.asked_by = None
            return True
    return False


# What follows from the events


def open_questions(call: Call) -> list[CallEvent]:
    """Return the questions that nothing has settled. Each unit may have one."""
    asked: dict[str | None, CallEvent] = {}
    for event in call.events:
        input, question = TRANSITIONS[event.row].input, asked.get(event.unit_id)
        if event.row in UNLESS_REFUSED:
            asked[event.unit_id] = event
        elif input in ("restore", "close"):
            asked.clear()
        elif question and (input in ("no", "unclear", "alert") or _passes_on(event, question)):
            del asked[event.unit_id]
    return list(asked.values())


def holds_agenda(call: Call, now: datetime) -> bool:
    return bool(call.state in ACTIVE and call.trouble_at and abs(now - call.trouble_at) < HOLD)


def alarms(call: Call) -> dict[str, CallEvent]:
    """Return the latest alert and the latest distress that are still in force, by row."""
    return {alarm.row: alarm for alarm in standing(call)}


def going(call: Call) -> list[CallEvent]:
    """Return the answers of those who have said that they are going, since the last alarm."""
    asked = [event for event in call.events if event.row in (*ALARMS, "alert_withdrawn")]
    given = answers(call, asked[-1]).values() if asked else ()
    standing = alarms(call).values()
    return [e for e in given if is_going(e) and any(is_for(call, a, e) for a in standing)]


def going_to(call: Call, alarm: CallEvent) -> list[CallEvent]:
    """Return the answers that pause an alarm's repeats."""
    return [e for e in answers(call, alarm).values() if is_going(e) and is_for(call, alarm, e)]


def arrived(call: Call) -> list[CallEvent]:
    """Return the answers of those who have said that they have arrived, since the last alarm."""
    since = [*call.events[:1], *(event for event in call.events if event.row in ALARMS)]
    return [e for e in answers(call, since[-1]).values() if said(e) == "arrived"] if since else []


def answers(call: Call, since: CallEvent) -> dict[Who, CallEvent]:
    """Return each person's latest answer. Only arrivals outlast everybody's being told again."""
    given: dict[Who, CallEvent] = {}
    for event in call.events[call.events.index(since) :]:
        if said(event) in ANSWERS:
            given[who(event)] = event
        elif event.row in TOLD_AGAIN:
            given = {one: answer for one, answer in given.items() if said(answer) == "arrived"}
    return given


def said(event: CallEvent) -> str:
    """Return an event's input, which for an answer is one of `ANSWERS`."""
    return TRANSITIONS[event.row].input


def is_going(answer: CallEvent) -> bool:
    return said(answer) == "going"


def who(one: CallEvent | Message) -> Who:
    """Return whose answer or message this is. Ringing a contact counts as their first address."""
    return one.contact_id, max(one.address, 0) if one.contact_id else one.name


def attended_by(call: Call, alarm: CallEvent) -> CallEvent | None:
    """Return the first arrival that ended an alarm, and has not been taken back."""
    arrivals = sorted(_arrivals(call), key=call.events.index)
    return next((one for one in arrivals if is_attended(call, alarm, [one])), None)


def is_attended(call: Call, alarm: CallEvent, arrivals: list[CallEvent]) -> bool:
    """Return whether any of these arrivals ends an alarm."""
    place = call.events.index
    return any(place(one) > place(alarm) and _ends(call, alarm, one) for one in arrivals)


def told_again(call: Call, alarm: CallEvent) -> CallEvent | None:
    """Return the latest event at which everybody was told again of an alarm, if any."""
    later = call.events[call.events.index(alarm) :]
    return next((event for event in reversed(later) if event.row in TOLD_AGAIN), None)


def overdue_answer(call: Call, now: datetime) -> CallEvent | None:
    """Return the answer that has paused an alarm's repeats for too long, if any.

    That is the first "going" of anybody who is still going, so saying it again gains no time. With
    nobody going, it is the last "cannot", if everybody who was reached has said so.
    """
    for alarm in alarms(call).values():
        since = call.events[call.events.index(told_again(call, alarm) or alarm) :]
        given, goers = answers(call, alarm), {who(one) for one in going_to(call, alarm)}
        reached = {who(message) for message in messages(call, alarm) if message.taken}
        causes = [event for event in since if is_going(event) and who(event) in goers]
        if not goers and reached <= given.keys():
            causes = [event for event in reversed(since) if event in given.values()]
        if causes and abs(now - causes[0].at) >= OVERDUE:
            return causes[0]
    return None


def standing(call: Call) -> list[CallEvent]:
    """Return an urgent call's alarms that nothing has ended. Only staff end talk of suicide."""
    return _unattended(call, _arrivals(call)) if call.state in URGENT else []


def is_for(call: Call, alarm: CallEvent, answer: CallEvent) -> bool:
    """Return whether an answer counts for an alarm. For talk of suicide, only the staff's do."""
    if alarm.row == "alert" or not answer.contact_id:
        return True
    keys = {event.key for event in call.events if event.row == alarm.row}
    return any(m.topic in keys and m.contact_id == answer.contact_id for m in call.messages)


def messages(call: Call, event: CallEvent) -> list[Message]:
    return [message for message in call.messages if message.topic == event.key]


def event_of(call: Call, message: Message) -> CallEvent:
    return next(event for event in call.events if event.key == message.topic)


def taken_back_by(call: Call, event: CallEvent) -> CallEvent | None:
    """Return the later event that withdraws this one, if any."""
    later = call.events[call.events.index(event) :]
    if event.row == "alert":
        return next((one for one in later if one.row in WITHDRAWALS), None)
    return next((one for one in later if one.about == event.key), None)


def _passes_on(event: CallEvent, question: CallEvent) -> bool:
    is_its_input = TRANSITIONS[event.row].input == UNLESS_REFUSED[question.row]
    return is_its_input and set(question.dangers) <= set(event.dangers)


def _unattended(call: Call, arrivals: list[CallEvent]) -> list[CallEvent]:
    live: list[CallEvent] = []
    for event in call.events:
        if event.row in ALARMS:
            live.append(event)
        elif event.row in WITHDRAWALS or event.state not in (*ACTIVE, CLOSED):
            live = [alarm for alarm in live if alarm.row != "alert"]
    return [alarm for alarm in live if not is_attended(call, alarm, arrivals)]


def _standing_without(call: Call, answer: CallEvent) -> list[CallEvent]:
    """Return the alarms that would stand if whoever answers had not arrived."""
    others = [one for one in _arrivals(call) if one not in arrived(call) or who(one) != who(answer)]
    return _unattended(call, others)


def _arrivals(call: Call) -> list[CallEvent]:
    """Return the arrivals that no other answer of the same person replaced before a new alarm."""
    latest: dict[tuple[int, Who], CallEvent] = {}
    count = 0
    for event in call.events:
        count += event.row in ALARMS
        if said(event) in ANSWERS:
            latest[count, who(event)] = event
    return [event for event in latest.values() if said(event) == "arrived"]


def _ends(call: Call, alarm: CallEvent, arrival: CallEvent) -> bool:
    """Return whether an arrival ends an alarm. It may have waited out an outage, and be older."""
    return alarm.at <= arrival.at and is_for(call, alarm, arrival)


def _count(call: Call, event: CallEvent, inputs: tuple[str, ...]) -> int:
    return sum(who(one) == who(event) and said(one) in inputs for one in call.events)
