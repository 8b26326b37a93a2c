"""Whether a selection repeats from fold to fold."""

from collections.abc import Sequence

import numpy as np


def stability(selections: Sequence[np.ndarray], n_columns: int) -> float:
    """Return Nogueira's stability: 1 if every fold keeps the same columns, about 0 by chance.

    It is NaN where there is nothing to compare, or every fold keeps all columns or none.
    """
    folds = len(selections)
    if folds < 2:
        return np.nan
    shares = np.bincount(np.concatenate(selections), minlength=n_columns) / folds
    by_chance = shares.mean() * (1 - shares.mean())
    observed = folds / (folds - 1) * np.mean(shares * (1 - shares))
    return float(1 - observed / by_chance) if by_chance else np.nan
