"""A selection saved from Python or by the command line applies to any frame."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from table_forms import EXAMPLE

from featsieve import MRMR, InputError, load_selection, read_table, save_selection
from featsieve.cli import main

FORMAT_1 = Path(__file__).parent / "cli" / "fixtures" / "selection_format_1.json"
X = read_table(EXAMPLE)
y = X.pop("diagnosis")


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table])
def test_it_transforms_as_the_selector_did(library, tmp_path):
    selector = MRMR(4, keep=["smoker"]).fit(X, y)
    save_selection(selector, tmp_path / "s.json")
    saved, expected = load_selection(tmp_path / "s.json"), selector.transform(X)
    shuffled = library(X.drop(columns="country").iloc[:, ::-1])
    assert saved.transform(shuffled).equals(library(expected))
    assert saved.get_feature_names_out().tolist() == list(expected)
    assert (saved.content["method"], saved.content["options"]["n_features"]) == ("mrmr", 4)
    with pytest.raises(InputError, match="lacks 'smoker'"):
        saved.transform(library(X.drop(columns="smoker")))


def test_format_1_opens_whole():
    saved = load_selection(FORMAT_1)
    assert list(saved.transform(X)) == ["glucose", "systolic_bp", "chest_pain"]
    assert saved.explain()["reason"][0] == "most relevant"
    assert len(saved.explain()) == saved.content["n_candidates"]


def test_an_array_goes_by_position_and_it_serves_in_a_pipeline(tmp_path):
    numbers = X.select_dtypes("number").to_numpy()
    selector = MRMR(3).fit(numbers, y)
    save_selection(selector, tmp_path / "s.json")
    saved = load_selection(tmp_path / "s.json")
    model = clone(make_pipeline(saved, DecisionTreeClassifier())).fit(numbers, y)
    np.testing.assert_array_equal(model[:-1].transform(numbers), selector.transform(numbers))
    with pytest.raises(InputError, match="no column names"):
        saved.transform(numbers[:, 1:])


def test_the_command_line_applies_what_python_saved(tmp_path):
    selector, saved, out = MRMR(3), tmp_path / "s.json", tmp_path / "out.csv"
    with pytest.raises(NotFittedError):
        save_selection(selector, saved)
    save_selection(selector.fit(X, y), saved, target="diagnosis")
    assert main(["apply", str(saved), str(EXAMPLE), "-o", str(out)]) == 0
    assert list(read_table(out)) == [*selector.get_feature_names_out(), "diagnosis"]
