"""The one way to open a table, be it a file, a stream, a folder or a pattern."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal
from warnings import warn

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve import progress
from featsieve.errors import FeatsieveWarning, InputError, Option
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import find_parts
from featsieve.io.parts.joining import agree, cut, in_threads, join
from featsieve.io.source import Source, failures_named, source_name
from featsieve.io.tables import DenseTable, Table
from featsieve.io.text.grid import Sheet, keys_of
from featsieve.io.text.numbers import TEXT
from featsieve.io.writing import as_text


def read_table(
    source: Source,
    *,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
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
    table = load(source, ReadOptions(**{k: v for k, v in locals().items() if k != "source"}))
    if table.weight is not None:
        advice = f"The file weights its rows. Pop the column {table.weight!r} and pass it as "
        warn(FeatsieveWarning(advice, Option("sample_weight"), " to fit."), stacklevel=2)
    return table.to_frame()


def load(source: Source, options: ReadOptions) -> Any:
    """Read `source` into a `DenseTable` or a `SparseTable`."""
    progress.report("reading")
    # Until the table is turned, a column holds values of every kind.
    upright = replace(options, lenient=set) if options.transpose else options
    paths = find_parts(source)
    if isinstance(pieces := cut(paths or [source], upright, in_threads), Table):
        return pieces
    table = Table(source=source_name(source), options=upright)
    table = join(agree(pieces, table, in_threads), table)
    table.decisions[:0] = [f"{len(paths):,} part" + "s" * (len(paths) > 1)] * bool(paths)
    is_usual = options.habits.get("transpose") and not {*options.habits["names"]} & {*table.names}
    return _transposed(table, options) if options.transpose or is_usual else table


def _transposed(table: DenseTable, options: ReadOptions) -> DenseTable:
    """Turn the cells as they are spelled, and only then decide what each new column is."""
    cells = table.written(table.names, as_spelled=True)
    names, *samples = map(as_text, cells.columns)
    with failures_named(f"{table.source} transposed"):
        if not (n := len(samples)) or pa.types.is_floating(table.stored.field(0).type):
            raise InputError("Its first column must hold the names of the features.")
        keys = keys_of(["", *names.fill_null("").to_pylist()])
    flat = pa.concat_arrays(samples).take(np.arange(n * len(names)).reshape(n, -1).T.ravel())
    columns = [flat[start : start + n] for start in range(0, len(flat), n)]
    columns.insert(0, pa.array(cells.column_names[1:], TEXT))
    sheet = Sheet(source=table.source, keys=keys, options=options, columns=columns)
    sheet.habits = table.habits | {"header": True, "transpose": True}
    sheet.mark = table.habits.get("decimal", None if table.habits.get("separator") == ";" else ".")
    turned = Table(source=table.source, options=options)
    turned = join(agree([sheet], turned, in_threads), turned)
    return replace(turned, decisions=[*table.decisions, "transposed"])
