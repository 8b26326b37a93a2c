"""A table in memory, ready to be coded: to get one byte a cell, for its bin or label."""

from dataclasses import replace

import numpy as np

from featsieve import progress
from featsieve.information.provider import LocalProvider, Provider
from featsieve.table import Dataset
from featsieve.table.codebook import Codebook, Coding
from featsieve.table.coding import code_table
from featsieve.table.context import CodingContext
from featsieve.table.duplicates import has_duplicates
from featsieve.table.evidence.distinct_rows import DistinctRows
from featsieve.table.evidence.repeats import evidence_of_repeats, evidence_of_weights
from featsieve.table.reading import read_columns
from featsieve.table.roles import named_columns, read_labels, roles
from featsieve.table.row_keys import KeyedRows, RawPart, key_rows
from featsieve.table.rows import Rows
from featsieve.table.sampling import draw_rows
from featsieve.table.targets import Censored
from featsieve.table.targets.whole_numbers import ORDER_ROWS, contradicts_order

# A weighted table with more rows is taken for a frequency table only if some rows agree in their
# columns, as when one combination of values is listed with several targets.
MAX_FREQUENCY_ROWS = 1_000
ORDER_BINS = 8  # of each column, where the columns are asked whether a target's order matters


class LocalSource:
    """Reads a table, and learns what coding needs to know beside the values.

    Attributes
    ----------
    columns : The values, typed but not yet binned.
    labels : The target, weights, groups and times.
    rows : The rows that have a target and a weight above 0, sorted by class.
    context : The target's kind and classes, the columns with another role, and the "evidence":
        the effective sample size, given the weights and the repeated rows.
    """

    context: CodingContext
    rows: Rows

    def __init__(self, data: Dataset, coding: Coding) -> None:
        progress.report("coding columns")
        self.columns = columns = read_columns(data.X, coding.categorical, names=data.names)
        named = named_columns(data, columns.header, len(columns))  # `groups` and `order`, if in X
        self.labels = read_labels(data, named, columns.n_rows)
        role_of_column = roles(named, coding.adjust, columns.header, len(columns))
        self._learn_target(coding.target, role_of_column)
        # Whole numbers that were taken for a quantity may turn out to be class labels.
        if self.context.target.may_be_labels and self._target_is_labels():
            self._learn_target("classes", role_of_column)
        if isinstance(self.context.target, Censored):
            # A censored row's class is drawn at random, by a hash of the row's contents.
            self.labels.set_random_shares(self.rows.order, self._keyed_rows().keys)
            self.rows = self.context.rows(self.labels)
        self.context.counts_pairs = coding.counts_pairs
        self._measure_evidence(is_identifier=np.zeros(len(columns), bool))
        self._knows_identifiers = False

    def code(self, context: CodingContext, n_bins: int) -> tuple[Codebook, Provider]:
        """Code the table into quantile bins, or by minimum description length if `n_bins` is 0."""
        codebook, part = code_table(self.columns, self.rows, context, n_bins)
        # An identifier hides that rows are copies, and only coding shows which columns are such.
        # So rows are compared again without them. If that changes anything, the table is recoded.
        if not self._knows_identifiers and codebook.looks_like_id.any():
            self._knows_identifiers = True
            size_before = self.context.evidence.effective_rows
            self._measure_evidence(codebook.looks_like_id)
            if (
                self.context.evidence.effective_rows != size_before
                or self.context.target is not context.target
            ):
                return self.code(self.context, n_bins)
        return codebook, LocalProvider(part)

    def _learn_target(self, kind: str, role_of_column: dict[int, int]) -> None:
        self.context = CodingContext.learn(self.labels, kind, role_of_column)
        self.rows = self.context.rows(self.labels)

    def _keyed_rows(self) -> KeyedRows:
        """A 64-bit key for each of `rows`, which depends on its contents and not on its place."""
        positions = self.context.compared(is_identifier=np.zeros(len(self.columns), bool))
        return key_rows(RawPart(self.columns, self.rows).run, positions, positions)

    def _target_is_labels(self) -> bool:
        """Do the columns show that the order of the target's values means nothing?"""
        rows = self.rows
        if len(rows) > ORDER_ROWS:
            priorities = self._keyed_rows().priorities(seed=0)
            drawn, _ = draw_rows(priorities, rows.classes, ORDER_ROWS, evenly=False)
            rows = rows.take(drawn)
        # Codes that were chosen by the target would seem to set its bins apart.
        blind = replace(self.context, is_blind=True, counts_pairs=False)
        codebook, _ = code_table(self.columns, rows, blind, ORDER_BINS)
        # (all levels, classes), with weights scaled to a mean of 1
        counts = codebook.margins * len(rows) / codebook.total
        return contradicts_order(counts, codebook.levels, codebook.nominal)

    def _measure_evidence(self, is_identifier: np.ndarray, may_rebin: bool = True) -> None:
        """Put into `context` the effective sample size, given the weights and the repeated rows.

        Rows are compared without the columns that `is_identifier` marks. If `may_rebin`, a quantity
        may get fewer bins, to suit that size, which is then measured again.
        """
        columns = self.columns
        rows = self.rows
        compared = self.context.compared(is_identifier)
        is_weighted = len(rows.weights) > 0
        if not len(compared) or not (is_weighted or has_duplicates(columns, compared, rows)):
            return
        is_long_and_weighted = is_weighted and len(rows) > MAX_FREQUENCY_ROWS
        if is_long_and_weighted and not has_duplicates(columns, compared, rows, with_target=False):
            evidence = evidence_of_weights(rows)
        else:
            listed = DistinctRows.in_memory(columns, compared, rows)
            evidence = evidence_of_repeats(listed)
        target = self.context.target
        self.context = self.context.with_evidence(evidence, self.labels if may_rebin else None)
        if self.context.target is not target:
            self.rows = self.context.rows(self.labels)
            self._measure_evidence(is_identifier, may_rebin=False)
