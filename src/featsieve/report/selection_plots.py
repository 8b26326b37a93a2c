"""Figures of a selection. Each shows a bounded number of names, however wide the table."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from featsieve.report.drawing import add_key, canvas, count_axis, figure_of, rows_canvas, styled
from featsieve.report.palette import ACCENT, DROPPED, FAINT, KEPT
from featsieve.report.pictures import Picture
from featsieve.report.summaries import SelectionSummary, Spectrum
from featsieve.report.text import label

MAX_ROWS = 30
MAX_KEPT_ROWS = 150
MIN_DROPPED_ROWS = 10
MAX_POINTS = 400
_STANDS_FOR_CELLS = 56


@styled()
def relevance(selection: SelectionSummary, ax: Axes | None = None) -> Figure:
    """Every kept column, however little it says alone, among the best of the dropped ones."""
    columns = selection.by_relevance
    kept = columns["kept"].to_numpy()
    n_kept = min(kept.sum(), MAX_KEPT_ROWS)
    n_dropped = max(MAX_ROWS - n_kept, MIN_DROPPED_ROWS)
    shown = columns[np.where(kept, kept.cumsum() <= n_kept, (~kept).cumsum() <= n_dropped)]
    which = "the kept columns" if n_kept == kept.sum() else f"{n_kept} of the kept columns"
    cut = f" ({which} and the best of the others, of {len(columns):,})"
    return figure_of(_bars(ax, shown, "relevance", "relevance" + cut * (len(shown) < len(columns))))


@styled()
def relevance_profile(selection: SelectionSummary, ax: Axes | None = None) -> Figure:
    columns = selection.by_relevance
    values, kept = columns["relevance"].to_numpy(), np.flatnonzero(columns["kept"])
    axes = canvas(ax, 2.8)
    curve, marked = _thinned(len(values)), kept[_thinned(len(kept))]
    (line,) = axes.plot(curve + 1, values[curve], color=DROPPED, lw=2)
    (dots,) = axes.plot(marked + 1, values[marked], "o", color=KEPT, ms=5, mec="white", mew=0.5)
    count_axis(axes, 1, len(values))
    axes.set(xlabel="columns, most relevant first", ylabel="relevance")
    axes.grid(True)
    add_key(axes, [(line, "all columns"), (dots, "kept")], outside=ax is None)
    return figure_of(axes)


@styled()
def path(selection: SelectionSummary, ax: Axes | None = None) -> Figure:
    values = selection.kept["score"].to_numpy(float)
    if len(values) > MAX_ROWS:
        axes = _by_position(canvas(ax), values)
        axes.set(xlabel="pick", ylabel=label(selection.criterion, 40))
        return figure_of(axes)
    axes = rows_canvas(ax, selection.kept["column"])
    axes.plot(values, range(len(values)), "o-", color=KEPT)
    axes.update_datalim([(0, 0)])
    axes.set_xlabel(selection.criterion)
    return figure_of(axes)


@styled()
def redundancy(selection: SelectionSummary, ax: Axes | None = None) -> Figure:
    columns = selection.by_relevance
    redundant = columns[columns["reason"] == "redundant"]
    groups = redundant.groupby("related_to", sort=False)["column"].agg(list)
    shown = sorted(groups.items(), key=lambda group: -len(group[1]))[:MAX_ROWS]
    axes = rows_canvas(ax, (kept for kept, _ in shown))
    axes.barh(range(len(shown)), [len(dropped) for _, dropped in shown], color=KEPT, height=0.7)
    names = axes.secondary_yaxis("right")
    names.set_yticks(range(len(shown)), [_first_names(dropped) for _, dropped in shown])
    names.tick_params(length=0, labelcolor=FAINT)
    names.spines["right"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    cut = f" (top {MAX_ROWS} of {len(groups):,})" if len(groups) > MAX_ROWS else ""
    axes.set_xlabel(f"dropped columns it stands for{cut}")
    return figure_of(axes)


@styled()
def gaps(selection: SelectionSummary, ax: Axes | None = None) -> Figure:
    columns = selection.by_relevance.query("missing_share > 0")
    columns = columns.sort_values("missing_share", ascending=False, kind="stable")
    cut = f" (the {MAX_ROWS} with most, of {len(columns):,} columns)" * (len(columns) > MAX_ROWS)
    axes = _bars(ax, columns.head(MAX_ROWS), "missing_share", f"rows with a gap{cut}")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)


@styled()
def breakdown(picture: Picture, ax: Axes | None = None) -> Figure:
    axes = rows_canvas(ax, (line.name for line in picture.lines), spacing=1.2)
    for row, line in enumerate(picture.lines):
        starts, ends, colours = zip(*line.bars, strict=True)
        axes.barh(row, np.subtract(ends, starts), 0.7, starts, color=colours)
    if picture.overall is None:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        key = [(Patch(color=colour), label(name)) for name, colour in picture.key]
        add_key(axes, key, outside=ax is None)
    else:
        axes.axvline(picture.overall, color=FAINT, lw=1)
    axes.set_xlabel(label(picture.measure, 80), parse_math=False)
    axes.set_title(label(picture.title, 60), parse_math=False)
    return figure_of(axes)


@styled()
def spectrum(found: Spectrum, ax: Axes | None = None) -> Figure:
    values, edge = found.eigenvalues, found.edge
    axes = canvas(ax)
    shown = _thinned(len(values))
    above = shown < found.rank
    key = [
        (axes.plot(shown[part] + 1, values[shown[part]], "o", color=colour, ms=4)[0], name)
        for part, colour, name in [
            (above, KEPT, f"above ({found.rank:,})"),
            (~above, DROPPED, "below"),
        ]
    ]
    key.append((axes.axhline(edge, color=ACCENT, linestyle="--"), f"edge ({edge:.3g})"))
    if len(values) and 0 < 30 * edge < values[0]:  # one large eigenvalue would flatten the rest
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(edge)))
        axes.yaxis.set_major_formatter("{x:,g}")
    count_axis(axes, 1, len(values))
    axes.set(xlabel="eigenvalues, largest first", ylabel="eigenvalue", ylim=(0, None))
    axes.grid(True)
    add_key(axes, list(key), outside=ax is None)
    return figure_of(axes)


@styled()
def correlations(values: np.ndarray, ax: Axes | None = None) -> Figure:
    axes = _by_position(canvas(ax, 2.8), values)
    axes.set(xlabel="canonical pair", ylabel="correlation", ylim=(0, 1.04))
    return figure_of(axes)


def _by_position(axes: Axes, values: np.ndarray) -> Axes:
    shown = _thinned(len(values))
    axes.plot(shown + 1, values[shown], ".-", color=KEPT)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(True)
    return axes


def _bars(ax: Axes | None, columns: pd.DataFrame, value: str, axis_label: str) -> Axes:
    axes = rows_canvas(ax, columns["column"])
    colours = [KEPT if kept else DROPPED for kept in columns["kept"]]
    axes.barh(range(len(columns)), columns[value], color=colours, height=0.7)
    for name, kept in zip(axes.get_yticklabels(), columns["kept"], strict=True):
        if kept:  # a column that matters only with a partner has no bar to colour
            name.set_color(KEPT)
    axes.set_xlabel(axis_label)
    key = [(Patch(color=KEPT), "kept"), (Patch(color=DROPPED), "dropped")]
    add_key(axes, key, outside=ax is None)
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
        if shown and line != label(line, _STANDS_FOR_CELLS - len(" and 9,999 more")):
            return f"{', '.join(shown)} and {len(names) - len(shown):,} more"
        shown.append(name)
    return ", ".join(shown)
