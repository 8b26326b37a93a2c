"""Code a partitioned table in three passes: survey it, count it on fine grids, then code it."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np

from featsieve import progress
from featsieve.errors import InputError
from featsieve.kernels.cuts import CUTS, DISTINCT, GAPS, MAX_CUTS, SPAN, cut_entries
from featsieve.kernels.information import XLOGX
from featsieve.kernels.search import locate
from featsieve.statistics.cluster.partitions import aligned, table_partitions
from featsieve.statistics.cluster.provider import ClusterProvider, constant, merged, task
from featsieve.statistics.cluster.sketch import Sketch
from featsieve.statistics.cluster.survey import Survey, join_surveys, keyed_lines, survey
from featsieve.statistics.cluster.target import Classes, Labels, learn_classes
from featsieve.statistics.provider import total
from featsieve.table import Dataset, screening
from featsieve.table.coded import DensePart, running, zeroed_codes
from featsieve.table.coding import count_levels
from featsieve.table.columns import Block, Columns
from featsieve.table.reading import read_columns
from featsieve.table.scheme import N_FACTS, Coding, Scheme
from featsieve.table.target import Rows


@dataclass
class _Reader:
    coding: Coding
    survey: Survey
    classes: Classes

    def read(self, X: Any, labels: Labels) -> tuple[Columns, Rows]:
        origins = self.survey.columns.origins
        return read_columns(X, self.coding.categorical, origins), self.classes.rows(labels)


@dataclass
class _Plan:
    """A value's code is `codes[j][locate(value, edges[j])]`."""

    edges: list[np.ndarray]
    codes: list[np.ndarray]
    levels: np.ndarray
    facts: np.ndarray


def code_partitions(data: Dataset, coding: Coding) -> list[tuple[Scheme, ClusterProvider, str]]:
    """For each binning, the scheme, the parts and the kind of the target."""
    tables = table_partitions(data.X)
    y = aligned(data.y, "y", data.X, tables)
    weights = aligned(data.sample_weight, "sample_weight", data.X, tables)
    labels = [task(Labels, *pair) for pair in zip(y, weights, strict=True)]

    def surveyed(origins: dict[int, int] | None) -> Any:
        options = constant(coding.categorical), constant(origins)
        found = [task(survey, n, X, labels[n], *options) for n, X in enumerate(tables)]
        return merged(found, join_surveys)

    progress.report("reading partitions", 0, 3)
    whole, *labels = dask.persist(surveyed(None), *labels)  # together, so files are read once
    if (found := whole.compute()) is None:
        raise InputError("The table has no rows with a target and a weight above zero.")
    if found.columns.origins:  # each partition chose its own
        found = surveyed(found.columns.origins).compute()
    classes = learn_classes(labels, coding.target)
    reader = constant(_Reader(coding, found, classes))
    numbers, sizes = zip(*found.parts, strict=True)

    progress.report("reading partitions", 1, 3)
    counts = merged([task(_count, reader, tables[n], labels[n]) for n in numbers], operator.add)
    plans = dask.compute(*(task(_plan, reader, counts, n_bins) for n_bins in coding.binnings))

    progress.report("reading partitions", 2, 3)
    offsets, shared = running(np.array(sizes)).tolist(), constant(plans)
    coded = [
        task(_code, reader, shared, tables[n], labels[n], offset)
        for n, offset in zip(numbers, offsets, strict=False)
    ]
    held = dask.persist(*(parts[number] for parts in coded for number in range(len(plans))))
    numeric, results = np.flatnonzero(~found.columns.nominal), []
    for number, plan in enumerate(plans):
        provider = ClusterProvider(held[number :: len(plans)])
        margins = total(provider, operator.attrgetter("margins"))
        cuts = [(numeric, np.concatenate([np.zeros(0), *(plan.edges[j] for j in numeric)]))]
        scheme = Scheme(found.columns, offsets[-1], plan.levels, plan.facts, cuts, margins)
        results.append((scheme, provider, classes.target.kind))
    return results


def _grid_starts(found: Survey) -> np.ndarray:
    """Each column has a cell for each value of its sketch (at least one), and one for gaps."""
    return running(np.array([max(len(sketch.values), 1) + 1 for sketch in found.sketches]))


def _count(reader: _Reader, X: Any, labels: Labels) -> np.ndarray:
    (columns, rows), starts = reader.read(X, labels), _grid_starts(reader.survey)
    counts = np.zeros((starts[-1], rows.n_classes))
    for j, line in keyed_lines(columns, rows.order):
        cells = locate(line, reader.survey.sketches[j].values[:-1])
        counts[starts[j] : starts[j + 1]] = count_levels(cells, starts[j + 1] - starts[j], rows)
    return counts


def _plan(reader: _Reader, counts: np.ndarray, n_bins: int) -> _Plan:
    found, starts = reader.survey, _grid_starts(reader.survey)
    n_rows, count = sum(size for _, size in found.parts), len(found.sketches)
    plan = _Plan([], [], np.zeros(count, np.int64), np.zeros((count, N_FACTS)))
    for j, sketch in enumerate(found.sketches):
        table, facts = counts[starts[j] : starts[j + 1] - 1], plan.facts[j]
        if found.columns.nominal[j]:
            edges = sketch.values[:-1]
            codes = screening.byte_codes(table, sketch.distinct, sketch.present, n_rows)
        else:
            edges = _cut(sketch, table, n_bins, facts)
            codes = np.arange(len(edges) + 1)
        facts[DISTINCT], facts[GAPS] = sketch.distinct, n_rows - sketch.present
        plan.levels[j] = int(codes.max()) + 1 + (facts[GAPS] > 0)
        plan.edges.append(edges)
        plan.codes.append(np.append(codes, plan.levels[j] - 1).astype(np.uint8))
    return plan


def _cut(sketch: Sketch, table: np.ndarray, n_bins: int, facts: np.ndarray) -> np.ndarray:
    cells, classes = np.nonzero(table)
    cuts, splits = np.zeros(MAX_CUTS), np.zeros(MAX_CUTS + 1, np.int64)
    entries = sketch.values[cells], classes.astype(np.int16), table[cells, classes]
    cut_entries(*entries, table.shape[1], n_bins, XLOGX, splits, cuts, facts)
    cuts = cuts[: int(facts[CUTS])]
    facts[SPAN] = sketch.span()
    if sketch.exact:
        return cuts
    return np.asarray(sketch.values[np.searchsorted(sketch.values, cuts, side="right") - 1])


def _code(
    reader: _Reader, plans: list[_Plan], X: Any, labels: Labels, offset: int
) -> list[DensePart]:
    columns, rows = reader.read(X, labels)
    tables = [zeroed_codes(len(columns), len(rows)) for _ in plans]
    blocks = [block for block in columns.blocks if not block.nominal]
    for j, line in keyed_lines(columns, rows.order):
        for plan, codes in zip(plans, tables, strict=True):
            if plan.levels[j] > 1:  # untouched zeros take no memory
                codes[j] = plan.codes[j].take(locate(line, plan.edges[j]))
        if reader.coding.with_values and (reader.survey.columns.nominal[j] or columns.nominal[j]):
            levels = np.full((columns.n_rows, 1), np.nan)  # numbered alike in every part
            levels[rows.order, 0] = np.where(
                np.isnan(line), np.nan, locate(line, plans[0].edges[j])
            )
            blocks.append(Block(np.array([j]), levels))
    raw = replace(columns, blocks=blocks) if reader.coding.with_values else None
    # Bit sets would take up to twice the room of the codes, and room is what a cluster is for.
    parts = [
        DensePart(codes, rows, plan.levels, raw, pack=False)
        for plan, codes in zip(plans, tables, strict=True)
    ]
    for part in parts:
        part.offset = offset
    return parts
