"""How far repeats, by weight or by duplicated rows, are new evidence.

Equal rows are independent where the table has so few possible rows that chance must repeat them.
Copies, class weights and survey weights repeat rare patterns as much as common ones, so the
weight of the rare patterns, less what chance gives them, is the weight of one independent row.
"""

import numpy as np
import pandas as pd

from featsieve.table.evidence.account import Evidence
from featsieve.table.evidence.patterns import Patterns
from featsieve.table.rows import Rows

NEGLIGIBLE = 0.1  # repeats that inflate a test by less than this share are ignored
SATURATION = 0.7, 0.9  # over this range of coverage, counts come to be taken as they are
MOST_RELISTED = 32  # a table that lists more rows than this again is no frequency table
MOST_REPEATS = 10  # small whole weights are repeats even then
COLLIDING = 0.005  # of the rows meet another target under the same columns
FEW_PATTERNS = 16
FEW_LEVELS = 8


def weigh_repeats(patterns: Patterns, n_columns: int) -> Evidence:
    sample = _Sample(patterns)
    _, weights, squares, _ = patterns.totals
    trust = np.interp(sample.saturation(), SATURATION, (0, 1))
    listed = _listed_lumps(sample)
    rare_lumps, rare_copies = sample.rare_lumps()
    rare_lumps = np.maximum(rare_lumps, np.maximum(listed, squares / weights * sample.is_partial))
    lumps = rare_lumps ** (1 - trust) * listed**trust
    copies = np.minimum(np.maximum(rare_copies, listed) ** (1 - trust) * listed**trust, lumps)
    copies = np.minimum(copies, weights / sample.distinct)

    independent = weights / copies
    repeats = sample.by_class((patterns.masses - 1).clip(0)) / sample.shares
    share = (independent - sample.distinct).sum() / repeats.sum() if repeats.sum() > 1e-9 else 1.0
    total = float(weights.sum())
    rows = total / _design_effect(lumps, weights / total)
    ones, share = np.broadcast_to(1.0, n_columns), float(np.clip(share, 0, 1))
    return Evidence(total, rows, share, lumps, copies, float(independent.sum()), ones)


def weigh_distinct_rows(rows: Rows, n_columns: int) -> Evidence:
    """The same where no row has a twin, and there are too many possible rows to expect one."""
    weights = rows.class_weights
    lumps = np.bincount(rows.classes, rows.weights**2) / weights
    total, copies, ones = weights.sum(), weights / np.diff(rows.bounds), np.ones(n_columns)
    share = float(rows.weights.max() <= 1 + 1e-9)
    effective = total / _design_effect(lumps, weights / total)
    return Evidence(float(total), float(effective), share, lumps, copies, len(rows), ones)


def _design_effect(lumps: np.ndarray, prior: np.ndarray) -> float:
    """By how much such lumps inflate a chi-squared test against the classes.

    It is the mean of Rao and Scott's eigenvalues, each weighted by itself.
    """
    if np.ptp(lumps) == 0:
        return float(lumps[0])
    return float((lumps**2 @ (1 - 2 * prior) + (lumps @ prior) ** 2) / (lumps @ (1 - prior)))


def _listed_lumps(sample: "_Sample") -> np.ndarray:
    """The lumps that show even where chance repeats every row."""
    patterns = sample.patterns
    rows, weights, squares, fractional = patterns.totals
    lumps = squares / weights
    varied = squares * rows > weights**2 * (1 + 1e-9)
    small = varied & (lumps <= MOST_REPEATS) & ~fractional.any()
    relisted = (patterns.listings - 1).sum() > MOST_RELISTED
    lumps = np.where(relisted & ~small, lumps, np.minimum(lumps, 1))
    if fractional.any() or patterns.masses.max() > 2**53:
        return lumps
    # Counts with a common divisor are copies, unless they are few or merely round.
    starts = np.searchsorted(patterns.classes, np.arange(len(rows)))
    divisors = np.gcd.reduceat(patterns.masses.astype(np.int64), starts)
    unlike = ~pd.Index(patterns.masses * len(rows) + patterns.classes).duplicated()
    surprise = (
        (np.bincount(patterns.classes) - 1) * np.log(divisors) * (sample.by_class(unlike) > 2)
    )
    surprise = surprise.sum() if np.ptp(divisors) == 0 else surprise
    return np.maximum(lumps, divisors * ((surprise > np.log(300)) & (divisors % 5 > 0)))


class _Sample:
    """The listed patterns under two accounts of chance: that the columns are independent, and
    that the target is independent of the columns."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns, self.weights = patterns, patterns.totals[1]
        masses, classes = patterns.masses, patterns.classes
        self.listed = self.by_class(masses)
        self.shares = self.by_class(patterns.listings) / patterns.totals[0]
        self.is_partial = self.shares < 1
        self.distinct = np.bincount(classes) / self.shares

        scaled = masses / self.listed[classes] * self.weights[classes] / self.weights.sum()
        self.priors = _sums(_numbered(patterns.targets), scaled).clip(max=1 - 1e-12)
        self.twins = _numbered(patterns.keys)
        last = [patterns.keys[classes == c].max() for c in np.flatnonzero(self.is_partial)]
        self.whole = patterns.keys <= min(last, default=patterns.keys.max())  # in every class
        self.mixing = self._mixing()

        # The chance of each pattern: among all rows, in its class, and going by the others there.
        self.pooled, self.within, self.others = np.ones((3, len(masses)))
        rest = self.listed[classes] - masses
        for number, levels in enumerate(map(_numbered, [patterns.targets, *patterns.fields.T])):
            # A field whose values hardly ever recur is a measurement, with many more to come.
            lonely = np.count_nonzero(np.bincount(levels) == 1)
            recurs = number and (patterns.is_discrete or self.mixing > 1e-12)
            reach = 1 if recurs or lonely <= FEW_LEVELS else 1 - lonely / len(levels)
            alike = _sums(_numbered(levels * len(self.weights) + classes), masses)
            self.pooled *= reach * (_sums(levels, masses) / masses.sum() if number else 1)
            self.within *= reach * alike / self.listed[classes]
            self.others *= np.divide(alike - masses, rest, out=np.ones(len(rest)), where=rest > 0)

    def by_class(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.patterns.classes, values, len(self.weights))

    def _mixing(self) -> float:
        """How much of the target's range is seen among rows with equal columns, from 0 to 1."""
        twins, priors = self.twins[self.whole], self.priors[self.whole]
        likeliest = np.zeros(twins.max() + 1)
        np.maximum.at(likeliest, twins, priors)
        return float(
            (np.bincount(twins, priors) - likeliest).sum() / (1 - likeliest[likeliest > 0]).sum()
        )

    def saturation(self) -> float:
        """How much of what could occur the table has seen, by the most favourable account."""
        within = (self.by_class(self.within) / self.shares) @ self.weights / self.weights.sum()
        pooled = (self.pooled / np.bincount(self.twins)[self.twins]).sum() / self.shares.mean()
        # Columns that decide the target cover each class only in part, but never mix classes.
        count, unlike = len(self.twins), 1 - self.priors @ self.patterns.masses / self.listed.sum()
        telling = pooled * count * unlike >= 4 or (count <= FEW_PATTERNS and pooled >= 0.01)
        return 1.0 if telling and self.mixing < 1e-12 else max(within, self.mixing)

    def rare_lumps(self) -> tuple[np.ndarray, np.ndarray]:
        """For each class, the weighted and the plain mean weight of an independent row."""
        masses, classes = self.patterns.masses, self.patterns.classes
        expected = self.others * self.weights[classes]
        # Where the columns do repeat by chance, they may depend on each other, so only the
        # rarer half of the patterns counts, and only if most of those are repeated.
        collides = self.mixing > 1e-12
        rare = self.others * self.distinct[classes] <= (0 if collides else 1e-3)
        chances = pd.Series(self.others).groupby(classes)
        rare |= self.others <= chances.median().to_numpy()[classes]
        unlike = _sums(self.twins, masses) - masses
        mass, squares = self.by_class(masses * rare), self.by_class(masses**2 * rare)
        by_chance = np.maximum(
            self.by_class(masses * rare * expected),
            self.by_class(masses * rare * unlike * self.priors / (1 - self.priors)),
        )
        lumps = (squares - by_chance) / mass
        if not self.patterns.totals[3].any():
            lumps[lumps < 1 + NEGLIGIBLE + 2 * np.sqrt(2 * by_chance) / mass] = 1
            single = 2 * self.by_class(rare & (masses == 1)) > self.by_class(rare)
            lumps[single & (self.mixing > COLLIDING)] = 1
        return lumps, lumps * mass**2 / squares / self.by_class(rare)


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.asarray(pd.factorize(keys)[0])


def _sums(levels: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """For each item, the weight of its level."""
    return np.asarray(np.bincount(levels, masses)[levels])
