"""Divide the rows of a sample into folds that no order of the rows can change."""

import numpy as np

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
    if groups is None:
        return np.asarray(np.lexsort((keys, classes)).argsort() % N_FOLDS)
    sizes = np.bincount(groups)
    group_keys = np.zeros(len(sizes), np.uint64)
    np.add.at(group_keys, groups, keys)
    group_classes = np.rint(np.bincount(groups, classes) / sizes)
    order = np.lexsort((group_keys, -sizes, group_classes))
    return np.asarray(order.argsort()[groups] % N_FOLDS)
