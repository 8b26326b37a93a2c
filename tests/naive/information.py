"""Entropy and information in bits, under each missing-value policy."""

from collections import Counter
from functools import cache
from itertools import product
from math import isnan, prod

from naive.binning import entropy

GAP, Y = "gap", "y"


class Table:
    """Columns of levels. A cell is {level: share}, so a gap may be spread out or left out."""

    def __init__(self, X, y, weights=None, missing="category"):
        self.weights = [1] * len(y) if weights is None else list(weights)
        self.total, self.width = sum(self.weights), X.shape[1]
        self.y = list(y)
        self.values = [[GAP if isnan(value) else value for value in x] for x in X.T.tolist()]
        self.varying = [j for j, x in enumerate(self.values) if len(set(x)) > 1]
        self.cells = {Y: [{label: 1} for label in self.y]}
        for j, x in enumerate(self.values):
            gap = self._gap(j, missing)
            self.cells[j] = [gap if value == GAP else {value: 1} for value in x]
        self.counts, self.mutual, self.su = map(cache, (self.counts, self.mutual, self.su))

    def _masses(self, j):
        masses = Counter()
        for value, weight in zip(self.values[j], self.weights, strict=True):
            masses[value] += weight
        return masses

    def _gap_entropy(self, j):
        gaps = self._masses(j)[GAP]
        return entropy([gaps, self.total - gaps])

    def _gap(self, j, missing):
        if missing == "category":
            return {GAP: 1}
        masses = self._masses(j)
        if missing == "ignore" or not masses.pop(GAP, 0):
            return {}
        modes = [level for level, mass in masses.items() if mass == max(masses.values())]
        filled = 1
        if missing == "entropy":
            filled -= self._gap_entropy(j) / sum(map(self._gap_entropy, range(self.width)))
        return {level: filled / len(modes) for level in modes}

    def counts(self, *columns):
        counts = Counter()
        for i, weight in enumerate(self.weights):
            for parts in product(*(self.cells[j][i].items() for j in columns)):
                levels, shares = zip(*parts, strict=True)
                counts[levels] += weight * prod(shares)
        return counts

    def _entropies(self, *columns):
        """The share of the rows that count, and the entropy of any of `columns` on those rows."""
        counts = self.counts(*columns)

        def h(*places):
            margin = Counter()
            for levels, mass in counts.items():
                margin[tuple(levels[place] for place in places)] += mass
            return entropy(margin.values())

        return sum(counts.values()) / self.total, h

    def mutual(self, a, b=Y):
        share, h = self._entropies(a, b)
        return share * (h(0) + h(1) - h(0, 1))

    def su(self, a, b=Y):
        _, h = self._entropies(a, b)
        return 2 * self.mutual(a, b) / (h(0) + h(1)) if h(0) + h(1) > 1e-12 else 0.0

    def joint(self, a, b):
        """I(a, b; y)."""
        share, h = self._entropies(a, b, Y)
        return share * (h(0, 1) + h(2) - h(0, 1, 2))

    def conditional(self, a, b):
        """I(a; y | b)."""
        share, h = self._entropies(a, b, Y)
        return share * (h(0, 1) + h(1, 2) - h(1) - h(0, 1, 2))
