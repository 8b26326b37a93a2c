"""`featsieve inspect`: what each column is, and what deserves a second look."""

from __future__ import annotations

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featsieve.cli import flags
from featsieve.cli.loading import Problem, assign_roles, load_table, nominal_columns
from featsieve.cli.terminal import percent, show, show_json, show_table, showing_progress

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.io.tables import Table

# One column that alone removes this share of the doubt about the target may be a copy of it.
SUSPICIOUS_SHARE = 0.9
MOST_COLUMNS_SHOWN = 100
_REMARKS = {"identifier": "suspected identifier", "constant": "constant", "empty": "empty"}


@flags.with_reading_flags
def inspect(
    file: flags.File,
    target: flags.Target = None,
    categorical: flags.Categorical = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every column, not only {MOST_COLUMNS_SHOWN}.")
    ] = False,
    as_json: flags.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show each column's kind, gaps and levels; with --target, flag suspected leaks."""
    with showing_progress():
        # Stray words are what a first look should report, not stop at.
        table = load_table(file, {"stray_words": "gap", **reading}, categorical or ())
        problem = None
        if target or table.target:
            problem = assign_roles(table, target, categorical=categorical)
        columns = _describe(table, categorical or [])
        if problem:
            _add_predictive_shares(columns, problem)
            target = problem.target

    if as_json:
        show_json(
            {
                "n_rows": table.n_rows,
                "decisions": table.decisions,
                "target": target,
                "columns": json.loads(columns.to_json(orient="records")),
            }
        )
    else:
        _show(columns, table.n_rows, target, everything)


def _describe(table: Table, categorical: list[str]) -> pd.DataFrame:
    import pandas as pd

    from featsieve.table import describe

    labels = pd.Index(table.names).get_indexer(nominal_columns(table, categorical))
    columns = describe(table.features(table.names), categorical=labels.tolist() or "auto")
    return columns.assign(column=table.names)


def _add_predictive_shares(columns: pd.DataFrame, problem: Problem) -> None:
    from featsieve.selectors.ig import InfoGain

    gain = problem.fit(InfoGain())
    shares = dict(zip(problem.features, gain.scores_ / gain.target_entropy_, strict=True))
    columns["explains"] = columns["column"].map(shares)
    columns["suspicious"] = columns["explains"] >= SUSPICIOUS_SHARE


def _show(columns: pd.DataFrame, n_rows: int, target: str | None, everything: bool) -> None:
    remarks = columns["screened"].astype(object).map(_REMARKS).fillna("").astype(object)
    if target:
        remarks = remarks.mask(columns["suspicious"], "predicts suspiciously well: a leak?")
        remarks = remarks.mask(columns["column"] == target, "the target")
    columns = columns.assign(remark=remarks, position=range(1, len(columns) + 1))

    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(columns["kind"]).most_common())
    gaps = percent(columns["missing_share"].mean()) or "none"
    show(f"{n_rows:,} rows, {len(columns):,} columns: {kinds}. Missing cells: {gaps}.")
    show()
    listed = columns if everything else _most_remarkable(columns)
    shown = {
        "#": listed["position"],
        "column": listed["column"],
        "kind": listed["kind"],
        "missing": listed["missing_share"].map(percent),
        "levels": listed["levels"].map("{:,}".format),
        **({"explains": listed["explains"].map(percent)} if target else {}),
        "remark": listed["remark"],
    }
    rows = zip(*shown.values(), strict=True)
    show_table(list(shown), rows, right=("#", "missing", "levels", "explains"))
    if len(listed) < len(columns):
        show(f"... and {len(columns) - len(listed):,} more; --all lists them.")


def _most_remarkable(columns: pd.DataFrame) -> pd.DataFrame:
    """Columns with a remark come first, the rarest remarks before the others."""
    urgency = columns["remark"].map(columns["remark"].value_counts())
    urgency = urgency.mask(columns["remark"] == "", len(columns) + 1)
    return columns.loc[urgency.nsmallest(MOST_COLUMNS_SHOWN).index].sort_index()
