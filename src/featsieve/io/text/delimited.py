"""Delimited text: cutting a file into blocks of lines, and splitting each into cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa

from featsieve.errors import InputError, Option
from featsieve.io.limits import check_columns, check_memory, piece_bytes
from featsieve.io.options import SEPARATOR_NAMES, ReadOptions
from featsieve.io.source import File
from featsieve.io.text import dialect
from featsieve.io.text.dialect import Record
from featsieve.io.text.encoding import as_utf8, find_encoding
from featsieve.io.text.grid import Grid, columns_of
from featsieve.io.text.header import find_header, is_figure
from featsieve.io.text.splitting import count_lines, split_quickly

_CELL_BYTES = 24  # its value in Arrow and in a frame, and room to work
_MIN_LINES = 8000  # in a block, or the fixed cost of each column would outweigh its cells
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|$)")


@dataclass(kw_only=True, eq=False)
class DelimitedGrid(Grid):
    """A block of whole lines of a file. Its bytes are read again whenever they are needed."""

    file: File
    separator: str
    encoding: str = "utf-8"
    data_line: int = 1  # the file's first line below its titles and header
    first_line: int = 1  # of this block
    span: tuple[int, int] = 0, 0  # the block's first byte, and its length

    def split(self) -> list[pa.Array]:
        text = self._text()
        columns = split_quickly(text, self.separator, len(self.keys), self.options)
        return columns or columns_of(list(map(self._as_row, self._records(text))), len(self.keys))

    def line_of(self, row: int) -> int:
        return next(islice(self._records(self._text()), row, None)).line

    def _text(self) -> bytes:
        """The block's lines of data, as UTF-8."""
        text = as_utf8(self.file.read(*self.span), self.encoding)
        text = _with_lines_emptied(text, self.first_line, self.options, set())
        above = islice(_LINE.finditer(text), max(0, self.data_line - self.first_line))
        return text[max((line.end() for line in above), default=0) :]

    def _records(self, text: bytes) -> Iterator[Record]:
        first_line = max(self.first_line, self.data_line)
        return dialect.records(text, self.separator, self.options, first_line, len(self.keys))

    def _as_row(self, record: Record) -> list[str]:
        """The record's fields, or an error if it is not one row of the table."""
        line, fields = record
        width = len(self.keys)
        quotes_are_guessed = self.options.given_or_hinted("quotes") is None
        if quotes_are_guessed and _swallows_rows(fields, self.separator, width):
            problem = f"A quote on line {line} runs over lines that look like rows. Give "
            as_text = Option("quotes", False), " if quotes are ordinary characters, or else "
            raise InputError(problem, *as_text, Option("quotes", True), ".", line=line)
        if len(fields) != width:
            counts = f"a field count of {len(fields)} where others have {width}"
            problem = f"Line {line} has {counts}, split at each {_separator_name(self.separator)}."
            ways_out = Option("skip_lines", [line]), " or another ", Option("separator"), "."
            raise InputError(problem, " Mend the line, or give ", *ways_out, line=line)
        return fields


def _swallows_rows(fields: list[str], separator: str, width: int) -> bool:
    """Whether a record has several lines, each of which would be a row if quotes meant nothing.

    Prose may have the right number of commas by chance, so there a column must also hold numbers.
    """
    joined = separator.join(fields)
    if width == 1 or ("\n" not in joined and "\r" not in joined):
        return False
    rows = [line.split(separator) for line in re.split(r"[\r\n]+", joined)]
    if any(len(row) != width for row in rows):
        return False
    return separator in "\t|" or any(all(map(is_figure, own)) for own in zip(*rows, strict=True))


def read_csv(file: File, options: ReadOptions) -> list[DelimitedGrid]:
    """Decide the file's encoding, dialect and header, and cut it into blocks where rows end."""
    encoding, notes = find_encoding(b"", options)
    is_ascii = True  # so far; the first block that is not decides the encoding
    template = None  # what all grids of the file share
    grids: list[DelimitedGrid] = []
    skipped: set[int] = set()  # checksums of the skipped lines, for a related file
    start = 0
    line = 1
    block_size = _block_size(file, options)
    while start < file.size:
        separators = template.separator if template else options.separator or "\t;|, "
        block = _read_block(file, start, block_size, separators, options)
        if is_ascii and not block.isascii():
            is_ascii = False
            encoding, notes = find_encoding(block, options)
        text = block if template else as_utf8(block, encoding)
        text = _with_lines_emptied(text, line, options, skipped)
        n_lines = count_lines(text)
        template = template or _first_grid(file, text, line, options)
        if template:
            width = len(template.keys)
            if not grids:
                check_memory(n_lines * file.size // len(block), width, _CELL_BYTES, options)
            n_bytes = n_lines * width * _CELL_BYTES
            span = start, len(block)
            grids.append(replace(template, span=span, first_line=line, n_bytes=n_bytes))
        start = start + len(block) if block_size > 0 else file.size
        line += n_lines
    if template:  # the grids share this list and this dict
        template.decisions.insert(1, encoding.upper())
        template.hints |= {"encoding": encoding, "skipped": skipped}
    return [replace(grid, encoding=encoding, notes=notes) for grid in grids]


def _block_size(file: File, options: ReadOptions) -> int:
    """About how many bytes a block should have; -1 if the file must be read whole."""
    if not file.can_be_cut:
        return -1
    usual = piece_bytes(options)
    largest = usual * (4 if options.on_cluster else 16)
    head_bytes = usual // 4
    bytes_per_line = head_bytes // count_lines(file.read(size=head_bytes) + b".")
    return max(usual, min(bytes_per_line * _MIN_LINES, largest))


def _read_block(file: File, start: int, size: int, separators: str, options: ReadOptions) -> bytes:
    """At least `size` bytes from `start`, up to the end of a line that is not inside quotes."""
    if size < 0:
        return file.read()
    with file.open() as stream:
        end = stream.seek(start + size) + len(stream.readline())
        stream.seek(start)
        chunks = [stream.read(end - start)]
        has_quotes = options.given_or_hinted("quotes") is not False
        is_open = has_quotes and dialect.ends_in_quotes(chunks[0], separators, False)
        while is_open and chunks[-1]:
            chunks.append(stream.readline())
            is_open = dialect.ends_in_quotes(chunks[-1], separators, True)
    return b"".join(chunks)


def _with_lines_emptied(text: bytes, first: int, options: ReadOptions, skipped: set[int]) -> bytes:
    """Empty the lines to skip rather than remove them, so that the others keep their numbers."""
    if not options.may_skip_lines:
        return text
    lines = enumerate(text.splitlines(keepends=True), first)
    return b"".join(b"\r\n" if options.skips(n, line, skipped) else line for n, line in lines)


def _separator_name(separator: str) -> str:
    return SEPARATOR_NAMES.get(separator, repr(separator))


def _first_grid(file: File, text: bytes, line: int, options: ReadOptions) -> DelimitedGrid | None:
    """A grid with the separator and header that the first lines show; None if `text` is blank."""
    first_line = next(_LINE.finditer(text))[0]
    if b'"' not in first_line:  # refuse too many columns before anything is split
        separators = options.separator or "\t;|,"
        check_columns(max(first_line.count(mark.encode()) for mark in separators) + 1)
    separator = options.separator or dialect.find_separator(text, options)
    head = dialect.sample(text, separator, options, line)
    if not head:
        return None
    width = dialect.usual_width(head)
    check_columns(width)
    all_records = dialect.records(text, separator, options, line)
    first, header = find_header(head, all_records, width, separator, options)
    grid = DelimitedGrid(source=file.name, file=file, options=options, separator=separator)
    grid.hints["separator"] = separator
    grid.decisions.append(f"{_separator_name(separator)}-separated")
    grid.set_header(header, first.line, width)
    # A quoted name may hold line breaks.
    n_header_lines = len(f"{''.join(first.fields)}.".encode().splitlines()) if header else 0
    grid.data_line = first.line + n_header_lines
    body = [record for record in head if record.line > first.line]
    grid.decimal_mark = options.decimal or dialect.likely_decimal_mark(body, separator)
    return grid
