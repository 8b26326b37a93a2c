"""Cutting files into pieces that a worker can read alone."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from warnings import catch_warnings

from pyarrow.parquet import ParquetFile

from featsieve.errors import InputError
from featsieve.io.columnar import read_row_groups
from featsieve.io.limits import memory_limit
from featsieve.io.options import ReadOptions
from featsieve.io.parts import load_part
from featsieve.io.reading import failures_named
from featsieve.io.source import damage_reported
from featsieve.io.tables import DenseTable

_PIECE_BYTES = 1 << 24  # of text; a piece of Parquet has half as many cells
_LONGEST_FIELD = 1 << 20  # a quote that stays open for longer is a stray one
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".data")
_LINE_NUMBER = re.compile(r"(?:(?<=\b[Ll]ine )|(?<=--skip-lines ))\d+")


@dataclass
class Piece:
    """A whole file."""

    path: Path
    settings: dict[str, Any]

    def read(self) -> DenseTable | None:
        return load_part(self.path, self.settings)


@dataclass
class RowGroups(Piece):
    groups: list[int]

    def read(self) -> DenseTable | None:
        with failures_named(str(self.path)):
            table = read_row_groups(str(self.path), self.groups, ReadOptions.of(**self.settings))
        table.source = str(self.path)
        return table if table.n_rows else None


@dataclass
class Lines(Piece):
    """Some lines of delimited text, which are read below a copy of the file's heading."""

    heading: bytes
    start: int
    size: int
    left_out: int  # lines between the heading and these

    def read(self) -> DenseTable | None:
        with self.path.open("rb") as file:
            file.seek(self.start)
            data = self.heading + file.read(self.size)
        top, shift = self.heading.count(b"\n"), self.left_out
        skipped = ReadOptions.of(**self.settings).skipped(shift + data.count(b"\n") + 1)
        own = [1 + (n if n < top else n - shift) for n in skipped if not top <= n < top + shift]
        try:
            table = load_part(_named(data, self.path), self.settings | {"skip_lines": own})
        except InputError as error:
            in_file = _LINE_NUMBER.sub(lambda line: str(int(line[0]) + shift), str(error))
            raise InputError(in_file) from None
        if table and shift:
            table.source += f" from line {top + shift + 1}"
        return table


def can_be_cut(path: Path) -> bool:
    """Is it Parquet, or delimited text that is neither packed nor in UTF-16?"""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_PIECE_BYTES)
    is_plain = b"\0" not in start and b"\n" in start
    return start.startswith(b"PAR1") or (is_plain and path.suffix.lower() in _TEXT_SUFFIXES)


def cut(path: Path, settings: dict[str, Any]) -> list[Piece]:
    """The pieces of a file; only one if it is small, packed or in another format."""
    size = int(min(_PIECE_BYTES, memory_limit(ReadOptions.of(**settings)) / 32)) + 1
    path = path.absolute()  # workers have folders of their own
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":
            return [RowGroups(path, settings, groups) for groups in _row_groups(path, size // 2)]
        if path.stat().st_size > size and can_be_cut(path):
            file.seek(0)
            return list(_lines(file, path, settings, size)) or [Piece(path, settings)]
    return [Piece(path, settings)]


def _row_groups(path: Path, n_cells: int) -> list[list[int]]:
    with failures_named(str(path)), damage_reported("Parquet"), ParquetFile(path) as file:
        about = file.metadata
    pieces: list[list[int]] = []
    room = -1
    for number in range(about.num_row_groups):
        cells = about.row_group(number).num_rows * about.num_columns
        if cells > room:
            pieces.append([])
            room = n_cells
        pieces[-1].append(number)
        room -= cells
    return pieces


def _lines(file: BinaryIO, path: Path, settings: dict[str, Any], size: int) -> Iterator[Piece]:
    start = _records(file, size)
    with catch_warnings(action="ignore"):  # the piece that holds these lines repeats them
        first = load_part(_named(start, path), settings)
    if first is None or first.spellings is None:
        return
    top = int(first.spellings.lines[0]) - 1
    heading = b"".join(start.splitlines(keepends=True)[:top])
    settings = settings | {"separator": first.separator, "format": "csv"}
    if top == 0 or "names on line 1" in first.decisions:  # no titles, so nothing to find again
        settings["header"] = top > 0
    offset, left_out = file.seek(len(heading)), 0
    while data := _records(file, size):
        yield Lines(path, settings, heading, offset, len(data), left_out)
        offset, left_out = offset + len(data), left_out + data.count(b"\n")


def _records(file: BinaryIO, size: int) -> bytes:
    """About `size` bytes, up to a line end that is not inside quotes."""
    data = bytearray(file.read(size) + file.readline())
    quotes, most = data.count(b'"'), len(data) + min(size, _LONGEST_FIELD)
    while quotes % 2 and len(data) < most and (line := file.readline()):
        data += line
        quotes += line.count(b'"')
    return bytes(data)


def _named(data: bytes, path: Path) -> BinaryIO:
    stream = io.BytesIO(data)
    stream.name = str(path)
    return stream
