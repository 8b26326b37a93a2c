"""What `select -o` and `apply` write reads back with the same rows, values and types.

Set FEATSIEVE_ROUND_TRIPS for more seeds.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from table_forms import values

from featsieve import read_table
from featsieve.io.text import delimited
from featsieve.io.writing import EXTENSIONS

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")

N_SEEDS = int(os.environ.get("FEATSIEVE_ROUND_TRIPS", "2"))
DIALECTS = [
    {},
    {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y %H:%M:%S"},
    {"sep": "\t", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"},
    {"decimal": ",", "date_format": "%m/%d/%Y %H:%M:%S", "na_rep": "?"},
]


def seeded_table(rng, n_rows):
    """The first two columns show the decimal mark and the order of dates, which others do not."""
    days = {"year": 2024, "month": rng.integers(1, 13, n_rows), "day": rng.integers(1, 13, n_rows)}
    table = pd.DataFrame(
        {
            "half": rng.integers(9, size=n_rows) + 0.05,
            "late": pd.Timestamp(2024, 1, 25, 10, 30, 5),
            "milli": (rng.integers(100, 999, n_rows) * 10 + 1) / 1000,
            "day": pd.to_datetime(days),
            "real": rng.normal(size=n_rows) * 10.0 ** rng.integers(-20, 20, n_rows),
            "count": rng.integers(-99, 99, n_rows),
            "long": pd.array(rng.integers(2**60, 2**61, n_rows), "Int64"),
            "code": np.resize(["007", "120", "5"], n_rows),
            "word": rng.choice(
                ["Île", "a, b;c", 'say "hi"', "男", "two\nlines", '5" nail'], n_rows
            ),
            "flag": pd.array(rng.random(n_rows) < 0.5, "boolean"),
            "wait": pd.to_timedelta(rng.integers(200_000, size=n_rows), "s"),
        }
    )
    table = table.mask((rng.random(table.shape) < 0.15) & (np.arange(n_rows) > 2)[:, None])
    return table.assign(y=np.resize(["ill", "well"], n_rows))


def assert_reads_back(path, expected):
    if path.endswith(".arff"):  # it has no booleans and no durations
        expected = expected.copy()
        for name, column in expected.items():
            if column.dtype.kind == "b":
                expected[name] = column.astype(object).map({True: "true", False: "false"})
            elif column.dtype.kind == "m":
                expected[name] = (
                    column.dt.total_seconds()
                    .convert_dtypes()
                    .astype(float if column.hasnans else int)
                )
    found = read_table(path)
    assert values(found) == values(expected)
    assert [dtype.kind for dtype in found.dtypes] == [dtype.kind for dtype in expected.dtypes]


@pytest.mark.parametrize("seed", range(N_SEEDS))
@pytest.mark.parametrize("extension", [*EXTENSIONS, ""])
def test_seeded_tables(extension, seed, cli, monkeypatch):
    rng = np.random.default_rng([seed, len(extension)])
    n_pieces = 5 if seed % 2 else 1
    dialect = (seed // 4 + seed + [*EXTENSIONS, ""].index(extension) + 1) % len(DIALECTS)
    table = seeded_table(rng, 24 * n_pieces)
    table.to_csv("in.csv", index=False, **DIALECTS[dialect])
    monkeypatch.setattr(delimited, "_MIN_LINES", 0)
    monkeypatch.setattr(
        delimited, "piece_bytes", lambda _: Path("in.csv").stat().st_size // n_pieces
    )
    whole = read_table("in.csv")
    assert values(whole) == values(table)

    kept = ["milli", "day", *rng.choice(table.columns[4:-1], 4, replace=False)]
    flags = f"-t y -m ig -k {len(kept)} --keep {','.join(kept)} --save s.json --json"
    selected = cli(f"select in.csv {flags} -o selected{extension}").json["selected"]
    assert_reads_back(f"selected{extension}", whole[[*selected, "y"]])

    # New rows have no target, and some have no value at all in the kept columns.
    new = table.drop(columns="y")
    new.loc[[5, len(new) - 1], kept] = None
    new.to_csv("new.csv", index=False, **DIALECTS[dialect])
    assert cli(f"apply s.json new.csv -o applied{extension}").status == 0
    assert_reads_back(f"applied{extension}", read_table("new.csv")[selected])


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("x;z;y\n4,896;0,5;a\n1,125;1,5;b\n", "", [4.896, 1.125]),
        ("x;z;y\n4.896;0.5;a\n1.125;1.5;b\n", "", [4.896, 1.125]),
        ("x;z;y\n4.896;0,5;a\n1.125;1,5;b\n", "", [4896, 1125]),
        ("x,z,y\n-999,1,a\n2.5,1,b\n", "--gaps -999", [None, 2.5]),
        ("x,z,y\nunknown,1,a\nred,1,b\n", "--header --gaps unknown", [None, "red"]),
    ],
)
def test_a_spelling_that_rests_on_what_the_output_lacks(text, flags, expected, cli):
    Path("t.csv").write_text(text)
    assert cli(f"select t.csv -t y -m ig -k 1 --keep x {flags} -o out.csv").status == 0
    assert values(read_table("out.csv"))["x"] == expected


@pytest.mark.parametrize("cells", [["1 of 3", "2 of 3"], ["a;b", "c;d"], ["a,b", "c,d"]])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv"])
def test_a_single_column_is_not_split(cells, output, cli):
    pd.DataFrame({"x": cells}).to_parquet("new.parquet")
    Path("s.json").write_text('{"format": 1, "selected": ["x"]}')
    cli(f"apply s.json new.parquet -o {output}")
    assert values(read_table(output)) == {"x": cells}


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("source", ["new.csv", "new.tsv", "new.xlsx", "one.csv"])
def test_apply_keeps_a_row_of_empty_cells(source, output, cli):
    new = pd.DataFrame({"x": [None, 1.5, None, 2.5], "z": [None, "a", None, "b"]})
    new.to_csv("new.csv", index=False)
    new.to_csv("new.tsv", index=False, sep="\t")
    new.to_excel("new.xlsx", index=False, engine="xlsxwriter")
    Path("one.csv").write_text("x\n\n1.5\n\n2.5\n")
    Path("s.json").write_text('{"format": 1, "selected": ["x"]}')
    assert cli(f"apply s.json {source} -o {output}").status == 0
    assert values(read_table(output)) == {"x": [None, 1.5, None, 2.5]}


@pytest.mark.parametrize("source", ["new.csv", "new.parquet"])
def test_apply_keeps_as_text_what_was_text(source, cli):
    Path("old.csv").write_text("zip,y\n" + "01234,a\n12345,b\n" * 6)
    Path("new.csv").write_text("zip\n12345\n")
    pd.DataFrame({"zip": [12345]}).to_parquet("new.parquet")
    cli("select old.csv -t y -m ig -k 1 --save s.json")
    cli(f"apply s.json {source} -o out.parquet")
    assert values(read_table("out.parquet")) == {"zip": ["12345"]}


@pytest.mark.parametrize(
    ("codes", "flag"),
    [(["250.1", "250.10"], "all"), (["038.9", "38.9"], "1"), (["1.2.10", "01.02.10"], "code")],
)
def test_categorical_keeps_the_spelling(codes, flag, cli):
    rows = "".join(f"{codes[n % 2]},{n % 3},{n % 2 * 9 + n / 100}\n" for n in range(40))
    Path("t.csv").write_text("code,grade,y\n" + rows)
    flags = f"-t y -m ig -k 2 --categorical {flag} --save s.json --json"
    result = cli(f"select t.csv {flags} -o first.parquet").json
    assert (result["selected"][0], result["target_kind"]) == ("code", "numeric")
    assert result["columns"][0]["relevance"] > 0.5
    cli("apply s.json t.csv -o second.xlsx")
    for name in ("first.parquet", "second.xlsx"):
        assert read_table(name).loc[:1, ["code", "grade"]].values.tolist() == [
            [codes[0], 0],
            [codes[1], 1],
        ]


@pytest.mark.parametrize(
    ("first_name", "n_listed", "form"),
    [("no", 60, ""), ("", 58, ""), ("no", 58, "03"), ("", 60, ".1f")],
)
def test_labels_are_not_joined_on_a_running_number(first_name, n_listed, form, cli):
    samples = np.random.default_rng(0).permutation(60)[:n_listed] + 1
    states = np.where(samples % 2, "ill", "well")
    rows = "".join(f"{n + 1},{samples[n]:{form}},{states[n]}\n" for n in range(n_listed))
    Path("sheet.csv").write_text(f"{first_name},sample,state\n{rows}")
    Path("t.csv").write_text(",odd\n" + "".join(f"{n},{n % 2}\n" for n in range(1, 61)))
    command = "select t.csv --labels sheet.csv -t state -m ig --save s.json"
    refusal = cli(command)
    assert refusal.status == 2
    assert "'sample'. Name the one to join on with --labels-key" in refusal.err
    assert "by its column 'sample'" in cli(f"{command} --labels-key sample").err
    assert json.loads(Path("s.json").read_text())["reading"]["labels_key"] == "sample"
    cli("apply s.json t.csv --labels sheet.csv -o out.csv")
    joined = read_table("out.csv").dropna()
    assert ((joined["state"] == "ill") == joined["odd"]).tolist() == [True] * n_listed


def test_labels_that_differ_only_by_leading_zeros_are_not_confused(cli):
    Path("t.csv").write_text("id,x\n007,1\n7,2\na,3\n")
    Path("sheet.csv").write_text("id,y\n007,p\na,q\n")
    Path("s.json").write_text('{"format": 1, "selected": ["x", "y"]}')
    assert "lacks '7'" in cli("apply s.json t.csv --labels sheet.csv -o out.csv").err
    assert read_table("out.csv")["y"].isna().tolist() == [False, True, False]
