"""Divide the rows of a sample into folds that no order of the rows can change."""

import numpy as np

from featsieve.table.hashing import sum_by_label

N_FOLDS = 5


def assign_folds(
    keys: np.ndarray, classes: np.ndarray, groups: np.ndarray | None, times: np.ndarray | None
) -> np.ndarray:
    """Each row's fold, from 0 to N_FOLDS - 1. All arrays have one entry for each row.

    With `times`, the folds are blocks of time in rising order. Otherwise, with `groups`, each
    group stays whole. Otherwise each class is spread evenly over the folds. `keys` are random
    but fixed by a row's contents, and decide what is left to chance.
    """
    if times is not None:
        n_earlier = np.searchsorted(np.sort(times), times)
        return np.asarray(n_earlier * N_FOLDS // len(times))
    if groups is None:  # line the rows up by class, and deal them out in turn
        places = np.lexsort((keys, classes)).argsort()
        return np.asarray(places % N_FOLDS)
    # Deal out the groups likewise: by their rounded mean class, and within it the largest first.
    sizes = np.bincount(groups)
    group_keys = sum_by_label(groups, keys)
    group_classes = np.rint(np.bincount(groups, classes) / sizes)
    order = np.lexsort((group_keys, -sizes, group_classes))
    return np.asarray(order.argsort()[groups] % N_FOLDS)
