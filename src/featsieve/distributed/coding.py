"""Code a partitioned table in three passes: survey it, count it on fine grids, then code it.

To code a column is to give each row one byte, for its bin or label. A column's grid has a cell for
each of its distinct values, or of a sample of them. A row counts if it has a target and a weight
above 0. A partition's `Labels` are its target, weights, groups and times.
"""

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
    """Makes the first two passes over a Dask table. `code` makes the third.

    Attributes
    ----------
    survey : Each column's type and grid.
    partitions : For each partition with rows that count: the tasks of its X and of its `Labels`,
        and its offset, which is the number of rows that count in earlier partitions.
    context : The target, the columns with another role, and the effective sample size.
    counts : A task for the (cells, classes) counts on the grids, column after column.
    distinct_rows : A task for the list of distinct rows, which gives the effective sample size.
    """

    def __init__(self, data: Dataset, coding: Coding) -> None:
        self.coding = coding
        tables = table_partitions(data.X)
        n_columns = data.X.shape[1]
        header = getattr(data.X, "columns", None if data.names is None else pd.Index(data.names))
        named = named_columns(data, header, n_columns)  # `groups` and `order`, if columns of X
        labels = _partition_labels(data, named, tables)

        progress.report("reading partitions", 0, 3)
        self.survey, held_labels = survey_table(tables, labels, coding.categorical)
        if self.survey.columns.header is None:
            self.survey.columns.header = header
        self.partitions = []
        offset = 0
        for number, size in self.survey.parts:
            self.partitions.append((tables[number], labels[number], offset))
            offset += size

        all_labels = ClusterLabels(held_labels)
        role_of_column = roles(named, coding.adjust, header, n_columns)
        self.context = CodingContext.learn(all_labels, coding.target, role_of_column)
        progress.report("reading partitions", 1, 3)
        if isinstance(self.context.target, Censored):
            self._set_random_shares()
        self._count()
        # Whole numbers that were taken for a quantity may turn out to be class labels.
        if self.context.target.may_be_labels and self._target_is_labels():
            self.context = CodingContext.learn(all_labels, "classes", role_of_column)
            self._count()
        self._measure_evidence(all_labels)

    def code(self, context: CodingContext, n_bins: int) -> tuple[Codebook, Provider]:
        """Code the table into quantile bins, or by minimum description length if `n_bins` is 0."""
        survey = constant(self.survey)
        lookup = task(choose_codes, survey, constant(context), self.counts, n_bins).compute()
        progress.report("reading partitions", 2, 3)
        with_values = self.coding.with_values
        parts = self._each_partition(code_partition, context, constant(lookup), with_values)
        raw_parts = self._each_partition(read_raw_part, context)
        provider = ClusterProvider(dask.persist(*parts), raw_parts)
        margins = total(provider, operator.attrgetter("margins"))  # (all levels, classes) counts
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
        """Give each row a number from 0 to 1, by which a censored row's time of event is drawn.

        It comes from a hash of the row's contents, so the order of the rows does not matter.
        """
        provider = ClusterProvider(self._each_partition(read_raw_part, self.context))
        positions = self.context.compared(is_identifier=np.zeros(len(self.survey.columns), bool))
        keys = key_rows(partial(total, provider), positions, positions).keys
        context = constant(self.context)
        for index, (X, labels, offset) in enumerate(self.partitions):
            _, n_rows = self.survey.parts[index]
            own_keys = constant(keys[offset : offset + n_rows])
            self.partitions[index] = X, task(_with_random_shares, labels, context, own_keys), offset

    def _measure_evidence(self, labels: ClusterLabels | None) -> None:
        """Put into `context` the effective sample size, given the weights and the repeated rows.

        With `labels`, a quantity may get fewer bins, to suit that size. All is then counted again.
        """
        if not len(self.context.compared(self.survey.is_identifier)):
            return
        evidence = evidence_of_repeats(self.distinct_rows.compute())
        target = self.context.target
        self.context = self.context.with_evidence(evidence, labels)
        if self.context.target is not target:
            self._count()
            self._measure_evidence(None)


def _partition_labels(data: Dataset, named: dict[str, int], tables: list[Any]) -> list[Any]:
    """A task for the Labels of each partition.

    `named` maps "groups" and "order" to a position, if they are given as a column of X.
    """
    given = []
    for name in ("y", "sample_weight", *ROLES):
        if name in named:
            given.append([task(column_of, X, named[name]) for X in tables])
        else:
            given.append(aligned(getattr(data, name), name, data.X, tables))
    # A shuffled Dask frame orders its rows anew each time that it is computed. So these stay
    # tasks, and every pass reads them together with X.
    return [task(detached_labels, *own) for own in zip(*given, strict=True)]


def _with_random_shares(labels: Labels, context: CodingContext, keys: np.ndarray) -> Labels:
    """A copy of `labels` with random shares from `keys`, a hash for each row that counts."""
    rows = context.rows(labels).order
    labels = copy.copy(labels)
    labels.set_random_shares(rows, keys)
    return labels
