"""`featsieve discretize`: cut numbers and dates into the bins that the target suggests."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from featsieve.cli import flags
from featsieve.cli.opening import load_roles
from featsieve.cli.outputs import check_outputs, save_table
from featsieve.cli.terminal import inform, show, show_json, show_table, showing_progress
from featsieve.report.text import counted

if TYPE_CHECKING:
    import numpy as np


@flags.with_reading_flags
@flags.with_column_flags("target", "target_kind", "weight", "categorical", "exclude")
def discretize(
    file: flags.File,
    output: flags.Output = None,
    as_json: flags.Json = False,
    *,
    columns: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Cut numbers and dates into bins by the MDL rule of Fayyad and Irani."""
    # The decorators gather the flags that were set: `columns` has those that give columns a role,
    # and `reading` those on how to parse the file.
    check_outputs([output], [file, reading.get("labels")], table=output)
    with showing_progress():
        import pyarrow as pa

        from featsieve import MDLDiscretizer
        from featsieve.table.columns import KIND_NAMES
        from featsieve.table.reading import read_columns

        roles = load_roles(file, reading, columns)
        # Bins are written as dense columns, even for a sparse file.
        X = roles.table.take(roles.features) if output else roles.X
        discretizer = MDLDiscretizer(**roles.options).fit(X, roles.y, **roles.fit_arguments)
        kinds = KIND_NAMES[read_columns(X).kinds]
        cuts = {
            name: _in_own_units(points, kind)
            for name, kind, points in zip(roles.features, kinds, discretizer.cuts_, strict=True)
            if points is not None  # a nominal column has None
        }
        if output:
            binned = discretizer.transform(X)
            bins = {name: pa.array(binned[name]).cast(pa.int32()) for name in cuts}
            names = [*roles.features, *roles.carried]  # then the weight and the target
            labels = [*cuts, *roles.labels(discretizer.target_kind_)]
            save_table(output, roles.table, names, labels, bins)

    if as_json:
        show_json({"target": roles.targets[0], "cuts": cuts})
    else:
        _show(cuts, len(roles.features))
    if output:
        inform(f"Wrote {output}")


def _in_own_units(points: np.ndarray, kind: str) -> list[Any]:
    """The cuts of dates and durations, which come in seconds, as text; others as numbers."""
    import pandas as pd

    if kind in ("date", "duration"):
        as_time = pd.to_datetime if kind == "date" else pd.to_timedelta
        return [str(time) for time in as_time(points, unit="s")]
    return [point if math.isfinite(point) else str(point) for point in points.tolist()]


def _show(cuts: dict[str, list[Any]], n_columns: int) -> None:
    """Print how many columns were cut, and a table of those with at least one cut."""
    useful = {name: points for name, points in cuts.items() if points}
    show(
        f"{counted(n_columns, 'column')}: {len(useful):,} cut, {len(cuts) - len(useful):,} left as "
        f"one bin, {n_columns - len(cuts):,} nominal and unchanged."
    )
    if useful:
        show()
        rows = (
            (name, len(points) + 1, ", ".join(map(_short, points)))
            for name, points in useful.items()
        )
        show_table(("column", "bins", "cuts"), rows, right=("bins",))


def _short(point: float | str) -> str:
    return point if isinstance(point, str) else f"{point:.10g}"
