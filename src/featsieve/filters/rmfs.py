"""RMFS: pick columns by relevance and by a correlation matrix cleared of random noise."""

from dataclasses import dataclass, replace

import numpy as np

from featsieve import threads
from featsieve.filters import correlation
from featsieve.filters.features import LookupFeatures
from featsieve.information.levels import LevelTables
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, best, top

JITTER = 1e-6  # lets the correlations of exact copies be inverted


@dataclass
class Spectrum:
    columns: np.ndarray
    eigenvalues: np.ndarray
    noise_edge: float  # the largest eigenvalue of unrelated columns
    cutoff: float  # the eigenvalues above it are used
    factors: np.ndarray  # columns x eigenvalues; the correlations are `factors @ factors.T`

    def above(self, level: float) -> int:
        return int(np.count_nonzero(self.eigenvalues > level + TOLERANCE))

    @property
    def used(self) -> int:
        return self.above(self.cutoff)

    @property
    def denoised(self) -> np.ndarray:
        """The factors of the correlations without their noise."""
        return np.ascontiguousarray(self.factors[:, : self.used])


def _informative(stats: Statistics) -> np.ndarray:
    return np.flatnonzero(stats.relevance > TOLERANCE)


NO_SPECTRUM = Spectrum(np.zeros(0, int), np.zeros(0), 0.0, 0.0, np.zeros((0, 0)))


def spectrum_of_copies(stats: Statistics) -> Spectrum:
    """As published. Whole copies of M's columns change the edge, but not the correlations."""
    if not len(columns := _informative(stats)):
        return NO_SPECTRUM
    tables = LevelTables(stats, columns)
    by_class = tables.by_column(tables.counts * tables.pointwise()) / stats.scheme.total
    centred = by_class - (by_class.max(axis=1) + by_class.min(axis=1))[:, None] / 2
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > TOLERANCE)
    vectors, singular, _ = np.linalg.svd(unit, full_matrices=False)
    t, k = stats.scheme.usable.sum(), stats.n_classes
    width = k * np.ceil(t**2 / stats.evidence.rows / k)
    edge = float(1 + np.sqrt(t / width)) ** 2
    return Spectrum(columns, singular**2, edge, edge, vectors * singular)


def by_importance(stats: Statistics, request: Request, spectrum: Spectrum) -> Picks:
    """As published: as many columns as there are eigenvalues above the edge."""
    rank = max(spectrum.used, 1)
    factors = spectrum.factors[:, :rank]
    loading = np.abs(factors / np.sqrt(spectrum.eigenvalues[:rank].clip(TOLERANCE))).sum(axis=1)
    overlap = np.zeros(len(factors))
    for span in threads.spans(len(factors), (1 << 18) // max(len(factors), 1)):
        overlap[span] = np.abs(factors[span] @ factors.T).sum(axis=1)
    importance = np.zeros(len(stats.relevance))
    importance[spectrum.columns] = loading / overlap.clip(TOLERANCE) * (overlap > TOLERANCE)
    size = request.size or max(rank, len(request.keep))
    picks = top(importance * stats.relevance, spectrum.columns, replace(request, size=size))
    picks.stop = f"Eigenvalues above the published edge: {spectrum.used}."
    return picks


def spectrum_of_rows(stats: Statistics) -> Spectrum:
    """Correlate the columns by the evidence that each gives for each row's own class."""
    if not len(columns := correlation.affordable(stats, _informative(stats))):
        return NO_SPECTRUM
    tables = LevelTables(stats, columns)
    features = LookupFeatures.standardised(tables, tables.fill_gaps(tables.pointwise()))
    eigenvalues, factors = correlation.spectrum(stats, features)
    spread = (1 + np.sqrt(len(columns) / stats.evidence.rows)) ** 2
    spectrum, used = (
        Spectrum(
            columns, eigenvalues, _noise_edge(stats, tables, features), float(spread), factors
        ),
        0,
    )
    while used < spectrum.used < len(columns):  # noise has only the variance that the signal leaves
        used = spectrum.used
        spectrum.cutoff = float(spread * eigenvalues[used:].sum() / (len(columns) - used))
    return spectrum


def _noise_edge(stats: Statistics, tables: LevelTables, features: LookupFeatures) -> float:
    """Marchenko and Pastur's edge, for rows whose variance depends on their class.

    The rows of a rare class carry more evidence, so they act as fewer rows. With classes of equal
    variance this is (1 + sqrt(columns / rows))².
    """
    t, n = len(features.columns), stats.evidence.rows
    shares = (tables.raw_counts * features.lookup**2).sum(axis=0) / (t * n)  # of all the variance
    crowding = t * shares / stats.scheme.class_weights
    if not crowding.any():
        return 0.0
    # The edge is the least value of the inverse of the law's Stieltjes transform.
    m = np.sin(np.linspace(0, np.pi / 2, 2_001)[1:-1]) ** 2 / crowding.max()
    return float((1 / m + (shares / (1 - np.outer(m, crowding))).sum(axis=1)).min())


def by_pivoting(stats: Statistics, request: Request, spectrum: Spectrum, min_gain: float) -> Picks:
    """Pick by SU times the cubed share of a column that earlier picks leave open."""
    columns, denoised = spectrum.columns, spectrum.denoised
    relevance, unexplained = stats.su[columns], np.ones(len(columns))
    share = min_gain / np.sqrt(stats.class_entropy)  # more classes need more columns
    cholesky = np.zeros((0, len(columns)))
    picks = Picks(stop="No other column with signal is left.")
    while len(picks) != request.size:
        gains = relevance * unexplained**3
        if len(picks) < len(request.keep):
            column = request.keep[len(picks)]
            if column not in columns:
                picks.add(column, 0.0)
                continue
            pivot = int(np.searchsorted(columns, column))
        elif gains.max(initial=0) <= TOLERANCE:
            break
        else:
            pivot = best(gains)
            if request.size is None and gains[pivot] < share * sum(picks.scores):
                picks.stop = f"The next column would add under {share:.1%} to the total gain."
                break
        picks.add(columns[pivot], gains[pivot])
        if unexplained[pivot] > TOLERANCE:
            shared = denoised @ denoised[pivot] - cholesky[:, pivot] @ cholesky
            shared /= np.sqrt(unexplained[pivot])
            cholesky = np.vstack([cholesky, shared])
            unexplained = np.maximum(unexplained - shared**2, 0)
        unexplained[pivot] = 0
    return picks


def refined(
    stats: Statistics, request: Request, spectrum: Spectrum, larger: Picks, min_gain: float
) -> Picks:
    """RMFS-O: drop from a larger selection the columns that its spectrum would miss least.

    Weigh the picks' correlations by the cube root of SU. A random variable has no weight, so
    putting one in a column's place takes a factor from the product of the singular values. Its
    cube is the column's SU times the cubed share that all the other picks leave unexplained.
    """
    picks = [pick for pick in larger.columns if pick in spectrum.columns]
    factors = spectrum.factors[np.searchsorted(spectrum.columns, picks)]
    correlations = factors @ factors.T
    np.fill_diagonal(correlations, 1 + JITTER)
    inverse, dropped = np.linalg.inv(correlations), set[int]()
    bar = min_gain / np.sqrt(stats.class_entropy) * sum(larger.scores)
    free = np.flatnonzero(~np.isin(picks, request.keep))[::-1]  # of equals, the later pick goes
    while len(free) and len(larger) - len(dropped) > (request.size or 1):
        moves = stats.su[picks][free] / np.diag(inverse)[free] ** 3
        least = best(-moves)
        if request.size is None and moves[least] >= bar:
            break
        place, free = free[least], np.delete(free, least)
        inverse = inverse - np.outer(inverse[place], inverse[place]) / inverse[place, place]
        dropped.add(picks[place])
    left = Picks(stop=f"Of {len(larger)} picks, {len(dropped)} barely moved the spectrum and went.")
    for column, score in zip(larger.columns, larger.scores, strict=True):
        if column not in dropped:
            left.add(column, score)
    return left
