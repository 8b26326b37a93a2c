"""Figures of a fitted selector. Each shows a bounded number of names, however wide the table."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from featsieve.errors import OptionError
from featsieve.report.drawing import (
    ACCENT,
    DROPPED,
    FAINT,
    KEPT,
    canvas,
    count_axis,
    label,
    rows_canvas,
    styled,
)

MAX_ROWS = 30
MAX_POINTS = 400
_STANDS_FOR_CELLS = 56


@styled()
def relevance(selector: Any) -> Figure:
    """Plot the most relevant columns, with the kept ones marked."""
    columns = _by_relevance(selector)
    return _bars(columns, "relevance", _top(len(columns), "relevance", "most relevant"))


@styled()
def relevance_profile(selector: Any) -> Figure:
    """Plot the relevance of all columns in falling order, with the kept ones marked."""
    columns = _by_relevance(selector)
    values, kept = columns["relevance"].to_numpy(), np.flatnonzero(columns["kept"])
    figure, axes = canvas(2.8)
    curve, marked = _thinned(len(values)), kept[_thinned(len(kept))]
    axes.plot(curve + 1, values[curve], color=DROPPED, lw=2, label="all columns")
    axes.plot(marked + 1, values[marked], "o", color=KEPT, ms=5, mec="white", mew=0.5, label="kept")
    count_axis(axes, 1, len(values))
    axes.set(xlabel="columns, most relevant first", ylabel="relevance")
    return _with_key(figure, axes)


@styled()
def path(selector: Any) -> Figure:
    """Plot the method's criterion at each pick."""
    values = np.asarray(_fitted(selector, "path_"), float)
    if len(values) > MAX_ROWS:
        figure, axes = canvas()
        shown = _thinned(len(values))
        axes.plot(shown + 1, values[shown], ".-", color=KEPT)
        axes.set(xlabel="pick", ylabel=label(selector.criterion, 40))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid()
        return figure
    figure, axes = rows_canvas(selector.explain()["column"].iloc[selector.selected_])
    axes.plot(values, range(len(values)), "o-", color=KEPT)
    axes.update_datalim([(0, 0)])
    axes.set_xlabel(selector.criterion)
    return figure


@styled()
def redundancy(selector: Any) -> Figure:
    """Plot how many dropped columns each kept column stands for, and name the first of them."""
    columns = _by_relevance(selector)
    redundant = columns[columns["reason"] == "redundant"]
    groups = redundant.groupby("related_to", sort=False)["column"].agg(list)
    shown = sorted(groups.items(), key=lambda group: -len(group[1]))[:MAX_ROWS]
    figure, axes = rows_canvas(kept for kept, _ in shown)
    axes.barh(range(len(shown)), [len(dropped) for _, dropped in shown], color=KEPT, height=0.7)
    names = axes.secondary_yaxis("right")
    names.set_yticks(range(len(shown)), [_first_names(dropped) for _, dropped in shown])
    names.tick_params(length=0, labelcolor=FAINT)
    names.spines["right"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    cut = f" (top {MAX_ROWS} of {len(groups):,})" if len(groups) > MAX_ROWS else ""
    axes.set_xlabel(f"dropped columns it stands for{cut}")
    return figure


@styled()
def gaps(selector: Any) -> Figure:
    """Plot the share of missing values in the columns that have most."""
    columns = _by_relevance(selector).query("missing_share > 0")
    columns = columns.sort_values("missing_share", ascending=False, kind="stable")
    figure = _bars(columns, "missing_share", _top(len(columns), "rows with a gap", "with most"))
    figure.axes[0].xaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled()
def spectrum(selector: Any) -> Figure:
    """Plot the eigenvalues of a fitted RMFS against the edge that noise alone would reach."""
    values = np.sort(_fitted(selector, "eigenvalues_"))[::-1]
    figure, axes = canvas()
    shown = _thinned(len(values))
    signal = shown < selector.rank_
    for part, colour, name in [
        (signal, KEPT, f"signal ({selector.rank_:,})"),
        (~signal, DROPPED, "noise"),
    ]:
        axes.plot(shown[part] + 1, values[shown[part]], "o", color=colour, ms=4, label=name)
    edge = selector.noise_edge_
    axes.axhline(edge, color=ACCENT, linestyle="--", label=f"noise edge ({edge:.3g})")
    if len(values) and 0 < 30 * edge < values[0]:  # one large eigenvalue would flatten the rest
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(edge)))
        axes.yaxis.set_major_formatter("{x:,g}")
    count_axis(axes, 1, len(values))
    axes.set(xlabel="eigenvalues, largest first", ylabel="eigenvalue", ylim=(0, None))
    return _with_key(figure, axes)


@styled()
def correlations(selector: Any) -> Figure:
    """Plot the canonical correlations of a fitted CCAReduct or CCAFusion."""
    values = np.asarray(_fitted(selector, "correlations_"))
    figure, axes = canvas(2.8)
    shown = _thinned(len(values))
    axes.plot(shown + 1, values[shown], ".-", color=KEPT)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="canonical pair", ylabel="correlation", ylim=(0, 1.04))
    axes.grid()
    return figure


def _fitted(selector: Any, attribute: str) -> Any:
    if not hasattr(selector, attribute):
        raise OptionError(
            f"This figure needs {attribute}, which this {type(selector).__name__} does not have. "
            "Fit it first, or use a method that gives it."
        )
    return getattr(selector, attribute)


def _by_relevance(selector: Any) -> pd.DataFrame:
    _fitted(selector, "selected_")
    return selector.explain().sort_values("relevance", ascending=False, kind="stable")


def _bars(columns: pd.DataFrame, value: str, axis_label: str) -> Figure:
    shown = columns.head(MAX_ROWS)
    figure, axes = rows_canvas(shown["column"])
    colours = [KEPT if kept else DROPPED for kept in shown["kept"]]
    axes.barh(range(len(shown)), shown[value], color=colours, height=0.7)
    axes.set_xlabel(axis_label)
    key = [Patch(color=KEPT, label="kept"), Patch(color=DROPPED, label="dropped")]
    figure.legend(handles=key, loc="outside right upper")
    return figure


def _top(count: int, what: str, which: str) -> str:
    return f"{what} (the {MAX_ROWS} {which}, of {count:,} columns)" if count > MAX_ROWS else what


def _with_key(figure: Figure, axes: Axes) -> Figure:
    axes.grid()
    figure.legend(loc="outside right upper")
    return figure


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
