"""The bits that a column adds to others on held-out rows, and whether chance could give as many."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import chdtri

from featsieve.explanation.fitted import FittedState
from featsieve.explanation.metrics import Ratio, clusterings
from featsieve.explanation.scoring import HeldOutScore, Scorer, train_test_splits
from featsieve.picks import ranking
from featsieve.sample import Sample
from featsieve.sieve.validation import HeldOutModels

MAX_KEPT = 30  # the first picks, whose gains are measured
MAX_DROPPED = 20  # the most relevant dropped columns with a signal, whose gains are measured
MAX_ROWS = 10_000
SIGNIFICANCE = 0.05


@dataclass
class Gains:
    """Each array has an entry for each column of the table."""

    bits: np.ndarray  # 0 if within chance, and NaN if not measured
    is_beyond_chance: np.ndarray
    # From a kept column that adds nothing at its turn, to the later one with which it does.
    partners: dict[int, int] = field(default_factory=dict)


def measure_gains(state: FittedState) -> Gains:
    """The held-out bits per row that each kept column adds to those picked before it.

    For the most relevant dropped columns, it is what each would add to all the kept ones. Every
    model also has the columns that the user adjusts for and, with an order, a trend in time.
    """
    n_columns = len(state.codebook)
    gains = Gains(np.full(n_columns, np.nan), np.zeros(n_columns, bool))
    sample = state.sample(MAX_ROWS)
    splits = train_test_splits(sample)
    has_signal = state.tests.has_signal  # by the column's own test, at a false discovery rate
    usable = state.codebook.usable
    bonferroni_level = SIGNIFICANCE / max(int(usable.sum()), 1)
    passes_bonferroni = usable & (state.tests.p_values <= bonferroni_level)
    kept = state.kept.tolist()
    dropped = ranking(state.relevance, np.flatnonzero(state.is_dropped & has_signal), MAX_DROPPED)
    if not splits or not (kept or len(dropped)):
        return gains
    modelled = np.union1d([*kept, *state.codebook.adjusted], dropped).astype(int)
    scorer = Scorer(HeldOutModels(sample, modelled, detrend=True))

    def score(columns: list[int]) -> HeldOutScore:
        return scorer.score([columns] * len(splits), splits)

    def is_beyond_chance(column: int, gain: Ratio) -> bool:
        # The gain is corrected for the columns that this one was chosen from. If it passes
        # Bonferroni's level, those are the others that pass. If not, it may be the best of all the
        # noise, even with a signal, since a false discovery rate lets a share of noise through.
        statistic = chi_squared(gain, sample)
        rivals = passes_bonferroni
        if not passes_bonferroni[column]:
            rivals = usable
            # Nothing but the gain then speaks for the column. In cross-validation two rows each
            # help to predict the other, which doubles the variance of what noise gains.
            statistic /= 2
        return bool(statistic > chdtri(1, SIGNIFICANCE / max(rivals.sum(), 1)))

    def record(column: int, gain: Ratio) -> None:
        gains.is_beyond_chance[column] = is_beyond_chance(column, gain)
        gains.bits[column] = gain.value if gains.is_beyond_chance[column] else 0

    def needed_partners(picks: list[int], with_all: HeldOutScore) -> list[int]:
        """The `picks` that showed no signal and no gain, but whose removal now loses bits."""
        needed = []
        for pick in picks:
            if has_signal[pick] or gains.is_beyond_chance[pick]:
                continue
            without = score([other for other in picks if other != pick])
            if is_beyond_chance(pick, with_all.gain_over(without)):
                needed.append(pick)
        return needed

    before = score([])
    for count, column in enumerate(kept[:MAX_KEPT], 1):
        after = score(kept[:count])
        record(column, after.gain_over(before))
        before = after
        if gains.is_beyond_chance[column] and not has_signal[column]:
            # A gain without a signal of its own is an interaction with earlier picks.
            needed = needed_partners(kept[:count], after)
            if len(needed) == 1:
                gains.partners[needed[0]] = column
    if len(kept) <= MAX_KEPT:  # only then is `before` the score of all kept columns
        for column in dropped.tolist():
            record(column, score([*kept, column]).gain_over(before))
    return gains


def chi_squared(gain: Ratio, sample: Sample) -> float:
    """A statistic of one degree of freedom for a held-out gain, or 0 if there is none.

    `gain.value` is the mean gain in bits over the n test rows, `gain.rows`. With g the total gain
    in nats, 2 g is a likelihood ratio statistic. Where the models hold and rows are independent,
    g has a variance of about 2 g, so 2 g is close to (2 z)^2, with z the gain over its standard
    error. Elsewhere (2 z)^2 is smaller, and takes its place.
    """
    if not gain.value > 0:
        return 0.0
    # The largest of the errors clustered by row, by group and by block of time.
    errors = [gain.standard_error(clusters) for clusters in clusterings(sample)]
    if np.isnan(errors).all():  # a single test row shows nothing
        return 0.0
    error = np.nanmax(errors)
    likelihood_ratio = 2 * np.log(2) * gain.value * len(gain.rows)
    return float(min(likelihood_ratio, (2 * gain.value / max(error, 1e-12)) ** 2))
