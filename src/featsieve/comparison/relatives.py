"""Which rows must stay on one side of a fold, though the user named no group for them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from featsieve.preparation import coded_table
from featsieve.table import Columns, Dataset
from featsieve.table.evidence.hashes import row_keys
from featsieve.table.scheme import Coding, Scheme

FEW_COPIES = 0.01  # of the rows: they cannot move a score by more than that
MOSTLY_CHANCE = 0.5


def group_numbers(keys: np.ndarray) -> np.ndarray:
    """A row without a group is a group by itself, as it is for the selectors."""
    numbers, known = pd.factorize(keys, sort=True)
    return np.where(numbers < 0, len(known) + (numbers < 0).cumsum() - 1, numbers)


def copies(
    data: Dataset, coding: Coding, columns: Columns, scheme: Scheme, rows: np.ndarray
) -> np.ndarray | None:
    """Return a number that the copies of a row share, unless chance explains the equal rows."""
    compared = np.flatnonzero(scheme.usable & ~scheme.tells_rows_apart)
    numbers = group_numbers(row_keys(columns, compared, np.arange(columns.n_rows)))
    distinct = len(np.unique(numbers[rows]))
    if not len(compared) or distinct > (1 - FEW_COPIES) * len(rows):
        return None
    if data.sample_weight is not None:  # the evidence would count weights as repeats too
        scheme = coded_table(replace(data, sample_weight=None), coding).scheme
    # The evidence overlooks a few repeats. Chance does not repeat a fine measurement.
    is_fine = distinct > len(rows) / 2 and scheme.distinct[compared].max() > 0.9 * distinct
    return numbers if is_fine or scheme.evidence.chance_share < MOSTLY_CHANCE else None


def joined(*groupings: np.ndarray | None) -> np.ndarray | None:
    """Return the smallest groups that split no group of any of the groupings."""
    given = [numbers for numbers in groupings if numbers is not None]
    if len(given) < 2:
        return given[0] if given else None
    first, second = given[0], np.asarray(joined(*given[1:])) + len(given[0])
    links = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(2 * len(first),) * 2)
    return group_numbers(connected_components(links, directed=False)[1][first])
