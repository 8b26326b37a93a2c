"""`featsieve prune`: drop the columns that cannot help, without a target."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featsieve import progress, threads
from featsieve.cli import flags
from featsieve.cli.cluster import Cluster
from featsieve.cli.opening import open_table
from featsieve.cli.outputs import check_outputs, save_table, writing_together
from featsieve.cli.roles import nominal_columns, reading_record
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
from featsieve.errors import InputError, OptionError
from featsieve.report.text import counted
from featsieve.saved.format import as_json, describe

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.io.tables import Table

MOST_COLUMNS_SHOWN = 50


@flags.with_reading_flags
@flags.with_column_flags("categorical", "exclude", "keep")
def prune(
    file: flags.File,
    max_correlation: Annotated[
        float, typer.Option(metavar="R", help="No two kept columns are more alike than this.")
    ] = 0.95,
    max_missing: Annotated[
        float, typer.Option(metavar="SHARE", help="Drop a column with a larger share of gaps.")
    ] = 0.95,
    target: Annotated[
        list[str] | None,
        typer.Option(
            "--target", "-t", metavar="COLUMN", help="A column to pass on unexamined; repeatable."
        ),
    ] = None,
    output: flags.Output = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the selection as JSON, for featsieve apply.")
    ] = None,
    wants_json: flags.Json = False,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Threads; all by default.")] = None,
    scheduler: flags.Scheduler = None,
    *,
    columns: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Drop constant, empty and identifier columns, copies and near copies. Needs no target."""
    # The decorators gather the flags that were set: `columns` has those that give columns a role,
    # and `reading` those on how to parse the file.
    check_outputs([output, save], [file, reading.get("labels")], table=output)
    from featsieve.selectors.prune import Prune

    columns = columns | {"target": target or []}
    with threads.limit(jobs), showing_progress(), Cluster(scheduler, jobs, output) as cluster:
        table = open_table(file, reading, cluster, columns=columns)
        selector = Prune(max_correlation, max_missing, n_jobs=jobs)
        progress.report("pruning")
        with holding_back_warnings() as in_result:
            record = _fit(selector, table, columns)
            in_result += record["warnings"]  # the result prints these itself
        _write(table, record, output, save)

    if wants_json:
        show_json(record)
    else:
        _show(record, selector.explain())
    for path in filter(None, (output, save)):
        inform(f"Wrote {path}")


def _fit(selector: Any, table: Table, columns: dict[str, Any]) -> dict[str, Any]:
    """Fit the selector as the column flags say, and return the content of its saved file."""
    from featsieve.cli.naming import resolve_names
    from featsieve.table import Dataset

    targets, excluded, kept = (
        resolve_names(columns.get(flag, ()), table.names) for flag in ("target", "exclude", "keep")
    )
    if table.target and not targets:  # the file says which column is its target
        targets = [table.target]
    left_out = {*targets, *excluded, table.weight}
    if clashes := left_out.intersection(kept):
        name = clashes.pop()
        raise OptionError(f"{name!r} cannot be both kept and the target, the weight or excluded.")
    features = [name for name in table.names if name not in left_out]
    if not features:
        raise InputError(f"{table.source} has no column to prune. Check --separator and --exclude.")

    nominal = nominal_columns(table, columns.get("categorical", ()))
    nominal = [name for name in nominal if name not in left_out]
    positions = {name: position for position, name in enumerate(features)}
    selector.set_params(
        categorical=[positions[name] for name in nominal], keep=[positions[name] for name in kept]
    )
    X = table.features(features)
    selector.fit(Dataset(X, None, names=None if hasattr(X, "columns") else features))

    selected = [features[position] for position in selector.selected_]
    return describe(
        selector,
        selector.explain(),
        in_flags,
        method="prune",
        options={"max_correlation": selector.max_correlation, "max_missing": selector.max_missing},
        source=Path(table.source).name,
        n_rows=table.n_rows,
        n_candidates=len(features),
        target=targets,
        weight=table.weight,
        categorical=sorted(set(nominal) & set(selected), key=positions.__getitem__),
        **reading_record(table, [*selected, *targets]),
    )


def _write(table: Table, record: dict[str, Any], output: Path | None, save: Path | None) -> None:
    """Write both outputs or neither: the saved selection appears once the table is written."""
    names = [*record["selected"], *filter(None, [table.weight]), *record["target"]]
    if output and not names:
        raise InputError(f"No column of {table.source} is kept, so there is nothing to write.")
    with writing_together({save: as_json(record)} if save else {}):
        if output:
            save_table(output, table, names, record["categorical"])


def _show(record: dict[str, Any], explanation: pd.DataFrame) -> None:
    for warning in record["warnings"]:
        show(f"Warning: {warning}")
    show(f"Kept {len(record['selected']):,} of {counted(len(explanation), 'column')}.")
    dropped = explanation[~explanation["kept"]]
    if dropped.empty:
        return
    counts = [f"{reason} {count:,}" for reason, count in dropped["reason"].value_counts().items()]
    show(f"Dropped: {', '.join(counts)}.")
    show()
    listed = dropped.head(MOST_COLUMNS_SHOWN)
    cells = {
        "dropped": listed["column"],
        "why": listed["reason"],
        "missing": listed["missing_share"].map(percent),
        "kept instead": [name or "" for name in listed["related_to"]],
        "likeness": [f"{value:.3f}" if value > 0 else "" for value in listed["likeness"]],
    }
    shown = {heading: own for heading, own in cells.items() if any(own)}
    show_table(list(shown), zip(*shown.values(), strict=True), right=("missing", "likeness"))
    if len(dropped) > len(listed):
        show(f"... and {len(dropped) - len(listed):,} more; --json lists them.")
