"""Which columns are so alike that one can stand for the other."""

import numpy as np

from featsieve import threads
from featsieve.information.statistics import Statistics

ALIKE = 0.3  # symmetric uncertainty: a correlation of about 0.6 for flags, and 0.8 for numbers
# Numbers that are cut only in a tail may share those few rows and nothing else.
TAIL_BITS, ALIKE_IN_A_TAIL = 0.25, 0.8
COPY = 1 - 1e-9


def likest(stats: Statistics, columns: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each column the one of `among` that is most like it, or -1 if none is alike.

    It must also say as much about the column as the target does. Two columns with no signal may
    have been cut alike by chance, so those must be copies.
    """
    found, scheme = np.full(len(columns), -1), stats.scheme
    if not len(among):
        return found
    for span in threads.spans(len(columns), (1 << 20) // len(among)):
        own = columns[span]
        shared = stats.uncertainty(np.tile(own, len(among)), among.repeat(len(own)))
        shared = shared.reshape(len(among), -1).round(10)
        other, most = among[shared.argmax(axis=0)], shared.max(axis=0)
        # Many levels overlap by chance, by about half their degrees of freedom in nats.
        levels = scheme.levels[own], scheme.levels[other]
        freedom = (levels[0] - 1) * (levels[1] - 1) * stats.n_strata
        chance = freedom / stats.evidence.rows / np.log(levels[0] * levels[1])
        coarse = (scheme.distinct[own] > levels[0]) & ~scheme.nominal[own]
        bar = np.where(coarse & (stats.mutual(own, other) < TAIL_BITS), ALIKE_IN_A_TAIL, ALIKE)
        alike = (most - chance >= bar) & (most >= stats.su[own].round(10))
        found[span] = np.where((alike & stats.has_signal[own]) | (most >= COPY), other, -1)
    return found
