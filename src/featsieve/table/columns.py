"""A table's values, typed but not yet binned."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from featsieve.errors import Message, Option, OptionError, suggestion
from featsieve.kernels.jit import read_only
from featsieve.kernels.layout import GAP, gather_floats

NUMBER, DATE, DURATION, BOOLEAN, CATEGORY, TEXT = range(6)
KIND_NAMES = np.array(["number", "date", "duration", "boolean", "category", "text"])
NARROW = 64  # so few neighbouring columns are quickest to take as a slice


@dataclass
class Block:
    """Columns that share one rows x columns array, often a view of the caller's.

    A nominal block holds level numbers: bytes with GAP for a gap, or int32 with -1.
    `labels[level]` is the value that a level stands for.
    """

    positions: np.ndarray
    values: np.ndarray
    labels: Any = None

    @property
    def nominal(self) -> bool:
        return self.labels is not None

    def floats(self, columns: Any, rows: Any = slice(None)) -> np.ndarray:
        if isinstance(rows, slice) or isinstance(columns, slice):
            values = self.values[rows, columns]
        elif len(columns) and len(columns) <= NARROW and (np.diff(columns) == 1).all():
            values = self.values[rows, columns[0] : columns[-1] + 1]
        elif 4 * len(columns) > self.values.shape[1]:  # two plain copies beat one indexed by both
            values = self.values[rows]
            if not np.array_equal(columns, np.arange(values.shape[1])):
                values = values.take(columns, axis=1)
        elif self.values.flags.forc:  # one index is several times quicker than two
            down, across = (stride // self.values.itemsize for stride in self.values.strides)
            values = self.values.ravel("K").take(rows[:, None] * down + columns * across)
        else:
            values = self.values[np.ix_(rows, columns)]
        floats = self.as_floats(values)
        return floats.copy("K") if np.may_share_memory(floats, self.values) else floats

    def as_floats(self, values: np.ndarray) -> np.ndarray:
        """Some of the block's values as float64, with NaN for a gap. It may be a view."""
        floats = values.astype(np.float64, copy=False)
        if self.nominal:
            floats[values == (GAP if values.dtype == np.uint8 else -1)] = np.nan
        return floats


@dataclass
class Columns:
    """Dense blocks or one CSC matrix. `origins` were subtracted from numbers too big for floats."""

    n_rows: int
    header: Any  # the frame's column labels, or None
    kinds: np.ndarray
    blocks: list[Block] = field(default_factory=list)
    sparse: Any = None
    sparse_labels: dict[int, Any] = field(default_factory=dict)
    origins: dict[int, int] = field(default_factory=dict)
    integers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # by dtype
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
        return self.kinds >= BOOLEAN

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.zeros((2, len(self)), int)
        for number, block in enumerate(self.blocks):
            places[0, block.positions] = number
            places[1, block.positions] = np.arange(len(block.positions))
        return places

    def _locate(self, positions: np.ndarray) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
        if len(self.blocks) == 1:
            yield self.blocks[0], self._places[1].take(positions), np.arange(len(positions))
            return
        blocks, offsets = self._places[:, positions]
        order = np.argsort(blocks, kind="stable")
        for wanted in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
            if len(wanted):
                yield self.blocks[blocks[wanted[0]]], offsets[wanted], wanted

    def labels(self, position: int) -> Any:
        """The values that a nominal column's levels stand for; None if they are the values."""
        if self.sparse is not None:
            return self.sparse_labels.get(position)
        return self.blocks[self._places[0, position]].labels

    def floats(self, positions: Any, rows: Any = slice(None)) -> np.ndarray:
        """A new rows x positions matrix, with level numbers for nominal values and NaN for gaps."""
        positions = np.asarray(positions, int)
        if self.sparse is not None:
            return np.asarray(self.sparse[:, positions][rows].toarray())
        found = [(block.floats(own, rows), at) for block, own, at in self._locate(positions)]
        if len(found) == 1:
            return found[0][0]
        height = len(found[0][0] if found else np.arange(self.n_rows)[rows])
        out = np.empty((height, len(positions)), order="F")
        for floats, at in found:
            out[:, at] = floats
        return out

    def lines(self, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The same as a line a column, which is quicker where neighbouring columns are wanted."""
        if self.sparse is not None:
            return np.ascontiguousarray(self.floats(positions, rows).T)
        out = np.empty((len(positions), len(rows)))
        for block, own, at in self._locate(positions):
            if block.nominal or (np.diff(own) != 1).any():
                out[at] = block.floats(own, rows).T
            else:
                out[at] = float_lines(block.values[:, own[0] : own[-1] + 1], rows)
        return out


def float_lines(
    values: np.ndarray, order: np.ndarray, room: np.ndarray | None = None
) -> np.ndarray:
    """A rows x columns matrix of numbers as float64 lines, with the rows in `order`."""
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    lines = np.empty((values.shape[1], len(order))) if room is None else room[: values.shape[1]]
    gather_floats(read_only(values), order, lines)
    return lines


def column_names(header: Any, count: int) -> list[Any]:
    """The frame's labels, or scikit-learn's x0, x1, ... for an array."""
    return [f"x{j}" for j in range(count)] if header is None else list(header)


def column_positions(wanted: Any, header: Any, count: int, option: str) -> np.ndarray:
    """The positions of the columns that an option gives by name, by position or as a mask."""
    if wanted is None:
        return np.zeros(0, int)
    items: Sequence[Any] = list(wanted) if np.iterable(wanted) else [wanted]
    if isinstance(wanted, str):
        items = [wanted]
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
