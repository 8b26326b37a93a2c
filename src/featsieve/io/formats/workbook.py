"""Workbooks: a sheet becomes a grid of text, and is then read like a delimited file."""

import io
import math
import re
import zipfile
from typing import Any

from featsieve.errors import InputError, Option
from featsieve.io.limits import check_memory, check_unpacked_size
from featsieve.io.names import match_name, resolve_name
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported
from featsieve.io.text.grid import Sheet, columns_of
from featsieve.io.text.heading import first_table_row, has_header

_CELL_BYTES = 160  # in calamine, as a Python object, and as text
_HEAD_ROWS = 60
_SMALL_SHEET = 1 << 22
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')


def read_xlsx(file: File, options: ReadOptions) -> list[Sheet]:
    from python_calamine import CalamineWorkbook

    with damage_reported("workbook"):
        if (data := file.read()).startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)), options)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        is_open_document = b"opendocument" in data[:100]  # calamine cannot tell its merged cells
        sheet = _choose_sheet(book, options, load_merged_cells=not is_open_document)
        rows = [[_spelled(value, options) for value in row] for row in sheet.to_python()]
    above, left = sheet.start or (0, 0)
    skipped: set[int] = set()
    filled = [(line, row) for line, row in enumerate(rows, above + 1) if any(map(str.strip, row))]
    filled = [(n, row) for n, row in filled if not options.skips(n, repr(row).encode(), skipped)]
    if not filled:
        raise InputError(f"Sheet {sheet.name!r} is empty. Give another ", Option("sheet"), ".")

    width = len(rows[0])
    filled = filled[first_table_row([row for _, row in filled[:_HEAD_ROWS]], width, options) :]
    first_line = filled[0][0]
    for (top, j), (bottom, _) in () if is_open_document else sheet.merged_cell_ranges:
        if top + 1 > first_line and 0 <= j - left < width:  # a value stands in its first row only
            for row in rows[top - above + 1 : bottom - above + 1]:
                row[j - left] = rows[top - above][j - left]
    header = filled.pop(0) if has_header(iter(filled), options) else None
    columns = columns_of([row for _, row in filled], width)
    grid = Sheet(source=file.name, options=options, columns=columns, lines=[n for n, _ in filled])
    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    grid.decisions, grid.mark = [f"workbook, sheet {sheet.name!r}{among}"], options.decimal or "."
    grid.habits = {"sheet": sheet.name, "skipped": skipped}
    grid.take_header(header, first_line, width)
    return [grid]


def _check_size(archive: zipfile.ZipFile, options: ReadOptions) -> None:
    """calamine allocates a sheet's whole rectangle, so one far cell could exhaust the memory."""
    if not re.search(r"xl/|content\.xml", " ".join(archive.namelist())):
        raise InputError("It is a zip archive and no workbook, which is not read. Unpack it first.")
    check_unpacked_size(sum(member.file_size for member in archive.infolist()), options)
    for member in archive.infolist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
            continue
        with archive.open(member) as xml:
            start = xml.read(_SMALL_SHEET)
            corners = _DIMENSION.findall(start)
            # The stated corner counts cells that are only formatted, so trust it only if modest.
            if len(start) < _SMALL_SHEET or not 1 < math.prod(_extent(corners)) <= member.file_size:
                corners = _FILLED_CELL.findall(start + xml.read())
        check_memory(*_extent(corners), _CELL_BYTES, options)


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    last = max((letters for letters, _ in cells), key=lambda name: (len(name), name), default=b"")
    n_columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    return max((int(row) for _, row in cells), default=0), n_columns


def _choose_sheet(book: Any, options: ReadOptions, load_merged_cells: bool) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    if options.sheet is not None:
        names = [resolve_name(str(options.sheet), book.sheet_names, "sheet")]
    elif usual := match_name(options.habits.get("sheet", ""), book.sheet_names):
        names = [usual]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=load_merged_cells) for name in names)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _spelled(value: object, options: ReadOptions) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", options.decimal or ".")
    return str(value)
