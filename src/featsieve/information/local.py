"""A table in memory, ready to be coded."""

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

# A longer frequency table would list some values of its columns with more than one target.
MAX_FREQUENCY_ROWS = 1_000
ORDER_BINS = 8  # of each column, where the columns are asked whether a target's order matters


class LocalSource:
    """Reads a table and learns its `context`: the target, and what the rows are worth."""

    context: CodingContext
    rows: Rows

    def __init__(self, data: Dataset, coding: Coding) -> None:
        progress.report("coding columns")
        self.columns = columns = read_columns(data.X, coding.categorical, names=data.names)
        named = named_columns(data, columns.header, len(columns))
        self.labels = read_labels(data, named, columns.n_rows)
        aside = roles(named, coding.adjust, columns.header, len(columns))
        self._learn_target(coding.target, aside)
        if self.context.target.may_be_labels and self._target_is_labels():
            self._learn_target("classes", aside)
        if isinstance(self.context.target, Censored):
            self.labels.set_random_shares(self.rows.order, self._keyed_rows().keys)
            self.rows = self.context.rows(self.labels)
        self.context.counts_pairs = coding.counts_pairs
        self._measure_evidence(np.zeros(len(columns), bool))
        self._knows_identifiers = False

    def code(self, context: CodingContext, n_bins: int) -> tuple[Codebook, Provider]:
        """Code the table into quantile bins, or by MDL if `n_bins` is 0."""
        codebook, part = code_table(self.columns, self.rows, context, n_bins)
        # A row number hides that rows are copies, and only coding shows which columns are such.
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

    def _learn_target(self, kind: str, aside: dict[int, int]) -> None:
        self.context = CodingContext.learn(self.labels, kind, aside)
        self.rows = self.context.rows(self.labels)

    def _keyed_rows(self) -> KeyedRows:
        positions = self.context.compared(np.zeros(len(self.columns), bool))
        return key_rows(RawPart(self.columns, self.rows).run, positions, positions)

    def _target_is_labels(self) -> bool:
        """Do the columns show that the order of the target's values means nothing?"""
        rows = self.rows
        if len(rows) > ORDER_ROWS:
            priorities = self._keyed_rows().priorities(0)
            rows = rows.take(draw_rows(priorities, rows.classes, ORDER_ROWS, evenly=False)[0])
        blind = replace(self.context, is_blind=True, counts_pairs=False)
        codebook = code_table(self.columns, rows, blind, ORDER_BINS)[0]
        counts = codebook.margins * len(rows) / codebook.total
        return contradicts_order(counts, codebook.levels, codebook.nominal)

    def _measure_evidence(self, is_identifier: np.ndarray, may_rebin: bool = True) -> None:
        """Take weights and repeated rows into account, going by all columns but the identifiers."""
        columns = self.columns
        rows = self.rows
        compared = self.context.compared(is_identifier)
        is_weighted = len(rows.weights) > 0
        if not len(compared) or not (is_weighted or has_duplicates(columns, compared, rows)):
            return
        is_long = len(rows) > MAX_FREQUENCY_ROWS
        if is_weighted and is_long and not has_duplicates(columns, compared, rows, False):
            evidence = evidence_of_weights(rows)
        else:
            listed = DistinctRows.in_memory(columns, compared, rows)
            evidence = evidence_of_repeats(listed)
        target = self.context.target
        self.context = self.context.with_evidence(evidence, self.labels if may_rebin else None)
        if self.context.target is not target:
            self.rows = self.context.rows(self.labels)
            self._measure_evidence(is_identifier, may_rebin=False)
