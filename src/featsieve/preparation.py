"""From a dataset to its coded table, wherever it lives."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from featsieve.diagnostics import repeated_ids
from featsieve.errors import Message
from featsieve.information.conditional import ConditionalStatistics
from featsieve.information.dependence.inflation import measure_inflation
from featsieve.information.local import LocalSource
from featsieve.information.provider import Provider
from featsieve.information.statistics import Statistics
from featsieve.information.strata import Strata
from featsieve.table import Dataset, screening
from featsieve.table.reading import is_dask
from featsieve.table.scheme import Coding, Scheme
from featsieve.table.study import Study

BLIND_BINS = 17  # a prime, so that a rising column does not step where a rising target does
DOUBTFUL_INFLATION = 2


class Source(Protocol):
    study: Study  # with weights and repeats accounted for

    def code(self, study: Study, n_bins: int) -> tuple[Scheme, Provider]:
        """Code the table into quantile bins, or by MDL if `n_bins` is 0."""


@dataclass
class CodedTable:
    scheme: Scheme
    provider: Provider
    strata: Strata | None = None
    warnings: list[Message] = field(default_factory=list)  # for each fit to pass on

    def statistics(self, missing: str = "category") -> Statistics:
        if self.strata is None:
            return Statistics(self.scheme, self.provider, missing)
        return ConditionalStatistics(self.scheme, self.provider, missing, self.strata)


def coded_table(data: Dataset, coding: Coding) -> CodedTable:
    """Code the dataset, unless it has been coded in this way before."""
    for known, table in data.coded:
        has_values = known.with_values or not table.provider.remote
        if known.covers(coding) and (has_values or not coding.with_values):
            return table
    table = _coded(data, coding)
    if data.groups is None:
        table = _grouped_by_id(table, data, coding) or table
    data.coded.append((coding, table))
    return table


def _source(data: Dataset, coding: Coding) -> Source:
    if not is_dask(data.X):
        return LocalSource(data, coding)
    from featsieve.distributed.coding import ClusterSource

    return ClusterSource(data, coding)


def _coded(data: Dataset, coding: Coding, aliases: tuple[int, ...] = ()) -> CodedTable:
    source, dependence = _source(data, coding), (data.groups is not None, data.order is not None)
    source.study.aside |= dict.fromkeys(aliases, screening.GROUPS)
    study = source.study
    if any(dependence):
        scheme, provider = source.code(replace(study, is_blind=True), BLIND_BINS)
        inflation = measure_inflation(scheme, provider, *dependence)
        study = replace(source.study, evidence=replace(scheme.evidence, inflation=inflation))
    table = CodedTable(*source.code(study, coding.n_bins))
    table.warnings += table.scheme.warnings
    if study.adjusted:
        table.strata = Strata.learn(table.scheme, table.provider)
    if study.adjusted or any(dependence):
        _dismiss_unproven(table)
    return table


def _dismiss_unproven(table: CodedTable) -> None:
    """Strata and dependent rows make noise score high, so a column then needs a signal."""
    scheme, stats = table.scheme, table.statistics()
    doubtful = (scheme.evidence.inflation > DOUBTFUL_INFLATION) | (table.strata is not None)
    scheme.dismiss(np.flatnonzero(doubtful & scheme.usable & ~stats.has_signal), stats.log_p)


def _grouped_by_id(table: CodedTable, data: Dataset, coding: Coding) -> CodedTable | None:
    """The table coded again, if a column turns out to be an ID that repeats."""
    found = repeated_ids.find(table.statistics())
    if found is None:
        return None
    grouped = _coded(replace(data, groups=found.column), coding, found.aliases)
    grouped.scheme.repeated_id = found.column
    grouped.warnings.insert(0, found.warning)
    return grouped
