"""A rectangle of text cells, as a delimited file or a sheet holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Grid:
    cells: pa.Table
    lines: np.ndarray  # each row's line in the file, for messages

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, start: int, stop: int, width: int) -> list[list[str]]:
        """Some rows of the first `width` columns, trimmed."""
        part = self.cells.select(range(min(width, self.cells.num_columns)))[start:stop]
        columns = (trimmed(column).to_pylist() for column in part.columns)
        return [list(row) for row in zip(*columns, strict=True)]

    def below(self, row: Sequence[str], line: int) -> "Grid":
        """This grid with `row` on top."""
        top = grid_of_rows([row], [line], len(row)).cells.rename_columns(self.cells.column_names)
        return Grid(pa.concat_tables([top, self.cells]), np.insert(self.lines, 0, line))

    def without_last_row(self) -> "Grid":
        return Grid(self.cells[:-1], self.lines[:-1])

    def without_blank_rows(self) -> "Grid":
        blank = np.ones(len(self), dtype=bool)
        for column in self.cells.itercolumns():
            blank &= is_blank(column)
            if not blank.any():
                return self
        return Grid(self.cells.filter(~blank), self.lines[~blank])

    def select(self, positions: Sequence[int]) -> "Grid":
        return Grid(self.cells.select(positions), self.lines)


def grid_of_rows(rows: Sequence[Sequence[str]], lines: Sequence[int], width: int) -> Grid:
    by_column = pa.array(list(chain.from_iterable(zip(*rows, strict=True))), pa.string())
    columns = [by_column.slice(j * len(rows), len(rows)) for j in range(width)]
    return Grid(pa.table(columns, list(map(str, range(width)))), np.array(lines, dtype=np.int64))


def trimmed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(text, " \t\r\n\0\u00a0\u3000\u200b\ufeff")


def is_blank(text: pa.ChunkedArray) -> np.ndarray:
    return mask(pc.equal(trimmed(text), ""))


def mask(flags: pa.ChunkedArray) -> np.ndarray:
    """Arrow's booleans as NumPy's; null is false."""
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)
