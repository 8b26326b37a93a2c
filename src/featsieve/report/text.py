"""Words and figures as people read them, the same in a terminal, a file and a page."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len, set_cell_size

ABSENT = "–"
LABEL_CELLS = 30
_NUMBER = re.compile(r"(< )?[-+]?\d[\d.,/%± e+-]*|–|failed|nan|")
_PERCENTAGES = ("accuracy", "balanced_accuracy")
_SCORE_WORDS = {
    "r2": "R²", "d2": "D²", "f1": "F1", "roc": "ROC", "auc": "AUC", "ovr": "OvR", "ovo": "OvO",
    "neg": "negative", "brier": "Brier", "jaccard": "Jaccard", "matthews": "Matthews",
    "corrcoef": "correlation", "poisson": "Poisson",
}  # fmt: skip


def one_line(text: object) -> str:
    """Return `text` with line breaks, control characters and direction marks as spaces."""
    hidden = {"Cc", "Cf", "Cs", "Zl", "Zp"}
    return "".join(" " if unicodedata.category(c) in hidden else c for c in str(text))


def label(name: object, cells: int = LABEL_CELLS) -> str:
    """Return the name on one line, cut in the middle, as similar names differ at their ends."""
    text = one_line(name)
    if cell_len(text) <= cells:
        return text
    tail = set_cell_size(text[::-1], cells // 3).rstrip()[::-1]
    return f"{set_cell_size(text, cells - cells // 3 - 1).rstrip()}…{tail}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(names: Sequence[object], last: str = "and", most: int | None = None) -> str:
    """Return "a, b and c", or "a, b and 7 more" if that saves naming some beyond `most`."""
    shown = [str(name) for name in (names if len(names) - 1 == most else names[:most])]
    *others, final = shown + [f"{len(names) - len(shown):,} more"] * (len(names) > len(shown))
    return f"{', '.join(others)} {last} {final}" if others else final


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def figure(value: float, form: str) -> str:
    return ABSENT if math.isnan(value) else format(value, form)


def rounded(value: float, like: float, digits: int = 3) -> str:
    """Return `value` with as many decimals as give `like` that many significant digits."""
    if not (math.isfinite(like) and like):
        return figure(value, "zg")
    decimals = digits - 1 - math.floor(math.log10(abs(like)))
    return figure(value, f"z,.{max(decimals, 0)}f" if -9 <= decimals <= 9 else f"z.{digits}g")


def size_text(size: float) -> str:
    """Return a number of columns, which may be a mean."""
    return figure(size, ",.1f" if size < 100 else ",.0f").removesuffix(".0")


def numeric_columns(frame: Any) -> list[bool]:
    """Return which columns of formatted cells hold figures, and so align to the right."""
    return [all(map(_NUMBER.fullmatch, map(str, cells))) for _, cells in frame.items()]


@dataclass(frozen=True)
class Scale:
    """How the scores of one scikit-learn scorer are named and rounded."""

    scoring: str

    @property
    def name(self) -> str:
        return " ".join(_SCORE_WORDS.get(word, word) for word in self.scoring.split("_"))

    @property
    def in_percent(self) -> bool:
        return self.scoring in _PERCENTAGES

    def text(self, score: float) -> str:
        return "failed" if math.isnan(score) else self._rounded(score, score)

    def error_text(self, error: float, score: float) -> str:
        """Return a standard error with the decimals of its score."""
        return ABSENT if math.isnan(error) else self._rounded(error, score).removesuffix("%")

    def _rounded(self, value: float, score: float) -> str:
        if self.in_percent:
            return f"{value:.1%}"
        has_units = self.scoring.startswith("neg_") or self.scoring == "score"
        return rounded(value, score) if has_units else rounded(value, max(abs(score), 1), 4)
