"""Which rows each fold learns from, and which it is scored on."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import model_selection

from featsieve.comparison.tasks import Task
from featsieve.errors import Message, Option, OptionError

HELD_OUT_SHARE = 5  # of `max_rows`, one in this many held-out rows is scored
# Before 1.8, StratifiedGroupKFold gives groups of equal size the same folds under every seed.
SHUFFLES_GROUPS = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)
MANY_GROUPS = 2_000  # scikit-learn places each group in Python; this many even out by themselves

Split = tuple[np.ndarray, np.ndarray]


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
        cv = self.cv if np.isscalar(self.cv) or self.cv is None else 2
        for name, value, least in [
            (Message("The number of folds"), cv, 2),
            (Message(Option("repeats")), self.repeats, 1),
            (Message(Option("max_rows")), 10 if self.max_rows is None else self.max_rows, 10),
            (Message(Option("random_state")), self.random_state, 0),
        ]:
            if not isinstance(value, Integral) or int(value) < least:
                raise OptionError(name, f" must be a whole number from {least} up, not {value!r}.")
        if self.repeats > 1 and not self.draws:
            raise OptionError(
                Option("repeats"), " needs a number of folds; give a splitter that repeats."
            )

    @property
    def draws(self) -> bool:
        """Whether the folds are ours to draw, and not the user's own."""
        return isinstance(self.cv, Integral)

    def split(
        self, task: Task, groups: np.ndarray | None = None, times: np.ndarray | None = None
    ) -> list[Split]:
        """Split the task's rows, given a number for each row's group and for its time.

        Positions count all rows of the table.
        """
        if times is not None and self.repeats > 1:
            raise OptionError(
                "With ", Option("order"), " there is one way to draw the folds. Leave ",
                Option("repeats"), " out.",
            )  # fmt: skip
        rng = np.random.default_rng(self.random_state)
        try:
            with warnings.catch_warnings():  # rare classes are normal, and get a note
                warnings.filterwarnings("ignore", "The least populated class")
                if not self.draws:
                    splits = list(self._given(task, groups))
                elif times is None:
                    splits = list(self._shuffled(task, groups))
                else:
                    splits = list(self._in_time(task.rows, times, groups, rng))
        except (ValueError, TypeError, IndexError) as error:
            raise OptionError(
                f"The rows cannot be split into these folds: {str(error).rstrip('.')}. "
                "Ask for fewer folds, or give another splitter."
            ) from error
        _check(splits, groups, times)
        return splits

    def sampled(self, splits: list[Split], task: Task, evenly: bool) -> list[Fold]:
        """Limit the rows that the models see. Classes keep their shares, unless `evenly`."""
        rng = np.random.default_rng(self.random_state)
        strata = np.zeros(len(task.y), int) if task.strata is None else task.strata
        most = self.max_rows or len(task.y)
        return [
            Fold(train, train, test)
            if len(train) <= most
            else Fold(
                train,
                _sample(train, most, strata, evenly, rng),
                _sample(test, most // HELD_OUT_SHARE, strata, evenly, rng),
            )
            for train, test in splits
        ]

    def _given(self, task: Task, groups: np.ndarray | None) -> Iterator[Split]:
        fixed = isinstance(self.cv, model_selection.PredefinedSplit)
        if hasattr(self.cv, "split") and not fixed:
            yield from _by_splitter(self.cv, task, groups)
            return
        every_row = np.arange(len(task.y))
        for sides in self.cv.split() if fixed else self.cv:
            train, test = (every_row[side] for side in sides)
            yield train[np.isin(train, task.rows)], test[np.isin(test, task.rows)]

    def _shuffled(self, task: Task, groups: np.ndarray | None) -> Iterator[Split]:
        splitter = {
            (True, True): model_selection.KFold,
            (True, False): model_selection.GroupKFold,
            (False, True): model_selection.StratifiedKFold,
            (False, False): model_selection.StratifiedGroupKFold,
        }[task.strata is None, groups is None]
        count = len(task.rows) if groups is None else len(np.unique(groups[task.rows]))
        for seed in range(self.random_state, self.random_state + self.repeats):
            if groups is None:
                yield from _by_splitter(splitter(self.cv, shuffle=True, random_state=seed), task)
            elif self.cv < count <= MANY_GROUPS and SHUFFLES_GROUPS:
                drawn = splitter(self.cv, shuffle=True, random_state=seed)
                yield from _by_splitter(drawn, task, groups)
            else:
                yield from _dealt(task, groups, min(self.cv, count), np.random.default_rng(seed))

    def _in_time(
        self, rows: np.ndarray, times: np.ndarray, groups: np.ndarray | None, rng: Any
    ) -> Iterator[Split]:
        """The blocks of `TimeSeriesSplit`, moved so that rows of one time stay together."""
        ordered, size = np.sort(times[rows]), len(rows) // (self.cv + 1)
        if not size or ordered[0] == ordered[-1]:
            raise ValueError("there are too few different times")
        second = ordered[np.searchsorted(ordered, ordered[0], side="right")]
        starts = np.unique(ordered[len(rows) - size * np.arange(1, self.cv + 1)].clip(second))
        blocks = np.searchsorted(starts, times[rows], side="right")
        for block in range(1, len(starts) + 1):
            train, test = rows[blocks < block], rows[blocks == block]
            if groups is not None:  # a group with rows on both sides gives up those on one
                both = rng.permutation(np.intersect1d(groups[train], groups[test]))
                train = train[~np.isin(groups[train], both[1::2])]
                test = test[~np.isin(groups[test], both[::2])]
            if len(train) and len(test):
                yield train, test


def _by_splitter(splitter: Any, task: Task, groups: np.ndarray | None = None) -> Iterator[Split]:
    rows = task.rows
    y = task.target(rows) if task.strata is None else task.strata[rows]
    for train, test in splitter.split(rows[:, None], y, None if groups is None else groups[rows]):
        yield rows[train], rows[test]


def _dealt(task: Task, groups: np.ndarray, count: int, rng: Any) -> Iterator[Split]:
    """Deal the groups to the folds in turn, stratum by stratum."""
    rows = task.rows
    _, first, own = np.unique(groups[rows], return_index=True, return_inverse=True)
    strata = np.zeros(len(first)) if task.strata is None else task.strata[rows[first]]
    folds = np.argsort(np.lexsort((rng.random(len(first)), strata)))[own] % count
    for fold in range(count):
        yield rows[folds != fold], rows[folds == fold]


def straddles(groups: np.ndarray, train: np.ndarray, test: np.ndarray) -> bool:
    return bool(np.isin(groups[test], groups[train]).any())


def _check(splits: list[Split], groups: np.ndarray | None, times: np.ndarray | None) -> None:
    if not splits:
        raise OptionError("There are no folds. A generator of folds can be used only once.")
    for number, (train, test) in enumerate(splits):
        if not (len(train) and len(test)):
            raise OptionError(f"Fold {number} has no rows on one side. Ask for fewer folds.")
        if np.isin(test, train).any():
            raise OptionError(f"Fold {number} would be scored on rows that it learns from.")
        if groups is not None and straddles(groups, train, test):
            raise OptionError(
                f"Fold {number} has rows of one group on both sides. With ", Option("groups"),
                ", give ", Option("cv"), " a number or a splitter such as GroupKFold.",
            )  # fmt: skip
        if times is not None and times[test].min() < times[train].max():
            raise OptionError(
                f"Fold {number} would learn from later rows than it is scored on. With ",
                Option("order"), ", give ", Option("cv"), " a number.",
            )  # fmt: skip


def _sample(rows: np.ndarray, size: int, strata: np.ndarray, evenly: bool, rng: Any) -> np.ndarray:
    """Draw about `size` of the rows, with no class left out."""
    if len(rows) <= size:
        return rows
    shuffled = rng.permutation(rows)
    classes = pd.Series(strata[shuffled]).groupby(strata[shuffled])
    if evenly:
        return np.sort(shuffled[np.argsort(classes.cumcount().to_numpy(), kind="stable")[:size]])
    quota = np.maximum(np.round(classes.transform("size") * size / len(rows)), 1)
    return np.sort(shuffled[classes.cumcount() < quota])
