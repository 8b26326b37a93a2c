"""The formats that are read: how each is recognised, its reader, and the options that it takes."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from featsieve.errors import InputError, Option, OptionError, suggestion
from featsieve.io.formats.arff import read_arff
from featsieve.io.formats.columnar import read_feather, read_parquet
from featsieve.io.formats.json_lines import read_jsonl
from featsieve.io.formats.matrices import read_mat, read_svmlight
from featsieve.io.formats.statistical import read_statistical
from featsieve.io.formats.workbook import read_xlsx
from featsieve.io.limits import MEMORY_PER_UNPACKED_BYTE
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import Piece, TypedPiece
from featsieve.io.source import File
from featsieve.io.tables import Table
from featsieve.io.text.delimited import read_csv

Reader = Callable[[File, ReadOptions], Sequence[Piece] | Table]


class Format(NamedTuple):
    """A format's reader, how its files are recognised, and the options that apply to it."""

    read: Reader
    start: bytes  # a regular expression for the first bytes, once their zeros are removed
    extensions: str  # separated by spaces
    options: str  # likewise


def _one_piece(label: str, load: Callable[[File, ReadOptions], Any]) -> Reader:
    """The reader of a format that stores its columns' types, and that `load` reads whole."""

    def read(file: File, options: ReadOptions) -> list[Piece]:
        own = partial(load, file, options)
        size = file.size * MEMORY_PER_UNPACKED_BYTE
        return [TypedPiece(source=file.name, decisions=[label], load=own, n_bytes=size)]

    return read


def _statistical(label: str, start: bytes, extensions: str) -> Format:
    read = _one_piece(label, partial(read_statistical, label.lower()))
    return Format(read, start, extensions, _TYPED_OPTIONS)


_TYPED_OPTIONS = "encoding transpose"
_TEXT_OPTIONS = "header skip_lines decimal gaps stray_words date_order transpose"
_ARFF = rb"(?i)(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s"
_SVMLIGHT = (  # comments and rows of a label alone may come before the first index:value
    rb"(?:\s|#[^\r\n]*+|[-+.\deE,]++(?=[ \t]*[\r\n]))*+"
    rb"[-+.\deE,]++(?:[ \t]++(?:qid|0|[1-9]\d*+):[-+.\w]++)++[ \t]*(?:[\r\n#]|[\d:]*$)"
)
_JSONL = rb'\s*\{\s*".*\}\s*\n\s*\{'
FORMATS = {
    "xlsx": Format(read_xlsx, rb"PK\x03\x04|\xd0\xcf\x11\xe0", "xlsx", f"sheet {_TEXT_OPTIONS}"),
    "parquet": Format(read_parquet, rb"PAR1\x15", "parquet", "transpose"),
    "feather": Format(_one_piece("Feather", read_feather), rb"ARROW1|FEA1", "feather", "transpose"),
    "stata": _statistical("Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "dta"),
    "spss": _statistical("SPSS", rb"(?s)\$FL[23]@|.{400,500}SPSSPORT", "sav zsav por"),
    "sas": _statistical("SAS", rb"\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", "sas7bdat xpt"),
    "mat": Format(read_mat, rb"MATLAB [57]", "mat", ""),
    "jsonl": Format(_one_piece("JSON Lines", read_jsonl), _JSONL, "jsonl ndjson", _TYPED_OPTIONS),
    "arff": Format(read_arff, _ARFF, "arff", "encoding"),
    "svmlight": Format(read_svmlight, _SVMLIGHT, "svmlight", "encoding"),
    "csv": Format(read_csv, rb"(?!)", "", f"encoding separator quotes {_TEXT_OPTIONS}"),
}
_NOT_READ = {
    "JSON, but not one object a line": rb'\s*(?:\[\s*)?\{\s*"|\s*\[\s*\[',
    "HTML or XML": rb"(?i)\s*<(?:!doctype|html|table|\?xml)",
    "a PDF document": rb"%PDF",
    "an HDF5 file": rb"\x89HDF",
    "an SQLite database": rb"SQLite format",
    "R data": rb"RD[XA][23]\n|X\n[\x02\x03]",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "packed with Zstandard, 7-Zip or RAR": rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    "in an unknown binary format": rb"(?s)(?:.{0,500}?[\x01-\x08\x0e-\x19]){3}",
}


def format_of(file: File, options: ReadOptions) -> str:
    """The key in FORMATS: as given, or else by the content, or else by the extension."""
    given = options.format
    if given is not None:
        if given not in FORMATS:
            known = f"{suggestion(given, FORMATS)} The formats are {', '.join(FORMATS)}."
            raise OptionError(f"There is no format {given!r}.{known}")
        return given
    data = file.read(size=1 << 20)
    start = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # the same in any UTF
    found = [name for name, kind in FORMATS.items() if re.match(kind.start, start)]
    extension = Path(file.name).suffix.lower()[1:]
    found += [name for name, kind in FORMATS.items() if extension in kind.extensions.split()]
    # A user who once gave the format csv had a file that only looked like svmlight.
    if found and (found[0], options.hints.get("format")) != ("svmlight", "csv"):
        return found[0]
    if options.encoding is None and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        if re.match(rb"\0?(?:[^\0]\0){3}", data):
            choice = Option("encoding", "utf-16-le"), " or ", Option("encoding", "utf-16-be")
            raise InputError("It looks like UTF-16. Give ", *choice, ".")
        for name, pattern in _NOT_READ.items():
            if re.match(pattern, start):
                advice = "Save the table as CSV or Parquet."
                raise InputError(f"It is {name}, which is not read. {advice}")
    return "csv"


def check_options_apply(formats: set[str], options: ReadOptions) -> None:
    """Refuse an option that none of these formats takes."""
    taken = {option for name in formats for option in FORMATS[name].options.split()}
    for option in sorted({*FORMATS["csv"].options.split(), "sheet"} - taken):
        if getattr(options, option) is not None:
            raise OptionError(Option(option), f" does not apply to the format {min(formats)}.")
