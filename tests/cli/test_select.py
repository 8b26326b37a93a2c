import io
import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from table_forms import EXAMPLE, FORMS, clean_table

from featsieve import MRMR, FeatsieveWarning, Sieve, catalog, progress, read_table, threads
from featsieve.cli import terminal
from featsieve.cli.warming import compile_ahead
from featsieve.io.text.grid import Grid

SELECT = "select patients.csv --target diagnosis"
DATA = Path(__file__).parents[3] / "shared" / "data"


def test_the_table_says_what_was_kept_and_why(cli):
    run = cli(SELECT)
    lines = [" ".join(line.split()) for line in run.out.splitlines()]
    assert run.status == 0
    assert lines[0].endswith("of 17 columns for diagnosis (classes).")
    assert lines[1].startswith("On unseen rows, the kept columns score ")
    assert lines[6].startswith("1 glucose")
    assert "bits" not in run.out
    for heading in set(lines[4].split()) - {"rank", "column", "why", "remark"}:
        assert any(line.startswith(f"{heading}: ") for line in lines)
    assert {"1 identifier patient_id", "1 constant country"} <= set(lines)
    assert any(line.startswith("1 redundant glucose") and "(with glucose" in line for line in lines)
    assert (
        "Read patients.csv: 600 rows, 18 columns "
        "(comma-separated; UTF-8; names on line 1; decimal point; gaps: empty)\n"
    ) in run.err


@pytest.mark.parametrize("method", catalog.METHODS)
def test_each_method_selects_as_in_python(method, cli):
    table = read_table(EXAMPLE)
    y = table.pop("diagnosis")
    expected = table.columns[catalog.make_selector(method).fit(table, y).selected_]
    result = cli(SELECT, "--json", "--method", method).json
    assert (result["format"], result["method"], result["target"]) == (1, method, "diagnosis")
    assert result["selected"] == list(expected)


def test_every_form_of_a_table_gives_one_selection(cli):
    table = clean_table()
    features = table.drop(columns="diagnosis")
    expected = list(features.columns[Sieve().fit(features, table["diagnosis"]).selected_])
    assert len(expected) > 3
    for form, save in FORMS.items():
        Path("table").write_bytes(save(table))
        assert cli("select table -t diagnosis --json").json["selected"] == expected, form


@pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are absent")
@pytest.mark.parametrize(
    ("raw", "flags", "twin"),
    [
        ("vote.arff", "-t last", "vote"),
        ("credit.a.arff", "-t last", "credit-approval"),
        ("lung-cancer.data", "-t 1 --categorical all", "lung-cancer"),
        ("ecoli.data", "-t -1 --exclude 1", "ecoli"),
        ("pima-indians-diabetes.csv", "-t 9", "pima"),
        ("colon.mat", "", "colon"),
    ],
)
@pytest.mark.parametrize("method", ["sieve", "mrmr"])
def test_public_files_select_like_their_parquet_twins(raw, flags, twin, method, cli):
    def positions(path, flags, first):
        selected = cli(f"select --json -m {method} {flags}", path).json["selected"]
        names = list(read_table(path))
        return [names.index(name) - first for name in selected]

    table = read_table(DATA / "tables" / f"{twin}.parquet")
    if twin == "lung-cancer":  # the twin has its grades 1, 2 and 3 as text, which has no order
        table["class"] = table["class"].astype(int)
    table.to_parquet("twin.parquet", index=False)
    expected = positions(Path("twin.parquet"), "-t class", 0)
    assert positions(DATA / "raw" / raw, flags, int(raw.endswith(".data"))) == expected


@pytest.mark.parametrize("target", ["DIAGNOSIS", " diagnosis ", "18", "-1", "last"])
def test_ways_to_name_the_target(target, cli):
    assert cli("select patients.csv --json -t", target).json["target"] == "diagnosis"


def test_flags_reach_the_method(cli):
    table = read_table(EXAMPLE)
    y, weights = table.pop("diagnosis"), table.pop("height_cm")
    table = table.drop(columns=["glucose", "visit_date", "clinic"])
    selector = MRMR(4, categorical=["age"], keep=["sex"], binning="quantile", n_bins=3)
    selector.set_params(missing="ignore").fit(table, y, sample_weight=weights)
    result = cli(
        f"{SELECT} --json -m mrmr -k 4 --categorical age --keep SEX --exclude glucose,2-3 "
        "--weight height_cm --bins 3 --set missing=ignore --jobs 1"
    ).json
    assert result["selected"] == list(table.columns[selector.selected_])
    assert [row["score"] for row in result["columns"][:4]] == pytest.approx(selector.path_)


def test_the_size_may_be_a_share_or_a_cap(cli):
    shared = cli(SELECT, "-m", "mrmr", "-k", "20%")
    assert shared.out.startswith("mrmr kept 3 of 17 columns")  # 15 are usable
    assert "-k 20%" in shared.out
    assert len(cli(SELECT, "--json", "--max-features", 2).json["selected"]) == 2


def test_flags_for_tolerance_and_likeness_reach_sieve(cli):
    usual = cli(SELECT, "--json").json["selected"]
    assert len(cli(SELECT, "--json", "--tolerance", 0.5).json["selected"]) < len(usual)
    unlike = cli(SELECT, "--json", "-k", 14, "--max-correlation", 0.9).json["selected"]
    assert len({"glucose", "glucose_mmol"} & set(unlike)) == 1


def test_json_holds_what_a_reviewer_asks_for(cli):
    table = read_table(EXAMPLE)
    y = table.pop("smoker")
    with pytest.warns(FeatsieveWarning, match="missing target"):
        selector = Sieve(keep=["age"]).fit(table, y, order=table.pop("visit_date"))
    expected = selector.explain().set_index("column").loc["age"]
    result = cli("select patients.csv -t smoker --keep age --order visit_date --json").json

    assert result["ranked"] == list(table.columns[selector.ranked_])
    assert result["n_rows_left_out"] == y.isna().sum()
    assert result["validation"]["kept"] == pytest.approx(selector.validation_.kept)
    for key in ("p_value", "effect", "effect_low", "effect_high", "information_value", "shift"):
        assert result["columns"][0][key] == pytest.approx(expected[key])
    woe = [row["woe"] for row in result["weight_of_evidence"]]
    assert woe == pytest.approx(selector.breakdown()["woe"].tolist())


def test_a_model_chooses_the_size_and_its_curve_is_reported(cli):
    result = cli(SELECT, "--model", "nb", "--folds", 3, "--json", "--report", "r.html").json
    assert result["options"] == {"model": "nb", "cv": 3}
    assert len(result["selected"]) in [point["n_features"] for point in result["curve"]]
    assert "Score against size" in Path("r.html").read_text(encoding="utf-8")


def test_a_method_takes_its_own_options(cli):
    refined = cli(SELECT, "--json", "-m", "rmfs", "--set", "refine=true").json
    assert refined["options"] == {"refine": True}
    assert refined["columns"] == cli(SELECT, "--json", "-m", "rmfs-o").json["columns"]


def test_the_kind_of_target_is_shown(cli):
    run = cli("select patients.csv -t bmi")
    assert "for bmi (a number)" in run.out
    assert "Note: 56 rows have a missing target" in run.err


def test_an_excluded_column_need_not_be_readable(cli):
    Path("t.csv").write_text(
        "x,odd,y\n" + "".join(f"{n},{n}.5,{n > 9}\n" for n in range(20)) + "20,lost,True"
    )
    assert "'lost' in column 'odd' on line 22" in cli("select t.csv -t y").err
    assert cli("select t.csv -t y --exclude odd --keep x --json").json["selected"] == ["x"]


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"](clean_table()))))
    assert cli("select - -t diagnosis --json").json["source"] == "standard input"


def test_a_sparse_file_keeps_its_names(cli):
    rng = np.random.default_rng(0)
    rows = (f"{n % 2} {rng.integers(1, 99)}:1" + " 500:2 90000:2" * (n % 2) for n in range(60))
    Path("t.svm").write_text("\n".join(rows))
    run = cli("select t.svm -k 1 -m mrmr --save s.json --report r.html -o t.csv")
    assert "f90000 (with f500)" in run.out
    assert "f90000" in Path("r.html").read_text(encoding="utf-8")
    assert Path("t.csv").read_text().startswith("f500,class\n0,0\n2,1\n")
    Path("new.svm").write_text("1 3:1\n")  # it never mentions the kept column
    assert cli("apply s.json new.svm -o new.csv").status == 0
    assert Path("new.csv").read_text() == "f500,class\n0,1\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select nothing.csv -t y", "nothing.csv: No such file"),
        ("select patients.csv", "--target. The columns are 'patient_id'"),
        ("select patients.csv -t diagnoses", "Did you mean 'diagnosis'"),
        ("select patients.csv -t 19", "from 1 to 18"),
        ("select patients.csv -t country", "only one class"),
        (f"{SELECT} -m mrnr", "Did you mean 'mrmr'"),
        (f"{SELECT} --set colour=red", "no option 'colour'"),
        (f"{SELECT} --set refine", "NAME=VALUE"),
        (f"{SELECT} -k 0", "-k takes a number of columns"),
        (f"{SELECT} -k 0.5", "such as 25%"),
        (f"{SELECT} -k 120%", "up to 100%"),
        (f"{SELECT} -k 3 --tolerance 0.1", "--tolerance would have no effect"),
        (f"{SELECT} --tolerance -1", "--tolerance must be"),
        (f"{SELECT} --max-features 0", "--max-features must be"),
        (
            f"{SELECT} -m mrmr --max-correlation 0.7",
            "not apply to mrmr. It goes with --method sieve",
        ),
        (f"{SELECT} --fdr 0.1", "It goes with --method all-relevant"),
        (f"{SELECT} --scoring f1", "It goes with --model"),
        (f"{SELECT} --model linear -k 3", "-k does not apply to --model"),
        (f"{SELECT} --model linear -m mrmr", "not for mrmr"),
        (f"{SELECT} --model linaer", "'linear'"),
        (f"{SELECT} --bins 1", "--bins must be"),
        (f"{SELECT} --missing guess", "missing must be"),
        (f"{SELECT} -k 1 --keep age,sex", "-k is 1, but --keep names 2"),
        (f"{SELECT} --keep age --exclude age", "'age' cannot be both kept and excluded"),
        (f"{SELECT} --exclude 1-17", "no column to choose from"),
        (f"{SELECT} --weight sex", "not numbers"),
        (f"{SELECT} --weight bmi", "--weight must be finite"),
        (f"{SELECT} --separator ;", "no column 'diagnosis'"),
        (f"{SELECT} -o out.pkl", "End it with .csv"),
        (f"{SELECT} -o nowhere/out.csv", "no folder nowhere"),
        (f"{SELECT} -o ./patients.csv", "never overwritten"),
        (f"{SELECT} --save a.json --report a.json", "two outputs"),
    ],
)
def test_a_mistake_gives_one_message_and_no_file(line, message, cli):
    run = cli(line)
    errors = [line for line in run.err.splitlines() if line.startswith("Error: ")]
    assert (run.status, run.out, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert [path.name for path in Path().iterdir()] == ["patients.csv"]


def test_a_users_text_stays_text(cli):
    name = "[red]<b>\x1b[2J\u202e"
    pd.read_csv(EXAMPLE).rename(columns={"glucose": name}).to_csv("t.csv", index=False)
    for command in ("select", "inspect", "discretize"):
        assert "[red]<b>\\x1b[2J\\u202e" in cli(command, "t.csv", "-t", "diagnosis").out
    run = cli("select t.csv -t diagnosis --json --report r.html")
    assert "\x1b" not in run.out
    assert name in json.loads(run.out)["selected"]
    assert "[red]<b>" not in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_goes_to_standard_error(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LOG_LINES", 0)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.showing_progress():
        progress.report("compiling")
        progress.report("compiling")
        progress.report("[b]inning", 3, 4)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.count(terminal.FIRST_RUN) == 1
    assert is_terminal or err.lower().count("compiling") == 1
    assert "[b]inning" in err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy pandas pyarrow numba"),
        (["select", "--help"], "numpy pandas pyarrow numba"),
        (
            ["select", str(EXAMPLE), "-t", "diagnosis"],
            "matplotlib jinja2 python_calamine scipy.io dask xlsxwriter",
        ),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    code = (
        f"import sys; from featsieve.cli import main; assert main({arguments!r}) == 0; "
        f"print([name for name in {unwanted.split()!r} if name in sys.modules])"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert run.stdout.splitlines()[-1] == b"[]"


@pytest.mark.parametrize(
    "command", ["select -t last -m ig", "prune", "compare -t last --methods ig"]
)
def test_jobs_also_limit_the_threads_that_read(command, cli, monkeypatch):
    counts = []
    scan = Grid.scan
    monkeypatch.setattr(Grid, "scan", lambda grid: counts.append(threads.count()) or scan(grid))
    assert cli(f"{command} patients.csv --jobs 13").status == 0
    assert set(counts) == {13}


def test_a_seed_suits_every_method_and_lists_are_json(cli):
    assert cli("select patients.csv -t last -m ig --seed 1 --json").json["options"] == {}
    seeded = cli("select patients.csv -t last -m relieff --seed 1 --json")
    assert seeded.json["options"] == {"random_state": 1}
    views = cli('select patients.csv -t last -m cca-reduct --json --set views=[["age"],["bmi"]]')
    assert views.json["options"] == {"views": [["age"], ["bmi"]]}
    assert "as JSON" in cli("select patients.csv -t last --set views=[a").err
    assert "its own number" in cli("select patients.csv -t last --bins 4 --binning mdl").err


def test_the_second_compiler_runs_by_itself_and_ends_with_its_stack(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    with threads.limit(2):
        with ExitStack() as stack:
            compile_ahead(stack)
            assert started[0].wait() == 0
        with ExitStack() as stack:
            compile_ahead(stack)
    assert started[1].returncode not in (None, 0)
