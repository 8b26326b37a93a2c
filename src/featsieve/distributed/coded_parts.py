"""The third pass: choose each column's codes from its counts, and code the partitions.

The first pass, the survey, gave each column a fine grid of cells: one for each of its distinct
values, or of a sample of them, and a last one for gaps. The second counted the classes in each
cell. A code is a byte that stands for a bin of numbers or for some levels of a nominal column.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsieve.distributed.reader import PartitionReader, each_column
from featsieve.distributed.survey import Survey
from featsieve.kernels.search import locate
from featsieve.table.coded import DensePart, zeroed_codes
from featsieve.table.coding.many_levels import Cells, cell_codes
from featsieve.table.columns import Block
from featsieve.table.context import CodingContext
from featsieve.table.summary import ColumnSummary
from featsieve.table.targets import Labels


@dataclass
class CodeLookup:
    """How each value is coded: in column j, as `codes[j][locate(value, edges[j])]`.

    `locate` counts the edges below a value, and sends a gap to the last entry of `codes[j]`.
    Where levels were merged by the target, `codes[j]` has a second axis for the row's class.
    """

    edges: list[np.ndarray]  # (e,) rising: a number's cuts, or a nominal column's whole grid
    codes: list[np.ndarray]  # uint8, (e + 2,) or (e + 2, classes)
    summary: ColumnSummary  # its `levels[j]` is the number of codes, with one for any gaps


def choose_codes(
    survey: Survey, context: CodingContext, counts: np.ndarray, n_bins: int
) -> CodeLookup:
    """Cut the numbers and merge the levels, given the (cells, classes) counts on the grids.

    `counts` has the cells of all columns, one column after another. `n_bins` is the number of
    quantile bins, or 0 for cuts by minimum description length (MDL).
    """
    starts = survey.grid_starts
    summary = ColumnSummary(survey.columns.nominal, context, n_bins)
    lookup = CodeLookup([], [], summary)
    for j, sketch in enumerate(survey.sketches):
        table = counts[starts[j] : starts[j + 1] - 1]  # without the cell for gaps
        summary.has_gaps[j] = sketch.present < survey.n_rows
        # Both branches also fill in the summary of column j, and so set `summary.levels[j]`.
        if survey.columns.nominal[j]:
            edges = survey.grid(j)
            codes = _level_codes(j, table, summary)
            summary.distinct[j] = sketch.distinct
        else:
            edges = summary.cut_histogram(j, sketch, table).of_column(0)
            codes = np.arange(len(edges) + 1)
        gap_code = np.full_like(codes[:1], summary.levels[j] - 1)
        lookup.edges.append(edges)
        lookup.codes.append(np.concatenate([codes, gap_code]).astype(np.uint8))
    return lookup


def _level_codes(j: int, table: np.ndarray, summary: ColumnSummary) -> np.ndarray:
    """The codes of nominal column j, from its (levels, classes) counts in `table`.

    Many levels are merged by the target of each level's other rows, leaving out the row that is
    coded so that its class cannot leak. The code may then depend on that class, and the result is
    (levels, classes). Otherwise it is (levels,). The column's entries in `summary` are set too.
    """
    codes = np.zeros(table.shape, np.uint8)
    levels, classes = np.nonzero(table)
    if len(levels):
        cells = Cells.of(levels, classes, table[levels, classes])
        codes[levels, classes] = cell_codes(cells, summary.context, j)
        summary.n_mixed[j] = cells.n_mixed  # how many levels hold more than one class
    summary.levels[j] = int(codes.max()) + 1 + summary.has_gaps[j]
    by_level = codes.max(axis=1)
    return by_level if (by_level[levels] == codes[levels, classes]).all() else codes


class MovablePart(DensePart):
    """A part that workers may spill to disk or send to each other, without its constant columns."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"codes": self.codes[self.levels > 1]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.codes = zeroed_codes(len(self.levels), len(self.rows))  # with the kernels' padding
        self.codes[self.levels > 1] = state["codes"]


def code_partition(
    reader: PartitionReader,
    lookup: CodeLookup,
    with_values: bool,
    X: Any,
    labels: Labels,
    offset: int,
) -> MovablePart:
    """The partition X as (columns, rows) codes, with the rows sorted by class.

    Only rows that have a target and a weight above 0 are stored. `labels` is the partition's
    target, and `offset` is the number of rows that earlier partitions store. `with_values` keeps
    the raw values too, with the levels of nominal columns numbered alike in every partition.
    """
    columns, rows = reader.read(X, labels, offset)
    levels = lookup.summary.levels
    codes = zeroed_codes(len(columns), len(rows))
    blocks = [block for block in columns.blocks if not block.nominal]
    # A partition in which a column has only gaps may type it otherwise than the whole table does.
    is_renumbered = (reader.outline.nominal | columns.nominal) & with_values
    cells = np.empty(len(rows), np.int64)
    # A column of one level is never written, so its zeros take no memory.
    for j, values in each_column(columns, rows.order, is_renumbered | (levels > 1)):
        if levels[j] > 1 or is_renumbered[j]:
            locate(values, lookup.edges[j], cells)
        if levels[j] > 1:
            own = lookup.codes[j]
            codes[j] = own.take(cells) if own.ndim == 1 else own[cells, rows.classes]
        if is_renumbered[j]:  # a level's number is its cell in the grid, which all partitions share
            numbers = np.full((columns.n_rows, 1), np.nan)
            numbers[rows.order, 0] = np.where(np.isnan(values), np.nan, cells)
            blocks.append(Block(np.array([j]), numbers))
    raw = replace(columns, blocks=blocks) if with_values else None
    # Bit sets would take up to twice the memory of the codes, and memory is why one uses a cluster.
    part = MovablePart(codes, rows, levels, raw, pack=False)
    part.offset = offset
    return part
