"""The target within a few bins of a column, with their weight of evidence and information value.

All of it is measured on a `Sample`: n of the table's rows, whose weights have the mean 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve.explanation.display_bins import Bins, candidate_bins
from featsieve.sample import Sample
from featsieve.table.columns import column_names
from featsieve.table.targets import Censored, Classes, Number, Several, Target
from featsieve.table.targets.risk_sets import RiskSets

MAX_COLUMNS = 100
MAX_CLASSES = 8  # of more, the rarest are shown as one
# The sample has about this many cells (rows x kept columns), within the bounds on its rows.
CELLS_OF_KEPT_COLUMNS = 2_000_000
MIN_ROWS = 20_000
MAX_ROWS = 200_000
# Information values are found for at most this many columns, and this many cells.
MAX_INFORMATION_VALUES = 500
CELLS_OF_INFORMATION_VALUES = 5_000_000
BIN_PENALTY = 4  # in chi-squared: twice Akaike's, so that the plainer binning wins when in doubt
DTYPES = {
    "column": object,
    "view": object,  # such as "by weekday"; empty for plain ranges or levels
    "bin": object,
    "rows": int,  # of the table, in the bin
    "target": object,
    "measure": object,  # such as "mean of price"
    "value": float,  # of the measure in the bin
    "overall": float,  # and in all rows
    "is_share": bool,
    "is_estimate": bool,  # whether the sample is only a part of the table
    "woe": float,  # the weight of evidence; NaN unless there are two classes
}


@dataclass(frozen=True)
class Measures:
    """What is shown of one target.

    In any set of rows, a measure is the weighted sum of its amounts over that of `exposure`. That
    gives a class's share, a mean, or for survival the events seen over those expected.
    """

    target: str
    names: list[str]  # of the m measures
    amounts: np.ndarray  # (n, m) whether the row is of a class, its value, or its event
    exposure: np.ndarray | float = 1.0  # for survival, (n,) each row's expected events
    are_shares: bool = False

    @property
    def has_two_classes(self) -> bool:
        return self.are_shares and len(self.names) == 1

    def totals(self, bins: Bins, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sums of the amounts (bins, m), and of the exposure (bins,)."""
        sums = [np.bincount(bins.numbers, weights * amounts) for amounts in self.amounts.T]
        return np.column_stack(sums), np.bincount(bins.numbers, weights * self.exposure)


def affordable_rows(n_kept: int) -> int:
    """How many rows a sample may have, from which so many kept columns are described."""
    return int(np.clip(CELLS_OF_KEPT_COLUMNS // max(n_kept, 1), MIN_ROWS, MAX_ROWS))


def breakdown_frame(sample: Sample | None, columns: Sequence[int]) -> pd.DataFrame:
    """The frame of `Selector.breakdown`: a row for each column, target, bin and measure.

    It covers the first MAX_COLUMNS of `columns`, and is empty if there is no sample.
    """
    records = []
    if sample is not None:
        targets = _measures(sample.codebook.target, sample.classes, sample.outcomes, sample.weights)
        names = column_names(sample.codebook.header, len(sample.codebook))
        for column in columns[:MAX_COLUMNS]:
            bins, ordered_targets = _best_bins(sample, column, targets)
            for measures in ordered_targets:
                records += _records(sample, names[column], bins, measures)
    return pd.DataFrame(records, columns=list(DTYPES), dtype=object).astype(DTYPES)


def information_values(sample: Sample, columns: Sequence[int]) -> np.ndarray:
    """The information value of each of `columns`, over the bins that the breakdown shows.

    It is the sum over the bins of (share of one class - share of the other) x weight of evidence.
    It is NaN unless the target has two classes, and for the last columns of a long list.
    """
    values = np.full(len(columns), np.nan)
    target = sample.codebook.target
    if not isinstance(target, Classes) or target.n_classes != 2:
        return values
    measures = _class_shares(target, sample.classes, sample.weights)
    affordable = CELLS_OF_INFORMATION_VALUES // len(sample)
    for place, column in enumerate(columns[: min(affordable, MAX_INFORMATION_VALUES)]):
        bins, _ = _best_bins(sample, column, [measures])
        sums, totals = measures.totals(bins, sample.weights)
        events = sums[:, 0]
        others = totals - events
        difference = events / events.sum() - others / others.sum()
        values[place] = difference @ _weight_of_evidence(events, others, sample.weights)
    return values


def _weight_of_evidence(events: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each bin, ln(its share of the events / its share of the others).

    `events` and `others` (bins,) are the weights of the two classes, and `weights` (n,) those of
    the rows. Where a bin lacks a class, half a row's share of that class is added to both of its
    shares. The result is then finite, and keeps its sign.
    """
    rounding = weights.min() / 2  # less than any row, so only a rounding error
    extra = np.zeros(len(events))
    extra[events < rounding] = 0.5 / events.sum()
    extra[others < rounding] = 0.5 / others.sum()
    return np.asarray(np.log((events / events.sum() + extra) / (others / others.sum() + extra)))


def _best_bins(sample: Sample, column: int, targets: list[Measures]) -> tuple[Bins, list[Measures]]:
    """The binning that best separates any target, and the targets from the best separated down."""
    candidates = candidate_bins(sample, column)
    if len(candidates) == len(targets) == 1:
        return candidates[0], targets
    separations = np.array(
        [[_separation(bins, target, sample.weights) for target in targets] for bins in candidates]
    )
    best = np.argmax(separations.max(axis=1))
    order = np.argsort(-separations[best], kind="stable")
    return candidates[best], [targets[number] for number in order]


def _separation(bins: Bins, measures: Measures, weights: np.ndarray) -> float:
    """A chi-squared statistic of how the measures differ by bin, less a penalty for each bin.

    It is the sum over bins of exposure x (value - overall)^2 / variance, averaged over the
    measures. The variance is that of the rows' residuals, for a unit of exposure.
    """
    sums, exposures = measures.totals(bins, weights)
    overall = sums.sum(axis=0) / exposures.sum()
    residuals = measures.amounts - overall * np.reshape(measures.exposure, (-1, 1))
    variances = weights**2 @ residuals**2 / exposures.sum()
    is_used = exposures > 0
    deviations = sums[is_used] / exposures[is_used, None] - overall
    chi_squared = exposures[is_used] @ deviations**2 / variances.clip(1e-300)
    return float(chi_squared.mean() - BIN_PENALTY * is_used.sum())


def _records(sample: Sample, name: Any, bins: Bins, measures: Measures) -> list[dict[str, Any]]:
    """The rows of the breakdown for one column and one target."""
    sums, exposures = measures.totals(bins, sample.weights)
    overall = sums.sum(axis=0) / exposures.sum()
    n_rows = np.bincount(bins.numbers, sample.n_table_rows)
    woe = np.full(len(exposures), np.nan)
    if measures.has_two_classes:
        woe = _weight_of_evidence(sums[:, 0], exposures - sums[:, 0], sample.weights)
    return [
        {
            "column": name,
            "view": bins.view,
            "bin": bins.names[number],
            "rows": round(n_rows[number]),
            "target": measures.target,
            "measure": measure,
            "value": sums[number, place] / exposures[number],
            "overall": overall[place],
            "is_share": measures.are_shares,
            "is_estimate": not sample.is_complete,
            "woe": woe[number],
        }
        for number in np.flatnonzero(exposures)
        for place, measure in enumerate(measures.names)
    ]


def _measures(
    target: Target, classes: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
) -> list[Measures]:
    """What to show of the target, or of each of several.

    `classes` (n,) numbers each row's class. `outcomes` (n, k) holds a numeric target, or the time
    and the event, or a column for each of several targets.
    """
    if isinstance(target, Several):
        return [
            _mean(part, values)
            if isinstance(part, Number)
            else _class_shares(part, values.astype(int), weights)
            for part, values in zip(target.parts, outcomes.T, strict=True)
        ]
    if isinstance(target, Censored):
        return [_relative_hazard(target, outcomes, weights)]
    if isinstance(target, Number):
        return [_mean(target, outcomes[:, 0])]
    assert isinstance(target, Classes)
    return [_class_shares(target, classes, weights)]


def _class_shares(target: Classes, classes: np.ndarray, weights: np.ndarray) -> Measures:
    """Of two classes, the share of the one that sorts last. Of more, those of the commonest."""
    ranks = target.heights  # of each class in the labels' order; None if they have none
    labels = [str(label) for label in target.labels]
    name = _target_name(target)
    if len(labels) == 2 and ranks is not None:
        later = int(np.argmax(ranks))
        flags = classes[:, None] == later
        return Measures(name, [f"share with {name} = {labels[later]}"], flags, are_shares=True)

    n_shown = len(labels) if len(labels) <= MAX_CLASSES else MAX_CLASSES - 1
    commonest = np.argsort(-np.bincount(classes, weights, len(labels)), kind="stable")
    shown = np.sort(commonest[:n_shown])
    if ranks is not None:
        shown = shown[np.argsort(ranks[shown])]
    names = [labels[number] for number in shown]
    flags = classes[:, None] == shown
    if n_shown < len(labels):
        names.append("(others)")
        flags = np.column_stack([flags, ~flags.any(axis=1)])
    return Measures(name, names, flags, are_shares=True)


def _mean(target: Number, values: np.ndarray) -> Measures:
    """The target's mean. Its `origin`, taken off integers too large for floats, is put back."""
    name = _target_name(target)
    return Measures(name, [f"mean of {name}"], values[:, None] + float(target.origin))


def _relative_hazard(target: Censored, outcomes: np.ndarray, weights: np.ndarray) -> Measures:
    """The events seen, over those expected if all rows had the same hazard."""
    times, events = outcomes.T
    expected = RiskSets(times, events, weights).expected()
    name = "the event" if target.names[1] is None else str(target.names[1])
    return Measures(name, ["events seen over expected"], events[:, None], expected)


def _target_name(target: Classes | Number) -> str:
    return f"y{target.position or ''}" if target.name is None else str(target.name)
