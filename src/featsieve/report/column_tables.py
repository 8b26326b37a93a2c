"""The rows of `explain()` as text, with the meaning of each heading, for terminal and page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from featsieve.report.summaries import SelectionSummary
from featsieve.report.text import percent, rounded

SMALLEST_P = 0.001
EFFECT_MEASURES = {"classes": "odds ratio", "survival": "hazard ratio", "numeric": "slope"}


@dataclass(frozen=True)
class Field:
    """One column of a printed table."""

    key: str  # its name in `explain()`
    heading: str
    meaning: str  # empty if the heading says it all
    cells: list[str]
    is_number: bool


def describe_columns(
    selection: SelectionSummary, rows: pd.DataFrame, keys: tuple[str, ...]
) -> list[Field]:
    """Write some `rows` of `explain()` as a field for each of `keys`, less those that are blank."""
    fields = {field.key: field for field in _fields(selection, rows)}
    return [fields[key] for key in keys if key == "column" or any(fields[key].cells)]


def _fields(selection: SelectionSummary, rows: pd.DataFrame) -> Iterator[Field]:
    def number(key: str, heading: str, write: Callable[[Any], str], meaning: str = "") -> Field:
        cells = ["" if pd.isna(value) else write(value) for value in rows[key]]
        return Field(key, heading, meaning, cells, is_number=True)

    def text(key: str, heading: str, cells: Any, meaning: str = "") -> Field:
        return Field(key, heading, meaning, [str(cell) for cell in cells], is_number=False)

    design = selection.design
    beside = "given the adjusted columns" if design.adjusted else "from this column alone"
    if design.order:
        beside += ", net of a trend in time"
    target = "the time to the event" if design.target_kind == "survival" else "the target"

    yield number("rank", "rank", "{:,.0f}".format)
    yield text("column", "column", rows["column"])
    yield number(
        "stability", "stability", "{:.0%}".format,
        "how often it is kept when the selection is repeated on part of the rows",
    )  # fmt: skip
    yield number(
        "p_value", "p-value", _probability,
        "the chance that an unrelated column would look as related to the target",
    )  # fmt: skip
    yield number(
        "q_value", "q-value", _probability,
        "the false discovery rate at which it counts as related to the target",
    )  # fmt: skip
    yield text(
        "direction", "direction", rows["direction"], f"how {target} moves as the column grows"
    )
    measure = EFFECT_MEASURES.get(design.target_kind, "effect")
    yield text(
        "effect", measure, [_effect(row, measure) for row in rows.itertuples()],
        f"{_effect_subject(selection)} {beside} (95% interval); SD is a standard deviation",
    )  # fmt: skip
    yield number(
        "information_value", "IV", "{:.3f}".format,
        "the information value; by a common rule, under 0.1 is weak and over 0.3 is strong",
    )  # fmt: skip
    yield number(
        "shift", "shift", "{:.3f}".format,
        "the population stability index of the latest rows; over 0.25 is a large shift",
    )  # fmt: skip
    yield number(
        "gain", "gain", "{:z.4f}".format,
        "the information, in bits, that it adds to the kept columns that rank above it",
    )  # fmt: skip
    yield number(
        "relevance", "relevance", "{:z.4f}".format,
        "the method's score for the column by itself; higher says more about the target",
    )  # fmt: skip
    yield number("missing_share", "missing", percent, "the share of rows in which it has a gap")
    yield text("reason", "why", map(reason_text, rows["reason"], rows["related_to"]))
    yield text("remark", "remark", rows["remark"].fillna(""))


def reason_text(reason: str, related_to: Any) -> str:
    """Why a column was kept or dropped, with the other column that this refers to, if any."""
    if related_to is None or related_to is pd.NA:
        return reason
    return f"{reason} {related_to}" if reason.endswith(" with") else f"{reason} (with {related_to})"


def _probability(value: float) -> str:
    return f"<{SMALLEST_P}" if value < SMALLEST_P else f"{value:.3f}"


def _effect(row: Any, measure: str) -> str:
    """A cell such as "1.52 (1.21 to 1.90) per SD", with decimals that suit the interval.

    `row.effect_unit` begins with the `measure`, as in "odds ratio per SD". The heading names the
    measure, so the cell shows only the rest.
    """
    if pd.isna(row.effect):
        return ""
    # All three numbers get the decimals that would show `scale` to two significant digits.
    scale = row.effect_high - row.effect_low
    if measure.endswith("ratio"):
        # 0.5 gives the usual two decimals. A width or a lower end under 0.02 gets more.
        scale = min(5 * scale, 5 * row.effect_low, 0.5)
    values = (row.effect, row.effect_low, row.effect_high)
    estimate, low, high = (rounded(value, scale, digits=2) for value in values)
    return f"{estimate} ({low} to {high}){row.effect_unit.removeprefix(measure)}"


def _effect_subject(selection: SelectionSummary) -> str:
    """What it is that an effect measures."""
    kind = selection.design.target_kind
    if kind == "survival":
        return "the factor on the rate of the event"
    if kind == "numeric":
        return "the change in the target"
    # The breakdown names the class that the odds are of, in the form "share with y = 1".
    shares = selection.breakdown["measure"]
    event = shares.iloc[0].removeprefix("share with ") if len(shares) else "the later class"
    return f"the factor on the odds of {event}"
