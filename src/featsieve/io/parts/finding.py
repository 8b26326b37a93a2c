"""The files that a folder or a pattern stands for, and the columns in their folders' names."""

import glob
import re
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from featsieve.errors import InputError
from featsieve.io.source import Source

PART_NAME = re.compile(r"(?i).*\.(?:parquet|parq|pq|(?:csv|tsv|jsonl)(?:\.gz|\.bz2|\.xz)?)")
# In these, a log says which of the Parquet files and rows still count.
_TABLE_FORMATS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/snap-*": "an Iceberg"}


def find_parts(source: Source) -> list[Path]:
    """The files of a folder or a pattern, with part 2 before part 10; none for a plain file."""
    if not isinstance(source, str | Path) or source == "-":
        return []
    path = Path(source).expanduser()
    if path.is_dir():
        from pyarrow import dataset

        # It passes over names that start with . or _, where writers keep logs and drafts.
        files = dataset.dataset(path, pa.schema([])).files
        found = [Path(file) for file in files if PART_NAME.fullmatch(file)]
        found = [path / file.absolute().relative_to(path.absolute()) for file in found]
        problem = f"The folder {source} holds no .parquet, .csv, .tsv or .jsonl files."
    elif not path.exists() and re.search(r"[*?[]", str(path)):
        matching = glob.glob(str(path), recursive=True)  # noqa: PTH207
        found = list(filter(Path.is_file, map(Path, matching)))
        problem = f"No file matches {source}."
    else:
        return []
    if not found:
        raise InputError(problem)
    for folder in sorted({folder for file in found for folder in file.absolute().parents}):
        for marker, name in _TABLE_FORMATS.items():
            if any(folder.glob(marker)):
                raise InputError(
                    f"{folder} is {name} table (it holds {marker}), which is not read: its files "
                    "still hold deleted rows. Export the table as plain Parquet."
                )
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def folder_columns(source: str, file: str) -> dict[str, str]:
    """The values in names such as site=A, below the folders that `source` spells out."""
    named = Path(source).expanduser().parts
    folders = [name for name in Path(file).parent.parts if "=" in name[1:] and name not in named]
    if not folders:
        return {}
    from pyarrow import dataset

    keys = [unquote(name.partition("=")[0]) for name in folders]
    partitioning = dataset.HivePartitioning(pa.schema([(key, pa.string()) for key in keys]))
    values = dataset.get_partition_keys(partitioning.parse("/".join([*folders, "file"])))
    return {key: values.get(key) or "" for key in keys}
