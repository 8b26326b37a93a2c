"""What `select` found: as data for JSON, and as tables for the terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from featsieve.cli.roles import Roles, reading_record
from featsieve.cli.spelling import in_flags
from featsieve.cli.terminal import percent, show, show_table
from featsieve.report.text import counted, listing
from featsieve.saved.format import describe

if TYPE_CHECKING:
    import pandas as pd

MOST_NAMES_SHOWN = 6
_KINDS = {"numeric": "a number", "survival": "a survival time"}


def selection_result(
    method: str, options: dict[str, Any], selector: Any, explanation: pd.DataFrame, roles: Roles
) -> dict[str, Any]:
    kept = {roles.features[position] for position in selector.selected_}
    return describe(
        selector,
        explanation,
        in_flags,
        method=method,
        options=options,
        source=Path(roles.table.source).name,
        **reading_record(roles.table, [*kept, *roles.carried]),
        n_rows=roles.table.n_rows,
        n_candidates=len(roles.features) - len(roles.adjust),
        target=roles.targets[0] if len(roles.targets) == 1 else roles.targets,
        **{role: getattr(roles, role) for role in ("event", "weight", "groups", "order")},
        adjust=roles.adjust,
        together=roles.together,
        categorical=[name for name in roles.categorical if name in kept or name in roles.adjust],
    )


def show_selection(result: dict[str, Any], explanation: pd.DataFrame) -> None:
    for warning in result["warnings"]:
        show(f"Warning: {warning}")
    if result["warnings"]:
        show()
    _show_summary(result)
    if kept := result["columns"][: len(result["selected"])]:
        show()
        _show_kept(kept)
    dropped = explanation[~explanation["kept"]]
    if len(dropped):
        show()
        by_reason = dropped.sort_values("relevance", ascending=False, kind="stable").groupby(
            "reason", sort=False, observed=True
        )
        rows = ((f"{len(group):,}", reason, _first_names(group)) for reason, group in by_reason)
        show_table(("left out", "why", "columns"), rows, right=("left out",))


def _show_summary(result: dict[str, Any]) -> None:
    target, kind = result["target"], _KINDS.get(result["target_kind"], result["target_kind"])
    if isinstance(target, list):
        target, kind = listing(target), counted(len(target), "target")
    elif result["event"]:
        kind += f", with events in {result['event']}"
    n_kept, candidates = len(result["selected"]), counted(result["n_candidates"], "column")
    show(f"{result['method']} kept {n_kept:,} of {candidates} for {target} ({kind}).")
    design = {
        "The groups are in": result["groups"],
        "The order is in": result["order"],
        "The weights are in": result["weight"],
        "The selection is adjusted for": result["adjust"] and listing(result["adjust"]),
    }
    if used := [f"{how} {names}." for how, names in design.items() if names]:
        show(" ".join(used))
    if n_kept and result["explained"] is not None:
        they = "The kept column explains" if n_kept == 1 else "The kept columns explain"
        show(f"{they} {percent(result['explained']) or '0%'} of the uncertainty about the target.")
    show(result["stop"])


def _show_kept(kept: list[dict[str, Any]]) -> None:
    def figures(key: str) -> list[str]:
        return ["" if row[key] is None else f"{row[key]:z.4f}" for row in kept]

    cells = {
        "rank": [f"{row['rank']:.0f}" for row in kept],
        "column": [row["column"] for row in kept],
        **{key: figures(key) for key in ("gain", "score", "relevance")},
        "q-value": [_q_value(row["q_value"]) for row in kept],
        "direction": [row["direction"] or "" for row in kept],
        "missing": [percent(row["missing_share"]) for row in kept],
        "why": [_why(row["reason"], row["related_to"]) for row in kept],
        "remark": [row["remark"] or "" for row in kept],
    }
    shown = {heading: own for heading, own in cells.items() if any(own)}
    right = ("rank", "gain", "score", "relevance", "q-value", "missing")
    show_table(list(shown), zip(*shown.values(), strict=True), right)


def _q_value(q: float | None) -> str:
    return "" if q is None else "<0.001" if q < 0.001 else f"{q:.3f}"


def _why(reason: str, related: str | None) -> str:
    if related is None:
        return reason
    return f"{reason} {related}" if reason.endswith(" with") else f"{reason} (with {related})"


def _first_names(group: pd.DataFrame) -> str:
    first = group[:MOST_NAMES_SHOWN]
    names = [
        f"{name} (with {other})" if isinstance(other, str) and other else str(name)
        for name, other in zip(first["column"], first["related_to"], strict=True)
    ]
    return ", ".join(names) + (", ..." if len(group) > len(first) else "")
