"""The first pass: each partition's column types and distinct values, merged over all of them.

Only rows that count are surveyed: those with a target and a weight above 0.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import dask
import numpy as np

from featsieve.distributed.provider import constant, merged, task
from featsieve.distributed.reader import each_column
from featsieve.errors import InputError
from featsieve.table import screening
from featsieve.table.columns import KIND_NAMES, Columns
from featsieve.table.reading import read_columns
from featsieve.table.sketch import EXACT_LEVELS, EXACT_NUMBERS, Sketch
from featsieve.table.targets import Labels
from featsieve.table.text import TextScan, scan_text


@dataclass
class Survey:
    """What is known of some partitions before anything is counted."""

    columns: Columns  # without values
    sketches: list[Sketch]  # of each column: its distinct values, or a sample of them
    parts: list[tuple[int, int]]  # the number of each partition, and how many of its rows count
    text: TextScan  # what the columns of text may hold

    @property
    def n_rows(self) -> int:
        return sum(size for _, size in self.parts)

    @cached_property
    def is_identifier(self) -> np.ndarray:
        """Marks the columns that look like identifiers, going by their own values alone."""
        facts = [(sketch.distinct, sketch.present, sketch.span()) for sketch in self.sketches]
        distinct, present, spans = np.array(facts).T
        return screening.looks_like_id(self.columns, distinct, present, spans, self.n_rows)

    def grid(self, column: int) -> np.ndarray:
        """The rising edges between the cells (fine bins) in which the next pass counts a column.

        Each value in the column's sketch is the upper edge of a cell, but for the largest, whose
        cell is open above. A text ID has no edges, and so one cell.
        """
        if self.is_identifier[column] and self.columns.nominal[column]:
            return np.zeros(0)
        return self.sketches[column].values[:-1]

    @cached_property
    def grid_starts(self) -> np.ndarray:
        """(n_columns + 1,) Where each column's cells begin in the list of all cells.

        A column with e edges has e + 1 cells for its values, and a last one for its gaps.
        """
        return np.cumsum([0, *(len(self.grid(j)) + 2 for j in range(len(self.sketches)))])


def survey_table(
    tables: list[Any], labels: list[Any], categorical: Any
) -> tuple[Survey, list[Any]]:
    """The survey of the whole table, and the labels of each partition, now held on the cluster.

    `tables` and `labels` have a Dask task for each partition, which gives its X and its `Labels`.
    `categorical` is the user's choice of the columns to read as labels.

    One pass is usually enough. Another follows if text turns out to need parsers, and another if
    integers are too large for floats, so that an origin must be subtracted from them.
    """

    def lazy_pass(origins: dict[int, int] | None, parsers: dict[int, Any]) -> Any:
        """A task that surveys all partitions, with these origins and parsers by column."""
        options = constant(categorical), constant(origins), constant(parsers)
        surveys = [task(_survey_partition, n, X, labels[n], *options) for n, X in enumerate(tables)]
        return merged(surveys, _join_surveys)

    lazy_survey, *held_labels = dask.persist(lazy_pass(None, {}), *labels)  # files are read once
    survey = lazy_survey.compute()
    if survey is None:
        raise InputError("The table has no rows (0 samples) with a target and a weight above zero.")
    # How text is parsed, and what is subtracted from huge integers, must hold for all partitions.
    parsers, warnings = survey.text.choose_parsers(survey.columns.names)
    if parsers:
        survey = lazy_pass(None, parsers).compute()
    if survey.columns.origins:
        survey = lazy_pass(survey.columns.origins, parsers).compute()
    warnings = survey.columns.warnings | warnings
    survey.columns = replace(survey.columns, parsers=parsers, warnings=warnings)
    return survey, held_labels


def _survey_partition(
    number: int,
    X: Any,
    labels: Labels,
    categorical: Any,
    origins: dict[int, int] | None,
    parsers: dict[int, Any],
) -> Survey | None:
    """The survey of one partition, or None if none of its rows counts."""
    if len(labels) != X.shape[0]:
        raise InputError(
            f"In partition {number}, X has {X.shape[0]} rows but y has {len(labels)}. "
            "Take both from one Dask frame, or repartition them alike."
        )
    rows = np.flatnonzero(labels.counted)
    if not len(rows):
        return None
    columns = read_columns(X, categorical, origins, parsers=parsers)
    sketches = {
        j: Sketch.of(values, EXACT_LEVELS if columns.nominal[j] else EXACT_NUMBERS)
        for j, values in each_column(columns, rows)
    }
    return Survey(
        replace(columns, blocks=[], sparse=None),
        [sketches[j] for j in range(len(columns))],
        [(number, len(rows))],
        scan_text(columns, categorical),
    )


def _join_surveys(left: Survey | None, right: Survey | None) -> Survey | None:
    """The survey of the rows of both, which must have the same columns of the same types."""
    if left is None or right is None:
        return left or right
    earlier = left.columns
    later = right.columns
    mismatch = f"Partition {right.parts[0][0]} does not match those before it"
    if earlier.names != later.names:
        unshared = sorted(map(repr, set(earlier.names) ^ set(later.names)))
        place = f"column {unshared[0]}" if unshared else "the order of columns"
        raise InputError(f"{mismatch} in {place}.")
    # A column that is all gaps in a partition has no type there.
    left_is_typed = np.array([sketch.present > 0 for sketch in left.sketches])
    right_is_typed = np.array([sketch.present > 0 for sketch in right.sketches])
    differs = (earlier.kinds != later.kinds) & ~(earlier.nominal & later.nominal)
    for j in np.flatnonzero(differs & left_is_typed & right_is_typed):
        raise InputError(
            f"{mismatch}: column {earlier.names[j]!r} changes from {KIND_NAMES[earlier.kinds[j]]} "
            f"to {KIND_NAMES[later.kinds[j]]}."
        )
    columns = replace(
        earlier,
        kinds=np.where(left_is_typed, earlier.kinds, later.kinds),
        origins=later.origins | earlier.origins,
        time_zones=later.time_zones | earlier.time_zones,
        integers=np.intersect1d(earlier.integers, later.integers),
    )
    sketches = [one + other for one, other in zip(left.sketches, right.sketches, strict=True)]
    return Survey(columns, sketches, left.parts + right.parts, left.text + right.text)
