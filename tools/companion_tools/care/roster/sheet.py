"""Reading a spreadsheet's rows under their headings, with a remark on all that was not read."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

import openpyxl
from openpyxl.utils import get_column_letter

from companion_tools.care.roster import grids
from companion_tools.care.roster.grids import Grid
from companion_tools.errors import UserError
from companion_tools.store.residents import folded

MAX_BYTES = 1 << 20
MAX_ROWS = 5000
MAX_COLUMNS = 200
MAX_TITLE_ROWS = 30
_SEPARATORS = ",;\t|"
_NO_HEADER = (0, 0)
_TOTAL = re.compile(r"totals?\b", re.IGNORECASE)
_NO_NAME = re.compile(r":|\d{4}|^\W+$|^[#*]")
_ERROR = re.compile(r"#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|ERROR!)|Err:\d{3}")


Column = tuple[str, int]  # what it holds, and for which contact or check-in of the row, from 1

# The columns, and the headings that people give each
_HEADINGS = {
    "name": "name|resident|resident name|first name|forename|preferred name|known as",
    "full_name": "full name",
    "surname": "surname|last name|family name",
    "flat": "flat|flat no|flat number|room|room no|room number|apartment",
    "phone": "phone|telephone|tel|phone number|telephone number",
    "time_zone": "time zone",
    "quiet_hours": "quiet hours",
    "notes": "notes",
    "unit": "unit|unit id",
    "check_in": "check in|check in time|check in at",
    "check_in_plan": "check in plan|plan",
    "check_in_days": "check in days|days",
    "contact": "contact|contact name",
    "contact_mail": "contact email|contact mail|contact email address",
    "contact_phone": "contact phone|contact telephone|contact mobile|contact number",
    "contact_url": "contact url",
    "contact_alerts": "contact alerts|alerts",
    "contact_daily_note": "contact daily note|daily note",
}
_HINT = re.compile(r"\((?:optional|required|yes|y/n|e\.?g|hh)[^()]*\)|'s\b")
_FIELDS = {h.replace(" ", ""): field for field, all in _HEADINGS.items() for h in all.split("|")}
TEMPLATE = (
    *("Name", "Full name", "Flat", "Phone", "Time zone", "Quiet hours", "Notes", "Unit"),
    *("Check-in", "Check-in plan", "Check-in days"),
    *("Contact", "Contact e-mail", "Contact phone", "Contact alerts", "Contact daily note"),
)


class SheetRow(NamedTuple):
    number: int  # as the spreadsheet shows it
    cells: dict[Column, str]  # none is empty
    flaws: list[str]


class Sheet(NamedTuple):
    rows: list[SheetRow]
    remarks: list[str]


def read(data: bytes) -> Sheet:
    if len(data) > MAX_BYTES:
        raise UserError(f"the file is over the limit of {MAX_BYTES >> 20} MB")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("this is an old .xls file, or has a password; save it as .xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        sheets = grids.of_workbook(data)
        title, at = _find_header({title: grid for title, grid in sheets.items() if grid.visible})
        rows, remarks = _under_header(sheets[title], at)
        others = [repr(other) for other, grid in sheets.items() if grid.rows and other != title]
        return Sheet(rows, remarks + listing(f"only the sheet {title!r} was read, and not", others))
    text = grids.decoded(data)
    grid = grids.of_csv(text, _separator(text), MAX_TITLE_ROWS + MAX_ROWS + 1)
    return _under_header(grid, _find_header({"": grid})[1])


def _separator(text: str) -> str:
    """Return the separator that gives the best header. `csv.Sniffer` is misled by punctuation."""

    def best_rank(separator: str) -> tuple[int, int]:
        start = io.StringIO(text[: csv.field_size_limit()], newline="")
        rows = filter(any, csv.reader(start, delimiter=separator, skipinitialspace=True))
        return max(map(_rank, islice(rows, MAX_TITLE_ROWS)), default=_NO_HEADER)

    return max(_SEPARATORS, key=best_rank)


def _rank(row: Collection[str]) -> tuple[int, int]:
    """Rank a row as the header: by its known headings, then by its cells. It must have Name."""
    known = list(filter(None, map(column_named, islice(row, MAX_COLUMNS))))
    return (len(known), len(row)) if ("name", 1) in known else _NO_HEADER


def column_named(heading: str) -> Column | None:
    """Return the column that a heading such as "Contact 2 e-mail (optional)" names, if any."""
    text = _HINT.sub("", folded(heading[:100]))
    field, number = _FIELDS.get(re.sub(r"[^a-z]", "", text)), re.search(r"\d+", text)
    if not field or (number and not field.startswith(("contact", "check_in"))):
        return None
    return field, int(number[0]) if number else 1


def listing(remark: str, things: Iterable[object]) -> list[str]:
    """Return one remark that names these things, or none if there are none."""
    names = ", ".join(map(str, things))
    return [f"{remark}: {names}"] if names else []


def _find_header(sheets: dict[str, Grid]) -> tuple[str, int]:
    """Return the sheet and the number of the first row with Name and the most other headings."""
    headers = {
        (title, at): rank
        for title, grid in sheets.items()
        for at, row in islice(grid.rows.items(), MAX_TITLE_ROWS)
        if (rank := _rank(row.values())) != _NO_HEADER
    }
    if not headers:
        raise UserError("no column is headed Name; each resident needs one, as they are called")
    return max(headers, key=headers.__getitem__)


def _under_header(grid: Grid, at: int) -> Sheet:
    header = grid.rows[at]
    body = {number: row for number, row in grid.rows.items() if number > at}
    used = sorted(set(header).union(*body.values()))
    if len(body) > MAX_ROWS:
        raise UserError(f"the file has over {MAX_ROWS:,} rows")
    if len(used) > MAX_COLUMNS:
        raise UserError(f"the file has over {MAX_COLUMNS} columns")
    known = _known(header)
    banners = _unmerge(grid, body, set(known.values()))
    rows, skipped = [], []
    for number, row in body.items():
        cells = {column: row[index] for column, index in known.items() if index in row}
        name = cells.get(("name", 1), "")
        if name and (surname := cells.pop(("surname", 1), "")):
            cells.setdefault(("full_name", 1), f"{name} {surname}")
        flaws = [flaw for i in known.values() if (flaw := _flaw(header[i], row.get(i, "")))]
        is_remark = len(row) == 1 and (number in banners or _NO_NAME.search(name))
        if not flaws and (_TOTAL.match(name) or is_remark or not cells):
            skipped.append(number)
        elif row != header:  # a printed list repeats its header
            if name and name == header[known["name", 1]]:
                flaws.append("it has other headings; keep one row of headings")
            if grid.widths and max(row) > grid.widths[at]:
                flaws.append("it has more cells than there are headings")
            rows.append(SheetRow(number, cells, flaws))
    numbers = [row.number for row in rows]
    unread = (
        header.get(index) or f"column {index}, which has no heading"
        for index in used
        if index not in known.values()
    )
    remarks = {
        "these rows are above the headings, and were not read": (n for n in grid.rows if n < at),
        "these rows were taken for remarks or totals, and not read": skipped,
        "these columns were not read": unread,
        "the comments on these cells were not read": grid.commented,
        "these rows are hidden, but were read": (n for n in numbers if n in grid.hidden),
        "these rows have words crossed out, but were read": sorted(grid.crossed_out & {*numbers}),
    }
    return Sheet(rows, [line for remark in remarks.items() for line in listing(*remark)])


def _known(header: dict[int, str]) -> dict[Column, int]:
    """Return where each column that is read stands."""
    known: dict[Column, int] = {}
    for index, text in header.items():
        if (column := column_named(text)) and known.setdefault(column, index) != index:
            first = header[known[column]]
            raise UserError(f"the columns {first!r} and {text!r} mean the same; keep one")
    return known


def _unmerge(grid: Grid, body: dict[int, dict[int, str]], read: set[int]) -> set[int]:
    """Give a merged cell's value to each of its rows. Return the rows merged across headings."""
    across = set()
    for area in grid.merged:
        left, top, right, bottom = area.bounds
        if text := body.get(top, {}).get(left):
            if sum(left <= index <= right for index in read) > 1:
                across.add(top)
            for number in range(top + 1, bottom + 1):
                if number in body:
                    body[number][left] = text
    return across


def _flaw(heading: str, text: str) -> str | None:
    if text == grids.UNCALCULATED:
        return f"{heading} is a formula with no result; open the file in a spreadsheet, and save it"
    return f"{heading} shows the error {text}; mend its formula" if _ERROR.fullmatch(text) else None


def template() -> bytes:
    """Return an empty workbook with the headings. Its columns are text, so 007 stays 007."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Residents", "A2"
    sheet.append(TEMPLATE)
    for number in range(1, len(TEMPLATE) + 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.number_format, column.width = "@", 19
    book.save(saved)
    return saved.getvalue()
