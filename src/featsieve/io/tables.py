"""What a reader returns: a dense or a sparse table, and what was decided on the way."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from featsieve.io.frames import Decoder, decoded_frame
from featsieve.io.grid import Grid
from featsieve.io.limits import check_memory
from featsieve.io.options import ReadOptions

if TYPE_CHECKING:
    from scipy.sparse import csc_array

TARGET_NAME = "class"
_DENSE_CELL_BYTES = 24


@dataclass(kw_only=True)
class Table(ABC):
    names: list[str]
    source: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    decisions: list[str] = field(default_factory=list)
    target: str | None = None  # if the format itself marks one
    weight: str | None = None  # likewise
    coded: list[str] = field(default_factory=list)  # nominal, but numbers in `features`
    separator: str | None = None

    @property
    @abstractmethod
    def n_rows(self) -> int: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The whole table; sparse columns stay sparse."""

    @abstractmethod
    def features(self, names: Sequence[str]) -> Any:
        """These columns, in the form that a selector fits fastest."""

    @abstractmethod
    def take(self, names: Sequence[str]) -> pd.DataFrame:
        """These columns, dense."""

    def column(self, name: str) -> pd.Series:
        return self.take([name])[name]

    def with_columns(self, names: Sequence[str]) -> "Table":
        """This table with those of `names` that its format implies without mentioning them."""
        return self

    def typed(self, names: Sequence[str]) -> pa.Table:
        """These columns, for a file that has types."""
        return pa.Table.from_pandas(self.take(names), preserve_index=False)

    def spelled(self, names: Sequence[str]) -> pa.Table:
        """These columns, for a text file: as they were spelled, if they were."""
        return self.typed(names)

    def summary(self) -> str:
        shape = f"{self.n_rows:,} rows, {len(self.names):,} columns"
        return f"{self.source}: {shape} ({'; '.join(self.decisions)})"


@dataclass(kw_only=True)
class DenseTable(Table):
    frame: pd.DataFrame
    stored: pa.Table | None = None  # the columns of a file that has types, exactly as they are
    spellings: Grid | None = None  # the cells of a file that has none

    @property
    def n_rows(self) -> int:
        return len(self.frame)

    def to_frame(self) -> pd.DataFrame:
        return self.frame

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        return self.frame[list(names)]

    features = take

    def typed(self, names: Sequence[str]) -> pa.Table:
        return super().typed(names) if self.stored is None else self.stored.select(names)

    def spelled(self, names: Sequence[str]) -> pa.Table:
        if self.spellings is None:
            return self.typed(names)
        cells = self.spellings.spelled(self.frame.columns.get_indexer(list(names)))
        columns = [cells.slice(j * self.n_rows, self.n_rows) for j in range(len(names))]
        return pa.table(columns, list(names))


@dataclass(kw_only=True)
class SparseTable(Table):
    """A matrix and its names: a pandas frame of a million columns would take a minute to make."""

    matrix: "csc_array"
    decoders: dict[str, Decoder] = field(default_factory=dict)  # from numbers to labels or dates
    open_ended: bool = False  # a column that the file never mentions is all zeros

    @property
    def n_rows(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.names, dtype=object)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame.sparse.from_spmatrix(self.matrix, columns=self.names)
        if frame.iloc[:, 0].dtype.fill_value != 0:  # pandas 3.0 takes what is not stored for a gap
            frame = frame.astype(pd.SparseDtype(float, 0))
        return frame.assign(**self.take(list(self.decoders))) if self.decoders else frame

    def features(self, names: Sequence[str]) -> "csc_array":
        return self.matrix[:, self._index.get_indexer(pd.Index(names, dtype=object))]

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        check_memory(self.n_rows, len(names), _DENSE_CELL_BYTES, self.options)
        return decoded_frame(self.features(names).toarray(), names, self.decoders)

    def with_columns(self, names: Sequence[str]) -> Table:
        absent = [n for n in names if re.fullmatch(r"f\d+", n) and n not in self._index]
        if not (self.open_ended and absent):
            return self
        matrix = self.matrix.copy()
        matrix.resize(self.n_rows, len(self.names) + len(absent))
        return replace(self, names=self.names + absent, matrix=matrix)
