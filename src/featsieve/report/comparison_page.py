"""The content of the report on a comparison."""

import pandas as pd

from featsieve.evaluation import Comparison, wording
from featsieve.evaluation.plan import BASELINE
from featsieve.report.comparison_plots import accuracy_against_size, critical_difference
from featsieve.report.page import Page, Section, first_rows

MAX_ROWS = 25
MAX_TABLES_IN_DETAIL = 40


def comparison_page(result: Comparison) -> Page:
    tables = list(result.tables["table"])
    if len(tables) == 1:
        title = f"Feature selectors compared on {tables[0]}: {_shape(result, tables[0])}"
        sections = _table_sections(result, tables[0])
    else:
        title = f"Feature selectors compared on {len(tables)} tables"
        sections = _overall_sections(result)
    answer, detail = wording.verdict(result)
    return Page(title, answer, detail, [*wording.failures(result), *result.notes], sections)


def _shape(result: Comparison, table: str) -> str:
    rows, columns = result.tables.set_index("table").loc[table]
    folds = int((result.folds["table"] == table).sum())
    return f"{rows:,} rows, {columns:,} columns, {folds} fold{'s' * (folds != 1)}"


def _overall_sections(result: Comparison) -> list[Section]:
    sections = []
    if result.can_rank:
        text = (
            "A bar at the left joins methods that Nemenyi's test cannot tell apart at 5%. "
            "Wins, ties and losses are against all columns, one for each table and classifier."
        )
        sections.append(
            Section("Ranks", text, critical_difference(result), wording.overall_table(result))
        )
    scores = _wide(result.summary(), "table", "method", result.scoring)
    sections.append(Section(f"{_score_title(result)} by table", table=scores))
    tables, cut = first_rows(result.tables, MAX_TABLES_IN_DETAIL)
    parts = [
        Section(
            f"{table}: {_shape(result, table)}",
            " ".join(wording.table_verdict(result, table)),
            folded=True,
            parts=_table_sections(result, table),
        )
        for table in tables["table"]
    ]
    return [*sections, Section("Each table", cut, parts=parts)]


def _table_sections(result: Comparison, table: str) -> list[Section]:
    by_classifier = result.by_classifier().query("table == @table")
    return [
        Section(
            f"{_score_title(result)} against size",
            "Means over folds and classifiers; higher and further left is better. "
            "The lines span one standard error each way.",
            figure=accuracy_against_size(result, table),
        ),
        Section(
            "Methods",
            "Stability is 1 if all folds keep the same columns, and near 0 by chance. "
            "Wins, ties and losses count classifiers against all columns, by a corrected t-test "
            "at the 5% level. Every learned step saw only the training rows of its fold.",
            table=wording.summary_table(result, table),
        ),
        Section(
            "By classifier",
            table=_wide(by_classifier, "method", "classifier", result.scoring),
        ),
        _frequency(result, table),
    ]


def _score_title(result: Comparison) -> str:
    return wording.score_name(result.scoring).capitalize()


def _wide(scores: pd.DataFrame, rows: str, columns: str, scoring: str) -> pd.DataFrame:
    grid = scores.pivot(index=rows, columns=columns, values="score")
    grid = grid.reindex(index=scores[rows].unique(), columns=scores[columns].unique())
    return grid.map(wording.score_text, scoring=scoring).reset_index(allow_duplicates=True)


def _frequency(result: Comparison, table: str) -> Section:
    picks = result.frequency()
    shares = picks[picks["table"] == table].pivot(index="column", columns="method", values="share")
    shares = shares.reindex(columns=[m for m in result.methods if m != BASELINE]).fillna(0.0)
    shares, cut = first_rows(shares.iloc[(-shares.sum(axis=1)).argsort(kind="stable")], MAX_ROWS)
    cells = shares.map(lambda share: f"{share:.0%}" if share else "")
    return Section(
        "How often each column was kept",
        f"The share of folds, for the columns that any method kept.{cut}",
        table=cells.reset_index(allow_duplicates=True),
        shading=shares.set_axis([0] * len(shares)).reset_index(allow_duplicates=True),
    )
