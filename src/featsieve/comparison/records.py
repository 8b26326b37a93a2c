"""From the outcome of every fold to the tidy frames of a `Comparison`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from featsieve.comparison.plan import BASELINE, Plan
from featsieve.comparison.results import Comparison
from featsieve.comparison.running import FoldResult
from featsieve.comparison.tasks import weight_parameter
from featsieve.errors import Message, Option
from featsieve.report.text import counted, listing
from featsieve.selectors.base import Selector

NAMES_IN_A_NOTE = 5


def collect(plans: list[Plan], results: dict[str, list[FoldResult]]) -> Comparison:
    scores, selections, folds = [], [], []
    warnings: list[str] = []
    notes: list[str] = []
    for plan in plans:
        table, own = plan.case.name, results[plan.case.name]
        for number, (fold, guess) in enumerate(zip(plan.folds, _guesses(own), strict=True)):
            folds.append((table, number, len(fold.fit), len(fold.test), guess))
            for entry, (choice, marks) in own[number].outcomes.items():
                size = np.nan if choice.kept is None else float(len(choice.kept))
                selections.append(
                    (table, *entry, number, size, choice.seconds, choice.error, choice.kept)
                )
                for model in plan.models:
                    score, error = marks.scores.get(model, np.nan), marks.errors.get(model, "")
                    scores.append((table, *entry, model, number, score, error))
        prefix = f"{table}: " if len(plans) > 1 else ""
        warnings += [Message(prefix, warning) for warning in plan.case.warnings]
        notes += [Message(prefix, note) for note in [*_notes(plan, own), *_warned(plan, own)]]
    cases = [plan.case for plan in plans]
    names = {case.name: case.columns.names for case in cases}
    adjusted = any(len(case.adjusted) for case in cases)
    return Comparison(
        scores=_frame(scores, "table method n_features classifier fold score error"),
        selections=_frame(selections, "table method n_features fold size seconds error kept"),
        folds=_frame(folds, "table fold train_rows test_rows guess"),
        tables=_frame(
            [(case.name, len(case.task.rows), len(case.columns)) for case in cases],
            "table rows columns",
        ),
        column_names=names,
        scoring=plans[0].scoring,
        notes=[*warnings, *notes],
        warnings=warnings,
        leaks={s.name: [names[s.name][column] for column in s.leaks] for s in cases if s.leaks},
        guess_name="adjustment alone" if adjusted else "guessing",
    )


def _frame(rows: list, columns: str) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=columns.split())
    if "error" in frame:  # as objects, messages keep their options for a front end to spell
        frame["error"] = pd.DataFrame(rows, columns=frame.columns, dtype=object)["error"]
    if "n_features" not in frame or frame["n_features"].isna().all():
        return frame.drop(columns="n_features", errors="ignore")
    return frame.astype({"n_features": float})


def _guesses(results: list[FoldResult]) -> np.ndarray:
    """Return each fold's score without any chosen column, under the model that does best so."""
    scores = pd.DataFrame([result.without_columns.scores for result in results]).dropna(
        axis=1, how="all"
    )
    return (
        scores[scores.mean().idxmax()].to_numpy() if scores.size else np.full(len(results), np.nan)
    )


def _notes(plan: Plan, results: list[FoldResult]) -> Iterator[str]:
    """Say everything that bears on how far the scores can be trusted."""
    case = plan.case

    def named(columns: Any) -> str:
        names = case.columns.names
        return listing([names[column] for column in columns], most=NAMES_IN_A_NOTE)

    yield from case.notes
    if fold := next((fold for fold in plan.folds[::-1] if len(fold.fit) < len(fold.train)), None):
        yield Message(
            f"The selectors saw all training rows, up to {len(fold.train):,}, but the models "
            f"learned from a sample of {len(fold.fit):,} and were scored on {len(fold.test):,} "
            "a fold. Raise ", Option("max_rows"), " to use more.",
        )  # fmt: skip
    if unscored := len(case.splits) - len(plan.folds):
        yield (
            f"In {unscored} of the {len(case.splits)} folds the target varies too little to learn "
            "or to score, so the means are over the others."
        )
    if len(case.adjusted):
        yield f"Every model is given {named(case.adjusted)} as well as the kept columns."
    kept = results[0].outcomes[BASELINE, None][0].kept
    if kept is not None and len(dropped := np.setdiff1d(case.candidates, kept)):
        yield f'"{BASELINE}" leaves out identifiers: {named(dropped)}.'
    if case.data.sample_weight is not None and (deaf := list(_unweighted(plan))):
        yield f"Weights count in every score, but {listing(deaf)} cannot learn with them."
    yield from case.task.notes(plan.scoring)


def _unweighted(plan: Plan) -> Iterator[str]:
    for name, contender in plan.contenders.items():
        if not (isinstance(contender.selector, Selector) or weight_parameter(contender.selector)):
            yield name
    yield from (name for name, model in plan.models.items() if model.weighted_by is None)


def _warned(plan: Plan, results: list[FoldResult]) -> Iterator[str]:
    """Pass on each method's and model's first warning, unless the table's own warnings say it."""
    said = {_gist(text) for text in plan.case.warnings}
    alike: dict[tuple[int, str], list[str]] = {}
    for name in dict.fromkeys([BASELINE, *plan.contenders, *plan.models]):
        by_fold = (result.warned.get(name, []) for result in results)
        fresh = [new for texts in by_fold if (new := [t for t in texts if _gist(t) not in said])]
        if fresh:
            alike.setdefault((len(fresh), fresh[0][0]), []).append(name)
    for (count, text), names in alike.items():
        folds = f"{count} of {counted(len(results), 'fold')}"
        yield Message(f"{listing(names)} warned on {folds}: ", text)


def _gist(text: str) -> Any:
    """Warnings that advise the same options say the same, whichever column each one cites."""
    return tuple(part.name for part in Message(text).parts if isinstance(part, Option)) or text
