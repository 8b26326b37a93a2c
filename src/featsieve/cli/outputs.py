"""Where results go: checked before any work is done, and then written atomically."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featsieve import progress
from featsieve.errors import OptionError

if TYPE_CHECKING:
    from featsieve.io.tables import Table


def check_outputs(
    outputs: Iterable[Path | None], inputs: Sequence[str | Path], table: Path | None = None
) -> None:
    """Refuse an output that cannot be written, is given twice, or is one of the inputs.

    `table` is the one among them whose extension must name a format.
    """
    from featsieve.io.parts import find_parts, is_part_name

    paths = [path for path in outputs if path is not None]
    sources = [file for source in inputs for file in (source, *find_parts(source))]
    for position, path in enumerate(paths):
        if path.is_dir():
            raise OptionError(f"{path} is a folder. Give the name of a file to write.")
        if not path.parent.is_dir():
            raise OptionError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not os.access(path, os.W_OK):
            raise OptionError(f"Cannot write {path}: it is read-only.")
        if any(_is_same_file(path, source) for source in sources):
            raise OptionError(f"{path} is an input, and is never overwritten. Give another name.")
        if any(path.resolve() == other.resolve() for other in paths[:position]):
            raise OptionError(f"{path} is given for two outputs. Give each its own name.")
    if table is not None:
        from featsieve.io.writing import output_extension

        output_extension(table)
        for folder in filter(Path.is_dir, map(Path, inputs)):
            if table.resolve().is_relative_to(folder.resolve()) and is_part_name(table.name):
                raise OptionError(f"{table} would become a part of {folder}. Write it elsewhere.")


def save_table(
    path: Path,
    table: "Table",
    names: list[str],
    labels: list[str],
    replaced: dict[str, Any] | None = None,
) -> None:
    """Write the columns `names` to `path`. See `write_table` for `labels` and `replaced`."""
    from featsieve.io.atomic import atomic_write
    from featsieve.io.writing import write_table

    progress.report("writing")
    with atomic_write(path) as stream:
        write_table(stream, path, table, names, labels, replaced or {})


def _is_same_file(path: Path, source: str | Path) -> bool:
    with suppress(OSError):  # one of them does not exist, or standard input is no file
        status = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), status)
    return False
