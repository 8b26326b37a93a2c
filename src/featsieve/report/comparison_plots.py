"""Figures of a comparison. Each draws on the axes `ax`, or on a new figure, and returns the figure.

In a `ScoreSummary`, `selections` has a row for each method and size, with the `n_features` that was
asked for, the mean `size` that was kept, the `score` (NaN if it failed) and its `std_error`.
`baseline` is such a row for all columns, and `recommended` is one of them, or None.
"""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from featsieve.report.drawing import (
    add_legend,
    axes_or_new,
    axes_with_rows,
    figure_of,
    set_count_axis,
    styled,
)
from featsieve.report.palette import FAINT, INK, KEPT, SERIES
from featsieve.report.summaries import RankSummary, ScoreSummary
from featsieve.report.text import label, size_text

MARKERS = "oD^vPX"  # cycled beside seven colours, so that 42 methods all differ in one or the other
MAX_TICKS = 10

LegendEntries = list[tuple[Any, str]]  # what was drawn, and the words for it


@styled()
def score_against_size(scores: ScoreSummary, ax: Axes | None = None) -> Figure:
    """A point for each method, or a line if it was run at several sizes."""
    n_methods = scores.selections["method"].nunique()
    axes = axes_or_new(ax, height=max(3.6, 1.6 + 0.26 * n_methods))
    entries = _plot_methods(axes, scores)
    entries += _plot_references(axes, scores)
    add_legend(axes, entries, outside=ax is None)
    _set_size_axis(axes, scores)
    if scores.scale.in_percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="columns kept", ylabel=scores.scale.name)
    axes.grid(True)
    return figure_of(axes)


def _plot_methods(axes: Axes, scores: ScoreSummary) -> LegendEntries:
    """Draw each method that did not fail. The legend lists the best first."""
    methods = scores.selections["method"].unique()
    colours = dict(zip(methods, cycle(SERIES)))
    markers = dict(zip(methods, cycle(MARKERS)))
    points = scores.selections.dropna(subset="score").sort_values("score", ascending=False)
    entries = []
    for method, rows in points.groupby("method", sort=False):
        line = _plot_scores(axes, rows.sort_values("size"), colours[method], markers[method])
        best = rows.iloc[0]
        words = f"{scores.scale.text(best['score'])} with {size_text(best['size'])}"
        entries.append((line, f"{label(method, 22)}: {words}"))
    return entries


def _plot_references(axes: Axes, scores: ScoreSummary) -> LegendEntries:
    """Draw the score of all columns, a ring at the recommended size, and the score of a guess."""
    baseline = scores.baseline
    recommended = scores.recommended
    entries = []
    if not np.isnan(baseline["score"]):
        if recommended is None:
            mark = _plot_scores(axes, baseline.to_frame().T, INK, "s")
        else:  # as a point far to the right, it would squeeze the curves
            mark = axes.axhline(baseline["score"], color=INK, linestyle="--", lw=1)
        score = scores.scale.text(baseline["score"])
        entries.append((mark, f"all {size_text(baseline['size'])} columns: {score}"))
    if recommended is not None:
        size = recommended["size"]
        (ring,) = axes.plot(size, recommended["score"], "o", ms=16, mfc="none", mec=INK)
        entries.append((ring, f"recommended: {size_text(size)}"))
    low, high = axes.get_ylim()
    if scores.guess > low - (high - low):  # any further down, and it would squash the points
        line = axes.axhline(scores.guess, color=FAINT, linestyle=":")
        entries.append((line, f"{scores.guess_name}: {scores.scale.text(scores.guess)}"))
    return entries


def _set_size_axis(axes: Axes, scores: ScoreSummary) -> None:
    """Span the sizes that were drawn. If a few sizes were asked for, those are the ticks."""
    points = scores.selections.dropna(subset="score")
    sizes = list(points["size"])
    if scores.recommended is None and not np.isnan(scores.baseline["score"]):
        sizes.append(scores.baseline["size"])
    set_count_axis(axes, min(sizes, default=1), max(sizes, default=1))
    if scores.recommended is not None:
        asked = points["n_features"].dropna().unique()
        if len(asked) <= MAX_TICKS:
            axes.set_xticks([int(size) for size in asked if size <= max(sizes)] or sizes[:1])


def _plot_scores(axes: Axes, rows: pd.DataFrame, colour: str, marker: str) -> Any:
    """Draw scores with their error bars against sizes, and return the line."""
    sizes, scores, errors = rows[["size", "score", "std_error"]].to_numpy(float).T
    axes.vlines(sizes, scores - errors, scores + errors, colour, alpha=0.4)
    style = f"{marker}-" if len(rows) > 1 else marker
    return axes.plot(sizes, scores, style, color=colour, ms=8, mec="white", zorder=3)[0]


@styled()
def critical_difference(test: RankSummary, ax: Axes | None = None) -> Figure:
    """Each method's mean rank. A bar on the left joins methods that the test cannot separate."""
    methods = list(test.ranks)
    ranks = np.array(list(test.ranks.values()))
    rows = np.arange(len(methods))
    axes = axes_with_rows(ax, methods, spacing=1.5)
    axes.plot(ranks, rows, "o", color=KEPT, ms=8, zorder=3)
    for row, rank in enumerate(ranks):
        axes.annotate(f"{rank:.2f}", (rank, row), (8, 0), textcoords="offset points", va="center")

    bar_spacing = 0.03 * len(methods)  # in ranks; the bars stand side by side, left of rank 1
    for number, group in enumerate(test.groups, start=1):
        x = 1 - bar_spacing * (number + 0.5)
        span = [methods.index(group[0]) - 0.2, methods.index(group[-1]) + 0.2]
        axes.plot([x, x], span, color=INK, lw=3, solid_capstyle="butt")
    axes.axvspan(ranks[0], ranks[0] + test.critical_difference, color=KEPT, alpha=0.08, lw=0)
    axes.set_xticks(rows + 1)
    axes.set_xlim(1 - bar_spacing * (len(test.groups) + 1.5), len(methods) * 1.06)
    axes.set_xlabel(
        f"mean rank over {test.tables} tables (1 is best); "
        f"shaded: the critical difference, {test.critical_difference:.2f}"
    )
    return figure_of(axes)
