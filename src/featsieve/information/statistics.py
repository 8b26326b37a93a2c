"""Entropies and mutual information, in bits, for many columns and pairs of columns at once."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np

from featsieve.information.missing import gap_shares
from featsieve.information.provider import Provider, Work, batches
from featsieve.kernels.information import XLOGX, informations, spread_gaps
from featsieve.table.codebook import Codebook
from featsieve.table.coded import Part

PairMeasure = Literal["mutual", "uncertainty", "joint", "conditional"]


class SignificanceTests(Protocol):
    """Tests of each column against the target. `Statistics` describes the members."""

    @property
    def log_p(self) -> np.ndarray: ...
    @property
    def q_values(self) -> np.ndarray: ...
    @property
    def directions(self) -> np.ndarray: ...
    @property
    def has_signal(self) -> np.ndarray: ...
    @property
    def any_signal(self) -> bool: ...
    def count_signals(self, at_most: int) -> int: ...
    def leading_signals(self, count: int) -> np.ndarray: ...


class Statistics:
    """What a method may ask about a coded table, under one policy for `missing` values.

    Below, y is the target's class. Methods for pairs take an array of columns, and either one other
    column or an array of as many. `make_tests` gives the significance tests, which lie in a higher
    layer; they run only when a result is asked for.

    Attributes
    ----------
    relevance : (columns,) I(column; y), or 0 for a column that is not scorable.
    su : (columns,) The symmetric uncertainty, 2 I(column; y) / (H(column) + H(y)).
    scorable : The positions of the columns that may score above 0. They are usable (not constant,
        empty or an identifier, and with no other role), have more than one level, and have not
        been dismissed by a test of chance.
    class_entropy : H(y).
    evidence : The effective sample size, given the weights and the repeated rows.
    given : The positions of the adjusted columns.
    shares : (levels,) The share of its column's gaps that each level takes over. It is None if a
        gap is a level like any other.
    margins : (levels, classes) The counts, with the gaps shared out in that way. Here and in
        `shares`, the levels of all columns follow each other. A gap is a column's last level.
    """

    n_strata = 1  # a subclass that adjusts for some columns counts within several

    def __init__(
        self,
        codebook: Codebook,
        provider: Provider,
        missing: str,
        make_tests: Callable[["Statistics"], SignificanceTests] | None = None,
    ) -> None:
        self.codebook = codebook
        self.provider = provider
        self.target = codebook.target
        self.evidence = codebook.evidence
        self.given = codebook.adjusted
        self.n_classes = len(codebook.class_weights)
        self.scorable = np.flatnonzero(codebook.scorable)
        self.shares = gap_shares(codebook, missing)
        self.margins = self._without_gaps(codebook.margins)
        self._make_tests = make_tests

        counted, relevance, su = self._measure_relevance()
        self._counted = counted * codebook.scorable
        self.relevance = relevance * codebook.scorable
        self.su = su * codebook.scorable
        class_shares = codebook.class_weights / codebook.total
        self.class_entropy = float(-class_shares @ np.log2(class_shares))

    def mutual(self, first: np.ndarray, second: Any) -> np.ndarray:
        """I(first; second)."""
        return self._measure_pairs(first, second, "mutual")

    def uncertainty(self, first: np.ndarray, second: Any) -> np.ndarray:
        """SU(first, second)."""
        return self._measure_pairs(first, second, "uncertainty")

    def joint(self, first: np.ndarray, second: Any) -> np.ndarray:
        """I(first, second; y)."""
        return self._measure_pairs(first, second, "joint")

    def conditional(self, first: np.ndarray, second: Any) -> np.ndarray:
        """I(first; y | second)."""
        return self._measure_pairs(first, second, "conditional")

    @cached_property
    def tests(self) -> SignificanceTests:
        if self._make_tests is None:
            raise TypeError(
                "These statistics have no tests. Get them from `CodedTable.statistics`."
            )
        return self._make_tests(copy(self))  # a cycle of references would keep the table alive

    @property
    def log_p(self) -> np.ndarray:
        """(columns,) The log of the p-value, which still orders those too small for a float."""
        return self.tests.log_p

    @property
    def p_values(self) -> np.ndarray:
        """(columns,) The chance that an unrelated column would look as related to the target."""
        return np.asarray(np.exp(self.log_p))

    @property
    def q_values(self) -> np.ndarray:
        """(columns,) The least false discovery rate at which each column is a discovery."""
        return self.tests.q_values

    @property
    def has_signal(self) -> np.ndarray:
        """(columns,) Is the q-value at most 5%?"""
        return self.tests.has_signal

    @property
    def any_signal(self) -> bool:
        """Has any column a signal? This is usually far quicker than `has_signal`."""
        return self.tests.any_signal

    def count_signals(self, at_most: int) -> int:
        """How many columns have a signal, up to `at_most`. It is quick if that many clearly do."""
        return self.tests.count_signals(at_most)

    def leading_signals(self, count: int) -> np.ndarray:
        """(columns,) The log p of those with a signal, and else 0.

        On a wide table this is quick, as only the `count` most relevant columns are tested.
        """
        return self.tests.leading_signals(count)

    @property
    def directions(self) -> np.ndarray:
        """(columns,) 1 if the target rises with a column that has a signal, -1 if it falls."""
        return self.tests.directions

    def _without_gaps(self, margins: np.ndarray) -> np.ndarray:
        """`margins` (levels, any) with each column's gaps moved to its levels, by `shares`."""
        if self.shares is None:
            return margins
        codebook = self.codebook
        last_levels = codebook.starts[1:] - 1
        gaps = np.repeat(margins[last_levels] * codebook.has_gaps[:, None], codebook.levels, axis=0)
        moved = margins + gaps * self.shares[:, None]
        moved[last_levels[codebook.has_gaps]] = 0
        return np.asarray(moved)

    def _measure(self, tables: np.ndarray, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
        """(2, tables) The mutual information and the symmetric uncertainty of count tables.

        `tables` holds them one after another, and table t is `heights[t]` x `widths[t]`. Both
        results are multiplied by the table's share of all weight, which is 1 unless it lacks rows.
        """
        scratch = np.zeros(max(self.n_classes, 256))  # the widest table; a code is one byte
        out = np.zeros((2, len(heights)))
        informations(tables.ravel(), heights, widths, self.codebook.total, XLOGX, scratch, out)
        return out

    def _measure_relevance(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Three arrays (columns,): I(column; y) as counted, the relevance, and the SU with y.

        The first two are the same here. A subclass may take a bias off the second.
        """
        levels = self.codebook.levels
        information, su = self._measure(self.margins, levels, np.full(len(levels), self.n_classes))
        return information, information, su

    def _information_with_class(self, tables: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The mutual information in each of some tables of `heights[t]` x classes."""
        return np.asarray(self._measure(tables, heights, np.full(len(heights), self.n_classes))[0])

    def _information_between(self, tables: np.ndarray, a: np.ndarray, b: np.ndarray) -> Any:
        """The mutual information and the SU of the pairs of columns (a, b), from their tables."""
        return self._measure(tables, self.codebook.levels[a], self.codebook.levels[b])

    def _pair_counter(self) -> tuple[Work, tuple[Any, ...]]:
        """The work that counts the tables of pairs in one part, and its further arguments."""
        return _count_pairs, ()

    def _measure_pairs(self, first: np.ndarray, second: Any, measure: PairMeasure) -> np.ndarray:
        """Count the tables of the pairs in batches, and reduce each batch to the `measure`."""
        if not len(first):
            return np.zeros(0)
        codebook = self.codebook
        levels = codebook.levels
        if not isinstance(second, np.ndarray):
            second = np.full(len(first), second)
        by_class = measure in ("joint", "conditional")
        n_layers = self.n_strata * (self.n_classes if by_class else 1)

        def finish(tables: np.ndarray, a: np.ndarray, b: np.ndarray, *_: Any) -> Any:
            """Measure the pairs (a[t], b[t]), each with a table (a's levels, b's, n_layers)."""
            if self.shares is not None:
                # This moves the gaps within `tables`, and writes their sums over a's levels.
                second_margins = np.zeros(levels[b].sum() * n_layers)
                gaps = codebook.starts, codebook.has_gaps, self.shares
                spread_gaps(tables, *gaps, a, b, n_layers, second_margins)
            if not by_class:
                mutual, uncertainty = self._information_between(tables, a, b)
                return mutual if measure == "mutual" else uncertainty
            joint = self._information_with_class(tables, levels[a] * levels[b])
            if measure == "joint":
                return joint
            if self.shares is None:  # I(a; y | b) = I(a, b; y) - I(b; y)
                return joint - self._counted[b]
            # Gaps in a have taken rows from the joint table, so b is measured on the same rows.
            return joint - self._information_with_class(second_margins, levels[b])

        # A rough cost, to size the jobs. A pair is counted by bit sets, at a step for each cell and
        # 128 rows, or else at a step for each row. Measuring a count then takes about 4 more.
        n_cells = int(levels[first] @ levels[second])
        n_steps = min(n_cells / 128, len(first)) * codebook.n_rows + 4 * n_cells * n_layers
        spans = batches(self.provider, len(first), n_cells * n_layers, n_steps)
        count, arguments = self._pair_counter()
        jobs = [(first[span], second[span], by_class, *arguments) for span in spans]
        results = self.provider.gather(count, jobs, finish=finish)
        return np.asarray(results[0] if len(results) == 1 else np.concatenate(results))


def _count_pairs(part: Part, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
    return part.count(first, second, by_class)
