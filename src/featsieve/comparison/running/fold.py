"""The work on one fold: every method selects, and every model is scored on each selection.

An `Entry` is a method's name and one of its sizes; BASELINE is the name for keeping all columns.
Selectors learn from `fold.train`, and models from `fold.model_train`, which may be a sample of it.
Of the table, `values` is the target, `candidates` are the columns to choose from, and `adjusted`
are those that every model is given. `step(name)` counts progress, and files warnings under a name.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from featsieve.comparison.data import SplitTable, take
from featsieve.comparison.models import encoding
from featsieve.comparison.models.estimators import (
    ModelInput,
    ModelSpec,
    dummy_model,
    users_model,
)
from featsieve.comparison.models.scoring import Metric
from featsieve.comparison.results.scores import BASELINE
from featsieve.comparison.running.experiment import Entry, Experiment
from featsieve.comparison.running.parallel import step
from featsieve.comparison.splits import Fold
from featsieve.errors import FeatsieveError, InputError, OptionError
from featsieve.preparation import coded_table
from featsieve.report.text import Scale
from featsieve.selectors.base import Selector
from featsieve.table.codebook import Coding
from featsieve.table.screening import IDENTIFIER


@dataclass(frozen=True)
class FoldSelection:
    """The positions of the columns that a method kept on one fold, or why it failed."""

    kept: np.ndarray | None = None
    seconds: float = np.nan
    error: str = ""


@dataclass(frozen=True)
class ModelScores:
    """By the name of each model: its score on one set of columns, or why it failed."""

    scores: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FoldResult:
    selections: dict[Entry, FoldSelection]
    scores: dict[Entry, ModelScores]
    without_columns: ModelScores  # of a guess, or of models that see the adjusted columns alone


class FoldScorer:
    """Trains a model on some columns of one fold, and scores it on the held-out rows."""

    def __init__(self, table: SplitTable, fold: Fold, metric: Metric) -> None:
        self.table = table
        self.fold = fold
        self.metric = metric
        self._rows = np.concatenate([fold.model_train, fold.test])
        # By form: the features of all columns at `_rows`, and the column that each came from.
        self._all_encoded: dict[str, tuple[Any, np.ndarray]] = {}

    def inputs(self, columns: np.ndarray, form: ModelInput) -> tuple[Any, Any]:
        """Return the training and the held-out rows of these columns, whose positions rise.

        "raw" is the user's own table. "scaled" and "binned" are matrices of numeric features.
        """
        if form == "raw":
            X = self.table.data.X
            return take(X, self.fold.model_train, columns), take(X, self.fold.test, columns)
        matrix = encoding.at_least_one_feature(self._encoded(columns, form))
        n_train = len(self.fold.model_train)
        return matrix[:n_train], matrix[n_train:]

    def score(self, model: ModelSpec, X_train: Any, X_test: Any) -> float:
        """Fit the model, and return its score. The two tables are as `inputs` gives them."""
        values = self.table.values
        train = self.fold.model_train
        test = self.fold.test
        estimator = model.fit(X_train, values.at(train), values.weights_at(train))
        weights = {} if values.weights is None else {"sample_weight": values.weights_at(test)}
        score = self.metric.scorer(estimator, X_test, values.at(test), **weights)
        if not np.isfinite(score):
            name = Scale(self.metric.name).name
            raise InputError(f"The {name} is not defined on these held-out rows.")
        return float(score)

    def score_of_guessing(self) -> float:
        """Return the score of a model that is given no columns, or NaN if there is none."""
        X_train = np.zeros((len(self.fold.model_train), 1))
        X_test = np.zeros((len(self.fold.test), 1))
        with suppress(Exception):  # a user's scorer may need more than a dummy model can give
            return self.score(dummy_model(self.table.values), X_train, X_test)
        return np.nan

    def _encoded(self, columns: np.ndarray, form: str) -> Any:
        """Each column is encoded by itself, so a small table is encoded once for all selections."""
        every_column = np.union1d(self.table.candidates, self.table.adjusted)
        is_small = len(self._rows) * len(every_column) <= encoding.MAX_DENSE_CELLS
        if is_small and form not in self._all_encoded:
            self._all_encoded[form] = self._encode(every_column, form)
        if is_small and np.isin(columns, every_column).all():
            matrix, sources = self._all_encoded[form]
            # A selection can be dense where the indicators of all columns cannot.
            if form == "binned" or isinstance(matrix, np.ndarray):
                return matrix[:, np.isin(sources, columns)]
        return self._encode(columns, form)[0]

    def _encode(self, columns: np.ndarray, form: str) -> tuple[Any, np.ndarray]:
        n_train = len(self.fold.model_train)
        return encoding.encode_rows(self.table.columns, columns, self._rows, n_train, form)


def run_fold(experiment: Experiment, fold: Fold) -> FoldResult:
    """Run every method and model of the experiment on one fold."""
    selections = _FoldSelector(experiment, fold).select_all()
    scorer = FoldScorer(experiment.table, fold, experiment.metric)
    known: dict[bytes, ModelScores] = {}  # so that equal selections are scored once

    def scores_with(kept: np.ndarray | None) -> ModelScores:
        if kept is None:
            return ModelScores()
        columns = np.union1d(kept, experiment.table.adjusted)
        key = columns.tobytes()
        if key not in known:
            known[key] = _score_models(experiment.models, scorer, columns)
        return known[key]

    scores = {entry: scores_with(selection.kept) for entry, selection in selections.items()}
    return FoldResult(selections, scores, scores_with(np.zeros(0, int)))


def describe_error(error: Exception) -> str:
    """Return our own error's message as it is, and any other on one line after its type."""
    if isinstance(error, FeatsieveError):
        return error.message
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _score_models(
    models: dict[str, ModelSpec], scorer: FoldScorer, columns: np.ndarray
) -> ModelScores:
    if not len(columns):
        return ModelScores(dict.fromkeys(models, scorer.score_of_guessing()))
    result = ModelScores()
    inputs = {}  # by form, for the models to share
    for name, model in models.items():
        with step(name):
            try:
                if model.input not in inputs:
                    inputs[model.input] = scorer.inputs(columns, model.input)
                X_train, X_test = inputs[model.input]
                if not model.is_builtin:  # a user's estimator may change its input in place
                    del inputs[model.input]
                result.scores[name] = scorer.score(model, X_train, X_test)
            except Exception as error:
                result.errors[name] = describe_error(error)
    return result


class _FoldSelector:
    """Fits the methods of an experiment on the training rows of one fold."""

    def __init__(self, experiment: Experiment, fold: Fold) -> None:
        self.experiment = experiment
        self.table = experiment.table
        self.rows = fold.train
        self.data = self.table.subset(fold.train)

    def select_all(self) -> dict[Entry, FoldSelection]:
        """Return the selection of each entry, with its columns in rising order."""
        selections: dict[Entry, FoldSelection] = {(BASELINE, None): self._select(BASELINE, None)}
        for name, method in self.experiment.methods.items():
            if not method.is_nested:
                selections |= {(name, size): self._select(name, size) for size in method.sizes}
                continue
            largest = self._select(name, method.sizes[-1])  # its first picks serve smaller sizes
            for size in method.sizes:
                first_picks = None if largest.kept is None else largest.kept[:size]
                selections[name, size] = replace(largest, kept=first_picks)
        return {
            entry: found if found.kept is None else replace(found, kept=np.sort(found.kept))
            for entry, found in selections.items()
        }

    @cached_property
    def _usable(self) -> np.ndarray:
        """All columns but identifiers: a row number in a sorted file would give the answer away.

        This codes the fold for all of our methods, so that none is charged the time for it.
        """
        coding = Coding(**self.table.reading, adjust=self.table.adjusted.tolist() or None)
        screened = coded_table(self.data, coding).codebook.screened  # why each is not usable, if so
        return self.table.candidates[screened[self.table.candidates] != IDENTIFIER]

    def _select(self, name: str, size: int | None) -> FoldSelection:
        """Run one method. A failure is recorded, unless it is a mistake in `compare`'s options."""
        method = self.experiment.methods.get(name)
        with step(name):
            try:
                if method is None:  # the baseline
                    return FoldSelection(self._usable)
                selector = method.at_size(size)
                if isinstance(selector, Selector):
                    return self._fit_ours(selector)
                return self._fit_users(selector, name in self.experiment.needs_encoding)
            except Exception as error:
                if isinstance(error, OptionError) and method and method.is_named:
                    raise
                return FoldSelection(error=describe_error(error))

    def _fit_ours(self, selector: Selector) -> FoldSelection:
        start = perf_counter()
        selector.fit(self.data)
        return FoldSelection(selector.selected_, perf_counter() - start)

    def _fit_users(self, selector: Any, needs_encoding: bool) -> FoldSelection:
        """Fit a scikit-learn selector. A column is kept if any feature that encodes it is."""
        if needs_encoding:
            X, sources = encoding.encode_rows(
                self.table.columns, self._usable, self.rows, len(self.rows), "scaled"
            )
        else:
            sources = self.table.candidates
            X = take(self.data.X, slice(None), sources)
        start = perf_counter()
        y = self.table.values.at(self.rows)
        fitted = users_model(selector).fit(X, y, self.data.sample_weight)
        return FoldSelection(np.unique(sources[fitted.get_support()]), perf_counter() - start)
