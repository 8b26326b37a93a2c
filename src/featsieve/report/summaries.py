"""What the reports and figures are made from: frames, arrays and text, and no estimator."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.errors import Message, Option, OptionError
from featsieve.explanation.results import Design, Validation
from featsieve.report.text import Scale

COLUMN_OPTIONS = ("keep", "adjust", "together", "categorical")  # the options that list columns


def fitted(estimator: Any, attribute: str) -> Any:
    """Return an attribute that `fit` sets, or raise an OptionError that names it."""
    if not hasattr(estimator, attribute):
        raise OptionError(
            f"This needs {attribute}, which this {type(estimator).__name__} does not have. "
            "Fit it first, or use a method that gives it."
        )
    return getattr(estimator, attribute)


@dataclass(frozen=True)
class SpectrumSummary:
    """RMFS's eigenvalues in falling order, of which `rank` are above the noise `edge`."""

    eigenvalues: np.ndarray
    edge: float
    rank: int
    is_published_method: bool  # or the changed form that is the default

    @classmethod
    def of(cls, selector: Any) -> Self:
        values = np.sort(fitted(selector, "eigenvalues_"))[::-1]
        return cls(values, selector.noise_edge_, selector.rank_, selector.augment == "copies")


@dataclass(frozen=True)
class SizeCurve:
    """The held-out score at each number of columns that a selector tried."""

    sizes: np.ndarray
    scores: np.ndarray
    errors: np.ndarray  # standard errors
    scale: Scale  # how to name and round the scores
    n_kept: int

    @classmethod
    def of(cls, selector: Any) -> Self:
        results = fitted(selector, "cv_results_")
        n_folds = sum(name.endswith("_test_score") and name.startswith("split") for name in results)
        # `std_test_score` divides by n, so the standard error of the mean is that over sqrt(n - 1).
        return cls(
            sizes=np.asarray(results["n_features"]),
            scores=np.asarray(results["mean_test_score"]),
            errors=np.asarray(results["std_test_score"]) / np.sqrt(max(n_folds - 1, 1)),
            scale=Scale(selector.scoring_),
            n_kept=len(selector.selected_),
        )


@dataclass(frozen=True)
class ExplainedColumns:
    """What a selector says of the columns."""

    columns: pd.DataFrame  # its `explain()`, with a row for each column of the table
    kept: pd.DataFrame  # the rows of the kept columns, in the order picked
    criterion: str  # what the method's `score` is

    @classmethod
    def of(cls, selector: Any) -> Self:
        selected = fitted(selector, "selected_")
        if not hasattr(selector, "criterion"):
            raise OptionError(
                f"{type(selector).__name__} has no report or figures, since it scores no columns "
                "against a target. Its explain() says why each column was kept or dropped."
            )
        columns = selector.explain()
        return cls(columns, columns.iloc[selected], selector.criterion)

    @property
    def by_relevance(self) -> pd.DataFrame:
        return self.columns.sort_values("relevance", ascending=False, kind="stable")

    @property
    def dropped(self) -> pd.DataFrame:
        """The rows of the dropped columns, the most relevant first."""
        columns = self.by_relevance
        return columns[~columns["kept"]]


@dataclass(frozen=True)
class SelectionSummary(ExplainedColumns):
    """All that the report on one selection shows."""

    method: str  # the selector's class
    settings: str  # the selector as it is written in Python
    stop: str  # why this many columns were kept
    warnings: list[str]
    design: Design  # the target, groups, order, adjusted columns, weights and rows of the fit
    validation: Validation  # the scores on rows that did not choose the columns
    breakdown: pd.DataFrame  # the target within a few bins of each kept column
    # Only some methods have these.
    curve: SizeCurve | None
    spectrum: SpectrumSummary | None
    correlations: np.ndarray  # canonical ones, or empty

    @classmethod
    def of(cls, selector: Any, spell: Callable[[Option], str] = str) -> Self:
        """Summarise a fitted selector. `spell` words the options that its messages name."""
        summary = ExplainedColumns.of(selector)
        has_spectrum = len(getattr(selector, "eigenvalues_", ())) > 0
        return cls(
            columns=summary.columns,
            kept=summary.kept,
            criterion=summary.criterion,
            method=type(selector).__name__,
            settings=_settings(selector, summary.columns["column"].tolist()),
            stop=Message(selector.stop_).worded(spell),
            warnings=[Message(text).worded(spell) for text in selector.warnings_],
            design=selector.design_,
            validation=selector.validation_,
            breakdown=selector.breakdown(),
            curve=SizeCurve.of(selector) if hasattr(selector, "cv_results_") else None,
            spectrum=SpectrumSummary.of(selector) if has_spectrum else None,
            correlations=np.asarray(getattr(selector, "correlations_", ())),
        )

    @property
    def n_candidates(self) -> int:
        """How many columns there were to choose from: all but those with a role in the design."""
        roles = {self.design.groups, self.design.order, *self.design.adjusted}
        return sum(str(name) not in roles for name in self.columns["column"])


def _settings(selector: Any, names: list[Any]) -> str:
    """The selector as it is written in Python, on one line, with names for columns' positions."""

    def with_names(value: Any) -> Any:
        if isinstance(value, list):
            return [with_names(item) for item in value]
        return names[value] if type(value) is int else value

    shown = copy(selector)
    for option in COLUMN_OPTIONS:
        setattr(shown, option, with_names(getattr(selector, option, None)))
    return " ".join(repr(shown).split())


@dataclass(frozen=True)
class ScoreSummary:
    """The scores of a comparison on one table."""

    selections: pd.DataFrame  # a row for each method and size, with `score` and `std_error`
    baseline: pd.Series  # the same row for all columns
    guess: float  # the score without any column
    guess_name: str  # "guessing", or "adjustment alone" if the models had adjusted columns
    scale: Scale
    recommended: pd.Series | None = None  # the row of the best size, if several were compared


@dataclass(frozen=True)
class RankSummary:
    """The methods' mean ranks over several tables."""

    ranks: dict[str, float]  # best first
    groups: list[list[str]]  # runs of methods that the test cannot separate
    critical_difference: float  # Nemenyi's: mean ranks further apart than this differ
    tables: int  # how many
