"""What a report holds, before any of it is HTML."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from featsieve.report.bin_charts import BinChart


@dataclass(frozen=True)
class Section:
    """A heading and a paragraph, over a figure, a table of text cells, or small charts."""

    title: str
    text: str = ""
    figure: Any = None  # a matplotlib Figure
    table: pd.DataFrame | None = None
    shading: pd.DataFrame | None = None  # how dark each cell's background is, from 0 to 1
    meanings: dict[str, str] = field(default_factory=dict)  # of the table's headings
    charts: list[BinChart] = field(default_factory=list)
    folded: bool = False  # must the reader click to see more than the heading and the text?
    parts: list["Section"] = field(default_factory=list)  # subsections


@dataclass(frozen=True)
class Page:
    """A report: what could make it wrong, then the answer, then the evidence."""

    title: str
    warnings: list[str]
    answer: str  # one sentence, in large type
    detail: str  # the paragraph under it
    notes: list[str]
    sections: list[Section]


def first_rows(table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """Return the first `most` rows, and a sentence to append if there were more."""
    if len(table) <= most:
        return table, ""
    return table.head(most), f" The first {most} of {len(table):,} are shown."
