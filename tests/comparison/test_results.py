"""What a `Comparison` concludes from known scores, and how it is written out."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from featsieve import Comparison, InputError, OptionError
from featsieve.report.text import Scale

WOBBLE = np.array([0.01, -0.01, 0.02, -0.02, 0.0])
HOSTILE = "=1+1|<b>*a*_[x](y)$&%#\\\x1b[31m血压"


def comparison(means, tables=("t",), guess=0.5):
    """Five folds and two classifiers around the given means; method i keeps the first i columns."""
    scores, selections = [], []
    for table in tables:
        for i, (method, mean) in enumerate(means.items()):
            for fold, wobble in enumerate(np.roll(WOBBLE, i)):
                kept = np.arange(i or 4)
                selections.append((table, method, fold, len(kept), 0.1, "", kept))
                scores += [(table, method, c, fold, mean + wobble, "") for c in ("nb", "1nn")]
    frame = lambda rows, names: pd.DataFrame(rows, columns=names.split())  # noqa: E731
    folds = [(table, fold, 80, 20, guess) for table in tables for fold in range(5)]
    return Comparison(
        frame(scores, "table method classifier fold score error"),
        frame(selections, "table method fold size seconds error kept"),
        frame(folds, "table fold train_rows test_rows guess"),
        frame([(table, 100, 4) for table in tables], "table rows columns"),
        {table: [HOSTILE, "b", "c", "d"] for table in tables},
        "accuracy",
        [],
    )


@pytest.fixture
def result():
    return comparison({"all columns": 0.8, "good": 0.95, "close": 0.801, "poor": 0.6})


def test_summary(result):
    summary = result.summary()
    assert summary["score"].tolist() == pytest.approx([0.8, 0.95, 0.801, 0.6])
    assert summary["size"].tolist() == [4, 1, 2, 3]
    assert summary["std_error"][0] == pytest.approx(WOBBLE.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4))
    assert summary[["wins", "ties", "losses"]].to_numpy().tolist()[1:] == (2 * np.eye(3)).tolist()


def test_wins_by_test_and_by_plain_means(result):
    assert result.wins().set_index("method").loc["close"].tolist() == [0, 2, 0]
    assert result.wins(alpha=None).set_index("method").loc["close"].tolist() == [2, 0, 0]
    assert result.wins("good")["losses"].tolist() == [2, 2, 2]
    with pytest.raises(OptionError, match="Did you mean 'good'"):
        result.wins("god")


def test_tests_cover_every_pair(result):
    tests = result.tests().set_index(["method", "against"])
    assert len(tests) == 6
    assert tests.loc[("good", "all columns"), "gain"] == pytest.approx(0.15)
    assert tests.loc[("good", "all columns"), "p_holm"] < 0.05
    assert tests.loc[("close", "all columns"), "p_value"] > 0.9


@pytest.mark.parametrize(
    ("means", "verdict"),
    [
        (
            {"all columns": 0.9, "a": 0.91, "b": 0.7},
            "a leads the selectors, at 91.0% accuracy with 1 of 4 columns, "
            "against 90.0% with all of them. "
            "It is clearly ahead of b. These folds cannot tell it from all columns.",
        ),
        ({"all columns": 0.95, "a": 0.7}, "Keeping all columns is clearly better."),
        ({"all columns": 0.5, "a": 0.51}, "No selection clearly beats guessing"),
        ({"all columns": 0.9, "a": np.nan}, "No method ran on every fold."),
    ],
)
def test_the_verdict_claims_no_more_than_the_folds_show(means, verdict):
    assert verdict in comparison(means).verdict()


def at_sizes(means):
    """One method, with the given mean at each size."""
    result = comparison({"all columns": 0.8, **means})
    for frame in (result.scores, result.selections):
        sizes = pd.to_numeric(frame["method"], errors="coerce")
        frame.insert(2, "n_features", sizes)
        frame["method"] = np.where(sizes.isna(), "all columns", "m")
    return result


@pytest.mark.parametrize(
    ("means", "size", "words"),
    [
        (
            {1: 0.7, 2: 0.8895, 3: 0.9},
            2,
            "within one standard error of the best score, 90.0% ± 1.1",
        ),
        ({1: 0.7, 2: 0.8893, 3: 0.9}, 3, "try larger ones"),
        ({1: 0.9, 2: 0.7, 3: 0.9}, 1, "No size scores better"),
        ({1: np.nan, 2: 0.9, 3: 0.7}, 2, "Keep 2 of 4 columns"),
    ],
)
def test_the_recommended_size_is_the_least_within_one_standard_error(means, size, words):
    """The standard error here is 0.01061."""
    assert at_sizes(means).recommended_size() == size
    assert words in at_sizes(means).verdict()


@pytest.mark.parametrize(
    ("scoring", "name", "score", "error", "texts"),
    [
        ("roc_auc", "ROC AUC", 0.74123, 0.006523, ("0.741", "0.007")),
        ("r2", "R²", -0.00012, 0.006523, ("0.000", "0.007")),
        ("f1_macro", "F1 macro", 1.0, 0.0, ("1.000", "0.000")),
        ("neg_log_loss", "negative log loss", -0.04567, 0.006523, ("-0.0457", "0.0065")),
        ("neg_max_error", "negative max error", -12345.6, 652.3, ("-12,346", "652")),
    ],
)
def test_an_error_has_the_decimals_of_its_score(scoring, name, score, error, texts):
    scale = Scale(scoring)
    assert (scale.name, scale.text(score), scale.error_text(error, score)) == (name, *texts)


def test_ranks_need_several_tables_and_put_a_failure_last(result):
    with pytest.raises(InputError, match="two or more tables"):
        result.friedman()
    several = comparison({"all columns": 0.8, "a": np.nan, "b": 0.9}, tables="tuvwxy")
    assert several.friedman().ranks == {"b": 1, "all columns": 2, "a": 3}
    assert several.verdict().startswith("b ranks best of the selectors over 6 tables: 90.0%")
    assert several.verdict().endswith("b is clearly ahead of a.")
    assert json.loads(several.to_json())["friedman"]["tables"] == 6


def test_csv_keeps_full_precision_and_starts_no_formula(result, tmp_path):
    text = result.to_csv(tmp_path / "out.csv", part="tests")
    assert (tmp_path / "out.csv").read_bytes() == text.encode()
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(text)), result.tests())
    assert pd.read_csv(io.StringIO(result.to_csv(part="frequency")))["column"][0] == f"'{HOSTILE}"


def test_json_is_strict_and_keeps_names_as_they_are(result):
    content = json.loads(result.to_json(), parse_constant=pytest.fail)
    assert content["summary"][0]["stability"] is None
    assert content["frequency"][0]["column"] == HOSTILE
    assert len(content["scores"]) == 4 * 2 * 5


def test_markdown_shows_names_as_text(result):
    html = MarkdownIt().enable("table").render(result.to_markdown(part="frequency"))
    assert "<td>=1+1|&lt;b&gt;*a*_[x](y)$&amp;%#\\ [31m血压</td>" in html
    assert "| good | 95.0% | 1.1 | 1 | 1.00 | 0.100 | 2/0/0 |" in result.to_markdown()


def test_latex_shows_names_as_text(result):
    escaped = r"\textbar{}\textless{}b\textgreater{}{*}a{*}\_{[}x{]}(y)\$\&\%\#\textbackslash{}"
    assert escaped in result.to_latex(part="frequency")
    assert result.to_latex().startswith(r"\begin{tabular}{lrrrrrr}")
    with pytest.raises(OptionError, match="Did you mean 'summary'"):
        result.to_latex(part="sumary")


def test_printing_cannot_steer_the_terminal():
    printed = repr(comparison({"all columns": 0.8, HOSTILE: 0.9}))
    assert "血压" in printed
    assert "\x1b" not in printed
