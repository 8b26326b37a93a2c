"""`featsieve compare`: cross-validate methods on one file or several."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featsieve import catalog, progress, threads
from featsieve.cli import flags
from featsieve.cli.method_flags import parse_size
from featsieve.cli.opening import load_roles
from featsieve.cli.outputs import check_outputs
from featsieve.cli.spelling import in_flags, spell
from featsieve.cli.terminal import inform, note, show, show_table, showing_progress
from featsieve.errors import FeatsieveWarning, Option, OptionError

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.comparison import Comparison

_WRITERS = {".csv": "to_csv", ".json": "to_json", ".md": "to_markdown", ".tex": "to_latex"}
_flag = flags.in_panel("The comparison")


@flags.with_reading_flags
@flags.with_column_flags()
def compare(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="One or more tables, as for select.")
    ],
    methods: Annotated[
        str | None, _flag("A,B", f"Any of {', '.join(catalog.METHODS)}; or all.")
    ] = None,
    classifiers: Annotated[
        str | None, _flag("A,B", "The models: any of 1nn, knn, cart, nb, svm, linear, boost.")
    ] = None,
    folds: Annotated[int, _flag("N", "How many folds.")] = 10,
    repeats: Annotated[int, _flag("N", "How many times the folds are drawn.")] = 1,
    scoring: Annotated[str | None, _flag("NAME", "A scikit-learn scorer, such as roc_auc.")] = None,
    n_features: Annotated[
        str | None,
        _flag(
            "N",
            "Keep N columns, or N% of them. With a list, such as 2,4,8, score each size.",
            "-k",
            "--n-features",
        ),
    ] = None,
    missing: Annotated[
        str | None, _flag("RULE", "How gaps count: category, ignore, fill or entropy.")
    ] = None,
    max_rows: Annotated[int, _flag("N", "Rows that a model learns from; 0 for all.")] = 5_000,
    jobs: Annotated[int | None, _flag("N", "Threads; all by default.")] = None,
    seed: Annotated[int, _flag("N", "Seeds the folds.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write results: .csv, .json, .md or .tex.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    as_json: flags.Json = False,
    *,
    columns: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Cross-validate selection methods against each other and against all columns."""
    # The decorators gather the flags that were set: `columns` has those that give columns a role,
    # and `reading` those on how to parse the file.
    check_outputs([output, report], [*files, reading.get("labels")])
    if output and output.suffix.lower() not in _WRITERS:
        raise OptionError(f"Cannot write {output}: use one of {', '.join(_WRITERS)}.")
    given = {
        "methods": methods if methods == "all" else _names(methods),
        "classifiers": _names(classifiers),
        "n_features": _sizes(n_features),
        "missing": missing,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}

    with threads.limit(jobs), showing_progress():
        from featsieve import comparison

        tables = {}
        for name, file in _table_names(files).items():
            roles = load_roles(file, reading, columns)
            arguments = roles.options | roles.fit_arguments | {"names": roles.features}
            tables[name] = roles.X, roles.y, arguments
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FeatsieveWarning)  # the result repeats them
            result = comparison.compare(
                tables,
                cv=folds,
                repeats=repeats,
                scoring=scoring,
                max_rows=max_rows or None,
                n_jobs=jobs,
                random_state=seed,
                **options,
            )
        if report:
            progress.report("drawing the report")
            result.to_html(report, spell)
        if output:
            getattr(result, _WRITERS[output.suffix.lower()])(output)

    say = note if as_json else show  # standard output must hold nothing but the JSON
    for warning in result.warnings:
        say(f"Warning: {in_flags(warning)}")
    if result.warnings and not as_json:
        show()
    if as_json:
        print(result.to_json(), end="")
    else:
        _show(result)
    _show_notes(result)
    for path in filter(None, (output, report)):
        inform(f"Wrote {path}")


def _names(listed: str | None) -> list[str] | None:
    """Split a list at commas of either width, or at spaces."""
    return None if listed is None else listed.lower().replace("，", " ").replace(",", " ").split()


def _sizes(listed: str | None) -> int | float | list[int] | None:
    """Read `-k`: one size, a share such as 25%, or a list of sizes."""
    if listed is None:
        return None
    if listed.strip().endswith("%"):
        return parse_size(listed)
    try:
        sizes = [int(size) for size in _names(listed) or ()]
    except ValueError:
        raise OptionError(
            Option("n_features"), f" takes a number, or a list such as 2,4,8; not {listed!r}."
        ) from None
    return sizes[0] if len(sizes) == 1 else sizes


def _table_names(files: list[str]) -> dict[str, str]:
    """The files by short name: with their folders only if it takes those to tell them apart."""
    if len({Path(file).resolve() for file in files}) < len(files):
        raise OptionError("A file is given twice, which would count its result twice.")
    short = {"standard input" if file == "-" else Path(file).name: file for file in files}
    return short if len(short) == len(files) else {file: file for file in files}


def _show(result: Comparison) -> None:
    from featsieve.comparison.results import text

    for sentence in text.verdict(result):
        show(sentence)
    if result.can_rank:
        _show_cells(text.overall_table(result))
    _show_cells(text.summary_table(result))


def _show_cells(cells: pd.DataFrame) -> None:
    from featsieve.report.text import numeric_columns

    show()
    show_table(list(cells), cells.to_numpy(), right=list(cells.columns[numeric_columns(cells)]))


def _show_notes(result: Comparison) -> None:
    from featsieve.comparison.results import text

    for line in text.notes(result):
        note(f"Note: {in_flags(line)}")
