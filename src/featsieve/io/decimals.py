"""Deciding the decimal mark, for which one column may need the evidence of the others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.io.grid import Grid, trimmed
from featsieve.io.numbers import PlainNumbers, styled_numbers

_CELLS_PER_BATCH = 1 << 20


@dataclass(frozen=True)
class Styles:
    marks: set[str]  # the decimal marks in use
    unclear: dict[int, int]  # for a column that reads two ways, the first row that does


def settle_numbers(
    grid: Grid,
    plain: PlainNumbers,
    gaps: Collection[str],
    decimal: str | None,
    separator: str | None,
) -> Styles:
    """Rewrite `plain` for the columns whose numbers are written in a local style."""
    is_styled = plain.has_digits.copy()
    readings = _readings(grid, np.flatnonzero(is_styled), gaps)
    marks = {mark for both in readings.values() if (mark := _only_mark(both))}
    # Where commas may be decimal, even a plain 1.234 may be a thousand and more. Not in a sheet.
    expects_commas = decimal == "," or (decimal is None and ("," in marks or separator == ";"))
    fractional = np.flatnonzero(~is_styled & _has_fractions(plain.values))
    if expects_commas and separator is not None:
        more = _readings(grid, fractional, gaps)
        marks |= {mark for both in more.values() if (mark := _only_mark(both))}
        readings |= more
    elif len(fractional):
        marks.add(".")
    if not marks and separator == ",":
        marks = {"."}

    unclear = {}
    for j, both in readings.items():
        mark = decimal or _only_mark(both) or (next(iter(marks)) if len(marks) == 1 else None)
        differs = ~np.isnan(both["."]) & ~np.isnan(both[","]) & (both["."] != both[","])
        if mark is None and differs.any():
            unclear[j] = int(differs.argmax())
        n_filled = plain.n_words[j] + _count(plain.values[j])
        plain.values[j] = both[mark or "."]
        plain.n_words[j] = n_filled - _count(plain.values[j])
    return Styles({decimal} if decimal else marks, unclear)


def _has_fractions(values: np.ndarray) -> np.ndarray:
    def fractional(part: np.ndarray) -> np.ndarray:
        return (np.abs(part) > np.abs(np.trunc(part))).any(axis=1)

    result = fractional(values[:, :16])
    result[~result] = fractional(values[~result])
    return result


def _readings(
    grid: Grid, positions: Sequence[int] | np.ndarray, gaps: Collection[str]
) -> dict[int, dict[str, np.ndarray]]:
    readings = {}
    step = _CELLS_PER_BATCH // len(grid) + 1
    for start in range(0, len(positions), step):
        batch = [int(j) for j in positions[start : start + step]]
        text = trimmed(pa.chunked_array([part for j in batch for part in grid.cells[j].chunks]))
        text = pc.if_else(pc.is_in(text, pa.array(gaps)), None, text)
        by_mark = styled_numbers(text, len(batch))
        for row, j in enumerate(batch):
            readings[j] = {mark: numbers[row] for mark, numbers in by_mark.items()}
    return readings


def _count(numbers: np.ndarray) -> int:
    return len(numbers) - np.count_nonzero(np.isnan(numbers))


def _only_mark(both: dict[str, np.ndarray]) -> str | None:
    """The mark under which more of the column is numbers, if either."""
    with_point, with_comma = _count(both["."]), _count(both[","])
    return None if with_point == with_comma else "." if with_point > with_comma else ","
