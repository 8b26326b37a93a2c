"""Figures of a comparison."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from featsieve.errors import OptionError
from featsieve.evaluation import Comparison, wording
from featsieve.evaluation.plan import BASELINE
from featsieve.report.drawing import (
    ACCENT,
    FAINT,
    INK,
    KEPT,
    ROW_HEIGHT,
    canvas,
    count_axis,
    label,
    rows_canvas,
    styled,
)

# Seven colours against six shapes, so that 42 methods all differ, in grey print too.
_COLOURS = (KEPT, ACCENT, "#2a9d6f", "#e0a100", "#8659b5", "#3bb3d0", "#d46aa8")
_SHAPES = "oD^vPX"


@styled()
def accuracy_against_size(result: Comparison, table: str | None = None) -> Figure:
    """Plot each method's score, with its standard error, against the columns it keeps.

    `table` names one of several tables.
    """
    names = list(result.tables["table"])
    if table is None and len(names) == 1:
        table = names[0]
    if table not in names:
        raise OptionError(f"Say which table to plot: {wording.listing(names, 'or')}.")
    summary = result.summary()
    summary = summary[summary["table"] == table].dropna(subset="score")
    selectors = [method for method in result.methods if method != BASELINE]
    looks = dict(zip(selectors, zip(cycle(_COLOURS), cycle(_SHAPES)), strict=False))
    figure, axes = canvas(max(3.6, 0.8 + 0.26 * len(summary)))
    entries = []
    for row in summary.sort_values("score", ascending=False, kind="stable").itertuples():
        colour, shape = looks.get(row.method, (INK, "s"))
        axes.vlines(
            row.size, row.score - row.std_error, row.score + row.std_error, colour, alpha=0.4
        )
        (point,) = axes.plot(row.size, row.score, shape, color=colour, ms=9, mec="white", zorder=3)
        score = wording.score_text(row.score, result.scoring)
        entries.append(
            (point, f"{label(row.method, 22)}: {score} with {wording.size_text(row.size)}")
        )
    guess = result.guesses(str(table)).mean()
    low, high = axes.get_ylim()
    if guess > low - (high - low):  # any further down, and it would squash the points together
        line = axes.axhline(guess, color=FAINT, linestyle=":")
        entries.append((line, f"guessing: {wording.score_text(guess, result.scoring)}"))
    if entries:
        handles, labels = zip(*entries, strict=True)
        # Labels beside the points would collide wherever methods agree.
        legend = figure.legend(handles, [""] * len(labels), loc="outside right upper")
        for text, words in zip(legend.get_texts(), labels, strict=True):
            text.set_text(words)  # set late, as a legend drops names that start with "_"
    count_axis(axes, summary["size"].min(), summary["size"].max())
    if wording.is_share(result.scoring):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="columns kept", ylabel=wording.score_name(result.scoring))
    axes.grid()
    return figure


@styled()
def critical_difference(result: Comparison) -> Figure:
    """Plot the mean ranks over tables. A bar joins methods that Nemenyi's test cannot separate."""
    test = result.friedman()
    methods, ranks = list(test.ranks), np.array(list(test.ranks.values()))
    groups = test.groups()
    figure, axes = rows_canvas(methods)
    figure.set_figheight(1.3 + 1.3 * ROW_HEIGHT * len(methods))
    rows = np.arange(len(methods))
    axes.plot(ranks, rows, "o", color=KEPT, ms=8, zorder=3)
    for row, rank in enumerate(ranks):
        axes.annotate(f"{rank:.2f}", (rank, row), (8, 0), textcoords="offset points", va="center")
    step = 0.03 * len(methods)
    for number, group in enumerate(groups, start=1):
        span = [methods.index(group[0]) - 0.2, methods.index(group[-1]) + 0.2]
        axes.plot([1 - step * (number + 0.5)] * 2, span, color=INK, lw=3, solid_capstyle="butt")
    reach = ranks[0] + test.critical_difference
    axes.axvspan(ranks[0], reach, color=KEPT, alpha=0.08, lw=0)
    axes.set_xticks(rows + 1)
    axes.set_xlim(1 - step * (len(groups) + 1.5), len(methods) * 1.06)
    axes.set_xlabel(
        f"mean rank over {test.tables} tables (1 is best); "
        f"shaded: the critical difference, {test.critical_difference:.2f}"
    )
    return figure
