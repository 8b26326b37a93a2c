"""Which columns SU-P and the reducts may choose from."""

import numpy as np

from featsieve.information.statistics import Statistics


def candidate_columns(stats: Statistics, keep: list[int]) -> np.ndarray:
    """The columns that vary, without the discrete ones that show no signal if those are many.

    Binning by minimum description length leaves a numeric column of noise in one bin, so it is not
    `scorable`, and never a candidate. Nominal and 0/1 columns are not cut, and so pass no such
    test. SU-P would keep those that are noise, since they repeat no other column, and a reduct
    would use them to tell the last rows apart. A signal is a q-value of at most 5%.

    They are left out once their levels have more combinations than there are pairs of rows, as
    noise alone can then separate any classes. Fewer are left in, so that a small table gets the
    published result, and a reduct finds columns that matter only together. Nothing is left out of
    `keep`, or if no column would remain.
    """
    codebook = stats.codebook
    is_discrete = codebook.scorable & (codebook.nominal | (codebook.distinct <= 2))
    is_discrete[keep] = False

    def are_many(mask: np.ndarray) -> bool:
        log_combinations = np.log(codebook.populated[mask]).sum()  # of the levels that have rows
        n_pairs_of_rows = max(stats.evidence.effective_rows**2 / 2, 1)
        return bool(log_combinations > np.log(n_pairs_of_rows))

    if not are_many(is_discrete):  # spares the tests for signal
        return stats.scorable
    is_noise = is_discrete & ~stats.has_signal
    others = np.flatnonzero(codebook.scorable & ~is_noise)
    return others if are_many(is_noise) and len(others) else stats.scorable
