"""Run experiments, and gather the results of their folds into a `Comparison`.

An experiment is all that is run on one table. Its entries are the pairs (method, size) that are
compared, of which the first is (BASELINE, None): all columns. A size of None is the method's own.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from featsieve.comparison.models.estimators import weight_parameter
from featsieve.comparison.models.target import DOMINANT_SHARE, FEW_ROWS, TargetValues
from featsieve.comparison.results.comparison import Comparison
from featsieve.comparison.results.scores import BASELINE
from featsieve.comparison.running.experiment import Experiment
from featsieve.comparison.running.fold import FoldResult, run_fold
from featsieve.comparison.running.parallel import FoldJob, run_jobs
from featsieve.errors import Message, Option
from featsieve.report.text import counted, listing
from featsieve.selectors.base import Selector
from featsieve.table.targets import Classes

NAMES_IN_A_NOTE = 5


def run_experiments(experiments: list[Experiment]) -> Comparison:
    """Run all folds of all experiments side by side."""
    jobs = {
        experiment.name: [
            FoldJob(partial(run_fold, experiment, fold), _count_steps(experiment))
            for fold in experiment.folds
        ]
        for experiment in experiments
    }
    all_jobs = [job for table_jobs in jobs.values() for job in table_jobs]
    run_jobs(all_jobs, "comparing", max(experiment.table.n_cells for experiment in experiments))

    scores: list[tuple] = []
    selections: list[tuple] = []
    folds: list[tuple] = []
    warnings: list[str] = []
    notes: list[str] = []
    for experiment in experiments:
        table_jobs = jobs[experiment.name]
        results = [job.result for job in table_jobs]
        scores += _score_rows(experiment, results)
        selections += _selection_rows(experiment, results)
        folds += _fold_rows(experiment, results)
        prefix = f"{experiment.name}: " if len(experiments) > 1 else ""
        warnings += [Message(prefix, warning) for warning in experiment.warnings]
        notes += [Message(prefix, note) for note in _notes(experiment, results)]
        notes += [Message(prefix, note) for note in _relayed_warnings(experiment, table_jobs)]

    tables = {experiment.name: experiment.table for experiment in experiments}
    names = {name: table.columns.names for name, table in tables.items()}
    shapes = [(name, len(table.values.rows), len(table.columns)) for name, table in tables.items()]
    is_adjusted = any(len(table.adjusted) for table in tables.values())
    return Comparison(
        scores=_frame(scores, "table method n_features classifier fold score error"),
        selections=_frame(selections, "table method n_features fold size seconds error kept"),
        folds=_frame(folds, "table fold train_rows test_rows guess"),
        tables=_frame(shapes, "table rows columns"),
        column_names=names,
        scoring=experiments[0].metric.name,
        notes=[*warnings, *notes],
        warnings=warnings,
        leaks={
            experiment.name: [names[experiment.name][column] for column in experiment.leaks]
            for experiment in experiments
            if experiment.leaks
        },
        guess_name="adjustment alone" if is_adjusted else "guessing",
    )


def _count_steps(experiment: Experiment) -> int:
    """Return the most steps in a fold: each entry selects, and each model is fitted to it."""
    steps = len(experiment.entries) * (1 + len(experiment.models))
    if len(experiment.table.adjusted):  # the models also run on those columns alone
        steps += len(experiment.models)
    return steps


def _score_rows(experiment: Experiment, results: list[FoldResult]) -> Iterator[tuple]:
    """Yield (table, method, n_features, model, fold, score, error)."""
    for fold, result in enumerate(results):
        for (method, size), found in result.scores.items():
            for model in experiment.models:
                score = found.scores.get(model, np.nan)
                yield experiment.name, method, size, model, fold, score, found.errors.get(model, "")


def _selection_rows(experiment: Experiment, results: list[FoldResult]) -> Iterator[tuple]:
    """Yield (table, method, n_features, fold, size, seconds, error, kept)."""
    for fold, result in enumerate(results):
        for entry, found in result.selections.items():
            n_kept = np.nan if found.kept is None else float(len(found.kept))
            yield experiment.name, *entry, fold, n_kept, found.seconds, found.error, found.kept


def _fold_rows(experiment: Experiment, results: list[FoldResult]) -> Iterator[tuple]:
    """Yield (table, fold, train_rows, test_rows, guess).

    The guess is the score with no columns but any adjusted ones. It is that of the model whose
    mean over the folds is highest.
    """
    by_model = pd.DataFrame([result.without_columns.scores for result in results])
    by_model = by_model.dropna(axis=1, how="all")
    guesses = by_model[by_model.mean().idxmax()] if by_model.size else [np.nan] * len(results)
    for number, (fold, guess) in enumerate(zip(experiment.folds, guesses, strict=True)):
        yield experiment.name, number, len(fold.model_train), len(fold.test), guess


def _frame(rows: list[tuple], columns: str) -> pd.DataFrame:
    """Return the rows under these column names, without `n_features` if no row has one."""
    frame = pd.DataFrame(rows, columns=columns.split())
    if "error" in frame:  # as objects, messages keep their options for a front end to spell
        frame["error"] = pd.DataFrame(rows, columns=frame.columns, dtype=object)["error"]
    if "n_features" not in frame or frame["n_features"].isna().all():
        return frame.drop(columns="n_features", errors="ignore")
    return frame.astype({"n_features": float})


def _notes(experiment: Experiment, results: list[FoldResult]) -> Iterator[str]:
    """Yield everything that bears on how far the scores can be trusted."""
    table = experiment.table

    def named(columns: Any) -> str:
        names = table.columns.names
        return listing([names[column] for column in columns], most=NAMES_IN_A_NOTE)

    yield from table.notes
    sampled = [fold for fold in experiment.folds if len(fold.model_train) < len(fold.train)]
    if sampled:
        fold = sampled[-1]
        yield Message(
            f"The selectors saw all training rows, up to {len(fold.train):,}, but the models "
            f"learned from a sample of {len(fold.model_train):,} and were scored on "
            f"{len(fold.test):,} a fold. Raise ", Option("max_rows"), " to use more.",
        )  # fmt: skip
    n_unscored = len(table.splits) - len(experiment.folds)
    if n_unscored:
        yield (
            f"In {n_unscored} of the {len(table.splits)} folds the target varies too little to "
            "learn or to score, so the means are over the others."
        )
    if len(table.adjusted):
        yield f"Every model is given {named(table.adjusted)} as well as the kept columns."
    usable = results[0].selections[BASELINE, None].kept
    if usable is not None and len(usable) < len(table.candidates):
        identifiers = np.setdiff1d(table.candidates, usable)
        yield f'"{BASELINE}" leaves out identifiers: {named(identifiers)}.'
    unweighted = _without_weights(experiment)
    if table.values.weights is not None and unweighted:
        yield f"Weights count in every score, but {listing(unweighted)} cannot learn with them."
    yield from _notes_on_target(table.values, experiment.metric.name)


def _without_weights(experiment: Experiment) -> list[str]:
    """Return the names of the methods and models that take no weights."""
    methods = [
        name
        for name, method in experiment.methods.items()
        if not (isinstance(method.selector, Selector) or weight_parameter(method.selector))
    ]
    return methods + [name for name, spec in experiment.models.items() if not spec.weight_parameter]


def _notes_on_target(values: TargetValues, scoring: str) -> Iterator[str]:
    if values.parts:  # several targets
        note = f"Each score is the mean over the {len(values.parts)} targets."
        if values.is_mixed:
            note += " For labels, R² is that of the predicted probabilities."
        yield note
    if values.kind != Classes.kind:
        return
    counts, shares = values.class_sizes
    if scoring == "accuracy" and shares.max() >= DOMINANT_SHARE:
        yield Message(
            f"One class holds {shares.max():.0%} of the rows, so accuracy says little. Try ",
            Option("scoring", "roc_auc"), ".",
        )  # fmt: skip
    n_small = int(np.count_nonzero(counts < FEW_ROWS))
    if n_small:
        yield (
            f"{n_small:,} of the {len(counts):,} classes {'has' if n_small == 1 else 'have'} "
            f"under {counted(FEW_ROWS, 'row')}, which is too few to judge by."
        )


def _relayed_warnings(experiment: Experiment, table_jobs: list[FoldJob]) -> Iterator[str]:
    """Pass on each method's and model's first warning, unless the table's own warnings say it."""
    already_said = {_topic(text) for text in experiment.warnings}
    names_by_warning: dict[tuple[int, str], list[str]] = {}  # by (number of folds, first text)
    for name in dict.fromkeys([BASELINE, *experiment.methods, *experiment.models]):
        first_of_each_fold = []
        for job in table_jobs:
            new = [text for text in job.warnings.get(name, []) if _topic(text) not in already_said]
            first_of_each_fold += new[:1]
        if first_of_each_fold:
            key = len(first_of_each_fold), first_of_each_fold[0]
            names_by_warning.setdefault(key, []).append(name)
    for (n_folds, text), names in names_by_warning.items():
        folds = f"{n_folds} of {counted(len(table_jobs), 'fold')}"
        yield Message(f"{listing(names)} warned on {folds}: ", text)


def _topic(text: str) -> Any:
    """Return a key that equal warnings share: the options that the text names, or else the text.

    Warnings that advise the same options say the same, whichever column each one cites.
    """
    return tuple(part.name for part in Message(text).parts if isinstance(part, Option)) or text
