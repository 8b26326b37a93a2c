"""The effect of one column on the target: an odds ratio, a hazard ratio or a slope.

Each column gets a regression of its own, with the adjusted columns beside it, on the rows where
none of them has a gap. Adjusted numbers enter as straight lines, and labels as indicators. Rows
in time order also get the trend that the tests allow for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from featsieve.inference.likelihoods import (
    CoxLikelihood,
    Fit,
    Likelihood,
    LinearLikelihood,
    LogisticLikelihood,
    PairedLogisticLikelihood,
    centre,
)
from featsieve.inference.sandwich import sandwich_margin
from featsieve.inference.timeline import Timeline
from featsieve.sample import Sample
from featsieve.table.columns import DATE

ODDS_RATIO = "odds ratio"
HAZARD_RATIO = "hazard ratio"
SLOPE = "slope"

QUANTILE = 0.975  # of a two-sided 95% interval
MAX_INDICATORS = 30  # an adjusted column with more levels gives strata
SMALL_STRATUM = 50  # rows; fitted intercepts inflate a log odds ratio by about 1 / rows
MAX_TERMS = 500  # of the adjusted columns; with more, no effect is estimated
MAX_COLUMNS = 500  # only so many of the first columns get an effect


@dataclass(frozen=True)
class Effect:
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float
    is_penalised: bool = False  # did the column separate the outcomes?


@dataclass(frozen=True)
class EffectModel:
    """All that the regressions of different columns share. Each array has an entry for each row."""

    measure: str  # ODDS_RATIO, HAZARD_RATIO or SLOPE
    outcome: np.ndarray  # the number; or 1 for an event and 0 for none
    weights: np.ndarray
    confounders: np.ndarray  # rows x terms, with NaN for a gap in any adjusted column
    strata: np.ndarray  # the levels of an adjusted column that has many; otherwise all 0
    durations: np.ndarray | None = None  # for a hazard ratio: the time to the event or to censoring
    clusterings: tuple[np.ndarray, ...] = ()  # each numbers sets of rows that depend on each other
    weights_are_copies: bool = False  # do they only count the equal rows that were joined?

    def take(self, rows: np.ndarray) -> "EffectModel":
        """The same for a mask of rows, with strata and clusters numbered from 0 again."""
        return replace(
            self,
            outcome=self.outcome[rows],
            weights=self.weights[rows] / self.weights[rows].mean(),
            confounders=self.confounders[rows],
            strata=_renumbered(self.strata[rows]),
            durations=None if self.durations is None else self.durations[rows],
            clusterings=tuple(_renumbered(clusters[rows]) for clusters in self.clusterings),
        )


def effects(
    sample: Sample,
    columns: Sequence[int],
    adjusted: Sequence[int],
    directions: np.ndarray | None = None,
) -> pd.DataFrame:
    """The effect of each of `columns` by itself, given the `adjusted` columns.

    The result has a row for each of `columns`, with `effect`, `effect_low`, `effect_high` and
    `effect_unit`. A number's effect is for one standard deviation. A flag is any column with two
    values, and its effect is that of the later value, in sorted order or an ordered category's own.
    Dates, labels with more levels, and targets with more than two classes have none: NaN, and an
    empty unit.

    `directions` has the tests' 1, -1 or 0 for each column of the table. A test may compare rows
    within groups, while an effect pools them, so the unit says so where the two disagree.
    """
    numbers = np.full((len(columns), 3), np.nan)
    units = np.full(len(columns), "", object)
    model = _effect_model(sample, adjusted)
    for place, column in enumerate(columns[:MAX_COLUMNS]):
        predictor = _predictor(sample, column)
        if model is None or predictor is None:
            continue
        values, step = predictor  # the step is in words, such as "per SD"
        effect = estimate_effect(values, model)
        if effect is not None:
            numbers[place] = effect.estimate, effect.low, effect.high
            penalty = " (penalised)" if effect.is_penalised else ""
            is_opposed = directions is not None and directions[column] * _sign(effect, model) < 0
            scope = " across groups" if is_opposed and sample.groups is not None else ""
            units[place] = f"{model.measure} {step}{scope}{penalty}"
    frame = pd.DataFrame(numbers, columns=["effect", "effect_low", "effect_high"])
    return frame.assign(effect_unit=units)


def _sign(effect: Effect, model: EffectModel) -> float:
    """1 if the target rises with the column, or -1. A higher hazard is a shorter time."""
    sign = np.sign(effect.estimate if model.measure == SLOPE else effect.estimate - 1)
    return float(-sign if model.measure == HAZARD_RATIO else sign)


def estimate_effect(values: np.ndarray, model: EffectModel) -> Effect | None:
    """The effect of a rise of 1 in `values`, or None if these rows cannot show it."""
    rows = _informative_rows(values, model)
    if rows.sum() < 3:
        return None
    model = model.take(rows)
    # The fit's tolerance is absolute, so a numeric target is fitted in units of its range.
    scale = np.ptp(model.outcome) or 1.0
    model = replace(model, outcome=model.outcome / scale)
    design = np.column_stack([values[rows], model.confounders])
    if _is_confounded(design, model):
        return None
    likelihood = _likelihood(design, model)
    fit = likelihood.fit()
    if fit is None:
        return None

    margin = _margin(fit, likelihood, model)
    ends = scale * (fit.coefficient + np.array([0, -margin, margin]))
    if model.measure != SLOPE:
        with np.errstate(over="ignore"):
            ends = np.exp(ends)
    estimate, low, high = ends.tolist()
    return Effect(estimate, low, high, fit.is_penalised)


def _informative_rows(values: np.ndarray, model: EffectModel) -> np.ndarray:
    """A mask of the rows without a gap. For a ratio, their stratum must allow a comparison."""
    rows = np.isfinite(values) & np.isfinite(model.confounders).all(axis=1)
    if model.measure != SLOPE:
        rows &= np.bincount(model.strata, rows & (model.outcome == 1))[model.strata] > 0
    if model.measure == ODDS_RATIO:
        rows &= np.bincount(model.strata, rows & (model.outcome == 0))[model.strata] > 0
    return np.asarray(rows)


def _is_confounded(design: np.ndarray, model: EffectModel) -> bool:
    """Whether the strata and the other columns of the design leave nothing of the first."""
    centred = centre(design, model.weights, model.strata)  # less each stratum's means
    gram = centred.T @ centred
    slopes = np.linalg.lstsq(gram[1:, 1:], gram[1:, 0], rcond=1e-12)[0]
    residual_squares = gram[0, 0] - gram[0, 1:] @ slopes
    return bool(residual_squares <= 1e-9 * (design[:, 0] @ design[:, 0]))


def _likelihood(design: np.ndarray, model: EffectModel) -> Likelihood:
    if model.measure == SLOPE:
        return LinearLikelihood(design, model.outcome, model.weights, model.strata)
    if model.durations is not None:
        return CoxLikelihood(design, model.durations, model.outcome, model.weights, model.strata)
    n_strata = model.strata.max() + 1
    if n_strata > 1 and len(design) < SMALL_STRATUM * n_strata:
        return PairedLogisticLikelihood(design, model.outcome, model.weights, model.strata)
    return LogisticLikelihood(design, model.outcome, model.weights, model.strata)


def _margin(fit: Fit, likelihood: Likelihood, model: EffectModel) -> float:
    """Half the width of the interval. Where rows depend in two ways, the wider one counts.

    Clusters of rows, or unequal weights, call for a sandwich estimate in place of the model's own.
    """
    clusterings = list(model.clusterings)
    if isinstance(likelihood, PairedLogisticLikelihood):
        clusterings.append(model.strata)
    is_weighted = np.ptp(model.weights) > 1e-9 and not model.weights_are_copies
    if is_weighted and not clusterings:
        clusterings.append(np.arange(len(model.weights)))  # each row by itself

    margins = [sandwich_margin(fit, model.weights, clusters, QUANTILE) for clusters in clusterings]
    # Separated outcomes leave no residuals, from which a sandwich could be estimated.
    if not margins or fit.is_penalised:
        margins.append(_model_based_margin(fit, model))
    return max(margins)


def _model_based_margin(fit: Fit, model: EffectModel) -> float:
    """Wald's interval for a ratio, and Student's for a slope."""
    # Kish's design effect, for the rows that bear on this coefficient. Equal weights give 1.
    row_information = (fit.derivatives.centred @ fit.inverse_information[0]) ** 2
    design_effect = np.average(model.weights, weights=row_information * fit.derivatives.curvature)
    variance = fit.inverse_information[0, 0] * design_effect
    if model.measure != SLOPE:
        return float(ndtri(QUANTILE) * np.sqrt(variance))
    n_terms = np.linalg.matrix_rank(fit.derivatives.information) + model.strata.max() + 1
    degrees_of_freedom = len(model.outcome) - n_terms
    if degrees_of_freedom < 1:
        return np.inf
    residual_squares = -2 * fit.derivatives.log_likelihood  # of errors with a variance of 1
    residual_variance = residual_squares / degrees_of_freedom
    return float(stdtrit(degrees_of_freedom, QUANTILE) * np.sqrt(variance * residual_variance))


def _effect_model(sample: Sample, adjusted: Sequence[int]) -> EffectModel | None:
    """The regression that suits the sample's target and design, if there is one."""
    target = sample.codebook.target
    durations = None
    if target.kind == "survival":
        measure = HAZARD_RATIO
        durations, outcome = sample.outcomes.T
    elif target.kind == "numeric":
        measure = SLOPE
        outcome = sample.outcomes[:, 0]
    elif target.kind == "classes" and target.n_classes == 2 and target.heights is not None:
        measure = ODDS_RATIO
        outcome = target.heights[sample.classes]  # the rank of each class: 1 for the later label
    else:
        return None

    terms = _adjusted_terms(sample, adjusted)
    if terms is None:
        return None
    confounders, strata = terms
    clusterings = [] if sample.groups is None else [sample.groups]
    if sample.times is not None:
        clusterings.append(time_blocks(sample.times))
        confounders = np.hstack([confounders, Timeline(sample.times).trend_terms()])
    # A single group, or a single time, says nothing about the rows.
    useful = tuple(clusters for clusters in clusterings if np.ptp(clusters) > 0)
    # A row of the sample may stand for several of the table. Is that all that its weight says?
    are_copies = np.allclose(sample.weights, sample.n_table_rows / sample.n_table_rows.mean())
    return EffectModel(
        measure, outcome, sample.weights, confounders, strata, durations, useful, are_copies
    )


def time_blocks(times: np.ndarray) -> np.ndarray:
    """Number the rows by consecutive blocks of time, which are taken to be independent.

    Few long blocks allow for long memory, and Student's t for how few they are (Bester, Conley
    and Hansen, Journal of Econometrics, 2011). The number is the cube root of the distinct times,
    but at least 4.
    """
    distinct, ranks = np.unique(times, return_inverse=True)
    n_blocks = max(round(len(distinct) ** (1 / 3)), 4)
    return np.asarray(ranks * n_blocks // len(distinct))


def _adjusted_terms(
    sample: Sample, adjusted: Sequence[int]
) -> tuple[np.ndarray, np.ndarray] | None:
    """The confounders and strata of an `EffectModel`, or None if they need too many terms."""
    strata = np.zeros(len(sample), int)
    has_gap = np.zeros(len(sample), bool)
    terms = []
    labels = []
    for column in adjusted:
        values = sample.values(np.array([column]))[0]
        has_gap |= ~np.isfinite(values)
        if sample.codebook.nominal[column]:
            labels.append(_renumbered(values))
        else:
            terms.append(_standardised(values, sample.weights))

    labels.sort(key=np.max)  # by their number of levels
    if labels and labels[-1].max() >= MAX_INDICATORS:
        strata = labels.pop()
    if len(terms) + sum(levels.max() for levels in labels) > MAX_TERMS:
        return None
    terms += [levels == level for levels in labels for level in range(1, levels.max() + 1)]
    if has_gap.any():  # a term that fits nothing, but marks the rows to leave out
        terms.append(np.where(has_gap, np.nan, 0))
    return np.array(terms, float).reshape(len(terms), len(sample)).T, strata


def _predictor(sample: Sample, column: int) -> tuple[np.ndarray, str] | None:
    """A column scaled so that a rise of 1 is the step to report, and that step in words."""
    codebook = sample.codebook
    if codebook.kinds[column] == DATE:
        return None
    values = sample.values(np.array([column]))[0]
    is_present = np.isfinite(values)
    distinct = pd.unique(values[is_present])
    if len(distinct) > 2 and not codebook.nominal[column]:
        return _standardised(values, sample.weights), "per SD"
    if len(distinct) != 2:
        return None

    labels = sample.raw.labels(column) if codebook.nominal[column] else None
    if labels is None:
        origin = codebook.origins.get(column, 0)  # was taken off integers too large for floats
        shown = [int(value) + origin if value % 1 == 0 else value for value in distinct.tolist()]
    else:
        shown = [labels[int(level)] for level in distinct]
    try:
        keys = distinct if column in sample.raw.ordered else shown
        later = int(keys[1] > keys[0])
    except TypeError:  # labels of different types
        later = int(str(shown[1]) > str(shown[0]))
    flag = np.where(is_present, values == distinct[later], np.nan)
    return flag, f"for {shown[later]} vs {shown[1 - later]}"


def _standardised(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The values with a mean of 0 and a sample standard deviation of 1. Gaps stay gaps."""
    is_present = np.isfinite(values)
    present = values[is_present]
    if len(present) < 2 or present.min() == present.max():
        return np.where(is_present, 0.0, np.nan)
    largest = np.abs(present).max()  # divided out first, so that no square overflows
    mean = np.average(present / largest, weights=weights[is_present])
    deviations = values / largest - mean
    variance = np.average(deviations[is_present] ** 2, weights=weights[is_present])
    return np.asarray(deviations / np.sqrt(variance * len(present) / (len(present) - 1)))


def _renumbered(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from 0. Gaps count as one value."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])
