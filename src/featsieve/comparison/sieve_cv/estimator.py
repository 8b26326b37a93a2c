"""The scikit-learn estimator `SieveCV`."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone, is_classifier, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from featsieve import progress, threads
from featsieve.comparison.data import SplitTable, indexable, required_target_kind, split_table, take
from featsieve.comparison.models.estimators import resolve_model
from featsieve.comparison.models.scoring import Metric, default_scoring, resolve_metric
from featsieve.comparison.running.experiment import label_of, scorable_folds
from featsieve.comparison.sieve_cv.column_subsets import unread_columns, with_constants
from featsieve.comparison.sieve_cv.curve import ScoreCurve
from featsieve.comparison.sieve_cv.ranking import ColumnRanking, rank_each_fold
from featsieve.comparison.splits import FoldOptions
from featsieve.errors import FeatsieveWarning, InputError, Message, Option
from featsieve.report.text import Scale, counted
from featsieve.selectors.estimator import as_dataset, issue
from featsieve.selectors.options import (
    Categorical,
    ColumnList,
    ColumnSets,
    Seed,
    TargetKind,
    check_n_jobs,
    check_number,
    generator,
)
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.sizing import SizeRules
from featsieve.table import Dataset
from featsieve.table.codebook import Coding
from featsieve.table.targets import Classes

_SIEVE_OPTIONS = (
    "max_correlation", "random_state", "categorical", "target", "keep", "adjust", "together",
    "n_jobs",
)  # fmt: skip
UNREAD_REASON = "not read by the model"


def _model_has(method: str) -> Callable[["SieveCV"], bool]:
    """Return a check for `available_if`: does the model, fitted or not, have this method?"""
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class SieveCV(MetaEstimatorMixin, Sieve):
    """The fewest columns that keep your model's cross-validated score.

    Sieve ranks the columns inside each training fold, and the model is scored on the first few of
    them, at a handful of sizes. The smallest size within `tolerance` of the best score is chosen.
    Sieve then selects that many columns from all rows, and the model is fitted to them.

    Parameters
    ----------
    estimator : estimator or str
        A scikit-learn classifier, regressor or Pipeline, or one of `compare`'s models by name,
        such as "linear" or "boost". If it cannot take the table's text or gaps, they are encoded.
    scoring : str or callable, optional
        A scikit-learn scorer. The default is "accuracy"; "roc_auc" if a class is rare; "r2" for
        a numeric target; and "concordance" for a censored one.
    cv : int, splitter or list of (train, test) positions, default=5
        A number gives shuffled folds that respect the classes, `groups` and `order`.
    tolerance : float, default=0.01
        The share of the best score that a smaller set may give up. A score counts only as far as
        it beats guessing.
    max_features : int, optional
        Keep no more than this many.
    max_correlation : float, optional
        No two kept columns are more alike than this.
    random_state : int, Generator or None, default=0
        Seeds the folds and the ranking, but not the estimator.
    categorical : "auto", "all" or list of columns, default="auto"
        Which columns are nominal, besides text, categories and booleans.
    target : {"auto", "classes", "numeric", "survival"}, default="auto"
        How to read `y`. The estimator decides whether whole numbers are classes.
    keep : list of columns, optional
        Columns that are always kept. An integer is a position.
    adjust : list of columns, optional
        Columns to allow for. The model is given them, but `transform` does not return them.
    together : list of lists of columns, optional
        Sets of columns that are kept or dropped as one, such as dummies.
    n_jobs : int, optional
        Threads, over which the folds are spread. By default all cores.
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    n_features_ : int
        How many columns were kept.
    cv_results_ : dict of ndarray
        For each size that was tried, in rising order: `n_features`, `mean_test_score`,
        `std_test_score`, and `split0_test_score` and so on. The last size is all usable columns.
    estimator_ : estimator
        The model, fitted to the kept and the adjusted columns of all rows.
    scoring_ : str
        The name of the score, or "score" for a function.
    model_name_ : str
        The model's name or class.
    classes_ : ndarray
        The classes of `estimator_`, if it is a classifier.
    selected_ : ndarray of int
        Positions of the kept columns, best first.
    ranked_ : ndarray of int
        Positions of all usable columns, best first. It begins with `selected_`.
    scores_ : ndarray of float
        Each column's information about the target, in bits.
    path_ : ndarray of float
        The held-out information after each pick, in bits.
    stop_ : str
        Why this many columns were kept, and what stopping there costs.
    validation_ : Validation
        How the kept columns score on rows that did not choose them. Computed when first read.
    explained_ : float
        The share of the target that the kept columns explain on those rows.
    design_ : Design
        The target, groups, order, adjusted columns, weights and rows of the fit.
    warnings_ : list of str
        What `fit` warned of, probable leaks first.
    leaks_ : ndarray of int
        Positions of the columns that are probable leaks.
    target_kind_ : str
        How `y` was read.
    target_entropy_ : float
        The most that any columns could say about the target, in bits.
    n_features_in_ : int
        How many columns `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if all are text.

    References
    ----------
    .. [1] C. Ambroise and G. McLachlan, "Selection bias in gene extraction on the basis of
       microarray gene-expression data", PNAS 99, 2002.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from featsieve import SieveCV
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = SieveCV(GaussianNB()).fit(X, y)
    >>> selector.n_features_ < 13, selector.score(X, y) > 0.95
    (True, True)
    """

    nested = False
    # Sieve's other parameters stay at their defaults.
    n_features = None
    binning = "mdl"
    missing = "category"

    def __init__(
        self,
        estimator: Any,
        scoring: Any = None,
        cv: Any = 5,
        tolerance: float = 0.01,
        *,
        max_features: int | None = None,
        max_correlation: float | None = None,
        random_state: Seed = 0,
        categorical: Categorical = "auto",
        target: TargetKind = "auto",
        keep: ColumnList | None = None,
        adjust: ColumnList | None = None,
        together: ColumnSets | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
        self.tolerance = tolerance
        self.max_features = max_features
        self.max_correlation = max_correlation
        self.random_state = random_state
        self.categorical = categorical
        self.target = target
        self.keep = keep
        self.adjust = adjust
        self.together = together
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        order: Any = None,
    ) -> Self:
        """Choose the columns, and fit the model to them.

        Parameters
        ----------
        X : array, sparse matrix, frame or Dataset
            The table as it is, in memory. It is never changed.
        y : array or frame
            Classes, a number, a time and an event, or several targets.
        sample_weight : array, optional
            Weights for the ranking, the model and the score.
        groups : array, or the name of a column of X, optional
            Rows of one group are never on both sides of a fold.
        order : array, or the name of a column of X, optional
            Time. Each fold learns from earlier rows and is scored on later ones.

        Returns
        -------
        SieveCV
            The same selector, fitted.
        """
        check_number("tolerance", self.tolerance, 0, 1)
        check_number("max_features", self.max_features, 1, whole=True, optional=True)
        check_n_jobs(self.n_jobs)
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(generator(seed).integers(1 << 31))
        cv = 5 if self.cv is None else self.cv
        fold_options = FoldOptions(cv, repeats=1, max_rows=None, random_state=seed)
        data = as_dataset(X, y, sample_weight, groups, order)
        listening = progress.listening(self._print_progress) if self.verbose else nullcontext()
        with threads.limit(self.n_jobs), listening:
            coding = Coding(self.categorical, target=self.target, adjust=self.adjust)
            # Are whole numbers classes or a quantity? A classifier may be scored by an error, so
            # the estimator is asked before the score.
            kind = required_target_kind([self.estimator], None)
            kind = kind or required_target_kind([], self.scoring)
            table = split_table(data, coding, fold_options, kind)
            self._fit_table(data, table, fold_options)
        issue(self.warnings_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict with the fitted model. X has all the columns that `fit` saw."""
        X = self._model_input(X)
        return self.estimator_.predict(X)

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the model's probability of each class, in the order of `classes_`."""
        X = self._model_input(X)
        return self.estimator_.predict_proba(X)

    @available_if(_model_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of the model's probability of each class."""
        X = self._model_input(X)
        return self.estimator_.predict_log_proba(X)

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the model's decision function."""
        X = self._model_input(X)
        return self.estimator_.decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the model's own `score`, such as accuracy or R², as `RFECV` does."""
        X = self._model_input(X)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(self.estimator_.score(X, y, **weights))

    @property
    def classes_(self) -> np.ndarray:
        """The classes of the fitted model."""
        return self.estimator_.classes_

    def explain(self) -> Any:
        """Say why each column was kept or dropped, as `Sieve.explain` does."""
        frame = super().explain()
        frame.loc[self._unread, "reason"] = UNREAD_REASON
        frame.loc[self._unread, ["relevance", "missing_share"]] = np.nan
        return frame

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            model = get_tags(self.estimator)
            tags.estimator_type = model.estimator_type
            tags.classifier_tags = deepcopy(model.classifier_tags)
            tags.regressor_tags = deepcopy(model.regressor_tags)
        return tags

    def _fit_table(self, data: Dataset, table: SplitTable, fold_options: FoldOptions) -> None:
        """Search for the size, select that many columns from all rows, and fit the model.

        `data` is as the user gave it. `table` is the same once read, with its folds, and with its
        target as `table.values`.
        """
        resolve_model(self.estimator, table.values, raw=True)  # refuses what is no model
        self._check_kind(table)
        # The columns of `keep`, with their sets in `together`.
        forced = SizeRules.from_options(
            table.coded.codebook, None, self.max_features, self.keep, self.together
        ).forced
        metric = self._metric(table)
        folds = scorable_folds(table, fold_options, metric)
        sieve = Sieve(**{name: getattr(self, name) for name in _SIEVE_OPTIONS})
        sieve.set_params(random_state=fold_options.random_state, target=table.coding.target)

        # Held constant, the columns that the model never reads cannot take the place of others.
        self._unread = np.setdiff1d(unread_columns(self.estimator, table), forced)
        table_to_rank = table
        if len(self._unread):
            data = replace(data, X=with_constants(table, self._unread))
            table_to_rank = replace(table, data=replace(table.data, X=data.X))

        # `reading` sets `categorical` and `target`, so that a fold is read as the whole table is.
        fold_sieve = clone(sieve).set_params(**table.reading)
        rankings = rank_each_fold(fold_sieve, table_to_rank, folds)
        curve = ScoreCurve(self.estimator, table, folds, rankings, metric)
        size = curve.search(self.tolerance, self.max_features)

        with warnings.catch_warnings(action="ignore", category=FeatsieveWarning):  # `fit` warns
            self._select_from_all_rows(sieve, data, table, size)
        self.n_features_ = len(self.selected_)
        self.cv_results_ = curve.results()
        self.scoring_ = metric.name
        self.model_name_ = label_of(self.estimator)
        self.stop_ = self._describe_stop(curve, size)
        progress.report("fitting the model")
        self._model_columns = np.union1d(self.selected_, table.adjusted)
        self.estimator_ = curve.refit(self._model_columns)
        self.warnings_ = [*self.warnings_, *table.warnings, *curve.warnings()]

    def _select_from_all_rows(
        self, sieve: Sieve, data: Dataset, table: SplitTable, size: int
    ) -> None:
        """Fit Sieve at this size, and take over all its fitted attributes."""
        if self.together is not None or self.max_correlation is not None:
            # On all rows, this size may cut through a set, or be more than the limit leaves.
            size = len(ColumnRanking.fit(sieve, data, table).first(size))
        sieve.set_params(n_features=min(size, self.max_features or size)).fit(data)
        parameters = sieve.get_params()
        if hasattr(self, "feature_names_in_"):  # of an earlier fit
            delattr(self, "feature_names_in_")
        for name, value in vars(sieve).items():
            if name not in parameters:
                setattr(self, name, value)

    def _check_kind(self, table: SplitTable) -> None:
        """Refuse a classifier unless every target holds classes, and a regressor if any does."""
        if not hasattr(self.estimator, "__sklearn_tags__"):
            return
        name = label_of(self.estimator)
        kinds = {part.kind for part in table.values.parts or [table.values]}
        if is_classifier(self.estimator) and kinds != {Classes.kind}:
            raise InputError(
                f"{name} is a classifier, but the target is continuous. Give a regressor."
            )
        if is_regressor(self.estimator) and Classes.kind in kinds:
            raise InputError(
                f"{name} is a regressor, but the target holds classes. Give a classifier."
            )

    def _metric(self, table: SplitTable) -> Metric:
        scoring = self.scoring
        if scoring is None:
            scoring = default_scoring(table.values)
            can_rank_rows = isinstance(self.estimator, str) or any(
                hasattr(self.estimator, name) for name in ("predict_proba", "decision_function")
            )
            if scoring == "roc_auc" and not can_rank_rows:
                scoring = "balanced_accuracy"
        return resolve_metric(scoring, table.values)

    def _describe_stop(self, curve: ScoreCurve, size: int) -> Message:
        scale = Scale(self.scoring_)
        scores = (
            f"In cross-validation {self.model_name_} scores {scale.text(curve.mean_score(size))} "
            f"{scale.name} with {counted(size, 'column')}"
        )
        if size < curve.n_usable:
            with_all = scale.text(curve.mean_score(curve.n_usable))
            scores += f", and {with_all} with all {curve.n_usable:,}"
        if size == self.max_features and size < curve.n_usable:
            cap = Option("max_features", self.max_features)
            return Message(f"{scores}. The size was limited by ", cap, ".")
        tolerance = Option("tolerance", self.tolerance)
        return Message(f"{scores}. No smaller size that was tried is within ", tolerance, ".")

    def _model_input(self, X: Any) -> Any:
        """Return the columns of X that the model was fitted to."""
        check_is_fitted(self, "estimator_")
        return take(indexable(self._like_fitted(X)), slice(None), self._model_columns)
