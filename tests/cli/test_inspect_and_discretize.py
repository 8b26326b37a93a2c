from pathlib import Path

import numpy as np
import pandas as pd

from featsieve import read_table


def test_inspect_describes_each_column(cli):
    columns = {row["column"]: row for row in cli("inspect patients.csv --json").json["columns"]}
    table = pd.read_csv("patients.csv")
    assert list(columns) == list(table)
    assert [row["levels"] for row in columns.values()] == table.nunique().tolist()
    assert np.allclose([row["missing_share"] for row in columns.values()], table.isna().mean())
    kinds = [columns[name]["kind"] for name in ("age", "visit_date", "smoker", "clinic")]
    assert kinds == ["number", "date", "boolean", "text"]
    screened = {name: row["screened"] for name, row in columns.items() if row["screened"]}
    assert screened == {"patient_id": "identifier", "country": "constant"}


def test_inspect_finds_a_leak_in_a_wide_table(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 300))).add_prefix("x")
    table["y"] = rng.choice(["ill", "well"], 80)
    table["x250"] = (table["y"] == "ill") + rng.random(80) / 2
    table.to_csv("t.csv", index=False)
    out = cli("inspect t.csv -t y").out
    assert [line.split()[1] for line in out.splitlines() if "suspiciously" in line] == ["x250"]
    assert "201 more" in out
    assert "x299" in cli("inspect t.csv --all").out


def test_inspect_reports_stray_words_and_goes_on(cli):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n}.5,a\n" for n in range(20)) + "lost,b\n")
    run = cli("inspect t.csv --json")
    assert "Note: 'lost' in column 'x' on line 22" in run.err
    assert run.json["columns"][0]["kind"] == "number"


def test_discretize(cli):
    rows = (f"{n}.0,2024-01-0{n},00{n % 2},{n % 2},{'ab'[n > 4]}\n" for n in range(1, 9))
    Path("t.csv").write_text("x,day,code,z,y\n" + "".join(rows) + "?,,001,1,b\n")
    cuts = cli("discretize t.csv -t y --json -o coded.csv").json["cuts"]
    assert cuts == {"x": [4.5], "day": ["2024-01-04 12:00:00"], "z": []}
    lines = Path("coded.csv").read_text().splitlines()
    assert [*lines[:2], *lines[-2:]] == [
        "x,day,code,z,y",
        "0,0,001,0,a",
        "1,1,000,0,b",
        ",,001,0,b",
    ]
    assert "2 cut, 1 left as one bin" in cli("discretize t.csv -t y -o coded.arff").out
    assert read_table("coded.arff")["x"].cat.categories.tolist() == ["0", "1"]


def test_discretize_a_sparse_file(cli):
    Path("t.svm").write_text("".join(f"{int(n > 3)} 2:{n}\n" for n in range(8)))
    assert cli("discretize t.svm --json").json["cuts"] == {"f1": [], "f2": [3.5]}
    cli("discretize t.svm -o coded.csv")
    assert read_table("coded.csv")["f2"].tolist() == [0] * 4 + [1] * 4
