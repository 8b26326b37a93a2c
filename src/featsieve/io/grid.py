"""A rectangle of text cells, as a delimited file or a sheet holds it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Record = tuple[int, Sequence[str]]  # the line on which a row starts, and its cells

EMPTY = np.copysign(np.nan, -1)  # among a grid's numbers, a cell that is known to be empty

_CELLS_PER_BATCH = 1 << 20
_PADDING = " \t\r\n\0\u00a0\u3000\u200b\ufeff"


@dataclass(frozen=True)
class Grid:
    """Some rows and columns of one flat array, so that work on many columns is one Arrow call."""

    flat: pa.Array  # all cells, row after row
    row_starts: np.ndarray  # for each row, the position in `flat` of its first cell
    columns: np.ndarray  # for each column, its distance from that
    lines: np.ndarray  # for each row, its line in the file
    numbers: np.ndarray | None = None  # columns x rows: the cells that are already read; else NaN
    mark: str = "."  # the decimal mark that those were read with
    is_raw: bool = False  # whether a cell still has its quotes, and the separator after it

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.columns)

    def spelled(self, columns: Any) -> pa.Array:
        """These columns, one after another."""
        return self._unwrapped(self._take(columns))

    def text(self, columns: Any, where: np.ndarray | None = None) -> pa.Array:
        """The same, trimmed; with `where`, only the cells that it marks."""
        return pc.utf8_trim(self._unwrapped(self._take(columns, where)), _PADDING)

    def coded(self, columns: Any, where: np.ndarray | None = None) -> tuple[pa.Array, np.ndarray]:
        """`text` as some spellings and each cell's position in them, so each is judged once."""
        cells = pc.dictionary_encode(self._take(columns, where))
        return pc.utf8_trim(self._unwrapped(cells.dictionary), _PADDING), cells.indices.to_numpy()

    def _take(self, columns: Any, where: np.ndarray | None = None) -> pa.Array:
        positions = self.columns[columns].reshape(-1, 1) + self.row_starts
        return self.flat.take(positions.ravel() if where is None else positions[where])

    def _unwrapped(self, cells: pa.Array) -> pa.Array:
        if not self.is_raw:
            return cells
        bare = pc.binary_slice(cells.view(pa.large_binary()), 0, -1)
        cells = pc.ascii_rtrim(bare.view(pa.large_string()), "\r")
        is_quoted = pc.starts_with(cells, '"')
        if not is_quoted.true_count:
            return cells
        inside = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
        return pc.if_else(is_quoted, inside, cells)

    def row(self, position: int) -> list[str]:
        return self.with_rows([position]).text(slice(None)).to_pylist()

    def with_rows(self, rows: Any) -> "Grid":
        numbers = None if self.numbers is None else self.numbers[:, rows]
        return replace(
            self, row_starts=self.row_starts[rows], lines=self.lines[rows], numbers=numbers
        )

    def with_columns(self, columns: Any) -> "Grid":
        numbers = None if self.numbers is None else self.numbers[columns]
        return replace(self, columns=self.columns[columns], numbers=numbers)

    def is_blank(self, column: int, where: np.ndarray | None = None) -> np.ndarray:
        return mask(pc.equal(self.text(column, None if where is None else where[None]), ""))

    def without_blank_rows(self) -> "Grid":
        blank = np.ones(len(self), dtype=bool)
        for j in range(self.width):
            if self.numbers is not None:
                blank &= np.isnan(self.numbers[j])
            blank[blank] = self.is_blank(j, blank)
            if not blank.any():
                return self
        return self.with_rows(~blank)


def grid_of_records(records: Iterable[Record], width: int) -> Grid:
    remaining = iter(records)
    parts, lines = [pa.array([], pa.large_string())], []
    while batch := list(islice(remaining, _CELLS_PER_BATCH // width + 1)):
        lines += [line for line, _ in batch]
        cells = list(chain.from_iterable(row for _, row in batch))
        parts.append(pa.array(cells, pa.large_string()))
    row_starts = np.arange(len(lines)) * width
    return Grid(pa.concat_arrays(parts), row_starts, np.arange(width), np.array(lines))


def mask(flags: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's; null is false."""
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)


def without(text: pa.Array, words: pa.Array) -> pa.Array:
    """`text` with null in place of `words`."""
    return pc.if_else(pc.is_in(text, words), None, text)
