"""Random-matrix feature selection."""

from dataclasses import replace
from typing import Literal

from featsieve.errors import Message, Option
from featsieve.filters import rmfs
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request
from featsieve.selectors.base import Selector
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    TargetKind,
    check_choice,
    check_flag,
    check_number,
)

Augment = Literal["rows", "copies"]


class RMFS(Selector):
    """Pick relevant columns that are unlike each other, by correlations cleared of noise.

    The default is a changed form of random-matrix feature selection. `augment="copies"` is the
    published one.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default until a pick adds little to the total.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    augment : {"rows", "copies"}, default="rows"
        Widen the information matrix with a column for each row, or with copies as published. Copies
        keep no more columns than there are classes.
    refine : bool, default=False
        RMFS-O: pick more columns, then drop those that the spectrum can best spare.
    min_gain : float, default=0.021
        With "rows", stop when a pick adds less than this share of the gain so far, divided by the
        square root of the target's entropy.
    categorical : "auto", "all" or list of columns, default="auto"
        Which columns are nominal, besides text, categories and booleans.
    binning : {"mdl", "quantile"}, default="mdl"
        Cut numbers by Fayyad and Irani's rule, or into bins of equal frequency.
    n_bins : int, default=5
        How many quantile bins.
    missing : {"category", "ignore", "fill", "entropy"}, default="entropy"
        How gaps are counted. No row is dropped, and `transform` fills nothing.
    target : {"auto", "classes", "numeric", "survival"}, default="auto"
        How to read `y`.
    keep : list of columns, optional
        Columns that are always kept, and count as already chosen. An integer is a position.
    adjust : list of columns, optional
        Columns to adjust for, such as age or batch. They are never returned.
    together : list of lists of columns, optional
        Sets of columns that are kept or dropped as one, such as dummies.
    n_jobs : int, optional
        Threads. By default all cores, but one inside a joblib or Dask worker.
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    selected_ : ndarray of int
        Positions of the kept columns, in the order picked.
    scores_ : ndarray of float
        Each column's information about the target, in bits.
    path_ : ndarray of float
        The relevance of each pick that earlier picks left unexplained.
    eigenvalues_ : ndarray of float
        The spectrum of the columns' correlations, falling.
    noise_edge_ : float
        The largest eigenvalue that unrelated columns would give. With "copies", the published edge.
    rank_ : int
        How many eigenvalues are above the edge.
    n_components_ : int
        How many were used. With "rows" that may be more: a strong signal leaves noise less room.
    stop_ : str
        Why this many columns were kept.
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
    .. [1] Wang, Yang, Sun, Li and Song, Journal of Computer Applications 37(12), 2017,
       doi:10.11772/j.issn.1001-9081.2017.12.3467.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import RMFS
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = RMFS().fit(X, y)
    >>> X.columns[selector.selected_[:3]].tolist()
    ['flavanoids', 'proline', 'color_intensity']
    >>> selector.eigenvalues_[:3].round(1).tolist()
    [2.4, 1.5, 1.3]
    """

    criterion = "unexplained relevance"

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        augment: Augment = "rows",
        refine: bool = False,
        min_gain: float = 0.021,
        categorical: Categorical = "auto",
        binning: Binning = "mdl",
        n_bins: int = 5,
        missing: Missing = "entropy",
        target: TargetKind = "auto",
        keep: ColumnList | None = None,
        adjust: ColumnList | None = None,
        together: ColumnSets | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_features,
            categorical=categorical,
            binning=binning,
            n_bins=n_bins,
            missing=missing,
            target=target,
            keep=keep,
            adjust=adjust,
            together=together,
            n_jobs=n_jobs,
            verbose=verbose,
            max_features=max_features,
        )
        self.augment = augment
        self.refine = refine
        self.min_gain = min_gain

    @property
    def nested(self) -> bool:  # type: ignore[override]
        return not self.refine

    def _check(self) -> None:
        check_choice("augment", self.augment, Augment)
        check_flag("refine", self.refine)
        check_number("min_gain", self.min_gain, 0, 1)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        if self.augment == "copies":
            spectrum = rmfs.spectrum_of_copies(stats)
        else:
            spectrum = rmfs.spectrum_of_rows(stats)
        self.eigenvalues_ = spectrum.eigenvalues
        self.noise_edge_ = spectrum.noise_edge
        self.rank_ = spectrum.rank
        self.n_components_ = spectrum.n_components
        if not self.refine:
            return self._pick_from(spectrum, stats, request, self.min_gain)

        # RMFS-O starts from twice as many columns or, with no size, from a laxer stopping rule.
        # That asks a third of `min_gain` of a pick, and pruning then asks a sixth.
        if self.augment == "copies" and not request.size:
            published_size = max(spectrum.n_components, len(request.keep), 1)
            request = replace(request, size=published_size)
        doubled = replace(request, size=2 * request.size if request.size else None)
        larger = self._pick_from(spectrum, stats, doubled, self.min_gain / 3)
        return rmfs.refine(stats, request, spectrum, larger, self.min_gain / 6)

    def _pick_from(
        self, spectrum: rmfs.Spectrum, stats: Statistics, request: Request, min_gain: float
    ) -> Picks:
        if self.augment == "copies":
            return rmfs.select_by_importance(stats, request, spectrum)
        return rmfs.select_by_pivoting(stats, request, spectrum, min_gain)

    def _fit(self, stats: Statistics) -> None:
        super()._fit(stats)
        if self.augment != "copies":
            note = " This is a changed form of RMFS; the published method is "
            self.stop_ = Message(self.stop_, note, Option("augment", "copies"), ".")
