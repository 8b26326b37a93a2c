"""The base of every selector: shared parameters, `fit`, and the rules for size and no signal."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from featsieve.diagnostics.leaks import find_leaks, leak_warnings
from featsieve.errors import Message, Option, OptionError
from featsieve.explanation.breakdown import Breakdown
from featsieve.explanation.results import Design
from featsieve.information.statistics import Statistics
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.picks import Picks, Request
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
from featsieve.selectors.sizing import Selection
from featsieve.table.columns import column_names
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
        check_number("n_features", self.n_features, 1, whole=True, optional=True)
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
        scheme = stats.scheme
        selection = Selection.asked(scheme, self.n_features, self.keep, self.together)
        leaks = find_leaks(stats)
        self.leaks_ = np.array(list(leaks), int)
        self.warnings_[:0] = leak_warnings(leaks, scheme)
        picks = self._pick(stats, selection)
        self.scores_ = self._relevance(stats)

        self.stop_: str = picks.stop
        if selection.size is not None:
            self.stop_ = Message("The size was set by ", Option("n_features", self.n_features), ".")
        if not self._found_signal(stats, picks):
            self._fall_back(selection, picks, scheme)
        selection.top_up(stats, selection.size or max(picks.fewest, int(not self.may_keep_nothing)))
        self._check_size(selection, scheme)
        self.selected_ = np.array(selection.columns, int)
        self.path_ = np.array(list(selection.scores.values()), float)
        self.target_kind_ = picks.target_kind or self.target_kind_
        self.target_entropy_ = stats.class_entropy
        self._explanation = Explanation(stats, selection, picks, leaks, self.weighs_redundancy)
        self._breakdown = Breakdown(stats, self.selected_)

    def _pick(self, stats: Statistics, selection: Selection) -> Picks:
        request = selection.request(stats.scheme, stats.given)
        selection.take(stats.scheme, picks := self._select(stats, request))
        if request.size and selection.passed_over:  # their places go to the method's next picks
            longer = replace(request, size=request.size + len(selection.sets))
            selection.take(stats.scheme, picks := self._select(stats, longer))
        return picks

    def _fall_back(self, selection: Selection, picks: Picks, scheme: Scheme) -> None:
        """With no signal, keep only what was asked for, or else the best single column."""
        if selection.size is None:
            self.stop_ = "No column shows a signal beyond chance."
            count = int(not (selection.named or self.may_keep_nothing))
            selection.take(scheme, picks, count)
        empty = self.may_keep_nothing and not (selection.size or selection.named)
        outcome = "none is kept" if empty else "the selection may be noise"
        self._warn(f"No column shows a signal beyond chance, so {outcome}.")

    def _check_size(self, selection: Selection, scheme: Scheme) -> None:
        if self.n_features is None:
            return
        asked, count = (Option("n_features"), f" is {self.n_features}"), len(selection.scores)
        if selection.size != self.n_features:
            usable = "1 column is" if count == 1 else f"{count} columns are"
            self._warn(*asked, f", but only {usable} usable, so all of those are kept.")
        elif not count:
            raise OptionError(*asked, ", but each set of ", Option("together"), " is larger.")
        elif selection.passed_over or count < self.n_features:
            names = column_names(scheme.header, len(scheme))
            which = [f"the set of {names[column]!r}" for column in selection.passed_over]
            self._warn(
                *asked, f", which leaves no room for {[*which, 'a further set'][0]}. ",
                "Each column of a set of ", Option("together"), " counts.",
            )  # fmt: skip

    def _warn(self, *parts: str | Option) -> None:
        """Add to the warnings that `fit` issues when it is done."""
        self.warnings_.append(Message(*parts))
