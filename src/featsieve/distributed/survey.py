"""The first pass: each partition's kinds and distinct values, merged over all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.distributed.sketch import EXACT_LEVELS, EXACT_NUMBERS, Sketch
from featsieve.errors import InputError
from featsieve.table import screening
from featsieve.table.columns import KIND_NAMES, Block, Columns, float_lines
from featsieve.table.dense import CHUNK_CELLS
from featsieve.table.reading import read_columns
from featsieve.table.targets import Labels
from featsieve.table.values import label_keys


@dataclass
class Survey:
    columns: Columns  # without values
    sketches: list[Sketch]
    parts: list[tuple[int, int]]  # the number of each partition, and how many of its rows count

    @property
    def n_rows(self) -> int:
        return sum(size for _, size in self.parts)

    @cached_property
    def identifiers(self) -> np.ndarray:
        own = [(sketch.distinct, sketch.present, sketch.span()) for sketch in self.sketches]
        distinct, present, spans = np.array(own).T
        return screening.tells_rows_apart(self.columns, distinct, present, spans, self.n_rows)

    def grid(self, column: int) -> np.ndarray:
        """The edges between the cells in which a column is counted. Names of rows get no cells."""
        names_rows = self.identifiers[column] and self.columns.nominal[column]
        return self.sketches[column].values[: 0 if names_rows else -1]


def keyed_lines(
    columns: Columns, order: np.ndarray, wanted: np.ndarray | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """Each column's position and its values in these rows, with keys for nominal ones.

    A line's memory is soon used again, as Dask's workers give back at once whatever is freed.
    """
    step = max(CHUNK_CELLS // max(len(order), 1), 4)
    room = np.empty((step, len(order)))
    for block in _dense_blocks(columns):
        keys = np.append(label_keys(block.labels), np.nan) if block.nominal else None
        for span in threads.spans(len(block.positions), step):
            if wanted is not None and not wanted[block.positions[span]].any():
                continue
            if keys is None:
                lines = float_lines(block.values[:, span], order, room)
            else:
                lines = keys[np.nan_to_num(block.floats(span, order).T, nan=-1).astype(int)]
            yield from zip(block.positions[span].tolist(), lines, strict=True)


def _dense_blocks(columns: Columns) -> Iterator[Block]:
    yield from columns.blocks
    for span in threads.spans(len(columns) * (columns.sparse is not None), 16):
        positions = np.arange(span.start, span.stop)
        yield Block(positions, columns.floats(positions))


def survey(
    number: int, X: Any, labels: Labels, categorical: Any, origins: dict[int, int] | None
) -> Survey | None:
    if len(labels) != X.shape[0]:
        raise InputError(
            f"In partition {number}, X has {X.shape[0]} rows but y has {len(labels)}. "
            "Take both from one Dask frame, or repartition them alike."
        )
    if not len(order := np.flatnonzero(labels.counted)):
        return None
    columns, sketches = read_columns(X, categorical, origins), {}
    for j, line in keyed_lines(columns, order):
        sketches[j] = Sketch.of(line, EXACT_LEVELS if columns.nominal[j] else EXACT_NUMBERS)
    outline = replace(columns, blocks=[], sparse=None)
    return Survey(outline, [sketches[j] for j in range(len(columns))], [(number, len(order))])


def join_surveys(left: Survey | None, right: Survey | None) -> Survey | None:
    if left is None or right is None:
        return left or right
    a, b = left.columns, right.columns
    place = f"Partition {right.parts[0][0]} does not match those before it"
    if a.names != b.names:
        odd = sorted(map(repr, set(a.names) ^ set(b.names)))
        raise InputError(f"{place} in {f'column {odd[0]}' if odd else 'the order of columns'}.")
    # A column that is all gaps in a partition has no kind there.
    filled = np.array([[sketch.present > 0 for sketch in side.sketches] for side in (left, right)])
    clash = (a.kinds != b.kinds) & ~(a.nominal & b.nominal) & filled.all(axis=0)
    for j in np.flatnonzero(clash):
        raise InputError(
            f"{place}: column {a.names[j]!r} changes from {KIND_NAMES[a.kinds[j]]} to "
            f"{KIND_NAMES[b.kinds[j]]}."
        )
    columns = replace(
        a,
        kinds=np.where(filled[0], a.kinds, b.kinds),
        origins=b.origins | a.origins,
        time_zones=b.time_zones | a.time_zones,
        integers=np.intersect1d(a.integers, b.integers),
    )
    sketches = [x + y for x, y in zip(left.sketches, right.sketches, strict=True)]
    return Survey(columns, sketches, left.parts + right.parts)
