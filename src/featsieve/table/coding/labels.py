"""Copy the nominal columns of a dense table into codes, and count their levels.

A block is some columns that share one (rows, columns) array of level numbers, one for each label.
The codes are transposed, and hold the stored rows: those that take part, sorted by class.
`rows.order` gives their positions in the table. A `span` is a slice of a block's columns.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from featsieve import threads
from featsieve.kernels import layout
from featsieve.kernels.jit import read_only
from featsieve.kernels.simd import TILE
from featsieve.table.coding.many_levels import MANY_LEVELS, code_many_levels
from featsieve.table.columns import Block
from featsieve.table.frames import VIEW_ROWS
from featsieve.table.rows import Rows
from featsieve.table.summary import ColumnSummary

JOB_BYTES = 1 << 20
MIN_TRANSPOSED_COLUMNS = 512  # for a job to take whole columns of a row-major matrix


class LabelCoder:
    """Fills in `summary` and the (columns, stored rows) `codes` for nominal columns."""

    def __init__(self, rows: Rows, summary: ColumnSummary, codes: np.ndarray) -> None:
        self.rows = rows
        self.summary = summary
        self.codes = codes

    def jobs(self, blocks: list[Block]) -> list[Callable[[], None]]:
        """Functions that each code some columns, and may run in different threads."""
        jobs: list[Callable[[], None]] = []
        job_size = JOB_BYTES // len(self.rows)  # in columns
        for block in _join_short_columns(blocks):
            values = block.values
            n_columns = values.shape[1]
            is_whole_table = n_columns == len(self.codes) and min(self.codes.shape) >= TILE
            spans = threads.spans(n_columns, job_size)
            if values.dtype != np.uint8:
                work = self._code_wide_levels
                spans = threads.spans(n_columns, 1)
            elif not (is_whole_table and values.flags.c_contiguous):
                work = self._copy_columns
            elif job_size >= MIN_TRANSPOSED_COLUMNS:
                work = self._transpose_columns
                spans = _tiled_spans(n_columns, job_size // 64 * 64)
            else:
                self._transpose_rows(values)  # now, so that the jobs have only to count
                work = self._finish
            jobs += [partial(work, block, span) for span in spans]
        return jobs

    def _transpose_rows(self, values: np.ndarray) -> None:
        """Copy a long row-major table, with a band of rows for each thread."""
        source = read_only(values)
        n_columns = values.shape[1]

        def transpose(band: slice) -> None:
            box = band.start, band.stop, 0, n_columns
            layout.gather_row_major(source, self.rows.order, box, self.codes)

        band_size = max(JOB_BYTES // n_columns, layout.BAND)
        threads.run(transpose, _tiled_spans(len(self.rows), band_size))

    def _transpose_columns(self, block: Block, span: slice) -> None:
        box = 0, len(self.rows), span.start, span.stop
        layout.gather_row_major(read_only(block.values), self.rows.order, box, self.codes)
        self._finish(block, span)

    def _copy_columns(self, block: Block, span: slice) -> None:
        source = read_only(np.ascontiguousarray(block.values[:, span].T))
        targets = block.positions[span]
        layout.gather_lines(source, np.arange(len(source)), self.rows.order, targets, self.codes)
        self._finish(block, span)

    def _code_wide_levels(self, block: Block, span: slice) -> None:
        """Code one column that has more levels than fit in a byte."""
        self._merge(block.values[self.rows.order, span.start], int(block.positions[span.start]))

    def _finish(self, block: Block, span: slice) -> None:
        """Count the levels of columns that have been copied, and merge those of too many."""
        summary = self.summary
        positions = block.positions[span]
        self._count_levels(positions)  # which makes a gap the last level
        for j in positions[summary.levels[positions] > MANY_LEVELS].tolist():
            levels = self.codes[j].astype(np.int16)
            if summary.has_gaps[j]:
                levels[levels == summary.levels[j] - 1] = -1
            self._merge(levels, j)

    def _merge(self, levels: np.ndarray, position: int) -> None:
        """Code a column of many levels, from each stored row's level number, or -1 for a gap."""
        summary = self.summary
        codes, n_distinct, n_mixed = code_many_levels(levels, self.rows, summary.context, position)
        self.codes[position] = codes
        summary.distinct[position] = n_distinct
        summary.n_mixed[position] = n_mixed
        self._count_levels(np.array([position]))

    def _count_levels(self, positions: np.ndarray) -> None:
        """Note each column's number of levels and whether it has gaps. High codes are closed up."""
        summary = self.summary
        scratch = np.zeros(256, np.uint8)
        layout.close_levels(self.codes, positions, summary.levels, summary.has_gaps, scratch)


def _join_short_columns(blocks: list[Block]) -> list[Block]:
    """The blocks, with short single columns of bytes as one, since each block has a fixed cost."""
    kept: list[Block] = []
    short: list[Block] = []
    for block in blocks:
        is_byte_column = block.values.shape[1] == 1 and block.values.dtype == np.uint8
        if is_byte_column and len(block.values) < VIEW_ROWS:
            short.append(block)
        else:
            kept.append(block)
    if short:
        positions = np.concatenate([block.positions for block in short])
        kept.append(Block(positions, np.concatenate([block.values.T for block in short]).T))
    return kept


def _tiled_spans(size: int, step: int) -> list[slice]:
    """Spans that cover `range(size)`. Even the last has the TILE bytes that are turned at once."""
    spans = threads.spans(size - TILE + 1, step)
    return [*spans[:-1], slice(spans[-1].start, size)]
