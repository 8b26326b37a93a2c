"""Write names, lists and numbers for people, the same in a terminal, a file and a page."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len, set_cell_size

ABSENT = "–"  # stands for a number that is not known
LABEL_CELLS = 30  # a cell is the width of a Latin letter; a Chinese character takes two
# Unicode's control and format characters, surrogates, and line and paragraph separators.
_INVISIBLE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Such as "<0.001", "93.1%", "0.8 ± 0.1", "3/2/1", a word that stands for no number, or nothing.
_NUMBER_OR_BLANK = re.compile(r"(< ?)?[-+]?\d[\d.,/%± e+-]*|–|failed|nan|")
_SCORES_IN_PERCENT = ("accuracy", "balanced_accuracy")
_SCORE_WORDS = {
    "r2": "R²", "d2": "D²", "f1": "F1", "roc": "ROC", "auc": "AUC", "ovr": "OvR", "ovo": "OvO",
    "neg": "negative", "brier": "Brier", "jaccard": "Jaccard", "matthews": "Matthews",
    "corrcoef": "correlation", "poisson": "Poisson",
}  # fmt: skip


def one_line(text: object) -> str:
    """Return `text` with line breaks, control characters and direction marks as spaces."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(c) in _INVISIBLE_CATEGORIES else c for c in text)


def label(name: object, cells: int = LABEL_CELLS) -> str:
    """Return the name on one line that is at most `cells` wide.

    A longer one loses its middle, as similar names differ at their ends.
    """
    text = one_line(name)
    if cell_len(text) <= cells:
        return text
    tail_cells = cells // 3
    head = set_cell_size(text, cells - tail_cells - 1).rstrip()
    tail = set_cell_size(text[::-1], tail_cells).rstrip()[::-1]
    return f"{head}…{tail}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 row" or "1,200 rows"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def listing(names: Sequence[object], last: str = "and", most: int | None = None) -> str:
    """Return "a, b and c", or "a, b and 7 more" if at least two names are beyond `most`."""
    words = [str(name) for name in names]
    if most is not None and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def capitalised(text: str) -> str:
    """Raise the first letter. Unlike `str.capitalize`, this leaves the others alone."""
    return text[:1].upper() + text[1:]


def figure(value: float, form: str) -> str:
    """Return `format(value, form)`, or a dash for NaN."""
    return ABSENT if math.isnan(value) else format(value, form)


def percent(share: float) -> str:
    """Return a share for a table: blank for none or unknown, and never rounded down to 0."""
    if not share > 0:
        return ""
    return "<0.1%" if share < 0.001 else f"{share:.1%}"


def rounded(value: float, like: float, digits: int = 3) -> str:
    """Return `value` with the decimals that would show `like` to `digits` significant digits.

    Very large and very small numbers get `digits` of their own. The format "z" turns -0 into 0.
    """
    if like == 0 or not math.isfinite(like):
        return figure(value, "z,g")
    decimals = digits - 1 - math.floor(math.log10(abs(like)))
    if abs(decimals) > 9 or abs(value) > 1e15:
        return figure(value, f"z.{digits}g")
    return figure(value, f"z,.{max(decimals, 0)}f")


def size_text(size: float) -> str:
    """Return a number of columns, which may be a mean."""
    return figure(size, ",.1f" if size < 100 else ",.0f").removesuffix(".0")


def numeric_columns(frame: Any) -> list[bool]:
    """Return which columns of a frame of formatted cells hold numbers, and so align right."""
    return [
        all(_NUMBER_OR_BLANK.fullmatch(str(cell)) for cell in cells) for _, cells in frame.items()
    ]


@dataclass(frozen=True)
class Scale:
    """How to name and round the scores of a scikit-learn scorer, such as "roc_auc"."""

    scoring: str

    @property
    def name(self) -> str:
        return " ".join(_SCORE_WORDS.get(word, word) for word in self.scoring.split("_"))

    @property
    def in_percent(self) -> bool:
        return self.scoring in _SCORES_IN_PERCENT

    def text(self, score: float) -> str:
        return "failed" if math.isnan(score) else self._rounded(score, score)

    def error_text(self, error: float, score: float) -> str:
        """Return a standard error with the decimals of its score."""
        return ABSENT if math.isnan(error) else self._rounded(error, score).removesuffix("%")

    def _rounded(self, value: float, score: float) -> str:
        if self.in_percent:
            return f"{value:.1%}"
        # An error is in the target's unit, and so may be the score of a user's own function, whose
        # name is "score". Those get three significant digits, and the others three decimals.
        has_unit = self.scoring.startswith("neg_") or self.scoring == "score"
        return rounded(value, score) if has_unit else rounded(value, max(abs(score), 1), 4)
