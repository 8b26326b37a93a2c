"""What reading returns: a dense or a sparse table, and what was decided on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.io.limits import check_memory
from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions

TARGET_NAME = "class"
LONG = 2**53  # from here on, a float cannot hold every integer
_DENSE_CELL_BYTES = 24
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


@dataclass(kw_only=True)
class Table:
    """What is known of a table. Its subclasses hold the values."""

    names: list[str] = field(default_factory=list)
    n_rows: int = 0
    source: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    decisions: list[str] = field(default_factory=list)
    notes: list[Any] = field(default_factory=list)
    habits: dict[str, Any] = field(default_factory=dict)  # see `ReadOptions.habits`
    target: str | None = None  # if the format itself marks one
    weight: str | None = None  # likewise
    coded: list[str] = field(default_factory=list)  # nominal, but numbers in `features`
    joined: list[str] = field(default_factory=list)  # the columns from a file of labels
    unclear: dict[str, Any] = field(default_factory=dict)  # columns left as text, and why

    def take(self, names: Sequence[str]) -> Any:
        """These columns as a dense frame."""
        raise NotImplementedError

    def features(self, names: Sequence[str]) -> Any:
        """These columns, in the form that a selector fits fastest."""
        return self.take(names)

    def column(self, name: str) -> Any:
        return self.take([name])[name]


@dataclass(kw_only=True)
class DenseTable(Table):
    stored: pa.Table  # with the row labels first, if there are any
    spellings: Callable[[Sequence[str]], dict[str, Any]] = lambda names: {}

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        return as_frame(self.stored.select(names))

    def to_frame(self) -> pd.DataFrame:
        frame = self.take(self.names)
        if ROW_LABELS in self.stored.schema.names[:1]:
            labels = pd.Index(self.stored[0].to_pandas()).rename(None)
            frame.index = labels if labels.is_unique else frame.index
        return frame

    def written(self, names: Sequence[str], as_spelled: bool) -> pa.Table:
        """These columns after any row labels; for a text file, as they were spelled."""
        names = [ROW_LABELS] * (self.stored.field(0).name == ROW_LABELS) + list(names)
        spelled = self.spellings(names) if as_spelled else {}
        return pa.table([spelled[n] if n in spelled else self.stored[n] for n in names], names)


@dataclass(kw_only=True)
class SparseTable(Table):
    """A matrix and its names: a pandas frame of a million columns would take a minute to make."""

    matrix: Any  # SciPy's CSC
    decoders: dict[str, Callable[[pa.Array], pa.Array]]  # from numbers to labels or dates
    open_ended: bool = False  # a column that the file never mentions is all zeros

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.names, dtype=object)

    def features(self, names: Sequence[str]) -> Any:
        return self.matrix[:, self._index.get_indexer(pd.Index(names, dtype=object))]

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        return as_frame(self.written(names))

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame.sparse.from_spmatrix(self.matrix, columns=self.names)
        if frame.iloc[:, 0].dtype.fill_value != 0:  # pandas 3.0 takes what is not stored for a gap
            frame = frame.astype(pd.SparseDtype(float, 0))
        return frame.assign(**self.take(list(self.decoders))) if self.decoders else frame

    def written(self, names: Sequence[str], as_spelled: bool = False) -> pa.Table:
        check_memory(self.n_rows, len(names), _DENSE_CELL_BYTES, self.options)
        numbers = zip(names, self.features(names).toarray(order="F").T, strict=True)
        return pa.table({n: self.decoders.get(n, lambda x: x)(as_numbers(x)) for n, x in numbers})


def is_whole(numbers: np.ndarray) -> np.ndarray:
    """Which numbers are gaps, or integers that a float holds exactly."""
    return ~((np.abs(numbers - np.trunc(numbers.clip(-LONG, LONG))) > 0) | (abs(numbers) == LONG))


def as_numbers(numbers: np.ndarray) -> pa.Array:
    """Floats with null for NaN, and as integers if all are whole."""
    floats = pa.array(numbers, from_pandas=True)
    return floats.cast(pa.int64()) if is_whole(numbers).all() else floats


def as_frame(stored: pa.Table) -> pd.DataFrame:
    """The one rule for integers with gaps: they become floats, unless that would round them."""
    frame = stored.to_pandas(date_as_object=False)
    for j, gapped in ((j, column) for j, column in enumerate(stored.columns) if column.null_count):
        if gapped.type == pa.null():
            frame.isetitem(j, np.full(len(frame), np.nan))
        elif gapped.type == pa.bool_():
            frame.isetitem(j, pd.BooleanDtype().__from_arrow__(gapped))
        elif gapped.type in _NULLABLE and frame.iloc[:, j].abs().max() >= LONG:
            frame.isetitem(j, _NULLABLE[gapped.type].__from_arrow__(gapped))
    return frame
