"""A comparison in words and rounded figures, the same for the terminal, files and the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsieve.evaluation.analysis import Analysis
from featsieve.evaluation.plan import BASELINE
from featsieve.evaluation.significance import ALPHA, corrected_t_test, holm

ABSENT = "–"
_SHARES = ("accuracy", "balanced_accuracy")


def score_name(scoring: str) -> str:
    return "R²" if scoring == "r2" else scoring.replace("_", " ")


def is_share(scoring: str) -> bool:
    """Whether scores are read as percentages."""
    return scoring in _SHARES


def score_text(score: float, scoring: str) -> str:
    if np.isnan(score):
        return "failed"
    if is_share(scoring):
        return f"{score:.1%}"
    return f"{score:.3f}" if 0.01 <= abs(score) < 100 else f"{score:.4g}"


def size_text(size: float) -> str:
    return figure(size, ",.1f" if size < 100 else ",.0f").removesuffix(".0")


def figure(value: float, form: str) -> str:
    return ABSENT if np.isnan(value) else format(value, form)


def listing(names: Sequence[object], last: str = "and") -> str:
    *others, final = map(str, names)
    return f"{', '.join(others)} {last} {final}" if others else final


def summary_table(result: Analysis, table: str | None = None) -> pd.DataFrame:
    """Return the summary as text cells, best method first; of one table, or of all."""
    summary = result.summary()
    rows = []
    for name in [table] if table else result.tables["table"]:
        own = summary[summary["table"] == name].sort_values("score", ascending=False, kind="stable")
        for row in own.itertuples():
            error = "" if np.isnan(row.std_error) else score_text(row.std_error, result.scoring)
            tally = row.wins, row.ties, row.losses
            rows.append(
                {
                    "table": name,
                    "method": row.method,
                    score_name(result.scoring): score_text(row.score, result.scoring),
                    "±": error.removesuffix("%") or ABSENT,
                    "columns": size_text(row.size),
                    "stability": figure(row.stability, "z.2f"),
                    "seconds": figure(row.seconds, ".3f"),
                    "win/tie/loss": "/".join(map(str, tally)) if any(tally) else ABSENT,
                }
            )
    cells = pd.DataFrame(rows)
    return cells.drop(columns="table") if cells["table"].nunique() == 1 else cells


def overall_table(result: Analysis) -> pd.DataFrame:
    """Return the means over several tables as text cells, best mean rank first."""
    means, wins = _means_over_tables(result), result.wins().set_index("method")
    return pd.DataFrame(
        {
            "method": method,
            "mean rank": f"{rank:.2f}",
            score_name(result.scoring): score_text(means.loc[method, "score"], result.scoring),
            "columns": size_text(means.loc[method, "size"]),
            "win/tie/loss": ABSENT if method == BASELINE else "/".join(map(str, wins.loc[method])),
        }
        for method, rank in result.friedman().ranks.items()
    )


def failures(result: Analysis) -> list[str]:
    """Return a sentence for each method or classifier that failed, with its first error."""
    failed = result.failures()
    culprit = failed["classifier"].mask(failed["classifier"] == "", failed["method"])
    sentences = []
    for (table, name), cases in failed.groupby(["table", culprit], sort=False):
        folds = f"{cases['fold'].nunique()} of {(result.folds['table'] == table).sum()} folds"
        where = f" of {table}" if len(result.tables) > 1 else ""
        sentences.append(f"{name} failed on {folds}{where}: {cases['error'].iloc[0]}")
    return sentences


def verdict(result: Analysis) -> tuple[str, str]:
    """Return the answer, and how sure it is."""
    if result.can_rank:
        return _verdict_over_tables(result)
    scored = result.scores.dropna(subset="score")["table"].iloc[0]
    return table_verdict(result, scored)


def table_verdict(result: Analysis, table: str) -> tuple[str, str]:
    """Return the answer for one table, and how sure it is."""
    summary = result.summary().set_index(["table", "method"]).loc[table]
    ranked = summary["score"].drop(BASELINE).dropna().sort_values(ascending=False, kind="stable")
    if ranked.empty:
        return "No method ran on every fold.", "The failures say why."
    best, name = ranked.index[0], score_name(result.scoring)
    score, baseline = (score_text(summary.at[m, "score"], result.scoring) for m in (best, BASELINE))
    scores, ratio = result.fold_scores(table), result.test_to_train(table)
    kept = f"{size_text(summary.at[best, 'size'])} of {len(result.column_names[table]):,} columns"
    verb = "leads the selectors, at" if len(ranked) > 1 else "scores"
    answer = f"{best} {verb} {score} {name} with {kept}"
    answer += "." if baseline == "failed" else f", against {baseline} with all of them."
    if len(scores) < 2:
        return answer, "One fold cannot say how sure that is."
    if result.no_better_than_guessing(table):
        chance = score_text(result.guesses(table).mean(), result.scoring)
        return f"No selection clearly beats guessing, which scores {chance} {name}.", answer
    rivals = [method for method in [*ranked.index[1:], BASELINE] if scores[method].notna().all()]
    p_values = holm([corrected_t_test(scores[best] - scores[m], ratio)[1] for m in rivals])
    alike = [method for method, p in zip(rivals, p_values, strict=True) if p >= ALPHA]
    behind = [m for m in rivals if m not in alike and summary.at[m, "score"] < ranked[best]]
    findings = [
        f"It is clearly ahead of {listing(behind)}." if behind else "",
        f"These folds cannot tell it from {listing(alike, 'or')}." if alike else "",
        "Keeping all columns is clearly better." if len(alike + behind) < len(rivals) else "",
    ]
    return answer, " ".join(filter(None, findings))


def _verdict_over_tables(result: Analysis) -> tuple[str, str]:
    test, means = result.friedman(), _means_over_tables(result)
    best = next(method for method in test.ranks if method != BASELINE)
    score, baseline = (score_text(means.at[m, "score"], result.scoring) for m in (best, BASELINE))
    answer = f"{best} ranks best of the selectors over {test.tables} tables"
    if "failed" not in (score, baseline):
        answer += (
            f": {score} {score_name(result.scoring)} with {size_text(means.at[best, 'size'])} "
            f"columns on average, against {baseline} with all of them"
        )
    friedman = f"Friedman test, p = {test.p_value:.2g}"
    if test.p_value >= ALPHA:
        return f"{answer}.", f"These tables cannot tell the methods apart ({friedman})."
    apart = [m for m in test.ranks if test.ranks[m] - test.ranks[best] > test.critical_difference]
    lead = f"clearly ahead of {listing(apart)}" if apart else "not clearly ahead of any"
    return f"{answer}.", f"The methods differ ({friedman}), and {best} is {lead}."


def _means_over_tables(result: Analysis) -> pd.DataFrame:
    summary = result.summary()
    scored = summary.groupby("table").filter(lambda table: table["score"].notna().any())
    by_method = scored.groupby("method")[["score", "size"]]
    return by_method.agg(lambda values: values.mean(skipna=False))
