"""`featsieve discretize`: cut numbers and dates into the bins that the target suggests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from featsieve.cli import flags
from featsieve.cli.loading import load_problem
from featsieve.cli.outputs import check_outputs, save_table
from featsieve.cli.terminal import note, show, show_json, show_table, showing_progress

if TYPE_CHECKING:
    import numpy as np


@flags.with_reading_flags
def discretize(
    file: flags.File,
    target: flags.Target = None,
    output: flags.Output = None,
    as_json: flags.Json = False,
    categorical: flags.Categorical = None,
    exclude: flags.Exclude = None,
    weight: flags.Weight = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Cut numbers and dates into bins by the MDL rule of Fayyad and Irani."""
    check_outputs([output], [file], table=output)
    with showing_progress():
        import pyarrow as pa

        from featsieve import MDLDiscretizer

        problem = load_problem(
            file, reading, target, categorical=categorical, exclude=exclude, weight=weight
        )
        frame = problem.table.take(problem.features)
        discretizer = MDLDiscretizer(**problem.column_options)
        discretizer.fit(frame, problem.y, sample_weight=problem.sample_weight)
        cuts = {
            name: _in_units_of(dtype, points)
            for (name, dtype), points in zip(frame.dtypes.items(), discretizer.cuts_, strict=True)
            if points is not None
        }
        if output:
            binned = discretizer.transform(frame)
            bins = {n: pa.array(binned[n], from_pandas=True).cast(pa.int32()) for n in cuts}
            save_table(output, problem.table, [*problem.features, *problem.carried], bins)

    if as_json:
        show_json({"target": problem.target, "cuts": cuts})
    else:
        _show(cuts, len(problem.features))
    if output:
        note(f"Wrote {output}")


def _in_units_of(dtype: Any, points: np.ndarray) -> list[float] | list[str]:
    return points.tolist()


def _show(cuts: dict[str, list[Any]], n_columns: int) -> None:
    useful = {name: points for name, points in cuts.items() if points}
    show(
        f"Of {n_columns:,} columns, {len(useful):,} are cut, {len(cuts) - len(useful):,} stay one "
        f"bin, and {n_columns - len(cuts):,} are nominal and unchanged."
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
