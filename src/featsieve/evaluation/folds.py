"""Which rows each fold learns from, and which it is scored on."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

from featsieve.errors import InputError, OptionError

HELD_OUT_SHARE = 5  # of `max_rows`, one in this many held-out rows is scored


@dataclass(frozen=True)
class Fold:
    """Selectors learn from `train`; models learn from `fit`, all or part of it, and face `test`."""

    train: np.ndarray
    fit: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Splitting:
    """The options of `compare` that decide the folds."""

    cv: Any
    repeats: int
    max_rows: int | None
    random_state: int

    def __post_init__(self) -> None:
        for name, value, least in [
            ("cv", self.cv if np.isscalar(self.cv) or self.cv is None else 2, 2),
            ("repeats", self.repeats, 1),
            ("max_rows", 10 if self.max_rows is None else self.max_rows, 10),
            ("random_state", self.random_state, 0),
        ]:
            if not isinstance(value, Integral) or int(value) < least:
                name = "The number of folds" if name == "cv" else name
                raise OptionError(f"{name} must be a whole number from {least} up, not {value!r}.")
        if self.repeats > 1 and not isinstance(self.cv, Integral):
            raise OptionError("repeats needs a number of folds; give a splitter that repeats.")

    def folds(self, y: np.ndarray, labelled: np.ndarray, kind: str, groups: Any) -> list[Fold]:
        """Split the rows where `labelled` is true. Positions count all rows of the table."""
        if groups is not None:
            groups = _group_numbers(groups, len(y))
        try:
            with warnings.catch_warnings():  # rare classes are normal, and get a note
                warnings.filterwarnings("ignore", "The least populated class")
                splits = list(self._splits(y, np.flatnonzero(labelled), kind, groups))
        except (ValueError, TypeError, IndexError) as error:
            raise OptionError(
                f"The rows cannot be split into these folds: {str(error).rstrip('.')}. "
                "Ask for fewer folds, or give another splitter."
            ) from error
        splits = [(train[labelled[train]], test[labelled[test]]) for train, test in splits]
        _check(splits, groups)
        rng = np.random.default_rng(self.random_state)
        strata = pd.factorize(y)[0] if kind == "classes" else np.zeros(len(y), int)
        most = self.max_rows or len(y)
        return [
            Fold(train, train, test)
            if len(train) <= most
            else Fold(
                train,
                _sample(train, most, strata, rng),
                _sample(test, most // HELD_OUT_SHARE, strata, rng),
            )
            for train, test in splits
        ]

    def _splits(self, y: np.ndarray, rows: np.ndarray, kind: str, groups: Any) -> Iterable[Any]:
        fixed = isinstance(self.cv, model_selection.PredefinedSplit)
        if fixed or not (isinstance(self.cv, Integral) or hasattr(self.cv, "split")):
            every_row = np.arange(len(y))
            for train, test in self.cv.split() if fixed else self.cv:
                yield every_row[train], every_row[test]
            return
        for repeat in range(self.repeats):
            splitter = self._splitter(kind, groups is not None, self.random_state + repeat)
            in_groups = None if groups is None else groups[rows]
            for train, test in splitter.split(rows[:, None], y[rows], in_groups):
                yield rows[train], rows[test]

    def _splitter(self, kind: str, grouped: bool, seed: int) -> Any:
        if hasattr(self.cv, "split"):
            return self.cv
        splitter = {
            ("classes", False): model_selection.StratifiedKFold,
            ("classes", True): model_selection.StratifiedGroupKFold,
            ("numeric", False): model_selection.KFold,
            ("numeric", True): model_selection.GroupKFold,
        }[kind, grouped]
        return splitter(self.cv, shuffle=True, random_state=seed)


def _group_numbers(groups: Any, n_rows: int) -> np.ndarray:
    groups = np.asarray(groups)
    if groups.shape != (n_rows,):
        raise InputError(f"groups needs one value for each of {n_rows:,} rows, not {groups.shape}.")
    numbers = pd.factorize(groups, sort=True)[0]
    if gaps := np.count_nonzero(numbers < 0):
        raise InputError(f"groups has gaps in {gaps:,} rows. Give every row a group.")
    return numbers


def _check(splits: list[tuple[np.ndarray, np.ndarray]], groups: np.ndarray | None) -> None:
    if not splits:
        raise OptionError("cv gave no folds. A generator of folds can be used only once.")
    for number, (train, test) in enumerate(splits):
        if not (len(train) and len(test)):
            raise OptionError(f"Fold {number} has no rows on one side. Ask for fewer folds.")
        if np.isin(test, train).any():
            raise OptionError(f"Fold {number} would be scored on rows that it learns from.")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise OptionError(
                f"Fold {number} has rows of one group on both sides. "
                "With groups, give cv a number or a splitter such as GroupKFold."
            )


def _sample(rows: np.ndarray, size: int, strata: np.ndarray, rng: Any) -> np.ndarray:
    """Draw about `size` of the rows, with every class at its share and none left out."""
    if len(rows) <= size:
        return rows
    shuffled = rng.permutation(rows)
    classes = pd.Series(strata[shuffled]).groupby(strata[shuffled])
    quota = np.maximum(np.round(classes.transform("size") * size / len(rows)), 1)
    return np.sort(shuffled[classes.cumcount() < quota])
