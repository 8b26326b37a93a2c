"""`featsieve prune`, and the copies that `inspect` names."""

from pathlib import Path

import pandas as pd
import pytest

TABLE = "id,code,weight,pounds,site,near,y\n" + "".join(
    f"{n},00{n % 3},{n * 7 % 20}.5,{n * 7 % 20 * 2 + 1 if n else ''},north,{n * 7 % 20 // 2},"
    f"{n * 7 % 20}\n"
    for n in range(40)
)


@pytest.fixture(autouse=True)
def table(cli):
    Path("t.csv").write_text(TABLE)


def test_prune_writes_what_apply_writes(cli):
    run = cli("prune t.csv -t y -o pruned.csv --save s.json")
    assert "Kept 2 of 6 columns." in run.out
    assert "pounds copy 2.5% weight 1.000" in " ".join(run.out.split())
    assert Path("pruned.csv").read_text().splitlines()[:2] == ["code,weight,y", "000,0.5,0"]
    assert cli("apply s.json t.csv -o applied.csv").status == 0
    assert Path("applied.csv").read_text() == Path("pruned.csv").read_text()


def test_the_flags(cli):
    result = cli("prune t.csv --json --max-correlation 1 --keep id --exclude code").json
    assert result["selected"] == ["id", "weight", "near"]
    dropped = {row["column"]: row["related_to"] for row in result["columns"] if not row["kept"]}
    assert dropped == {"pounds": "weight", "site": None, "y": "weight"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--max-correlation 95", "--max-correlation must be a number from 0 to 1"),
        ("--max-missing 2", "--max-missing must be"),
        ("-t y --keep y", "'y' cannot be both"),
        ("--exclude 1-7", "no column to prune"),
        ("-o t.csv", "never overwritten"),
    ],
)
def test_a_mistake_is_named(cli, flags, cause):
    run = cli(f"prune t.csv {flags}")
    assert run.status == 2
    assert cause in run.err


def test_a_sparse_file_keeps_its_target(cli):
    Path("t.svm").write_text("".join(f"{n % 2} 1:{n % 5} 3:{n % 5 * 2}\n" for n in range(30)))
    assert cli("prune t.svm --json -o pruned.csv").json["selected"] == ["f1"]
    assert pd.read_csv("pruned.csv").shape == (30, 2)


def test_inspect_names_copies(cli):
    out = cli("inspect t.csv").out
    assert "near copy of weight" in out
    columns = cli("inspect t.csv -t y --json").json["columns"]
    copies = {row["column"]: row["copy_of"] for row in columns if row["copy_of"]}
    assert copies == {"pounds": "weight", "near": "weight"}
