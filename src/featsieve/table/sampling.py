"""Choose rows of a table that is too long to use whole."""

import numpy as np


def some_rows(count: int, wanted: float) -> slice | np.ndarray:
    """All of `count` rows, or `wanted` of them at random."""
    if wanted >= count:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(count, round(wanted), replace=False))
