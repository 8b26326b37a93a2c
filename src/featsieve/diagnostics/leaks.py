"""Find probable leaks: columns that were written down after the outcome, or computed from it.

The checks read the counts of each column's levels (its bins or labels) by the target's classes (its
labels, or its bins if it is "ordered"). A column's relevance is its mutual information with those
classes, in bits. Each check maps the positions of its suspects to what it measured, in words.
"""

from copy import copy

import numpy as np

from featsieve.diagnostics.lags import without_lags
from featsieve.diagnostics.rows import random_rows
from featsieve.errors import Message
from featsieve.information.local import LocalSource
from featsieve.information.statistics import Statistics
from featsieve.picks import ranking
from featsieve.table import Dataset
from featsieve.table.codebook import Codebook, Coding
from featsieve.table.columns import column_names

# A column that all but gives the target.
NEAR_COPY = 0.85  # of the target's entropy: what a copy with one label in 50 wrong removes
NEAR_CUT = 0.95  # the same for a measurement, since honest ones can part classes well
NEAR_RANKS = 0.95  # of the variance of an ordered target's bins, whose edges blur a near copy
ROWS_A_LEVEL = 3  # with fewer, any column's levels would all but name the class
MANY_ROWS = 200  # in fewer, a strong column leaves its outer bins pure by luck

# A column that is filled, empty or varied in some classes only.
RARELY = 0.02  # a class lacks such rows if it has them at under this share of the highest rate
OFTEN = 0.25  # the share of the other classes' rows that must be such rows
SURPRISE = 25.0  # nats: chance would not keep so many rows out of those classes
TRACE = 0.05  # of the target's entropy: a column that tells less is harmless
MANY_AMOUNTS = 20  # distinct values; with fewer a column is a code, and one class may well own some
FEW_CLASSES = 4  # among more, it is ordinary for a measurement to be flat in some
SPARSE_SHARE = 0.8  # of the columns are mostly 0 in a table of words

MOST_SUSPECTS = 50  # columns that are held against each outcome of a compound target
SAMPLED_ROWS = 2_000
MOST_WARNINGS = 3
MOST_NAMES = 10


def find_leaks(stats: Statistics) -> dict[int, str]:
    """Each probable leak, and what was measured of it. The most telling column comes first."""
    study = stats.codebook.summary.context
    plain = _without_design(stats)
    found = _leaks_of_target(plain)
    if found and study.has_groups and not (study.has_order or study.adjusted):
        # A column that is constant in each of a few groups can match the target by luck.
        found = {column: measured for column, measured in found.items() if stats.has_signal[column]}
    if study.target.is_compound:
        found = _leaks_of_one_outcome(plain) | found
    order = sorted(found, key=lambda column: (-plain.relevance[column].round(9), column))
    return {column: found[column] for column in order}


def leak_warnings(leaks: dict[int, str], codebook: Codebook) -> list[Message]:
    """One warning for each of the first leaks. The last also names the others."""
    if not leaks:
        return []
    names = column_names(codebook.header, len(codebook))
    texts = [
        f"Column {names[column]!r} is a probable leak: {measured}. Leave it out unless it is "
        "known before the target is."
        for column, measured in list(leaks.items())[:MOST_WARNINGS]
    ]
    others = [repr(names[column]) for column in leaks][MOST_WARNINGS:]
    if others:
        listed = ", ".join(others[:MOST_NAMES])
        if len(others) > MOST_NAMES:
            listed += f" and {len(others) - MOST_NAMES:,} more"
        texts[-1] += f" Other probable leaks are {listed}."
    return [Message(text) for text in texts]


def _without_design(stats: Statistics) -> Statistics:
    """The plain counts of all usable columns. Allowing for the study's design could hide a leak.

    Under `adjust`, `groups` or `order`, a column that fails its test may be dismissed, and score 0.
    """
    if not (stats.codebook.adjusted or len(stats.codebook.dismissed)):
        return stats
    codebook = copy(stats.codebook)
    codebook.scorable = codebook.usable & (codebook.levels > 1)
    return Statistics(codebook, stats.provider, "category")


def _leaks_of_target(stats: Statistics) -> dict[int, str]:
    shares = stats.relevance / stats.class_entropy
    by_gaps = _telling_gaps(stats)
    by_values = _one_sided_amounts(stats, shares) | _near_copies(stats, shares)
    return without_lags(stats, by_gaps, of_gaps=True) | without_lags(stats, by_values)


def _near_copies(stats: Statistics, shares: np.ndarray) -> dict[int, str]:
    """Columns that alone all but give the target.

    `shares` is the share of the target's entropy that each column of the table removes.
    """
    codebook = stats.codebook
    columns = np.flatnonzero(shares >= 0.5)
    n_independent_rows = codebook.evidence.n_units
    columns = columns[codebook.levels[columns] * ROWS_A_LEVEL <= n_independent_rows]
    # The information of all rows, in nats, must exceed what the best of all columns and cuts
    # would have by chance, in one table of 20.
    effective_rows = codebook.evidence.effective_rows
    information = stats.relevance[columns] * np.log(2) * effective_rows
    freedom = (codebook.levels[columns] - 1) * (codebook.target.n_classes - 1)
    columns = columns[information > freedom + np.log(20 * len(codebook) * effective_rows)]
    found: dict[int, str] = {}
    for column in columns.tolist():
        table = codebook.table(column)  # (levels, classes)
        is_measurement = not codebook.nominal[column] and codebook.distinct[column] > len(table)
        ranks_share = _explained_variance(table, codebook.target.heights)
        if shares[column] >= (NEAR_CUT if is_measurement else NEAR_COPY):
            found[column] = f"alone it removes {shares[column]:.0%} of the target's entropy"
        elif ranks_share >= NEAR_RANKS:
            found[column] = (
                f"alone it explains {ranks_share:.0%} of the variance of the target's ranks"
            )
        elif _is_cut_inside_a_bin(codebook, column):
            found[column] = "the two classes overlap in at most one of its bins"
    return found


def _explained_variance(table: np.ndarray, heights: np.ndarray | None) -> float:
    """The share of the variance of the classes' ranks that lies between a column's levels.

    `table` is (levels, classes). `heights` (classes,) are those ranks, or None if the classes have
    no order. The share is then 0, as it is for two classes.
    """
    if heights is None or len(heights) < 3:
        return 0.0
    class_weights = table.sum(axis=0)
    centred = heights - np.average(heights, weights=class_weights)
    between = (table @ centred) ** 2 / table.sum(axis=1).clip(1e-12)
    return float(between.sum() / (class_weights @ centred**2))


def _is_cut_inside_a_bin(codebook: Codebook, column: int) -> bool:
    """Does at most one of a column's several bins hold both of two classes?

    Quantile bins ignore the target, so they leave a perfect cut inside one of them.
    """
    table = codebook.table(column)
    if (
        table.shape[1] > 2
        or codebook.n_cuts[column] < 3
        or codebook.evidence.effective_rows < MANY_ROWS
    ):
        return False
    return bool(table.all(axis=1).sum() <= 1)


def _telling_gaps(stats: Statistics) -> dict[int, str]:
    """Columns that are filled in, or wiped, only once the outcome is known."""
    codebook = stats.codebook
    if not codebook.has_gaps.any():
        return {}
    columns = np.flatnonzero(codebook.scorable & codebook.has_gaps)
    gaps = _gap_counts(codebook, columns)
    empty = _confined_to_some_classes(stats, columns, gaps, "is empty")
    filled = _confined_to_some_classes(stats, columns, codebook.class_weights - gaps, "is filled")
    return empty | filled


def _one_sided_amounts(stats: Statistics, shares: np.ndarray) -> dict[int, str]:
    """Columns of amounts that keep one usual value, such as 0, throughout some classes.

    That value stands in for a gap, and is sought in the first and in the last bin. `shares` is the
    share of the target's entropy that each column of the table removes.
    """
    codebook = stats.codebook
    if codebook.target.n_classes > FEW_CLASSES and not codebook.target.ordered:
        return {}
    columns = np.flatnonzero(shares >= TRACE)
    distinct = codebook.distinct[columns]
    has_amounts = (distinct >= MANY_AMOUNTS) & (distinct < codebook.n_rows)
    columns = columns[has_amounts & (codebook.n_cuts[columns] > 0)]
    if not len(columns):
        return {}
    distinct = codebook.distinct[columns]
    filled = codebook.class_weights - _gap_counts(codebook, columns)
    first_bins = codebook.starts[columns]
    found: dict[int, str] = {}
    for end_bins in (first_bins, first_bins + codebook.n_cuts[columns]):
        amounts = filled - codebook.margins[end_bins]  # (columns, classes) the weight outside it
        # The end bin holds one value if the rows outside it account for all distinct values.
        n_amounts = amounts.sum(axis=1) * codebook.n_rows / codebook.total
        fits = (distinct <= n_amounts + 1) & (n_amounts <= 2 * distinct)
        state = "differs from its usual value"
        found |= _confined_to_some_classes(stats, columns[fits], amounts[fits], state)
    return {} if found and _is_table_of_words(stats) else found


def _is_table_of_words(stats: Statistics) -> bool:
    """Are nearly all columns mostly 0? Then it is ordinary that some classes never use one."""
    usable = np.flatnonzero(stats.codebook.usable)
    if len(usable) < 10:
        return False
    columns = usable[:: len(usable) // 200 + 1]
    values = random_rows(stats, columns, 200).values(columns)
    return bool(np.mean((values == 0).mean(axis=0) > 0.5) >= SPARSE_SHARE)


def _gap_counts(codebook: Codebook, columns: np.ndarray) -> np.ndarray:
    """(len(columns), classes) The weight of the gaps, which are a column's last level."""
    return np.asarray(
        codebook.margins[codebook.starts[columns + 1] - 1] * codebook.has_gaps[columns, None]
    )


def _confined_to_some_classes(
    stats: Statistics, columns: np.ndarray, counts: np.ndarray, state: str
) -> dict[int, str]:
    """The columns whose rows in some `state` are common in some classes, and rare in the rest.

    `counts` (len(columns), classes) is the weight of those rows. `state` is for the message.
    """
    codebook = stats.codebook
    rates = counts / codebook.class_weights
    has_them = rates > RARELY * rates.max(axis=1, keepdims=True)
    their_weight = (has_them @ codebook.class_weights).clip(1e-12)  # of the classes that have them
    count = counts.sum(axis=1)
    # Minus the log of the chance that so many rows all fall in those classes.
    surprise = count * np.log(codebook.total / their_weight)
    is_common = count >= OFTEN * their_weight
    is_certain = surprise * codebook.evidence.effective_rows / codebook.total >= SURPRISE
    is_telling = surprise >= TRACE * np.log(2) * stats.class_entropy * codebook.total

    found: dict[int, str] = {}
    for j in np.flatnonzero(is_common & is_certain & is_telling):
        inside = counts[j] @ has_them[j] / their_weight[j]
        outside = counts[j] @ ~has_them[j] / (codebook.total - their_weight[j])
        found[int(columns[j])] = (
            f"it {state} in {inside:.0%} of the rows with some values of the target, and in "
            f"{abs(outside):.0%} of the other rows"
        )
    return found


def _leaks_of_one_outcome(stats: Statistics) -> dict[int, str]:
    """The same check against each of several targets, or against the time and the event.

    The table's bins were cut for the target as a whole, so a sample is binned again for each.
    """
    codebook = stats.codebook
    columns = ranking(stats.relevance, np.flatnonzero(codebook.scorable), MOST_SUSPECTS)
    if not len(columns):
        return {}
    excerpt = random_rows(stats, columns, SAMPLED_ROWS)
    assert excerpt.outcomes is not None
    values = excerpt.values(columns)
    weights = excerpt.weights if np.ptp(excerpt.weights) else None
    coding = Coding(np.flatnonzero(codebook.nominal[columns]).tolist())
    found: dict[int, str] = {}
    for outcome in excerpt.outcomes.T[np.ptp(excerpt.outcomes, axis=0) > 0]:
        source = LocalSource(Dataset(values, outcome, weights, order=excerpt.times), coding)
        leaks = _leaks_of_target(Statistics(*source.code(source.context, 0), "category"))
        found |= {int(columns[j]): measured for j, measured in leaks.items()}
    return found
