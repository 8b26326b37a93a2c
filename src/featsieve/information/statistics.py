"""Information, in bits, between many pairs of columns at once."""

from functools import cached_property
from typing import Any

import numpy as np

from featsieve.information import chance
from featsieve.information.missing import gap_shares
from featsieve.information.provider import Provider, Work, batches, total
from featsieve.kernels.information import XLOGX, informations, spread_gaps
from featsieve.table.coded import Part
from featsieve.table.scheme import Scheme


def _count(part: Part, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
    return part.count(first, second, by_class)


class Statistics:
    """What a method may ask about a coded table, under one missing-value policy.

    `relevance` is I(column; y) and `su` the symmetric uncertainty with y. Pair methods take an
    array of columns and either one other column or an array of as many.
    """

    n_strata = 1
    _counted: np.ndarray  # each column's information with the target, just as counted
    _counter: tuple[Any, ...] = (_count,)  # what counts pairs, and its further arguments

    def __init__(self, scheme: Scheme, provider: Provider, missing: str) -> None:
        self.scheme, self.provider = scheme, provider
        self.target, self.evidence, self.given = scheme.target, scheme.evidence, scheme.adjusted
        self.n_classes = len(scheme.class_weights)
        self.live = np.flatnonzero(scheme.live)
        self.shares = gap_shares(scheme, missing)
        self.margins = self._without_gaps(scheme.margins)
        self.relevance, self.su = (own * scheme.live for own in self._relevances())
        prior = scheme.class_weights / scheme.total
        self.class_entropy = float(-prior @ np.log2(prior))

    def mutual(self, first: np.ndarray, second: Any) -> np.ndarray:
        """I(first; second)."""
        return self._pairs(first, second, "mutual")

    def uncertainty(self, first: np.ndarray, second: Any) -> np.ndarray:
        """SU(first, second)."""
        return self._pairs(first, second, "uncertainty")

    def joint(self, first: np.ndarray, second: Any) -> np.ndarray:
        """I(first, second; y)."""
        return self._pairs(first, second, "joint")

    def conditional(self, first: np.ndarray, second: Any) -> np.ndarray:
        """I(first; y | second)."""
        return self._pairs(first, second, "conditional")

    @property
    def by_stratum(self) -> np.ndarray:
        """The counts of levels x strata x classes, with gaps as they are."""
        return self.scheme.margins[:, None]

    def gather_stratified(self, work: Work, *arguments: Any) -> Any:
        """`work(part, *arguments)`, summed over parts whose classes number strata x classes."""
        return total(self.provider, work, *arguments)

    @cached_property
    def log_p(self) -> np.ndarray:
        """For each column, the log of the chance that noise would look as relevant."""
        return chance.log_p_values(self.scheme, self.relevance)

    @cached_property
    def q_values(self) -> np.ndarray:
        """For each column, the share of noise among the columns that look as relevant."""
        return self._q_values(self.log_p)

    @cached_property
    def has_signal(self) -> np.ndarray:
        """For each column, is its relevance beyond chance?"""
        return self._q_values(self._rough_log_p()) <= chance.FALSE_DISCOVERY_RATE

    def _rough_log_p(self) -> np.ndarray:
        return chance.log_p_values(self.scheme, self.relevance, all_exact=False)

    def _q_values(self, log_p: np.ndarray) -> np.ndarray:
        scheme, log_p, q = self.scheme, log_p.copy(), np.ones(len(log_p))
        log_p[scheme.dismissed] = scheme.dismissed_log_p
        tested = np.flatnonzero(log_p < 0)
        q[tested] = chance.q_values(log_p[tested], scheme.usable.sum())
        return q

    @property
    def any_signal(self) -> bool:
        return chance.is_certain(self.scheme, self.relevance) or bool(self.has_signal.any())

    def _without_gaps(self, margins: np.ndarray) -> np.ndarray:
        if self.shares is None:
            return margins
        scheme = self.scheme
        last = scheme.starts[1:] - 1
        gaps = np.repeat(margins[last] * scheme.has_gaps[:, None], scheme.levels, axis=0)
        moved = margins + gaps * self.shares[:, None]
        moved[last[scheme.has_gaps]] = 0
        return np.asarray(moved)

    def _measure(self, tables: np.ndarray, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
        sums, out = np.zeros(max(self.n_classes, 256)), np.zeros((2, len(heights)))
        informations(tables.ravel(), heights, widths, self.scheme.total, XLOGX, sums, out)
        return out

    def _relevances(self) -> Any:
        levels = self.scheme.levels
        found = self._measure(self.margins, levels, np.full(len(levels), self.n_classes))
        self._counted = found[0] * self.scheme.live
        return found

    def _with_class(self, tables: np.ndarray, heights: np.ndarray) -> np.ndarray:
        return np.asarray(self._measure(tables, heights, np.full(len(heights), self.n_classes))[0])

    def _between(self, tables: np.ndarray, a: np.ndarray, b: np.ndarray) -> Any:
        """The information and the symmetric uncertainty of pairs."""
        return self._measure(tables, self.scheme.levels[a], self.scheme.levels[b])

    def _pairs(self, first: np.ndarray, second: Any, measure: str) -> np.ndarray:
        if not len(first):
            return np.zeros(0)
        scheme, levels = self.scheme, self.scheme.levels
        if not isinstance(second, np.ndarray):
            second = np.full(len(first), second)
        by_class = measure in ("joint", "conditional")
        layers = self.n_strata * (self.n_classes if by_class else 1)

        def finish(tables: np.ndarray, a: np.ndarray, b: np.ndarray, *_: Any) -> Any:
            if self.shares is not None:
                margins = np.zeros(levels[b].sum() * layers)
                spread = (scheme.starts, scheme.has_gaps, self.shares)
                spread_gaps(tables, *spread, a, b, layers, margins)
            if not by_class:
                return self._between(tables, a, b)[int(measure == "uncertainty")]
            joint = self._with_class(tables, levels[a] * levels[b])
            if measure == "joint":
                return joint
            if self.shares is None:
                return joint - self._counted[b]
            return joint - self._with_class(margins, levels[b])  # on the same rows

        cells = int(levels[first] @ levels[second])
        steps = min(cells / 128, len(first)) * scheme.n_rows + 4 * cells * layers
        spans = batches(self.provider, len(first), cells * layers, steps)
        count, *arguments = self._counter
        jobs = [(first[span], second[span], by_class, *arguments) for span in spans]
        results = self.provider.gather(count, jobs, finish=finish)
        return np.asarray(results[0] if len(results) == 1 else np.concatenate(results))
