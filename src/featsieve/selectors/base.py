"""The base of every selector: shared parameters, `fit`, and the rules for size and no signal."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from featsieve import diagnostics
from featsieve.errors import Message
from featsieve.explanation.breakdown import Breakdown
from featsieve.explanation.results import Design
from featsieve.information.statistics import Statistics
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.picks import Picks, Request, Selection
from featsieve.report import notebook_html
from featsieve.selectors.columns import ColumnSelector
from featsieve.selectors.estimator import TableEstimator, as_dataset, issue
from featsieve.selectors.explanation import Explanation
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    TargetKind,
    check_choice,
    check_number,
)
from featsieve.selectors.sizing import SizeRules, check_sizes
from featsieve.table.scheme import Scheme


class Selector(ColumnSelector, TableEstimator, ABC):
    """The base class of every selector. A subclass adds its parameters and implements `_select`."""

    criterion: ClassVar[str]
    weighs_redundancy: ClassVar[bool] = True
    may_keep_nothing: ClassVar[bool] = False
    nested = False  # are the picks at a smaller `n_features` the first ones at a larger?

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        categorical: Categorical = "auto",
        binning: Binning = "mdl",
        n_bins: int = 5,
        missing: Missing = "category",
        target: TargetKind = "auto",
        keep: ColumnList | None = None,
        adjust: ColumnList | None = None,
        together: ColumnSets | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_features = n_features
        self.max_features = max_features
        self.categorical = categorical
        self.binning = binning
        self.n_bins = n_bins
        self.missing = missing
        self.target = target
        self.keep = keep
        self.adjust = adjust
        self.together = together
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _select(self, stats: Statistics, request: Request) -> Picks:
        """Pick columns; too many are cut off, and too few are topped up."""

    def _check(self) -> None:
        """Check the method's own parameters."""

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.relevance

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        return stats.any_signal if picks.found_signal is None else picks.found_signal

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        order: Any = None,
    ) -> Self:
        """Select the columns of X that tell about y.

        Parameters
        ----------
        X : array, sparse matrix, frame or Dataset
            The table as it is, with its text, dates and gaps. It is never changed.
        y : array or frame
            Classes or a number. Some selectors also take a time and an event, or several targets.
        sample_weight : array, optional
            How many rows each row stands for.
        groups : array, or the name of a column of X, optional
            Rows that belong together, such as one patient's visits.
        order : array, or the name of a column of X, optional
            The time of each row. Drift that columns share with the target is then no signal.

        Returns
        -------
        Selector
            The same selector, fitted.
        """
        check_sizes(self.n_features, self.max_features)
        check_number("n_bins", self.n_bins, 2, MAX_CUTS + 1, whole=True)
        check_choice("binning", self.binning, Binning)
        check_choice("missing", self.missing, Missing)
        self._check()
        self.warnings_: list[Message] = []
        n_bins = int(self.n_bins) if self.binning == "quantile" else 0
        data = as_dataset(X, y, sample_weight, groups, order)
        with self._coded(data, n_bins, self.verbose, self.adjust) as table:
            self._design = Design.of(data, table.scheme)
            stats = table.statistics(self.missing)
            self.warnings_ += table.warnings
            self._fit(stats)
        issue(self.warnings_)
        return self

    @property
    def explained_(self) -> float:
        """The share of the target's entropy that the gains of the kept columns add up to."""
        check_is_fitted(self, "selected_")
        return self._explanation.settled().explained

    @property
    def design_(self) -> Design:
        """The target, groups, order, adjusted columns, weights and rows of the fit."""
        check_is_fitted(self, "selected_")
        return self._design

    def explain(self) -> pd.DataFrame:
        """Say why each column was kept or dropped.

        Returns
        -------
        DataFrame
            One row for each column of the table, with `column`, `kept`, `rank`, `score`,
            `relevance`, `missing_share`, `reason`, `related_to`, `gain`, `q_value`, `direction`
            and `remark`.
        """
        check_is_fitted(self, "selected_")
        return self._explanation.frame(self.selected_, self.path_, self.scores_)

    def breakdown(self) -> pd.DataFrame:
        """The target within a few ranges or levels of each kept column, as the report draws it.

        Returns
        -------
        DataFrame
            A row for each `column`, `bin`, `target` and `measure`, with its `value` in that bin
            and `overall`. `rows` is the size of the bin, and `view` says if the bins are those of
            a date's hour, say. It covers 100 columns, and on a long table `is_estimate` is true.
        """
        check_is_fitted(self, "selected_")
        return self._breakdown.frame()

    def _repr_html_inner(self) -> str:
        return notebook_html(self) if hasattr(self, "selected_") else super()._repr_html_inner()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted selector shows its result in place of scikit-learn's diagram."""
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}

    def _fit(self, stats: Statistics) -> None:
        """Set the fitted attributes from the statistics of the coded table."""
        picks, selection = self._choose(stats)
        diagnosis = diagnostics.check(stats, np.array(selection.columns, int))
        leaks = diagnosis.leaks
        self.leaks_ = np.array(list(leaks), int)
        self.warnings_[:0] = diagnosis.leak_warnings
        self.warnings_ += diagnosis.warnings
        self.selected_ = np.array(selection.columns, int)
        self.path_ = np.array(list(selection.scores.values()), float)
        self.scores_ = self._relevance(stats)
        if picks.ranking is not None:
            self.ranked_ = _ranked(self.selected_, picks.ranking, stats.scheme)
        self.target_kind_ = picks.target_kind or self.target_kind_
        self.target_entropy_ = stats.class_entropy
        self._explanation = Explanation(stats, selection, picks, leaks, self.weighs_redundancy)
        self._breakdown = Breakdown(stats, self.selected_)

    def _choose(self, stats: Statistics) -> tuple[Picks, Selection]:
        """Run the method, and hold its picks to the options. Sets `stop_`, and may warn."""
        rules = SizeRules.from_options(
            stats.scheme, self.n_features, self.max_features, self.keep, self.together
        )
        request = rules.request()
        picks = self._select(stats, request)
        selection = rules.apply(picks)
        if request.size and selection.passed_over:
            # The places of a set that did not fit go to the method's next picks.
            picks = self._select(stats, replace(request, size=request.size + len(rules.sets)))
            selection = rules.apply(picks)
        self.stop_: str = rules.describe_stop(picks)

        fewest = 0 if self.may_keep_nothing else 1
        if not self._found_signal(stats, picks):
            if rules.size is None:  # keep what was named, or else the best single column
                selection = rules.apply(picks, n_picks=0 if rules.named else fewest)
                self.stop_ = "No column shows a signal beyond chance."
            is_empty = not (fewest or rules.size or rules.named)
            outcome = "none is kept" if is_empty else "the selection may be noise"
            self.warnings_.append(Message(f"No column shows a signal beyond chance, so {outcome}."))

        if not picks.shortfall:
            rules.top_up(selection, stats, rules.size or max(picks.fewest, fewest))
        self.warnings_ += rules.review(selection, picks)
        return picks, selection


def _ranked(selected: np.ndarray, ranking: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The kept columns, then the rest of the method's ranking, then any other usable columns."""
    ranked = ranking[scheme.usable[ranking]]
    return np.asarray(pd.unique(np.concatenate([selected, ranked, np.flatnonzero(scheme.usable)])))
