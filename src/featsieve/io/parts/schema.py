"""One type for each column of a table whose pieces have different ones."""

from collections import defaultdict
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyarrow import types

from featsieve.cells.arrays import TEXT
from featsieve.errors import InputError
from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import Piece, Run, cast_column, check_same_columns, kind_conflict

Types = dict[str, pa.DataType]  # by column

_TESTS_BY_KIND = {
    "numbers": (types.is_integer, types.is_floating, types.is_decimal),
    "booleans": (types.is_boolean,),
    "dates with a time zone": (lambda own: types.is_timestamp(own) and own.tz,),
    "dates": (types.is_timestamp, types.is_date),
    "durations": (types.is_duration,),
}


def length_and_types(piece: Piece) -> tuple[int, Types]:
    """A piece's number of rows and types. A column that is all gaps has the type null."""
    table = piece.read()
    columns = zip(table.column_names, table.columns, strict=True)
    return len(table), {n: pa.null() if c.null_count == len(c) else c.type for n, c in columns}


def common_types(types_by_piece: dict[Piece, Types], options: ReadOptions, run: Run) -> Types:
    """For each column, the first candidate type that holds the values of every piece."""
    first, *others = types_by_piece.values()
    if all(own is first or own == first for own in others):
        return first
    check_same_columns({piece.source: own for piece, own in types_by_piece.items()})
    names = [name for name in first if name != ROW_LABELS or all(name in own for own in others)]
    files: dict[str, dict[pa.DataType, str]] = defaultdict(dict)  # by column: a file of each type
    for piece, own in types_by_piece.items():
        for name in names:
            if own[name] != pa.null():
                files[name].setdefault(own[name], piece.source)
    common = {name: next(iter(files[name]), pa.null()) for name in names}
    lenient = options.lenient([name for name in names if name != ROW_LABELS])
    candidates = {
        name: _candidates(name, files[name], name in lenient or options.allow_unclear)
        for name in names
        if len(files[name]) > 1
    }
    fits = run(partial(_fitting_types, candidates), list(types_by_piece)) if candidates else []
    for name, tried in candidates.items():
        fitting = [to_type for to_type in tried if all(to_type in own[name] for own in fits)]
        if not fitting:
            held = " and ".join(f"{own} in {file}" for own, file in files[name].items())
            raise InputError(f"Column {name!r} is {held}, and no one type holds all its values.")
        common[name] = fitting[0]
    return common


def _candidates(name: str, files: dict[pa.DataType, str], may_be_text: bool) -> list[pa.DataType]:
    """The types to try for a column that has each of these types in some file, best first."""
    files = {t.value_type if types.is_dictionary(t) else t: file for t, file in files.items()}
    file_by_kind = {kind_of(own): file for own, file in files.items()}
    if len(file_by_kind) > 1 and not may_be_text:
        raise kind_conflict(name, file_by_kind)
    found = []
    with suppress(pa.ArrowException):
        schemas = [pa.schema([(name, own)]) for own in files]
        found = pa.unify_schemas(schemas, promote_options="permissive").types
    kind, *other_kinds = file_by_kind
    if other_kinds or kind == "text":
        return [*found, TEXT]
    if kind == "numbers" and any(map(types.is_floating, files)):
        # Gaps make floats of the integers in some parts, which must not round those of others.
        return [own for own in (pa.int64(), pa.uint64()) if own in files] + found + [pa.float64()]
    if kind == "numbers":
        scale = max(getattr(own, "scale", 0) for own in files)
        return [*found, pa.uint64(), pa.decimal128(38, scale)]
    if kind == "durations":
        return [*found, pa.duration("us")]
    return found + [pa.timestamp(unit, None if kind == "dates" else "UTC") for unit in ("us", "ns")]


def kind_of(arrow_type: pa.DataType) -> str:
    """What a column of this type holds, in the words of a message."""
    kinds = (kind for kind, tests in _TESTS_BY_KIND.items() if any(t(arrow_type) for t in tests))
    return next(kinds, "text")


def _fitting_types(candidates: dict[str, list], piece: Piece) -> dict[str, list[pa.DataType]]:
    """For each column, the candidate types to which this piece's values can be cast."""
    table = piece.read()
    fitting: dict[str, list[pa.DataType]] = {name: [] for name in candidates}
    for name, tried in candidates.items():
        for to_type in tried:
            with suppress(pa.ArrowException):
                cast_column(table[name], to_type)
                fitting[name].append(to_type)
    return fitting
