"""Lay out a small bar chart of the target against the bins of each kept column.

The page's template and `featsieve.plot` both draw from this layout.

A selector's `breakdown()` has a row for each `column`, `bin`, `target` and `measure`. A measure is
a mean, say, or the share of one class. It has a `value` in the bin, which holds `rows` rows, and a
value `overall`. `view` says if the bins are those of a part of the column, such as a date's hour.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from rich.cells import cell_len

from featsieve.report.palette import ACCENT, DROPPED, KEPT, SERIES
from featsieve.report.text import label, rounded

CLASS_COLOURS = (*SERIES, DROPPED)
FEW_ROWS = 10  # the bar of a smaller bin is pale
MAX_NAME_WIDTH = 26  # characters, of a level or of each end of a range


class Bar(NamedTuple):
    """A horizontal bar between two values of the measure."""

    start: float
    end: float
    colour: str


@dataclass(frozen=True)
class ChartRow:
    """One bin: a single bar with its value, or a stack of bars for several classes."""

    name: str
    n_rows: int
    bars: list[Bar]
    value: str = ""
    woe: str = ""  # the weight of evidence, for two classes

    @property
    def has_few_rows(self) -> bool:
        return self.n_rows < FEW_ROWS


@dataclass(frozen=True)
class BinChart:
    """Bars that start at the `overall` value, or else stacked shares of classes with a `legend`."""

    title: str
    measure: str
    rows: list[ChartRow]
    limits: tuple[float, float] = (0, 1)  # of the axis, in the measure's unit
    overall: float | None = None
    legend: list[tuple[str, str]] = field(default_factory=list)  # each class and its colour

    @property
    def name_width(self) -> int:
        """The width of the longest name of a bin, in characters."""
        return max(cell_len(row.name) for row in self.rows)

    @property
    def has_woe(self) -> bool:
        return any(row.woe for row in self.rows)

    def position(self, value: float) -> float:
        """Return where a value lies between the limits, from 0 to 1."""
        low, high = self.limits
        return min(max((value - low) / (high - low or 1), 0), 1)


def bin_charts(breakdown: pd.DataFrame) -> list[BinChart]:
    """Return a chart for each column of a selector's `breakdown()`.

    Of several targets it shows the first, which the column tells most about. All charts of one
    measure share their limits, so that columns can be compared. A bin of a few rows does not
    stretch them.
    """
    has_enough_rows = breakdown["rows"] >= min(FEW_ROWS, breakdown["rows"].median())
    values = breakdown["value"].where(has_enough_rows, breakdown["overall"])
    by_measure = values.groupby([breakdown["target"], breakdown["measure"]])
    breakdown = breakdown.assign(low=by_measure.transform("min"), high=by_measure.transform("max"))

    charts = []
    for _, cells in breakdown.groupby("column", sort=False, dropna=False):
        first = cells.iloc[0]
        title = f"{first['column']} {first['view']}".strip()
        cells = cells[cells["target"] == first["target"]]
        lay_out = _stacked_chart if cells["measure"].nunique() > 1 else _bar_chart
        charts.append(lay_out(title, cells))
    return charts


def _bin_name(name: str) -> str:
    """Shorten a long level. The ends of a range are taken apart, so that no number is cut."""
    return " to ".join(label(end, MAX_NAME_WIDTH) for end in name.split(" to ", 1))


def _stacked_chart(title: str, cells: pd.DataFrame) -> BinChart:
    """The shares of several classes. `cells` has a row for each bin and, within it, each class."""
    classes = list(cells["measure"].unique())
    shares = cells["value"].to_numpy().reshape(-1, len(classes))  # (bins, classes)
    all_ends = shares.cumsum(axis=1)
    rows = []
    for cell, ends in zip(cells[:: len(classes)].itertuples(), all_ends, strict=True):
        starts = [0, *ends[:-1]]
        bars = list(map(Bar, starts, ends, CLASS_COLOURS))
        rows.append(ChartRow(_bin_name(cell.bin), cell.rows, bars))
    legend = list(zip(classes, CLASS_COLOURS, strict=False))
    return BinChart(title, f"shares of {cells['target'].iloc[0]}", rows, legend=legend)


def _bar_chart(title: str, cells: pd.DataFrame) -> BinChart:
    """One measure, such as a mean. `cells` has a row for each bin, with limits `low` and `high`."""
    first = cells.iloc[0]
    overall = first["overall"]
    low = min(first["low"], overall)
    high = max(first["high"], overall)

    def write(value: float) -> str:
        return f"{value:.1%}" if first["is_share"] else rounded(value, high - low or value)

    rows = []
    for cell in cells.itertuples():
        is_above = cell.value > overall
        bar = Bar(overall, cell.value, ACCENT) if is_above else Bar(cell.value, overall, KEPT)
        name = _bin_name(cell.bin)
        woe = "" if pd.isna(cell.woe) else f"{cell.woe:z.2f}"
        rows.append(ChartRow(name, cell.rows, [bar], write(cell.value), woe))
    measure = f"{first['measure']} (all rows: {write(overall)})"
    return BinChart(title, measure, rows, (low, high), overall)
