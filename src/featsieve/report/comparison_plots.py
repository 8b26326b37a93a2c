"""Figures of a comparison."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from featsieve.report.drawing import add_key, canvas, count_axis, figure_of, rows_canvas, styled
from featsieve.report.palette import FAINT, INK, KEPT, SERIES
from featsieve.report.summaries import RankSummary, ScoreSummary
from featsieve.report.text import label, size_text

_SHAPES = "oD^vPX"  # against seven colours, so that 42 methods all differ, in grey print too
MOST_TICKS = 10


@styled()
def score_against_size(scores: ScoreSummary, ax: Axes | None = None) -> Figure:
    """A point for each method, or a line if it was run at several sizes."""
    scale, baseline, chosen = scores.scale, scores.baseline, scores.recommended
    methods = scores.selections["method"].unique()
    looks = dict(zip(methods, zip(cycle(SERIES), cycle(_SHAPES)), strict=False))
    points = scores.selections.dropna(subset="score").sort_values("score", ascending=False)
    axes = canvas(ax, max(3.6, 1.6 + 0.26 * len(methods)))
    key: list[tuple[Any, str]] = []
    for method, own in points.groupby("method", sort=False):
        line = _series(axes, own.sort_values("size"), *looks[method])
        best = own.iloc[0]
        words = f"{scale.text(best['score'])} with {size_text(best['size'])}"
        key.append((line, f"{label(method, 22)}: {words}"))
    sizes = list(points["size"])
    if not np.isnan(baseline["score"]):
        words = f"all {size_text(baseline['size'])} columns: {scale.text(baseline['score'])}"
        if chosen is None:
            key.append((_series(axes, baseline.to_frame().T, INK, "s"), words))
            sizes.append(baseline["size"])
        else:  # as a point far to the right, it would squeeze the curves
            key.append((axes.axhline(baseline["score"], color=INK, linestyle="--", lw=1), words))
    if chosen is not None:
        (ring,) = axes.plot(chosen["size"], chosen["score"], "o", ms=16, mfc="none", mec=INK)
        key.append((ring, f"recommended: {size_text(chosen['size'])}"))
    low, high = axes.get_ylim()
    if scores.guess > low - (high - low):  # any further down, and it would squash the points
        line = axes.axhline(scores.guess, color=FAINT, linestyle=":")
        key.append((line, f"{scores.guess_name}: {scale.text(scores.guess)}"))
    add_key(axes, key, outside=ax is None)
    count_axis(axes, min(sizes, default=1), max(sizes, default=1))
    if chosen is not None and len(asked := points["n_features"].dropna().unique()) <= MOST_TICKS:
        axes.set_xticks([int(size) for size in asked if size <= max(sizes)] or sizes[:1])
    if scale.in_percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="columns kept", ylabel=scale.name)
    axes.grid(True)
    return figure_of(axes)


def _series(axes: Axes, rows: Any, colour: str, shape: str) -> Any:
    size, score, error = rows[["size", "score", "std_error"]].to_numpy(float).T
    axes.vlines(size, score - error, score + error, colour, alpha=0.4)
    style = shape + "-" * (len(rows) > 1)
    return axes.plot(size, score, style, color=colour, ms=8, mec="white", zorder=3)[0]


@styled()
def critical_difference(test: RankSummary, ax: Axes | None = None) -> Figure:
    methods, ranks = list(test.ranks), np.array(list(test.ranks.values()))
    axes = rows_canvas(ax, methods, spacing=1.5)
    rows = np.arange(len(methods))
    axes.plot(ranks, rows, "o", color=KEPT, ms=8, zorder=3)
    for row, rank in enumerate(ranks):
        axes.annotate(f"{rank:.2f}", (rank, row), (8, 0), textcoords="offset points", va="center")
    step = 0.03 * len(methods)
    for number, group in enumerate(test.groups, start=1):
        span = [methods.index(group[0]) - 0.2, methods.index(group[-1]) + 0.2]
        axes.plot([1 - step * (number + 0.5)] * 2, span, color=INK, lw=3, solid_capstyle="butt")
    axes.axvspan(ranks[0], ranks[0] + test.critical_difference, color=KEPT, alpha=0.08, lw=0)
    axes.set_xticks(rows + 1)
    axes.set_xlim(1 - step * (len(test.groups) + 1.5), len(methods) * 1.06)
    axes.set_xlabel(
        f"mean rank over {test.tables} tables (1 is best); "
        f"shaded: the critical difference, {test.critical_difference:.2f}"
    )
    return figure_of(axes)
