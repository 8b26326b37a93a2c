"""Delimited text: cutting a file into grids, which Arrow splits into cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from featsieve import threads
from featsieve.errors import InputError, Option
from featsieve.io.limits import check_columns, check_memory, piece_bytes
from featsieve.io.options import SEPARATOR_NAMES, ReadOptions
from featsieve.io.source import File
from featsieve.io.text.dialect import Record, find_separator, likely_mark, records, sample, width_of
from featsieve.io.text.encoding import as_utf8, find_encoding
from featsieve.io.text.grid import Grid, columns_of
from featsieve.io.text.heading import first_table_row, has_header
from featsieve.io.text.numbers import TEXT, mask

CELL_BYTES = 24  # its value in Arrow and in a frame, and room to work
_FEWEST_LINES = 4000  # in a piece; Arrow's cost for each column would dwarf fewer
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|$)")
_LF, _CR, _QUOTE = b'\n\r"'


@dataclass(kw_only=True, eq=False)
class Lines(Grid):
    file: File
    separator: str
    encoding: str = "utf-8"
    data_line: int = 1  # the file's first line below its titles and names
    first_line: int = 1
    span: tuple[int, int] = 0, 0  # the first byte, and how many

    def split(self) -> list[pa.Array]:
        text, width = self._text(), len(self.keys)
        if (columns := _split_quickly(text, self.separator, width)) is not None:
            return columns
        return columns_of([self._checked(*record) for record in self._records(text)], width)

    def line_of(self, row: int) -> int:
        return next(islice(self._records(self._text()), row, None))[0]

    def _text(self) -> bytes:
        text = as_utf8(self.file.read(*self.span), self.encoding)
        text = _blanked(text, self.first_line, self.options, set())
        above = islice(_LINE.finditer(text), max(0, self.data_line - self.first_line))
        return text[max((line.end() for line in above), default=0) :]

    def _records(self, text: bytes) -> Iterator[Record]:
        return records(text, self.separator, max(self.first_line, self.data_line))

    def _checked(self, line: int, fields: list[str]) -> list[str]:
        if len(fields) == len(self.keys):
            return fields
        counts = f"a field count of {len(fields)} where others have {len(self.keys)}"
        problem = f"Line {line} has {counts}, split at each {_name(self.separator)}."
        advice = Option("skip_lines", [line]), " or another ", Option("separator"), "."
        raise InputError(problem, " Mend the line, or give ", *advice, line=line)


def read_csv(file: File, options: ReadOptions) -> list[Lines]:
    """Decide the file's encoding, dialect and header, and cut it where rows end."""
    (encoding, notes), is_ascii = find_encoding(b"", options), True
    first, grids, skipped, start, line = None, [], set[int](), 0, 1
    with file.open() as stream:
        for block in _blocks(stream, file, options):
            if is_ascii and not (is_ascii := block.isascii()):
                encoding, notes = find_encoding(block, options)
            text = _blanked(block if first else as_utf8(block, encoding), line, options, skipped)
            n_lines = _count_lines(text)
            if first is None and (first := _first_grid(file, text, line, options)):
                n_rows = n_lines * file.size // len(block)
                check_memory(n_rows, len(first.keys), CELL_BYTES, options)
            if first:
                span, size = (start, len(block)), n_lines * len(first.keys) * CELL_BYTES
                grids.append(replace(first, span=span, first_line=line, n_bytes=size))
            start, line = start + len(block), line + n_lines
    if first:  # the grids share these
        first.decisions.insert(1, encoding.upper())
        first.habits |= {"separator": first.separator, "encoding": encoding, "skipped": skipped}
    return [replace(grid, encoding=encoding, notes=notes) for grid in grids]


def _blocks(stream: IO[bytes], file: File, options: ReadOptions) -> Iterator[bytes]:
    """Runs of whole lines that end outside quotes."""
    if not file.can_be_cut:
        yield stream.read()
        return
    size = piece_bytes(options)
    line_bytes = size // 4 // _count_lines(file.read(size=size // 4) + b".")
    size = max(size, min(line_bytes * _FEWEST_LINES, size * (4 if options.on_cluster else 32)))
    while (start := stream.tell()) < file.size:
        end = stream.seek(start + size) + len(stream.readline())
        stream.seek(start)
        lines, room = [stream.read(end - start)], size  # a quote open for longer is a stray one
        is_open = _QUOTE in lines[0] and _count(lines[0], _QUOTE) % 2 == 1
        while is_open and room > 0 and (line := stream.readline()):
            lines.append(line)
            is_open, room = line.count(_QUOTE) % 2 == 0, room - len(line)
        yield b"".join(lines)


def _count(data: bytes, char: int) -> int:
    chars = np.frombuffer(data, np.uint8)  # several times as quick as bytes.count
    return sum(int(np.count_nonzero(chars[s] == char)) for s in threads.spans(len(data), 1 << 18))


def _count_lines(data: bytes) -> int:
    n_ends, chars = _count(data, _LF), np.frombuffer(data, np.uint8)
    if _CR in data and _count(data, _CR) != n_ends:
        n_ends += int(np.count_nonzero((chars[:-1] == _CR) & (chars[1:] != _LF)))
    return n_ends + (not data.endswith(b"\n"))


def _blanked(text: bytes, first_line: int, options: ReadOptions, skipped: set[int]) -> bytes:
    """Empty the skipped lines rather than remove them, so that the others keep their numbers."""
    if not (options.skip_lines or options.habits.get("skipped")):
        return text
    lines = enumerate(text.splitlines(keepends=True), first_line)
    return b"".join(b"\r\n" if options.skips(n, line, skipped) else line for n, line in lines)


def _name(separator: str) -> str:
    return SEPARATOR_NAMES.get(separator, repr(separator))


def _first_grid(file: File, text: bytes, first_line: int, options: ReadOptions) -> Lines | None:
    """What every grid of a file knows from its first lines; None if `text` is blank."""
    if b'"' not in (start := next(_LINE.finditer(text))[0]):  # before anything is split
        check_columns(max(start.count(mark.encode()) for mark in options.separator or "\t;|,") + 1)
    separator = options.separator or find_separator(text, options.habits.get("separator"))
    if not (head := sample(text, separator, first_line)):
        return None
    check_columns(width := width_of(head))
    top, *body = head[first_table_row([fields for _, fields in head], width, options) :]
    header = None if options.header is False else _uneven_header(top, body, width, separator)
    rows = dropwhile(lambda row: row[0] <= top[0], records(text, separator, first_line))
    if header is None and len(top[1]) == width and has_header(chain([top], rows), options):
        header = top
    grid = Lines(source=file.name, file=file, options=options, separator=separator)
    grid.decisions.append(f"{_name(separator)}-separated")
    grid.take_header(header, top[0], width)
    grid.data_line = top[0] + (len(f"{''.join(top[1])}.".encode().splitlines()) if header else 0)
    grid.mark = options.decimal or likely_mark(body, separator)
    return grid


def _uneven_header(top: Record, body: list[Record], width: int, separator: str) -> Record | None:
    """The names, one for each column, if a known habit explains why `top` has more or fewer."""
    line, names = top
    if len(names) == width or not body or any(re.fullmatch(r"[-+.\d]+", name) for name in names):
        return None
    shared = min(len(names), width)
    if not any(field.strip() for _, fields in (top, *body) for field in fields[shared:]):
        return line, [*names, *[""] * width][:width]  # only some lines end with separators
    # R's write.table gives no name to its first column, which labels the rows.
    labels = {fields[0] for _, fields in body}
    is_like_r = separator in " \t" or labels == set(map(str, range(1, len(body) + 1)))
    if len(names) == width - 1 and len(labels) == len(body) and is_like_r:
        return line, ["", *names]
    return None


def _split_quickly(text: bytes, separator: str, width: int) -> list[pa.Array] | None:
    """Arrow's cells, or None where `records` must look: for padding, or for a mistake's line."""
    has_quotes = b'"' in text
    padded_quote = re.compile(b'[%b\r\n] +"' % re.escape(separator.encode()))
    if has_quotes and b' "' in text and padded_quote.search(b"\n" + text):
        return None
    types = dict.fromkeys(map(str, range(width)), TEXT)
    as_they_are = {"null_values": [""], "strings_can_be_null": True, "check_utf8": False}
    try:
        table = csv.read_csv(
            pa.py_buffer(text if text.endswith(b"\n") else text + b"\n"),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(text) + 2),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=not has_quotes),
            csv.ConvertOptions(column_types=types, **as_they_are),
        )
    except (pa.ArrowInvalid, OverflowError):
        return None
    if not len(table) or (has_quotes and len(table) != _count_lines(text)):
        return None  # Arrow lets a quote that is left open swallow the lines that follow
    columns = [column.chunk(0) for column in table.columns]  # it was read as one block
    is_aligned = separator == " " and (b"\t" in text or any(c.null_count for c in columns))
    if is_aligned or (columns[-1][-1].as_py() or "").endswith("\n"):
        return None
    blank = np.arange(len(table))
    for column in columns:
        cells = column if len(blank) == len(column) else column.take(blank)
        if not len(blank := blank[mask(pc.utf8_is_space(cells).fill_null(True))]):
            return columns
    return [column.take(np.delete(np.arange(len(table)), blank)) for column in columns]
