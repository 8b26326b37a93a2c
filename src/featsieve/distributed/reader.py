"""Read each partition in the same way, once the whole table's column types are known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.table.columns import Block, Columns, transposed_floats
from featsieve.table.context import CodingContext
from featsieve.table.reading import read_columns
from featsieve.table.row_keys import RawPart
from featsieve.table.rows import Rows
from featsieve.table.targets import Labels
from featsieve.table.values import label_keys

CHUNK_CELLS = 1 << 17  # converted to floats at once
SPARSE_COLUMNS = 16  # made dense at once


@dataclass
class PartitionReader:
    """What a worker needs to read a partition as a part of the whole table."""

    categorical: Any  # the user's option
    # The whole table's columns, without values: their kinds, the parsers of those held as text,
    # and the origins, which are subtracted from integers too large for floats.
    outline: Columns
    context: CodingContext  # has the target, which gives each row its class

    def read(self, X: Any, labels: Labels, offset: int) -> tuple[Columns, Rows]:
        """The values of the partition X, and those of its rows that count, sorted by class.

        A row counts if `labels` gives it a target and a weight above 0. `offset` is the number of
        such rows in earlier partitions.
        """
        outline = self.outline
        columns = read_columns(X, self.categorical, outline.origins, parsers=outline.parsers)
        return columns, self.context.rows(labels, offset)


def read_raw_part(reader: PartitionReader, X: Any, labels: Labels, offset: int) -> RawPart:
    """A partition's values before coding.

    Each partition numbers its labels in its own way, so they are replaced by their `label_keys`:
    floats on which all partitions agree.
    """
    columns, rows = reader.read(X, labels, offset)
    blocks = [block for block in columns.blocks if not block.nominal]
    for j, keys in each_column(columns, np.arange(columns.n_rows), columns.nominal):
        blocks.append(Block(np.array([j]), keys[:, None].copy()))
    if columns.sparse is not None:  # its one matrix holds all columns
        blocks = []
    return RawPart(replace(columns, blocks=blocks, kinds=reader.outline.kinds), rows, offset)


def each_column(
    columns: Columns, rows: np.ndarray, is_wanted: np.ndarray | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each column's position and its floats in these rows, with `label_keys` for labels.

    Columns are converted in batches. One is skipped if the mask `is_wanted` marks none of its
    columns, so unwanted columns may still be yielded. The floats are soon overwritten: one buffer
    is reused, because Dask's workers return freed memory to the system at once, which is slow.
    """
    batch_size = max(CHUNK_CELLS // max(len(rows), 1), 4)
    buffer = np.empty((batch_size, len(rows)))
    for block in _dense_blocks(columns):
        keys = np.append(label_keys(block.labels), np.nan) if block.nominal else None
        for span in threads.spans(len(block.positions), batch_size):
            if is_wanted is not None and not is_wanted[block.positions[span]].any():
                continue
            if keys is None:
                values = transposed_floats(block.values[:, span], rows, buffer)
            else:
                levels = np.nan_to_num(block.floats(span, rows).T, nan=-1).astype(int)
                values = keys[levels]  # a gap takes the last key, which is NaN
            yield from zip(block.positions[span].tolist(), values, strict=True)


def _dense_blocks(columns: Columns) -> Iterator[Block]:
    """The table as dense blocks of columns. A sparse one is made dense a few columns at a time."""
    yield from columns.blocks
    if columns.sparse is not None:
        for span in threads.spans(len(columns), SPARSE_COLUMNS):
            positions = np.arange(span.start, span.stop)
            yield Block(positions, columns.floats(positions))
