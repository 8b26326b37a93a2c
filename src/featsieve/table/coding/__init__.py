"""Code a table that is in memory: each cell becomes one byte, for its bin or its label."""

from featsieve import threads
from featsieve.table.codebook import Codebook
from featsieve.table.coded import DensePart, Part, zeroed_codes
from featsieve.table.coding.labels import LabelCoder
from featsieve.table.coding.numbers import NumberCoder
from featsieve.table.coding.sparse import code_sparse
from featsieve.table.columns import Columns
from featsieve.table.context import CodingContext
from featsieve.table.rows import Rows
from featsieve.table.summary import ColumnSummary


def code_table(
    columns: Columns, rows: Rows, context: CodingContext, n_bins: int
) -> tuple[Codebook, Part]:
    """Return what is known of each column's levels, and the codes of these rows.

    `n_bins` counts quantile bins, or is 0 for cuts by minimum description length (MDL). `context`
    holds the target, the effective sample size, and the columns that have another role.
    """
    summary = ColumnSummary(columns.nominal, context, n_bins)
    code = _code_dense if columns.sparse is None else code_sparse
    part = code(columns, rows, summary)
    return Codebook(columns, len(rows), summary, part.margins), part


def _code_dense(columns: Columns, rows: Rows, summary: ColumnSummary) -> Part:
    label_blocks = [block for block in columns.blocks if block.nominal]
    number_blocks = [block for block in columns.blocks if not block.nominal]
    codes = zeroed_codes(len(columns), len(rows), will_be_filled=not number_blocks)
    jobs = LabelCoder(rows, summary, codes).jobs(label_blocks)
    ends = None  # (2, columns) the least and greatest values, which sorting shows on the way
    if number_blocks:
        number_coder = NumberCoder(rows, summary, codes)
        jobs += number_coder.jobs(number_blocks)
        ends = number_coder.ends
    threads.run(lambda job: job(), jobs, "coding columns")
    part = DensePart(codes, rows, summary.levels, columns, at_once=summary.context.counts_pairs)
    part.ends = ends
    return part
