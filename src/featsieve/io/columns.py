"""Giving each column of a text grid its type, from all of its cells and never a sample."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve import threads
from featsieve.errors import FeatsieveWarning
from featsieve.io.decimals import settle_numbers
from featsieve.io.frames import assemble_frame
from featsieve.io.grid import Grid, without
from featsieve.io.names import resolve_names
from featsieve.io.numbers import GAPS, NUMBER_GAPS, PlainNumbers, plain_numbers
from featsieve.io.options import DECIMAL_NAMES, ReadOptions
from featsieve.io.unusual import Column, Context, are_ordinary_words

_CELLS_PER_BATCH = 1 << 17
_MOST_NOTES = 5


def typed_frame(
    grid: Grid, names: list[str], options: ReadOptions, separator: str | None, decisions: list[str]
) -> pd.DataFrame:
    """Type the columns of `grid`, and add to `decisions` what that took."""
    gaps = options.gap_words or GAPS
    number_gaps = sorted(NUMBER_GAPS.union(gaps))
    context = Context(options, pa.array(gaps), pa.array(number_gaps), grid.lines)
    plain = plain_numbers(grid, gaps, number_gaps)
    styles = settle_numbers(grid, plain, context.number_gaps, options.decimal, separator)
    if styles is None:
        return typed_frame(
            replace(grid, numbers=None, mark="."), names, options, separator, decisions
        )
    lenient = set(names if options.lenient == "all" else resolve_names(options.lenient, names))

    others = _columns_of_words(grid, plain, context.gaps)
    unusual = np.flatnonzero((plain.n_words > 0) | plain.is_inexact | (plain.n_numbers == 0))
    for j in sorted({*unusual.tolist(), *styles.unclear} - others.keys()):
        column = Column(names[j], grid.text(j), names[j] in lenient, context)
        if j in styles.unclear:
            others[j] = column.unclear(styles.unclear[j], "--decimal point or --decimal comma")
        elif (typed := column.typed(plain.values[j], plain.n_words[j])) is not None:
            others[j] = typed

    notes = context.notes[:_MOST_NOTES]
    if len(context.notes) > len(notes):
        notes.append(f"{len(context.notes) - len(notes)} more columns have such values.")
    for note in notes:
        warnings.warn(note, FeatsieveWarning, stacklevel=2)
    seen = ", ".join(gap or "empty" for gap in sorted(plain.gaps_seen))
    decisions += [
        "decimal " + " and ".join(sorted(DECIMAL_NAMES[mark] for mark in styles.marks)),
        *sorted(context.date_orders),
        f"gaps: {seen}" if seen else "no gaps",
    ]
    return assemble_frame(plain.values, others, names)


def _columns_of_words(grid: Grid, plain: PlainNumbers, gaps: pa.Array) -> dict[int, Any]:
    """Read ordinary columns of words many at a time, since a table may have thousands."""
    columns = np.flatnonzero((plain.n_words > 0) & (plain.n_numbers == 0) & ~plain.has_digits)
    n_rows = len(grid)

    def read(batch: slice) -> dict[int, Any]:
        spellings, codes = grid.coded(columns[batch])
        spellings = without(spellings, gaps)
        if not are_ordinary_words(spellings.drop_null()):
            return {}
        words = spellings.take(codes).to_pandas().array
        return {
            j: words[i * n_rows : (i + 1) * n_rows] for i, j in enumerate(columns[batch].tolist())
        }

    parts = threads.run(read, threads.spans(len(columns), _CELLS_PER_BATCH // n_rows))
    return {j: words for part in parts for j, words in part.items()}
