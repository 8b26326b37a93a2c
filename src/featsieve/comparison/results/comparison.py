"""`Comparison`: the result of `compare`, and the forms it can be written in."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from featsieve.comparison.results import formats, text
from featsieve.comparison.results.analysis import ScoreAnalysis
from featsieve.errors import Option, OptionError, suggestion
from featsieve.io.atomic import write_text
from featsieve.report.text import one_line

JSON_FORMAT = 1
PARTS = ("summary", "by_classifier", "scores", "wins", "tests", "frequency", "failures")


class Comparison(ScoreAnalysis):
    """The result of `compare`. Its frames are tidy, and higher scores are better.

    Each `to_...` method returns text, and also writes it if given a path. `part` names the
    frame to write: summary, by_classifier, scores, wins, tests, frequency or failures.

    Attributes
    ----------
    scores : DataFrame
        table, method, classifier, fold, score and error.
    selections : DataFrame
        table, method, fold, size, seconds, error and kept (column positions).
    folds : DataFrame
        table, fold, train_rows, test_rows and guess (the score of a model with no columns).
    tables : DataFrame
        table, rows and columns.
    warnings : list of str
        What could make every score wrong, such as a probable leak.
    leaks : dict
        The names of the probable leaks of each table that has any.
    notes : list of str
        The warnings, and whatever else bears on how far the scores can be trusted.

    Notes
    -----
    If `n_features` was a list, the frames that have a `method` also have its `n_features`.
    """

    def verdict(self) -> str:
        """Return the answer in a sentence, and how sure it is in another."""
        return " ".join(filter(None, [text.leaks(self), *text.verdict(self)]))

    def to_csv(self, path: str | Path | None = None, part: str = "summary") -> str:
        """Return one frame as CSV, at full precision."""
        return _write_if_asked(formats.csv(self._part(part)), path)

    def to_markdown(self, path: str | Path | None = None, part: str = "summary") -> str:
        """Return one frame as a Markdown table, rounded for reading."""
        return _write_if_asked(formats.markdown(self._readable(part)), path)

    def to_latex(self, path: str | Path | None = None, part: str = "summary") -> str:
        """Return one frame as a LaTeX tabular, which needs the booktabs package."""
        return _write_if_asked(formats.latex(self._readable(part)), path)

    def to_json(self, path: str | Path | None = None) -> str:
        """Return every frame, the verdict and the notes as one JSON object."""
        frames = {
            "tables": self.tables,
            "folds": self.folds,
            "selections": self.selections.drop(columns="kept"),
            **{part: self._part(part) for part in PARTS},
        }
        content: dict[str, Any] = {
            "format": JSON_FORMAT,
            "verdict": self.verdict(),
            "warnings": self.warnings,
            "scoring": self.scoring,
            "notes": self.notes,
            **{name: formats.records(frame) for name, frame in frames.items()},
            "recommended_size": text.recommended_sizes(self),
            "friedman": vars(self.friedman()) if self.can_rank else None,
        }
        return _write_if_asked(json.dumps(content, indent=2, allow_nan=False) + "\n", path)

    def to_html(self, path: str | Path | None = None, spell: Callable[[Option], str] = str) -> str:
        """Return the report: one page that needs no other file and no network.

        `spell` words an option that a note names. By default it is written as in Python.
        """
        # Imported here, as matplotlib takes long to load.
        from featsieve.comparison.results.page import comparison_page
        from featsieve.report.html import document

        return _write_if_asked(document(comparison_page(self, spell)), path)

    def _repr_html_(self) -> str:
        from featsieve.comparison.results.page import notebook_page
        from featsieve.report.html import fragment

        return fragment(notebook_page(self))

    def __repr__(self) -> str:
        table = self._readable("summary").map(one_line).to_string(index=False)
        top = [*self.warnings, " ".join(text.verdict(self))]
        return "\n".join([*map(one_line, top), "", table, *map(one_line, text.notes(self))])

    def _part(self, part: str) -> pd.DataFrame:
        if part not in PARTS:
            raise OptionError(
                f"There is no part {part!r}.{suggestion(part, PARTS)} "
                f"The parts are {', '.join(PARTS)}."
            )
        return self.scores if part == "scores" else getattr(self, part)()

    def _readable(self, part: str) -> pd.DataFrame:
        """Return one frame as text cells, rounded, and without the name of a sole table."""
        if part == "summary":
            return text.summary_table(self)
        frame = self._part(part)
        if len(self.tables) == 1:
            frame = frame.drop(columns="table", errors="ignore")
        return frame.map(lambda x: f"{x:.4g}" if isinstance(x, float) else str(x))


def _write_if_asked(content: str, path: str | Path | None) -> str:
    if path is not None:
        write_text(path, content)
    return content
