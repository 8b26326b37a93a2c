"""The one way in which a command opens a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from featsieve.cli.roles import ALL, Roles, assign_roles, transposing_hint
from featsieve.cli.terminal import being_quiet, inform
from featsieve.errors import InputError, OptionError
from featsieve.report.text import counted

if TYPE_CHECKING:
    from featsieve.cli.cluster import Cluster
    from featsieve.io.options import ReadOptions


def load_roles(
    file: str, reading: dict[str, Any], columns: dict[str, Any], cluster: Cluster | None = None
) -> Roles:
    """Open `file`, and give its columns the roles that the column flags name."""
    try:
        table = open_table(file, reading, cluster, columns=columns)
    except InputError as error:
        # A row of classes in a table that should be transposed looks like stray words.
        if "stray_words" not in error.options or file == "-" or (cluster and cluster.client):
            raise
        without_labels = reading | {"labels": None, "labels_key": None}
        with being_quiet(True):  # read it again, with every column excluded so that none is refused
            table = open_table(file, without_labels, columns={"exclude": [ALL]})
        hint = transposing_hint(table, columns.get("target", ()))
        raise InputError(error.message, hint, line=error.line) from None
    return assign_roles(table, **columns)


def open_table(
    file: str,
    reading: dict[str, Any],
    cluster: Cluster | None = None,
    columns: dict[str, Any] | None = None,
) -> Any:
    """Read `file`, and say in one line what was decided about it.

    `reading` holds the reading flags, and perhaps other fields of `ReadOptions`. `columns` holds
    the column flags. A command that passes a `cluster` gets the table there if a scheduler is
    given, or if the table is too large for memory.
    """
    from featsieve.cli.labels import with_labels

    reading = dict(reading)
    labels = reading.pop("labels", None)
    labels_key = reading.pop("labels_key", None)
    if labels_key and not labels:
        raise OptionError("--labels-key applies only with --labels.")
    options = _read_options(reading, columns or {})
    if (labels or options.transpose) and cluster is not None:
        if cluster.scheduler:
            raise OptionError(
                "--transpose and --labels need the table in memory, not on a cluster."
            )
        cluster = None
    table = _load(file, options, cluster)
    if labels:
        table = with_labels(table, labels, labels_key)
    shape = f"{counted(table.n_rows, 'row')}, {counted(len(table.names), 'column')}"
    inform(f"Read {table.source}: {shape} ({'; '.join(table.decisions)})")
    return table


def _read_options(reading: dict[str, Any], columns: dict[str, Any]) -> ReadOptions:
    """The reading flags, with what the column flags say about the types of columns."""
    from featsieve.cli.naming import named_among
    from featsieve.io.options import ReadOptions

    declared = columns.get("categorical", ())
    amounts = list(columns.get("target", ()))
    amounts += [columns[flag] for flag in ("event", "weight", "order") if flag in columns]

    def categorical(names: Sequence[str]) -> set[str]:
        # "all" speaks of the features, and must not turn a target or a weight into text.
        spared = named_among(amounts, names) if ALL in declared else set()
        return named_among(declared, names) - spared

    def lenient(names: Sequence[str]) -> set[str]:
        # These may mix numbers and words, since they are labels or are not used.
        return named_among([*declared, *columns.get("exclude", ())], names)

    return ReadOptions(**reading, categorical=categorical, lenient=lenient)


def _load(file: str, options: ReadOptions, cluster: Cluster | None) -> Any:
    from featsieve.io.limits import TooLargeError
    from featsieve.io.reading import load

    if cluster is not None and cluster.scheduler is not None:
        return cluster.load(file, options)
    try:
        return load(file, options)
    except TooLargeError:
        if cluster is None or not cluster.can_read(file, options):
            raise
    return cluster.load(file, options)  # outside the handler, which would keep what was read
