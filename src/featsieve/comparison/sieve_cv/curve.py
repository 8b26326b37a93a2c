"""A model's cross-validated score against the number of columns."""

from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from featsieve.comparison.data import SplitTable, take
from featsieve.comparison.models.encoding import TableEncoder
from featsieve.comparison.models.estimators import ModelSpec, resolve_model
from featsieve.comparison.models.scoring import Metric
from featsieve.comparison.running.experiment import label_of
from featsieve.comparison.running.fold import FoldScorer, describe_error
from featsieve.comparison.running.parallel import FoldJob, run_jobs, step
from featsieve.comparison.sieve_cv import column_subsets
from featsieve.comparison.sieve_cv.ranking import ColumnRanking
from featsieve.comparison.sieve_cv.search import SizeSearch
from featsieve.comparison.splits import Fold
from featsieve.errors import InputError, Message

# How the model gets the kept columns: as they are; encoded as numbers; or as they are, beside
# the dropped columns held constant.
InputForm = Literal["subset", "encoded", "padded"]


class ScoreCurve:
    """Scores an estimator on the first columns of each fold's ranking.

    `estimator` is a scikit-learn estimator, or the name of a built-in model.

    Attributes
    ----------
    scores : for each size that has been tried, the score on each fold.
    n_usable : the size that stands for no selection: all usable columns, even those that
        `max_correlation` keeps out of a ranking.
    """

    def __init__(
        self,
        estimator: Any,
        table: SplitTable,
        folds: list[Fold],
        rankings: list[ColumnRanking],
        metric: Metric,
    ) -> None:
        self.estimator = estimator
        self.table = table
        self.rankings = rankings
        self.scores: dict[int, np.ndarray] = {}
        self.n_usable = max(len(ranking.usable) for ranking in rankings)
        self._scorers = [FoldScorer(table, fold, metric) for fold in folds]
        self._form: InputForm = "subset"
        self._warnings: list[str] = []

    def search(self, tolerance: float, max_size: int | None) -> int:
        """Return the fewest columns that score within `tolerance` of the best, up to `max_size`.

        `SizeSearch` has the rule. Each `InputForm` that may suit is tried, and the first with which
        the model raises no error is kept for `refit`.
        """
        largest = max(len(ranking.columns) for ranking in self.rankings)
        largest = min(largest, max_size or largest)
        smallest = min(max(self.rankings[0].n_forced, 1), largest)
        chance_score = float(np.mean([scorer.score_of_guessing() for scorer in self._scorers]))
        search = SizeSearch(smallest, largest, tolerance, chance_score)
        start = self.rankings[0].own_size or smallest  # the size that Sieve itself chose
        errors: dict[InputForm, Exception] = {}
        for form in self._forms_to_try():
            self._form = form
            self.scores = {}
            self._warnings = []
            try:
                # The results show the score of all columns, even if the search may not go so far.
                self.mean_score(self.n_usable)
                return search.run(self.mean_score, start)
            except Exception as error:
                errors[form] = error
        first = next(iter(errors.values()))
        cause = describe_error(first)
        if "encoded" in errors and describe_error(errors["encoded"]) != cause:
            cause += f" With its columns encoded: {describe_error(errors['encoded'])}"
        name = label_of(self.estimator)
        raise InputError(f"{name} could not be fitted and scored. {cause}") from first

    def mean_score(self, size: int) -> float:
        """Return the mean score over the folds, with the first `size` columns of each ranking."""
        if size not in self.scores:
            jobs = [
                FoldJob(partial(self._score_fold, scorer, ranking, size))
                for scorer, ranking in zip(self._scorers, self.rankings, strict=True)
            ]
            run_jobs(jobs, f"scoring size {size:,}", self.table.n_cells)
            self.scores[size] = np.array([job.result for job in jobs])
            self._warnings += [text for job in jobs for text in job.warnings["model"]]
        return float(self.scores[size].mean())

    def results(self) -> dict[str, np.ndarray]:
        """Return the curve in the layout of `RFECV.cv_results_`."""
        sizes = sorted(self.scores)
        by_fold = np.column_stack([self.scores[size] for size in sizes])
        return {
            "mean_test_score": by_fold.mean(axis=0),
            "std_test_score": by_fold.std(axis=0),
            **{f"split{fold}_test_score": scores for fold, scores in enumerate(by_fold)},
            "n_features": np.array(sizes),
        }

    def warnings(self) -> list[Message]:
        """Return the first thing that the model warned of on a fold, such as not converging."""
        name = label_of(self.estimator)
        return [Message(f"{name} warned in cross-validation: ", w) for w in self._warnings[:1]]

    def refit(self, columns: np.ndarray) -> Any:
        """Return the model fitted to all rows. It takes a table of these columns, as they are."""
        target_values = self.table.values
        rows = target_values.rows  # those with a target, and a weight above zero
        model = self._model(columns)
        X = take(self.table.data.X, rows, columns)
        y = target_values.at(rows)
        # Integers too large for floats are stored less an origin. Predict on the user's own scale.
        if getattr(target_values.target, "origin", 0):
            y = y + float(target_values.target.origin)  # type: ignore[attr-defined]
        weights = target_values.weights_at(rows)
        if self._form == "subset":
            return model.fit(X, y, weights)
        if self._form == "padded":
            first_step: Any = column_subsets.ConstantColumns(self._median_row, columns)
        else:
            first_step = TableEncoder(model.input, self.table.columns.nominal[columns].tolist())
        fitted = model.fit(first_step.fit_transform(X), y, weights)
        return Pipeline([("columns", first_step), ("model", fitted)])

    def _forms_to_try(self) -> list[InputForm]:
        """The forms of input that may suit the estimator, the most direct first."""
        if isinstance(self.estimator, str):
            return ["encoded"]  # the built-in models take only numbers
        if column_subsets.needs_every_column(self.estimator):
            return ["padded"]  # its parameters refer to columns of the whole table
        if column_subsets.starts_by_choosing_columns(self.estimator):
            return ["subset", "padded"]  # its ColumnTransformer expects the raw columns
        has_declared_levels = not np.array_equal(self.table.reading["categorical"], "auto")
        if has_declared_levels and not isinstance(self.estimator, Pipeline):
            return ["encoded"]  # it would take the levels' codes for quantities
        return ["subset", "encoded", "padded"]

    def _model(self, columns: np.ndarray) -> ModelSpec:
        """How to make and fit the estimator for these columns, in the current form of input.

        For a subset, a leading ColumnTransformer is rewritten to name only these columns.
        """
        estimator = self.estimator
        if self._form == "subset":
            estimator = column_subsets.restricted(clone(estimator), self.table, columns)
        return resolve_model(estimator, self.table.values, raw=self._form != "encoded")

    def _score_fold(self, scorer: FoldScorer, ranking: ColumnRanking, size: int) -> float:
        """Fit the first `size` columns and the adjusted ones, and score the held-out rows."""
        kept = ranking.usable if size == self.n_usable else ranking.first(size)
        columns = np.union1d(kept, self.table.adjusted)
        with step("model"):  # records the model's warnings, and counts progress
            model = self._model(columns)
            inputs: Any = scorer.inputs(columns, model.input)  # (X_train, X_test)
            if self._form == "padded":
                padding = column_subsets.ConstantColumns(self._median_row, columns)
                inputs = map(padding.transform, inputs)
            return scorer.score(model, *inputs)

    @cached_property
    def _median_row(self) -> Any:
        return column_subsets.median_row(self.table)
