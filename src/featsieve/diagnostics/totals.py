"""Notice a table of counts whose row totals differ by class, as sequencing depth may."""

import numpy as np

from featsieve.diagnostics import series
from featsieve.diagnostics.rows import Excerpt
from featsieve.errors import Message, Option
from featsieve.table.codebook import Codebook

FEWEST_COLUMNS = 20
MOST_COLUMNS = 256
MOST_ROWS = 512
COUNT_SHARE = 0.9  # of the columns; the rest may be notes on the samples
# Estimated counts, as from RSEM or salmon, have fractions where reads are shared between genes.
FEWEST_GENES = 200  # a narrower table with fractions is rather of counts and measurements
NEARLY_WHOLE = 0.05  # a tenth of measurements are so near to a whole number, by chance
WHOLE_SHARE = 0.4  # of the counts above 0, which must be nearly whole
CAPPED_SHARE = 0.1  # if more columns reach the same maximum, they are pixels or grades
FEWEST_CLASS_ROWS = 3
LEAST_RATIO = 1.15  # of two classes' totals, by their geometric means
FOLLOWING_SHARE = 0.75  # of the columns; a half would by chance
SAME_AS_TOTAL = 0.9  # the rank correlation with the totals of a column that stands for them


def totals_warnings(codebook: Codebook, excerpt: Excerpt, numbers: np.ndarray) -> list[Message]:
    """A warning if one class has larger totals than another, and most columns follow suit.

    `numbers` are the numeric columns of the excerpt, those with most distinct values first.
    """
    columns = numbers[:MOST_COLUMNS]
    if (
        codebook.target.ordered
        or len(columns) < FEWEST_COLUMNS
        or 2 * len(numbers) < codebook.usable.sum()
    ):
        return []
    may_be_estimates = len(columns) >= FEWEST_GENES
    first_rows = excerpt.raw.floats(columns[:FEWEST_COLUMNS], excerpt.rows[:4])
    if _are_counts(first_rows, may_be_estimates).mean() < 0.5:  # a quick way out for most tables
        return []
    excerpt = excerpt.take(slice(None, None, len(excerpt) // MOST_ROWS + 1))
    values = excerpt.values(columns)
    are_counts = _are_counts(values, may_be_estimates)
    if are_counts.mean() < COUNT_SHARE:
        return []
    counts = np.nan_to_num(values[:, are_counts])
    is_whole = (counts > 0.5) & (np.abs(counts - counts.round()) < NEARLY_WHOLE)
    if is_whole.sum() < WHOLE_SHARE * np.count_nonzero(counts):
        return []
    largest = counts.max(axis=0)
    if np.mean(largest == largest.max()) > CAPPED_SHARE:
        return []

    # A few large columns can move a row's total, but not the share of its columns that are high.
    high_shares = np.mean(counts > counts.mean(axis=0), axis=1)
    extremes = _extreme_classes(high_shares, excerpt.classes)
    if extremes is None:
        return []
    in_low, in_high = extremes
    log_totals = np.log1p(counts.sum(axis=1))
    ratio = np.exp(log_totals[in_high].mean() - log_totals[in_low].mean())
    differences = counts[in_high].mean(axis=0) - counts[in_low].mean(axis=0)
    following = np.sum(differences > 0) / max(np.sum(differences != 0), 1)
    if ratio < LEAST_RATIO or following < FOLLOWING_SHARE:
        return []
    if codebook.adjusted:  # the user may have allowed for the totals already
        adjusted = series.ranks(excerpt.values(codebook.adjusted))
        correlations = adjusted.T @ series.ranks(log_totals[:, None]) / len(excerpt)
        if np.abs(correlations).max() >= SAME_AS_TOTAL:
            return []
    message = Message(
        f"The columns look like counts, and the rows' totals are about {ratio:.1f} times as large "
        f"in one class as in another. {following:.0%} of the columns tried differ "
        "in the same direction. If the totals are an artefact, such as sequencing depth, "
        "normalise the rows first, or add the total as a column and name it in ",
        Option("adjust"),
        ".",
    )
    return [message]


def _are_counts(values: np.ndarray, may_be_estimates: bool) -> np.ndarray:
    """(n_columns,) Does a column hold only gaps and numbers from 0, whole unless estimates?"""
    is_no_count = (values < 0) | (values > 2**53)
    if not may_be_estimates:
        is_no_count |= values > np.floor(values)
    return np.asarray(~is_no_count.any(axis=0))


def _extreme_classes(
    values: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Masks of the rows of the classes with the lowest and the highest mean of (n,) `values`.

    None unless their difference is beyond chance, allowing for the pairs of classes to choose from.
    """
    sizes = np.bincount(classes)
    compared = np.flatnonzero(sizes >= FEWEST_CLASS_ROWS)
    if len(compared) < 2:
        return None
    means = np.bincount(classes, values) / np.maximum(sizes, 1)
    low = compared[means[compared].argmin()]
    high = compared[means[compared].argmax()]
    variance = np.sum((values - means[classes]) ** 2) / (len(values) - np.count_nonzero(sizes))
    error = np.sqrt(variance * (1 / sizes[low] + 1 / sizes[high]))
    n_pairs = len(compared) * (len(compared) - 1) / 2
    # Adding 2 log(m) to z^2 divides a normal tail by about m, as Bonferroni's correction would.
    if means[high] - means[low] <= error * np.sqrt(series.SIGNIFICANT**2 + 2 * np.log(n_pairs)):
        return None
    return classes == low, classes == high
