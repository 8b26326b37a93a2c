"""What `-o` and `--save` write, and what a failure leaves behind."""

import errno
import json
import os
import signal
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from table_forms import FORMS, clean_table, values

from featsieve import read_table
from featsieve.io import writing

FORMAT_1 = Path(__file__).with_name("fixtures") / "selection_format_1.json"
AWKWARD = (
    "code,=name,long,when,dose,flag,y\n"
    '007,"=1+1, it\'s",9007199254740993,2024-01-31 10:30:05,1.50,True,1\n'
    '012,"100% {男}\\\nline",?,,inf,,0\n'
    "100,http://example.org,-5,1850-06-01,NA,False,1\n"
)


def keep_all(cli, source, output):
    names = list(read_table(source))
    Path("all.json").write_text(
        json.dumps(
            {"format": 1, "selected": names[:-1], "target": names[-1], "target_kind": "classes"}
        )
    )
    run = cli("apply all.json", source, "-o", output)
    assert run.status == 0, run.err


@pytest.mark.parametrize("extension", writing.EXTENSIONS)
def test_select_writes_the_kept_columns_and_the_target(extension, cli):
    result = cli(f"select patients.csv -t diagnosis --json -k 4 -o out{extension}").json
    expected = read_table("patients.csv")[[*result["selected"], "diagnosis"]]
    written = read_table(f"out{extension}")
    assert list(written) == list(expected)
    assert values(written) == values(expected)


def test_text_output_spells_values_as_they_were(cli):
    Path("in.csv").write_bytes(AWKWARD.encode())
    keep_all(cli, "in.csv", "out.csv")
    assert (
        Path("out.csv").read_bytes() == AWKWARD.replace(",=", ",'=").replace('"=', "\"'=").encode()
    )
    european = FORMS["semicolon and decimal comma"](clean_table())
    Path("in.csv").write_bytes(european)
    keep_all(cli, "in.csv", "out.csv")
    assert Path("out.csv").read_bytes() == european


@pytest.mark.parametrize("extension", [".parquet", ".feather", ".xlsx"])
def test_typed_output_keeps_awkward_values(extension, cli):
    Path("in.csv").write_bytes(AWKWARD.encode())
    keep_all(cli, "in.csv", f"out{extension}")
    keep_all(cli, f"out{extension}", "back.csv")
    back, original = (values(read_table(name)) for name in ("back.csv", "in.csv"))
    assert back.pop("'=name") == ["'=1+1, it's", *original.pop("=name")[1:]]
    assert back == original


def test_a_workbook_holds_no_formula_or_link(cli):
    Path("in.csv").write_bytes(AWKWARD.encode())
    keep_all(cli, "in.csv", "out.xlsx")
    with zipfile.ZipFile("out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
        assert b"=1+1" in book.read("xl/sharedStrings.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_arff_output(cli):
    Path("in.csv").write_bytes(AWKWARD.encode())
    keep_all(cli, "in.csv", "out.arff")
    written, original = values(read_table("out.arff")), values(read_table("in.csv"))
    assert written["y"] == ["1", "0", "1"]  # classes, or Weka would regress on them
    for name in ("code", "=name", "when", "dose"):
        assert written[name] == original[name]


@pytest.mark.skipif("WEKA_JAR" not in os.environ, reason="set WEKA_JAR to the path of weka.jar")
def test_weka_opens_our_arff(cli):
    Path("in.csv").write_bytes(AWKWARD.encode())
    keep_all(cli, "in.csv", "out.arff")
    java = ["java", "-Dfile.encoding=UTF-8", "-cp", os.environ["WEKA_JAR"]]
    copy = ["weka.filters.AllFilter", "-i", "out.arff", "-o", "weka.arff"]
    subprocess.run([*java, *copy], check=True)
    assert values(read_table("weka.arff")) == values(read_table("out.arff"))


def test_arff_weights_are_used_and_written(cli):
    header = "@relation r\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute y {0,1}\n@data\n"
    Path("in.arff").write_text(header + "0,0,0\n1,1,1\n0,1,1,{30}\n1,0,1\n1,0,1\n0,0,0,{30}\n")
    result = cli("select in.arff -t y -k 1 --json -o out.arff").json
    assert (result["selected"], result["weight"]) == (["b"], "instance_weight")
    assert Path("out.arff").read_text().endswith("0,0,{30}\n")


def test_a_selection_of_format_1_still_applies(cli):
    assert cli("apply", FORMAT_1, "patients.csv", "-o", "out.csv").status == 0
    assert Path("out.csv").read_text().splitlines()[:2] == [
        "glucose,systolic_bp,chest_pain,diagnosis",
        "133,109,none,diabetes",
    ]


def test_apply_repeats_select_and_needs_no_target(cli):
    cli("select patients.csv -t diagnosis --save s.json -o first.csv")
    cli("apply s.json patients.csv -o second.csv")
    assert Path("second.csv").read_bytes() == Path("first.csv").read_bytes()
    table = pd.read_csv("patients.csv").drop(columns="diagnosis")
    table.iloc[:, ::-1].to_parquet("new.parquet")
    cli("apply s.json new.parquet -o third.csv")
    assert list(read_table("third.csv")) == list(read_table("first.csv"))[:-1]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ('{"format": 1, "selected": ["glucos"]}', "lacks 'glucos', which s.json keeps. Did you"),
        ('{"format": 2}', "Upgrade featsieve"),
        ('{"format": 1, "selected": "age"}', "not a list of names"),
        ('{"format": 1, "selected": [], "reading": {"encoding": "x"}}', "how a file was read"),
        ("[]", "no format number"),
        ("age,sex", "not JSON"),
    ],
)
def test_a_bad_selection(saved, message, cli):
    Path("s.json").write_text(saved)
    run = cli("apply s.json patients.csv -o out.csv")
    assert run.status == 2
    assert message in run.err
    assert not Path("out.csv").exists()


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def older_outputs(cli):
    for name in ("s.json", *(f"out{extension}" for extension in writing.EXTENSIONS)):
        Path(name).write_text("older")
    table = pd.concat([pd.read_csv("patients.csv")] * 5).drop(columns="patient_id")
    table["glucose"] += np.random.default_rng(0).normal(size=len(table))  # it will not compress
    table.sample(frac=1, random_state=0).to_csv("long.csv", index=False)
    cli("select long.csv -t diagnosis -m mrmr")  # compile first: the tests below forbid large files
    return folder()


@pytest.mark.parametrize("extension", writing.EXTENSIONS)
def test_a_full_disk_leaves_older_outputs(extension, cli, older_outputs):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    # To a program, a cap on the size of files is a disk that fills in the middle of a write.
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
    try:
        run = cli(f"select long.csv -t diagnosis -m mrmr --save s.json -o out{extension}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert run.status == 2
    assert f"Error: out{extension}: {os.strerror(errno.EFBIG)}" in run.err
    assert folder() == older_outputs


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_leaves_older_outputs(cli, older_outputs, monkeypatch):
    monkeypatch.setattr(writing, "as_text", lambda _: signal.raise_signal(signal.SIGINT))
    run = cli("select patients.csv -t diagnosis --save s.json -o out.csv")
    assert run.status in (1, 130)
    assert folder() == older_outputs


@pytest.mark.parametrize("form", ["comma", "gzip", "Parquet", "Feather", "workbook"])
def test_a_truncated_input_leaves_older_outputs(form, cli, older_outputs):
    Path("cut").write_bytes(FORMS[form](clean_table())[:-30])
    run = cli("select cut -t diagnosis --save s.json -o out.csv")
    Path("cut").unlink()
    assert run.status == 2
    assert folder() == older_outputs


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_links_and_modes(cli):
    Path("alias.csv").symlink_to("patients.csv")
    assert "never overwritten" in cli("select patients.csv -t diagnosis -o alias.csv").err
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    cli("select patients.csv -t diagnosis -o link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("private.csv").read_text().startswith("glucose,")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


def test_a_weight_column_becomes_the_row_weights_of_an_arff_file(cli):
    Path("w.csv").write_text("a,w,y\n" + "1,2,p\n2,3,q\n" * 10)
    assert cli("select w.csv -t y --weight w -o first.arff --save s.json").status == 0
    assert cli("apply s.json w.csv -o second.arff").status == 0
    for name in ("first.arff", "second.arff"):
        assert Path(name).read_text().endswith("1,p,{2}\n2,q,{3}\n")
    assert cli("select first.arff -t last --json").json["target"] == "y"


def test_apply_says_when_numbers_stay_text(cli):
    Path("s.json").write_text('{"format": 1, "selected": ["a", "b"]}')
    Path("new.csv").write_text("a,b\n<5,x\n" + "".join(f"{n},x\n" for n in range(30)))
    assert cli("apply s.json new.csv -o out.parquet").err.count("stays text") == 1
    assert "stays text" not in cli("apply s.json new.csv -o out.parquet --stray-words gap").err


def test_an_output_cannot_join_the_parts_that_it_came_from(cli):
    Path("parts").mkdir()
    Path("patients.csv").rename("parts/1.csv")
    assert "would become a part" in cli("select parts -t last -o parts/out.csv").err
    assert list(Path("parts").iterdir()) == [Path("parts/1.csv")]
