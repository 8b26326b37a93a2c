"""A piece is some rows of one file, which a thread or a cluster's worker can read alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError, Message, Option
from featsieve.io.names import ROW_LABELS
from featsieve.io.source import failures_named

# Calls a function with each job, in threads or on a cluster, and returns the results in order.
Run = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@dataclass(kw_only=True, eq=False)
class Piece(ABC):
    """Some rows of the file `source`."""

    source: str
    decisions: list[str] = field(default_factory=list)  # how it is read, in words for the user
    notes: list[Message] = field(default_factory=list)  # to be given as warnings
    hints: dict[str, Any] = field(default_factory=dict)  # the decisions, for a related file
    n_bytes: int = 0  # of memory that it will take, where that is known beforehand
    schema: pa.Schema = None  # that of the whole table, once it is decided
    constants: dict[str, pa.Scalar] = field(default_factory=dict)  # from folders such as site=A
    cached: Any = None  # what has been read, for the next step in the same process

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"cached": None}

    @abstractmethod
    def read(self) -> pa.Table:
        """The values, with the piece's own columns and types."""

    def read_in_schema(self) -> pa.Table:
        """The values, with the columns and types of the whole table."""
        table = self.read()
        self.cached = None
        for name, value in self.constants.items():
            table = table.append_column(name, pa.repeat(value, len(table)))
        if table.schema == self.schema:
            return table
        columns = [cast_column(table[wanted.name], wanted.type) for wanted in self.schema]
        return pa.table(columns, self.schema.names)


@dataclass(kw_only=True, eq=False)
class TypedPiece(Piece):
    """A piece of a file that has types of its own, such as Parquet."""

    load: Callable[[], pa.Table]

    def read(self) -> pa.Table:
        if self.cached is None:
            with failures_named(self.source):
                self.cached = self.load()
        return self.cached


def cast_column(column: pa.ChunkedArray, to_type: pa.DataType) -> pa.ChunkedArray:
    """Cast with Arrow's checks, which raise where a value would overflow or be cut short."""
    if column.null_count == len(column):
        return pa.chunked_array([pa.nulls(len(column), to_type)])
    if pa.types.is_floating(column.type) and not pa.types.is_floating(to_type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(to_type)


def check_same_columns(names_by_file: Mapping[str, Iterable[Any]]) -> None:
    """Raise an error that names a file and a column, unless all files have the same columns."""
    first, *others = ((file, dict.fromkeys(names)) for file, names in names_by_file.items())
    for other in others:
        for (has, names), (lacks, own_names) in ((first, other), (other, first)):
            absent = [name for name in names if name not in own_names and name != ROW_LABELS]
            if absent:
                problem = f"{lacks} lacks the column {absent[0]!r}, which {has} has."
                raise InputError(f"{problem} All parts need the same columns.")


def kind_conflict(name: str, file_by_kind: dict[str, str]) -> InputError:
    """The error for a column of several kinds, given a file that holds each kind."""
    (kind, file), (other_kind, other_file), *_ = file_by_kind.items()
    problem = f"Column {name!r} holds {other_kind} in {other_file}, but {kind} in {file}."
    return InputError(f"{problem} Mend the file, or declare it as ", Option("categorical"), ".")
