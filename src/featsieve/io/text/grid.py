"""A grid is a rectangle of text cells: some lines of a delimited file, or a sheet.

A plain column holds only bare numbers or ISO dates, and takes a fast path that keeps no spellings.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from featsieve.cells.arrays import TEXT
from featsieve.cells.parser import Parser, parse_columns
from featsieve.cells.plain import Arrays, parse_plain
from featsieve.cells.tally import Group, Tally, tally_cells, tally_plain
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import Piece
from featsieve.io.source import failures_named
from featsieve.io.text.dialect import Record

Key = str | int  # a column's name in the header or, if it has none, its position
Tallies = dict[Key, Tally]  # each column's groups of cells, from all grids
COLUMNS_SEARCHED_FOR_TOTALS = 40


@dataclass
class GridScan:
    """What one pass over all cells of a grid found."""

    n_rows: int
    groups: dict[Key, list[Group]]  # each column's cells, counted by what they could be
    plain_gaps: set[str]  # how the plain columns spell their missing values
    last_row: list[str]  # its first cells, which may call it a total
    unnamed_first: pa.Array | None  # the first column, if the header leaves it without a name


@dataclass(kw_only=True, eq=False)
class Grid(Piece):
    """A piece of text cells. It is scanned, then given names and parsers, and then read."""

    options: ReadOptions
    keys: list[Key] = field(default_factory=list)
    decimal_mark: str | None = "."  # the one to try first; None if neither is likely
    text_keys: set[Key] = field(default_factory=set)  # columns that the file declares as text
    # These are decided for the whole table, from the scans of all its grids.
    has_totals: bool = False  # whether the last row is left out
    slow_keys: set[Key] = field(default_factory=set)  # columns barred from the fast path
    names: dict[Key, str] = field(default_factory=dict)
    parsers: dict[Key, Parser] = field(default_factory=dict)

    @abstractmethod
    def split(self) -> list[pa.Array]:
        """Each column's cells, with null for an empty one."""

    @abstractmethod
    def line_of(self, row: int) -> int | None:
        """The line of the file on which a row of the grid starts."""

    def set_header(self, header: Record | None, first_line: int, width: int) -> None:
        """Take the keys from `header`. Without one, the data starts on `first_line`."""
        self.keys = keys_of([""] * width if header is None else header.fields)
        self.hints["header"] = header is not None
        self.hints["names"] = [key for key in self.keys if isinstance(key, str)]
        no_header = "no header" if first_line == 1 else f"no header, data from line {first_line}"
        self.decisions.append(no_header if header is None else f"names on line {header.line}")

    def cells(self) -> Arrays:
        """The cells by key, without a row of totals."""
        with failures_named(self.source):
            columns = zip(self.keys, self.split(), strict=True)
        return {key: cells[:-1] if self.has_totals else cells for key, cells in columns}

    def scan(self) -> GridScan:
        """Tally every cell. In memory, the cells are kept for `read`."""
        cells = self.cells()
        plain_gaps: set[str] = set()
        plain = self._parse_plain(cells, plain_gaps)
        self.cached = None if self.options.on_cluster else self._with_plain_parsed(cells, plain)
        others = {key: cells[key] for key in cells if key not in plain}
        groups = tally_cells(others, self.options.gap_rule)
        groups |= tally_plain(plain, self.decimal_mark or ".")
        n_rows = len(cells[self.keys[0]])
        searched = self.keys[:COLUMNS_SEARCHED_FOR_TOTALS] if n_rows else []
        last_row = [cells[key][-1].as_py() or "" for key in searched]
        unnamed_first = cells.get(0) if self.hints.get("header") else None
        return GridScan(n_rows, groups, plain_gaps, last_row, unnamed_first)

    def read(self) -> pa.Table:
        columns = self.cached
        if columns is None:
            cells = self.cells()
            columns = self._with_plain_parsed(cells, self._parse_plain(cells, set()))
        values = parse_columns(columns, self.parsers)
        return pa.table(list(values.values()), list(self.names.values()))

    def _parse_plain(self, cells: Arrays, gaps_seen: set[str]) -> Arrays:
        allowed = {key: cells[key] for key in cells if key not in self.slow_keys}
        return parse_plain(allowed, self.decimal_mark or ".", self.options.gap_rule, gaps_seen)

    def _with_plain_parsed(self, cells: Arrays, plain: Arrays) -> Arrays:
        # An unnamed first column may hold row labels, which stay as they are spelled.
        labels = {0: cells[0]} if 0 in cells and self.hints.get("header") else {}
        return cells | plain | labels


Scans = dict[Grid, GridScan]


@dataclass(kw_only=True, eq=False)
class MemoryGrid(Grid):
    """Cells that are in memory already, such as those of a sheet."""

    columns: list[pa.Array]
    lines: Sequence[int] | None = None

    def split(self) -> list[pa.Array]:
        return self.columns

    def line_of(self, row: int) -> int | None:
        return None if self.lines is None else self.lines[row]


def keys_of(header: Sequence[str]) -> list[Key]:
    """The key of each column. Two equal names are an error."""
    given = [name.strip() for name in header]
    if given[0] == "Unnamed: 0":  # what pandas calls an index that it has saved and read again
        given[0] = ""
    names = clean_names(name or f"\0{j}" for j, name in enumerate(given))  # \0 avoids a clash
    return [name if given[j] else j for j, name in enumerate(names)]


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """Rows of `width` cells as Arrow columns, with null for an empty cell."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.array([cell or None for cell in cells], TEXT) for cells in columns]
