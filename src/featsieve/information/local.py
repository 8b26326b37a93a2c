"""A table in memory, ready to be coded."""

from dataclasses import replace

import numpy as np

from featsieve import progress
from featsieve.information.provider import LocalProvider, Provider
from featsieve.table import Dataset
from featsieve.table.coding import code_table
from featsieve.table.evidence.hashes import SLAB_ROWS, shows_twins, slab
from featsieve.table.evidence.patterns import Patterns
from featsieve.table.evidence.repeats import weigh_distinct_rows, weigh_repeats
from featsieve.table.reading import read_columns
from featsieve.table.scheme import Coding, Scheme
from featsieve.table.study import Study, named_columns, read_labels, roles

SHORT = 1_000  # rows; a frequency table of more lists some columns' values with several targets


class LocalSource:
    def __init__(self, data: Dataset, coding: Coding) -> None:
        progress.report("coding columns")
        self.columns = columns = read_columns(data.X, coding.categorical, names=data.names)
        named = named_columns(data, columns.header, len(columns))
        self.labels = read_labels(data, named, columns.n_rows)
        aside = roles(named, coding.adjust, columns.header, len(columns))
        self.study = Study.learn(self.labels, coding.target, aside, len(columns))
        self.study.counts_pairs = coding.counts_pairs
        self.rows = self.study.target.rows(self.labels, self.study.evidence.weight_scale)
        self._weigh(np.zeros(len(columns), bool))
        self._knows_identifiers = False

    def code(self, study: Study, n_bins: int) -> tuple[Scheme, Provider]:
        scheme, part = code_table(self.columns, self.rows, study, n_bins)
        # A row number hides that rows are copies, and only coding shows which columns are such.
        if not self._knows_identifiers and scheme.tells_rows_apart.any():
            self._knows_identifiers, before = True, self.study.evidence.rows
            self._weigh(scheme.tells_rows_apart)
            if self.study.evidence.rows != before or self.study.target is not study.target:
                return self.code(replace(self.study, is_blind=study.is_blind), n_bins)
        return scheme, LocalProvider(part)

    def _weigh(self, identifiers: np.ndarray, settled: bool = False) -> None:
        columns, rows, study = self.columns, self.rows, self.study
        compared = study.compared(identifiers)
        is_weighted = bool(len(rows.weights))
        if not len(compared) or not (is_weighted or self._may_hold_copies(compared)):
            return
        if is_weighted and len(rows) > SHORT and not shows_twins(columns, compared, rows, False):
            evidence = weigh_distinct_rows(rows, len(columns))
        else:
            evidence = weigh_repeats(Patterns.in_memory(columns, compared, rows), len(columns))
        self.study = study.weighed(evidence, None if settled else self.labels)
        if self.study.target is not study.target:
            self.rows = self.study.target.rows(self.labels, study.evidence.weight_scale)
            self._weigh(identifiers, settled=True)

    def _may_hold_copies(self, compared: np.ndarray) -> bool:
        """Two looks that spare a clean table the reading of all its rows."""
        columns, rows = self.columns, self.rows
        if not shows_twins(columns, compared, rows):
            return False
        if len(rows) < 4 * SLAB_ROWS or columns.sparse is not None:
            return True
        patterns = Patterns.in_memory(columns, compared, slab(columns, compared, rows))
        return bool((weigh_repeats(patterns, 0).lumps != 1).any())
