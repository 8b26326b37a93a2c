"""What reading returns: a dense or a sparse table, and what was decided on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from featsieve.cells.arrays import from_floats, to_pandas
from featsieve.errors import Message
from featsieve.io.limits import check_memory
from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions

TARGET_NAME = "class"  # in a format that has a label for each row, but no names
_DENSE_CELL_BYTES = 24


@dataclass(kw_only=True)
class Table:
    """What is known of a table. Its subclasses hold the values."""

    names: list[str] = field(default_factory=list)
    n_rows: int = 0
    schema: pa.Schema | None = None  # of a table that was read in pieces
    source: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    decisions: list[str] = field(default_factory=list)  # in words, for the line that reports them
    notes: list[Message] = field(default_factory=list)  # given as warnings
    hints: dict[str, Any] = field(default_factory=dict)  # the decisions, for a related file
    target: str | None = None  # if the format itself marks one
    weight: str | None = None  # likewise
    nominal: list[str] = field(default_factory=list)  # columns of labels, even if like numbers
    joined: list[str] = field(default_factory=list)  # the columns from the file of --labels
    unclear: dict[str, Message] = field(default_factory=dict)  # columns left as text, and why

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
    """An Arrow table, with the row labels first if there are any."""

    stored: pa.Table
    # Gives the cells of these columns as the file spelled them; {} for a format with types.
    spellings: Callable[[Sequence[str]], dict[str, Any]] = lambda names: {}

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        return to_pandas(self.stored.select(names))

    def to_frame(self) -> pd.DataFrame:
        """The whole table, with any row labels as its index if they are all distinct."""
        frame = self.take(self.names)
        if self.stored.field(0).name == ROW_LABELS and len(self.stored[0].unique()) == len(frame):
            frame.index = pd.Index(self.column(ROW_LABELS)).rename(None)
        return frame

    def to_arrow(self, names: Sequence[str], spelled: Sequence[str] = ()) -> pa.Table:
        """These columns after any row labels; those in `spelled` as a text file spelled them."""
        if self.stored.field(0).name == ROW_LABELS:
            names = [ROW_LABELS, *names]
        cells = self.spellings(spelled) if spelled else {}
        return pa.table([cells[n] if n in cells else self.stored[n] for n in names], list(names))


@dataclass(kw_only=True)
class SparseTable(Table):
    """A matrix and its names: a pandas frame of a million columns would take a minute to make."""

    matrix: Any  # SciPy's CSC
    decoders: dict[str, Callable[[pa.Array], pa.Array]]  # from numbers to labels or dates
    open_ended: bool = False  # whether a column that the file never mentions is all zeros

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.names, dtype=object)

    def features(self, names: Sequence[str]) -> Any:
        return self.matrix[:, self._index.get_indexer(pd.Index(names, dtype=object))]

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        return to_pandas(self.to_arrow(names))

    def to_frame(self) -> pd.DataFrame:
        """The whole table, with sparse columns for its numbers."""
        frame = pd.DataFrame.sparse.from_spmatrix(self.matrix, columns=self.names)
        if frame.iloc[:, 0].dtype.fill_value != 0:  # pandas 3.0 takes what is not stored for a gap
            frame = frame.astype(pd.SparseDtype(float, 0))
        return frame.assign(**self.take(list(self.decoders))) if self.decoders else frame

    def to_arrow(self, names: Sequence[str], spelled: Sequence[str] = ()) -> pa.Table:
        """These columns, made dense and decoded."""
        check_memory(self.n_rows, len(names), _DENSE_CELL_BYTES, self.options)
        numbers = map(from_floats, self.features(names).toarray(order="F").T)
        columns = dict(zip(names, numbers, strict=True))
        for name in columns.keys() & self.decoders.keys():
            columns[name] = self.decoders[name](columns[name])
        return pa.table(columns)
