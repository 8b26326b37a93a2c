"""Code the blocks of a dense table."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from featsieve import threads
from featsieve.kernels import layout
from featsieve.kernels.cuts import NO_COSTS, CutCosts, Entries, write_codes
from featsieve.kernels.information import XLOGX
from featsieve.kernels.jit import read_only
from featsieve.kernels.simd import TILE
from featsieve.kernels.sorting import sort_lines
from featsieve.table.coded import DensePart, Part, zeroed_codes
from featsieve.table.columns import Block, Columns, float_lines
from featsieve.table.findings import Findings
from featsieve.table.frames import VIEW_ROWS
from featsieve.table.merging import MANY_LEVELS, merged_line
from featsieve.table.rows import Rows

CHUNK_CELLS = 1 << 17  # of floats in one job, so that the sort stays in the cache
CHUNK_BYTES = 1 << 20
WIDE_ENOUGH = 512  # bytes of each row, for a job to take them through all rows


def code_dense(columns: Columns, rows: Rows, found: Findings, table: np.ndarray) -> Part:
    coder = _Coder(columns, rows, found, table)
    nominal = _joined([block for block in columns.blocks if block.nominal])
    jobs = [job for block in nominal for job in coder.nominal_jobs(block)]
    for block in (block for block in columns.blocks if not block.nominal):
        # Eight neighbours in a row share a cache line, so take them at once even when tall.
        least = 8 if block.values.strides[1] < block.values.strides[0] else 1
        spans = threads.spans(len(block.positions), max(CHUNK_CELLS // len(rows), least))
        jobs += [partial(coder.code_numbers, block, span) for span in spans]
    threads.run(lambda job: job(), jobs, "coding columns")
    part = DensePart(
        coder.codes,
        rows,
        found.levels,
        columns,
        at_once=found.study.counts_pairs and not found.study.is_blind,
    )
    part.ends = coder.ends
    return part


def _joined(blocks: list[Block]) -> list[Block]:
    """Short columns of bytes as one block, without labels, since each block has a cost."""
    kept: list[Block] = []
    short: list[Block] = []
    for block in blocks:
        single = block.values.shape[1] == 1 and block.values.dtype == np.uint8
        (short if single and len(block.values) < VIEW_ROWS else kept).append(block)
    if short:
        lines = np.concatenate([block.values.T for block in short])
        kept.append(Block(np.concatenate([block.positions for block in short]), lines.T))
    return kept


def _tiled_spans(size: int, step: int) -> list[slice]:
    """Spans of which the last also has room for a tile."""
    spans = threads.spans(size - TILE + 1, step)
    return [*spans[:-1], slice(spans[-1].start, size)]


class _Coder:
    def __init__(self, columns: Columns, rows: Rows, found: Findings, table: np.ndarray) -> None:
        self.rows, self.found, self.table = rows, found, table
        self.codes = zeroed_codes(len(columns), len(rows), bool(columns.nominal.all()))
        tabled = len(rows) < len(XLOGX) and not (len(rows.weights) or columns.nominal.all())
        self.costs = CutCosts.of(rows.bounds) if tabled else NO_COSTS
        self.ends = None if columns.nominal.all() else np.full((2, len(columns)), np.nan)

    def code_numbers(self, block: Block, span: slice) -> None:
        lines = float_lines(block.values[:, span], self.rows.order)
        for some in threads.spans(len(lines), CHUNK_CELLS // lines.shape[1]):
            self._cut(lines[some], block.positions[span][some])

    def _cut(self, lines: np.ndarray, positions: np.ndarray) -> None:
        rows = self.rows
        lines, slots, classes = sort_lines(lines, rows.classes)
        slots = slots.ravel()
        has_gaps, starts = np.isnan(lines[:, -1]), np.arange(0, lines.size, len(rows))
        stops = starts + len(rows) - (np.isnan(lines).sum(axis=1) if has_gaps.any() else 0)
        weights = rows.weights.take(slots) if len(rows.weights) else np.ones(len(slots), np.int8)
        entries = Entries(
            lines.ravel(), classes.ravel(), weights, starts, stops, rows.n_classes, self.costs
        )
        self.found.has_gaps[positions] = has_gaps
        if self.ends is not None:
            self.ends[:, positions] = entries.values[[starts, np.maximum(stops - 1, starts)]]
        splits, _ = self.found.cut(positions, entries, self.table)
        write_codes(slots, splits, starts, stops, positions, self.codes)

    def nominal_jobs(self, block: Block) -> Iterator[Callable[[], None]]:
        values, work, step = block.values, self._copy, CHUNK_BYTES // len(self.rows)
        whole = values.shape[1] == len(self.codes) and min(self.codes.shape) >= TILE
        if values.dtype != np.uint8:
            work, step = self._merge_wide, 1
        elif whole and values.flags.c_contiguous:
            if step >= WIDE_ENOUGH:
                spans = _tiled_spans(values.shape[1], step // 64 * 64)
                return (partial(self._transpose_some, block, span) for span in spans)
            self._transpose(values)
            work = self._close
        return (partial(work, block, span) for span in threads.spans(values.shape[1], step))

    def _transpose(self, values: np.ndarray) -> None:
        source, order = read_only(values), self.rows.order
        threads.run(
            lambda span: layout.gather_row_major(
                source, order, (span.start, span.stop, 0, values.shape[1]), self.codes
            ),
            _tiled_spans(len(order), max(CHUNK_BYTES // source.shape[1], layout.BAND)),
        )

    def _transpose_some(self, block: Block, span: slice) -> None:
        box = 0, len(self.rows), span.start, span.stop
        layout.gather_row_major(read_only(block.values), self.rows.order, box, self.codes)
        self._close(block, span)

    def _copy(self, block: Block, span: slice) -> None:
        source = read_only(np.ascontiguousarray(block.values[:, span].T))
        lines, positions = np.arange(len(source)), block.positions[span]
        layout.gather_lines(source, lines, self.rows.order, positions, self.codes)
        self._close(block, span)

    def _merge_wide(self, block: Block, span: slice) -> None:
        self._merge(block.values[self.rows.order, span.start], int(block.positions[span.start]))

    def _merge(self, levels: np.ndarray, j: int) -> None:
        found = self.found
        self.codes[j], found.distinct[j], found.impure[j] = merged_line(
            levels, self.rows, found.study, j
        )
        self._count_levels(np.array([j]))

    def _close(self, block: Block, span: slice) -> None:
        found, positions = self.found, block.positions[span]
        self._count_levels(positions)
        for j in positions[found.levels[positions] > MANY_LEVELS].tolist():
            levels = self.codes[j].astype(np.int16)
            levels[levels == found.levels[j] - found.has_gaps[j]] = -1
            self._merge(levels, j)

    def _count_levels(self, positions: np.ndarray) -> None:
        found, scratch = self.found, np.zeros(256, np.uint8)
        layout.close_levels(self.codes, positions, found.levels, found.has_gaps, scratch)
