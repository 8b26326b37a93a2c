"""Which rows each fold learns from, and which it is scored on.

`values` is the target. `values.rows` are the positions of the rows that have one, and a weight
above 0; no other row is in any fold. `values.strata` has a number for each row, such as its class,
whose shares the folds should keep, or is None.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import model_selection

from featsieve.comparison.models.target import TargetValues
from featsieve.errors import Message, Option, OptionError
from featsieve.table.sampling import draw_rows

TRAIN_ROWS_PER_TEST_ROW = 5  # where `max_rows` limits both
# Before 1.8, StratifiedGroupKFold gives groups of equal size the same folds under every seed.
SKLEARN_SHUFFLES_GROUPS = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)
MANY_GROUPS = 2_000  # scikit-learn places each group in Python; this many even out by themselves

Split = tuple[np.ndarray, np.ndarray]  # positions of the training rows, and of the held-out rows


@dataclass(frozen=True)
class Fold:
    """Selectors learn from `train`. Models learn from `model_train`, and are scored on `test`."""

    train: np.ndarray
    model_train: np.ndarray  # all of `train`, or a sample of it
    test: np.ndarray


@dataclass(frozen=True)
class FoldOptions:
    """The options of `compare` that decide the folds."""

    cv: Any
    repeats: int
    max_rows: int | None
    random_state: int

    def __post_init__(self) -> None:
        if self.cv is None or np.isscalar(self.cv):
            _check_whole_number("The number of folds", self.cv, 2)
        _check_whole_number(Option("repeats"), self.repeats, 1)
        if self.max_rows is not None:
            _check_whole_number(Option("max_rows"), self.max_rows, 10)
        _check_whole_number(Option("random_state"), self.random_state, 0)
        if self.repeats > 1 and self.is_users_own:
            raise OptionError(
                Option("repeats"), " needs a number of folds; give a splitter that repeats."
            )

    @property
    def is_users_own(self) -> bool:
        """Whether `cv` is a splitter or a list of folds, and not a number of folds to draw."""
        return not isinstance(self.cv, Integral)

    def split(
        self,
        values: TargetValues,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> list[Split]:
        """Split the rows that have a target.

        `groups` has a number for each row of the table, and no group is on both sides of a fold.
        `times` has a number too, and no fold learns from later rows than it is scored on.
        """
        if times is not None and self.repeats > 1:
            raise OptionError(
                "With ", Option("order"), " there is one way to draw the folds. Leave ",
                Option("repeats"), " out.",
            )  # fmt: skip
        try:
            with warnings.catch_warnings():  # rare classes are normal, and get a note
                warnings.filterwarnings("ignore", "The least populated class")
                if self.is_users_own:
                    splits = list(_users_splits(self.cv, values, groups))
                elif times is None:
                    splits = list(self._shuffled_splits(values, groups))
                else:
                    splits = list(self._time_splits(values.rows, times, groups))
        except (ValueError, TypeError, IndexError) as error:
            raise OptionError(
                f"The rows cannot be split into these folds: {str(error).rstrip('.')}. "
                "Ask for fewer folds, or give another splitter."
            ) from error
        _check_splits(splits, groups, times)
        return splits

    def limit_rows(self, splits: list[Split], values: TargetValues, balanced: bool) -> list[Fold]:
        """Return folds whose models see at most `max_rows` rows.

        The classes keep their shares in the sample, or if `balanced`, get equal ones.
        """
        rng = np.random.default_rng(self.random_state)
        strata = np.zeros(len(values.y), int) if values.strata is None else values.strata
        folds = []
        for train, test in splits:
            if self.max_rows is None or len(train) <= self.max_rows:
                folds.append(Fold(train, train, test))
                continue
            max_test_rows = self.max_rows // TRAIN_ROWS_PER_TEST_ROW
            model_train = _sample(train, self.max_rows, strata, balanced, rng)
            folds.append(
                Fold(train, model_train, _sample(test, max_test_rows, strata, balanced, rng))
            )
        return folds

    def _shuffled_splits(self, values: TargetValues, groups: np.ndarray | None) -> Iterator[Split]:
        """Yield `cv` folds for each repeat, but no more than there are groups."""
        is_stratified = values.strata is not None
        if groups is None:
            kind = model_selection.StratifiedKFold if is_stratified else model_selection.KFold
        elif is_stratified:
            kind = model_selection.StratifiedGroupKFold
        else:
            kind = model_selection.GroupKFold
        n_groups = 0 if groups is None else len(np.unique(groups[values.rows]))
        for seed in range(self.random_state, self.random_state + self.repeats):
            if groups is None or (self.cv < n_groups <= MANY_GROUPS and SKLEARN_SHUFFLES_GROUPS):
                splitter = kind(self.cv, shuffle=True, random_state=seed)
                yield from _apply_splitter(splitter, values, groups)
            else:
                yield from _round_robin_splits(values, groups, min(self.cv, n_groups), seed)

    def _time_splits(
        self, rows: np.ndarray, times: np.ndarray, groups: np.ndarray | None
    ) -> Iterator[Split]:
        """Yield the folds of `TimeSeriesSplit`, moved so that rows of one time stay together."""
        ordered = np.sort(times[rows])
        block_size = len(rows) // (self.cv + 1)
        if not block_size or ordered[0] == ordered[-1]:
            raise ValueError("there are too few different times")
        second_time = ordered[np.searchsorted(ordered, ordered[0], side="right")]
        # Each held-out block starts at the time of its first row. The earliest time is never one,
        # so that block 0 has rows to learn from.
        first_rows = len(rows) - block_size * np.arange(1, self.cv + 1)
        block_starts = np.unique(ordered[first_rows].clip(min=second_time))
        blocks = np.searchsorted(block_starts, times[rows], side="right")
        rng = np.random.default_rng(self.random_state)
        for block in range(1, len(block_starts) + 1):
            train = rows[blocks < block]
            test = rows[blocks == block]
            if groups is not None:  # a group with rows on both sides gives up those on one
                on_both = rng.permutation(np.intersect1d(groups[train], groups[test]))
                train = train[~np.isin(groups[train], on_both[1::2])]
                test = test[~np.isin(groups[test], on_both[::2])]
            if len(train) and len(test):
                yield train, test


def is_panel(values: TargetValues, groups: np.ndarray) -> bool:
    """Whether the groups are series whose target changes in time, such as the sales of shops.

    A forecast is then scored on later rows of the same groups. Where a group has one target, such
    as a patient's diagnosis, its earlier rows would give the answer away. Groups that hold only
    the commonest value say nothing either way, and neither do groups of one row. Of the others,
    most must change.
    """
    hashes = pd.util.hash_pandas_object(pd.DataFrame(values.y), index=False)
    codes = pd.factorize(hashes)[0][values.rows]  # equal for rows with the same target
    by_group = pd.Series(codes).groupby(groups[values.rows]).agg(["min", "max", "size"])
    varies = by_group["min"] != by_group["max"]
    is_telling = (by_group["size"] > 1) & (by_group["min"] != np.bincount(codes).argmax())
    return bool(varies.sum() > (is_telling & ~varies).sum())


def splits_a_group(groups: np.ndarray, train: np.ndarray, test: np.ndarray) -> bool:
    return bool(np.isin(groups[test], groups[train]).any())


def _users_splits(cv: Any, values: TargetValues, groups: np.ndarray | None) -> Iterator[Split]:
    """Yield the user's folds, less the rows without a target."""
    if isinstance(cv, model_selection.PredefinedSplit):  # it counts all rows, as a list does
        cv = cv.split()
    if hasattr(cv, "split"):
        yield from _apply_splitter(cv, values, groups)
        return
    positions = np.arange(len(values.y))
    for train, test in cv:
        train = positions[train]
        test = positions[test]
        yield train[np.isin(train, values.rows)], test[np.isin(test, values.rows)]


def _apply_splitter(
    splitter: Any, values: TargetValues, groups: np.ndarray | None
) -> Iterator[Split]:
    rows = values.rows
    y = values.at(rows) if values.strata is None else values.strata[rows]
    for train, test in splitter.split(rows[:, None], y, None if groups is None else groups[rows]):
        yield rows[train], rows[test]


def _round_robin_splits(
    values: TargetValues, groups: np.ndarray, n_folds: int, seed: int
) -> Iterator[Split]:
    """Shuffle the groups within each stratum, and assign them to the folds in turn.

    A group's stratum is that of its first row.
    """
    rows = values.rows
    _, first_rows, group_of_row = np.unique(groups[rows], return_index=True, return_inverse=True)
    n_groups = len(first_rows)
    strata = np.zeros(n_groups) if values.strata is None else values.strata[rows[first_rows]]
    order = np.lexsort((np.random.default_rng(seed).random(n_groups), strata))
    fold_of_group = np.argsort(order) % n_folds
    fold_of_row = fold_of_group[group_of_row]
    for fold in range(n_folds):
        yield rows[fold_of_row != fold], rows[fold_of_row == fold]


def _check_splits(splits: list[Split], groups: np.ndarray | None, times: np.ndarray | None) -> None:
    if not splits:
        raise OptionError("There are no folds. A generator of folds can be used only once.")
    for number, (train, test) in enumerate(splits):
        if not (len(train) and len(test)):
            raise OptionError(f"Fold {number} has no rows on one side. Ask for fewer folds.")
        if np.isin(test, train).any():
            raise OptionError(f"Fold {number} would be scored on rows that it learns from.")
        if groups is not None and splits_a_group(groups, train, test):
            raise OptionError(
                f"Fold {number} has rows of one group on both sides. With ", Option("groups"),
                ", give ", Option("cv"), " a number or a splitter such as GroupKFold.",
            )  # fmt: skip
        if times is not None and times[test].min() < times[train].max():
            raise OptionError(
                f"Fold {number} would learn from later rows than it is scored on. With ",
                Option("order"), ", give ", Option("cv"), " a number.",
            )  # fmt: skip


def _check_whole_number(name: str | Option, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(Message(name), f" must be a whole number from {least} up, not {value!r}.")


def _sample(rows: np.ndarray, size: int, strata: np.ndarray, evenly: bool, rng: Any) -> np.ndarray:
    """Draw about `size` of `rows`: from each stratum alike if `evenly`, and else in proportion."""
    drawn, _ = draw_rows(rng.random(len(rows)), strata[rows], size, evenly)
    return rows[drawn]
