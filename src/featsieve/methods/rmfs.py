"""Random-matrix feature selection."""

from dataclasses import dataclass

from featsieve.algorithms import rmfs
from featsieve.algorithms.picks import Picks, Request
from featsieve.methods.base import Method
from featsieve.methods.options import check_choice, check_flag, check_number
from featsieve.statistics.information import Statistics


@dataclass(eq=False, repr=False, kw_only=True)
class RMFS(Method):
    """Random-matrix feature selection (Wang, Yang, Sun, Li and Song).

    Clears the columns' correlations of what random data would also show, then picks columns that
    are relevant and unlike each other. The spectrum is `eigenvalues_`, of which `rank_` are above
    `noise_edge_`. Gaps follow the entropy rule by default.

    Parameters
    ----------
    augment : {"rows", "copies"}
        Widen the information matrix with a column for each row, or with copies as published.
        Copies keep no more columns than there are classes.
    refine : bool
        RMFS-O: pick more columns, then drop those that the spectrum can best spare.
    min_gain : float
        With "rows", stop when a pick adds less than this share of the gain so far, divided by
        the square root of the target's entropy.
    """

    missing: str = "entropy"
    augment: str = "rows"
    refine: bool = False
    min_gain: float = 0.021

    criterion = "unexplained relevance"

    def _check(self) -> None:
        check_choice("augment", self.augment, ("rows", "copies"))
        check_flag("refine", self.refine)
        check_number("min_gain", self.min_gain, 0, 1)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        copies = self.augment == "copies"
        spectrum = rmfs.spectrum_of_copies(stats) if copies else rmfs.spectrum_of_rows(stats)

        def pick(request: Request, min_gain: float) -> Picks:
            if copies:
                return rmfs.by_importance(stats, request, spectrum)
            return rmfs.by_pivoting(stats, request, spectrum, min_gain)

        if self.refine:
            size = request.size or (max(spectrum.rank, len(request.keep), 1) if copies else None)
            larger = pick(Request(size and 2 * size, request.keep), self.min_gain / 3)
            wanted = Request(size, request.keep)
            picks = rmfs.refined(stats, wanted, spectrum, larger, self.min_gain / 6)
        else:
            picks = pick(request, self.min_gain)
        self.eigenvalues_, self.noise_edge_ = spectrum.eigenvalues, spectrum.noise_edge
        self.rank_ = spectrum.rank
        return picks
