"""`featsieve select`: choose columns, and say why."""

from __future__ import annotations

import json
import math
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from featsieve import catalog, progress
from featsieve.cli import flags
from featsieve.cli.cluster import Cluster
from featsieve.cli.opening import load_roles
from featsieve.cli.outputs import check_outputs, save_table
from featsieve.cli.roles import Roles
from featsieve.cli.selection_result import selection_result, show_selection
from featsieve.cli.spelling import spell
from featsieve.cli.terminal import holding_back_warnings, inform, show_json, showing_progress
from featsieve.cli.warming import compile_sieve_ahead
from featsieve.errors import OptionError

_COLUMN_OPTIONS = ("categorical", "keep", "adjust", "together")


def _method_flag(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="The method", **settings)


@flags.with_reading_flags
@flags.with_column_flags()
def select(
    file: flags.File,
    method: Annotated[
        str, _method_flag("--method", "-m", metavar="NAME", help=", ".join(catalog.METHODS) + ".")
    ] = catalog.DEFAULT_METHOD,
    n_features: Annotated[
        int | None,
        _method_flag("-k", metavar="N", min=1, help="Keep N columns; else the method decides."),
    ] = None,
    fdr: Annotated[
        float | None,
        _method_flag(metavar="RATE", help="For all-relevant: the false discovery rate; 0.05."),
    ] = None,
    output: flags.Output = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the selection as JSON, for featsieve apply.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    as_json: flags.Json = False,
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
    scheduler: flags.Scheduler = None,
    *,
    columns: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Choose the columns that predict a target."""
    check_outputs([output, save, report], [file, reading.get("labels")], table=output)
    if bins is not None and binning == "mdl":
        raise OptionError("MDL chooses its own number of bins. Give --bins or --binning mdl.")
    shared = {
        "n_features": n_features,
        "target": columns.get("target_kind"),
        "binning": binning or (None if bins is None else "quantile"),
        "fdr": fdr,
        "n_bins": bins,
        "missing": missing,
        "n_jobs": jobs,
        "random_state": seed if seed is not None and catalog.draws(method) else None,
    }
    options = {name: value for name, value in shared.items() if value is not None}
    options |= map(_parse_setting, settings or ())

    stack = ExitStack()
    ahead = partial(compile_sieve_ahead, stack) if method == "sieve" else None
    with showing_progress(ahead), stack, Cluster(scheduler, jobs, output) as cluster:
        selector = catalog.make_selector(method, **options)
        roles = load_roles(file, reading, columns, cluster)
        progress.report("selecting")
        with holding_back_warnings() as in_result:
            explanation = roles.fit(selector).explain()
            result = selection_result(method, options, selector, explanation, roles)
            in_result += result["warnings"]
        _write(roles, selector, result, output, save, report)

    if as_json:
        show_json(result)
    else:
        show_selection(result, explanation)
    for path in filter(None, (output, save, report)):
        inform(f"Wrote {path}")


def _parse_setting(setting: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in setting.partition("="))
    name = name.replace("-", "_")
    if not equals:
        raise OptionError(f"--set takes NAME=VALUE, not {setting!r}.")
    if name in _COLUMN_OPTIONS:
        raise OptionError(f"Give --{name} instead of --set {name}.")
    if text.startswith("["):
        try:
            return name, json.loads(text)
        except (ValueError, RecursionError):
            raise OptionError(f'--set {name} takes a list as JSON, such as ["a", "b"].') from None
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


def _write(
    roles: Roles,
    selector: Any,
    result: dict[str, Any],
    output: Path | None,
    save: Path | None,
    report: Path | None,
) -> None:
    """Write the outputs. The table goes last, and only then do the others replace their files."""
    from featsieve.io.atomic import atomic_write
    from featsieve.saved.format import as_json

    texts = {}
    if save:
        texts[save] = as_json(result)
    if report:
        from featsieve.report import selection_html

        progress.report("drawing the report")
        texts[report] = selection_html(selector, roles.targets, result["source"], spell=spell)
    with ExitStack() as drafts:
        for path, text in texts.items():
            draft = drafts.enter_context(atomic_write(path))
            draft.write(text.encode(errors="replace"))
            draft.flush()
        if output:
            names = [*result["selected"], *roles.carried]
            save_table(output, roles.table, names, roles.labels(selector.target_kind_))
