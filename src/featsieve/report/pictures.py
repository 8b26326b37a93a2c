"""The target against the bins of one column, laid out for a small drawing."""

from dataclasses import dataclass, field

import pandas as pd
from rich.cells import cell_len

from featsieve.report.palette import ACCENT, DROPPED, KEPT, SERIES
from featsieve.report.text import label, rounded

COLOURS = (*SERIES, DROPPED)
FEW_ROWS = 10
NAME_CELLS = 24


@dataclass(frozen=True)
class Line:
    """One bin. Each bar is a start, an end and a colour."""

    name: str
    rows: int
    value: str
    bars: list[tuple[float, float, str]]

    @property
    def is_thin(self) -> bool:
        return self.rows < FEW_ROWS


@dataclass(frozen=True)
class Picture:
    """Bars from the mean of all rows, or stacked shares if the target has several classes."""

    title: str
    measure: str
    lines: list[Line]
    limits: tuple[float, float] = (0, 1)
    overall: float | None = None
    key: list[tuple[str, str]] = field(default_factory=list)

    @property
    def name_cells(self) -> int:
        """The width of the longest name, in characters."""
        return max(cell_len(line.name) for line in self.lines)

    def place(self, value: float) -> float:
        """Return where a value lies between the limits, from 0 to 1."""
        low, high = self.limits
        return min(max((value - low) / (high - low or 1), 0), 1)


def pictures(breakdown: pd.DataFrame) -> list[Picture]:
    """Return a picture for each column of a `breakdown`, of the target that it tells most about.

    All pictures of one measure have one scale, so that the columns can be compared. A bin of a
    few rows does not stretch it.
    """
    solid = breakdown["rows"] >= min(FEW_ROWS, breakdown["rows"].median())
    values = breakdown["value"].where(solid, breakdown["overall"])
    ranges = values.groupby([breakdown["target"], breakdown["measure"]])
    scaled = breakdown.assign(low=ranges.transform("min"), high=ranges.transform("max"))
    return [
        _picture(own[own["target"] == own["target"].iloc[0]])
        for _, own in scaled.groupby("column", sort=False, dropna=False)
    ]


def _picture(cells: pd.DataFrame) -> Picture:
    first, measures = cells.iloc[0], list(cells["measure"].unique())
    title = f"{first['column']} {first['view']}".strip()
    if len(measures) > 1:
        ends = cells["value"].to_numpy().reshape(-1, len(measures)).cumsum(axis=1)
        lines = [
            Line(
                label(row.bin, NAME_CELLS),
                row.rows,
                "",
                list(zip([0, *own], own, COLOURS, strict=False)),
            )
            for row, own in zip(cells[:: len(measures)].itertuples(), ends, strict=True)
        ]
        return Picture(
            title,
            f"shares of {first['target']}",
            lines,
            key=list(zip(measures, COLOURS, strict=False)),
        )
    overall = first["overall"]
    low, high = min(first["low"], overall), max(first["high"], overall)

    def text(value: float) -> str:
        return f"{value:.1%}" if first["is_share"] else rounded(value, high - low or value)

    lines = [
        Line(label(row.bin, NAME_CELLS), row.rows, text(row.value), [_bar(overall, row.value)])
        for row in cells.itertuples()
    ]
    return Picture(title, f"{measures[0]} (all rows: {text(overall)})", lines, (low, high), overall)


def _bar(overall: float, value: float) -> tuple[float, float, str]:
    return (overall, value, ACCENT) if value > overall else (value, overall, KEPT)
