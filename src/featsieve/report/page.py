"""What a report holds, before any of it is HTML."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """A heading and a sentence over a figure, a table of text cells, or both."""

    title: str
    text: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    shading: pd.DataFrame | None = None
    """For each cell of the table, how dark its background is, from 0 to 1."""
    folded: bool = False
    parts: list["Section"] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    """A report: the answer first, then the evidence."""

    title: str
    answer: str
    detail: str
    notes: list[str]
    sections: list[Section]


def first_rows(table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """Cut a table to size, and say so if anything was cut."""
    return table.head(most), f" The first {most} of {len(table):,} are shown." * (len(table) > most)
