"""Telling a file's format, and handing it to that format's reader."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from featsieve import progress
from featsieve.errors import FeatsieveWarning, InputError, LimitError, OptionError, suggestion
from featsieve.io.errors import NoRowsError
from featsieve.io.options import ReadOptions
from featsieve.io.source import Source, read_bytes, source_name, to_utf8
from featsieve.io.tables import Table

# The module of each reader, imported on first use.
_READERS = {
    "csv": "delimited",
    "arff": "arff",
    "svmlight": "matrices",
    "mat": "matrices",
    "xlsx": "workbook",
    "parquet": "columnar",
    "feather": "columnar",
}
_BINARY_STARTS = {
    "mat": (b"MATLAB 5", b"MATLAB 7"),
    "xlsx": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    "parquet": (b"PAR1\x15",),
    "feather": (b"ARROW1\0", b"FEA1\0"),
}
_TEXT_STARTS = {
    "arff": re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE),
    # Comments and rows of a label alone may come before the first index:value.
    "svmlight": re.compile(
        rb"(?:\s|#[^\r\n]*+|[-+.\deE,]++(?=[ \t]*[\r\n]))*+"
        rb"[-+.\deE,]++(?:[ \t]++(?:qid|0|[1-9]\d*+):[-+.\w]++)++[ \t]*(?:[\r\n#]|$)"
    ),
}
_NOT_A_TABLE = re.compile(rb'\s*(?:\[\s*)?\{\s*"|\s*<(?:!doctype|html|\?xml)|%PDF', re.IGNORECASE)
_BARE_UTF16 = re.compile(rb"\0?(?:[^\0]\0){3}")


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
    stray_words: str | None = None,
    date_order: str | None = None,
    sheet: str | int | None = None,
    max_memory: float | None = None,
) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, Feather, ARFF, svmlight or MATLAB data.

    Whatever is left as None is decided from the content. Where the content allows two readings,
    an `InputError` names the option that settles it.

    Parameters
    ----------
    source : path, open file, or "-" for standard input
        It may be packed with gzip, bzip2 or xz. A folder or a pattern stands for its Parquet or
        CSV parts.
    format : {"csv", "xlsx", "parquet", "feather", "arff", "svmlight", "mat"}, optional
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
    max_memory : float, optional
        In GB; by default the machine's memory. A table that needs more is refused.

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
    arguments = dict(locals())
    from featsieve.io.parts import load_file_or_parts  # it imports this module

    table = load_file_or_parts(**arguments)
    if table.weight is not None:
        warn(
            f"The file weights its rows. Pop the column {table.weight!r} and pass it to fit "
            "as sample_weight.",
            FeatsieveWarning,
            stacklevel=2,
        )
    return table.to_frame()


def load(source: Source, **settings: Any) -> Table:
    """Read `source` with the options of `read_table`, keeping what a DataFrame cannot hold."""
    options = ReadOptions.of(**settings)
    if options.format not in (None, *_READERS):
        raise OptionError(
            f"There is no format {options.format!r}.{suggestion(options.format, _READERS)} "
            f"The formats are {', '.join(_READERS)}."
        )
    name = source_name(source)
    progress.report("reading")
    with failures_named(name):
        table = _parse(read_bytes(source, options), Path(name).suffix.lower()[1:], options)
        if table.n_rows == 0 or not table.names:
            raise NoRowsError
    table.source, table.options = name, options
    return table


@contextmanager
def failures_named(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, LimitError) as error:
        raise type(error)(f"Cannot read {name}. {error}") from error.__cause__


def _parse(data: bytes, extension: str, options: ReadOptions) -> Table:
    if not data or data.isspace():
        raise NoRowsError("It is empty.")
    binary = (kind for kind, starts in _BINARY_STARTS.items() if data.startswith(starts))
    kind = options.format or next(binary, extension if extension in _BINARY_STARTS else None)
    if kind in _BINARY_STARTS:
        return _reader(kind)(data, options)

    data, encoding = to_utf8(data, options)
    if kind is None and _NOT_A_TABLE.match(data):
        raise InputError("It holds JSON, markup or PDF. Save the table as CSV or Parquet.")
    if _BARE_UTF16.match(data):
        raise InputError("It looks like UTF-16. Give --encoding utf-16-le or utf-16-be.")
    text = (kind for kind, start in _TEXT_STARTS.items() if start.match(data))
    kind = kind or next(text, extension if extension in _READERS else "csv")
    table = _reader(kind)(data, options)
    table.decisions.insert(1, encoding)
    return table


def _reader(kind: str) -> Callable[[bytes, ReadOptions], Table]:
    return getattr(import_module(f"featsieve.io.{_READERS[kind]}"), f"read_{kind}")
