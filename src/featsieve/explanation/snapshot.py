"""Keep results that are computed after `fit` from depending on later changes to the caller's table.

`fit` reads numbers in place, without a copy, and the explanation reads them again when it is first
asked for. To copy a large table in between would take as long as a filter's whole fit.
"""

from typing import Any

import pandas as pd

from featsieve.table.columns import Columns

MAX_COPIED_BYTES = 1 << 20
CHECKED_CELLS = 1 << 14
MIN_CHECKED_ROWS = 4


class Snapshot:
    """Makes a small table's values our own, and notices most changes to a large one.

    Parameters
    ----------
    columns : Columns
        The typed values, which may be views of X. Those of a small table are replaced by copies.
    X : array or frame
        The table that the caller passed.
    """

    def __init__(self, columns: Columns, X: Any) -> None:
        self._columns = columns
        self._checked_values: list[bytes] | None = None
        if sum(block.values.nbytes for block in columns.blocks) <= MAX_COPIED_BYTES:
            for block in columns.blocks:
                block.values = block.values.copy(order="K")
            return
        self._checked_values = self._read_some_rows()
        # Under copy-on-write, pandas leaves the values alone as long as a second frame shares them.
        self._second_frame = X.copy(deep=False) if isinstance(X, pd.DataFrame) else None

    def has_changed(self) -> bool:
        """Are the values seen to differ from those that `fit` read?"""
        return self._checked_values is not None and self._checked_values != self._read_some_rows()

    def _read_some_rows(self) -> list[bytes]:
        """Evenly spaced rows of every column. A sparse table needs none, as `fit` has copied it."""
        n_checked = max(CHECKED_CELLS // len(self._columns), MIN_CHECKED_ROWS)
        step = self._columns.n_rows // n_checked + 1
        return [block.values[::step].tobytes() for block in self._columns.blocks]
