"""From a dataset to its coded table, wherever it lives, and the statistics of that table.

To code a table is to replace each value by a byte: the number of its bin or its label. Numbers are
cut at quantiles, or by minimum description length (MDL). The `Codebook` describes the coded
columns, and the `Provider` runs work on the coded rows. A table has a "design" if it has groups,
an order in time, or columns to adjust for.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, cast

import numpy as np

from featsieve.diagnostics import repeated_ids
from featsieve.errors import Message
from featsieve.inference.table import TableTests, has_design
from featsieve.information.conditional import ConditionalStatistics
from featsieve.information.local import LocalSource
from featsieve.information.provider import Provider
from featsieve.information.statistics import Statistics
from featsieve.information.strata import Strata
from featsieve.table import Dataset, screening
from featsieve.table.codebook import Codebook, Coding
from featsieve.table.context import CodingContext
from featsieve.table.reading import is_dask


class Source(Protocol):
    """A table in memory or on a cluster, read but not yet coded."""

    context: CodingContext  # the target, the columns with another role, the effective sample size

    def code(self, context: CodingContext, n_bins: int) -> tuple[Codebook, Provider]:
        """Code the table into quantile bins, or by MDL if `n_bins` is 0."""


@dataclass
class CodedTable:
    """A table's codes, and what is known of its columns. Several fits may share it."""

    codebook: Codebook
    provider: Provider
    warnings: list[Message] = field(default_factory=list)  # for each fit to pass on
    _plain: dict[str, Statistics] = field(default_factory=dict)  # by policy for missing values

    def statistics(self, missing: str = "category", by_counts: bool = True) -> Statistics:
        """The table's statistics, under a policy for `missing` values.

        Dependent rows and adjusted columns make unrelated columns look informative in the counts.
        So for a method that selects `by_counts`, a column then scores 0 unless a test that allows
        for the design finds a signal in it: a q-value of at most 5%.
        """
        codebook = self.codebook
        plain = self.plain_statistics(missing)
        if not has_design(codebook):
            return plain

        tests = plain.tests
        if by_counts:
            codebook = copy(codebook)  # other fits share the original
            codebook.dismissed = np.flatnonzero(codebook.usable & ~tests.has_signal)
            codebook.scorable = codebook.scorable & tests.has_signal
        if codebook.adjusted:
            return ConditionalStatistics(
                codebook, self.provider, missing, lambda _: tests, self._strata
            )
        return Statistics(codebook, self.provider, missing, lambda _: tests)

    def plain_statistics(self, missing: str = "category") -> Statistics:
        """The statistics as counted. Only their significance tests allow for the design."""
        if missing not in self._plain:
            self._plain[missing] = Statistics(self.codebook, self.provider, missing, TableTests)
        return self._plain[missing]

    def test_warnings(self, missing: str) -> list[Message]:
        """Warnings about the limits of the significance tests, which this does not run."""
        return cast(TableTests, self.plain_statistics(missing).tests).warnings

    @cached_property
    def _strata(self) -> Strata:
        """The rows, divided by their values in the adjusted columns."""
        return Strata.learn(self.codebook, self.provider)


def coded_table(data: Dataset, coding: Coding) -> CodedTable:
    """Code the dataset, unless it has been coded in this way before.

    If no groups were given and a column turns out to be an ID that repeats, that gives the groups.
    """
    for known, table in data.coded:  # the dataset's cache of (coding, coded table)
        # A table in memory always has its raw values. A cluster keeps them only if asked to.
        has_values = known.with_values or not table.provider.remote
        if known.covers(coding) and (has_values or not coding.with_values):
            return table

    table = _code(data, coding)
    if not table.codebook.summary.context.has_groups:
        found = repeated_ids.find(table.plain_statistics())
        if found is not None:
            table = _code(replace(data, groups=found.column), coding, found.aliases)
            table.codebook.repeated_id = found.column
            table.warnings.insert(0, found.warning)
    data.coded.append((coding, table))
    return table


def _code(data: Dataset, coding: Coding, aliases: tuple[int, ...] = ()) -> CodedTable:
    """Read and code the table. `aliases` are columns that name the same groups as `data.groups`."""
    source = _open(data, coding)
    # `aside` maps each column that is no candidate to the role that it has instead.
    source.context.aside |= dict.fromkeys(aliases, screening.GROUPS)
    codebook, provider = source.code(source.context, coding.n_bins)
    return CodedTable(codebook, provider, list(codebook.warnings))


def _open(data: Dataset, coding: Coding) -> Source:
    if not is_dask(data.X):
        return LocalSource(data, coding)
    from featsieve.distributed.coding import ClusterSource  # Dask is optional, and slow to import

    return ClusterSource(data, coding)
