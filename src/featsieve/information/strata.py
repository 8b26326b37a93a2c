"""Part the rows into strata within which the adjusted columns say nothing of the target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.information.provider import Provider, total
from featsieve.information.stratified import stratified_log_p
from featsieve.table.coded import Part, running
from featsieve.table.scheme import Scheme

ROWS_PER_CELL = 20
MOST_CELLS = 512
MOST_LAYERS = 30_000  # strata x classes, which are numbered in 16 bits
ROWS_PER_CLASS = 50  # in a stratum that information is measured in
FEW_STRATA = 4
GRID = 4_096


@dataclass
class Strata:
    """Tests need fine strata, or the adjusted columns would still show through. Information needs
    full ones, or chance would inflate it. So it is measured where like strata are joined."""

    count: int
    parts: Any  # each part again, with a class for each stratum and class
    margins: np.ndarray  # levels x (strata x classes)
    log_p: np.ndarray  # of each column

    @classmethod
    def learn(cls, scheme: Scheme, provider: Provider) -> "Strata":
        """Each combination of the adjusted columns is a stratum, if the rows can fill them.

        Otherwise rows are ranked by what those columns predict, as by a propensity score.
        """
        columns, k = np.array(scheme.adjusted), scheme.target.n_classes
        sizes, rows = scheme.levels[columns], scheme.evidence.independent
        room = max(min(rows / ROWS_PER_CELL, MOST_CELLS), sizes.max())
        if np.prod(sizes, dtype=float) <= min(room, MOST_LAYERS // k):
            strides = np.cumprod(sizes) // sizes
            terms = [np.arange(size) * stride for size, stride in zip(sizes, strides, strict=True)]
            masses = total(provider, _masses, columns, terms, int(np.prod(sizes)))
            strata = (np.cumsum(masses > 0) - 1).clip(0)
        else:
            terms = _predicted_terms(scheme, provider, columns)
            masses = total(provider, _masses, columns, terms, GRID + len(columns))
            count = min(scheme.found.study.n_strata, MOST_LAYERS // k)
            strata = ((masses.cumsum() - masses / 2) / scheme.total * count).astype(int)
            strata = np.searchsorted(np.unique(strata[masses > 0])[:-1], strata)

        def layered(strata: np.ndarray) -> tuple[int, Any, np.ndarray]:
            parts = provider.each(_layered, columns, terms, strata, count := int(strata.max()) + 1)
            return count, parts, total(provider, _margins, parts)

        count, _, margins = fine = layered(strata)
        margins = margins.reshape(-1, count, k)
        log_p = stratified_log_p(scheme, margins)
        if count <= (most := max(int(rows / ROWS_PER_CLASS / k), FEW_STRATA)):
            return cls(*fine, log_p)
        return cls(*layered(_joined(margins[: scheme.levels[0]].sum(axis=0), most)[strata]), log_p)


def _joined(counts: np.ndarray, most: int) -> np.ndarray:
    """A new number for each stratum, given its counts by class, that joins those most alike."""
    sizes = counts.sum(axis=1)
    lifts = counts / sizes[:, None] - counts.sum(axis=0) / sizes.sum()
    scores = lifts @ np.linalg.eigh((lifts.T * sizes) @ lifts)[1][:, -1]
    places = np.unique(scores.round(9), return_inverse=True)[1]
    shares = np.bincount(places, sizes) / sizes.sum()
    return np.unique(((shares.cumsum() - shares / 2) * most).astype(int), return_inverse=True)[1][
        places
    ]


def _predicted_terms(scheme: Scheme, provider: Provider, columns: np.ndarray) -> list[np.ndarray]:
    """Each level's term in an additive model of the target, in whole steps that sum to GRID."""
    sizes, counts = scheme.levels[columns], scheme.margins[scheme.level_numbers(columns)]
    first, second = (columns[side.ravel()] for side in np.indices((len(columns),) * 2))
    tables = total(provider, _count, first, second)
    tables = iter(np.split(tables, np.cumsum(np.outer(sizes, sizes))[:-1]))
    gram = np.block([[next(tables).reshape(a, b) for b in sizes] for a in sizes])
    lifts = counts - np.outer(counts.sum(axis=1), scheme.class_weights / scheme.total)
    if scheme.target.ordered and scheme.target.heights is not None:
        lifts = lifts @ scheme.target.heights[:, None]
    ridge = np.eye(len(gram)) * scheme.total / scheme.evidence.rows
    effects = np.linalg.solve(gram + ridge, lifts)
    leading = effects @ np.linalg.eigh(effects.T @ lifts)[1][:, -1]
    terms = [own - own.min() for own in np.split(leading, running(sizes)[1:-1])]
    step = max(sum(own.max() for own in terms), 1e-12) / GRID
    return [np.rint(own / step).astype(int) for own in terms]


def _count(part: Part, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return part.count(first, second, False)


def _cells(part: Part, columns: np.ndarray, terms: list[np.ndarray]) -> np.ndarray:
    lines = zip(terms, part.lines(columns), strict=True)
    return np.asarray(sum(own.take(line) for own, line in lines))


def _masses(part: Part, columns: np.ndarray, terms: list[np.ndarray], count: int) -> np.ndarray:
    return np.bincount(_cells(part, columns, terms), part.rows.masses, count)


def _layered(
    part: Part, columns: np.ndarray, terms: list[np.ndarray], strata: np.ndarray, count: int
) -> Part:
    k = part.rows.n_classes
    return part.regrouped(strata[_cells(part, columns, terms)] * k + part.rows.classes, count * k)


def _margins(part: Part, layered: Part) -> np.ndarray:
    return layered.margins
