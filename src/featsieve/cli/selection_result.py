"""What `select` found: as data for JSON, and as tables for the terminal."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featsieve import __version__
from featsieve.cli.roles import Roles
from featsieve.cli.spelling import in_flags
from featsieve.cli.terminal import percent, show, show_table

if TYPE_CHECKING:
    import pandas as pd

MOST_NAMES_SHOWN = 6
MOST_DROPPED_LISTED = 10_000


def selection_result(
    method: str, options: dict[str, Any], selector: Any, roles: Roles, explanation: pd.DataFrame
) -> dict[str, Any]:
    from featsieve.io.selection import FORMAT

    listed = explanation.iloc[
        [*selector.selected_, *_dropped(explanation).index[:MOST_DROPPED_LISTED]]
    ]
    selected = [roles.features[position] for position in selector.selected_]
    return {
        "format": FORMAT,
        "featsieve": __version__,
        "method": method,
        "options": options,
        "source": Path(roles.table.source).name,
        "n_rows": roles.table.n_rows,
        "n_candidates": len(roles.features),
        "target": roles.targets[0],
        "target_kind": selector.target_kind_,
        "weight": roles.weight,
        "categorical": [name for name in selected if name in roles.categorical],
        "selected": selected,
        "stop": in_flags(selector.stop_),
        "columns": json.loads(listed.to_json(orient="records")),
    }


def show_selection(result: dict[str, Any], explanation: pd.DataFrame) -> None:
    n_kept = len(result["selected"])
    kind = "classes" if result["target_kind"] == "classes" else "a number, binned by quantiles"
    show(
        f"{result['method']} kept {n_kept:,} of {result['n_candidates']:,} columns "
        f"for {result['target']} ({kind})."
    )
    show(result["stop"])
    show()
    show_table(
        ("rank", "column", "score", "relevance", "missing", "why"),
        (
            (
                rank,
                row["column"],
                *("" if row[key] is None else f"{row[key]:.4f}" for key in ("score", "relevance")),
                percent(row["missing_share"]),
                row["reason"],
            )
            for rank, row in enumerate(result["columns"][:n_kept], 1)
        ),
        right=("rank", "score", "relevance", "missing"),
    )
    dropped = _dropped(explanation)
    if len(dropped):
        show()
        show_table(
            ("left out", "why", "columns"),
            (
                (f"{len(group):,}", reason, _first_names(group))
                for reason, group in dropped.groupby("reason", sort=False, observed=True)
            ),
            right=("left out",),
        )


def _dropped(explanation: pd.DataFrame) -> pd.DataFrame:
    dropped = explanation[~explanation["kept"]]
    return dropped.sort_values("relevance", ascending=False, kind="stable")


def _first_names(group: pd.DataFrame) -> str:
    first = group[:MOST_NAMES_SHOWN]
    names = [
        f"{name} (with {other})" if isinstance(other, str) and other else str(name)
        for name, other in zip(first["column"], first["related_to"], strict=True)
    ]
    return ", ".join(names) + (", ..." if len(group) > len(first) else "")
