"""Making the store agree with a spreadsheet. It adds and changes, and never removes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import phonenumbers
from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import check_in_plans, descriptions
from companion_tools.care.channels import notify
from companion_tools.care.roster import check_ins, matching
from companion_tools.care.roster.matching import Identity
from companion_tools.care.roster.sheet import Sheet, SheetRow
from companion_tools.errors import UserError
from companion_tools.store import agenda, contacts, residents, typed, units, zones
from companion_tools.store.models import Contact, Resident
from companion_tools.store.residents import folded

_ADDRESSES = ("contact_mail", "contact_phone", "contact_url")
_OPTIONS = {"alerts": "alerts", "daily_note": "daily note"}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)t?"
# What a spreadsheet makes of a flat such as 1-2, 1/2, 1 A or 1E2
_CONVERTED = re.compile(
    rf"\d\d?[- ]{_MONTH}(?:[- ]\d+)?|{_MONTH}[- ]\d+|\d{{4}}-\d\d-\d\d.*"
    r"|\d\d?([/.-])\d\d?\1(?:\d\d){1,2}|\d\d?:\d\d(?::\d\d)?(?: [ap]m)?|\d\.\d+e\+\d+",
    re.IGNORECASE,
)
_AS_A_NUMBER = re.compile(r"[1-9]\d{7,14}")  # too long for an extension


@dataclass
class ImportReport:
    mistakes: list[str] = field(default_factory=list)
    changes: dict[Resident, list[str]] = field(default_factory=dict)  # empty for no change
    remarks: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[tuple[str, list[str]]]:
        """Return each resident who is added or changed, with all that happens to them."""
        return [
            (", ".join(filter(None, (resident.name, resident.flat))), changes)
            for resident, changes in self.changes.items()
            if changes
        ]


def apply(db: Session, sheet: Sheet, time_zone: str | None, urls: bool = True) -> ImportReport:
    """Store a spreadsheet, and report what that did. The caller must roll back after mistakes.

    `time_zone` is the one that was chosen, if any, for new residents whose rows give none.
    """
    if not sheet.rows:
        return ImportReport(["there is no resident under the headings", *sheet.remarks])
    here, plans = residents.listed(db), check_in_plans.plan_names(db)
    time_zone = zones.checked(time_zone) if time_zone else _usual_zone(db, sheet)
    people: dict[Identity, list[SheetRow]] = defaultdict(list)
    mistakes = [(row.number, flaw) for row in sheet.rows for flaw in row.flaws]
    for row in sheet.rows:
        if ("name", 1) in row.cells:
            parts = (row.cells.get((name, 1), "") for name in Identity._fields)
            people[matching.person(*parts)].append(row)
        else:
            mistakes.append((row.number, "it has no name"))
    moved_out = set(db.scalars(select(Resident))).difference(here)
    matches = matching.match(here, moved_out, {one: len(rows) for one, rows in people.items()})
    report = ImportReport(remarks=list(sheet.remarks))
    for person, rows in people.items():
        if person in matches.mistakes:
            mistakes += [(row.number, matches.mistakes[person]) for row in rows]
        entry = _ResidentImport(db, rows, matches.found.get(person), time_zone)
        entry.add_units()
        entry.add_check_ins(plans)
        entry.add_contacts(urls)
        if other := matches.similar.get(person):
            entry.remarks.append(f"this adds another resident, and does not change {other}")
        mistakes += entry.mistakes
        report.changes[entry.resident] = entry.changes
        who = f"row {rows[0].number}, {entry.resident.name}"
        report.remarks += [f"{who}: {remark}" for remark in entry.remarks]
    report.mistakes = [f"row {n}: {text}" for n, text in sorted(mistakes, key=lambda one: one[0])]
    return report


def _usual_zone(db: Session, sheet: Sheet) -> str:
    """Return the zone of most residents, or in an empty gateway that of most rows."""
    if usual := residents.usual_zone(db):
        return usual
    given = Counter(filter(None, (row.cells.get(("time_zone", 1)) for row in sheet.rows)))
    if not given:
        raise UserError(
            "nothing says which time zone these residents live in; choose one, such as"
            " Europe/London, or add a column Time zone"
        )
    with suppress(UserError):
        return zones.checked(given.most_common(1)[0][0])
    return "UTC"  # never stored: the rows with that zone are mistakes, and are named as such


class _ResidentImport:
    """Imports one resident's rows. A mistake in one part does not hide those in the others."""

    def __init__(
        self, db: Session, rows: list[SheetRow], known: Resident | None, zone: str
    ) -> None:
        self.mistakes: list[tuple[int, str]] = []
        self.changes: list[str] = []
        self.remarks: list[str] = []
        self._db, self._rows, self._is_new = db, rows, known is None
        settings = self._settings()
        zone = settings.get("time_zone", known.time_zone if known else zone)
        if _AS_A_NUMBER.fullmatch(settings.get("phone", "")):
            settings["phone"] = self._with_its_zero(settings["phone"], zone)
        self.resident = self._change(known, settings) if known else self._add(settings, zone)

    def add_units(self) -> None:
        for row in self._rows:
            with self._noting_mistakes(row):
                unit_id = row.cells.get(("unit", 1))
                unit = units.find(self._db, unit_id) if unit_id else None
                if unit and unit.resident_id != self.resident.id:
                    units.give(self._db, unit.id, self.resident.id)
                    self.changes.append(f"unit {unit.id}")

    def add_check_ins(self, plans: list[str]) -> None:
        db, resident, wanted = self._db, self.resident, {}
        for row, cells in self._numbered("check_in"):
            with self._noting_mistakes(row):
                wanted[check_ins.from_cells(cells, plans, ("check_in", 1) not in row.cells)] = row
        stored = [] if self._is_new else [i for i in agenda.schedules(db, resident.id) if i.plan]
        pairs = check_ins.paired(list(wanted), stored)
        for one in sorted(wanted, key=lambda one: one not in pairs):  # a move may make room
            with self._noting_mistakes(wanted[one]):
                self.changes += check_ins.save(db, resident, one, pairs.get(one))
        for item in stored:
            if descriptions.is_silenced(item):
                self.remarks.append(
                    f"the check-in at {item.at:%H:%M} is in quiet hours, and is not made"
                )
            elif wanted and item not in pairs.values():
                self.remarks.append(f"the check-in at {check_ins.when(item)} stays as well")

    def add_contacts(self, urls: bool) -> None:
        given: dict[str, dict[str, object]] = {}
        theirs = [] if self._is_new else contacts.listed(self._db, self.resident.id)
        for row, cells in self._numbered("contact"):
            with self._noting_mistakes(row):
                for url, wanted in _contacts(cells, self.resident.time_zone, urls):
                    if given.setdefault(url, wanted) != wanted:
                        raise UserError(f"{notify.masked(url)} is given twice, with other details")
                    self._contact(url, wanted, theirs)
        names = {folded(str(wanted["name"])) for wanted in given.values()}
        self.remarks += [
            f"{one.name} is still told at {notify.masked(one.url)} as well;"
            " if that is wrong, remove it on the resident's page"
            for one in theirs
            if one.url not in given and folded(one.name) in names
        ]

    @contextmanager
    def _noting_mistakes(self, row: SheetRow) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.mistakes += [(row.number, line) for line in str(error).splitlines()]

    def _numbered(self, kind: str) -> Iterator[tuple[SheetRow, dict[str, str]]]:
        """Yield the cells of each contact, or of each check-in."""
        for row in self._rows:
            for number in sorted({n for name, n in row.cells if name.startswith(kind)}):
                yield row, {name: text for (name, n), text in row.cells.items() if n == number}

    def _settings(self) -> residents.Settings:
        settings, given = residents.Settings(), dict[str, tuple[int, str]]()
        for row in self._rows:
            for (name, _), text in row.cells.items():
                if name not in residents.TYPED:
                    continue
                with self._noting_mistakes(row):
                    first, earlier = given.setdefault(name, (row.number, text))
                    if name not in Identity._fields and folded(earlier) != folded(text):
                        what = name.replace("_", " ")
                        raise UserError(f"row {first} is the same resident, with other {what}")
                    if name == "flat" and _CONVERTED.fullmatch(text):
                        raise UserError(
                            f"the flat has become a date or a number, {text};"
                            " make that column text, and type it again"
                        )
                    settings = residents.from_typed(self._db, **{name: text}) | settings
        return settings

    def _with_its_zero(self, digits: str, zone: str) -> str:
        """Return a telephone number as it was before a spreadsheet took it for a quantity."""
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(digits, zones.countries().get(zone))
            dialled = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            if dialled.lstrip("(").startswith("0") and phonenumbers.is_possible_number(number):
                return phonenumbers.normalize_digits_only(dialled)
            if phonenumbers.is_valid_number(number):
                return digits
        self.remarks.append(f"the phone number {digits} may have lost a 0 or a + at its start")
        return digits

    def _add(self, settings: residents.Settings, zone: str) -> Resident:
        settings.setdefault("name", "nobody")  # so that the rest of a bad row is checked
        resident = residents.add(self._db, **settings | {"time_zone": zone})
        self.changes += [f"added in {zone}"] + ["no flat"] * (not resident.flat)
        values = residents.as_typed(resident)
        self.changes += [
            f"{name.replace('_', ' ')} {_quoted(values[name])}"
            for name in ("full_name", "phone", "quiet_hours", "notes")
            if values[name]
        ]
        return resident

    def _change(self, resident: Resident, settings: residents.Settings) -> Resident:
        if resident.flat.lstrip("0") == settings.get("flat"):
            del settings["flat"]
        if settings.get("phone") and re.sub(r"\W", "", resident.phone) == settings["phone"]:
            del settings["phone"]
        before = residents.as_typed(resident)
        after = residents.as_typed(residents.change(self._db, resident.id, **settings))
        self.changes += [
            f"{name.replace('_', ' ')} from {_quoted(before[name])} to {_quoted(after[name])}"
            for name in before
            if before[name] != after[name]
        ]
        return resident

    def _contact(self, url: str, wanted: dict[str, object], theirs: list[Contact]) -> None:
        known = next((one for one in theirs if one.url == url), None)
        if known and all(getattr(known, name) == value for name, value in wanted.items()):
            return
        contact = known or contacts.add(self._db, self.resident.id, str(wanted["name"]), url)
        theirs += [] if known else [contact]
        lead = f"contact {known.name} becomes" if known else "contact"
        for name, value in wanted.items():
            setattr(contact, name, value)
        options = (f"{'no ' * (not getattr(contact, k))}{words}" for k, words in _OPTIONS.items())
        self.changes.append(f"{lead} {contact.name} at {notify.masked(url)} ({', '.join(options)})")


def _contacts(
    cells: dict[str, str], zone: str, urls: bool
) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield each address of one contact, with the name and the options that the row gives."""
    addresses = [cells[name] for name in _ADDRESSES if name in cells]
    options = {
        option: typed.on_or_off(cells[f"contact_{option}"], words)
        for option, words in _OPTIONS.items()
        if f"contact_{option}" in cells
    }
    if bool(addresses) != ("contact" in cells):  # a column of yes and no may be filled to the end
        raise UserError("a contact needs a name, and an e-mail address or a telephone number")
    for address in addresses:
        name = typed.line(cells["contact"], "a contact's name", 80)
        yield notify.from_typed(address, zone, urls), {"name": name, **options}


def _quoted(text: str) -> str:
    return f"“{' '.join(text.split())}”" if text else "nothing"
