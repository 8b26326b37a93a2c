"""What a report holds, before any of it is HTML."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from featsieve.report.pictures import Picture


@dataclass(frozen=True)
class Section:
    """A heading and a sentence over a figure, a table of text cells, or both."""

    title: str
    text: str = ""
    figure: Any = None
    table: pd.DataFrame | None = None
    shading: pd.DataFrame | None = None
    """For each cell of the table, how dark its background is, from 0 to 1."""
    pictures: list[Picture] = field(default_factory=list)
    folded: bool = False
    parts: list["Section"] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    """A report: what could make it wrong, then the answer, then the evidence."""

    title: str
    warnings: list[str]
    answer: str
    detail: str
    notes: list[str]
    sections: list[Section]


def first_rows(table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """Cut a table to size, and say so if anything was cut."""
    return table.head(most), f" The first {most} of {len(table):,} are shown." * (len(table) > most)
