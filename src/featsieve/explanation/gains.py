"""The bits that a column adds to others on held-out rows, and whether chance could give as many."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import chdtri

from featsieve.explanation.fitted import FittedState
from featsieve.explanation.metrics import Ratio, clusterings
from featsieve.explanation.scoring import HeldOutScore, Scorer, train_test_splits
from featsieve.picks import ranking
from featsieve.sample import Sample

MAX_KEPT = 30  # the first picks, whose gains are measured
MAX_DROPPED = 20  # the most relevant dropped columns with a signal, whose gains are measured
MAX_ROWS = 10_000
SIGNIFICANCE = 0.05


@dataclass
class Gains:
    """Each array has an entry for each column of the table."""

    bits: np.ndarray  # 0 if within chance, and NaN if not measured
    is_beyond_chance: np.ndarray
    partners: dict[int, int] = field(default_factory=dict)  # a pick, and the later one it needs


def measure_gains(state: FittedState) -> Gains:
    """What each kept column adds to those before it, and what some dropped ones would add."""
    n_columns = len(state.codebook)
    gains = Gains(np.full(n_columns, np.nan), np.zeros(n_columns, bool))
    sample = state.sample(MAX_ROWS)
    splits = train_test_splits(sample)
    has_signal = state.tests.has_signal
    usable = state.codebook.usable
    is_sure = usable & (state.tests.p_values <= SIGNIFICANCE / max(int(usable.sum()), 1))
    kept = state.kept.tolist()
    dropped = ranking(state.relevance, np.flatnonzero(state.is_dropped & has_signal), MAX_DROPPED)
    if not splits or not (kept or len(dropped)):
        return gains
    scorer = Scorer(sample, np.union1d([*kept, *state.codebook.adjusted], dropped).astype(int))

    def score(columns: list[int]) -> HeldOutScore:
        return scorer.score([columns] * len(splits), splits)

    def is_beyond_chance(column: int, gain: Ratio) -> bool:
        # A column that is surely related was the best of those. Any other may be the best of all
        # the noise, even with a signal, since q-values let a share of noise through.
        rivals = is_sure if is_sure[column] else usable
        return is_significant(gain, sample, max(int(rivals.sum()), 1))

    def record(column: int, gain: Ratio) -> None:
        gains.is_beyond_chance[column] = is_beyond_chance(column, gain)
        gains.bits[column] = gain.value if gains.is_beyond_chance[column] else 0

    before = score([])
    for count, column in enumerate(kept[:MAX_KEPT], 1):
        after = score(kept[:count])
        record(column, after.gain_over(before))
        before = after
        if gains.is_beyond_chance[column] and not has_signal[column]:
            # It needs other columns. If that is one pick which said nothing, the two are a pair.
            silent = [j for j in kept[:count] if not (has_signal[j] or gains.is_beyond_chance[j])]
            needed = [
                j
                for j in silent
                if is_beyond_chance(j, after.gain_over(score([k for k in kept[:count] if k != j])))
            ]
            if len(needed) == 1:
                gains.partners[needed[0]] = column
    if len(kept) <= MAX_KEPT:
        for column in dropped.tolist():
            record(column, score([*kept, column]).gain_over(before))
    return gains


def is_significant(gain: Ratio, sample: Sample, n_rivals: int) -> bool:
    """Is a held-out gain in bits beyond chance, if its column was the best of `n_rivals`?

    Twice the total gain in nats is a likelihood ratio statistic. Where the models hold and rows
    are independent it is close to (2 z)^2, with z the gain over its standard error. Elsewhere
    that is smaller, and takes its place. The level is divided by `n_rivals` (Bonferroni).
    """
    if not gain.value > 0:
        return False
    error = np.nanmax([gain.standard_error(clusters) for clusters in clusterings(sample)])
    likelihood_ratio = 2 * np.log(2) * gain.value * len(gain.rows)
    statistic = min(likelihood_ratio, (2 * gain.value / max(error, 1e-12)) ** 2)
    return bool(statistic > chdtri(1, SIGNIFICANCE / n_rivals))
