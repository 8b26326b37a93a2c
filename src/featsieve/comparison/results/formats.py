"""Frames as CSV, JSON, Markdown and LaTeX, with the user's text kept as text in each."""

import json
import re
from typing import Any

import pandas as pd

from featsieve.report.text import numeric_columns, one_line

_LATEX = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # At the start of a row, LaTeX would take these for options of the \\ that ends the last one.
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "–": "--",
}


def csv(frame: pd.DataFrame) -> str:
    def as_text(cell: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell

    return frame.map(as_text).to_csv(index=False, lineterminator="\r\n")


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows in JSON's own types; NaN and infinities become null."""
    return json.loads(frame.to_json(orient="records", double_precision=15, default_handler=str))


def markdown(frame: pd.DataFrame) -> str:
    def row(cells: Any) -> str:
        escaped = (re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    rule = ["---:" if numeric else "---" for numeric in numeric_columns(frame)]
    return "".join(map(row, [frame.columns, rule, *frame.to_numpy()]))


def latex(frame: pd.DataFrame) -> str:
    def row(cells: Any) -> str:
        escaped = (one_line(cell).translate(str.maketrans(_LATEX)) for cell in cells)
        return " & ".join(escaped) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(frame))
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", row(frame.columns), r"\midrule"]
    return "\n".join([*head, *map(row, frame.to_numpy()), r"\bottomrule", r"\end{tabular}", ""])
