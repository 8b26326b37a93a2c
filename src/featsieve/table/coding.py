"""Code a table that is in memory: numbers into bins, and levels into bytes."""

from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.table.coded import Part
from featsieve.table.columns import Columns
from featsieve.table.dense import code_dense
from featsieve.table.rows import Rows
from featsieve.table.scheme import Scheme
from featsieve.table.sparse import code_sparse
from featsieve.table.study import Study


def code_table(
    columns: Columns, rows: Rows, study: Study, binnings: list[int]
) -> list[tuple[Scheme, Part]]:
    """Code the columns once for each binning: 0 for MDL, or a number of quantile bins."""
    searches = 0 in binnings and not columns.nominal.all()
    table = xlogx_table(len(rows) + 2) if searches and len(rows) >= len(XLOGX) else XLOGX
    code = code_dense if columns.sparse is None else code_sparse
    return [
        (Scheme(columns, len(rows), found, part.margins, study), part)
        for found, part in code(columns, rows, binnings, table)
    ]
