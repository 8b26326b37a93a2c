"""`featsieve inspect`: what each column is, and what deserves a second look."""

from __future__ import annotations

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featsieve.cli import flags
from featsieve.cli.opening import open_table
from featsieve.cli.roles import Roles, assign_roles, nominal_columns
from featsieve.cli.spelling import in_flags
from featsieve.cli.terminal import (
    holding_back_warnings,
    percent,
    show,
    show_json,
    show_table,
    showing_progress,
)
from featsieve.report.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.io.tables import Table

MOST_COLUMNS_SHOWN = 100
_REMARKS = {"identifier": "suspected identifier", "constant": "constant", "empty": "empty"}


@flags.with_reading_flags
@flags.with_column_flags(
    "target", "event", "target_kind", "weight", "groups", "order", "categorical"
)
def inspect(
    file: flags.File,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every column, not only {MOST_COLUMNS_SHOWN}.")
    ] = False,
    as_json: flags.Json = False,
    *,
    columns: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Show each column's kind, gaps and levels; with --target, flag suspected leaks."""
    with showing_progress():
        # Stray words are what a first look should report, not stop at.
        categorical, targets, warnings = columns.get("categorical", []), [], []
        reading |= {"habits": {"stray_words": "gap"}, "lenient": categorical}
        table = open_table(file, reading)
        found = _describe(table, categorical)
        if table.target or columns.keys() - {"categorical"}:
            roles = assign_roles(table, **columns)
            targets, warnings = roles.outcomes, _add_relevance(found, roles)

    if as_json:
        show_json(
            {
                "warnings": warnings,
                "n_rows": table.n_rows,
                "decisions": table.decisions,
                "target": targets[0] if len(targets) == 1 else targets or None,
                "columns": json.loads(found.to_json(orient="records")),
            }
        )
    else:
        for warning in warnings:
            show(f"Warning: {warning}")
        _show(found, table.n_rows, targets, everything)


def _describe(table: Table, categorical: list[str]) -> pd.DataFrame:
    import pandas as pd

    from featsieve.table import describe

    labels = pd.Index(table.names).get_indexer(nominal_columns(table, categorical))
    columns = describe(table.features(table.names), categorical=labels.tolist() or "auto")
    return columns.assign(column=table.names)


def _add_relevance(columns: pd.DataFrame, roles: Roles) -> list[str]:
    """Add each column's share of the target and its remark, and return the fit's warnings."""
    from featsieve.selectors.ig import InfoGain

    class Relevance(InfoGain):
        takes_any_target = True  # a first look may go by a coarse view of it

    with holding_back_warnings() as warnings:
        gain = roles.fit(Relevance())
        warnings += map(in_flags, gain.warnings_)
    shares = dict(zip(roles.features, gain.scores_ / gain.target_entropy_, strict=True))
    leaks = {roles.features[position] for position in gain.leaks_}
    columns["explains"] = columns["column"].map(shares)
    columns["suspicious"] = columns["column"].isin(leaks)
    return warnings


def _show(columns: pd.DataFrame, n_rows: int, target: list[str], everything: bool) -> None:
    remarks = columns["screened"].astype(object).map(_REMARKS).fillna("").astype(object)
    if target:
        remarks = remarks.mask(columns["suspicious"], "predicts suspiciously well: a probable leak")
        remarks = remarks.mask(columns["column"].isin(target), "the target")
    columns = columns.assign(remark=remarks, position=range(1, len(columns) + 1))

    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(columns["kind"]).most_common())
    gaps = percent(columns["missing_share"].mean()) or "none"
    shape = f"{counted(n_rows, 'row')}, {counted(len(columns), 'column')}"
    show(f"{shape}: {kinds}. Missing cells: {gaps}.")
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
