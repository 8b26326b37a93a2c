"""The one way to open a table, be it a file, a stream, a folder or a pattern."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal
from warnings import warn

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve import progress
from featsieve.cells.arrays import TEXT
from featsieve.errors import FeatsieveWarning, InputError, Option
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import find_parts
from featsieve.io.parts.joining import cut_files, decide_schema, in_threads, join
from featsieve.io.source import Source, failures_named, source_name
from featsieve.io.tables import DenseTable, Table
from featsieve.io.text.grid import MemoryGrid, keys_of
from featsieve.io.writing import as_text


def read_table(
    source: Source,
    *,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quotes: bool | None = None,
    header: bool | None = None,
    skip_lines: str | Collection[int] = (),
    decimal: str | None = None,
    gaps: str | Collection[str] | None = None,
    stray_words: Literal["gap", "text"] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    sheet: str | int | None = None,
    transpose: bool = False,
    max_memory: float | None = None,
) -> pd.DataFrame:
    """Read a table from delimited text, a workbook, Parquet or another format.

    Whatever is left as None is decided from the content. Where the content allows two readings,
    an `InputError` names the option that settles it.

    Parameters
    ----------
    source : path, open file, or "-" for standard input
        It may be packed with gzip, bzip2 or xz. A folder or a pattern stands for its Parquet or
        CSV parts.
    format : str, optional
        csv, xlsx, parquet, feather, jsonl, stata, spss, sas, arff, svmlight or mat.
    encoding : str, optional
        UTF-8, UTF-16, Windows-1252 and GBK are recognised without it.
    separator : str, optional
        One character; " " stands for any run of spaces and tabs.
    quotes : bool, optional
        Whether double quotes enclose fields. With False they are ordinary characters.
    header : bool, optional
        Whether the first line holds the names. Without names, columns are f1, f2, ...
    skip_lines : collection of int, or str such as "1-3,9"
        Lines, or rows of a sheet, to ignore; counted from 1.
    decimal : {".", ","}, optional
    gaps : collection of str, optional
        The values that mean missing, besides the empty one, in place of ?, NA, null and the like.
    stray_words : {"gap", "text"}, optional
        In a column of numbers or dates with a few words: read the words as gaps, or all as text.
    date_order : {"dmy", "mdy"}, optional
    sheet : str or int, optional
        A name, or a position from 1. By default the largest sheet.
    transpose : bool
        Whether the file has one row for each feature, and one column for each sample.
    max_memory : float, optional
        In GB; by default that of the machine or container. A table that needs more is refused.

    Returns
    -------
    pandas.DataFrame
        With sparse columns if the file is sparse.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("dose;outcome\\n1,5;well\\n?;ill\\n"))
       dose outcome
    0   1.5    well
    1   NaN     ill
    """
    options = {name: value for name, value in locals().items() if name != "source"}
    table = load(source, ReadOptions(**options))
    if table.weight is not None:
        advice = f"The file weights its rows. Pop the column {table.weight!r} and pass it as "
        warn(FeatsieveWarning(advice, Option("sample_weight"), " to fit."), stacklevel=2)
    return table.to_frame()


def load(source: Source, options: ReadOptions) -> Any:
    """Read `source` into a `DenseTable` or a `SparseTable`.

    The files are cut into pieces of rows, one type for each column is decided from all pieces,
    and the pieces are then read and joined. `options.hints` says how a related file was read,
    such as the one that a saved selection was fitted on.
    """
    progress.report("reading")
    # Until the table is transposed, a column may hold values of every kind. `lenient` is a function
    # that picks such columns from all names, so `set` picks them all.
    as_stored = replace(options, lenient=set) if options.transpose else options
    paths = find_parts(source)  # the files of a folder or a pattern
    pieces = cut_files(paths or [source], as_stored, in_threads)
    if isinstance(pieces, Table):  # ARFF, svmlight and MAT are read whole, and refuse `transpose`
        return pieces
    table = Table(source=source_name(source), options=as_stored)
    table = join(decide_schema(pieces, table, in_threads), table)
    if paths:
        table.decisions.insert(0, "1 part" if len(paths) == 1 else f"{len(paths):,} parts")
    # If the related file was transposed, so is this one, unless it has the wanted names on top.
    is_hinted = options.hints.get("transpose") and not {*options.hints["names"]} & {*table.names}
    return _transposed(table, options) if options.transpose or is_hinted else table


def _transposed(table: DenseTable, options: ReadOptions) -> DenseTable:
    """Transpose the cells as they are spelled, and only then decide what each new column is.

    `table` has a row for each feature: its name, and then its value in each sample. The result has
    a row for each sample: its name from the old header, and then its value of each feature.
    """
    cells = table.to_arrow(table.names, spelled=table.names)
    names, *samples = map(as_text, cells.columns)
    with failures_named(f"{table.source} transposed"):
        if not samples or pa.types.is_floating(table.stored.field(0).type):
            raise InputError("Its first column must hold the names of the features.")
        # The new header, in which the samples' names have no heading. A repeated name is refused.
        keys = keys_of(["", *names.fill_null("").to_pylist()])

    # Lay all cells end to end, sample by sample, and reorder them feature by feature.
    n_rows = len(samples)
    by_feature = np.arange(n_rows * len(names)).reshape(n_rows, -1).T.ravel()
    joined = pa.concat_arrays(samples).take(by_feature)
    columns = [joined[start : start + n_rows] for start in range(0, len(joined), n_rows)]
    columns.insert(0, pa.array(cells.column_names[1:], TEXT))

    # The new columns are text, and are typed as those of a text file are.
    grid = MemoryGrid(source=table.source, keys=keys, options=options, columns=columns)
    grid.hints = table.hints | {"header": True, "transpose": True}
    usual_mark = None if table.hints.get("separator") == ";" else "."  # None: either is as likely
    grid.decimal_mark = table.hints.get("decimal", usual_mark)
    transposed = Table(source=table.source, options=options)
    transposed = join(decide_schema([grid], transposed, in_threads), transposed)
    return replace(transposed, decisions=[*table.decisions, "transposed"])
