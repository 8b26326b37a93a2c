"""The base class of the selectors that use a target. Every such fit takes these steps:

1. `fit` checks the options, and codes the table into bins and counts (`TableEstimator._coded`).
2. `_choose` asks the method for its picks (`_select`), and applies the options for size to them.
3. `_fit` sets the fitted attributes, and checks the result for leaks, drift and the like.
4. The validation, the reasons and the breakdown are computed when they are first asked for.

`Picks` are a method's own answer. The `Selection` is what is kept once `SizeRules` has applied
`n_features`, `max_features`, `keep` and `together` to them.
"""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from featsieve import diagnostics, threads
from featsieve.errors import Message
from featsieve.explanation.deferred import DeferredResults
from featsieve.explanation.fitted import FittedState
from featsieve.explanation.results import Design, Validation
from featsieve.information.statistics import Statistics
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.picks import Picks, Request, Selection
from featsieve.preparation import CodedTable
from featsieve.report import notebook_html
from featsieve.selectors.columns import ColumnSelector
from featsieve.selectors.estimator import TableEstimator, as_dataset, issue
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
from featsieve.table import Dataset
from featsieve.table.codebook import Codebook


class Selector(ColumnSelector, TableEstimator, ABC):
    """The base class of every selector. A subclass adds its parameters and implements `_select`."""

    criterion: ClassVar[str]  # what `path_` holds, for reports
    weighs_redundancy: ClassVar[bool] = True  # or does it judge each column by itself?
    may_keep_nothing: ClassVar[bool] = False  # or is the best column kept even without a signal?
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

    # What a method implements or overrides.

    @abstractmethod
    def _select(self, stats: Statistics, request: Request) -> Picks:
        """Pick columns. Too many are cut off afterwards, and too few are topped up."""

    def _check(self) -> None:
        """Raise OptionError for a bad value of one of the method's own parameters."""

    def _relevance(self, stats: Statistics) -> np.ndarray:
        """Each column's score by itself, for `scores_`."""
        return stats.relevance

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        """Is any column related to the target beyond chance?"""
        return stats.any_signal if picks.found_signal is None else picks.found_signal

    # The fit.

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

        data = as_dataset(X, y, sample_weight, groups, order)
        with self._coded(data, self._n_quantile_bins, self.verbose, self.adjust) as table:
            self.warnings_: list[Message] = table.warnings + table.test_warnings(self.missing)
            self._design = Design.of(data, table.codebook)
            self._fit(self._statistics(table))
        self._deferred.guard(table.provider, data.X)
        issue(self.warnings_)
        return self

    @property
    def _n_quantile_bins(self) -> int:
        """0 where numbers are cut by MDL."""
        return int(self.n_bins) if self.binning == "quantile" else 0

    def _statistics(self, table: CodedTable) -> Statistics:
        # The methods that take any target have models and tests of their own. The rest only count.
        return table.statistics(self.missing, by_counts=not self.takes_any_target)

    def _fit(self, stats: Statistics) -> None:
        """Set the fitted attributes from the statistics of the coded table."""
        codebook = stats.codebook
        rules = self._size_rules(codebook)
        picks, selection = self._choose(stats, rules)
        self.selected_ = np.array(selection.columns, int)
        self.path_ = np.array(list(selection.scores.values()), float)
        self.scores_ = self._relevance(stats)
        if picks.ranking is not None:
            self.ranked_ = _full_ranking(self.selected_, picks.ranking, codebook)
        self.target_entropy_ = stats.class_entropy

        # A copy, so that `set_params` or another fit cannot change what is validated.
        as_fitted = copy(self)
        as_fitted.__dict__.pop("_deferred", None)
        refit = partial(as_fitted._choose_again, rules)
        state = FittedState(stats, picks, selection, self.scores_, self.weighs_redundancy, refit)

        # `state` is what the deferred results are computed from. On a cluster it has fetched a
        # sample by now, from which the checks take their rows.
        diagnosis = diagnostics.check(stats, self.selected_)
        self.leaks_ = np.array(list(diagnosis.leaks), int)
        self.warnings_ = [*diagnosis.leak_warnings, *self.warnings_, *diagnosis.warnings]
        state.leaks = diagnosis.leaks
        self._deferred = DeferredResults(state, self.n_jobs)

    def _size_rules(self, codebook: Codebook) -> SizeRules:
        return SizeRules.from_options(
            codebook, self.n_features, self.max_features, self.keep, self.together
        )

    def _choose(self, stats: Statistics, rules: SizeRules) -> tuple[Picks, Selection]:
        """Run the method, and hold its picks to the rules. Sets `stop_`, and may warn."""
        request = rules.request()
        picks = self._select(stats, request)
        selection = rules.apply(picks)
        if request.size and selection.passed_over:
            # A set of `together` did not fit, so its places go to the method's next picks. Ask for
            # one more for each column that is in any set.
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

    def _choose_again(
        self, rules: SizeRules, data: Dataset, nominal: list[int], size: int | None
    ) -> list[int]:
        """The columns that this fitted selector would keep of the training rows of a fold.

        `nominal` lists the columns of `data` that hold labels, and `size` overrides `n_features`.
        """
        kind = rules.codebook.target.kind
        selector = clone(self).set_params(
            categorical=nominal,
            target="auto" if kind == "several" else kind,
            keep=rules.named,
            together=rules.distinct_sets,
            n_jobs=threads.count(),  # this fold's share
            **({"n_features": size} if size else {}),
        )
        selector.warnings_ = []
        with selector._coded(data, self._n_quantile_bins, adjust=rules.codebook.adjusted) as table:
            stats = self._statistics(table)
            _, selection = selector._choose(stats, selector._size_rules(table.codebook))
        return list(selection.columns)

    # The results that are computed on request.

    @property
    def validation_(self) -> Validation:
        """How well the kept columns, and all columns, predict rows that did not choose them."""
        check_is_fitted(self, "selected_")
        return self._deferred.validation()[0]

    @property
    def explained_(self) -> float:
        """The share of the target that the kept columns explain on the rows of `validation_`."""
        check_is_fitted(self, "selected_")
        return self._deferred.validation()[1]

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
            `relevance`, `missing_share`, `reason`, `related_to`, `gain`, `q_value`, `direction`,
            `remark`, `p_value`, `stability`, `effect`, `effect_low`, `effect_high`,
            `effect_unit`, `information_value` and `shift`.
        """
        check_is_fitted(self, "selected_")
        return self._deferred.explanation()

    def breakdown(self) -> pd.DataFrame:
        """The target within a few ranges or levels of each kept column, as the report draws it.

        Returns
        -------
        DataFrame
            A row for each `column`, `bin`, `target` and `measure`, with its `value` in that bin
            and `overall`. `rows` is the size of the bin, and `view` says if the bins are those of
            a date's hour, say. For two classes, `woe` is the bin's weight of evidence. It covers
            100 columns, and on a long table `is_estimate` is true.
        """
        check_is_fitted(self, "selected_")
        return self._deferred.breakdown()

    def _repr_html_inner(self) -> str:
        return notebook_html(self) if hasattr(self, "selected_") else super()._repr_html_inner()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted selector shows its result in place of scikit-learn's diagram."""
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}


def _full_ranking(selected: np.ndarray, ranking: np.ndarray, codebook: Codebook) -> np.ndarray:
    """The kept columns, then the rest of the method's ranking, then any other usable columns."""
    ranked = ranking[codebook.usable[ranking]]
    return np.asarray(
        pd.unique(np.concatenate([selected, ranked, np.flatnonzero(codebook.usable)]))
    )
