"""Where results go: checked before any work is done, and then written atomically."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from featsieve import progress
from featsieve.cli.terminal import note
from featsieve.errors import OptionError
from featsieve.report.text import counted


def check_outputs(
    outputs: Iterable[Path | None], inputs: Sequence[str | Path | None], table: Path | None = None
) -> None:
    """Refuse an output that cannot be written, is given twice, or is one of the inputs.

    `table` is the output that takes the table. Its extension names the format, and without an
    extension it is a folder of parts.
    """
    from featsieve.io.parts.finding import find_parts
    from featsieve.io.writing import output_extension, part_name

    paths = [path for path in outputs if path is not None]
    given = [source for source in inputs if source is not None]
    sources = [file for source in given for file in (source, *find_parts(source))]
    for position, path in enumerate(map(Path, paths)):
        is_folder = path == table and (path.is_dir() or not path.suffix)
        if is_folder:
            check_folder(path, f"{path} is no file name")
        elif path.is_dir():
            raise OptionError(f"{path} is a folder. Give the name of a file to write.")
        elif path == table:
            output_extension(path)
        if not path.parent.is_dir():
            raise OptionError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not os.access(path, os.W_OK):
            raise OptionError(f"Cannot write {path}: it is read-only.")
        if any(_is_same_file(path, source) for source in sources):
            raise OptionError(f"{path} is an input, and is never overwritten. Give another name.")
        if any(path.resolve() == Path(other).resolve() for other in paths[:position]):
            raise OptionError(f"{path} is given for two outputs. Give each its own name.")
        first_file = path / part_name(path, 0) if is_folder else path
        for source in given:
            if _would_be_part(first_file, source):
                raise OptionError(f"{path} would become a part of {source}. Write it elsewhere.")


def _would_be_part(file: Path, source: str | Path) -> bool:
    """Whether `file`, once written, would be read with the parts of a folder or a pattern."""
    from featsieve.io.parts.finding import PART_NAME

    path = Path(source).expanduser().resolve()
    file = file.resolve()
    if path.is_dir():
        return file.is_relative_to(path) and bool(PART_NAME.fullmatch(file.name))
    if path.exists() or path == file:  # no pattern
        return False
    # fnmatch lets * span folders, which only ** does in a pattern of parts.
    is_as_deep = "**" in path.parts or len(file.parts) == len(path.parts)
    return is_as_deep and fnmatch(str(file), str(path).replace(f"**{os.sep}", "*"))


def check_folder(path: Path, reason: str) -> None:
    """Refuse a path that cannot become a folder of parts. `reason` says why it must be one."""
    from featsieve.io.writing import part_name

    problem = f"{reason}, so -o writes a folder of parts"
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise OptionError(f"{problem}, but {path} exists already. Remove it, or give another name.")
    if part_name(path, 0).endswith((".xlsx", ".arff", ".feather")):
        raise OptionError(f"{problem}, which can be .parquet, .csv, .tsv or .csv.gz.")


def save_table(
    path: Path,
    table: Any,
    names: list[str],
    labels: list[str],
    replaced: dict[str, Any] | None = None,
) -> None:
    """Write the columns `names` as they were read, but for those in `replaced`.

    ARFF declares the columns in `labels` nominal, even if they hold numbers.
    """
    from featsieve.cli.saving import write_columns

    progress.report("writing")
    n_formulas = write_columns(path, table, names, labels, replaced or {})
    if n_formulas:
        note(
            f"Note: {counted(n_formulas, 'cell')} got a leading ', so that a spreadsheet runs no "
            "formula. In .xlsx and .parquet such text is written as it is."
        )


@contextmanager
def writing_together(texts: dict[Path, str]) -> Iterator[None]:
    """Write each text to its path, but replace the files only if the block also succeeds."""
    from featsieve.io.atomic import atomic_write

    with ExitStack() as drafts:
        for path, text in texts.items():
            draft = drafts.enter_context(atomic_write(path))
            draft.write(text.encode(errors="replace"))
            draft.flush()  # so that a full disk shows before the block writes anything
        yield


def _is_same_file(path: Path, source: str | Path) -> bool:
    with suppress(OSError):  # one of them does not exist, or standard input is no file
        status = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), status)
    return False
