"""The content of the report on one fitted selector."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from featsieve.evaluation.wording import figure, listing
from featsieve.report import selection_plots as plots
from featsieve.report.drawing import label
from featsieve.report.page import Page, Section, first_rows

MAX_ROWS = 500
NAMES_IN_ANSWER = 5


def selection_page(selector: Any, target: object, source: object) -> Page:
    columns = selector.explain()
    kept = columns.iloc[selector.selected_]
    names = [label(name) for name in kept["column"].head(NAMES_IN_ANSWER)]
    if len(kept) > len(names):
        names.append(f"{len(kept) - len(names):,} more")
    purpose = "" if target is None else f" to predict {label(target, 60)}"
    answer = (
        f"{type(selector).__name__} keeps {len(kept):,} of {len(columns):,} columns{purpose}: "
        f"{listing(names)}."
    )
    title = "Feature selection" + ("" if source is None else f" on {source}")
    notes = ["The target was read as a number."] * (selector.target_kind_ == "numeric")
    sections = [*_figures(selector, columns), _kept(kept), *_dropped(columns[~columns["kept"]])]
    return Page(title, answer, selector.stop_, notes, sections)


def _figures(selector: Any, columns: pd.DataFrame) -> Iterator[Section]:
    yield Section(
        "Selection path",
        "The kept columns in the order picked, with the method's criterion at each pick.",
        plots.path(selector),
    )
    yield Section(
        "Relevance",
        "What each column says about the target on its own.",
        plots.relevance(selector),
    )
    if len(columns) > plots.MAX_ROWS:
        text = "Where the kept columns stand among all of them."
        yield Section("Relevance of every column", text, plots.relevance_profile(selector))
    if (columns["reason"] == "redundant").any():
        text = "Each kept column on the left makes the dropped columns on its right redundant."
        yield Section("Which column stands for which", text, plots.redundancy(selector))
    if (columns["missing_share"] > 0).any():
        yield Section(
            "Gaps", "No row was dropped for a gap in these columns.", plots.gaps(selector)
        )
    if len(getattr(selector, "eigenvalues_", ())):
        text = "Eigenvalues above the edge are more than a table of pure noise would give."
        yield Section("Spectrum", text, plots.spectrum(selector))
    if len(getattr(selector, "correlations_", ())):
        text = "How far the two halves of the columns repeat each other, strongest pair first."
        yield Section("Canonical correlations", text, plots.correlations(selector))


def _kept(kept: pd.DataFrame) -> Section:
    shown, cut = first_rows(kept, MAX_ROWS)
    table = _cells(shown, score=shown["score"].map(lambda score: figure(score, "z.4f")))
    table.insert(0, "pick", range(1, len(shown) + 1))
    return Section(f"Kept columns ({len(kept):,})", cut, table=table, folded=len(kept) > 60)


def _dropped(dropped: pd.DataFrame) -> Iterator[Section]:
    if dropped.empty:
        return
    counts = [f"{reason}: {count:,}" for reason, count in dropped["reason"].value_counts().items()]
    # Screened columns lead: they have no relevance, and are the ones to check by eye.
    ordered = dropped.assign(screened=dropped["reason"] == "identifier").sort_values(
        ["screened", "relevance"], ascending=False, kind="stable"
    )
    shown, cut = first_rows(ordered, MAX_ROWS)
    yield Section(
        f"Dropped columns ({len(dropped):,})",
        f"{'; '.join(counts).capitalize()}.{cut}",
        table=_cells(shown),
        folded=len(dropped) > 60,
    )


def _cells(columns: pd.DataFrame, **figures: pd.Series) -> pd.DataFrame:
    reasons = [
        reason if pd.isna(related) or related == "" else f"{reason} ({related})"
        for reason, related in zip(columns["reason"], columns["related_to"], strict=True)
    ]
    return pd.DataFrame(
        {
            "column": columns["column"],
            **figures,
            "relevance": columns["relevance"].map(lambda value: figure(value, "z.4f")),
            "gaps": columns["missing_share"].map(lambda share: f"{share:.1%}" if share else ""),
            "reason": reasons,
        }
    )
