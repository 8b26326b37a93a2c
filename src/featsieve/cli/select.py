"""`featsieve select`: choose columns, and say why."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from featsieve import catalog, progress, threads
from featsieve.cli import flags
from featsieve.cli.cluster import Cluster
from featsieve.cli.method_flags import build_selector, parse_size
from featsieve.cli.opening import load_roles
from featsieve.cli.outputs import check_outputs, save_table, writing_together
from featsieve.cli.roles import Roles
from featsieve.cli.selection_result import selection_record, show_selection
from featsieve.cli.spelling import spell
from featsieve.cli.terminal import holding_back_warnings, inform, show_json, showing_progress
from featsieve.cli.warming import compile_ahead

_method_flag = flags.in_panel("The method")
_size_flag = flags.in_panel("How many columns")


@flags.with_reading_flags
@flags.with_column_flags()
def select(
    file: flags.File,
    method: Annotated[
        str, _method_flag("NAME", ", ".join(catalog.METHODS) + ".", "--method", "-m")
    ] = catalog.DEFAULT_METHOD,
    size: Annotated[
        str | None,
        _size_flag("N|N%", "Keep N columns, or a share of them; else the method decides.", "-k"),
    ] = None,
    max_features: Annotated[
        int | None, _size_flag("N", "Let the method decide, but keep no more than N.")
    ] = None,
    tolerance: Annotated[
        float | None, _size_flag("SHARE", "How much of the best score fewer columns may give up.")
    ] = None,
    max_correlation: Annotated[
        float | None, _size_flag("R", "For sieve: no two kept columns are more alike than this.")
    ] = None,
    fdr: Annotated[
        float | None, _size_flag("RATE", "For all-relevant: the false discovery rate; 0.05.")
    ] = None,
    model: Annotated[
        str | None,
        _size_flag("NAME", "Keep the fewest that keep this model's score: linear, boost, ..."),
    ] = None,
    scoring: Annotated[
        str | None, _size_flag("NAME", "With --model: a scikit-learn scorer, such as roc_auc.")
    ] = None,
    folds: Annotated[int | None, _size_flag("N", "With --model: how many folds; 5.")] = None,
    output: flags.Output = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the selection as JSON, for featsieve apply.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    as_json: flags.Json = False,
    binning: Annotated[
        str | None, _method_flag("mdl|quantile", "How numbers are cut into bins.")
    ] = None,
    bins: Annotated[int | None, _method_flag("N", "Cut numbers into N bins by quantiles.")] = None,
    missing: Annotated[
        str | None, _method_flag("RULE", "How gaps count: category, ignore, fill or entropy.")
    ] = None,
    jobs: Annotated[int | None, _method_flag("N", "Threads; all by default.")] = None,
    seed: Annotated[int | None, _method_flag("N", "For a method that draws at random.")] = None,
    settings: Annotated[
        list[str] | None, _method_flag("NAME=VALUE", "A method's own option; repeatable.", "--set")
    ] = None,
    scheduler: flags.Scheduler = None,
    *,
    columns: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Choose the columns that predict a target."""
    # The decorators gather the flags that were set: `columns` has those that give columns a role,
    # and `reading` those on how to parse the file.
    check_outputs([output, save, report], [file, reading.get("labels")], table=output)
    parameters = {
        "n_features": parse_size(size),
        "max_features": max_features,
        "tolerance": tolerance,
        "max_correlation": max_correlation,
        "fdr": fdr,
        "scoring": scoring,
        "cv": folds,
        "target": columns.get("target_kind"),
        "binning": binning,
        "n_bins": bins,
        "missing": missing,
        "n_jobs": jobs,
        "random_state": seed,
    }

    compilers = ExitStack()  # ends the second process that shares a first run's compiling
    with (
        threads.limit(jobs),
        showing_progress(on_compiling=partial(compile_ahead, compilers)),
        compilers,
        Cluster(scheduler, jobs, output) as cluster,
    ):
        from featsieve.report.summaries import SelectionSummary

        selector, options = build_selector(method, model, parameters, settings or ())
        roles = load_roles(file, reading, columns, cluster)
        progress.report("selecting")
        with holding_back_warnings() as in_result:
            roles.fit(selector)
            selection = SelectionSummary.of(selector, spell)
            in_result += selection.warnings  # the result prints these itself
        record = selection_record(selector, selection, roles, method, options)
        _write(roles, selector, record, output, save, report)

    if as_json:
        show_json(record)
    else:
        show_selection(selection, method if model is None else f"{method} with {model}")
    for path in filter(None, (output, save, report)):
        inform(f"Wrote {path}")


def _write(
    roles: Roles,
    selector: Any,
    record: dict[str, Any],
    output: Path | None,
    save: Path | None,
    report: Path | None,
) -> None:
    """Write all of the outputs that were asked for or, after an error, none."""
    from featsieve.report import selection_html
    from featsieve.saved.format import as_json

    texts = {}
    if save:
        texts[save] = as_json(record)
    if report:
        progress.report("drawing the report")
        texts[report] = selection_html(selector, source=record["source"], spell=spell)
    with writing_together(texts):
        if output:
            names = [*record["selected"], *roles.carried]  # then the target and other roles
            save_table(output, roles.table, names, roles.labels(selector.target_kind_))
