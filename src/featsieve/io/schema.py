"""The columns that the parts of one table must agree on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError
from featsieve.io.grid import without
from featsieve.io.names import resolve_names
from featsieve.io.numbers import GAPS
from featsieve.io.options import ReadOptions
from featsieve.io.tables import DenseTable

_KINDS = {"b": "booleans", "M": "dates", "m": "durations", **dict.fromkeys("iuf", "numbers")}


@dataclass
class Outline:
    """A part without its values."""

    source: str
    n_rows: int
    decisions: list[str]
    dtypes: dict[str, Any]  # None for a column that is all gaps, and so has no kind

    @classmethod
    def of(cls, part: DenseTable) -> "Outline":
        described = zip(part.names, part.frame.dtypes, part.frame.count(), strict=True)
        dtypes = {name: _plain(dtype) if count else None for name, dtype, count in described}
        return cls(part.source, part.n_rows, part.decisions, dtypes)


@dataclass
class Schema:
    dtypes: dict[str, Any]
    as_text: set[str]  # labels that look like numbers or dates in only some parts
    decisions: list[str]

    @classmethod
    def of(cls, source: str, parts: list[Outline], options: ReadOptions) -> "Schema":
        if not parts:
            raise InputError(f"Cannot read {source}. It has no rows of data.")
        first, names = parts[0], list(parts[0].dtypes)
        lenient = set(names if options.lenient == "all" else resolve_names(options.lenient, names))
        schema = cls(dict.fromkeys(names), set(), first.decisions)
        seen_in: dict[str, str] = {}
        for part in parts:
            _check_names(first, part)
            for name, dtype in part.dtypes.items():
                if dtype is None:
                    continue
                if name not in seen_in:
                    schema.dtypes[name], seen_in[name] = dtype, part.source
                elif _kind(dtype) != _kind(schema.dtypes[name]):
                    if name not in lenient:
                        raise InputError(
                            f"Column {name!r} holds {_kind(dtype)} in {part.source}, but "
                            f"{_kind(schema.dtypes[name])} in {seen_in[name]}. Mend the file, or "
                            "name the column in --categorical or --exclude."
                        )
                    schema.as_text.add(name)
        return schema

    @property
    def names(self) -> list[str]:
        return list(self.dtypes)

    def empty(self) -> pd.DataFrame:
        return pd.DataFrame({name: self._gaps(name, 0) for name in self.dtypes})

    def conformed(self, part: DenseTable) -> pd.DataFrame:
        frame = part.frame[self.names].reset_index(drop=True)
        for name in frame.columns[frame.count() == 0]:
            frame[name] = self._gaps(name, len(frame))
        for name in self.as_text:
            text = pc.utf8_trim_whitespace(part.spelled([name])[0].cast(pa.large_string()))
            text = without(text, pa.array(part.options.gap_words or GAPS)).to_pandas()
            frame[name] = text.where(frame[name].notna())
        return frame

    def _gaps(self, name: str, n_rows: int) -> pd.Series:
        dtype = self.dtypes[name]
        if dtype is None or dtype.kind in "iu":
            dtype = float
        elif dtype.kind == "b":
            dtype = "boolean"
        return pd.Series(index=range(n_rows), dtype=dtype)


def _plain(dtype: Any) -> Any:
    """Each part has categories of its own."""
    return dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype


def _kind(dtype: Any) -> str:
    return _KINDS.get(dtype.kind, "text")


def _check_names(first: Outline, part: Outline) -> None:
    for has, lacks in ((first, part), (part, first)):
        if odd := [name for name in has.dtypes if name not in lacks.dtypes]:
            raise InputError(
                f"{lacks.source} lacks the column {odd[0]!r}, which {has.source} has. "
                "All parts need the same columns."
            )
