"""A piece is some rows of one file, which a thread or a cluster's worker can read alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from featsieve.errors import InputError, Message, Option
from featsieve.io.names import ROW_LABELS
from featsieve.io.source import failures_named

# Calls a function with each job, in threads or on a cluster, and returns the results in order.
Run = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@dataclass(kw_only=True, eq=False)
class Piece(ABC):
    source: str
    decisions: list[str] = field(default_factory=list)
    n_bytes: int = 0  # of memory that it will take, where that is known beforehand
    notes: list[Message] = field(default_factory=list)
    habits: dict[str, Any] = field(default_factory=dict)  # see `ReadOptions.habits`
    schema: pa.Schema = None  # that of the whole table, once it is decided
    constants: dict[str, pa.Scalar] = field(default_factory=dict)  # from the names of its folders
    held: Any = None  # what has been read, for the next step in the same process

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"held": None}

    @abstractmethod
    def read(self) -> pa.Table:
        """The values, with their types."""

    def fitted(self) -> pa.Table:
        table, self.held = self.read(), None
        for name, value in self.constants.items():
            table = table.append_column(name, pa.repeat(value, len(table)))
        if table.schema == self.schema:
            return table
        columns = table.select(self.schema.names).columns
        columns = [pa.nulls(len(c)) if c.null_count == len(c) else c for c in columns]
        return pa.table(columns, self.schema.names).cast(self.schema, safe=False)


@dataclass(kw_only=True, eq=False)
class Stored(Piece):
    """A piece of a file that has types of its own."""

    load: Callable[[], pa.Table]

    def read(self) -> pa.Table:
        if self.held is None:
            with failures_named(self.source):
                self.held = self.load()
        return self.held


def check_same_columns(parts: Mapping[str, Iterable[Any]]) -> None:
    """`parts` has the names of the columns of each file."""
    first, *others = ((source, dict.fromkeys(names)) for source, names in parts.items())
    for (has, names), (lacks, own) in (pair for o in others for pair in ((first, o), (o, first))):
        if odd := [name for name in names if name not in own and name != ROW_LABELS]:
            problem = f"{lacks} lacks the column {odd[0]!r}, which {has} has."
            raise InputError(f"{problem} All parts need the same columns.")


def kind_conflict(name: str, sources: dict[str, str]) -> InputError:
    """The error for a column of several kinds, given a file that holds each kind."""
    (kind, source), (other_kind, other_source), *_ = sources.items()
    problem = f"Column {name!r} holds {other_kind} in {other_source}, but {kind} in {source}."
    return InputError(f"{problem} Mend the file, or declare it as ", Option("categorical"), ".")
