"""A table's values, typed but not yet binned.

A column is given by its position in the table, and a gap is a missing value. The values of a
nominal column are labels, each of which has a level number.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from featsieve.errors import Message, Option, OptionError, suggestion
from featsieve.kernels.jit import read_only
from featsieve.kernels.layout import GAP, gather_floats

NUMBER, DATE, DURATION, BOOLEAN, CATEGORY, TEXT = range(6)  # the last three are nominal
KIND_NAMES = np.array(["number", "date", "duration", "boolean", "category", "text"])
MAX_SLICED = 64  # so few neighbouring columns are quickest to take as a slice


@dataclass
class Block:
    """Columns that share one (rows, columns) array, which is often a view of the caller's.

    A nominal block holds level numbers: bytes with GAP for a gap, or int32 with -1.
    `labels[level]` is the value that a level stands for.
    """

    positions: np.ndarray  # of its columns in the table
    values: np.ndarray
    labels: Any = None

    @property
    def nominal(self) -> bool:
        return self.labels is not None

    def floats(self, columns: Any, rows: Any = slice(None)) -> np.ndarray:
        """A new (rows, columns) float64 matrix, with NaN for a gap. `columns` index the block."""
        floats = self.as_floats(self._take(columns, rows))
        return floats.copy("K") if np.may_share_memory(floats, self.values) else floats

    def as_floats(self, values: np.ndarray) -> np.ndarray:
        """Some of the block's values as float64, with NaN for a gap. It may be a view."""
        floats = values.astype(np.float64, copy=False)
        if self.nominal:
            floats[values == (GAP if values.dtype == np.uint8 else -1)] = np.nan
        return floats

    def _take(self, columns: Any, rows: Any) -> np.ndarray:
        """`values[np.ix_(rows, columns)]`, by the quickest route for the shape that is wanted."""
        values = self.values
        if isinstance(rows, slice) or isinstance(columns, slice):
            return np.asarray(values[rows, columns])
        if 0 < len(columns) <= MAX_SLICED and _are_neighbours(columns):
            return np.asarray(values[rows, columns[0] : columns[-1] + 1])
        if 4 * len(columns) > values.shape[1]:  # two plain copies beat one indexed by both
            is_whole = np.array_equal(columns, np.arange(values.shape[1]))
            return np.asarray(values[rows] if is_whole else values[rows].take(columns, axis=1))
        if values.flags.forc:  # one flat index is several times quicker than two
            row_step, column_step = (stride // values.itemsize for stride in values.strides)
            return values.ravel("K").take(rows[:, None] * row_step + columns * column_step)
        return np.asarray(values[np.ix_(rows, columns)])


@dataclass
class Columns:
    """A table's values, as dense `blocks` or as one `sparse` CSC matrix.

    Each dict is by the position of a column.
    """

    n_rows: int
    header: Any  # the frame's column labels, or None
    kinds: np.ndarray  # of each column: NUMBER, DATE and so on
    blocks: list[Block] = field(default_factory=list)
    sparse: Any = None
    sparse_labels: dict[int, Any] = field(default_factory=dict)  # as `Block.labels`
    origins: dict[int, int] = field(default_factory=dict)  # taken off integers too big for floats
    # The positions of the columns that came with an integer dtype, or were parsed into one.
    integers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    ordered: set[int] = field(default_factory=set)  # categories whose levels have an order
    time_zones: dict[int, Any] = field(default_factory=dict)  # of dates that have one
    parsers: dict[int, Any] = field(default_factory=dict)  # of text that holds numbers or dates
    warnings: dict[int, Message] = field(default_factory=dict)  # about a column's text

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def names(self) -> list[Any]:
        return column_names(self.header, len(self))

    @cached_property
    def nominal(self) -> np.ndarray:
        """Marks the columns whose values have no order."""
        return self.kinds >= BOOLEAN

    def labels(self, position: int) -> Any:
        """The values that a nominal column's levels stand for; None if they are the values."""
        if self.sparse is not None:
            return self.sparse_labels.get(position)
        return self.blocks[self._addresses[0, position]].labels

    def floats(self, positions: Any, rows: Any = slice(None)) -> np.ndarray:
        """A new (rows, positions) matrix, with level numbers for labels and NaN for gaps."""
        positions = np.asarray(positions, int)
        if self.sparse is not None:
            return np.asarray(self.sparse[:, positions][rows].toarray())
        pieces = [
            (block.floats(in_block, rows), in_result)
            for block, in_block, in_result in self._by_block(positions)
        ]
        if len(pieces) == 1:
            return pieces[0][0]
        n_rows = len(pieces[0][0] if pieces else np.arange(self.n_rows)[rows])
        result = np.empty((n_rows, len(positions)), order="F")
        for floats, in_result in pieces:
            result[:, in_result] = floats
        return result

    def levels(self, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For columns of nominal blocks: int32 (rows, positions) levels from 1, and 0 for a gap."""
        result = np.empty((len(rows), len(positions)), np.int32)
        for block, in_block, in_result in self._by_block(positions):
            # Adding 1 turns both GAP and -1 into 0.
            result[:, _as_slice(in_result)] = block.values[:, _as_slice(in_block)][rows] + 1
        return result

    def by_column(self, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`floats`, but as a C-ordered (positions, rows) matrix. Adjacent columns are quickest."""
        if self.sparse is not None:
            return np.ascontiguousarray(self.floats(positions, rows).T)
        result = np.empty((len(positions), len(rows)))
        for block, in_block, in_result in self._by_block(positions):
            if not len(in_block):
                continue
            if block.nominal or not _are_neighbours(in_block):
                result[in_result] = block.floats(in_block, rows).T
                continue
            values = block.values[:, in_block[0] : in_block[-1] + 1]
            if len(in_result) == len(result):
                return transposed_floats(values, rows, result)
            result[in_result] = transposed_floats(values, rows)
        return result

    @cached_property
    def _addresses(self) -> np.ndarray:
        """(2, columns) The number of each column's block, and its index within that."""
        addresses = np.zeros((2, len(self)), int)
        for number, block in enumerate(self.blocks):
            addresses[0, block.positions] = number
            addresses[1, block.positions] = np.arange(len(block.positions))
        return addresses

    def _by_block(self, positions: np.ndarray) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
        """Each block with some of these columns, and their indices in it and in `positions`."""
        block_numbers, indices = self._addresses[:, positions]
        if len(self.blocks) == 1:
            yield self.blocks[0], indices, np.arange(len(positions))
            return
        order = np.argsort(block_numbers, kind="stable")
        for wanted in np.split(order, np.flatnonzero(np.diff(block_numbers[order])) + 1):
            if len(wanted):
                yield self.blocks[block_numbers[wanted[0]]], indices[wanted], wanted


def _are_neighbours(indices: np.ndarray) -> bool:
    """Is each index one more than the one before it?"""
    return bool((indices[1:] - indices[:-1] == 1).all())


def _as_slice(indices: np.ndarray) -> np.ndarray | slice:
    """The indices as a slice if they are neighbours, since that needs no copy."""
    if len(indices) and _are_neighbours(indices):
        return slice(indices[0], indices[-1] + 1)
    return indices


def transposed_floats(
    values: np.ndarray, rows: np.ndarray, buffer: np.ndarray | None = None
) -> np.ndarray:
    """`values[rows].T` as C-ordered float64, written to the start of `buffer` if there is one."""
    if values.dtype not in (np.float32, np.float64):
        if 2 * len(rows) < len(values):
            values = values[rows]
            rows = np.arange(len(rows))
        values = values.astype(np.float64)
    n_columns = values.shape[1]
    result = np.empty((n_columns, len(rows))) if buffer is None else buffer[:n_columns]
    gather_floats(read_only(values), rows, result)
    return result


def column_names(header: Any, count: int) -> list[Any]:
    """The frame's labels, or scikit-learn's x0, x1, ... for an array."""
    return [f"x{j}" for j in range(count)] if header is None else list(header)


def column_positions(wanted: Any, header: Any, count: int, option: str) -> np.ndarray:
    """The positions of the columns that an option gives by name, by position or as a mask."""
    if wanted is None:
        return np.zeros(0, int)
    is_list = np.iterable(wanted) and not isinstance(wanted, str)
    items: Sequence[Any] = list(wanted) if is_list else [wanted]
    if any(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != count:
            raise OptionError(
                Option(option), f" is a mask of {len(items)}, but there are {count} columns."
            )
        return np.flatnonzero(items)
    named = any(not isinstance(item, int | np.integer) for item in items)
    by_name = {name: j for j, name in enumerate(column_names(header, count))} if named else {}
    positions = []
    for item in items:
        if isinstance(item, int | np.integer):
            if not -count <= item < count:
                raise OptionError(
                    Option(option), f" has position {item}, but there are {count} columns."
                )
            positions.append(int(item) % count)
        elif isinstance(item, Hashable) and item in by_name:
            positions.append(by_name[item])
        else:
            raise OptionError(
                Option(option), f" names no column: {item!r}.{suggestion(item, by_name)}"
            )
    return np.array(list(dict.fromkeys(positions)), int)
