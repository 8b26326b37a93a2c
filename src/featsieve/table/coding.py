"""Code a table that is in memory: numbers into bins, and levels into bytes."""

from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.table.coded import Part
from featsieve.table.columns import Columns
from featsieve.table.dense import code_dense
from featsieve.table.findings import Findings
from featsieve.table.rows import Rows
from featsieve.table.scheme import Scheme
from featsieve.table.sparse import code_sparse
from featsieve.table.study import Study


def code_table(columns: Columns, rows: Rows, study: Study, n_bins: int) -> tuple[Scheme, Part]:
    """`n_bins` is a number of quantile bins, or 0 for MDL."""
    searches = not n_bins and not columns.nominal.all()
    table = xlogx_table(len(rows) + 2) if searches and len(rows) >= len(XLOGX) else XLOGX
    found = Findings(columns.nominal, study, n_bins)
    part = (code_dense if columns.sparse is None else code_sparse)(columns, rows, found, table)
    return Scheme(columns, len(rows), found, part.margins), part
