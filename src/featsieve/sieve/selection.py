"""Sieve from end to end: draw a sample, encode it, rank the columns, and choose the size.

The option `together` names sets of columns that are kept or dropped as one. Each is ranked as its
first column, its leader. A column in no set is its own leader.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.errors import Message, Option
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, ranking
from featsieve.sample import Features, Sample, draw_sample, encode
from featsieve.sieve import settings, short_tables
from featsieve.sieve.correlation_limit import CorrelationLimit
from featsieve.sieve.curve import Curve, held_out_curve
from featsieve.sieve.encodings import describe_encodings, with_label_features, with_pair_features
from featsieve.sieve.problem import Problem
from featsieve.sieve.ranking import rank_columns


@dataclass(frozen=True)
class Options:
    """The parameters of `Sieve` that other selectors lack."""

    tolerance: float  # the share of the best held-out score that a smaller set may give up
    min_gain: float | None  # if set, the bits a row that each column costs, in place of that
    max_correlation: float | None  # no two kept columns may be more alike
    seed: int


@dataclass(frozen=True)
class Order:
    """Leaders, the best first."""

    ranked: np.ndarray  # all candidates
    allowed: np.ndarray  # without those that `max_correlation` bars; it may then end early
    curve: Curve  # the held-out score of the first 0, 1, 2, ... of `allowed`


def sieve(stats: Statistics, request: Request, options: Options) -> Picks:
    """Rank the usable columns, and pick the first of them."""
    if not stats.codebook.usable.any():
        return Picks(found_signal=False)
    sample, features = _draw_and_encode(stats, request, options.seed)
    problem = Problem.of(sample, features, request.together).without_confounding()
    problem = with_label_features(problem)

    # One boosting run serves twice. Interactions are sought in what it leaves of the target, and
    # its gains put up columns for the ranking.
    all_features = np.arange(len(problem.features))
    trees = problem.booster(all_features).fit(problem.targets)
    likeliest = ranking(trees.gains + problem.marginal_gains, all_features)
    problem, pairs = with_pair_features(problem, trees.residuals, likeliest)
    tree_gains = np.append(trees.gains, np.zeros(len(pairs)))  # each pair added a feature

    kept = list(dict.fromkeys(problem.stand_in[request.keep].tolist()))  # the leaders of `keep`
    order = _order_columns(stats, problem, tree_gains, kept, request.size, options)
    own_size = order.curve.size(max(len(kept), 1), options.tolerance, options.min_gain)

    sets = {members[0]: members for members in request.together}
    picks = Picks(stop=_describe_stop(order.curve, own_size, options))
    for rank, leader in enumerate(order.allowed[: request.size or own_size].tolist(), 1):
        for column in sets.get(leader, [leader]):
            picks.add(column, order.curve.information_at(rank))
    picks.ranking = np.array([j for leader in order.ranked for j in sets.get(leader, [leader])])
    if options.max_correlation is not None:
        limit = Option("max_correlation", options.max_correlation)
        picks.shortfall = Message("Every other column is too like a kept one for ", limit, ".")

    # Columns that share only drift or a group effect with the target can fit it over all folds.
    fits_well = order.curve.is_beyond_chance and _are_independent(sample)
    picks.found_signal = bool(pairs) or fits_well or _shows_signal(stats)
    picks.remarks = describe_encodings(problem, picks.columns)
    for first, second in reversed(pairs):  # so that a column is left with its strongest partner
        picks.partners |= {first: second, second: first}
    return picks


def _draw_and_encode(stats: Statistics, request: Request, seed: int) -> tuple[Sample, Features]:
    """A sample of the usable columns, or of the most relevant if they are too many."""
    codebook = stats.codebook
    usable = np.flatnonzero(codebook.usable)
    width = len(usable) + 8 * stats.n_classes  # the models keep several numbers for each class
    n_rows = settings.SAMPLE_CELLS // width
    n_rows = min(max(n_rows, settings.MIN_SAMPLE_ROWS), settings.MAX_SAMPLE_ROWS)
    max_columns = 2 * settings.SAMPLE_CELLS // min(max(codebook.n_rows, 256), n_rows)
    # A column that got no cut has a relevance of 0, so the gain of its best cut counts too.
    most_relevant = ranking(stats.relevance + codebook.split_gain, usable, max_columns)
    members = [column for columns in request.together for column in columns]
    columns = np.union1d(most_relevant, [*request.keep, *request.given, *members]).astype(int)
    sample = draw_sample(stats, columns, n_rows, seed)
    features = encode(sample, columns)
    if stats.shares is not None:  # the option `missing` says that a gap is no level of its own
        features = features.without_gaps()
    return sample, features


def _order_columns(
    stats: Statistics,
    problem: Problem,
    tree_gains: np.ndarray,
    kept: list[int],
    size: int | None,
    options: Options,
) -> Order:
    """Rank by least squares and trees, and score the first sizes.

    `tree_gains` is the loss that each feature saved in a boosting run, `kept` come first, and
    `size` is the number that the user asked for, if any. On a short table of classes, naive Bayes
    and neighbours also choose a head for the ranking. It is used unless it scores clearly worse.
    """
    limit = CorrelationLimit(problem, options.max_correlation)
    is_short = short_tables.is_short(problem)
    ranked = rank_columns(problem, tree_gains, kept)
    n_scored = max(ranked.n_useful, len(kept))  # the length of the curve
    if size and not is_short:  # the curve is then needed only for `path_`
        n_scored = min(size, max(n_scored, settings.POOL))
    allowed = limit.apply(ranked.columns, len(kept), max(n_scored, size or 0))
    design_log_p = None if _are_independent(problem.sample) else stats.tests.log_p
    curve = held_out_curve(problem, allowed[:n_scored], ranked.importance, len(kept), design_log_p)
    if not is_short:
        return Order(ranked.columns, allowed, curve)

    suggested = ranked.columns[: settings.POOL]
    head, head_curve = short_tables.select_forward(
        problem, stats.tests.log_p, suggested, kept, limit
    )
    if head_curve.score.max() < curve.score.max() * settings.SHORT_MARGIN:
        return Order(ranked.columns, allowed, curve)
    columns = rank_columns(problem, tree_gains, head).columns  # the rest, given the head
    return Order(columns, limit.apply(columns, len(head), size or 0), head_curve)


def _are_independent(sample: Sample) -> bool:
    return sample.groups is None and sample.times is None


def _shows_signal(stats: Statistics) -> bool:
    """Is a column related to the target by its own test?

    At a false discovery rate of 5%, noise makes a discovery in one table of twenty. So it takes
    three, or one with a q-value within SURE. In a table too small for that, any one will do.
    """
    is_tiny = stats.codebook.n_rows * np.count_nonzero(stats.codebook.usable) < settings.TINY_TABLE
    n_found = np.count_nonzero(stats.has_signal)
    return bool(n_found >= (1 if is_tiny else 3) or stats.q_values.min() <= settings.SURE)


def _describe_stop(curve: Curve, size: int, options: Options) -> str:
    """A sentence for the user on what stopping at `size` costs."""
    best_size = int(np.argmax(curve.score))
    if best_size <= size or curve.score[best_size] <= 0:
        return "More columns would tell no more about held-out rows."
    share = curve.score[size] / curve.score[best_size]
    cost = f"Size {size} has {share:.1%} of the held-out information of the best size, {best_size}"
    if options.min_gain is None and 1 - share > options.tolerance:
        return f"{cost}. The difference is within chance."
    if options.min_gain is None:
        return Message(cost, ". That is within ", Option("tolerance", options.tolerance), ".")
    return Message(cost, ". The rest add less than ", Option("min_gain", options.min_gain), ".")
