"""The rows that a check reads: some at random, or runs of neighbours."""

from functools import partial

import numpy as np

from featsieve.information.statistics import Statistics
from featsieve.sample.excerpts import Excerpt, fetch, fetch_share
from featsieve.table.row_keys import RawPart

__all__ = ["Excerpt", "consecutive_rows", "random_rows"]

RUN_LENGTH = 32  # consecutive rows


def random_rows(stats: Statistics, columns: np.ndarray, n_rows: float) -> Excerpt:
    """About `n_rows` rows at random, or all if there are no more. It holds at least `columns`."""
    return fetch_share(stats.provider, n_rows / stats.codebook.n_rows, columns)


def consecutive_rows(stats: Statistics, columns: np.ndarray, n_rows: int) -> Excerpt:
    """About `n_rows` rows in the table's order: all, or evenly spaced runs of neighbours."""
    period = RUN_LENGTH * stats.codebook.n_rows // n_rows
    return fetch(stats.provider, columns, partial(_in_runs, period=max(period, RUN_LENGTH)))


def _in_runs(part: RawPart, period: int) -> np.ndarray:
    """The indices of a partition's rows that are among the first RUN_LENGTH of each `period`.

    A partition stores its rows class by class, and `rows.order` gives their positions.
    """
    in_table_order = np.argsort(part.rows.order, kind="stable")
    positions = part.offset + np.arange(len(in_table_order))
    return np.asarray(in_table_order[positions % period < RUN_LENGTH])
