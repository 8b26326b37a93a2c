"""The two views of canonical correlation analysis, and its other options."""

from typing import Any

import numpy as np

from featsieve.errors import Option, OptionError
from featsieve.filters import cca
from featsieve.filters.correlation import affordable
from featsieve.information.statistics import Statistics
from featsieve.selectors.options import check_number
from featsieve.table.columns import column_positions


def find_views(stats: Statistics, views: Any) -> tuple[np.ndarray, np.ndarray]:
    """The usable columns of each view."""
    scheme = stats.scheme
    allowed = affordable(stats, np.flatnonzero(scheme.usable))
    if views is None:
        return cca.halves(allowed)
    if isinstance(views, str) or not np.iterable(views) or len(views := list(views)) != 2:
        raise OptionError(Option("views"), " must be two lists of columns.")
    first, second = (column_positions(view, scheme.header, len(scheme), "views") for view in views)
    if not (len(first) and len(second)) or np.isin(first, second).any():
        raise OptionError(
            "Each of the two ", Option("views"), " needs a column, and they may share none."
        )
    return first[np.isin(first, allowed)], second[np.isin(second, allowed)]


def check_canonical(granularity: Any, ridge: Any) -> None:
    check_number("granularity", granularity, 0, whole=True, optional=True)
    check_number("ridge", ridge, 0, optional=True)
