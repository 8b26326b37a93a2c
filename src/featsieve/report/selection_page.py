"""The sections of the report on one selection."""

from collections.abc import Iterator

import pandas as pd

from featsieve.explanation.results import UNNAMED
from featsieve.report import selection_plots as plots
from featsieve.report.bin_charts import FEW_ROWS, bin_charts
from featsieve.report.column_tables import Field, describe_columns
from featsieve.report.page import Page, Section, first_rows
from featsieve.report.selection_text import design_facts, methods_paragraph, score_text
from featsieve.report.summaries import SelectionSummary, SpectrumSummary
from featsieve.report.text import capitalised, counted, label, listing

MAX_ROWS = 500
MAX_NOTEBOOK_ROWS = 24
MAX_UNFOLDED_ROWS = 60
NAMES_IN_ANSWER = 5
# The columns of `explain()` that each of the three tables shows.
KEPT_KEYS = ("rank", "column", "stability", "gain", "shift", "missing_share", "reason", "remark")
EVIDENCE_KEYS = ("column", "effect", "direction", "p_value", "q_value", "information_value")
DROPPED_KEYS = (
    "column", "p_value", "q_value", "information_value", "shift", "gain", "relevance",
    "missing_share", "reason", "remark",
)  # fmt: skip


def selection_page(selection: SelectionSummary, source: object) -> Page:
    """The whole report. `source` is the name of the table, or None."""
    title = "Feature selection" if source is None else f"Feature selection on {source}"
    sections = [
        *_kept_sections(selection, MAX_ROWS),
        *_figure_sections(selection),
        *_dropped_sections(selection),
        _design_section(selection),
    ]
    return _page(selection, title, sections)


def notebook_page(selection: SelectionSummary) -> Page:
    """The top of the report, short enough for the output of a cell."""
    return _page(selection, selection.settings, list(_kept_sections(selection, MAX_NOTEBOOK_ROWS)))


def _page(selection: SelectionSummary, title: str, sections: list[Section]) -> Page:
    answer = _answer(selection)
    notes = [selection.stop] if selection.stop else []
    return Page(title, selection.warnings, answer, score_text(selection), notes, sections)


def _answer(selection: SelectionSummary) -> str:
    """A sentence such as "Sieve keeps 2 of 17 columns to predict diagnosis: age and bmi."."""
    kept = [label(name) for name in selection.kept["column"]]
    count = f"{len(kept):,}" if kept else "none"
    answer = f"{selection.method} keeps {count} of {counted(selection.n_candidates, 'column')}"

    design = selection.design
    targets = design.target[:1] if design.target_kind == "survival" else design.target
    if UNNAMED not in targets:
        answer += f" to predict {listing([label(name, 60) for name in targets], most=3)}"
    return f"{answer}: {listing(kept, most=NAMES_IN_ANSWER)}." if kept else f"{answer}."


def _table_section(title: str, text: str, fields: list[Field], folded: bool = False) -> Section:
    table = pd.DataFrame({field.heading: field.cells for field in fields})
    meanings = {field.heading: field.meaning for field in fields if field.meaning}
    return Section(title, text.strip(), table=table, meanings=meanings, folded=folded)


def _kept_sections(selection: SelectionSummary, max_rows: int) -> Iterator[Section]:
    """Why the columns were kept, and what each says of the target by itself."""
    if selection.kept.empty:
        return
    shown, cut_note = first_rows(selection.kept, max_rows)
    fields = describe_columns(selection, shown, KEPT_KEYS)
    yield _table_section(f"Kept columns ({len(selection.kept):,})", cut_note, fields)
    fields = describe_columns(selection, shown, EVIDENCE_KEYS)
    yield _table_section("Each kept column by itself", "", fields)
    yield from _chart_sections(selection, shown)


def _chart_sections(selection: SelectionSummary, shown: pd.DataFrame) -> Iterator[Section]:
    """A chart of the target against each of the kept columns that are `shown`."""
    breakdown = selection.breakdown
    charts = bin_charts(breakdown[breakdown["column"].isin(shown["column"])])
    if not charts:
        return
    sentences = ["Each line is a range or a level of the column, with the number of rows in it."]
    if any(chart.overall is not None for chart in charts):
        sentences.append("Bars start at the value for all rows.")
    if any(chart.has_woe for chart in charts):
        sentences.append(
            "WoE, the weight of evidence, is a line's log odds less those of all rows."
        )
    if any(row.has_few_rows for chart in charts for row in chart.rows):
        sentences.append(f"A pale bar has under {FEW_ROWS} rows behind it.")
    if breakdown["is_estimate"].any():
        sentences.append("The figures are estimated from a sample of the rows.")
    if len(charts) < len(selection.kept):
        sentences.append(f"The first {len(charts)} are shown.")
    yield Section("The target against each kept column", " ".join(sentences), charts=charts)


def _figure_sections(selection: SelectionSummary) -> Iterator[Section]:
    """Each figure that has something to show for this selection."""
    columns = selection.columns
    if selection.curve is not None:
        text = (
            "The cross-validated score with the first columns of the ranking, and its standard "
            "error. The size was chosen from this curve, so its score there is a little flattering."
        )
        yield Section("Score against size", text, plots.size_curve(selection.curve))
    if selection.kept["score"].count() > 1:
        text = "The kept columns in the order picked, with the method's criterion at each pick."
        yield Section("Selection path", text, plots.path(selection))
    text = "What each column says about the target on its own."
    yield Section("Relevance", text, plots.relevance(selection))
    if len(columns) > plots.MAX_ROWS:
        text = "Where the kept columns stand among all of them."
        yield Section("Relevance of every column", text, plots.relevance_profile(selection))
    if (columns["reason"] == "redundant").any():
        text = "Each kept column on the left makes the dropped columns on its right redundant."
        yield Section("Which column stands for which", text, plots.redundancy(selection))
    if (columns["missing_share"] > 0).any():
        text = "The selection dropped no row for a gap in these columns."
        yield Section("Gaps", text, plots.gaps(selection))
    if selection.spectrum is not None:
        text = _spectrum_text(selection.spectrum)
        yield Section("Spectrum", text, plots.spectrum(selection.spectrum))
    if len(selection.correlations):
        text = "How far the two halves of the columns repeat each other, strongest pair first."
        yield Section("Canonical correlations", text, plots.correlations(selection.correlations))


def _spectrum_text(spectrum: SpectrumSummary) -> str:
    above = counted(spectrum.rank, "eigenvalue")
    if spectrum.is_published_method:
        return f"The published method uses the {above} above its edge, which is no test of chance."
    return (
        f"The columns' correlations have {above} above what unrelated columns would give. "
        "This run used a changed form of RMFS, not the published method."
    )


def _dropped_sections(selection: SelectionSummary) -> Iterator[Section]:
    dropped = selection.dropped
    if dropped.empty:
        return
    counts = dropped["reason"].value_counts()
    summary = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
    # Identifiers lead: they have no relevance, and are the ones to check by eye.
    is_identifier = dropped["reason"] == "identifier"
    ordered = pd.concat([dropped[is_identifier], dropped[~is_identifier]])
    shown, cut_note = first_rows(ordered, MAX_ROWS)
    yield _table_section(
        f"Dropped columns ({len(dropped):,})",
        f"{capitalised(summary)}.{cut_note}",
        describe_columns(selection, shown, DROPPED_KEYS),
        folded=len(dropped) > MAX_UNFOLDED_ROWS,
    )


def _design_section(selection: SelectionSummary) -> Section:
    facts = pd.DataFrame(list(design_facts(selection).items()), columns=["item", "value"])
    return Section("Design", table=facts, parts=[Section("Methods", methods_paragraph(selection))])
