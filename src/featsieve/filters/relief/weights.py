"""ReliefF's weight of each column.

I. Kononenko, "Estimating attributes: analysis and extensions of RELIEF", ECML, 1994.
"""

import numpy as np

from featsieve.filters.relief.neighbours import Probes, weighted_differences
from featsieve.information.statistics import Statistics


def weighed_columns(stats: Statistics) -> np.ndarray:
    """The columns that enter the distances and get a weight.

    A nominal column needs two levels, which is what `scorable` says. A numeric one counts even if
    the minimum description length rule left it in one bin, since ReliefF reads raw values. A column
    that was dismissed as showing no signal, given `adjust`, `groups` or `order`, does not.
    """
    codebook = stats.codebook
    is_weighed = codebook.usable & (codebook.scorable | ~codebook.nominal)
    is_weighed[codebook.dismissed] = False
    return np.flatnonzero(is_weighed)


def relieff(stats: Statistics, n_neighbors: int, probe_rows: np.ndarray) -> np.ndarray:
    """The weights of all columns: the mean, over the sorted `probe_rows`, of

        sum over classes c other than the probe's own of P(c) / (1 - P(own)) * d(c),  less d(own)

    where d(c) is the column's mean difference to the probe's `n_neighbors` nearest rows of class c.
    A probe is a row whose neighbours are sought, and P(c) is the share of class c.
    """
    codebook = stats.codebook
    prior = codebook.class_weights / codebook.total

    def class_factors(probes: Probes) -> np.ndarray:
        """(n_probes, n_classes) The factor of each d(c) above, times the probe's weight."""
        is_own_class = probes.classes[:, None] == np.arange(stats.n_classes)
        miss_factors = prior / (1 - prior[probes.classes, None])
        return np.asarray(np.where(is_own_class, -1, miss_factors) * probes.weights[:, None])

    columns = weighed_columns(stats)
    weights = np.zeros(len(codebook))
    if len(columns):
        sums, probe_weight = weighted_differences(
            stats, columns, probe_rows, n_neighbors, class_factors
        )
        weights[columns] = sums / probe_weight
    return weights
