"""What the pages and figures are drawn from: frames, arrays and text, and no estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.errors import Message, Option, OptionError
from featsieve.report.text import Scale


def fitted(estimator: Any, attribute: str) -> Any:
    if not hasattr(estimator, attribute):
        raise OptionError(
            f"This needs {attribute}, which this {type(estimator).__name__} does not have. "
            "Fit it first, or use a method that gives it."
        )
    return getattr(estimator, attribute)


@dataclass(frozen=True)
class Spectrum:
    """RMFS's eigenvalues, of which `rank` are above the `edge`."""

    eigenvalues: np.ndarray
    edge: float
    rank: int
    published: bool

    @classmethod
    def of(cls, selector: Any) -> Self:
        values = np.sort(fitted(selector, "eigenvalues_"))[::-1]
        return cls(values, selector.noise_edge_, selector.rank_, selector.augment == "copies")


@dataclass(frozen=True)
class SelectionSummary:
    """One selection. `columns` is what `explain` returns, and `kept` its rows in picking order."""

    method: str
    settings: str
    criterion: str
    stop: str
    warnings: list[str]
    columns: pd.DataFrame
    kept: pd.DataFrame
    breakdown: pd.DataFrame
    explained: float
    spectrum: Spectrum | None
    correlations: np.ndarray

    @classmethod
    def of(cls, selector: Any, spell: Callable[[Option], str] = str) -> Self:
        selected = fitted(selector, "selected_")
        columns = selector.explain()
        return cls(
            method=type(selector).__name__,
            settings=" ".join(repr(selector).split()),
            criterion=selector.criterion,
            stop=Message(selector.stop_).worded(spell),
            warnings=[Message(text).worded(spell) for text in selector.warnings_],
            columns=columns,
            kept=columns.iloc[selected],
            breakdown=selector.breakdown(),
            explained=selector.explained_,
            spectrum=Spectrum.of(selector) if len(getattr(selector, "eigenvalues_", ())) else None,
            correlations=np.asarray(getattr(selector, "correlations_", ())),
        )

    @property
    def by_relevance(self) -> pd.DataFrame:
        return self.columns.sort_values("relevance", ascending=False, kind="stable")


@dataclass(frozen=True)
class ScoreSummary:
    """The scores on one table: a row for each method and size, with `score` and `std_error`."""

    selections: pd.DataFrame
    baseline: pd.Series
    """The same row for all columns."""
    guess: float
    guess_name: str
    scale: Scale
    recommended: pd.Series | None = None
    """The row of the recommended size, where several sizes were compared."""


@dataclass(frozen=True)
class RankSummary:
    """Mean ranks over several tables, best first, and the runs that no test separates."""

    ranks: dict[str, float]
    groups: list[list[str]]
    critical_difference: float
    tables: int
