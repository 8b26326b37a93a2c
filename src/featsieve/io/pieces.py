"""A piece is some rows of one file, which a thread or a cluster's worker can read alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from featsieve.errors import InputError, Message, Option
from featsieve.io.source import failures_named

# Calls a function with each job, in threads or on a cluster, and returns the results in order.
Run = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@dataclass(kw_only=True, eq=False)
class Piece(ABC):
    source: str
    decisions: list[str]
    n_bytes: int = 0  # of memory that it will take, where that is known beforehand
    notes: list[Message] = field(default_factory=list)
    habits: dict[str, Any] = field(default_factory=dict)  # see `ReadOptions.habits`
    held: Any = None  # what has been read, for the next step in the same process

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"held": None}

    @abstractmethod
    def read(self) -> pa.Table:
        """The values, with their types."""


@dataclass(kw_only=True, eq=False)
class Stored(Piece):
    """A piece of a file that has types of its own."""

    load: Callable[[], pa.Table]

    def read(self) -> pa.Table:
        if self.held is None:
            with failures_named(self.source):
                self.held = self.load()
        return self.held


def check_same_columns(parts: Sequence[tuple[str, Collection[Any]]]) -> None:
    """Each part is the name of its file and the names of its columns."""
    for part in parts[1:]:
        for (has, names), (lacks, others) in ((parts[0], part), (part, parts[0])):
            if odd := [name for name in names if name not in others]:
                raise InputError(
                    f"{lacks} lacks the column {odd[0]!r}, which {has} has. "
                    "All parts need the same columns."
                )


def kind_conflict(name: str, sources: dict[str, str]) -> InputError:
    """The error for a column of several kinds, given a file that holds each kind."""
    (kind, source), (other_kind, other_source), *_ = sources.items()
    return InputError(
        f"Column {name!r} holds {other_kind} in {other_source}, but {kind} in {source}. "
        "Mend the file, or declare the column as ",
        Option("categorical"),
        ".",
    )
