"""Code a partitioned table in three passes: survey it, count it on fine grids, then code it."""

import copy
import operator
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from featsieve import progress
from featsieve.distributed.coded_parts import choose_codes, code_partition
from featsieve.distributed.grid_counts import add_counts, count_partition
from featsieve.distributed.partitions import aligned, table_partitions
from featsieve.distributed.provider import ClusterProvider, constant, merged, task
from featsieve.distributed.reader import PartitionReader, read_raw_part
from featsieve.distributed.survey import survey_table
from featsieve.distributed.target import ClusterLabels, detached_labels
from featsieve.information.provider import Provider, total
from featsieve.table import Dataset
from featsieve.table.codebook import Codebook, Coding
from featsieve.table.context import CodingContext
from featsieve.table.evidence.repeats import evidence_of_repeats
from featsieve.table.roles import ROLES, named_columns, roles
from featsieve.table.row_keys import key_rows
from featsieve.table.series import column_of
from featsieve.table.targets import Censored, Labels
from featsieve.table.targets.whole_numbers import ORDER_ROWS, contradicts_order


class ClusterSource:
    """Reads a Dask table and learns its `context`: the target, and what the rows are worth."""

    def __init__(self, data: Dataset, coding: Coding) -> None:
        self.coding = coding
        tables = table_partitions(data.X)
        n_columns = data.X.shape[1]
        header = getattr(data.X, "columns", None if data.names is None else pd.Index(data.names))
        named = named_columns(data, header, n_columns)
        labels = _partition_labels(data, named, tables)

        progress.report("reading partitions", 0, 3)
        self.survey, held_labels = survey_table(tables, labels, coding.categorical)
        if self.survey.columns.header is None:
            self.survey.columns.header = header
        # For each partition with rows that count: its table, its labels and its offset.
        self.partitions = []
        offset = 0
        for number, size in self.survey.parts:
            self.partitions.append((tables[number], labels[number], offset))
            offset += size

        all_labels = ClusterLabels(held_labels)
        aside = roles(named, coding.adjust, header, n_columns)
        self.context = CodingContext.learn(all_labels, coding.target, aside)
        progress.report("reading partitions", 1, 3)
        if isinstance(self.context.target, Censored):
            self._set_random_shares()
        self._count()
        if self.context.target.may_be_labels and self._target_is_labels():
            self.context = CodingContext.learn(all_labels, "classes", aside)
            self._count()
        self._measure_evidence(all_labels)

    def code(self, context: CodingContext, n_bins: int) -> tuple[Codebook, Provider]:
        """Code the table into quantile bins, or by MDL if `n_bins` is 0."""
        survey = constant(self.survey)
        lookup = task(choose_codes, survey, constant(context), self.counts, n_bins).compute()
        progress.report("reading partitions", 2, 3)
        with_values = self.coding.with_values
        parts = self._each_partition(code_partition, context, constant(lookup), with_values)
        provider = ClusterProvider(
            dask.persist(*parts), self._each_partition(read_raw_part, context)
        )
        margins = total(provider, operator.attrgetter("margins"))
        return Codebook(self.survey.columns, self.survey.n_rows, lookup.summary, margins), provider

    def _each_partition(self, work: Any, context: CodingContext, *arguments: Any) -> list[Any]:
        """The tasks `work(reader, *arguments, X, labels, offset)`."""
        reader = constant(PartitionReader(self.coding.categorical, self.survey.columns, context))
        return [task(work, reader, *arguments, *partition) for partition in self.partitions]

    def _count(self) -> None:
        """Count each column on its grid and list the distinct rows. Both stay on the cluster."""
        counted = self._each_partition(count_partition, self.context, constant(self.survey))
        summed = merged(counted, add_counts)
        self.counts, self.distinct_rows = dask.persist(summed[0], summed[1])

    def _target_is_labels(self) -> bool:
        """Do the columns show that the order of the target's values means nothing?"""
        # The counts are scaled to as many rows as a table in memory is judged by.
        scale = min(self.survey.n_rows, ORDER_ROWS) / self.context.evidence.total
        n_levels = np.diff(self.survey.grid_starts)
        layout = constant(n_levels), constant(self.survey.columns.nominal)
        return bool(task(contradicts_order, self.counts * scale, *layout).compute())

    def _set_random_shares(self) -> None:
        """Let the rows' contents fix the classes that a censored target draws at random."""
        provider = ClusterProvider(self._each_partition(read_raw_part, self.context))
        positions = self.context.compared(np.zeros(len(self.survey.columns), bool))
        keys = key_rows(partial(total, provider), positions, positions).keys
        context = constant(self.context)
        for index, (X, labels, offset) in enumerate(self.partitions):
            own_keys = constant(keys[offset : offset + self.survey.parts[index][1]])
            self.partitions[index] = X, task(_with_random_shares, labels, context, own_keys), offset

    def _measure_evidence(self, labels: ClusterLabels | None) -> None:
        """Take weights and repeated rows into account, and with `labels` rebin a quantity."""
        if not len(self.context.compared(self.survey.is_identifier)):
            return
        evidence = evidence_of_repeats(self.distinct_rows.compute())
        target = self.context.target
        self.context = self.context.with_evidence(evidence, labels)
        if self.context.target is not target:
            self._count()
            self._measure_evidence(None)


def _partition_labels(data: Dataset, named: dict[str, int], tables: list[Any]) -> list[Any]:
    """A task for the Labels of each partition. `named` has the roles that columns of X play."""
    given = []
    for name in ("y", "sample_weight", *ROLES):
        if name in named:
            given.append([task(column_of, X, named[name]) for X in tables])
        else:
            given.append(aligned(getattr(data, name), name, data.X, tables))
    # A shuffle orders its rows anew each time, so every pass reads X and these together.
    return [task(detached_labels, *own) for own in zip(*given, strict=True)]


def _with_random_shares(labels: Labels, context: CodingContext, keys: np.ndarray) -> Labels:
    rows = context.rows(labels).order
    labels = copy.copy(labels)
    labels.set_random_shares(rows, keys)
    return labels
