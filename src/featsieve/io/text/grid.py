"""A rectangle of text cells, as some lines of a delimited file or a sheet hold it."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from featsieve.io.names import clean_names, default_name
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import Piece
from featsieve.io.source import failures_named
from featsieve.io.text.dialect import Record
from featsieve.io.text.numbers import TEXT, Gaps
from featsieve.io.text.plain import read_plainly
from featsieve.io.text.readings import Reading, read_all

Key = str | int  # a column's name or, if it has none, its position
_UNNAMED = ("", "Unnamed: 0")


@dataclass(kw_only=True, eq=False)
class Grid(Piece):
    keys: list[Key]
    options: ReadOptions
    mark: str | None = "."  # the decimal mark to try first, if any is likely
    has_totals: bool = False
    # Decided for the whole table, after a survey of every grid:
    doubtful: set[Key] = field(default_factory=set)  # columns that may not be what they seem
    readings: dict[Key, tuple[str, Reading]] = field(default_factory=dict)  # with final names

    @abstractmethod
    def split(self) -> list[pa.Array]:
        """Each column's cells, with null for an empty one, and no blank rows."""

    @abstractmethod
    def line_of(self, row: int) -> int | None:
        """Where a row stands in its file."""

    def cells(self) -> dict[Key, pa.Array]:
        with failures_named(self.source):
            columns = zip(self.keys, self.split(), strict=True)
        return {key: cells[:-1] if self.has_totals else cells for key, cells in columns}

    def read(self) -> pa.Table:
        gaps, columns, self.held = Gaps.of(self.options), self.held, None
        if columns is None:
            columns = self.cells()
            columns |= read_plainly(columns, self.doubtful, self.mark or ".", gaps).values
        typed = read_all(
            {key: (columns[key], how) for key, (_, how) in self.readings.items()}, gaps
        )
        return pa.table({name: typed[key] for key, (name, _) in self.readings.items()})

    def spelled(self, names: Iterable[str]) -> dict[str, pa.Array]:
        cells, wanted = self.cells(), set(names)
        return {name: cells[key] for key, (name, _) in self.readings.items() if name in wanted}


@dataclass(kw_only=True, eq=False)
class Sheet(Grid):
    """Cells that are in memory already."""

    columns: list[pa.Array]
    lines: Sequence[int] | None = None

    def split(self) -> list[pa.Array]:
        return self.columns

    def line_of(self, row: int) -> int | None:
        return None if self.lines is None else self.lines[row]


def keys_of(header: Sequence[str]) -> list[Key]:
    given = [name.strip() for name in header]
    given[0] = "" if given[0] in _UNNAMED else given[0]
    names = clean_names(name or f"\0{default_name(j)}" for j, name in enumerate(given))
    return [name if given[j] else j for j, name in enumerate(names)]


def heading_of(header: Record | None, first_line: int, width: int) -> dict[str, Any]:
    """What a grid knows from its row of names, or from having none."""
    if header is None:
        decision = "no header" + f", data from line {first_line}" * (first_line > 1)
        return {"keys": list(range(width)), "decisions": [decision], "habits": {"header": False}}
    keys = keys_of(header[1])
    habits = {"header": True, "names": [key for key in keys if isinstance(key, str)]}
    return {"keys": keys, "decisions": [f"names on line {header[0]}"], "habits": habits}


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.array([cell or None for cell in cells], TEXT) for cells in columns]
