"""`-o`: writing some columns of a table, as one file or as a folder of parts."""

import io
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from featsieve.cells.arrays import TEXT, cast_or_none
from featsieve.errors import FeatsieveError, FeatsieveWarning
from featsieve.io.atomic import atomic_folder, atomic_write
from featsieve.io.options import ReadOptions
from featsieve.io.reading import load
from featsieve.io.writing import TEXT_EXTENSIONS, output_extension, part_name, write_table


@dataclass(frozen=True)
class Writer:
    """What to write of a table, or of each of its parts. A cluster's workers get a copy."""

    names: list[str]
    nominal: Collection[str]  # ARFF declares these as labels, even if they hold numbers
    replaced: dict[str, Any]  # other values for some of the columns
    spelled: list[str]  # the columns to write as the input spelled them
    separator: str | None  # that of the input

    def write(self, job: tuple[Path, Any]) -> tuple[int, list[str]]:
        """Write a job (path, table), unless a spelled column would read back as other values.

        Return how many cells got a ' before a formula, and the columns that would be misread.
        """
        path, table = job
        table = table() if callable(table) else table  # a worker reads its own part
        columns = table.to_arrow(self.names, self.spelled)
        for j, name in enumerate(columns.column_names):
            if name in self.replaced:
                columns = columns.set_column(j, name, self.replaced[name])
        content = io.BytesIO()
        n_formulas = write_table(content, path, columns, self.separator, self.nominal, table.weight)
        misread = self._misread(content, table) if self.spelled else []
        if not misread:
            with atomic_write(path) as stream:
                stream.write(content.getbuffer())
        return n_formulas, misread

    def _misread(self, content: io.BytesIO, table: Any) -> list[str]:
        """The spelled columns that `content` does not give back when it is read with no options."""
        content.seek(0)
        try:
            with warnings.catch_warnings(action="ignore", category=FeatsieveWarning):
                found = load(content, ReadOptions(header=True, allow_unclear=True))
        except FeatsieveError:
            return self.spelled
        if len(found.names) != len(self.names):
            return self.spelled
        found_names = dict(zip(self.names, found.names, strict=True))
        stored = table.stored
        return [n for n in self.spelled if not _are_same(found.stored[found_names[n]], stored[n])]


def _are_same(found: pa.ChunkedArray, expected: pa.ChunkedArray) -> bool:
    """Text is the same if its gaps are, since no spelling could tell the text 12 from a number."""
    if expected.type in (TEXT, pa.null()) or found.type == pa.null():
        return bool(found.is_null().equals(expected.is_null()))
    return found.type != TEXT and expected.equals(cast_or_none(found, expected.type))


def write_columns(
    path: Path, table: Any, names: list[str], nominal: list[str], replaced: dict[str, Any]
) -> int:
    """Write the columns `names` to `path`, and return how many cells got a ' before a formula.

    From text to text, cells keep their spelling. But a spelling such as 4,896 or 01/02/2024 may
    rest on a column or a flag that the output lacks. Such columns are written in the standard
    form instead and, if even that is misread beside the others, all are. From a workbook, one
    misread column puts all in the standard form.
    """
    is_on_cluster = hasattr(table, "parts")
    is_folder = is_on_cluster or path.is_dir() or not path.suffix
    is_text = output_extension(Path(part_name(path, 0))) in TEXT_EXTENSIONS
    has_spellings = is_text and "header" in table.hints  # so it was delimited text or a workbook
    spelled = [name for name in names if has_spellings and name not in replaced]
    separator = table.hints.get("separator")
    writer = Writer(names, {*nominal, *table.nominal}, replaced, spelled, separator)
    if not is_folder:
        return _write_faithfully(writer, [(path, table)], map)
    with atomic_folder(path) as draft:
        parts = getattr(table, "parts", [table])
        jobs = [(draft / part_name(path, number), part) for number, part in enumerate(parts)]
        return _write_faithfully(writer, jobs, getattr(table, "run", map))


def _write_faithfully(writer: Writer, jobs: list[tuple[Path, Any]], run: Any) -> int:
    """Write all jobs alike, with ever fewer columns as spelled until none is misread.

    `run` is `map`, or its like on a cluster. Return how many cells got a ' before a formula.
    """
    while True:
        counts, misread_by_job = zip(*run(writer.write, jobs), strict=True)
        misread = set().union(*misread_by_job)
        if not misread:
            return sum(counts)
        # Later tries drop the input's separator. If there is none to drop, no spelling is kept.
        keeps_others = writer.separator is not None
        spelled = [name for name in writer.spelled if keeps_others and name not in misread]
        writer = replace(writer, spelled=spelled, separator=None)
