"""Random-matrix feature selection (RMFS).

Each column gets a vector of its information about the classes, and the vectors are correlated.
Eigenvalues up to the Marchenko-Pastur edge are what unrelated columns would give, so they are
removed as noise. Columns are then picked by relevance and by the denoised correlations.

There are two forms, which docs/rmfs.md compares. The published one is `spectrum_of_copies` with
`select_by_importance`. The default is `spectrum_of_rows` with `select_by_pivoting`.

Below, x is a level (a bin or a label) of a column, c or y a class, and SU a column's symmetric
uncertainty with the target. `n_rows` is the effective sample size, which discounts copies of rows
and uneven weights.
"""

from dataclasses import dataclass, replace

import numpy as np

from featsieve import threads
from featsieve.filters import correlation
from featsieve.filters.standardised import StandardisedCodes
from featsieve.information.levels import LevelTables
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, best, top

JITTER = 1e-6  # lets the correlations of exact copies be inverted


@dataclass
class Spectrum:
    """The eigendecomposition of the correlations of `columns`, which are sorted."""

    columns: np.ndarray
    eigenvalues: np.ndarray  # falling
    loadings: np.ndarray  # (n_columns, n_eigenvalues); the correlations are `loadings @ loadings.T`
    noise_edge: float  # the largest eigenvalue that unrelated columns would have
    n_components: int  # how many eigenvalues the denoised correlations keep

    @property
    def rank(self) -> int:
        """How many eigenvalues are above the noise edge."""
        return _count_above(self.eigenvalues, self.noise_edge)


NO_SPECTRUM = Spectrum(np.zeros(0, int), np.zeros(0), np.zeros((0, 0)), 0.0, 0)


def _count_above(eigenvalues: np.ndarray, edge: float) -> int:
    return int(np.count_nonzero(eigenvalues > edge + TOLERANCE))


def _informative_columns(stats: Statistics) -> np.ndarray:
    return np.flatnonzero(stats.relevance > TOLERANCE)


def spectrum_of_copies(stats: Statistics) -> Spectrum:
    """The published spectrum, from M[i, c] = sum over x of p(x, c) log p(x, c) / (p(x) p(c)).

    M is (n_columns, n_classes), and is widened with copies of itself to about n_columns² / n_rows.
    Copies change the edge but not the correlations, so they are never built. Each row of M is
    centred on its midrange and scaled to unit length. The edge is (1 + sqrt(n_columns / width))².
    """
    columns = _informative_columns(stats)
    if not len(columns):
        return NO_SPECTRUM
    tables = LevelTables(stats, columns)
    by_class = tables.by_column(tables.counts * tables.pointwise()) / stats.codebook.total  # M
    midrange = (by_class.max(axis=1) + by_class.min(axis=1)) / 2
    centred = by_class - midrange[:, None]
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit_rows = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > TOLERANCE)
    vectors, singular_values, _ = np.linalg.svd(unit_rows, full_matrices=False)
    eigenvalues = singular_values**2

    n_usable = stats.codebook.usable.sum()
    n_copies = np.ceil(n_usable**2 / stats.evidence.effective_rows / stats.n_classes)
    width = n_copies * stats.n_classes
    edge = float(1 + np.sqrt(n_usable / width)) ** 2
    loadings = vectors * singular_values
    return Spectrum(columns, eigenvalues, loadings, edge, _count_above(eigenvalues, edge))


def select_by_importance(stats: Statistics, request: Request, spectrum: Spectrum) -> Picks:
    """As published: by default, as many columns as there are eigenvalues above the edge.

    Column i has the importance I(i; y) * sum_j |V[i, j]| / sum_j |C[i, j]|, where V holds the
    eigenvectors above the edge and C is the denoised correlation matrix.
    """
    rank = max(spectrum.n_components, 1)
    loadings = spectrum.loadings[:, :rank]
    eigenvectors = loadings / np.sqrt(spectrum.eigenvalues[:rank].clip(TOLERANCE))
    correlation_sums = np.zeros(len(loadings))
    rows_at_a_time = (1 << 18) // max(len(loadings), 1)  # C is never held whole
    for span in threads.spans(len(loadings), rows_at_a_time):
        correlation_sums[span] = np.abs(loadings[span] @ loadings.T).sum(axis=1)
    ratios = np.abs(eigenvectors).sum(axis=1) / correlation_sums.clip(TOLERANCE)

    importance = np.zeros(len(stats.relevance))
    importance[spectrum.columns] = np.where(correlation_sums > TOLERANCE, ratios, 0)
    importance *= stats.relevance
    size = request.size or max(rank, len(request.keep))
    picks = top(importance, spectrum.columns, replace(request, size=size))
    picks.stop = f"Eigenvalues above the published edge: {spectrum.n_components}."
    return picks


def spectrum_of_rows(stats: Statistics) -> Spectrum:
    """The default spectrum, from each row's pointwise information log p(x, y) / (p(x) p(y))."""
    columns = correlation.cap_columns(stats, _informative_columns(stats))
    if not len(columns):
        return NO_SPECTRUM
    tables = LevelTables(stats, columns)
    # (levels, classes). If the policy shares gaps out among levels, a gap gets their weighted mean.
    pointwise = tables.fill_gaps(tables.pointwise())
    values = StandardisedCodes.from_values(tables, pointwise)
    eigenvalues, loadings = correlation.eigendecomposition(stats, values)
    n_components = _count_components(eigenvalues, len(columns), stats.evidence.effective_rows)
    edge = _noise_edge(stats, tables, values)
    return Spectrum(columns, eigenvalues, loadings, edge, n_components)


def _count_components(eigenvalues: np.ndarray, n_columns: int, n_rows: float) -> int:
    """How many eigenvalues exceed s² (1 + sqrt(n_columns / n_rows))².

    The variance s² of the noise is what those components leave. It starts at 1, and is estimated
    again until their number stops rising.
    """
    unit_edge = (1 + np.sqrt(n_columns / n_rows)) ** 2
    previous = 0
    count = _count_above(eigenvalues, unit_edge)
    while previous < count < n_columns:
        previous = count
        noise_variance = eigenvalues[count:].sum() / (n_columns - count)
        count = _count_above(eigenvalues, unit_edge * noise_variance)
    return count


def _noise_edge(stats: Statistics, tables: LevelTables, values: StandardisedCodes) -> float:
    """The Marchenko-Pastur edge, for rows whose variance depends on their class.

    The rows of a rare class carry more information each, so they act as fewer rows. With classes
    of equal variance the edge is (1 + sqrt(n_columns / n_rows))². In general it is the minimum of
    the inverse Stieltjes transform, 1 / m + sum over classes of share / (1 - m * ratio).

    A class's share is its part of the variance of all columns, and its ratio is n_columns times
    that share, over its number of rows.
    """
    n_columns = len(values.columns)
    class_squares = (tables.raw_counts * values.lookup**2).sum(axis=0)  # (classes,)
    # The shares sum to more than 1 where the effective sample size is below the total weight.
    shares = class_squares / (n_columns * stats.evidence.effective_rows)
    ratios = n_columns * shares / stats.codebook.class_weights
    if not ratios.any():
        return 0.0
    # A grid over 0 < m < 1 / max(ratios), finer towards both ends.
    m = np.sin(np.linspace(0, np.pi / 2, 2_001)[1:-1]) ** 2 / ratios.max()
    inverse_transform = 1 / m + (shares / (1 - np.outer(m, ratios))).sum(axis=1)
    return float(inverse_transform.min())


def _min_gain_share(stats: Statistics, min_gain: float) -> float:
    """The share of the total gain that a column must add. More classes need more columns."""
    return float(min_gain / np.sqrt(stats.class_entropy))


def select_by_pivoting(
    stats: Statistics, request: Request, spectrum: Spectrum, min_gain: float
) -> Picks:
    """Pick greedily by the gain SU * d³, until a gain is a small share of those so far.

    d is the share of a column's variance that the picks leave unexplained, under the denoised
    correlations with a unit diagonal. Each pick is a step of a pivoted Cholesky decomposition.
    The cube is not from theory: it was chosen by its mean accuracy on public tables.
    """
    columns = spectrum.columns
    denoised = np.ascontiguousarray(spectrum.loadings[:, : spectrum.n_components])
    su = stats.su[columns]
    min_share = _min_gain_share(stats, min_gain)
    unexplained = np.ones(len(columns))
    cholesky = np.zeros((0, len(columns)))  # gains a row at each pivot
    picks = Picks(stop="No other column with signal is left.")
    while len(picks) != request.size:
        gains = su * unexplained**3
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
            if request.size is None and gains[pivot] < min_share * sum(picks.scores):
                picks.stop = f"The next column would add under {min_share:.1%} to the total gain."
                break
        picks.add(columns[pivot], gains[pivot])

        if unexplained[pivot] > TOLERANCE:
            residual_covariances = denoised @ denoised[pivot] - cholesky[:, pivot] @ cholesky
            new_row = residual_covariances / np.sqrt(unexplained[pivot])
            cholesky = np.vstack([cholesky, new_row])
            unexplained = np.maximum(unexplained - new_row**2, 0)
        unexplained[pivot] = 0
    return picks


def refine(
    stats: Statistics, request: Request, spectrum: Spectrum, larger: Picks, min_gain: float
) -> Picks:
    """RMFS-O: drop from a larger selection the columns that its spectrum would miss least.

    A column's loss is SU * d³, the gain that it would have had as the last pick. Here d is the
    share of its variance that all the other picks leave unexplained, which is 1 / its diagonal
    entry in the inverse of their correlations. The column of least loss is dropped, until
    `request.size` remain or, with no size, until every loss reaches the share of the total gain
    that `min_gain` asks for.

    The published method replaces each column in turn by a random variable, and compares singular
    values. If the correlations are weighted by the cube root of SU, the loss is the cube of the
    factor that the column contributes to the product of those values.
    """
    columns = [column for column in larger.columns if column in spectrum.columns]
    loadings = spectrum.loadings[np.searchsorted(spectrum.columns, columns)]
    correlations = loadings @ loadings.T
    np.fill_diagonal(correlations, 1 + JITTER)
    inverse = np.linalg.inv(correlations)
    su = stats.su[columns]
    max_loss = _min_gain_share(stats, min_gain) * sum(larger.scores)

    droppable = np.flatnonzero(~np.isin(columns, request.keep))[::-1]  # of equals, the later goes
    dropped: set[int] = set()
    while len(droppable) and len(larger) - len(dropped) > (request.size or 1):
        losses = su[droppable] / np.diag(inverse)[droppable] ** 3
        least = best(-losses)
        if request.size is None and losses[least] >= max_loss:
            break
        j = droppable[least]
        droppable = np.delete(droppable, least)
        dropped.add(columns[j])
        inverse = inverse - np.outer(inverse[j], inverse[j]) / inverse[j, j]  # without column j

    stop = f"Of {len(larger)} picks, {len(dropped)} barely moved the spectrum and were dropped."
    picks = Picks(stop=stop)
    for column, score in zip(larger.columns, larger.scores, strict=True):
        if column not in dropped:
            picks.add(column, score)
    return picks
