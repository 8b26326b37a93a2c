"""The content of the report on a comparison.

An entry is a method at one size, such as "mrmr at 4", and BASELINE is the entry of all columns.
`result.by_entry(table)` has a row of mean results for each. `result.has_sizes` says that several
sizes were compared, and `result.recommendation(table)[0]` is then the entry to use, or None.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd

from featsieve.comparison.results import text
from featsieve.comparison.results.analysis import ScoreAnalysis
from featsieve.comparison.results.scores import BASELINE
from featsieve.errors import Message, Option
from featsieve.report.comparison_plots import critical_difference, score_against_size
from featsieve.report.page import Page, Section, first_rows
from featsieve.report.summaries import RankSummary, ScoreSummary
from featsieve.report.text import Scale, capitalised, counted

MAX_ROWS = 25
MAX_TABLES_IN_DETAIL = 40


def comparison_page(result: ScoreAnalysis, spell: Callable[[Option], str]) -> Page:
    """The whole report. `spell` words an option that a note names."""
    if len(result.tables) == 1:
        return _page(result, _table_sections(result, result.table()), spell)
    return _page(result, [*_overall_sections(result), _each_table(result)], spell)


def notebook_page(result: ScoreAnalysis) -> Page:
    """The top of the report, short enough for the output of a cell."""
    if len(result.tables) > 1:
        return _page(result, _overall_sections(result), str)
    table = result.table()
    return _page(result, [_against_size(result, table), _methods(result, table)], str)


def score_summary(result: ScoreAnalysis, table: str) -> ScoreSummary:
    summary = result.by_entry(table)
    recommended = result.recommendation(table)[0] if result.has_sizes else None
    return ScoreSummary(
        selections=summary.drop(BASELINE),
        baseline=summary.loc[BASELINE],
        guess=result.guesses(table).mean(),
        guess_name=result.guess_name,
        scale=Scale(result.scoring),
        recommended=None if recommended is None else summary.loc[recommended],
    )


def rank_summary(result: ScoreAnalysis) -> RankSummary:
    test = result.friedman()
    return RankSummary(test.ranks, test.groups(), test.critical_difference, test.tables)


def _page(result: ScoreAnalysis, sections: list[Section], spell: Callable[[Option], str]) -> Page:
    n_tables = len(result.tables)
    subject = _heading(result, result.table()) if n_tables == 1 else counted(n_tables, "table")
    warnings = [Message(warning).worded(spell) for warning in result.warnings]
    notes = [Message(note).worded(spell) for note in text.notes(result)]
    title = f"Feature selectors compared on {subject}"
    answer, detail = text.verdict(result)
    return Page(title, warnings, answer, detail, notes, sections)


def _heading(result: ScoreAnalysis, table: str) -> str:
    """Return a table's name and size, as in "wine: 178 rows, 13 columns, 10 folds"."""
    rows, columns = result.tables.set_index("table").loc[table]
    folds = (result.folds["table"] == table).sum()
    counts = counted(rows, "row"), counted(columns, "column"), counted(folds, "fold")
    return f"{table}: {', '.join(counts)}"


def _overall_sections(result: ScoreAnalysis) -> list[Section]:
    scale = Scale(result.scoring)
    sections = []
    if result.can_rank:  # two or more tables have scores
        caption = (
            "A bar at the left joins methods that Nemenyi's test cannot tell apart at 5%. "
            "Wins, ties and losses are against all columns, one for each table and model."
        )
        figure = critical_difference(rank_summary(result))
        sections.append(Section("Ranks", caption, figure, text.overall_table(result)))
    scores = {table: result.by_entry(table)["score"] for table in result.tables["table"]}
    cells = _grid(pd.DataFrame(scores).T, "table", scale.text)
    return [*sections, Section(f"{capitalised(scale.name)} by table", table=cells)]


def _each_table(result: ScoreAnalysis) -> Section:
    tables, cut = first_rows(result.tables, MAX_TABLES_IN_DETAIL)
    parts = [
        Section(
            _heading(result, table),
            " ".join(text.table_verdict(result, table)),
            folded=True,
            parts=_table_sections(result, table),
        )
        for table in tables["table"]
    ]
    return Section("Each table", cut, parts=parts)


def _table_sections(result: ScoreAnalysis, table: str) -> list[Section]:
    models = result.by_classifier().query("table == @table")["classifier"].unique()
    means = {model: result.fold_scores(table, model).mean(skipna=False) for model in models}
    return [
        _against_size(result, table),
        _methods(result, table),
        Section("By model", table=_grid(pd.DataFrame(means), "method", Scale(result.scoring).text)),
        _frequency(result, table),
    ]


def _against_size(result: ScoreAnalysis, table: str) -> Section:
    return Section(
        f"{capitalised(Scale(result.scoring).name)} against size",
        "Means over folds and models; higher and further left is better. "
        "The upright lines span one standard error each way.",
        figure=score_against_size(score_summary(result, table)),
    )


def _methods(result: ScoreAnalysis, table: str) -> Section:
    return Section(
        "Methods",
        "Stability is 1 if all folds keep the same columns, and near 0 by chance. "
        "Wins, ties and losses count models against all columns, by a corrected t-test "
        "at the 5% level. Every learned step saw only the training rows of its fold.",
        table=text.summary_table(result, table),
    )


def _grid(values: pd.DataFrame, corner: str, as_text: Callable[[float], Any]) -> pd.DataFrame:
    """Return the numbers as text cells, with the index as a first column named `corner`."""
    return values.map(as_text).rename_axis(corner).reset_index(allow_duplicates=True)


def _frequency(result: ScoreAnalysis, table: str) -> Section:
    """A grid of columns by methods, with the share of the folds in which each was kept."""
    picks = result.frequency().query("table == @table")
    where = ""
    recommended = result.recommendation(table)[0] if result.has_sizes else None
    if recommended:
        size = result.by_entry(table).at[recommended, "n_features"]
        picks = picks[picks["n_features"].fillna(size) == size]  # a method of one size stays
        where = " at the recommended size"
    shares = picks.groupby(["column", "method"], sort=False)["share"].max().unstack(sort=False)
    shares = shares.reindex(columns=[m for m in result.methods if m != BASELINE]).fillna(0.0)
    most_kept_first = (-shares.sum(axis=1)).argsort(kind="stable")
    shares, cut = first_rows(shares.iloc[most_kept_first], MAX_ROWS)
    # The grid's first column holds the names, so its shading is 0.
    shading = shares.set_axis([0] * len(shares)).reset_index(allow_duplicates=True)
    return Section(
        "How often each column was kept",
        f"The share of folds, for the columns that any method kept{where}.{cut}",
        table=_grid(shares, "column", lambda share: f"{share:.0%}" if share else ""),
        shading=shading,
    )
