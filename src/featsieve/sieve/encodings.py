"""Features that are learned from the target: target encodings of labels, and interactions.

There are n rows, f features and q outputs of the target. A feature is one encoding of a column.
`problem.partner` (f,) names the second column of an interaction, and any other feature's own.
"""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve.inference import find_pairs
from featsieve.inference.pvalues import chi2_log_p
from featsieve.picks import ranking
from featsieve.sample import Features, label_codes
from featsieve.sample.features import MAX_LEVELS, from_labels, from_numbers
from featsieve.sieve import settings
from featsieve.sieve.problem import Problem
from featsieve.table.columns import NUMBER

AS_LABELS = "read as labels"
AS_MEANS = "through the target's mean in its levels"
N_AXES = 3  # of a target of many outputs, along which labels are given their means


def with_label_features(problem: Problem) -> Problem:
    """Return the problem with target encodings, and with integer codes also read as labels.

    A column of more than MAX_LEVELS labels is replaced by the out-of-fold mean of the target in
    each label. A column of whole numbers that behaves as labels keeps its numeric feature, and
    gains a nominal or target-encoded one.
    """
    sample = problem.sample
    features = problem.features
    has_many_labels = features.nominal & (features.n_distinct > MAX_LEVELS)
    added = []
    for column in features.column[has_many_labels]:
        added += _mean_features(problem, column, AS_MEANS)
    for j in _repeated_numbers(problem):
        column = features.column[j]
        (values,) = sample.values(np.array([column]))
        if not _behaves_as_labels(values, problem.targets, problem.weights):
            continue
        if features.n_distinct[j] > MAX_LEVELS:
            added += _mean_features(problem, column, AS_LABELS)
        else:
            added.append(from_labels(column, values, AS_LABELS))
    if not added:
        return problem
    # The encoded labels are dropped. A model that knew both a row's label and that label's mean in
    # the other folds could work out its mean in the row's own fold, which leaks the target.
    features = Features.concatenate([features[~has_many_labels], *added])
    return replace(problem, features=features, partner=features.column)


def with_pair_features(
    problem: Problem, residuals: np.ndarray, likeliest: np.ndarray
) -> tuple[Problem, list[tuple[int, int]]]:
    """Add an interaction for each pair whose product correlates with a model's `residuals` (n, q).

    `likeliest` holds the indices of the features to search, the most promising first. A pair is
    taken if its Bonferroni-adjusted p-value is below `settings.SURE`. Returns the new problem and
    the pairs of columns, the strongest first.
    """
    features = problem.features
    # The product with a feature that is nearly constant is too rare to show among so many pairs.
    mode_counts = features.counts[features.starts[:-1] + features.commonest_levels]
    varies = mode_counts < settings.MAX_MODE_SHARE * len(residuals)
    # A numeric target's outputs are transforms of one number, so its normal scores stand for all.
    tested = residuals[:, :1] if problem.sample.codebook.target.kind == "numeric" else residuals
    # The search takes some rows by their keys. These keys do not depend on the seed.
    sample = replace(problem.sample, keys=pd.util.hash_array(problem.row_ranks))
    # The test would regress the adjusted columns out of both factors, and so out of themselves. The
    # model has already taken them out of `residuals`, so they are searched as any other column is.
    codebook = copy(sample.codebook)
    codebook.adjusted = []
    sample = replace(sample, codebook=codebook)
    found = find_pairs(sample, features, tested, likeliest[varies[likeliest]])
    pairs = found.features[found.adjusted_log_p < np.log(settings.SURE)]
    if not len(pairs):
        return problem, []
    added = [
        from_numbers(features.column[first], _interaction(problem, first, second, residuals), "")
        for first, second in pairs
    ]
    columns = features.column[pairs]
    extended = replace(
        problem,
        features=Features.concatenate([features, *added]),
        partner=np.append(problem.partner, columns[:, 1]),
    )
    return extended, [(first, second) for first, second in columns.tolist()]


def describe_encodings(problem: Problem, columns: list[int]) -> dict[int, str]:
    """Map each of `columns` whose strongest feature is not the plain one to that encoding's name.

    A feature's strength is the target's sum of squares between its levels, less the sum that is
    expected of as many levels by chance. Interactions are left out.
    """
    features = problem.features
    encoded = np.intersect1d(features.column[features.encoding != ""], columns)
    if not len(encoded):
        return {}
    features = features[np.isin(features.column, encoded) & (features.column == problem.partner)]
    chance_per_level = np.square(problem.scaled_targets).sum() / len(problem.sample)
    explained = _between_levels(features, problem.scaled_targets)
    strengths = explained - chance_per_level * features.n_levels
    # A number is read as labels only once it is known to behave so.
    strengths[features.encoding == AS_LABELS] = np.inf
    # The weakest come first, so that each column's strongest feature overwrites its others.
    order = np.argsort(strengths, kind="stable")
    strongest = dict(zip(features.column[order].tolist(), features.encoding[order], strict=True))
    return {column: encoding for column, encoding in strongest.items() if encoding}


def out_of_fold_means(
    labels: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    only_earlier: bool,
) -> np.ndarray:
    """For each row, the shrunken mean of `values` among its label's rows in other folds.

    `values` (n, k) has mean 0, and `weights` (n,) mean 1. `labels` and `folds` (n,) are numbered
    from 0. With `only_earlier`, a row sees only the folds with a lower number than its own.

    The result is (n, at most N_AXES): a column for each leading principal axis of the labels'
    means, the first axis first. A mean is shrunk as a random effect is: as if the label had
    (variance within labels) / (variance between them) more rows at 0.
    """
    n_folds = folds.max() + 1
    cells = labels * n_folds + folds

    def sum_in_other_folds(by_row: np.ndarray) -> np.ndarray:
        table = np.bincount(cells, by_row, (labels.max() + 1) * n_folds).reshape(-1, n_folds)
        totals = table.cumsum(axis=1) if only_earlier else table.sum(axis=1, keepdims=True)
        return np.asarray((totals - table).take(cells))

    # The covariance of two different rows of one label is the covariance between the labels. It
    # is estimated by sum(w_i w_j v_i v_j') / sum(w_i w_j), over such pairs of rows i and j.
    weighted = values * weights[:, None]
    sums = np.column_stack([np.bincount(labels, column) for column in weighted.T])
    pair_weight = max(np.square(np.bincount(labels, weights)).sum() - weights @ weights, 1e-9)
    covariance_between = (sums.T @ sums - weighted.T @ weighted) / pair_weight
    variances, axes = np.linalg.eigh(covariance_between)  # the largest come last
    n_axes = np.clip(np.count_nonzero(variances > variances[-1] / 10), 1, N_AXES)

    other_weights = sum_in_other_folds(weights)
    means = []
    for variance, axis in zip(variances[-n_axes:], axes.T[-n_axes:], strict=True):
        projected = weighted @ axis
        projected *= np.sign(projected[np.argmax(np.abs(projected))])  # an axis has either sign
        prior_rows = max(np.mean(projected**2) / max(variance, 1e-12) - 1, 1e-3)
        mean = sum_in_other_folds(projected) / (other_weights + prior_rows)
        # Where labels do not differ, the other folds' mean could only speak against the row's own.
        means.append(np.where((other_weights > 1e-9) & (variance > 0), mean, 0))
    return np.column_stack(means[::-1])


def _label_means(problem: Problem, labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`out_of_fold_means` on the problem's folds. Rows in time order see only earlier ones."""
    sample = problem.sample
    return out_of_fold_means(
        labels, values, problem.weights, sample.folds, sample.times is not None
    )


def _mean_features(problem: Problem, column: int, encoding: str) -> list[Features]:
    """A column's target encodings, one for each axis of `out_of_fold_means`."""
    labels = label_codes(problem.sample, column) + 1  # a gap is one more label
    means = _label_means(problem, labels, problem.targets)
    return [from_numbers(column, own.astype(np.float32), encoding) for own in means.T]


def _repeated_numbers(problem: Problem) -> np.ndarray:
    """The indices of the numeric features that may be labels: over four values, which repeat.

    Of more than MAX_CODED_COLUMNS, those are taken whose bins differ most in the target.
    """
    features = problem.features
    is_number = problem.sample.codebook.kinds[features.column] == NUMBER
    repeats = (features.n_distinct > 4) & (2 * features.n_distinct <= len(problem.sample))
    places = np.flatnonzero(is_number & repeats)
    if len(places) <= settings.MAX_CODED_COLUMNS:
        return places
    between = _between_levels(features, problem.scaled_targets[:, :N_AXES])
    return np.sort(ranking(between / features.n_levels, places, settings.MAX_CODED_COLUMNS))


def _between_levels(features: Features, targets: np.ndarray) -> np.ndarray:
    """(f,) The sum of squares of `targets` (n, k) that each feature's level means explain."""
    sums = features.level_sums(targets)
    return features.sum_over_levels(np.square(sums).sum(axis=1) / features.counts.clip(1))


def _behaves_as_labels(values: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> bool:
    """Are `values` (n,) whole, and do neighbours differ in `targets` (n, q) as distant ones do?

    The target's mean is a smooth function of a quantity, but jumps from one code to the next. As
    in von Neumann's ratio, the squared steps between neighbouring means are compared with the
    variance of the means. The steps must be beyond chance, and their excess over chance more than
    a third of that variance's. The two largest are left out, since one special value makes those.
    """
    levels, distinct = pd.factorize(values, sort=True)
    if (distinct != np.floor(distinct)).any():
        return False
    weighted = targets * weights[:, None]
    # A gap has the level -1, which `[1:]` leaves out. The means are (q, levels).
    totals = np.bincount(levels + 1, weights)[1:]
    means = np.stack([np.bincount(levels + 1, column)[1:] for column in weighted.T]) / totals
    row_variance = np.square(weighted).sum() / weights.sum()

    # By chance, each step is about 1, and so `between` and `roughness` are both about `df`.
    between = np.square(means).sum(axis=0) @ totals / row_variance
    squared_steps = np.square(np.diff(means)).sum(axis=0)
    steps = squared_steps / (1 / totals[1:] + 1 / totals[:-1]) / row_variance
    roughness = np.sort(steps)[:-2].sum()
    df = len(totals) - 1
    # Neighbouring steps share a mean, so their sum varies 1.5 times as much as chi-squared.
    log_p = chi2_log_p(np.asarray(roughness / 1.5), df / 1.5)
    is_sure = log_p < np.log(settings.SURE / settings.MAX_CODED_COLUMNS)
    return bool(is_sure and roughness - df > (between - df) / 3)


def _interaction(problem: Problem, first: int, second: int, residuals: np.ndarray) -> np.ndarray:
    """(n,) The interaction of two features, given by their indices.

    Of two numbers, it is the product of their normal scores. Of a number and labels, it is the
    score times the out-of-fold slope of `residuals` (n, q) on it within the row's label. Of two
    nominal features, it is the out-of-fold mean residual of the row's pair of labels.
    """
    features = problem.features
    labels = np.zeros(len(residuals), int)
    product = np.ones(len(residuals))
    for j in (first, second):
        if features.nominal[j]:
            labels = labels * features.n_levels[j] + features.codes[j]
        else:
            product *= features.normal_scores[features.starts[j] :].take(features.codes[j])
    if not labels.any():
        return product
    # A normal score has variance 1, so the mean of residual times score is a slope.
    slopes = _label_means(problem, labels, residuals * product[:, None])
    return np.asarray(product * slopes[:, 0])
