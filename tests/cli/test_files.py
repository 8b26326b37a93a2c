"""What the commands make of awkward files, and what they carry from one file to the next."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from table_forms import values

from featsieve import read_table

QUICK = "-m ig -k 1"


def apply(cli, names, source, output):
    Path("s.json").write_text(json.dumps({"format": 1, "selected": names}))
    return cli("apply s.json", source, "-o", output)


def test_apply_reads_a_file_as_select_did(cli):
    rows = [[f"{n + 1},250", "ab"[n % 2], -999 if n == 3 else n] for n in range(8)]
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"x": range(99), "y": "a", "z": 0}).to_excel(book, sheet_name="A")
        pd.DataFrame(rows, columns=["x", "y", "z"]).to_excel(book, sheet_name="B", index=False)
    flags = "--decimal comma --sheet B --gaps -999 --skip-lines 9 --keep x,z"
    assert cli(f"select t.xlsx -t y -m ig {flags} --save s.json -o first.parquet").status == 0
    cli("apply s.json t.xlsx -o second.parquet")
    first = values(read_table("first.parquet"))
    assert (first["x"][0], first["z"][3], len(first["x"])) == (1.25, None, 7)
    assert values(read_table("second.parquet")) == first
    cli("apply s.json t.xlsx --decimal point -o third.parquet")
    assert read_table("third.parquet")["x"][0] == 1250


def test_apply_uses_a_habit_only_where_it_applies(cli):
    old = "dose;day;y\nmg;date;\n" + "1,250;01/02/2024;à\n2,500;03/02/2024;b\n" * 4
    Path("old.csv").write_bytes(old.encode("cp850"))
    flags = "--decimal comma --date-order dmy --skip-lines 2 --encoding cp850 --separator ;"
    assert cli(f"select old.csv -t y -m ig --keep dose,day {flags} --save s.json").status == 0

    def applied(content):
        Path("new.csv").write_bytes(content)
        assert cli("apply s.json new.csv -o new.parquet").status == 0
        return [column[0] for column in values(read_table("new.parquet")).values()]

    assert applied(old.encode("cp850")) == [1.25, pd.Timestamp(2024, 2, 1), "à"]
    other = 'dose,day,y\n"1,250",02/25/2024,à\n0.5,01/02/2024,b\n'
    assert applied(other.encode()) == [1250, pd.Timestamp(2024, 2, 25), "à"]


@pytest.mark.parametrize("extension", [".csv", ".xlsx", ".parquet", ".feather", ".arff"])
def test_row_labels_are_written(extension, cli):
    Path("t.csv").write_text(",a,b,y\nS1,0.5,1,0\nS2,1.5,1,1\nS3,0.5,2,0\n")
    cli(f"select t.csv -t y {QUICK} --save s.json -o first{extension}")
    cli(f"apply s.json t.csv -o second{extension}")
    for name in ("first", "second"):
        table = read_table(name + extension)
        labels = table.pop("row_label") if extension == ".arff" else table.index
        assert (list(labels), list(table)) == (["S1", "S2", "S3"], ["a", "y"])
    if extension == ".csv":
        assert Path("first.csv").read_text().startswith(",a,y\nS1,0.5,0\n")
    if extension == ".parquet":
        assert pd.read_parquet("first.parquet").index.tolist() == ["S1", "S2", "S3"]


@pytest.mark.parametrize(
    ("source", "output", "is_refused"),
    [
        ("in/*.csv", "in/out.csv", True),
        ("**/*.csv", "in/deep/out.csv", True),
        ("in", "in/out", True),
        ("in/*.csv", "in/out.parquet", False),
        ("in/*.csv", "in/deep/out.csv", False),
    ],
)
def test_an_output_cannot_join_its_input(source, output, is_refused, cli):
    Path("in/deep").mkdir(parents=True)
    Path("patients.csv").rename("in/1.csv")
    run = cli(f"select {source} -t last {QUICK} -o {output}")
    assert ("would become a part" in run.err, Path(output).exists()) == (is_refused, not is_refused)


def test_a_skipped_line_takes_no_equal_line_with_it(cli):
    Path("t.csv").write_text("x,y\n" + "1,a\n2,b\n" * 9)
    cli(f"select t.csv -t y {QUICK} --skip-lines 2 --save s.json")
    cli("apply s.json t.csv -o out.csv")
    assert len(read_table("out.csv")) == 17


def test_a_flag_that_does_not_apply_is_an_error(cli):
    assert "Error: --sheet does not apply" in cli("inspect patients.csv --sheet B").err


def test_a_message_names_flags(cli):
    Path("t.csv").write_text("day;x;y\n01/02/2024;1,234;a\n")
    assert "Give --date-order dmy or --date-order mdy." in cli("inspect t.csv").err
    assert "Give --decimal point or --decimal comma." in cli("inspect t.csv --date-order dmy").err


def test_lists_are_split_at_a_full_width_comma_unless_a_name_holds_it(cli):
    rows = "".join(f"{n},{n % 3},{n % 2},{n % 4},{n % 2}\n" for n in range(12))
    Path("t.csv").write_text(f"序号,年龄,高，低,b,y\n{rows}", "utf-8")
    for listed, left in [("序号，年龄", {"高，低", "b"}), ("高，低,序号，b", {"年龄"})]:
        result = cli(f"select t.csv -t y {QUICK} --json --exclude {listed}").json
        assert {row["column"] for row in result["columns"]} == left


def test_a_pattern_is_not_expanded_on_windows(cli, monkeypatch):
    from featsieve.cli import app

    seen = {}
    monkeypatch.setattr(type(app), "__call__", lambda *_, **options: seen.update(options))
    cli("--version")
    assert seen["windows_expand_args"] is False


def test_values_in_a_text_file(cli):
    text = ["a\rb", "=SUM(A1)", "@SUM(A1)", "+SUM(A1)", "-5", "-ve", "+"]
    months = pd.period_range("2020-01", periods=len(text), freq="M")
    pd.DataFrame({"month": months, "text": text}).to_parquet("t.parquet")
    run = apply(cli, ["month", "text"], "t.parquet", "out.csv")
    assert Path("out.csv").read_bytes().decode().split("\n")[1:-1] == [
        '2020-01,"a\rb"',
        *("2020-02,'=SUM(A1)", "2020-03,'@SUM(A1)", "2020-04,'+SUM(A1)"),
        *("2020-05,-5", "2020-06,-ve", "2020-07,+"),
    ]
    assert "Note: 3 cells got a leading '" in run.err


def test_floats_in_a_workbook_are_exact(cli):
    numbers = [1234567890123456.5, 0.1 + 0.2, *np.random.default_rng(0).normal(size=20)]
    pd.DataFrame({"x": numbers}).to_parquet("t.parquet")
    apply(cli, ["x"], "t.parquet", "out.xlsx")
    assert read_table("out.xlsx")["x"].tolist() == numbers


def test_an_output_without_an_extension_is_a_folder_of_parts(cli):
    cli(f"select patients.csv -t last {QUICK} -o reduced")
    assert read_table("reduced").shape == (600, 2)
    assert "exists already" in cli(f"select patients.csv -t last {QUICK} -o reduced").err


@pytest.fixture
def genes(cli):
    rng = np.random.default_rng(0)
    samples = pd.Series(rng.choice(["ill", "well"], 40), [f"S{n}" for n in range(40)], name="state")
    matrix = pd.DataFrame(rng.normal(size=(30, 40)), columns=samples.index).add_prefix("G", axis=0)
    matrix.loc["G7"] += 3 * (samples == "ill")
    matrix.rename_axis("gene").to_csv("genes.tsv", sep="\t")
    pd.concat([matrix, samples.to_frame().T]).to_csv("with state.csv")
    sheet = samples.to_frame().assign(copy=samples, sample=samples.index)
    sheet.replace({"sample": {"S3": "S99"}}).sample(frac=1).to_csv("sheet.csv", index=False)
    return samples


def test_an_expression_matrix_and_its_sheet_of_samples(cli, genes):
    run = cli(f"select genes.tsv --transpose --labels sheet.csv -t state {QUICK} --save s.json")
    assert "1 of 30 columns" in run.out
    assert "sheet.csv lacks 'S3'" in run.err
    assert "genes.tsv lacks 'S99'" in run.err
    cli("apply s.json genes.tsv --labels sheet.csv -o out.csv")
    written = read_table("out.csv")
    assert list(written) == ["G7", "state"]
    assert written["state"].dropna().to_dict() == genes.drop("S3").to_dict()
    assert cli("apply s.json out.csv -o again.csv").status == 0  # it is upright already


def test_a_target_among_the_row_labels_gets_a_hint(cli, genes):
    assert "give --transpose" in cli("select genes.tsv -t G7").err
    assert "give --transpose" in cli("select -t state", "with state.csv").err
    assert "give --transpose" in cli("select genes.tsv --labels sheet.csv -t state").err
    turned = cli(f"select -t state --transpose --json {QUICK}", "with state.csv")
    assert turned.json["selected"] == ["G7"]


def test_a_sample_may_have_only_one_row_of_labels(cli, genes):
    pd.concat([pd.read_csv("sheet.csv")] * 2).to_csv("sheet.csv", index=False)
    assert "more than one row" in cli("inspect genes.tsv --transpose --labels sheet.csv").err


def test_a_file_that_changes_is_not_mixed_with_itself(cli, monkeypatch):
    def change_it(*_, **__):
        Path("patients.csv").write_text("other\n")
        return save_table(*_, **__)

    save_table = sys.modules["featsieve.cli.select"].save_table
    monkeypatch.setattr(sys.modules["featsieve.cli.select"], "save_table", change_it)
    assert "changed while" in cli(f"select patients.csv -t last {QUICK} -o out.csv").err
    assert not Path("out.csv").exists()
