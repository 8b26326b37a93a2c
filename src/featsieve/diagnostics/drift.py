"""Notice that columns and target both drift along the rows, where no order was given."""

import numpy as np

from featsieve.errors import Message, Option
from featsieve.information.dependence.blocks import Blocks
from featsieve.information.dependence.inflation import waves
from featsieve.information.dependence.scores import Scores
from featsieve.information.provider import Provider, total
from featsieve.information.statistics import Statistics
from featsieve.table.coded import Part
from featsieve.table.columns import column_names
from featsieve.table.scheme import Scheme

STRETCHES = 32
LEADERS = 32
BEYOND_CHANCE = 2.5  # times the degrees of freedom
STRONG_INFLATION = 4
STRONG_SHARE = 0.1  # of a column's variance
ROWS_PER_RUN = 50  # with longer runs of one class, the file may be sorted piece by piece
SMOOTH = 0.97  # of a column's variance lies between the stretches
SEVERAL = 3
DRIFTING_SHARE = 0.1  # of the leading columns


def target_drifts(scheme: Scheme, provider: Provider) -> bool:
    """Do the classes change along the rows far beyond chance, and not just by being sorted?"""
    if scheme.n_rows < STRETCHES:
        return False
    count = min(STRETCHES, scheme.n_rows // 8)
    counts, spans = total(provider, _class_counts, count, scheme.n_rows, merge=_joined)
    firsts, lasts = spans[0], -spans[1]
    if not scheme.target.ordered and (np.sort(firsts)[1:] > np.sort(lasts)[:-1]).all():
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / scheme.n_rows
    excess, freedom = counts - expected, (count - 1) * (len(counts) - 1)
    statistic = (excess**2 / expected.clip(1)).sum()
    if scheme.target.ordered:
        heights = (
            np.arange(len(counts)) - np.arange(len(counts)) @ counts.sum(axis=1) / scheme.n_rows
        )
        statistic = ((heights @ excess) ** 2 / (heights**2 @ expected).clip(1e-9)).sum()
        freedom = count - 1
    return bool(statistic > BEYOND_CHANCE * freedom)


def leaders(stats: Statistics) -> np.ndarray:
    """The columns with the clearest signal."""
    columns = np.flatnonzero(stats.has_signal)
    return np.asarray(columns[np.argsort(stats.log_p[columns], kind="stable")[:LEADERS]])


def drift_warning(scheme: Scheme, provider: Provider, columns: np.ndarray) -> list[Message]:
    """For the leading columns of a table whose target drifts."""
    # Sorting by the target makes every related column drift, but only as far as it is related.
    runs = total(provider, _runs)
    is_sorted = runs <= max(4 * scheme.target.n_classes, scheme.n_rows / ROWS_PER_RUN)

    def judge(sums: np.ndarray, masses: np.ndarray, scores: Scores) -> np.ndarray:
        """For each column, does it drift?"""
        own = sums[:, int(scheme.target.ordered)]  # the pair that scores classes by their means
        x, y = waves(own[:2], masses)
        between = (x**2).sum(axis=-1) / scheme.total
        overall = own[2].sum(axis=-1) / scheme.total
        # A relation that holds as well within the stretches does not come from the drift.
        spreads = (1 - between) * (1 - (y**2).sum(axis=-1) / scheme.total)
        within = (overall - (x * y).sum(axis=-1) / scheme.total) / np.sqrt(spreads.clip(1e-6))
        # Running totals look sorted, but no several columns follow a target so closely.
        smooth = between > SMOOTH
        x -= is_sorted * y * overall[:, None]
        inflation = ((x * y) ** 2).sum(axis=-1) * scheme.evidence.rows / scheme.total**2
        share = (x**2).sum(axis=-1) / scheme.total - len(masses) / scheme.evidence.rows
        drifts = (inflation > STRONG_INFLATION) & (share > STRONG_SHARE) & (within < overall / 2)
        drifts |= smooth & scheme.target.ordered & (smooth.sum() >= SEVERAL)
        return drifts

    count = min(STRETCHES, scheme.n_rows // 4)
    blocks = Blocks.numbered(provider, count, _stretch_numbers, count, scheme.n_rows)
    drifts = blocks.measure(scheme, columns, judge)
    sorts = total(provider, _are_sorted, columns, merge=np.logical_and) & drifts
    if drifts.sum() - sorts.any() < DRIFTING_SHARE * len(columns):  # one column may sort the file
        return []
    name = column_names(scheme.header, len(scheme))[columns[np.argmax(drifts)]]
    message = Message(
        f"The target and columns such as {name!r} drift along the rows, which makes unrelated "
        "columns look related. If the rows follow time, give it as ",
        Option("order"),
        "; if they come in batches, give those as ",
        Option("groups"),
        ".",
    )
    return [message]


def _are_sorted(part: Part, columns: np.ndarray) -> np.ndarray:
    lines = part.lines(columns, np.argsort(part.rows.order, kind="stable"))
    changes = np.count_nonzero(lines[:, 1:] != lines[:, :-1], axis=1)
    return np.asarray(changes < part.levels[columns])


def _runs(part: Part) -> int:
    classes = part.rows.classes[np.argsort(part.rows.order, kind="stable")]
    return int(np.count_nonzero(np.diff(classes))) + 1


def _place_scale(part: Part) -> float:
    """Rows that do not count leave holes among the part's row numbers."""
    rows = part.rows
    return len(rows) / (int(rows.order[(rows.bounds[1:] - 1).clip(0)].max()) + 1)


def _stretch_numbers(part: Part, count: int, n_rows: int) -> np.ndarray:
    places = part.offset + part.rows.order * _place_scale(part)
    return np.asarray(places * (count / n_rows), np.int64)


def _class_counts(part: Part, count: int, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each class's rows in each stretch; and its first place and, negated, its last."""
    rows, scale = part.rows, _place_scale(part)
    edges = np.ceil((np.arange(count + 1) * (n_rows / count) - part.offset) / scale).astype(int)
    counts, spans = np.zeros((rows.n_classes, count)), np.full((2, rows.n_classes), np.inf)
    for c, own in enumerate(np.split(rows.order, rows.bounds[1:-1])):
        if len(own):
            counts[c] = np.diff(own.searchsorted(edges))
            spans[:, c] = part.offset + own[0] * scale, -(part.offset + own[-1] * scale)
    return counts, spans


def _joined(left: tuple[np.ndarray, ...], right: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    return left[0] + right[0], np.minimum(left[1], right[1])
