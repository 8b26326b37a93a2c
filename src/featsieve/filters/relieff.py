"""Kononenko's ReliefF."""

import numpy as np

from featsieve.filters.relief.neighbours import Probes, weighted_differences
from featsieve.information.statistics import Statistics


def weighed_columns(stats: Statistics) -> np.ndarray:
    """Numbers count whether MDL cuts them or not, unless the evidence has dismissed them."""
    weighed = stats.scheme.usable & (stats.scheme.live | ~stats.scheme.nominal)
    weighed[stats.scheme.dismissed] = False
    return np.flatnonzero(weighed)


def relieff(stats: Statistics, n_neighbors: int, probes: np.ndarray) -> np.ndarray:
    """Each column's mean difference to a probe's nearest misses, less that to its nearest hits."""
    scheme = stats.scheme
    prior = scheme.class_weights / scheme.total

    def factors(probes: Probes) -> np.ndarray:
        hits = probes.classes[:, None] == np.arange(stats.n_classes)
        misses = prior / (1 - prior[probes.classes, None])
        return np.asarray(np.where(hits, -1, misses) * probes.masses[:, None])

    columns = weighed_columns(stats)
    weights = np.zeros(len(scheme))
    if len(columns):
        sums, mass = weighted_differences(stats, columns, probes, n_neighbors, factors)
        weights[columns] = sums / mass
    return weights
