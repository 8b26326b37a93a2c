"""A comparison in words and rounded figures, the same for the terminal, files and the report.

An entry is a method at one size, such as "mrmr at 4", and BASELINE is the entry of all columns.
`result.by_entry(table)` has a row of mean results for each, where `n_features` is the size asked
for and `size` the mean that was kept. If several sizes were compared (`result.has_sizes`),
`result.recommendation(table)` gives two entries: the smallest that is within one standard error of
the best, and the best.
"""

import pandas as pd

from featsieve.comparison.results.analysis import OUTCOMES, ScoreAnalysis
from featsieve.comparison.results.scores import BASELINE
from featsieve.comparison.significance import ALPHA, corrected_t_test, holm
from featsieve.errors import Message
from featsieve.report.text import ABSENT, Scale, counted, figure, listing, size_text

MOST_NAMES = 5


def summary_table(result: ScoreAnalysis, table: str | None = None) -> pd.DataFrame:
    """Return the summary as text cells, best method first; of one table, or of all."""
    scale = Scale(result.scoring)
    rows = []
    for name in [table] if table else result.tables["table"]:
        summary = result.by_entry(name)
        # Entries are sorted by their method's best score, so that its sizes stay together.
        best = summary.groupby("method")["score"].transform("max")
        order = best.sort_values(ascending=False, kind="stable").index
        for row in summary.loc[order].itertuples():
            tally = [getattr(row, outcome) for outcome in OUTCOMES]
            rows.append(
                {
                    "table": name,
                    "method": row.method,
                    scale.name: scale.text(row.score),
                    "±": scale.error_text(row.std_error, row.score),
                    "columns": size_text(row.size),
                    "stability": figure(row.stability, "z.2f"),
                    "seconds": figure(row.seconds, ".3f"),
                    "win/tie/loss": "/".join(map(str, tally)) if any(tally) else ABSENT,
                }
            )
    cells = pd.DataFrame(rows)
    return cells.drop(columns="table") if cells["table"].nunique() == 1 else cells


def overall_table(result: ScoreAnalysis) -> pd.DataFrame:
    """Return the means over several tables as text cells, best mean rank first."""
    means = _means_over_tables(result)
    wins = result.wins().set_index("method")
    scale = Scale(result.scoring)
    return pd.DataFrame(
        {
            "method": method,
            "mean rank": f"{rank:.2f}",
            scale.name: scale.text(means.loc[method, "score"]),
            "columns": size_text(means.loc[method, "size"]),
            "win/tie/loss": ABSENT if method == BASELINE else "/".join(map(str, wins.loc[method])),
        }
        for method, rank in result.friedman().ranks.items()
    )


def failures(result: ScoreAnalysis) -> list[str]:
    """Return a sentence for each method or classifier that failed, with its first error."""
    failed = result.failures()
    failing_name = failed["classifier"].mask(failed["classifier"] == "", failed["method"])
    sentences: list[str] = []
    for (table, name), failed_rows in failed.groupby(["table", failing_name], sort=False):
        folds = counted((result.folds["table"] == table).sum(), "fold")
        where = f" of {table}" if len(result.tables) > 1 else ""
        opening = f"{name} failed on {failed_rows['fold'].nunique()} of {folds}{where}: "
        sentences.append(Message(opening, failed_rows["error"].iloc[0]))
    return sentences


def notes(result: ScoreAnalysis) -> list[str]:
    """Return what follows the answer: the failures, and the notes that are not warnings."""
    return [*failures(result), *(note for note in result.notes if note not in result.warnings)]


def leaks(result: ScoreAnalysis) -> str:
    """Return the caution that must go with the answer wherever it stands without the warnings."""
    names = list(dict.fromkeys(name for leaks in result.leaks.values() for name in leaks))
    if not names:
        return ""
    verb = "is a probable leak" if len(names) == 1 else "are probable leaks"
    return f"{listing(names, most=MOST_NAMES)} {verb}, so these scores may not hold in use."


def recommended_sizes(result: ScoreAnalysis) -> dict[str, int]:
    """Return the recommended size for each table that has one."""
    tables = result.tables["table"] if result.has_sizes else []
    return {t: result.recommended_size(table=t) for t in tables if result.recommendation(t)[0]}


def verdict(result: ScoreAnalysis) -> tuple[str, str]:
    """Return the answer, and how sure it is."""
    if result.can_rank:  # two or more tables have scores
        return _verdict_over_tables(result)
    scored_table = result.scores.dropna(subset="score")["table"].iloc[0]
    return table_verdict(result, scored_table)


def table_verdict(result: ScoreAnalysis, table: str) -> tuple[str, str]:
    """Return the answer for one table, and how sure it is."""
    scale = Scale(result.scoring)
    summary = result.by_entry(table)
    ranked = summary["score"].drop(BASELINE).dropna().sort_values(ascending=False, kind="stable")
    if ranked.empty:
        return "No method ran on every fold.", "The failures say why."
    recommended, best = result.recommendation(table) if result.has_sizes else (None, None)
    chosen = summary.loc[recommended or ranked.index[0]]
    score = scale.text(chosen["score"])
    n_candidates = round(summary.at[BASELINE, "size"])  # without groups, order and adjusted columns
    of_all = f"of {counted(n_candidates, 'column')}"
    if recommended:
        size = result.recommended_size(table=table)
        falls_short = summary.at[BASELINE, "score"] > chosen["score"] + chosen["std_error"]
        answer = f"{'Of these sizes, keep' if falls_short else 'Keep'} {size:,} {of_all}: "
        answer += f"{chosen['method']} then scores {score} {scale.name}"
    else:
        verb = "leads the selectors, at" if len(ranked) > 1 else "scores"
        answer = f"{chosen.name} {verb} {score} {scale.name} with {size_text(chosen['size'])}"
        answer += f" {of_all}"
    baseline = summary.at[BASELINE, "score"]
    if pd.notna(baseline):
        answer += f", against {scale.text(baseline)} with all of them"
    answer += "."
    if len(result.fold_scores(table)) < 2:
        return answer, "One fold cannot say how sure that is."
    if result.no_better_than_guessing(table):
        chance = f"{scale.text(result.guesses(table).mean())} {scale.name}"
        detail = f"The best, {ranked.index[0]}, scores {scale.text(ranked.iloc[0])}."
        return f"No selection clearly beats {result.guess_name}, which scores {chance}.", detail
    if recommended and best:
        return answer, _about_sizes(result, table, recommended, best)
    return answer, _against_rivals(result, table, ranked.index[0], [*ranked.index[1:], BASELINE])


def _about_sizes(result: ScoreAnalysis, table: str, recommended: str, best: str) -> str:
    """Say how the recommended entry stands against the best one, and against all columns."""
    scale = Scale(result.scoring)
    summary = result.by_entry(table)
    score, error = summary.loc[best, ["score", "std_error"]]
    found = "No size scores better."
    if recommended != best:
        found = (
            f"That is within one standard error of the best score, {scale.text(score)} ± "
            f"{scale.error_text(error, score)} for {best}."
        )
    size = summary.at[recommended, "n_features"]
    if summary["n_features"].max() == size < summary["size"].max():
        found += " It is the largest size that was tried, so try larger ones."
    return f"{found} {_against_rivals(result, table, recommended, [BASELINE])}".strip()


def _against_rivals(result: ScoreAnalysis, table: str, best: str, rivals: list[str]) -> str:
    """Say which rivals the entry `best` differs from, by corrected t-tests with Holm's adjustment.

    Of the rivals, only BASELINE may have a higher mean. One that failed on a fold is left out.
    """
    scores = result.fold_scores(table)
    ratio = result.test_to_train(table)
    rivals = [method for method in rivals if scores[method].notna().all()]
    p_values = holm([corrected_t_test(scores[best] - scores[m], ratio)[1] for m in rivals])
    alike = [method for method, p in zip(rivals, p_values, strict=True) if p >= ALPHA]
    behind = [m for m in rivals if m not in alike and scores[m].mean() < scores[best].mean()]
    sentences = [
        f"It is clearly ahead of {listing(behind)}." if behind else "",
        f"These folds cannot tell it from {listing(alike, 'or')}." if alike else "",
        "Keeping all columns is clearly better." if len(alike + behind) < len(rivals) else "",
    ]
    return " ".join(filter(None, sentences))


def _verdict_over_tables(result: ScoreAnalysis) -> tuple[str, str]:
    test = result.friedman()
    means = _means_over_tables(result)
    best = next(method for method in test.ranks if method != BASELINE)
    scale = Scale(result.scoring)
    score, baseline = (scale.text(means.at[m, "score"]) for m in (best, BASELINE))
    answer = f"{best} ranks best of the selectors over {test.tables} tables"
    if "failed" not in (score, baseline):
        answer += (
            f": {score} {scale.name} with a mean size of "
            f"{size_text(means.at[best, 'size'])}, against {baseline} with all columns"
        )
    friedman = f"Friedman test, p = {test.p_value:.2g}"
    if test.p_value >= ALPHA:
        return f"{answer}.", f"These tables cannot tell the methods apart ({friedman})."
    apart = [m for m in test.ranks if test.ranks[m] - test.ranks[best] > test.critical_difference]
    lead = f"clearly ahead of {listing(apart)}" if apart else "not clearly ahead of any"
    return f"{answer}.", f"The methods differ ({friedman}), and {best} is {lead}."


def _means_over_tables(result: ScoreAnalysis) -> pd.DataFrame:
    """Return each entry's mean score and size over the tables that have any score."""
    summary = pd.concat(map(result.by_entry, result.tables["table"]))
    scored = summary.groupby("table").filter(lambda table: table["score"].notna().any())
    by_method = scored.groupby(level=0)[["score", "size"]]
    return by_method.agg(lambda values: values.mean(skipna=False))
