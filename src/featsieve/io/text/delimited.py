"""Delimited text: cutting a file into grids, which Arrow splits into cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from featsieve import threads
from featsieve.errors import InputError, Option
from featsieve.io.limits import check_columns, check_memory, piece_bytes
from featsieve.io.options import SEPARATOR_NAMES, ReadOptions
from featsieve.io.source import File
from featsieve.io.text.dialect import Record, find_separator, likely_mark, records, sample
from featsieve.io.text.dialect import usual_width as width_of
from featsieve.io.text.encoding import as_utf8, find_encoding
from featsieve.io.text.grid import Grid, columns_of, heading_of
from featsieve.io.text.heading import first_table_row, has_header
from featsieve.io.text.numbers import TEXT, mask

CELL_BYTES = 24  # its value in Arrow and in a frame, and room to work
_FEWEST_LINES = 1000  # in a piece; Arrow's cost for each column would dwarf fewer
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|$)")
_LF, _CR, _QUOTE = b'\n\r"'


@dataclass(kw_only=True, eq=False)
class Lines(Grid):
    file: File
    span: tuple[int, int]  # the first byte, and how many
    first_line: int
    data_line: int  # the file's first line below its titles and names
    skipped: dict[int, int]
    encoding: str
    separator: str

    def split(self) -> list[pa.Array]:
        text = self._text()
        if (columns := _split_quickly(text, self.separator, len(self.keys))) is not None:
            return columns
        return columns_of(
            [self._checked(*record) for record in self._records(text)], len(self.keys)
        )

    def line_of(self, row: int) -> int:
        return next(islice(self._records(self._text()), row, None))[0]

    def _text(self) -> bytes:
        text = as_utf8(self.file.read(*self.span), self.encoding)
        text, start = _blanked(text, self.skipped, self.first_line), 0
        for line in islice(_LINE.finditer(text), max(0, self.data_line - self.first_line)):
            start = line.end()
        return text[start:]

    def _records(self, text: bytes) -> Iterator[Record]:
        return records(text, self.separator, max(self.first_line, self.data_line))

    def _checked(self, line: int, fields: list[str]) -> list[str]:
        if len(fields) == len(self.keys):
            return fields
        problem = (
            f"Line {line} has a field count of {len(fields)} where others have {len(self.keys)}, "
            f"split at each {_name(self.separator)}. Mend the line, or give "
        )
        advice = Option("skip_lines", [line]), " or another ", Option("separator"), "."
        raise InputError(problem, *advice, line=line)


def read_csv(file: File, options: ReadOptions) -> list[Lines]:
    """Decide the file's encoding, dialect and header, and cut it where rows end."""
    (encoding, notes), is_ascii = find_encoding(b"", options), True
    layout, blocks, start, line = None, [], 0, 1
    with file.open() as stream:
        for block in _blocks(stream, file, options):
            n_lines = _count_lines(block)
            if is_ascii and not (is_ascii := block.isascii()):
                encoding, notes = find_encoding(block, options)
            text = as_utf8(block, encoding) if layout is None else block
            skipped = options.skipped((m[0] for m in _lines(text)), line)
            if layout is None and (layout := _layout(_blanked(text, skipped, line), line, options)):
                n_rows = n_lines * file.size // len(block)
                check_memory(n_rows, len(layout["keys"]), CELL_BYTES, options)
            n_bytes = n_lines * len(layout["keys"]) * CELL_BYTES if layout else 0
            blocks.append(((start, len(block)), line, skipped, n_bytes))
            start, line = start + len(block), line + n_lines
    if layout is None:
        return []
    layout["decisions"][:0] = f"{_name(layout['separator'])}-separated", encoding.upper()
    layout["habits"] |= {"separator": layout["separator"], "encoding": encoding}
    layout["habits"]["skipped"] = sorted({n for block in blocks for n in block[2].values()})
    layout |= {"source": file.name, "file": file, "options": options, "encoding": encoding}
    return [
        Lines(span=span, first_line=line, skipped=skipped, n_bytes=n_bytes, notes=notes, **layout)
        for span, line, skipped, n_bytes in blocks
    ]


def _blocks(stream: IO[bytes], file: File, options: ReadOptions) -> Iterator[bytes]:
    """Runs of whole lines that end outside quotes."""
    if not file.can_be_cut:
        yield stream.read()
        return
    size = piece_bytes(options)
    line_bytes = size // 4 // _count_lines(file.read(size=size // 4) + b".")
    size = max(size, min(line_bytes * _FEWEST_LINES, size * (4 if options.on_cluster else 16)))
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
    return sum(int(np.count_nonzero(chars[s] == char)) for s in threads.spans(len(data), 1 << 16))


def _count_lines(data: bytes) -> int:
    n_ends, chars = _count(data, _LF), np.frombuffer(data, np.uint8)
    if _CR in data and _count(data, _CR) != n_ends:
        n_ends += int(np.count_nonzero((chars[:-1] == _CR) & (chars[1:] != _LF)))
    return n_ends + (not data.endswith(b"\n"))


def _lines(text: bytes) -> Iterator[re.Match[bytes]]:
    return (line for line in _LINE.finditer(text) if line[0])


def _blanked(text: bytes, skipped: dict[int, int], first_line: int) -> bytes:
    """Empty the skipped lines rather than remove them, so that the others keep their numbers."""
    if not skipped:
        return text
    lines = enumerate(text.splitlines(keepends=True), first_line)
    return b"".join(b"\r\n" if number in skipped else line for number, line in lines)


def _name(separator: str) -> str:
    return SEPARATOR_NAMES.get(separator, repr(separator))


def _layout(text: bytes, first_line: int, options: ReadOptions) -> dict[str, Any] | None:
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
    n_header_lines = 0 if header is None else len(("".join(top[1]) + ".").encode().splitlines())
    return heading_of(header, top[0], width) | {
        "data_line": top[0] + n_header_lines,
        "separator": separator,
        "mark": options.decimal or likely_mark(body, separator),
    }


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
    if (
        has_quotes
        and b' "' in text
        and re.search(b'[%b\r\n] +"' % re.escape(separator.encode()), b"\n" + text)
    ):
        return None
    names = [str(j) for j in range(width)]
    try:
        table = csv.read_csv(
            pa.py_buffer(text if text.endswith(b"\n") else text + b"\n"),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 2),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=not has_quotes),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except (pa.ArrowInvalid, OverflowError):
        return None
    columns = [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        for column in table.columns
    ]
    if separator == " " and (b"\t" in text or any(column.null_count for column in columns)):
        return None
    if has_quotes and (
        len(table) != _count_lines(text) or (columns[-1][-1].as_py() or "").endswith("\n")
    ):
        return None  # Arrow lets a quote that is left open swallow the lines that follow
    blank = np.arange(len(table))
    for column in columns:
        cells = column if len(blank) == len(column) else column.take(blank)
        if not len(blank := blank[~mask(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))]):
            return columns
    return [column.take(np.delete(np.arange(len(table)), blank)) for column in columns]
