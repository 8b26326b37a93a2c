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
    inform,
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
MOST_COLUMNS_COMPARED = 10_000
NEAR_COPY = 0.95  # the likeness above which `featsieve prune` drops a column by default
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
    """Show each column's kind, gaps, levels and copies; with --target, flag probable leaks."""
    # The decorators gather the flags that were set: `columns` has those that give columns a role,
    # and `reading` those on how to parse the file.
    with showing_progress():
        # Stray words are what a first look should report, not stop at.
        table = open_table(file, reading | {"hints": {"stray_words": "gap"}}, columns=columns)
        # Any role but --categorical needs a target, and `assign_roles` asks for one if none is set.
        needs_target = table.target or columns.keys() - {"categorical"}
        roles = assign_roles(table, **columns) if needs_target else None
        targets = roles.outcomes if roles else []
        described = _describe(table, columns.get("categorical", []), targets)
        warnings = _add_relevance(described, roles) if roles else []

    if as_json:
        show_json(
            {
                "warnings": warnings,
                "n_rows": table.n_rows,
                "decisions": table.decisions,
                "target": targets[0] if len(targets) == 1 else targets or None,
                "columns": json.loads(described.to_json(orient="records")),
            }
        )
    else:
        for warning in warnings:
            show(f"Warning: {warning}")
        _show(described, table.n_rows, targets, everything)


def _describe(table: Table, categorical: list[str], targets: list[str]) -> pd.DataFrame:
    """A row for each column of the table: what `describe` gives, with `copy_of` and `likeness`.

    `copy_of` names the column that this one nearly repeats, or is None. `likeness` is then their
    absolute rank correlation (Cramer's V or the correlation ratio for labels), or else NaN.
    Targets are not compared, nor are columns that are screened out as constant, empty or an ID.
    """
    import numpy as np
    import pandas as pd

    from featsieve.table import describe, read_columns
    from featsieve.table.pruning import find_copies

    X = table.features(table.names)
    nominal = pd.Index(table.names).get_indexer(nominal_columns(table, categorical)).tolist()
    described = describe(X, nominal).assign(column=table.names)
    is_usable = described["screened"] == ""
    compared = np.flatnonzero(is_usable & ~described["column"].isin(targets))
    if len(compared) > MOST_COLUMNS_COMPARED:
        inform("Note: The table is too wide to look for copies here. featsieve prune finds them.")
        compared = compared[:0]
    missing_share = described["missing_share"].to_numpy()
    stand_ins, likeness = find_copies(read_columns(X, nominal), compared, missing_share, NEAR_COPY)
    copy_of = [table.names[position] if position >= 0 else None for position in stand_ins]
    return described.assign(copy_of=pd.Series(copy_of, dtype=object), likeness=likeness)


def _add_relevance(columns: pd.DataFrame, roles: Roles) -> list[str]:
    """Add two fields to `_describe`'s frame in place, and return the warnings of the fit.

    `explains` is I(column; target) / H(target), and `suspicious` marks a probable leak.
    """
    from featsieve.selectors.ig import InfoGain

    class Relevance(InfoGain):
        # InfoGain refuses a target that classes can only roughly stand for, but a first look may
        # be rough. With groups or an order, this also keeps the scores that are not significant.
        takes_any_target = True

    with holding_back_warnings() as warnings:
        gain = roles.fit(Relevance())
        warnings += map(in_flags, gain.warnings_)
    shares = dict(zip(roles.features, gain.scores_ / gain.target_entropy_, strict=True))
    leaks = {roles.features[position] for position in gain.leaks_}
    columns["explains"] = columns["column"].map(shares)
    columns["suspicious"] = columns["column"].isin(leaks)
    return warnings


def _remarks(columns: pd.DataFrame, targets: list[str]) -> tuple[pd.Series, pd.Series]:
    """The kind of remark that each column deserves, or "", and the remark in full."""
    kinds = columns["screened"].astype(object).map(_REMARKS).fillna("").astype(object)
    kinds = kinds.mask(columns["likeness"] > 0, "near copy")
    kinds = kinds.mask(columns["likeness"].round(9) == 1, "copy")
    if targets:
        kinds = kinds.mask(columns["suspicious"], "predicts suspiciously well: a probable leak")
        kinds = kinds.mask(columns["column"].isin(targets), "the target")
    of_another = kinds + " of " + columns["copy_of"].fillna("")
    return kinds, kinds.mask(kinds.isin(["copy", "near copy"]), of_another)


def _show(columns: pd.DataFrame, n_rows: int, targets: list[str], everything: bool) -> None:
    remark_kinds, remarks = _remarks(columns, targets)
    columns = columns.assign(remark=remarks, position=range(1, len(columns) + 1))

    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(columns["kind"]).most_common())
    gaps = percent(columns["missing_share"].mean()) or "none"
    shape = f"{counted(n_rows, 'row')}, {counted(len(columns), 'column')}"
    show(f"{shape}: {kinds}. Missing cells: {gaps}.")
    show()
    listed = columns if everything else columns.loc[_most_remarkable(remark_kinds)]
    shown = {
        "#": listed["position"],
        "column": listed["column"],
        "kind": listed["kind"],
        "missing": listed["missing_share"].map(percent),
        "levels": listed["levels"].map("{:,}".format),
        **({"explains": listed["explains"].map(percent)} if targets else {}),
        "remark": listed["remark"],
    }
    rows = zip(*shown.values(), strict=True)
    show_table(list(shown), rows, right=("#", "missing", "levels", "explains"))
    if len(listed) < len(columns):
        show(f"... and {len(columns) - len(listed):,} more; --all lists them.")


def _most_remarkable(remark_kinds: pd.Series) -> pd.Index:
    """The rows to list: columns with a remark first, and the rarest remarks before the others."""
    frequency = remark_kinds.map(remark_kinds.value_counts())
    frequency = frequency.mask(remark_kinds == "", len(remark_kinds) + 1)
    return frequency.nsmallest(MOST_COLUMNS_SHOWN).index.sort_values()
