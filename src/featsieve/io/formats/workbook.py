"""Workbooks: a sheet becomes a grid of text, and is then read like a delimited file."""

import io
import re
import zipfile
from typing import Any

from featsieve.cells.traits import shows_decimal_comma
from featsieve.errors import InputError, Message, Option
from featsieve.io.limits import check_memory, check_unpacked_size
from featsieve.io.names import match_name, resolve_name
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported
from featsieve.io.text.dialect import Record
from featsieve.io.text.grid import MemoryGrid, columns_of
from featsieve.io.text.header import find_header

_CELL_BYTES = 160  # in calamine, as a Python object, and as text
_HEAD_ROWS = 60
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')
_FORMULA_RESULT = re.compile(rb"<f(?: [^>]*)?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)|<v ?/>)?")
# What a cell could have held as a number or a date, were it meant so; and one with extra zeros.
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(?:\.\d+)?(?:[eE]\d+)?|\d+\.\d+\.\d{1,3}").fullmatch
_PADDED_NUMBER = re.compile(r"0\d+(?:\.\d+)?|\d+\.\d*0").fullmatch
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+").fullmatch


def read_xlsx(file: File, options: ReadOptions) -> list[MemoryGrid]:
    """The chosen sheet, as one grid."""
    from python_calamine import CalamineWorkbook

    data = file.read()
    is_zip = data.startswith(b"PK")
    if not is_zip and _ENCRYPTED in data:
        raise InputError("It is a workbook with a password. Save a copy without one.")
    knows_merges = b"opendocument" not in data[:100]  # calamine cannot tell those of such a file
    with damage_reported("workbook"):
        notes = _check_archive(zipfile.ZipFile(io.BytesIO(data)), options) if is_zip else []
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, options, knows_merges)
        values = sheet.to_python()
    top, left = sheet.start or (0, 0)
    mark = options.decimal or "."
    skipped: set[int] = set()
    rows = [Record(n, [_as_text(v, mark) for v in row]) for n, row in enumerate(values, top + 1)]
    rows = [row for row in rows if not options.skips(row.line, repr(row.fields).encode(), skipped)]
    filled = [row for row in rows if any(map(str.strip, row.fields))]
    if not filled:
        raise InputError(f"Sheet {sheet.name!r} is empty. Give another ", Option("sheet"), ".")

    width = len(values[0])
    first, header = find_header(filled[:_HEAD_ROWS], iter(filled), width, "", options)
    data_line = first.line + (header is not None)
    body = {n: row for n, row in (rows if options.keep_empty_rows else filled) if n >= data_line}
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges if knows_merges else ():
        merged = [body[line] for line in range(first_row + 1, last_row + 2) if line in body]
        if first_row + 1 in body and 0 <= column - left < width:
            for row in merged:  # the value is stored in the first row only
                row[column - left] = merged[0][column - left]

    native = list(zip(*(values[line - top - 1] for line in body), strict=True))  # by column
    with_commas = [] if options.decimal else _with_decimal_commas(native)
    for j in with_commas:  # or a true 1.234 among text such as 1,5 would be over a thousand
        for row, value in zip(body.values(), native[j], strict=True):
            row[j] = _as_text(value, ",") if isinstance(value, float) else row[j]

    columns = columns_of(list(body.values()), width)
    grid = MemoryGrid(source=file.name, options=options, columns=columns, lines=list(body))
    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    grid.decisions = [f"workbook, sheet {sheet.name!r}{among}"]
    grid.hints = {"sheet": sheet.name, "skipped": skipped}
    grid.notes = notes
    grid.decimal_mark = mark
    grid.set_header(header, first.line, width)
    grid.slow_keys = {grid.keys[j] for j in with_commas}
    if not (options.decimal or options.date_order):  # either says that text holds values
        grid.text_keys = {grid.keys[j] for j, own in enumerate(native) if _is_text(own)}
        grid.text_keys -= grid.slow_keys
    return [grid]


def _with_decimal_commas(columns: list[tuple[Any, ...]]) -> list[int]:
    """The columns with text such as 1,5 and, if there are any, those with text such as 1.500."""
    shown = [j for j, own in enumerate(columns) if shows_decimal_comma(own)]
    for j, own in enumerate(columns if shown else ()):
        with_points = [value for value in own if isinstance(value, str) and "." in value]
        if j not in shown and with_points and all(map(_THOUSANDS, with_points)):
            shown.append(j)
    return shown


def _is_text(values: tuple[Any, ...]) -> bool:
    """Whether a column's numbers are typed as text: all of them, or one that has extra zeros."""
    numbers = [value for value in values if isinstance(value, str) and _PLAIN_NUMBER(value)]
    has_true_numbers = any(isinstance(value, int | float) for value in values)
    return any(map(_PADDED_NUMBER, numbers)) if has_true_numbers else bool(numbers)


def _check_archive(archive: zipfile.ZipFile, options: ReadOptions) -> list[Message]:
    """Refuse sheets that are too large, and return a note if formulas were never calculated."""
    if not re.search(r"xl/|content\.xml", " ".join(archive.namelist())):
        raise InputError("It is a zip archive and no workbook, which is not read. Unpack it first.")
    check_unpacked_size(sum(member.file_size for member in archive.infolist()), options)
    results = set()  # the saved values of formulas
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            xml = archive.read(name)
            # calamine allocates the whole rectangle, so one far cell could exhaust the memory.
            # The stated corner counts cells that are only formatted: trust it only if modest.
            n_rows, n_columns = _extent(_DIMENSION.findall(xml, 0, 10_000))
            if len(xml) < 1 << 22 or not 1 < n_rows * n_columns <= len(xml):
                n_rows, n_columns = _extent(_FILLED_CELL.findall(xml))
            check_memory(n_rows, n_columns, _CELL_BYTES, options)
            # A formula that gives text may well have given none.
            results.update(_FORMULA_RESULT.findall(xml.replace(b' t="str"><f', b">")))
    if b"" in results or results == {b"0"}:  # libraries that write formulas save nothing, or 0
        problem = "The workbook has formulas with no saved value, which are read as missing or 0."
        return [Message(f"{problem} Open it in a spreadsheet program, and save it again.")]
    return []


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The rows and columns up to the furthest of these cells, each such as (b"AB", b"12")."""
    last = max((letters for letters, _ in cells), key=lambda name: (len(name), name), default=b"")
    n_columns = sum((char - ord("A") + 1) * 26**place for place, char in enumerate(reversed(last)))
    return max((int(row) for _, row in cells), default=0), n_columns


def _choose_sheet(book: Any, options: ReadOptions, load_merged_cells: bool) -> Any:
    """The sheet that is given, or else that of the related file, or else the largest visible."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    hinted = match_name(options.hints.get("sheet", ""), book.sheet_names)
    if options.sheet is not None:
        names = [resolve_name(str(options.sheet), book.sheet_names, "sheet")]
    elif hinted:
        names = [hinted]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=load_merged_cells) for name in names)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _as_text(value: object, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    return str(value)
