"""The one way in which a command opens a table."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from featsieve.cli.roles import ALL, Roles, assign_roles, transposing_hint
from featsieve.cli.terminal import being_quiet, inform
from featsieve.errors import InputError, OptionError
from featsieve.report.text import counted

if TYPE_CHECKING:
    from featsieve.cli.cluster import Cluster


def open_table(file: str, reading: dict[str, Any], cluster: Cluster | None = None) -> Any:
    """Read `file` into memory, and say in one line what was decided about it.

    A command that can work on a `cluster` gets the table there if it asks, or if it is too large.
    """
    from featsieve.cli.labels import with_labels
    from featsieve.cli.naming import named_among
    from featsieve.io.limits import TooLargeError
    from featsieve.io.options import ReadOptions
    from featsieve.io.reading import load

    labels, lenient = reading.get("labels"), partial(named_among, reading.get("lenient", ()))
    settings: dict[str, Any] = reading | {"lenient": lenient}
    options = ReadOptions(**{name: value for name, value in settings.items() if name != "labels"})
    if (labels or options.transpose) and cluster is not None:
        if cluster.scheduler:
            raise OptionError(
                "--transpose and --labels need the table in memory, not on a cluster."
            )
        cluster = None
    table: Any = None
    if cluster is None or cluster.scheduler is None:
        try:
            table = load(file, options)
        except TooLargeError:
            if cluster is None or not cluster.can_read(file, options):
                raise
    if table is None and cluster is not None:
        table = cluster.load(file, options)
    if labels:
        table = with_labels(table, labels)
    shape = f"{counted(table.n_rows, 'row')}, {counted(len(table.names), 'column')}"
    inform(f"Read {table.source}: {shape} ({'; '.join(table.decisions)})")
    return table


def load_roles(
    file: str, reading: dict[str, Any], columns: dict[str, Any], cluster: Cluster | None = None
) -> Roles:
    """Open `file`, and give its columns the roles that the column flags name."""
    # Columns that are labels or left out need not be readable as numbers or dates.
    lenient = [*columns.get("categorical", ()), *columns.get("exclude", ())]
    try:
        table = open_table(file, reading | {"lenient": lenient}, cluster)
    except InputError as error:
        # A row of classes in a table that should be transposed looks like stray words.
        if "stray_words" not in error.options or file == "-" or (cluster and cluster.client):
            raise
        with being_quiet(True):
            table = open_table(file, reading | {"lenient": [ALL], "labels": None})
        hint = transposing_hint(table, columns.get("target", ()))
        raise InputError(error.message, hint, line=error.line) from None
    return assign_roles(table, **columns)
