"""Making the store agree with a spreadsheet. It adds and changes, and never removes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from companion_tools.care import notify, scheduling
from companion_tools.errors import UserError
from companion_tools.roster.sheet import Row, Sheet
from companion_tools.store import agenda, contacts, residents, typed, units
from companion_tools.store.models import Resident
from companion_tools.store.residents import folded

USUAL_PLAN = "morning"
_ADDRESSES = ("contact_mail", "contact_phone", "contact_url")

Person = tuple[str, str, str]  # name, flat and full name, folded
Addresses = dict[tuple[int, str], object]  # what the file has said of a resident's contact


@dataclass
class Report:
    mistakes: list[str] = field(default_factory=list)
    changes: dict[Resident, list[str]] = field(default_factory=dict)  # empty for no change
    remarks: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [
            f"{resident.name}{f', {resident.flat}' * bool(resident.flat)}: {', '.join(changes)}"
            for resident, changes in self.changes.items()
            if changes
        ]


def apply(db: Session, sheet: Sheet, time_zone: str, urls: bool = True) -> Report:
    """The caller must roll back if there are mistakes. `time_zone` is for new rows without one."""
    report = Report(remarks=list(sheet.remarks))
    people = Counter(map(_person, sheet.rows))
    known, doubtful = _match(residents.listed(db), people)
    given: dict[tuple[Person, str], tuple[int, str]] = {}
    addresses: Addresses = {}
    for row in sheet.rows:
        line = _Line(db, row, urls, addresses)
        if _person(row) in doubtful and ("name", 1) in row.cells:
            line.mistakes.append("another resident has this name; give each a flat or a full name")
        for (name, _), text in row.cells.items():
            if name in residents.TYPED:
                first, earlier = given.setdefault((_person(row), name), (row.number, text))
                if folded(earlier) != folded(text):
                    line.mistakes.append(f"row {first} is the same resident, with other {name}")
        if resident := line.apply(known.get(_person(row)), time_zone):
            known[_person(row)] = resident
            report.changes.setdefault(resident, []).extend(line.changes)
        report.mistakes += [f"row {row.number}: {mistake}" for mistake in line.mistakes]
    if not sheet.rows:
        report.mistakes.append("there is no resident under the headings")
    return report


def _person(row: Row) -> Person:
    return _key(*(row.cells.get((key, 1), "") for key in ("name", "flat", "full_name")))


def _key(name: str, flat: str, full_name: str) -> Person:
    """A spreadsheet that is opened and saved again turns 007 into 7."""
    return folded(name), re.sub(r"^0+(?=\d)", "", folded(flat)), folded(full_name)


def _match(
    stored: list[Resident], people: Counter[Person]
) -> tuple[dict[Person, Resident], set[Person]]:
    """Who is here already, and who could be either of two. The closest likeness comes first."""
    namesakes: dict[str, dict[Resident, Person]] = defaultdict(dict)
    for one in stored:
        namesakes[folded(one.name)][one] = _key(one.name, one.flat, one.full_name)
    listed = defaultdict(list)
    for person in people:
        listed[person[0]].append(person)
    doubtful = {
        person
        for person, rows in people.items()
        if (rows > 1 and not any(person[1:]))
        or any(other != person and _agreeing(person, other) for other in listed[person[0]])
    }
    found: dict[Person, Resident] = {}
    for is_alike in _same, _agreeing, _moved:
        for person in (person for person in people if person not in found):
            free = namesakes[person[0]]
            if alike := [one for one, theirs in free.items() if is_alike(person, theirs)]:
                doubtful |= {person} if alike[1:] else set()
                found[person] = alike[0]
                del free[alike[0]]
    return found, doubtful


def _same(row: Person, stored: Person) -> bool:
    return row == stored


def _agreeing(row: Person, stored: Person) -> bool:
    return all(a == b or not (a and b) for a, b in zip(row, stored, strict=True))


def _moved(row: Person, stored: Person) -> bool:
    return bool(row[2]) and row[2] == stored[2]


class _Line:
    """One row. A mistake in one part does not hide those in the others."""

    def __init__(self, db: Session, row: Row, urls: bool, addresses: Addresses) -> None:
        self.mistakes = [row.flaw] if row.flaw else []
        self.changes: list[str] = []
        self._db, self._cells, self._urls = db, row.cells, urls
        self._addresses = addresses

    def apply(self, resident: Resident | None, time_zone: str) -> Resident | None:
        if ("name", 1) not in self._cells:
            self.mistakes.append("it has no name")
            return None
        resident = self._settings(resident, time_zone)
        if unit_id := self._cells.get(("unit", 1)):
            with self._noting_mistakes():
                self._unit(resident, unit_id)
        for kind, add in ("check_in", self._check_in), ("contact", self._contact):
            for number in sorted({n for name, n in self._cells if name.startswith(kind)}):
                with self._noting_mistakes():
                    add(resident, {name: t for (name, n), t in self._cells.items() if n == number})
        return resident

    @contextmanager
    def _noting_mistakes(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.mistakes += str(error).splitlines()

    def _settings(self, resident: Resident | None, time_zone: str) -> Resident:
        db, settings = self._db, residents.Settings()
        for (name, _), text in self._cells.items():
            with self._noting_mistakes():
                if name == "flat" and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
                    raise UserError(f"the flat has become a date, {text}; make that column text")
                if name in residents.TYPED:
                    settings |= residents.from_typed(db, **{name: text})
        if resident is None:
            settings.setdefault("name", "nobody")  # so that the rest of a bad row is checked
            settings.setdefault("time_zone", time_zone)
            self.changes.append(f"added in {settings['time_zone']}")
            return residents.add(db, **settings)
        if resident.flat.lstrip("0") == settings.get("flat"):
            del settings["flat"]
        before = residents.as_typed(resident)
        after = residents.as_typed(residents.change(db, resident.id, **settings))
        self.changes += [f"new {n.replace('_', ' ')}" for n in before if before[n] != after[n]]
        return resident

    def _unit(self, resident: Resident, unit_id: str) -> None:
        unit = units.find(self._db, unit_id)
        if unit.resident_id != resident.id:
            units.give(self._db, unit.id, resident.id)
            self.changes.append(f"unit {unit.id}")

    def _check_in(self, resident: Resident, cells: dict[str, str]) -> None:
        db = self._db
        if "check_in" not in cells:
            raise UserError("a check-in needs its time")
        at = typed.clock_time(cells["check_in"])
        days = typed.weekdays(cells.get("check_in_days", "daily"))
        wanted = cells.get("check_in_plan", USUAL_PLAN)
        plan = next((n for n in scheduling.plan_names(db) if folded(n) == folded(wanted)), wanted)
        theirs = [(one.plan, one.at, one.days) for one in agenda.schedules(db, resident.id)]
        if (plan, at, days) not in theirs:
            scheduling.add_check_in(db, resident.id, plan, at, days=days)
            self.changes.append(f"{plan} at {at:%H:%M} {typed.days_in_words(days)}")

    def _contact(self, resident: Resident, cells: dict[str, str]) -> None:
        addresses = [cells[name] for name in _ADDRESSES if name in cells]
        wishes = {
            wish: typed.on_or_off(cells[f"contact_{wish}"], wish.replace("_", " "))
            for wish in ("alerts", "daily_note")
            if f"contact_{wish}" in cells
        }
        if not (addresses or "contact" in cells):
            return  # a column of yes and no may be filled to the bottom
        if not (addresses and "contact" in cells):
            raise UserError("a contact needs a name, and an e-mail address or a telephone number")
        for address in addresses:
            url = notify.from_typed(address, resident.time_zone, self._urls)
            wanted = {"name": typed.line(cells["contact"], "a contact's name", 80), **wishes}
            if self._addresses.setdefault((resident.id, url), wanted) != wanted:
                raise UserError(f"{notify.masked(url)} is given twice, with other details")
            theirs = {contact.url: contact for contact in contacts.listed(self._db, resident.id)}
            contact = theirs.get(url) or contacts.add(self._db, resident.id, cells["contact"], url)
            if url not in theirs or any(getattr(contact, k) != v for k, v in wanted.items()):
                self.changes.append(f"contact {wanted['name']} at {notify.masked(url)}")
            for name, value in wanted.items():
                setattr(contact, name, value)
