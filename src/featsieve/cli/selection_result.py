"""What `select` found: as data for JSON, and as text for the terminal."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featsieve.cli.roles import Roles, reading_record
from featsieve.cli.spelling import in_flags
from featsieve.cli.terminal import show, show_table
from featsieve.report.text import counted, listing
from featsieve.saved.format import describe, validation_record

if TYPE_CHECKING:  # pandas is slow to import, and --help does not need it
    import pandas as pd

    from featsieve.report.summaries import SelectionSummary

MAX_NAMES_SHOWN = 6
KEPT_KEYS = (  # the fields of `explain()` in the table of the kept columns
    "rank", "column", "stability", "q_value", "effect", "direction", "information_value", "shift",
    "missing_share", "reason", "remark",
)  # fmt: skip


def selection_record(
    selector: Any, selection: SelectionSummary, roles: Roles, method: str, options: dict[str, Any]
) -> dict[str, Any]:
    """The content of `--json` and `--save`. `options` are the parameters that flags have set."""
    names = roles.features
    in_output = {*selection.kept["column"], *roles.adjust}
    ranked = getattr(selector, "ranked_", None)
    return describe(
        selector,
        selection.columns,
        in_flags,
        method=method,
        options=options,
        source=Path(roles.table.source).name,
        **reading_record(roles.table, [*selection.kept["column"], *roles.carried]),
        n_rows=roles.table.n_rows,
        n_rows_left_out=selection.design.n_rows_left_out,
        n_candidates=len(names) - len(roles.adjust),
        target=roles.targets[0] if len(roles.targets) == 1 else roles.targets,
        event=roles.event,
        weight=roles.weight,
        groups=roles.groups,
        order=roles.order,
        adjust=roles.adjust,
        together=roles.together,
        categorical=[name for name in roles.categorical if name in in_output],
        validation=validation_record(selection.validation),
    ) | {
        "ranked": None if ranked is None else [names[position] for position in ranked],
        "curve": _curve_record(selection),
        "weight_of_evidence": _weight_of_evidence_record(selection.breakdown),
    }


def _curve_record(selection: SelectionSummary) -> list[dict[str, Any]] | None:
    """The held-out score and its error at each number of columns, if the method measures them."""
    curve = selection.curve
    if curve is None:
        return None
    points = zip(curve.sizes.tolist(), curve.scores.tolist(), curve.errors.tolist(), strict=True)
    return [
        {"n_features": size, "score": _nan_as_none(score), "error": _nan_as_none(error)}
        for size, score, error in points
    ]


def _weight_of_evidence_record(breakdown: pd.DataFrame) -> Any:
    """A record for each bin of each kept column; none unless a target has two classes."""
    bins = breakdown.dropna(subset="woe")[["column", "view", "bin", "rows", "target", "woe"]]
    return json.loads(bins.to_json(orient="records"))


def _nan_as_none(value: float) -> float | None:
    return value if math.isfinite(value) else None


def show_selection(selection: SelectionSummary, method: str) -> None:
    """Print the warnings, the headline, the kept columns, and the others by reason."""
    for warning in selection.warnings:
        show(f"Warning: {warning}")
    if selection.warnings:
        show()
    _show_headline(selection, method)
    if len(selection.kept):
        show()
        _show_kept(selection)
    if len(selection.kept) < len(selection.columns):
        show()
        _show_dropped(selection.dropped)


def _show_headline(selection: SelectionSummary, method: str) -> None:
    from featsieve.report.selection_text import score_text, target_text

    design = selection.design
    candidates = counted(selection.n_candidates, "column")
    show(f"{method} kept {len(selection.kept):,} of {candidates} for {target_text(design)}.")
    roles = {
        "The groups are in": design.groups,
        "The order is in": design.order,
        "The weights are in": design.weights,
        "The selection is adjusted for": listing(design.adjusted),
    }
    design_text = " ".join(f"{words} {names}." for words, names in roles.items() if names)
    for line in (score_text(selection), design_text, selection.stop):
        if line:
            show(line)


def _show_kept(selection: SelectionSummary) -> None:
    """Print the table of the kept columns, and what its headings mean."""
    from featsieve.report.column_tables import describe_columns

    # An effect has a sign, so a direction beside it would say the same again.
    has_effects = selection.kept["effect"].notna().any()
    keys = tuple(key for key in KEPT_KEYS if not (key == "direction" and has_effects))
    fields = describe_columns(selection, selection.kept, keys)
    show_table(
        [field.heading for field in fields],
        zip(*(field.cells for field in fields), strict=True),
        right=[field.heading for field in fields if field.is_number],
    )
    show()
    for field in fields:
        if field.meaning:
            show(f"{field.heading}: {field.meaning}")


def _show_dropped(dropped: pd.DataFrame) -> None:
    by_reason = dropped.groupby("reason", sort=False, observed=True)
    rows = [(f"{len(group):,}", reason, _first_names(group)) for reason, group in by_reason]
    show_table(("left out", "why", "columns"), rows, right=("left out",))


def _first_names(columns: pd.DataFrame) -> str:
    """List the first of some rows of `explain()`, each with the column that it is related to."""
    first = columns.head(MAX_NAMES_SHOWN)
    names = [
        f"{name} (with {other})" if isinstance(other, str) and other else str(name)
        for name, other in zip(first["column"], first["related_to"], strict=True)
    ]
    if len(columns) > len(first):
        names.append("...")
    return ", ".join(names)
