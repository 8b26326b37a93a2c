"""The figures of the reports, as matplotlib figures.

Each function draws on the axes `ax`, or on a new figure that pyplot does not know of, and returns
the `matplotlib.figure.Figure`.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featsieve.comparison import Comparison
from featsieve.comparison.results.page import rank_summary, score_summary
from featsieve.errors import OptionError, suggestion
from featsieve.report import comparison_plots, selection_plots
from featsieve.report.bin_charts import bin_charts
from featsieve.report.summaries import ExplainedColumns, SizeCurve, SpectrumSummary, fitted

__all__ = [
    "accuracy_against_size",
    "breakdown",
    "correlations",
    "critical_difference",
    "gaps",
    "path",
    "redundancy",
    "relevance",
    "relevance_profile",
    "score_against_size",
    "size_curve",
    "spectrum",
]


def breakdown(selector: Any, column: Any = None, *, ax: Axes | None = None) -> Figure:
    """Plot the target against the ranges or levels of a kept column; by default the first."""
    fitted(selector, "selected_")
    cells = selector.breakdown()
    known = list(cells["column"].unique())
    if not known or (column is not None and column not in known):
        what = "any column" if column is None else repr(column)
        raise OptionError(f"The selector has no breakdown of {what}.{suggestion(column, known)}")
    wanted = known[0] if column is None else column
    chart = bin_charts(cells[cells["column"].isin([wanted])])[0]
    return selection_plots.breakdown(chart, ax)


def relevance(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the relevance of every kept column, and of the most relevant dropped ones."""
    return selection_plots.relevance(ExplainedColumns.of(selector), ax)


def relevance_profile(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the relevance of all columns in falling order, with the kept ones marked."""
    return selection_plots.relevance_profile(ExplainedColumns.of(selector), ax)


def path(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the method's criterion at each pick."""
    return selection_plots.path(ExplainedColumns.of(selector), ax)


def size_curve(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the cross-validated score of a fitted SieveCV against the number of columns."""
    return selection_plots.size_curve(SizeCurve.of(selector), ax)


def redundancy(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot how many dropped columns each kept column stands for, and name the first of them."""
    return selection_plots.redundancy(ExplainedColumns.of(selector), ax)


def gaps(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the share of missing values in the columns that have most."""
    return selection_plots.gaps(ExplainedColumns.of(selector), ax)


def spectrum(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the eigenvalues of a fitted RMFS, and the edge above which it uses them."""
    return selection_plots.spectrum(SpectrumSummary.of(selector), ax)


def correlations(selector: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the canonical correlations of a fitted CCAReduct or CCAFusion."""
    return selection_plots.correlations(np.asarray(fitted(selector, "correlations_")), ax)


def score_against_size(
    result: Comparison, table: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """Plot each method's score, with its standard error, against the columns it keeps.

    A method that was run at several sizes is a line. `table` names one of several tables.
    """
    return comparison_plots.score_against_size(score_summary(result, result.table(table)), ax)


accuracy_against_size = score_against_size  # both names are public


def critical_difference(result: Comparison, *, ax: Axes | None = None) -> Figure:
    """Plot the mean ranks over tables. A bar joins methods that Nemenyi's test cannot separate."""
    return comparison_plots.critical_difference(rank_summary(result), ax)
