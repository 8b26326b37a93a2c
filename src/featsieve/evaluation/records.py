"""From the outcome of every fold to the tidy frames of a `Comparison`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from featsieve.evaluation.plan import BASELINE, Plan
from featsieve.evaluation.results import Comparison
from featsieve.evaluation.running import FoldResult

LOPSIDED = 0.8
FEW_ROWS = 5
NAMES_IN_A_NOTE = 5


def collect(plans: list[Plan], results: dict[str, list[FoldResult]]) -> Comparison:
    scores, selections, folds, notes = [], [], [], []
    for plan in plans:
        table = plan.problem.name
        for number, (fold, result) in enumerate(
            zip(plan.problem.folds, results[table], strict=True)
        ):
            folds.append((table, number, len(fold.fit), len(fold.test), result.guess))
            for method, outcome in result.outcomes.items():
                kept = outcome.kept
                size = np.nan if kept is None else float(len(kept))
                selections.append(
                    (table, method, number, size, outcome.seconds, outcome.error, kept)
                )
                for model in plan.models:
                    score, error = outcome.scores.get(model, np.nan), outcome.errors.get(model, "")
                    scores.append((table, method, model, number, score, error))
        prefix = f"{table}: " if len(plans) > 1 else ""
        notes += [prefix + note for note in _notes(plan, results[table])]
    return Comparison(
        scores=_frame(scores, "table method classifier fold score error"),
        selections=_frame(selections, "table method fold size seconds error kept"),
        folds=_frame(folds, "table fold train_rows test_rows guess"),
        tables=_frame(
            [(p.problem.name, p.problem.labelled.sum(), p.problem.X.shape[1]) for p in plans],
            "table rows columns",
        ),
        column_names={plan.problem.name: plan.problem.columns.names for plan in plans},
        scoring=plans[0].scoring,
        notes=notes,
    )


def _frame(rows: list, columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.split())


def _notes(plan: Plan, results: list[FoldResult]) -> Iterator[str]:
    """Say everything that bears on how far the scores can be trusted."""
    problem = plan.problem
    if gaps := np.count_nonzero(~problem.labelled):
        yield f"{gaps:,} rows have no target and are left out."
    if fold := next((fold for fold in problem.folds if len(fold.fit) < len(fold.train)), None):
        yield (
            f"In each fold the selectors saw all {len(fold.train):,} training rows, but the models "
            f"learned from a sample of {len(fold.fit):,} and were scored on {len(fold.test):,}. "
            "Raise max_rows to use more."
        )
    if (kept := results[0].outcomes[BASELINE].kept) is not None and len(kept) < problem.X.shape[1]:
        dropped = np.setdiff1d(np.arange(problem.X.shape[1]), kept)
        known = problem.columns.names
        names = ", ".join(str(known[i]) for i in dropped[:NAMES_IN_A_NOTE])
        more = " and more" if len(dropped) > NAMES_IN_A_NOTE else ""
        yield f'"{BASELINE}" leaves out identifiers: {names}{more}.'
    if problem.kind == "classes":
        sizes = pd.Series(problem.y[problem.labelled]).value_counts()
        if plan.scoring == "accuracy" and (share := sizes.max() / sizes.sum()) >= LOPSIDED:
            yield f"One class holds {share:.0%} of the rows; score by balanced_accuracy as well."
        if rare := np.count_nonzero(sizes < FEW_ROWS):
            yield f"Classes too small to judge (under {FEW_ROWS} rows): {rare} of {len(sizes)}."
    first_warnings = {
        name: text for result in results[::-1] for name, text in result.warned.items()
    }
    for name, count in Counter(name for result in results for name in result.warned).items():
        yield f"{name} warned on {count} of {len(results)} folds: {first_warnings[name]}"
