"""What pruning needs of a partitioned table: a profile of all rows, and a sample of them."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.distributed.partitions import table_partitions
from featsieve.distributed.provider import task
from featsieve.distributed.survey import survey_table
from featsieve.table.columns import Columns
from featsieve.table.quick_profile import Profile
from featsieve.table.reading import is_sparse, read_columns
from featsieve.table.targets import Labels

SAMPLED_CELLS = 1 << 25  # rows x columns
FEWEST_ROWS = 2_000  # in the sample, however wide the table


def profile_and_sample(X: Any, categorical: Any, names: Any) -> tuple[Profile, Columns]:
    """Each column's gaps and whether it is constant or an identifier; and a sample of the rows.

    X is a Dask frame or array. `categorical` is the user's option, and `names` replaces the names
    of the columns. The sample is the whole table if that is small enough.
    """
    partitions = table_partitions(X)
    labels = [task(_blank_labels, partition) for partition in partitions]
    survey, _ = survey_table(partitions, labels, categorical)
    n_present = np.array([sketch.present for sketch in survey.sketches])
    n_distinct = np.array([sketch.distinct for sketch in survey.sketches])
    is_constant = (n_distinct == 1) & (n_present == survey.n_rows)
    profile = Profile(1 - n_present / survey.n_rows, is_constant, survey.is_identifier)

    share = max(SAMPLED_CELLS / len(n_present), FEWEST_ROWS) / survey.n_rows
    pieces = [task(_sample, number, partitions[number], share) for number, _ in survey.parts]
    sample = _concatenate(task(list, pieces).compute())
    # Text is parsed as in the whole table, whatever the sample holds.
    return profile, read_columns(sample, categorical, names=names, parsers=survey.columns.parsers)


def _blank_labels(X: Any) -> Labels:
    """A target under which every row counts."""
    return Labels(np.zeros(X.shape[0]))


def _sample(number: int, X: Any, share: float) -> Any:
    """About this share of a partition's rows, at random. Its `number` is the seed."""
    rows = np.flatnonzero(np.random.default_rng(number).random(X.shape[0]) < share)
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return X.tocsr()[rows] if is_sparse(X) else X[rows]


def _concatenate(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], pd.DataFrame):
        whole = pd.concat(pieces, ignore_index=True)
        # pandas gives up a category whose levels differ between partitions.
        categories = pieces[0].select_dtypes("category").columns
        return whole.astype(dict.fromkeys(categories, "category"))
    if is_sparse(pieces[0]):
        from scipy import sparse

        return sparse.vstack(pieces)
    return np.concatenate(pieces)
