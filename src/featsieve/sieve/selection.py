"""Sieve from end to end: draw a sample, encode it, rank the columns, and choose the size."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from featsieve.errors import Message, Option
from featsieve.inference import test_columns
from featsieve.inference.pvalues import FALSE_DISCOVERY_RATE
from featsieve.inference.table import TableTests
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, ranking
from featsieve.sample import Features, Sample, draw_sample, encode
from featsieve.sieve import settings, short_tables
from featsieve.sieve.correlation_limit import CorrelationLimit
from featsieve.sieve.curve import Curve, held_out_curve
from featsieve.sieve.encodings import describe_encodings, with_label_features, with_pair_features
from featsieve.sieve.models.boosting import Booster
from featsieve.sieve.problem import Problem
from featsieve.sieve.ranking import rank_columns


@dataclass(frozen=True)
class Options:
    """The parameters of `Sieve` that other selectors lack."""

    tolerance: float
    min_gain: float | None
    max_correlation: float | None
    seed: int


@dataclass(frozen=True)
class Order:
    """Columns, the best first. A set of `together` is given by its first column."""

    ranked: np.ndarray  # all candidates
    allowed: np.ndarray  # those of the first ones that `max_correlation` lets in
    curve: Curve  # of the first `allowed`


def sieve(stats: Statistics, request: Request, options: Options) -> Picks:
    """Rank the usable columns, and pick the first of them."""
    if not stats.scheme.usable.any():
        return Picks(found_signal=False)
    sample, features = _draw_and_encode(stats, request, options.seed)
    sample_tests = test_columns(sample, features, with_pairs=False)
    tests = cast(TableTests, stats.tests).extend(sample_tests, sample.is_complete)

    problem = Problem.of(sample, features, request.together).without_confounding()
    problem = with_label_features(problem)
    everything = np.arange(len(problem.features))
    trees = Booster(problem.features, everything, problem.weights).fit(problem.targets)
    likeliest = ranking(-tests.log_p[problem.features.column], everything)
    problem, pairs = with_pair_features(problem, trees.residuals, likeliest)
    tree_gains = np.append(trees.gains, np.zeros(len(pairs)))

    kept = list(dict.fromkeys(problem.stand_in[request.keep].tolist()))
    order = _order_columns(problem, tree_gains, tests.log_p, kept, request.size, options)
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

    picks.p_values = np.exp(tests.log_p)
    picks.q_values = tests.q_values
    picks.directions = tests.directions
    picks.found_signal = bool(pairs) or _shows_signal(tests.q_values, order.curve, sample)
    picks.remarks = describe_encodings(problem, picks.columns)
    for first, second in reversed(pairs):  # so that a column is left with its strongest partner
        picks.partners |= {first: second, second: first}
    return picks


def _draw_and_encode(stats: Statistics, request: Request, seed: int) -> tuple[Sample, Features]:
    """A sample of the usable columns, or of the most relevant if they are too many."""
    scheme = stats.scheme
    usable = np.flatnonzero(scheme.usable)
    width = len(usable) + 8 * stats.n_classes  # the models keep several numbers for each class
    n_rows = settings.SAMPLE_CELLS // width
    n_rows = min(max(n_rows, settings.MIN_SAMPLE_ROWS), settings.MAX_SAMPLE_ROWS)
    max_columns = 2 * settings.SAMPLE_CELLS // min(max(scheme.n_rows, 256), n_rows)
    most_relevant = ranking(stats.relevance + scheme.split_gain, usable, max_columns)
    members = [column for columns in request.together for column in columns]
    columns = np.union1d(most_relevant, [*request.keep, *request.given, *members]).astype(int)
    sample = draw_sample(stats, columns, n_rows, seed)
    features = encode(sample, columns)
    return sample, features if stats.shares is None else features.without_gaps()


def _order_columns(
    problem: Problem,
    tree_gains: np.ndarray,
    log_p: np.ndarray,
    kept: list[int],
    size: int | None,
    options: Options,
) -> Order:
    """Rank by least squares and trees, unless the models for short tables score better."""
    limit = CorrelationLimit(problem, options.max_correlation)

    def order_after(first: list[int], n_scored: int | None) -> Order:
        ranked = rank_columns(problem, tree_gains, first)
        n_scored = (
            ranked.n_useful
            if n_scored is None
            else min(n_scored, max(ranked.n_useful, settings.POOL))
        )
        n_scored = max(n_scored, len(first))
        allowed = limit.apply(ranked.columns, len(first), max(n_scored, size or 0))
        curve = held_out_curve(problem, allowed[:n_scored], ranked.importance, len(first))
        return Order(ranked.columns, allowed, curve)

    if not short_tables.is_short(problem):
        return order_after(kept, size)
    by_regression = order_after(kept, None)
    head, curve = short_tables.select_forward(problem, log_p, kept, limit, options.tolerance)
    if settings.DEBUG:
        print(
            len(head),
            curve.size(1, options.tolerance, None),
            curve.score.max().round(3),
            by_regression.curve.score.max().round(3),
            by_regression.curve.size(1, options.tolerance, None),
        )
    if curve.score.max() < by_regression.curve.score.max() * settings.SECOND:
        return by_regression
    ranked = rank_columns(problem, tree_gains, head).columns
    return Order(ranked, limit.apply(ranked, len(head), size or 0), curve)


def _shows_signal(q_values: np.ndarray, curve: Curve, sample: Sample) -> bool:
    """Is a column surely related to the target, by itself or together with others?

    Noise makes a discovery in one table of twenty, so the bound is stricter than for q-values,
    unless the table is too small for anything to be sure.
    """
    is_tiny = len(sample) * len(q_values) < settings.TINY_TABLE
    if q_values.min() <= (FALSE_DISCOVERY_RATE if is_tiny else settings.SURE):
        return True
    nats = curve.score.max() * len(sample) * np.log(2)
    return bool(nats > 2 * np.log(len(q_values) / settings.SURE))


def _describe_stop(curve: Curve, size: int, options: Options) -> str:
    """What stopping at `size` costs."""
    best_size = int(np.argmax(curve.score))
    if best_size <= size:
        return "More columns would score no better on held-out rows."
    loss = 1 - curve.score[size] / curve.score[best_size]
    cost = f"{best_size} columns would score best on held-out rows. These give up {loss:.1%} of it"
    if options.min_gain is not None:
        return Message(
            f"{cost}, as the others add less than ", Option("min_gain", options.min_gain), "."
        )
    return Message(f"{cost}, which is within ", Option("tolerance", options.tolerance), ".")
