"""The content of the report on one selection."""

from collections.abc import Iterator

import pandas as pd

from featsieve.report import selection_plots as plots
from featsieve.report.page import Page, Section, first_rows
from featsieve.report.pictures import FEW_ROWS, pictures
from featsieve.report.summaries import SelectionSummary, Spectrum
from featsieve.report.text import ABSENT, capitalised, counted, figure, label, listing

MAX_ROWS = 500
MAX_NOTEBOOK_ROWS = 24
FOLDED_PAST = 60
NAMES_IN_ANSWER = 5
LEAST_Q = 0.001
_MEANINGS = {
    "gain": "The gain is what a column added, in bits, when it was picked.",
    "q-value": "The q-value is the false discovery rate at which it shows a signal.",
    "direction": "The direction says how the target, or the time to an event, moves as the column "
    "grows.",
    "relevance": "The relevance is what it says about the target on its own.",
}


def selection_page(selection: SelectionSummary, target: object, source: object) -> Page:
    title = "Feature selection" + ("" if source is None else f" on {source}")
    sections = [
        *_kept(selection, MAX_ROWS),
        *_figures(selection),
        *_dropped(selection.columns[~selection.columns["kept"]]),
        Section("Method", selection.settings),
    ]
    return Page(
        title, selection.warnings, _answer(selection, target), _detail(selection), [], sections
    )


def notebook_page(selection: SelectionSummary) -> Page:
    """The top of the report, short enough for the output of a cell."""
    sections = list(_kept(selection, MAX_NOTEBOOK_ROWS))
    answer = _answer(selection, None)
    return Page(selection.settings, selection.warnings, answer, _detail(selection), [], sections)


def _answer(selection: SelectionSummary, target: object) -> str:
    kept = list(selection.kept["column"])
    names = [*map(label, kept[: NAMES_IN_ANSWER + 1]), *kept[NAMES_IN_ANSWER + 1 :]]
    count = f"{len(kept):,}" if kept else "none"
    answer = f"{selection.method} keeps {count} of {counted(len(selection.columns), 'column')}"
    if target is not None:
        targets = target if isinstance(target, list) else [target]
        answer += f" to predict {listing([label(name, 60) for name in targets], most=3)}"
    return f"{answer}: {listing(names, most=NAMES_IN_ANSWER)}." if kept else f"{answer}."


def _detail(selection: SelectionSummary) -> str:
    if selection.kept.empty or pd.isna(selection.explained):
        return selection.stop
    share = f"{selection.explained:.0%} of the uncertainty about the target"
    return f"{selection.stop} The selection removes about {share}."


def _kept(selection: SelectionSummary, most: int) -> Iterator[Section]:
    if selection.kept.empty:
        return
    shown, cut = first_rows(selection.kept, most)
    table = _cells(shown)
    table.insert(0, "pick", range(1, len(shown) + 1))
    text = " ".join(meaning for heading, meaning in _MEANINGS.items() if heading in table)
    yield Section(f"Kept columns ({len(selection.kept):,})", text + cut, table=table)
    if drawn := pictures(selection.breakdown[selection.breakdown["column"].isin(shown["column"])]):
        text = "Each line is a range or a level of the column, with the number of rows in it."
        text += " Bars start at the value for all rows." * any(not own.key for own in drawn)
        if any(line.is_thin for own in drawn for line in own.lines):
            text += f" A pale bar has under {FEW_ROWS} rows behind it."
        if selection.breakdown["is_estimate"].any():
            text += " The figures are estimated from a sample of the rows."
        text += f" The first {len(drawn)} are shown." * (len(drawn) < len(selection.kept))
        yield Section("The target against each kept column", text, pictures=drawn)


def _figures(selection: SelectionSummary) -> Iterator[Section]:
    columns = selection.columns
    if len(selection.kept) > 1:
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
        text = "No row was dropped for a gap in these columns."
        yield Section("Gaps", text, plots.gaps(selection))
    if spectrum := selection.spectrum:
        yield Section("Spectrum", _about(spectrum), plots.spectrum(spectrum))
    if len(selection.correlations):
        text = "How far the two halves of the columns repeat each other, strongest pair first."
        yield Section("Canonical correlations", text, plots.correlations(selection.correlations))


def _about(spectrum: Spectrum) -> str:
    above = counted(spectrum.rank, "eigenvalue")
    if spectrum.published:
        return f"The published method uses the {above} above its edge, which is no test of chance."
    return (
        f"The columns' correlations have {above} above what unrelated columns would give. "
        "This run used a changed form of RMFS, not the published method."
    )


def _dropped(dropped: pd.DataFrame) -> Iterator[Section]:
    if dropped.empty:
        return
    counts = [f"{reason}: {count:,}" for reason, count in dropped["reason"].value_counts().items()]
    # Screened columns lead: they have no relevance, and are the ones to check by eye.
    ordered = dropped.assign(screened=dropped["reason"] == "identifier").sort_values(
        ["screened", "relevance"], ascending=False, kind="stable"
    )
    shown, cut = first_rows(ordered, MAX_ROWS)
    table = _cells(shown)
    gain = " The gain is what a column would add to the kept ones." * ("gain" in table)
    yield Section(
        f"Dropped columns ({len(dropped):,})",
        f"{capitalised('; '.join(counts))}.{gain}{cut}",
        table=table,
        folded=len(dropped) > FOLDED_PAST,
    )


def _cells(columns: pd.DataFrame) -> pd.DataFrame:
    """Return rows of `explain` as text, without the headings under which nothing stands."""
    reasons = [
        reason if related is None or related is pd.NA else f"{reason} ({related})"
        for reason, related in zip(columns["reason"], columns["related_to"], strict=True)
    ]
    cells = pd.DataFrame(
        {
            "gain": columns["gain"].map(lambda value: figure(value, "z.4f")),
            "q-value": columns["q_value"].map(_q_text),
            "direction": columns["direction"],
            "relevance": columns["relevance"].map(lambda value: figure(value, "z.4f")),
            "gaps": columns["missing_share"].map(lambda share: f"{share:.1%}" if share else ""),
            "reason": reasons,
            "remark": columns["remark"],
        }
    )
    return pd.concat([columns["column"], cells.loc[:, ~cells.isin(["", ABSENT]).all()]], axis=1)


def _q_text(q: float) -> str:
    return f"< {LEAST_Q}" if q < LEAST_Q else figure(q, ".3f")
