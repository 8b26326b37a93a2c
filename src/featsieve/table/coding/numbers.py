"""Cut the numeric columns of a dense table into bins, and write each cell's bin.

The cuts are at quantiles, or by minimum description length (MDL). A block is some columns that
share one array. The stored rows are those that take part, sorted by class, and `rows.order` gives
their positions in the table.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from featsieve import threads
from featsieve.kernels.counting import count_levels
from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.kernels.jit import read_only
from featsieve.kernels.layout import gather_lines
from featsieve.kernels.search import locate, write_bins
from featsieve.kernels.sorting import sort_with_classes, sort_with_order
from featsieve.table.columns import Block, transposed_floats
from featsieve.table.rows import Rows
from featsieve.table.sketch import EXACT_NUMBERS, Sketch
from featsieve.table.sorted_columns import FirstGains, SortedColumns
from featsieve.table.summary import ColumnSummary

BATCH_CELLS = 1 << 18  # are sorted and cut at once, so that they stay in the cache
JOB_BATCHES = 8  # the most that one job takes, with the same buffers
ROW_MAJOR_COLUMNS = 16  # are copied at once even from a long table, as they share cache lines
MIN_HISTOGRAM_ROWS = 500_000  # from here on, MDL cuts a column on a fine grid, without sorting it


class NumberCoder:
    """Fills in `summary` and the zeroed (columns, stored rows) `codes` for columns of numbers."""

    def __init__(self, rows: Rows, summary: ColumnSummary, codes: np.ndarray) -> None:
        self.rows = rows
        self.summary = summary
        self.codes = codes
        self.ends = np.full((2, len(codes)), np.nan)  # least and greatest values, if sorted

        by_mdl = not summary.n_bins and not summary.context.adjusted
        is_short = len(rows) <= FirstGains.max_rows
        self.uses_histograms = by_mdl and len(rows) >= MIN_HISTOGRAM_ROWS
        self.batch_size = max(min(BATCH_CELLS // len(rows), len(codes)), 1)  # in columns
        if self.uses_histograms:
            self.batch_size = 1
        # x log x for each count x, which MDL's entropies look up.
        self.lookup = xlogx_table(len(rows) + 2) if by_mdl and not is_short else XLOGX
        self.first_gains = None  # a quick way to the gain of each short column's best cut
        if by_mdl and is_short and not len(rows.weights):
            self.first_gains = FirstGains(rows.bounds)
        self.unit_weights = np.ones(self.batch_size * len(rows), np.int8)

    def jobs(self, blocks: list[Block]) -> list[Callable[[], None]]:
        """Functions that each code some columns, and may run in different threads."""
        jobs: list[Callable[[], None]] = []
        for block in blocks:
            n_columns = len(block.positions)
            is_row_major = abs(block.values.strides[1]) < abs(block.values.strides[0])
            copy_size = min(max(self.batch_size, ROW_MAJOR_COLUMNS * is_row_major), n_columns)
            n_copies = min(max(n_columns // copy_size // (2 * threads.count()), 1), JOB_BATCHES)
            spans = threads.spans(n_columns, copy_size * n_copies)
            jobs += [partial(self._code, block, span, copy_size) for span in spans]
        return jobs

    def _code(self, block: Block, span: slice, copy_size: int) -> None:
        """Code a span of the block's columns, copying `copy_size` of them out at a time."""
        source = block.values[:, span]
        # One allocation, because malloc would hand two back to the system after every job.
        buffer = np.empty((copy_size + min(self.batch_size, copy_size), len(self.rows)))
        for copied in threads.spans(source.shape[1], copy_size):
            values = transposed_floats(source[:, copied], self.rows.order, buffer)
            positions = block.positions[span][copied]
            for batch in threads.spans(len(values), self.batch_size):
                self._code_batch(values[batch], positions[batch], buffer[copy_size:])

    def _code_batch(self, values: np.ndarray, positions: np.ndarray, scratch: np.ndarray) -> None:
        """`values` is (columns, stored rows), and `scratch` is at least as large."""
        if self.uses_histograms:
            sketch = Sketch.of(values[0], EXACT_NUMBERS)  # its distinct values, or a sample of them
            are_whole = (sketch.values == np.floor(sketch.values)).all()
            # Many whole numbers need exact counts to be known as identifiers, so they are sorted.
            if not are_whole or (sketch.exact and sketch.present):
                self._code_on_grid(values[0], positions, sketch, scratch[0])
                return
        columns = self._sort(values, positions, scratch[: len(values)])
        cuts = self.summary.cut(positions, columns, self.lookup)[1]
        # A column of one level is never written, so its zeros take no memory.
        destinations = np.where(self.summary.levels[positions] > 1, positions, -1)
        write_bins(read_only(values), cuts.points, cuts.counts, destinations, self.codes)

    def _sort(self, values: np.ndarray, positions: np.ndarray, out: np.ndarray) -> SortedColumns:
        """Sort `values` (columns, stored rows), and note the columns' gaps and their ends.

        Unless the rows have weights, the sorted values go to `out`, which has the same shape.
        """
        rows = self.rows
        if len(rows.weights):
            rising, order, classes = sort_with_order(values, rows.classes)
            weights = rows.weights.take(order.ravel())
        else:
            classes = sort_with_classes(values, rows.classes, rows.n_classes, out)
            rising = out
            weights = self.unit_weights
        starts = np.arange(0, rising.size, len(rows))
        stops = starts + len(rows)
        has_gaps = np.isnan(rising[:, -1])
        if has_gaps.any():
            stops -= np.count_nonzero(np.isnan(rising), axis=1)
            self.summary.has_gaps[positions] = has_gaps
        flat = rising.ravel()
        self.ends[0, positions] = rising[:, 0]
        self.ends[1, positions] = flat[np.maximum(stops - 1, starts)]
        columns = SortedColumns(flat, classes.ravel(), weights, starts, stops, rows.n_classes)
        if self.first_gains is not None:
            columns.first_gains = self.first_gains.of(rising, classes)
            columns.class_sizes = self.first_gains.class_sizes
        return columns

    def _code_on_grid(
        self, values: np.ndarray, position: np.ndarray, sketch: Sketch, scratch: np.ndarray
    ) -> None:
        """Cut one long column as a cluster does: by the classes' counts on a grid of its values.

        `values` and `scratch` are (stored rows,), and `position` is (1,). The grid has a cell for
        each value of the `sketch`, and a last one for gaps.
        """
        rows = self.rows
        cells = locate(values, sketch.values[:-1], out=scratch.view(np.int16)[: len(rows)])
        # Rows come class by class, so in this layout the counts being added to stay in the cache.
        counts = np.zeros((rows.n_classes, len(sketch.values) + 1))
        count_levels(rows.classes, cells, rows.weights, counts)
        self.summary.has_gaps[position] = sketch.present < len(rows)
        cuts = self.summary.cut_histogram(position[0], sketch, counts.T[:-1], self.lookup)
        if self.summary.levels[position[0]] > 1:
            # No cut lies inside a cell, so a row's cell gives its bin.
            bin_of_cell = cuts.codes(np.append(sketch.values, np.nan)[None])
            gather_lines(bin_of_cell, np.zeros(1, int), cells, position, self.codes)
