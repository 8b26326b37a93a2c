"""Code a partitioned table in three passes: survey it, count it on fine grids, then code it."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np

from featsieve import progress
from featsieve.errors import InputError
from featsieve.kernels.counting import count_levels
from featsieve.kernels.cuts import Entries
from featsieve.kernels.information import XLOGX
from featsieve.kernels.search import locate
from featsieve.statistics.cluster.partitions import aligned, table_partitions
from featsieve.statistics.cluster.provider import ClusterProvider, constant, merged, task
from featsieve.statistics.cluster.sketch import Sketch
from featsieve.statistics.cluster.survey import Survey, join_surveys, keyed_lines, survey
from featsieve.statistics.cluster.target import ClusterLabels, detached_labels
from featsieve.statistics.provider import total
from featsieve.table import Dataset, screening
from featsieve.table.coded import DensePart, running, zeroed_codes
from featsieve.table.columns import Block, Columns
from featsieve.table.reading import read_columns
from featsieve.table.rows import Rows
from featsieve.table.scheme import Coding, Findings, Scheme
from featsieve.table.series import column_of
from featsieve.table.study import ROLES, Study, named_columns
from featsieve.table.target import Labels


@dataclass
class _Reader:
    coding: Coding
    survey: Survey
    study: Study

    def read(self, X: Any, labels: Labels, offset: int) -> tuple[Columns, Rows]:
        origins = self.survey.columns.origins
        rows = self.study.target.rows(labels, self.study.scale, offset)
        return read_columns(X, self.coding.categorical, origins), rows


@dataclass
class _Plan:
    """A value's code is `codes[j][locate(value, edges[j])]`."""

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


def code_partitions(data: Dataset, coding: Coding) -> list[tuple[Scheme, ClusterProvider]]:
    """For each binning, the scheme and the parts."""
    tables = table_partitions(data.X)
    named = named_columns(data, getattr(data.X, "columns", None), data.X.shape[1])
    given = [
        [task(column_of, X, named[name]) for X in tables]
        if name in named
        else aligned(getattr(data, name), name, data.X, tables)
        for name in ("y", "sample_weight", *ROLES)
    ]
    # A shuffle orders its rows anew each time it runs, so every pass reads X and these together.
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
    study = Study.learn(ClusterLabels(held), coding.target, named)
    reader = constant(_Reader(coding, found, study))
    numbers, sizes = zip(*found.parts, strict=True)
    offsets = running(np.array(sizes)).tolist()
    pieces = [(tables[n], labels[n], offset) for n, offset in zip(numbers, offsets, strict=False)]

    progress.report("reading partitions", 1, 3)
    counts = merged([task(_count, reader, *piece) for piece in pieces], operator.add)
    plans = dask.compute(*(task(_plan, reader, counts, n_bins) for n_bins in coding.binnings))

    progress.report("reading partitions", 2, 3)
    shared = constant(plans)
    coded = [task(_code, reader, shared, *piece) for piece in pieces]
    held = dask.persist(*(parts[number] for parts in coded for number in range(len(plans))))
    valued = [task(_Valued, reader, *piece) for piece in pieces]
    results = []
    for number, plan in enumerate(plans):
        provider = ClusterProvider(held[number :: len(plans)], valued)
        margins = total(provider, operator.attrgetter("margins"))
        scheme = Scheme(found.columns, offsets[-1], plan.found, margins, study)
        results.append((scheme, provider))
    return results


def _grid_starts(found: Survey) -> np.ndarray:
    """Each column has a cell for each value of its sketch (at least one), and one for gaps."""
    return running(np.array([max(len(sketch.values), 1) + 1 for sketch in found.sketches]))


def _count(reader: _Reader, X: Any, labels: Labels, offset: int) -> np.ndarray:
    (columns, rows), starts = reader.read(X, labels, offset), _grid_starts(reader.survey)
    counts, cells = np.zeros((starts[-1], rows.n_classes)), np.empty(len(rows), np.int64)
    for j, line in keyed_lines(columns, rows.order):
        locate(line, reader.survey.sketches[j].values[:-1], cells)
        count_levels(cells, rows.classes, rows.weights, counts[starts[j] : starts[j + 1]])
    return counts


def _plan(reader: _Reader, counts: np.ndarray, n_bins: int) -> _Plan:
    whole, starts = reader.survey, _grid_starts(reader.survey)
    n_rows, found = sum(size for _, size in whole.parts), Findings(len(whole.sketches))
    plan = _Plan([], [], found)
    for j, sketch in enumerate(whole.sketches):
        table, found.has_gaps[j] = counts[starts[j] : starts[j + 1] - 1], sketch.present < n_rows
        if whole.columns.nominal[j]:
            edges = sketch.values[:-1]
            codes = screening.byte_codes(table, sketch.distinct, sketch.present, n_rows)
            found.levels[j] = int(codes.max()) + 1 + found.has_gaps[j]
        else:
            edges = _cut(j, sketch, table, n_bins, found)
            codes = np.arange(len(edges) + 1)
        found.distinct[j] = sketch.distinct
        plan.edges.append(edges)
        plan.codes.append(np.append(codes, found.levels[j] - 1).astype(np.uint8))
    return plan


def _cut(j: int, sketch: Sketch, table: np.ndarray, n_bins: int, found: Findings) -> np.ndarray:
    cells, classes = np.nonzero(table)
    entries = Entries(
        sketch.values[cells], classes.astype(np.int16), table[cells, classes],
        np.array([0]), np.array([len(cells)]), table.shape[1],
    )  # fmt: skip
    splits, cuts = found.cut(np.array([j]), entries, n_bins, XLOGX)
    found.spans[j] = sketch.span()
    if not sketch.exact:  # a cell holds the values up to its own, so that is where the cut is
        cuts[:] = entries.values[splits - 1]
    return cuts


def _code(
    reader: _Reader, plans: list[_Plan], X: Any, labels: Labels, offset: int
) -> list[DensePart]:
    columns, rows = reader.read(X, labels, offset)
    tables = [zeroed_codes(len(columns), len(rows)) for _ in plans]
    blocks = [block for block in columns.blocks if not block.nominal]
    renumbered = (reader.survey.columns.nominal | columns.nominal) & reader.coding.with_values
    wanted = renumbered | np.any([plan.found.levels > 1 for plan in plans], axis=0)
    places = np.empty(len(rows), np.int64)
    for j, line in keyed_lines(columns, rows.order, wanted):
        for plan, codes in zip(plans, tables, strict=True):
            if plan.found.levels[j] > 1:  # untouched zeros take no memory
                plan.codes[j].take(locate(line, plan.edges[j], places), out=codes[j], mode="clip")
        if renumbered[j]:
            levels = np.full((columns.n_rows, 1), np.nan)  # numbered alike in every part
            levels[rows.order, 0] = np.where(
                np.isnan(line), np.nan, locate(line, plans[0].edges[j])
            )
            blocks.append(Block(np.array([j]), levels))
    raw = replace(columns, blocks=blocks) if reader.coding.with_values else None
    # Bit sets would take up to twice the room of the codes, and room is what a cluster is for.
    parts: list[DensePart] = [
        _MovablePart(codes, rows, plan.found.levels, raw, pack=False)
        for plan, codes in zip(plans, tables, strict=True)
    ]
    for part in parts:
        part.offset = offset
    return parts
