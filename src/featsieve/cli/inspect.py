"""`featsieve inspect`: what each column is, and what deserves a second look."""

from __future__ import annotations

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featsieve.cli import flags
from featsieve.cli.opening import load_table
from featsieve.cli.roles import Roles, assign_roles, nominal_columns
from featsieve.cli.terminal import percent, show, show_json, show_table, showing_progress

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.io.tables import Table

# One column that alone removes this share of the doubt about the target may be a copy of it.
SUSPICIOUS_SHARE = 0.9
MOST_COLUMNS_SHOWN = 100
_REMARKS = {"identifier": "suspected identifier", "constant": "constant", "empty": "empty"}


@flags.with_reading_flags
@flags.with_column_flags("target", "categorical")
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
        categorical, target = columns.get("categorical", []), None
        table = load_table(file, {"stray_words": "gap", **reading}, categorical)
        found = _describe(table, categorical)
        if "target" in columns or table.target:
            roles = assign_roles(table, **columns)
            _add_predictive_shares(found, roles)
            target = roles.targets[0]

    if as_json:
        show_json(
            {
                "n_rows": table.n_rows,
                "decisions": table.decisions,
                "target": target,
                "columns": json.loads(found.to_json(orient="records")),
            }
        )
    else:
        _show(found, table.n_rows, target, everything)


def _describe(table: Table, categorical: list[str]) -> pd.DataFrame:
    import pandas as pd

    from featsieve.table import describe

    labels = pd.Index(table.names).get_indexer(nominal_columns(table, categorical))
    columns = describe(table.features(table.names), categorical=labels.tolist() or "auto")
    return columns.assign(column=table.names)


def _add_predictive_shares(columns: pd.DataFrame, roles: Roles) -> None:
    from featsieve.selectors.ig import InfoGain

    gain = roles.fit(InfoGain())
    shares = dict(zip(roles.features, gain.scores_ / gain.target_entropy_, strict=True))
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
