"""Code a partitioned table in three passes: survey it, count it on fine grids, then code it."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
import pandas as pd

from featsieve import progress
from featsieve.distributed.partitions import aligned, table_partitions
from featsieve.distributed.provider import ClusterProvider, constant, merged, task
from featsieve.distributed.sketch import Sketch
from featsieve.distributed.survey import Survey, join_surveys, keyed_lines, survey
from featsieve.distributed.target import ClusterLabels, detached_labels
from featsieve.errors import InputError
from featsieve.information.provider import Provider, total
from featsieve.kernels.counting import count_levels
from featsieve.kernels.cuts import Entries
from featsieve.kernels.information import XLOGX
from featsieve.kernels.search import locate
from featsieve.table import Dataset
from featsieve.table.coded import DensePart, running, zeroed_codes
from featsieve.table.columns import Block, Columns
from featsieve.table.evidence.hashes import folded, salts
from featsieve.table.evidence.patterns import GLANCE, Patterns, are_whole, field_runs
from featsieve.table.evidence.repeats import weigh_repeats
from featsieve.table.findings import Findings
from featsieve.table.merging import Cells, cell_codes
from featsieve.table.reading import read_columns
from featsieve.table.rows import Rows
from featsieve.table.scheme import Coding, Scheme
from featsieve.table.series import column_of
from featsieve.table.study import ROLES, Study, named_columns, roles
from featsieve.table.targets import Labels


@dataclass
class _Reader:
    categorical: Any
    survey: Survey
    study: Study

    def read(self, X: Any, labels: Labels, offset: int) -> tuple[Columns, Rows]:
        rows = self.study.target.rows(labels, self.study.evidence.weight_scale, offset)
        return read_columns(X, self.categorical, self.survey.columns.origins), rows


@dataclass
class _Plan:
    """A value's code is `codes[j][locate(value, edges[j])]`, then by class if there is a choice."""

    edges: list[np.ndarray]
    codes: list[np.ndarray]
    found: Findings


class _MovablePart(DensePart):
    """Workers spill parts to disk and send them to each other. Constant columns stay behind."""

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"codes": self.codes[self.levels > 1]}
        state.pop("_counters", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.codes = zeroed_codes(len(self.levels), len(self.rows))  # with the kernels' slack
        self.codes[self.levels > 1] = state["codes"]


class _Valued:
    """A partition's raw values, with keys for its levels that all partitions agree on."""

    def __init__(self, reader: _Reader, X: Any, labels: Labels, offset: int) -> None:
        (columns, self.rows), self.offset = reader.read(X, labels, offset), offset
        keyed = keyed_lines(columns, np.arange(columns.n_rows), columns.nominal)
        blocks = [block for block in columns.blocks if not block.nominal]
        blocks += [Block(np.array([j]), line[:, None].copy()) for j, line in keyed]
        self.raw = replace(columns, blocks=blocks, kinds=reader.survey.columns.kinds)


class ClusterSource:
    def __init__(self, data: Dataset, coding: Coding) -> None:
        tables, header, count = table_partitions(data.X), data.names, data.X.shape[1]
        header = getattr(data.X, "columns", None if header is None else pd.Index(header))
        named = named_columns(data, header, count)
        given = [
            [task(column_of, X, named[name]) for X in tables]
            if name in named
            else aligned(getattr(data, name), name, data.X, tables)
            for name in ("y", "sample_weight", *ROLES)
        ]
        # A shuffle orders its rows anew each time, so every pass reads X and these together.
        labels = [task(detached_labels, *own) for own in zip(*given, strict=True)]

        def surveyed(origins: dict[int, int] | None) -> Any:
            options = constant(coding.categorical), constant(origins)
            found = [task(survey, n, X, labels[n], *options) for n, X in enumerate(tables)]
            return merged(found, join_surveys)

        progress.report("reading partitions", 0, 3)
        whole, *held = dask.persist(surveyed(None), *labels)  # together, so files are read once
        if (found := whole.compute()) is None:
            raise InputError("The table has no rows with a target and a weight above zero.")
        if found.columns.origins:  # each partition chose its own
            found = surveyed(found.columns.origins).compute()
        if found.columns.header is None:
            found.columns.header = header
        numbers, sizes = zip(*found.parts, strict=True)
        offsets = running(np.array(sizes)).tolist()
        self.survey, self.coding = found, coding
        self.pieces = [(tables[n], labels[n], at) for n, at in zip(numbers, offsets, strict=False)]
        everyone, aside = ClusterLabels(held), roles(named, coding.adjust, header, count)
        self.study = Study.learn(everyone, coding.target, aside, count)
        progress.report("reading partitions", 1, 3)
        self._count(everyone)

    def _reader(self, study: Study) -> Any:
        return constant(_Reader(self.coding.categorical, self.survey, study))

    def _count(self, everyone: ClusterLabels | None) -> None:
        """Count each column on its grid, and weigh the repeats among the rows."""
        study, reader = self.study, self._reader(self.study)
        found = merged([task(_count, reader, *piece) for piece in self.pieces], _add_counts)
        self.counts, patterns = dask.persist(found[0], found[1])
        if len(study.compared(self.survey.identifiers)):
            evidence = weigh_repeats(patterns.compute(), len(self.survey.sketches))
            self.study = study.weighed(evidence, everyone)
        if self.study.target is not study.target:
            self._count(None)

    def code(self, study: Study, n_bins: int) -> tuple[Scheme, Provider]:
        reader = self._reader(study)
        plan = task(_plan, reader, self.counts, n_bins).compute()
        progress.report("reading partitions", 2, 3)
        shared = constant(plan)
        holds_values = self.coding.with_values and not study.is_blind
        parts = [task(_code, reader, shared, holds_values, *piece) for piece in self.pieces]
        valued = [task(_Valued, reader, *piece) for piece in self.pieces]
        provider = ClusterProvider(dask.persist(*parts), valued)
        margins = total(provider, operator.attrgetter("margins"))
        scheme = Scheme(self.survey.columns, self.survey.n_rows, plan.found, margins)
        return scheme, provider


def _grid_starts(found: Survey) -> np.ndarray:
    """Each column has a cell for each value of its grid and one beyond, and one for gaps."""
    return running(np.array([len(found.grid(j)) + 2 for j in range(len(found.sketches))]))


def _count(reader: _Reader, X: Any, labels: Labels, offset: int) -> tuple[np.ndarray, Patterns]:
    (columns, rows), whole = reader.read(X, labels, offset), reader.survey
    starts, runs = _grid_starts(whole), field_runs(reader.study.compared(whole.identifiers))
    counts, cells = np.zeros((starts[-1], rows.n_classes)), np.empty(len(rows), np.int64)
    field_of = {j: number for number, run in enumerate(runs) for j in run.tolist()}
    fields, factors = np.zeros((len(runs), len(rows)), np.uint64), salts(np.arange(len(columns)))
    is_discrete = True
    for j, line in keyed_lines(columns, rows.order):
        locate(line, whole.grid(j), cells)
        count_levels(cells, rows.classes, rows.weights, counts[starts[j] : starts[j + 1]])
        if j in field_of:
            fields[field_of[j]] += folded(line) * factors[j]
            is_discrete = is_discrete and (columns.nominal[j] or are_whole(line[:GLANCE]))
    keys = fields.sum(axis=0)
    return counts, Patterns.of(rows, keys, lambda slots: fields[:, slots].T, is_discrete)


def _add_counts(left: tuple[Any, Any], right: tuple[Any, Any]) -> tuple[Any, Any]:
    return left[0] + right[0], left[1] + right[1]


def _plan(reader: _Reader, counts: np.ndarray, n_bins: int) -> _Plan:
    whole, starts = reader.survey, _grid_starts(reader.survey)
    found = Findings(whole.columns.nominal, reader.study, n_bins)
    plan = _Plan([], [], found)
    for j, sketch in enumerate(whole.sketches):
        table = counts[starts[j] : starts[j + 1] - 1]
        found.has_gaps[j] = sketch.present < whole.n_rows
        if whole.columns.nominal[j]:
            edges, codes = whole.grid(j), _merge(j, table, found)
        else:
            edges = _cut(j, sketch, table, found)
            codes = np.arange(len(edges) + 1)
        found.distinct[j] = sketch.distinct
        gaps = np.full_like(codes[:1], found.levels[j] - 1)
        plan.edges.append(edges)
        plan.codes.append(np.concatenate([codes, gaps]).astype(np.uint8))
    return plan


def _merge(j: int, table: np.ndarray, found: Findings) -> np.ndarray:
    codes, (levels, classes) = np.zeros(table.shape, np.uint8), np.nonzero(table)
    if len(levels):
        cells = Cells.of(levels, classes, table[levels, classes])
        codes[levels, classes], found.impure[j] = cell_codes(cells, found.study, j), cells.impure
    found.levels[j] = int(codes.max()) + 1 + found.has_gaps[j]
    by_level = codes.max(axis=1)
    return by_level if (by_level[levels] == codes[levels, classes]).all() else codes


def _cut(j: int, sketch: Sketch, table: np.ndarray, found: Findings) -> np.ndarray:
    cells, classes = np.nonzero(table)
    entries = Entries(
        sketch.values[cells], classes.astype(np.int16), table[cells, classes],
        np.array([0]), np.array([len(cells)]), table.shape[1],
    )  # fmt: skip
    splits, cuts = found.cut(np.array([j]), entries, XLOGX)
    found.spans[j] = sketch.span()
    if found.spans[j]:
        found.note_walk(j, entries.values, entries.classes)
    if not sketch.exact:  # a cell holds the values up to its own, so that is where the cut is
        cuts[:] = entries.values[splits - 1]
        if found.spans[j]:
            found.walks[j].is_counter = sketch.is_counter()
    return cuts


def _code(
    reader: _Reader, plan: _Plan, with_values: bool, X: Any, labels: Labels, offset: int
) -> DensePart:
    columns, rows = reader.read(X, labels, offset)
    codes, levels = zeroed_codes(len(columns), len(rows)), plan.found.levels
    blocks = [block for block in columns.blocks if not block.nominal]
    renumbered = (reader.survey.columns.nominal | columns.nominal) & with_values
    places = np.empty(len(rows), np.int64)
    for j, line in keyed_lines(columns, rows.order, renumbered | (levels > 1)):
        if levels[j] > 1:  # untouched zeros take no memory
            own, _ = plan.codes[j], locate(line, plan.edges[j], places)
            codes[j] = own.take(places) if own.ndim == 1 else own[places, rows.classes]
        if renumbered[j]:
            numbers = np.full((columns.n_rows, 1), np.nan)  # numbered alike in every part
            numbers[rows.order, 0] = np.where(np.isnan(line), np.nan, locate(line, plan.edges[j]))
            blocks.append(Block(np.array([j]), numbers))
    raw = replace(columns, blocks=blocks) if with_values else None
    # Bit sets would take up to twice the room of the codes, and room is what a cluster is for.
    part = _MovablePart(codes, rows, levels, raw, pack=False)
    part.offset = offset
    return part
