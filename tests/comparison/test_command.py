"""`featsieve compare`."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from featsieve import compare
from featsieve.cli import main

QUICK = ["--methods", "fcbf,ig", "--classifiers", "nb", "--folds", "3"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    table = pd.DataFrame(rng.normal(size=(90, 3)).round(3), columns=["a", "b", "c"])
    table = table.assign(a=table["a"] + 3 * y, site=np.arange(90) // 10, y=y)
    monkeypatch.chdir(tmp_path)
    table.to_csv("one.csv", index=False)
    table.iloc[::-1, ::-1].to_csv("two.csv", index=False)
    return table


def run(capsys, *arguments):
    status = main(["compare", *QUICK, *arguments])
    return status, *capsys.readouterr()


def test_json_equals_the_library_s_result(table, capsys):
    status, out, _ = run(capsys, "one.csv", "-t", "y", "--json", "--groups", "site", "-k", "2")
    how = {"methods": ["fcbf", "ig"], "classifiers": "nb", "cv": 3, "n_features": 2}
    expected = compare(table[["a", "b", "c"]], table["y"], groups=table["site"], **how)
    assert status == 0
    scores = [row["score"] for row in json.loads(out)["scores"]]
    assert scores == pytest.approx(expected.scores["score"].tolist())


def test_sizes_weights_and_order_equal_the_library_s(table, capsys):
    table.assign(w=np.arange(90) % 3 + 1).to_csv("one.csv", index=False)
    flags = ["-k", "1,3", "--weight", "w", "--order", "site"]
    found = json.loads(run(capsys, "one.csv", "-t", "y", "--json", *flags)[1])
    how = {"methods": ["fcbf", "ig"], "classifiers": "nb", "cv": 3, "n_features": [1, 3]}
    y, weights = table.pop("y"), np.arange(90) % 3 + 1
    expected = compare(table, y, sample_weight=weights, order="site", **how)
    assert [row["score"] for row in found["scores"]] == pytest.approx(
        list(expected.scores["score"])
    )
    assert found["recommended_size"] == {"one.csv": expected.recommended_size()}


def test_notes_name_options_as_flags(table, capsys, tmp_path):
    err = run(capsys, "one.csv", "-t", "y", "--max-rows", "20", "--report", "r.html")[2]
    assert "Raise --max-rows" in err
    assert "Raise --max-rows" in (tmp_path / "r.html").read_text("utf-8")


def test_it_prints_the_verdict_and_writes_its_files(table, capsys, tmp_path):
    status, out, err = run(capsys, "one.csv", "-t", "y", "--report", "r.html", "-o", "r.tex")
    assert status == 0
    assert out.startswith("fcbf leads the selectors")
    assert out.splitlines()[0] in (tmp_path / "r.html").read_text("utf-8")
    assert (tmp_path / "r.tex").read_text().startswith(r"\begin{tabular}")
    assert "Wrote r.html" in err


def test_columns_are_found_by_name_in_each_file(table, capsys):
    _, out, _ = run(capsys, "one.csv", "two.csv", "-t", "y", "--keep", "c", "--json")
    result = json.loads(out)
    assert result["friedman"]["tables"] == 2
    assert [row["share"] for row in result["frequency"] if row["column"] == "c"] == [1] * 4
    assert "mean rank" in run(capsys, "one.csv", "two.csv", "-t", "y")[1]


def test_a_sparse_file_keeps_its_names(table, capsys):
    dump_svmlight_file(table[["a", "b"]], table["y"], "t.svm", zero_based=False)
    best = json.loads(run(capsys, "t.svm", "--json")[1])["frequency"][0]["column"]
    main(["select", "t.svm", "-m", "fcbf", "--json"])
    assert best == json.loads(capsys.readouterr().out)["selected"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "seive"], "Did you mean 'sieve'"),
        (["--folds", "1"], "number of folds"),
        (["-k", "0"], "must be a whole number"),
        (["-k", "2,x"], "-k takes a number"),
        (["--report", "one.csv"], "never overwritten"),
        (["-o", "r.docx"], ".tex"),
        (["--groups", "y"], "both the target and the groups"),
        (["./one.csv"], "given twice"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(table, capsys, arguments, message):
    status, out, err = run(capsys, "one.csv", "-t", "y", *arguments)
    assert (status, out) == (2, "")
    assert message in err
