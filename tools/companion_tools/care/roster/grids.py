"""Reading the cells of a CSV file or an xlsx workbook as text."""

import csv
import io
import re
import warnings
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from xml.parsers import expat

import charset_normalizer
import openpyxl
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.worksheet import Worksheet

from companion_tools.errors import UserError

MAX_UNPACKED = 30 << 20
MAX_ELEMENTS = 500_000  # of XML. A filled cell takes up to four, and a styled empty one takes one
UNCALCULATED = "#FORMULA!"  # the text of a formula that was saved without its result
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel saves
_NOTHING = ("-", "–", "—", "n/a", "#n/a")
_PADDED = re.compile(r'[0\\ "-]+')  # the style that shows 7 as 007
_KEPT_AS_TEXT = re.compile(r"""="([^"]*)"|'([\d+=-].*)""")  # the two ways to keep the zeros of 007


@dataclass
class Grid:
    """One sheet. Rows and columns count from 1, in order, and empty ones are left out."""

    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    widths: dict[int, int] = field(default_factory=dict)  # of a CSV file's rows
    visible: bool = True
    merged: list[CellRange] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)  # rows
    crossed_out: set[int] = field(default_factory=set)  # rows with such a cell
    commented: list[str] = field(default_factory=list)  # cells, such as B3


def decoded(data: bytes) -> str:
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None:
        raise UserError("this is not a spreadsheet; save it as .xlsx or as CSV UTF-8")
    return str(text)


def of_csv(text: str, separator: str, most_rows: int) -> Grid:
    lines, grid, number = io.StringIO(text, newline=""), Grid(), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, row in enumerate(reader, 1):
            if cells := {at: tidy for at, cell in enumerate(row, 1) if (tidy := _tidy(cell))}:
                grid.rows[number], grid.widths[number] = cells, len(row)
            if len(grid.rows) == most_rows:
                break
    except csv.Error:
        raise UserError(f"row {number + 1} has a stray quotation mark, or is too long") from None
    return grid


def of_workbook(data: bytes) -> dict[str, Grid]:
    """Return each sheet by its title."""
    try:
        has_formulas = "f" in _checked_elements(data)
        with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
            results = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
            typed = openpyxl.load_workbook(io.BytesIO(data)) if has_formulas else results
        return {sheet.title: _of_sheet(sheet, typed[sheet.title]) for sheet in results.worksheets}
    except UserError:
        raise
    except Exception:  # a damaged workbook raises errors of many kinds
        raise UserError("this is not a readable workbook; save it as .xlsx or CSV") from None


def _checked_elements(data: bytes) -> set[str]:
    """Return the names of a workbook's XML elements, or refuse one that is too large to load."""
    names, count = set(), 0

    def note(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        names.add(name := name.rpartition(":")[2])
        count += 1
        if name in ("mergeCell", "hyperlink", "comment"):  # openpyxl makes each cell of these
            size = CellRange(attributes.get("ref", "A1")).size
            count += size["rows"] * size["columns"]
        if count > MAX_ELEMENTS:
            raise UserError(
                f"the workbook has over {MAX_ELEMENTS:,} cells, values and styles;"
                " copy the list into a new one, or save it as CSV"
            )

    with zipfile.ZipFile(io.BytesIO(data)) as parts:
        if sum(part.file_size for part in parts.infolist()) > MAX_UNPACKED:
            raise UserError(f"the workbook holds over {MAX_UNPACKED >> 20} MB")
        for part in parts.infolist():
            parser = expat.ParserCreate()
            parser.StartElementHandler = note
            with suppress(expat.ExpatError):  # such as a picture
                parser.Parse(parts.read(part), True)
    return names


def _of_sheet(sheet: Worksheet, as_typed: Worksheet) -> Grid:
    grid = Grid(visible=sheet.sheet_state == "visible", merged=list(sheet.merged_cells.ranges))
    grid.hidden = {number for number, row in sheet.row_dimensions.items() if row.hidden}
    # `iter_rows` would make every empty cell up to the farthest one.
    for (row, column), cell in sorted(sheet._cells.items()):
        text = _as_shown(cell.value, cell.number_format or "")
        if cell.value is None and cell.data_type == "n":
            source = as_typed.cell(row, column)
            if source.data_type == "f":
                formula = str(source.value)
                text = _tidy(formula) if _KEPT_AS_TEXT.fullmatch(formula) else UNCALCULATED
        if cell.comment:
            grid.commented.append(cell.coordinate)
        if text:
            grid.rows.setdefault(row, {})[column] = text
            if cell.font.strike:
                grid.crossed_out.add(row)
    return grid


def _as_shown(value: object, style: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float() if style == "0.00" and value < 24:  # a time typed as 9.30
            return f"{value:.2f}"
        case int() | float() if "E+" in style and value < 1e8:  # a flat typed as 1E2
            return f"{value:.2E}"
        case int() | float() if value == int(value):
            return str(int(value)).zfill(style.count("0") * bool(_PADDED.fullmatch(style)))
        case time():
            return f"{value:%H:%M}"
        case datetime() if value.time() != time():
            return f"{value:%Y-%m-%d %H:%M}" if "d" in style.lower() else f"{value:%H:%M}"
        case date():
            return f"{value:%Y-%m-%d}"
    return _tidy(str(value))


def _tidy(cell: str) -> str:
    text = cell.replace("\xa0", " ").strip(" \t\r\n\u200b\ufeff")
    if kept := _KEPT_AS_TEXT.fullmatch(text):
        return kept[1] or kept[2] or ""
    return "" if text.lower() in _NOTHING else text
