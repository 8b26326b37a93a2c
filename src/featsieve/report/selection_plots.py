"""Figures of a selection. Each shows a bounded number of names, however wide the table.

Each function draws on the axes `ax`, or on a new figure, and returns the figure.

`ExplainedColumns` holds a selector's `explain()`, a frame with a row for each column of the table.
There `relevance` is a column's score by itself, `score` is the method's criterion when it was
picked, and `related_to` names the kept column that made a dropped one redundant.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from featsieve.report.bin_charts import BinChart
from featsieve.report.drawing import (
    add_legend,
    axes_or_new,
    axes_with_rows,
    figure_of,
    set_count_axis,
    styled,
)
from featsieve.report.palette import ACCENT, DROPPED, FAINT, INK, KEPT
from featsieve.report.summaries import ExplainedColumns, SizeCurve, SpectrumSummary
from featsieve.report.text import label

MAX_ROWS = 30  # named rows in a figure
MAX_KEPT_ROWS = 150  # but `relevance` has room for this many kept columns,
MIN_DROPPED_ROWS = 10  # and always for this many dropped ones
MAX_POINTS = 400  # on a curve
MAX_LIST_WIDTH = 41  # characters, for the names beside a bar


@styled()
def relevance(selection: ExplainedColumns, ax: Axes | None = None) -> Figure:
    """A bar for every kept column, however little it says alone, and for the best dropped ones."""
    columns = selection.by_relevance
    is_kept = columns["kept"].to_numpy()
    n_kept = min(is_kept.sum(), MAX_KEPT_ROWS)
    n_dropped = max(MAX_ROWS - n_kept, MIN_DROPPED_ROWS)
    is_shown = np.where(is_kept, is_kept.cumsum() <= n_kept, (~is_kept).cumsum() <= n_dropped)

    axis_label = "relevance"
    if not is_shown.all():
        which = "the kept columns" if n_kept == is_kept.sum() else f"{n_kept} of the kept columns"
        axis_label += f" ({which} and the best of the others, of {len(columns):,})"
    return figure_of(_column_bars(ax, columns[is_shown], "relevance", axis_label))


@styled()
def relevance_profile(selection: ExplainedColumns, ax: Axes | None = None) -> Figure:
    """The relevance of all columns as a falling curve, with a dot for each kept one."""
    columns = selection.by_relevance
    values = columns["relevance"].to_numpy()
    on_curve = _thinned(len(values))
    kept = np.flatnonzero(columns["kept"])
    marked = kept[_thinned(len(kept))]

    axes = axes_or_new(ax, height=2.8)
    (line,) = axes.plot(on_curve + 1, values[on_curve], color=DROPPED, lw=2)
    (dots,) = axes.plot(marked + 1, values[marked], "o", color=KEPT, ms=5, mec="white", mew=0.5)
    set_count_axis(axes, 1, len(values))
    axes.set(xlabel="columns, most relevant first", ylabel="relevance")
    axes.grid(True)
    add_legend(axes, [(line, "all columns"), (dots, "kept")], outside=ax is None)
    return figure_of(axes)


@styled()
def path(selection: ExplainedColumns, ax: Axes | None = None) -> Figure:
    """The method's criterion at each pick, by name if there are few."""
    values = selection.kept["score"].to_numpy(float)
    if len(values) > MAX_ROWS:
        axes = axes_or_new(ax)
        _plot_sequence(axes, values)
        axes.set(xlabel="pick", ylabel=label(selection.criterion, 40))
    else:
        axes = axes_with_rows(ax, selection.kept["column"])
        axes.plot(values, range(len(values)), "o-", color=KEPT)
        axes.update_datalim([(0, 0)])  # so that the axis includes zero
        axes.set_xlabel(selection.criterion)
    return figure_of(axes)


@styled()
def size_curve(curve: SizeCurve, ax: Axes | None = None) -> Figure:
    """The held-out score against the number of columns, with a line at the size kept."""
    order = np.argsort(curve.sizes)
    sizes = curve.sizes[order]
    scores = curve.scores[order]
    errors = curve.errors[order]

    axes = axes_or_new(ax)
    axes.fill_between(sizes, scores - errors, scores + errors, color=KEPT, alpha=0.15, lw=0)
    (line,) = axes.plot(sizes, scores, "o-", color=KEPT, ms=4)
    marker = axes.axvline(curve.n_kept, color=INK, linestyle="--", lw=1)
    set_count_axis(axes, sizes[0], sizes[-1])
    if curve.scale.in_percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="columns", ylabel=curve.scale.name)
    axes.grid(True)
    entries = [(line, "held-out score"), (marker, f"kept: {curve.n_kept:,}")]
    add_legend(axes, entries, outside=ax is None)
    return figure_of(axes)


@styled()
def redundancy(selection: ExplainedColumns, ax: Axes | None = None) -> Figure:
    """A bar for each kept column that makes others redundant, with their names on the right."""
    columns = selection.by_relevance
    redundant = columns[columns["reason"] == "redundant"]
    stands_for = redundant.groupby("related_to", sort=False)["column"].agg(list)
    longest_first = sorted(stands_for.items(), key=lambda item: -len(item[1]))
    shown = dict(longest_first[:MAX_ROWS])

    axes = axes_with_rows(ax, shown)
    rows = range(len(shown))
    axes.barh(rows, [len(dropped) for dropped in shown.values()], color=KEPT, height=0.7)
    right = axes.secondary_yaxis("right")
    right.set_yticks(rows, [_first_names(dropped) for dropped in shown.values()])
    right.tick_params(length=0, labelcolor=FAINT)
    right.spines["right"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axis_label = "dropped columns it stands for"
    if len(stands_for) > MAX_ROWS:
        axis_label += f" (top {MAX_ROWS} of {len(stands_for):,})"
    axes.set_xlabel(axis_label)
    return figure_of(axes)


@styled()
def gaps(selection: ExplainedColumns, ax: Axes | None = None) -> Figure:
    """A bar for each of the columns with the most missing values."""
    columns = selection.by_relevance.query("missing_share > 0")
    columns = columns.sort_values("missing_share", ascending=False, kind="stable")
    axis_label = "rows with a gap"
    if len(columns) > MAX_ROWS:
        axis_label += f" (the {MAX_ROWS} with most, of {len(columns):,} columns)"
    axes = _column_bars(ax, columns.head(MAX_ROWS), "missing_share", axis_label)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)


@styled()
def breakdown(chart: BinChart, ax: Axes | None = None) -> Figure:
    """The target in each bin of one column."""
    axes = axes_with_rows(ax, (row.name for row in chart.rows), spacing=1.2, cells=chart.name_width)
    for number, row in enumerate(chart.rows):
        starts, ends, colours = zip(*row.bars, strict=True)
        axes.barh(number, np.subtract(ends, starts), height=0.7, left=starts, color=colours)
    if chart.overall is None:  # the bars are stacked shares of classes
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        entries = [(Patch(color=colour), label(name)) for name, colour in chart.legend]
        add_legend(axes, entries, outside=ax is None)
    else:
        axes.axvline(chart.overall, color=FAINT, lw=1)
    axes.set_xlabel(label(chart.measure, 80), parse_math=False)
    axes.set_title(label(chart.title, 60), parse_math=False)
    return figure_of(axes)


@styled()
def spectrum(summary: SpectrumSummary, ax: Axes | None = None) -> Figure:
    """The eigenvalues above and below the noise edge."""
    values = summary.eigenvalues
    edge = summary.edge
    shown = _thinned(len(values))
    above = shown[shown < summary.rank]
    below = shown[shown >= summary.rank]

    axes = axes_or_new(ax)
    (signal,) = axes.plot(above + 1, values[above], "o", color=KEPT, ms=4)
    (noise,) = axes.plot(below + 1, values[below], "o", color=DROPPED, ms=4)
    line = axes.axhline(edge, color=ACCENT, linestyle="--")
    if len(values) and 0 < 30 * edge < values[0]:  # one large eigenvalue would flatten the rest
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(edge)))
        axes.yaxis.set_major_formatter("{x:,g}")
    set_count_axis(axes, 1, len(values))
    axes.set(xlabel="eigenvalues, largest first", ylabel="eigenvalue", ylim=(0, None))
    axes.grid(True)
    entries = [
        (signal, f"above ({summary.rank:,})"),
        (noise, "below"),
        (line, f"edge ({edge:.3g})"),
    ]
    add_legend(axes, entries, outside=ax is None)
    return figure_of(axes)


@styled()
def correlations(values: np.ndarray, ax: Axes | None = None) -> Figure:
    """The canonical correlations, strongest first."""
    axes = axes_or_new(ax, height=2.8)
    _plot_sequence(axes, values)
    axes.set(xlabel="canonical pair", ylabel="correlation", ylim=(0, 1.04))
    return figure_of(axes)


def _plot_sequence(axes: Axes, values: np.ndarray) -> None:
    """Plot the values against 1, 2, 3 and so on."""
    shown = _thinned(len(values))
    axes.plot(shown + 1, values[shown], ".-", color=KEPT)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(True)


def _column_bars(ax: Axes | None, columns: pd.DataFrame, key: str, axis_label: str) -> Axes:
    """Draw `columns[key]` as a bar for each of some rows of `explain()`, coloured if kept."""
    axes = axes_with_rows(ax, columns["column"])
    colours = [KEPT if is_kept else DROPPED for is_kept in columns["kept"]]
    axes.barh(range(len(columns)), columns[key], color=colours, height=0.7)
    for name, is_kept in zip(axes.get_yticklabels(), columns["kept"], strict=True):
        if is_kept:  # a column that matters only with a partner has no bar to colour
            name.set_color(KEPT)
    axes.set_xlabel(axis_label)
    entries = [(Patch(color=KEPT), "kept"), (Patch(color=DROPPED), "dropped")]
    add_legend(axes, entries, outside=ax is None)
    return axes


def _thinned(count: int) -> np.ndarray:
    """Return all positions, or enough of them to draw: dense at the start, where values differ."""
    if count <= MAX_POINTS:
        return np.arange(count)
    return np.unique(np.geomspace(1, count, MAX_POINTS).round().astype(int)) - 1


def _first_names(names: list[Any]) -> str:
    """Name as many as fit on a line, and count the rest."""
    shown: list[str] = []
    for name in map(label, names):
        line = ", ".join([*shown, name])
        is_too_long = line != label(line, MAX_LIST_WIDTH)
        if shown and is_too_long:
            return f"{', '.join(shown)} and {len(names) - len(shown):,} more"
        shown.append(name)
    return ", ".join(shown)
