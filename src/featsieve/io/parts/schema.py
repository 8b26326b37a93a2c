"""The types that the pieces of one table must agree on."""

from collections import defaultdict
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import types

from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import Piece, Run, check_same_columns, kind_conflict
from featsieve.io.tables import is_whole
from featsieve.io.text.numbers import TEXT

Types = dict[str, pa.DataType]

_KINDS = {
    "numbers": (types.is_integer, types.is_floating, types.is_decimal),
    "booleans": (types.is_boolean,),
    "dates": (types.is_timestamp, types.is_date),
    "durations": (types.is_duration,),
}


def outline(piece: Piece) -> tuple[int, Types]:
    """A piece's length and types. A column that is all gaps has none, and so fits any."""
    table = piece.read()
    columns = zip(table.column_names, table.columns, strict=True)
    return len(table), {n: pa.null() if c.null_count == len(c) else c.type for n, c in columns}


def common_types(outlines: dict[Piece, Types], options: ReadOptions, run: Run) -> Types:
    first, *others = outlines.values()
    if all(own is first or own == first for own in others):
        return first
    check_same_columns({piece.source: own for piece, own in outlines.items()})
    sources: dict[str, dict[pa.DataType, str]] = defaultdict(dict)
    for piece, own in outlines.items():
        for name in first.keys() & own.keys():
            sources[name].setdefault(own[name], piece.source)
    lenient = options.lenient([name for name in first if name != ROW_LABELS])
    common = {n: _common(n, sources[n], n in lenient or options.forgiving) for n in first}
    if not all(ROW_LABELS in own for own in outlines.values()):
        common.pop(ROW_LABELS, None)
    # Gaps make floats of integers in some parts, and that must not round those of the others.
    mixed = [n for n, kind in common.items() if kind == pa.float64() and pa.int64() in sources[n]]
    found = run(partial(_are_integers, mixed), list(outlines)) if mixed else []
    return common | {name: pa.int64() for name, *are in zip(mixed, *found, strict=True) if all(are)}


def _common(name: str, sources: dict[pa.DataType, str], is_lenient: bool) -> pa.DataType:
    if len(sources := {t: source for t, source in sources.items() if t != pa.null()}) < 2:
        return next(iter(sources), pa.null())
    sources = {t.value_type if types.is_dictionary(t) else t: s for t, s in sources.items()}
    kinds = {_kind(own): source for own, source in sources.items()}
    if len(kinds) > 1 and not is_lenient:
        raise kind_conflict(name, kinds)
    try:
        schemas = [pa.schema([(name, own)]) for own in sources]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.timestamp("us") if list(kinds) == ["dates"] else TEXT


def _kind(own: pa.DataType) -> str:
    return next((kind for kind, tests in _KINDS.items() if any(is_(own) for is_ in tests)), "text")


def _are_integers(names: list[str], piece: Piece) -> list[bool]:
    columns = piece.read().select(names).columns
    return [types.is_integer(c.type) or bool(is_whole(np.array(c, float)).all()) for c in columns]
