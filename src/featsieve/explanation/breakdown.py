"""The target within a few bins of each kept column, for a reader to check by eye."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from featsieve.explanation.display_bins import Bins, readings
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.table.coded import Part
from featsieve.table.columns import column_names
from featsieve.table.scheme import Scheme
from featsieve.table.targets import Censored, Classes, Number, Several, Target
from featsieve.table.targets.risk_sets import RiskSets

MOST_COLUMNS = 100
MOST_CELLS, LEAST_ROWS = 500_000, 5_000  # of the sample
WITNESSES = 256  # rows: enough to notice a change to one row in a hundred, nine times in ten
MOST_CLASSES = 8
BIN_COST = 4  # in chi-squared: twice Akaike's, as a plainer reading should win when in doubt
FIELDS = {
    **dict.fromkeys(["column", "view", "bin"], object),
    "rows": int,
    **dict.fromkeys(["target", "measure"], object),
    **dict.fromkeys(["value", "overall"], float),
    **dict.fromkeys(["is_share", "is_estimate"], bool),
}


@dataclass
class Measures:
    """What is shown of one target. In any rows, a measure is its sum over that of `exposure`."""

    target: str
    names: list[str]
    amounts: np.ndarray  # rows x names
    exposure: np.ndarray | float = 1.0
    are_shares: bool = False


class Breakdown:
    """Most fits are never asked for it, so in memory it is drawn when first asked for or pickled.

    The caller may have changed the table by then. A few rows that are copied at once show that,
    and then stand in for it.
    """

    def __init__(self, stats: Statistics, selected: np.ndarray) -> None:
        scheme, provider, columns = stats.scheme, stats.provider, selected[:MOST_COLUMNS]
        size = max(MOST_CELLS / max(len(columns), 10), LEAST_ROWS)

        def draw(n_rows: float) -> list[_Piece]:
            return total(provider, _drawn, columns, n_rows / scheme.n_rows) if len(columns) else []

        first = draw(size if provider.remote else WITNESSES)

        def pieces() -> list[_Piece]:
            if provider.remote:
                return first
            now = zip(first, draw(WITNESSES), strict=True)
            same = all(np.array_equal(a.values, b.values, equal_nan=True) for a, b in now)
            return draw(size) if same else first

        self._pending: Any = lambda: _cells(scheme, columns, pieces())
        if provider.remote:  # holding on would keep the parts on the workers
            self.frame()

    def __getstate__(self) -> dict[str, Any]:
        self.frame()
        return vars(self)

    def frame(self) -> pd.DataFrame:
        if pending := self._pending:
            cells = pd.DataFrame(pending(), columns=list(FIELDS), dtype=object)
            self._frame, self._pending = cells.astype(FIELDS), None
        return self._frame.copy()


@dataclass
class _Piece:
    """Rows of one part. Each stands for `copies` rows, whose weight is `masses`."""

    values: np.ndarray
    labels: list[Any]
    classes: np.ndarray
    outcomes: np.ndarray
    copies: np.ndarray
    masses: np.ndarray


def _drawn(part: Part, columns: np.ndarray, share: float) -> list[_Piece]:
    """All rows, or the same number from each class, so that a rare one stays whole."""
    rows, raw = part.rows, part.raw
    if raw is None or not len(rows):  # a cluster may hold only codes
        return []
    slots, copies = np.arange(len(rows)), np.ones(len(rows))
    if share < 1:
        sizes = np.diff(rows.bounds)
        wanted = sizes.clip(max=int(share * len(rows) / rows.n_classes) + 1)
        copies = (sizes / wanted.clip(1)).repeat(wanted)
        steps = np.arange(len(copies)) - (wanted.cumsum() - wanted).repeat(wanted)
        jitter = np.random.default_rng(0).random(len(copies))  # an even stride could follow a cycle
        slots = rows.bounds[:-1].repeat(wanted) + ((steps + jitter) * copies).astype(int)
    labels = [raw.labels(column) if raw.nominal[column] else None for column in columns.tolist()]
    outcomes = rows.outcomes[slots] if rows.outcomes.size else np.zeros((len(slots), 0))
    masses = copies * rows.weights[slots] if len(rows.weights) else copies
    values = part.floats(columns, slots)
    return [_Piece(values, labels, rows.classes[slots], outcomes, copies, masses)]


def _cells(scheme: Scheme, columns: np.ndarray, pieces: list[_Piece]) -> Iterator[tuple[Any, ...]]:
    if not pieces:
        return
    classes, outcomes, copies, masses = (
        np.concatenate([getattr(piece, field) for piece in pieces])
        for field in ("classes", "outcomes", "copies", "masses")
    )
    targets = _measures(scheme.target, classes, outcomes, masses)
    names = column_names(scheme.header, len(scheme))
    sampled = (copies > 1).any()
    for place, column in enumerate(columns.tolist()):
        values, labels = _joined(pieces, place)
        views = list(readings(values, scheme.kinds[column], labels, scheme.origins.get(column, 0)))
        merits = np.array([[_merit(bins, own, masses) for own in targets] for bins in views])
        best = np.argmax(merits.max(axis=1))
        bins, rows = views[best], np.bincount(views[best].numbers, copies)
        for own in (targets[i] for i in np.argsort(-merits[best], kind="stable")):
            sums, exposures = _sums(bins, own, masses)
            overall = sums.sum(axis=0) / exposures.sum()
            for number in np.flatnonzero(exposures):
                where = names[column], bins.view, bins.names[number], round(rows[number])
                for cell in zip(own.names, sums[number] / exposures[number], overall, strict=True):
                    yield (*where, own.target, *cell, own.are_shares, sampled)


def _joined(pieces: list[_Piece], place: int) -> tuple[np.ndarray, Any]:
    """One column's values and labels. Each part numbers the levels in its own way."""
    if pieces[0].labels[place] is None:
        return np.concatenate([piece.values[:, place] for piece in pieces]), None
    named = [
        np.append(np.asarray(piece.labels[place], object), np.nan)[
            np.nan_to_num(piece.values[:, place], nan=-1).astype(int)
        ]
        for piece in pieces
    ]
    levels, labels = pd.factorize(np.concatenate(named))
    return np.where(levels < 0, np.nan, levels), labels


def _sums(bins: Bins, measures: Measures, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sums = [np.bincount(bins.numbers, masses * amounts) for amounts in measures.amounts.T]
    return np.column_stack(sums), np.bincount(bins.numbers, masses * measures.exposure)


def _merit(bins: Bins, measures: Measures, masses: np.ndarray) -> float:
    """How much further the bins stand apart than their number explains."""
    sums, exposures = _sums(bins, measures, masses)
    overall, exposure = sums.sum(axis=0) / exposures.sum(), np.reshape(measures.exposure, (-1, 1))
    noise = masses**2 @ (measures.amounts - overall * exposure) ** 2 / exposures.sum()
    used = exposures > 0
    apart = exposures[used] @ (sums[used] / exposures[used, None] - overall) ** 2
    return float(np.mean(apart / noise.clip(1e-300)) - BIN_COST * used.sum())


@singledispatch
def _measures(target: Target, classes: Any, outcomes: Any, masses: Any) -> list[Measures]:
    raise NotImplementedError


@_measures.register
def _shares(target: Classes, classes: Any, outcomes: Any, masses: Any) -> list[Measures]:
    labels, name = [str(label) for label in target.labels], _name(target)
    if len(labels) == 2:  # the later label, of which `direction` speaks too
        mixed = target.labels.inferred_type.startswith("mixed")
        later = int(np.argmax(labels) if mixed else target.labels.argsort()[1])
        shown, names = [later], [f"share with {name} = {labels[later]}"]
    else:
        commonest = np.argsort(-np.bincount(classes, masses, len(labels)), kind="stable")
        shown = commonest[: MOST_CLASSES - (len(labels) > MOST_CLASSES)].tolist()
        shown.sort(key=None if target.numbers is None else target.numbers.__getitem__)
        names = [labels[number] for number in shown]
    flags = classes[:, None] == shown
    if len(labels) > MOST_CLASSES:
        flags, names = np.column_stack([flags, ~flags.any(axis=1)]), [*names, "(others)"]
    return [Measures(name, names, flags, are_shares=True)]


@_measures.register
def _mean(target: Number, classes: Any, outcomes: Any, masses: Any) -> list[Measures]:
    return [Measures(_name(target), [f"mean of {_name(target)}"], outcomes + float(target.origin))]


@_measures.register
def _hazard(target: Censored, classes: Any, outcomes: Any, masses: Any) -> list[Measures]:
    expected = RiskSets(outcomes[:, 0], outcomes[:, 1], masses).expected()
    name = "the event" if target.names[1] is None else str(target.names[1])
    return [Measures(name, ["events seen over expected"], outcomes[:, 1:], expected)]


@_measures.register
def _each(target: Several, classes: Any, outcomes: Any, masses: Any) -> list[Measures]:
    return [
        _measures(part, own if part.ordered else own.astype(int), own[:, None], masses)[0]
        for part, own in zip(target.parts, outcomes.T, strict=True)
    ]


def _name(target: Classes | Number) -> str:
    return f"y{target.position or ''}" if target.name is None else str(target.name)
