"""A spreadsheet's rows as text, from CSV or xlsx, and an empty one to fill in."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time
from itertools import islice
from typing import Any, NamedTuple

import charset_normalizer
import openpyxl
from openpyxl.utils import get_column_letter

from companion_tools.errors import UserError
from companion_tools.roster import columns
from companion_tools.roster.columns import Column

MAX_BYTES = 1 << 20
MAX_UNPACKED = 30 << 20
MAX_ROWS = 5000
MAX_COLUMNS = 100
MAX_TITLE_ROWS = 30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel saves
_SEPARATORS = (",", ";", "\t", "|")
_NOTHING = ("-", "–", "—", "n/a", "#n/a")
_PADDED = re.compile(r'[0\\ "-]+')  # the style that shows 7 as 007
_TOTAL = re.compile(r"totals?\b", re.IGNORECASE)
_NO_NAME = re.compile(r":|\d{4}|^\W+$|^[#*]")
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([\d+=-].*)""")  # the two ways to keep the zeros of 007

Grid = list[list[str]]


class Row(NamedTuple):
    number: int  # as the spreadsheet shows it
    cells: dict[Column, str]  # none is empty
    flaw: str


class Sheet(NamedTuple):
    rows: list[Row]
    remarks: list[str]


def read(data: bytes) -> Sheet:
    if len(data) > MAX_BYTES:
        raise UserError(f"the file is over the limit of {MAX_BYTES >> 20} MB")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("this is an old .xls file, or has a password; save it as .xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        grids = _of_workbook(data)
        title, at = _find_header(grids)
        sheet = _under_header(grids[title], at)
        others = sum(any(map(any, grid)) for grid in grids.values()) - 1
        return Sheet(
            sheet.rows, sheet.remarks + [f"only the sheet {title!r} was read"] * bool(others)
        )
    # Only the right separator finds the headings, and only with it do the quotes make sense.
    text = _decoded(data)
    separator, at = _find_header({each: _of_csv(text, each) for each in _SEPARATORS})
    return _under_header(_of_csv(text, separator, strict=True), at)


def _find_header(grids: dict[str, Grid]) -> tuple[str, int]:
    """The first row, in any of them, that has Name and the most other headings."""
    headers = {
        (title, at): (len(list(filter(None, found))), len(row))
        for title, grid in grids.items()
        for at, row in enumerate(grid[:MAX_TITLE_ROWS])
        if ("name", 1) in (found := list(map(columns.named, row)))
    }
    if not headers:
        raise UserError("no column is headed Name; each resident needs one, as they are called")
    return max(headers, key=headers.__getitem__)


def _under_header(grid: Grid, at: int) -> Sheet:
    header = grid[at]
    found = list(map(columns.named, header))
    for index, column in enumerate(found):
        if column and found.index(column) < index:
            first = header[found.index(column)]
            raise UserError(f"the columns {first!r} and {header[index]!r} mean the same; keep one")
    if any(map(any, grid[at + 1 + MAX_ROWS :])):
        raise UserError(f"the file has over {MAX_ROWS:,} rows")
    rows, remarks = [], []
    for number, row in enumerate(grid[at + 1 :], at + 2):
        cells = {column: text for column, text in zip(found, row, strict=False) if column and text}
        name = cells.get(("name", 1), "")
        if name and (surname := cells.pop(("surname", 1), "")):
            cells.setdefault(("full_name", 1), f"{name} {surname}")
        if _TOTAL.match(name) or (len(list(filter(None, row))) == 1 and _NO_NAME.search(name)):
            remarks.append(f"row {number} was taken for a remark or a total, and not read")
        elif cells and row != header:  # a printed list repeats its header
            flaw = "it has more cells than there are headings" * any(row[len(header) :])
            rows.append(Row(number, cells, flaw))
    others = [text for text, column in zip(header, found, strict=True) if text and not column]
    return Sheet(
        rows, remarks + [f"these columns were not read: {', '.join(others)}"] * bool(others)
    )


def _decoded(data: bytes) -> str:
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None:
        raise UserError("this is not a spreadsheet; save it as .xlsx or as CSV UTF-8")
    return str(text)


def _of_csv(text: str, separator: str, strict: bool = False) -> Grid:
    lines = io.StringIO(text, newline="")
    grid: Grid = []
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            grid.append([_tidy(cell) for cell in row])
    except csv.Error:
        raise UserError(f"row {len(grid) + 1} has a stray quotation mark, or is too long") from None
    return grid


def _of_workbook(data: bytes) -> dict[str, Grid]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as parts:
            if sum(part.file_size for part in parts.infolist()) > MAX_UNPACKED:
                raise UserError(f"the workbook holds over {MAX_UNPACKED >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: list(_rows_of(sheet)) for sheet in shown[:20]}
    except UserError:
        raise
    except Exception:  # a damaged workbook raises errors of many kinds
        raise UserError("this is not a readable workbook; save it as .xlsx or CSV") from None


def _rows_of(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # which some programs state wrongly
    for row in islice(sheet.iter_rows(max_col=MAX_COLUMNS), 2 * MAX_ROWS):
        yield [_as_shown(cell.value, cell.number_format or "") for cell in row]


def _as_shown(value: object, style: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float() if style == "0.00":  # a time typed as 9.30
            return f"{value:.2f}"
        case int() | float() if value == int(value):
            return str(int(value)).zfill(style.count("0") * bool(_PADDED.fullmatch(style)))
        case time():
            return f"{value:%H:%M}"
        case date():
            return f"{value:%Y-%m-%d}"
    return _tidy(str(value))


def _tidy(cell: str) -> str:
    text = cell.replace("\xa0", " ").strip(" \t\r\n\u200b\ufeff")
    if kept := _KEPT_AS_TEXT.fullmatch(text):
        return kept[1] or kept[2] or ""
    return "" if text.lower() in _NOTHING else text


def template() -> bytes:
    """Every column is text, so that what is typed into it stays as it was typed."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Residents", "A2"
    sheet.append(columns.TEMPLATE)
    for number in range(1, len(columns.TEMPLATE) + 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.number_format, column.width = "@", 19
    book.save(saved)
    return saved.getvalue()
