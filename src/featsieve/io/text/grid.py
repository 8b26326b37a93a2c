"""A rectangle of text cells, as some lines of a delimited file or a sheet hold it."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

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
    keys: list[Key] = field(default_factory=list)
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

    def take_header(self, header: Record | None, first_line: int, width: int) -> None:
        self.keys = keys_of([""] * width if header is None else header[1])
        names = [key for key in self.keys if isinstance(key, str)]
        self.habits |= {"header": header is not None, "names": names}
        unnamed = "no header" + f", data from line {first_line}" * (first_line > 1)
        self.decisions.append(unnamed if header is None else f"names on line {header[0]}")

    def cells(self) -> dict[Key, pa.Array]:
        with failures_named(self.source):
            columns = zip(self.keys, self.split(), strict=True)
        return {key: cells[:-1] if self.has_totals else cells for key, cells in columns}

    def plain(self, cells: dict[Key, pa.Array], gaps: Gaps, seen: set[str]) -> dict[Key, pa.Array]:
        # Row labels stay as they are spelled.
        aside = self.doubtful | {0} if self.habits.get("header") else self.doubtful
        return read_plainly({k: cells[k] for k in cells if k not in aside}, self.mark, gaps, seen)

    def read(self) -> pa.Table:
        gaps, columns, self.held = Gaps.of(self.options), self.held, None
        if columns is None:
            columns = self.cells()
            columns |= self.plain(columns, gaps, set())
        named = {name: (columns[key], reading) for key, (name, reading) in self.readings.items()}
        return pa.table(read_all(named, gaps))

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


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.array([cell or None for cell in cells], TEXT) for cells in columns]
