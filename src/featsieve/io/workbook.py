"""Workbooks: a sheet becomes a grid of text, and is then read like a delimited file."""

import datetime
import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from featsieve.errors import InputError
from featsieve.io.grid import grid_of_records
from featsieve.io.heading import first_table_row
from featsieve.io.layout import table_of_grid
from featsieve.io.limits import check_memory, check_unpacked_size
from featsieve.io.names import resolve_name
from featsieve.io.options import ReadOptions
from featsieve.io.source import damage_reported
from featsieve.io.tables import DenseTable

_CELL_BYTES = 160  # in calamine, as a Python object, and as text
_HEAD_ROWS = 60
_SMALL_SHEET = 1 << 22
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')


def read_xlsx(data: bytes, options: ReadOptions) -> DenseTable:
    with damage_reported("workbook"):
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)), options)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, options.sheet)
        values = sheet.to_python()
    first_line = sheet.start[0] + 1 if values else 1
    skipped = set(options.skipped(first_line + len(values)))
    numbered = (
        (line, list(map(_spelled, row)))
        for line, row in enumerate(values, first_line)
        if line - 1 not in skipped
    )
    filled = [(line, row) for line, row in numbered if any(map(str.strip, row))]
    if not filled:
        raise InputError(f"Sheet {sheet.name!r} is empty. Choose another with --sheet.")

    width = len(values[0])
    start = first_table_row([row for _, row in filled[:_HEAD_ROWS]], width, options)
    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    decisions = [f"workbook, sheet {sheet.name!r}{among}"]
    return table_of_grid(grid_of_records(filled[start:], width), options, decisions)


def _check_size(archive: zipfile.ZipFile, options: ReadOptions) -> None:
    """calamine allocates a sheet's whole rectangle, so one far cell could exhaust the memory."""
    check_unpacked_size(sum(member.file_size for member in archive.infolist()), options)
    for member in archive.infolist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
            continue
        with archive.open(member) as xml:
            start = xml.read(_SMALL_SHEET)
            corners = _DIMENSION.findall(start)
            # The stated corner counts cells that are only formatted, so trust it only if modest.
            if len(start) < _SMALL_SHEET or not 1 < _area(corners) <= member.file_size:
                corners = _FILLED_CELL.findall(start + xml.read())
        check_memory(*_extent(corners), _CELL_BYTES, options)


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    last = max((letters for letters, _ in cells), key=lambda name: (len(name), name), default=b"")
    n_columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    return max((int(row) for _, row in cells), default=0), n_columns


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    n_rows, n_columns = _extent(cells)
    return n_rows * n_columns


def _choose_sheet(book: CalamineWorkbook, wanted: str | int | None) -> Any:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if wanted is not None:
        names = [resolve_name(str(wanted), book.sheet_names, "sheet")]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _spelled(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value)
