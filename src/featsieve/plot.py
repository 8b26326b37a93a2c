"""The pictures of the reports, as matplotlib figures.

Each function returns a `matplotlib.figure.Figure` and leaves pyplot's state alone.
"""

from featsieve.report.comparison_plots import accuracy_against_size, critical_difference
from featsieve.report.selection_plots import (
    correlations,
    gaps,
    path,
    redundancy,
    relevance,
    relevance_profile,
    spectrum,
)

__all__ = [
    "accuracy_against_size",
    "correlations",
    "critical_difference",
    "gaps",
    "path",
    "redundancy",
    "relevance",
    "relevance_profile",
    "spectrum",
]
