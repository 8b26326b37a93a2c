"""The roles of columns reach the selector, the result, the output and the saved selection."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featsieve import MRMR, read_table

SELECT = "select patients.csv -t diagnosis"


@pytest.mark.filterwarnings("ignore:n_features is 4")
def test_groups_order_adjust_and_together(cli):
    table = read_table("patients.csv")
    table["patient_id"] = np.arange(600) // 2
    table.to_csv("t.csv", index=False)
    y, groups, order = (table.pop(name) for name in ("diagnosis", "patient_id", "visit_date"))
    selector = MRMR(4, adjust=["age"], together=[["glucose", "sex"], ["bmi", "clinic"]])
    selector.fit(table, y, groups=groups, order=order)
    flags = (
        "--groups 1 --order visit_date --adjust age --together glucose,sex --together bmi,clinic"
    )
    result = cli(f"select t.csv -t last -m mrmr -k 4 {flags} --json --save s.json -o 1.csv").json
    assert result["selected"] == list(table.columns[selector.selected_])
    assert (result["groups"], result["order"]) == ("patient_id", "visit_date")
    assert list(read_table("1.csv"))[-4:] == ["age", "patient_id", "visit_date", "diagnosis"]
    cli("apply s.json t.csv -o 2.csv")
    assert Path("2.csv").read_bytes() == Path("1.csv").read_bytes()


@pytest.mark.parametrize(
    ("flags", "outcomes", "words"),
    [
        ("-t age --event insured", ["age", "insured"], "(a survival time, with events in insured)"),
        ("-t diagnosis -t age", ["diagnosis", "age"], "for diagnosis and age (2 targets)"),
    ],
)
def test_a_target_of_two_columns(flags, outcomes, words, cli):
    run = cli(f"select patients.csv {flags} -k 2 --save s.json -o 1.csv")
    assert words in run.out, run.err
    assert list(read_table("1.csv"))[2:] == outcomes
    cli("apply s.json patients.csv -o 2.csv")
    assert Path("2.csv").read_bytes() == Path("1.csv").read_bytes()
    assert cli(f"inspect patients.csv {flags} --json").json["target"] == outcomes


def test_all_relevant_may_keep_nothing(cli):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 9))).add_prefix("x")
    noise.assign(y=["a", "b"] * 40).to_csv("t.csv", index=False)
    run = cli("select t.csv -t y -m all-relevant --fdr 0.01 --save s.json -o 1.csv --report r.html")
    assert "kept 0 of 9 columns" in run.out, run.err
    cli("apply s.json t.csv -o 2.csv")
    assert list(read_table("1.csv")) == list(read_table("2.csv")) == ["y"]
    assert "--fdr does not apply to mrmr" in cli("select t.csv -t y -m mrmr --fdr 0.1").err


def test_a_leak_comes_first(cli, monkeypatch):
    table = pd.read_csv("patients.csv")
    table.assign(billed=table["diagnosis"].str.upper()).to_csv("patients.csv", index=False)
    for command in (f"{SELECT} -m mrmr", "inspect patients.csv -t diagnosis"):
        run = cli(command)
        assert run.out.startswith("Warning: Column 'billed' is a probable leak")
        assert "probable leak" in run.err  # the result may have gone to a file
        assert "probable leak" in cli(command, "--json").json["warnings"][0]
    assert cli(f"{SELECT} -m mrmr --json").json["leaks"] == ["billed"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "probable leak" not in cli(f"{SELECT} -m mrmr").err


def test_the_terminal_shows_the_evidence_for_each_pick(cli):
    result, out = cli(f"{SELECT} -m mrmr --json").json, cli(f"{SELECT} -m mrmr").out
    first = result["columns"][0]
    assert f"the kept columns score {result['validation']['kept']:.1%}" in out
    line = next(line.split() for line in out.splitlines() if line.split()[:1] == ["1"])
    assert line[:3] == ["1", first["column"], "100%"]
    assert "<0.001" in line
    assert "per SD" in cli("select patients.csv -t glucose -m mrmr").out


def test_rmfs_says_that_it_is_not_the_published_method(cli):
    assert "the published method is --set augment=copies" in cli(f"{SELECT} -m rmfs").out
    assert "changed form" in cli(f"{SELECT} -m rmfs -k 3").out
    assert "changed form" not in cli(f"{SELECT} -m rmfs-published").out


def test_quiet(cli):
    run = cli(f"{SELECT} -m mrmr --quiet -o out.csv")
    assert (run.err, run.out) == ("", cli(f"{SELECT} -m mrmr").out)
    assert cli("select patients.csv -t nothing -q").err.startswith("Error")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--event diagnosis", "both the target and the event"),
        ("-t age --event insured", "one --target"),
        ("--groups clinic --keep clinic", "both kept and the groups"),
        ("--adjust age --together age,sex", "and adjusted for"),
    ],
)
def test_roles_that_clash(flags, message, cli):
    assert message in cli(f"{SELECT} {flags}").err
