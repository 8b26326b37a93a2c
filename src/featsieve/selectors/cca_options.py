"""The options that CCAReduct and CCAFusion share."""

from typing import Any

import numpy as np

from featsieve.errors import Option, OptionError
from featsieve.filters import cca
from featsieve.filters.correlation import cap_columns
from featsieve.information.statistics import Statistics
from featsieve.selectors.options import check_number
from featsieve.table.columns import column_positions


def check_cca_options(granularity: Any, ridge: Any) -> None:
    check_number("granularity", granularity, 0, whole=True, optional=True)
    check_number("ridge", ridge, 0, optional=True)


def find_views(stats: Statistics, views: Any) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the usable columns of each view; by default the two halves of the table.

    Of a table that is both very long and very wide, only the most relevant columns take part.
    """
    codebook = stats.codebook
    allowed = cap_columns(stats, np.flatnonzero(codebook.usable))
    if views is None:
        return cca.halves(allowed)
    lists = list(views) if np.iterable(views) and not isinstance(views, str) else []
    if len(lists) != 2:
        raise OptionError(Option("views"), " must be two lists of columns.")
    first, second = (
        column_positions(view, codebook.header, len(codebook), "views") for view in lists
    )
    if not (len(first) and len(second)) or np.isin(first, second).any():
        raise OptionError(
            "Each of the two ", Option("views"), " needs a column, and they may share none."
        )
    return first[np.isin(first, allowed)], second[np.isin(second, allowed)]
