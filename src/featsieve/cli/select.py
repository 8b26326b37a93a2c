"""`featsieve select`: choose columns, and say why."""

from __future__ import annotations

import json
import math
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featsieve import __version__, catalog, progress
from featsieve.cli import flags
from featsieve.cli.loading import Problem, load_problem
from featsieve.cli.outputs import check_outputs
from featsieve.cli.terminal import note, percent, show, show_json, show_table, showing_progress
from featsieve.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

MOST_NAMES_SHOWN = 6
MOST_DROPPED_LISTED = 10_000
_COLUMN_OPTIONS = ("categorical", "keep")


def _method_flag(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="The method", **settings)


@flags.with_reading_flags
def select(
    file: flags.File,
    target: flags.Target = None,
    method: Annotated[
        str, _method_flag("--method", "-m", metavar="NAME", help=", ".join(catalog.METHODS) + ".")
    ] = catalog.DEFAULT_METHOD,
    n_features: Annotated[
        int | None,
        _method_flag("-k", metavar="N", min=1, help="Keep N columns; else the method decides."),
    ] = None,
    output: flags.Output = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the selection as JSON, for featsieve apply.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    as_json: flags.Json = False,
    categorical: flags.Categorical = None,
    exclude: flags.Exclude = None,
    keep: flags.Keep = None,
    weight: flags.Weight = None,
    target_kind: flags.TargetKind = None,
    binning: Annotated[
        str | None, _method_flag(metavar="mdl|quantile", help="How numbers are cut into bins.")
    ] = None,
    bins: Annotated[
        int | None, _method_flag(metavar="N", help="Cut numbers into N bins by quantiles.")
    ] = None,
    missing: Annotated[
        str | None,
        _method_flag(metavar="RULE", help="How gaps count: category, ignore, fill or entropy."),
    ] = None,
    jobs: Annotated[int | None, _method_flag(metavar="N", help="Threads; all by default.")] = None,
    seed: Annotated[
        int | None, _method_flag(metavar="N", help="For a method that draws at random.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        _method_flag("--set", metavar="NAME=VALUE", help="A method's own option; repeatable."),
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Choose the columns that predict a target."""
    check_outputs([output, save, report], [file], table=output)
    shared = {
        "n_features": n_features,
        "target": target_kind,
        "binning": binning or (None if bins is None else "quantile"),
        "n_bins": bins,
        "missing": missing,
        "n_jobs": jobs,
        "random_state": seed,
    }
    options = {name: value for name, value in shared.items() if value is not None}
    options |= map(_parse_setting, settings or ())

    with showing_progress():
        selector = catalog.make_selector(method, **options)
        problem = load_problem(
            file,
            reading,
            target,
            categorical=categorical,
            exclude=exclude,
            keep=keep,
            weight=weight,
        )
        explanation = _fit(selector, problem)
        result = _result(method, options, selector, problem, explanation)
        _write(problem, selector, result, output, save, report)

    if as_json:
        show_json(result)
    else:
        _show(result, explanation)
    for path in filter(None, (output, save, report)):
        note(f"Wrote {path}")


def _parse_setting(setting: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in setting.partition("="))
    name = name.replace("-", "_")
    if not equals:
        raise OptionError(f"--set takes NAME=VALUE, not {setting!r}.")
    if name in _COLUMN_OPTIONS:
        raise OptionError(f"Give --{name} instead of --set {name}.")
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return name, words[text.lower()]
    for number in (int, float):
        try:
            if math.isfinite(number(text)):
                return name, number(text)
        except (ValueError, OverflowError):
            continue
    return name, text


def _fit(selector: Any, problem: Problem) -> pd.DataFrame:
    progress.report("selecting")
    selector.set_params(**problem.column_options)
    problem.fit(selector)
    return selector.explain()


def _result(
    method: str, options: dict[str, Any], selector: Any, problem: Problem, explanation: pd.DataFrame
) -> dict[str, Any]:
    from featsieve.io.selection import FORMAT

    dropped = explanation[~explanation["kept"]]
    strongest = dropped.sort_values("relevance", ascending=False, kind="stable")
    listed = explanation.iloc[[*selector.selected_, *strongest.index[:MOST_DROPPED_LISTED]]]
    return {
        "format": FORMAT,
        "featsieve": __version__,
        "method": method,
        "options": options,
        "source": Path(problem.table.source).name,
        "n_rows": problem.table.n_rows,
        "n_candidates": len(problem.features),
        "target": problem.target,
        "target_kind": selector.target_kind_,
        "weight": problem.weight,
        "selected": [problem.features[position] for position in selector.selected_],
        "stop": selector.stop_,
        "columns": json.loads(listed.to_json(orient="records")),
    }


def _write(
    problem: Problem,
    selector: Any,
    result: dict[str, Any],
    output: Path | None,
    save: Path | None,
    report: Path | None,
) -> None:
    """Write every output in full before any of them replaces an existing file."""
    from featsieve.io.atomic import atomic_write

    with ExitStack() as files:
        if output:
            from featsieve.io.writing import write_table

            progress.report("writing")
            names = [*result["selected"], *problem.carried]
            stream = files.enter_context(atomic_write(output))
            write_table(stream, output, problem.table, names)
            stream.flush()
        texts = {}
        if save:
            texts[save] = json.dumps(result, indent=2, ensure_ascii=False) + "\n"
        if report:
            from featsieve.report import selection_html

            progress.report("drawing the report")
            texts[report] = selection_html(selector, target=problem.target, source=result["source"])
        for path, text in texts.items():
            stream = files.enter_context(atomic_write(path))
            stream.write(text.encode(errors="replace"))
            stream.flush()


def _show(result: dict[str, Any], explanation: pd.DataFrame) -> None:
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
    dropped = explanation[~explanation["kept"]].sort_values(
        "relevance", ascending=False, kind="stable"
    )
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


def _first_names(group: pd.DataFrame) -> str:
    first = group[:MOST_NAMES_SHOWN]
    names = [
        f"{name} (with {other})" if isinstance(other, str) and other else str(name)
        for name, other in zip(first["column"], first["related_to"], strict=True)
    ]
    return ", ".join(names) + (", ..." if len(group) > len(first) else "")
