"""A table in several files: finding them, and joining them in memory."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from featsieve.errors import InputError
from featsieve.io.errors import NoRowsError
from featsieve.io.limits import GB, memory_limit
from featsieve.io.options import ReadOptions
from featsieve.io.reading import load
from featsieve.io.schema import Outline, Schema
from featsieve.io.source import Source
from featsieve.io.tables import DenseTable, Table

is_part_name = re.compile(r"(?i).*\.(?:parquet|parq|pq|(?:csv|tsv)(?:\.gz|\.bz2|\.xz)?)").fullmatch


def find_parts(source: str | Path) -> list[Path]:
    """The files of a folder or a pattern, with part 2 before part 10; none for a plain file."""
    path = Path(source).expanduser()
    if path.is_dir():
        # Writers keep their logs and unfinished parts under names that start with . or _.
        found = [
            file
            for file in path.rglob("*")
            if is_part_name(file.name)
            and not any(name[0] in "._" for name in file.relative_to(path).parts)
        ]
        problem = f"The folder {source} holds no .parquet, .csv or .tsv files."
    elif not path.exists() and re.search(r"[*?[]", str(path)):
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        problem = f"No file matches {source}."
    else:
        return []
    if not (files := [file for file in found if file.is_file()]):
        raise InputError(problem)
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def load_file_or_parts(source: Source, **settings: Any) -> Table:
    parts = find_parts(source) if isinstance(source, str | Path) else []
    return load_parts(str(source), parts, **settings) if parts else load(source, **settings)


def load_part(source: Source, settings: dict[str, Any]) -> DenseTable | None:
    """None if it has no rows, as is common among the parts that a cluster writes."""
    try:
        table = load(source, **settings)
    except NoRowsError:
        return None
    if not isinstance(table, DenseTable) or table.weight:
        raise InputError(f"{table.source} cannot be read as a part. Use Parquet or CSV.")
    return table


@dataclass(kw_only=True)
class JoinedTable(DenseTable):
    parts: list[DenseTable]

    def spelled(self, names: Sequence[str]) -> pa.Table:
        if any(part.spellings is None or part.separator != self.separator for part in self.parts):
            return self.typed(names)
        return pa.concat_tables(part.spelled(names) for part in self.parts)


def load_parts(source: str, paths: list[Path], **settings: Any) -> JoinedTable:
    options, sizes = ReadOptions.of(**settings), [path.stat().st_size + 1 for path in paths]
    # Each part gets its share of the memory, so too large a table is refused at its first part.
    share = memory_limit(options) / GB / sum(sizes) / 2  # joining copies them
    loaded = (
        load_part(path, settings | {"max_memory": share * size})
        for path, size in zip(paths, sizes, strict=True)
    )
    parts = [part for part in loaded if part is not None]
    schema = Schema.of(source, [Outline.of(part) for part in parts], options)
    stored = [part.stored for part in parts if part.stored is not None]
    alike = len(stored) == len(parts) and all(one.schema == stored[0].schema for one in stored)
    return JoinedTable(
        names=schema.names,
        source=source,
        options=options,
        decisions=[f"{len(paths):,} part" + "s" * (len(paths) > 1), *schema.decisions],
        separator=parts[0].separator,
        frame=_joined(list(map(schema.conformed, parts))),
        stored=pa.concat_tables(stored) if alike else None,
        parts=parts,
    )


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Long integers stay exact, even if gaps have made floats of their column in some part."""
    joined = pd.concat(frames, ignore_index=True)
    floats = joined.select_dtypes("floating")
    is_long = (floats.max() >= 2**53) | (floats.min() <= -(2**53))
    for name in floats.columns[is_long.to_numpy(bool, na_value=False)]:
        pieces = [frame[name].convert_dtypes() for frame in frames]
        if all(piece.dtype.kind in "iu" for piece in pieces):
            joined[name] = pd.concat(pieces, ignore_index=True)
    return joined
