"""A folder or a pattern of parts reads as the one file would."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from featsieve import read_table
from featsieve.cli import cluster
from featsieve.io.text import delimited

SELECT = "select -t diagnosis -m mrmr -k 4 --json"


@pytest.fixture
def parts(cli):
    """The example in 12 parts of each format, beside an empty part and a writer's marker."""
    header, *lines = Path("patients.csv").read_text().splitlines(keepends=True)
    table = read_table("patients.csv")
    for kind in ("csv", "parquet"):
        Path(kind).mkdir()
        Path(kind, "_SUCCESS").touch()
    for number in range(13):
        rows = slice(50 * number, 50 * number + 50)
        Path(f"csv/part{number}.csv").write_text(header + "".join(lines[rows]))
        table[rows].to_parquet(f"parquet/part{number}.parquet")


@pytest.mark.parametrize("source", ["csv", "parquet", "csv/*.csv", "**/part*.parquet"])
def test_parts_give_what_one_file_gives(cli, parts, source):
    whole = cli(f"{SELECT} patients.csv -o whole.csv").json
    joined = cli(f"{SELECT} {source} -o joined.csv").json
    assert (joined["n_rows"], joined["columns"]) == (whole["n_rows"], whole["columns"])
    pd.testing.assert_frame_equal(read_table("joined.csv"), read_table("whole.csv"))


def write(**parts):
    Path("parts").mkdir()
    for name, text in parts.items():
        Path("parts", f"{name}.csv").write_text(text)


def test_a_column_of_gaps_takes_its_kind_from_other_parts(cli):
    write(a="day,flag,y\n,,p\n,,q\n", b="y,day,flag\np,2020-01-02,true\nq,2021-03-04,false\n")
    assert cli("select parts -t y --keep day,flag -o out.parquet").status == 0
    table = read_table("out.parquet")
    assert [table[name].dtype.kind for name in ("day", "flag")] == ["M", "b"]


def test_labels_may_look_like_numbers_in_some_parts(cli):
    write(a="x,y\n" + "1.50,p\n2,q\n" * 9, b="x,y\n" + "1.50,p\nmany,q\n" * 9)
    run = cli("select parts -t y")
    assert run.status == 2
    assert "'x' holds text in parts/b.csv, but numbers in parts/a.csv" in run.err
    assert cli("select parts -t y --categorical x -o out.parquet").status == 0
    assert set(pd.read_parquet("out.parquet")["x"]) == {"1.50", "2", "many"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("parts", "parts/b.csv lacks the column 'x'"),
        ("parts/*.parquet", "No file matches parts/*.parquet"),
        ("parts -o parts/a.csv", "is an input"),
        ("patients.csv --max-memory 0.0001 -o out.xlsx", "-o writes a folder of parts"),
        ("- --scheduler ADDRESS", "cannot read standard input"),
    ],
)
def test_refusals(cli, arguments, message):
    write(a="x,y\n1,p\n2,q\n", b="z,y\n1,p\n2,q\n")
    run = cli(f"select {arguments} -t last")
    assert run.status == 2
    assert message in run.err


def test_parts_that_are_too_large_are_refused_at_the_first(cli):
    write(a="x,y\n" + "1,p\n" * 1000, b='x,y\n"broken\n' + "1,p\n" * 9000)
    assert "The parts need about 0.00048" in cli("inspect parts --max-memory 0.0004").err


def test_without_dask_it_says_how_to_install_it(cli, parts, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    run = cli(f"{SELECT} parquet --max-memory 0.0001")
    assert run.status == 2
    assert "will not fit in memory" in run.err
    assert "pip install 'featsieve[dask]'" in run.err


def test_work_in_memory_does_not_import_dask(parts):
    code = (
        "import sys; from featsieve.cli import main\n"
        f"sys.exit(main(['select', '--help']) or main({SELECT.split()} + ['csv'])"
        " or 'dask' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("heading", ["", "x;note\n", "A title\n\nx;note\n"])
def test_the_pieces_of_a_text_file_add_up_to_it(tmp_path, monkeypatch, heading):
    path = tmp_path / "long.csv"
    rows = [f'{n},5;"two\nlines; {n % 3}"\n' for n in range(900)]
    path.write_text(heading + "".join(rows[:700]) + "not data\n" + "".join(rows[700:]))
    stray = heading.count("\n") + 1401
    monkeypatch.setattr(delimited, "_MIN_LINES", 0)
    whole = read_table(path, skip_lines=[stray])
    monkeypatch.setattr(delimited, "piece_bytes", lambda options: 3000)
    with pytest.raises(ValueError, match=f"long.csv. Line {stray} ") as refusal:
        read_table(path)
    assert refusal.value.line == stray
    assert whole.iloc[:, 0].tolist() == [n + 0.5 for n in range(900)]
    pd.testing.assert_frame_equal(read_table(path, skip_lines=[stray]), whole)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_on_a_local_cluster_gives_one_line(cli, ctrl_c):
    command = [sys.executable, "-m", "featsieve", *SELECT.split(), "patients.csv"]
    with subprocess.Popen(
        [*command, "--max-memory", "0.0001"], stderr=subprocess.PIPE, start_new_session=True
    ) as run:
        process = psutil.Process(run.pid)
        while run.poll() is None and len(process.children()) < 2:  # a resource tracker, a worker
            time.sleep(0.05)
        connections = getattr(process, "net_connections", None) or process.connections
        ports = [own.laddr.port for own in connections() if own.status == "LISTEN"]
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        lines = run.communicate(timeout=120)[1].decode().splitlines()
    assert (run.returncode, lines[-1]) == (130, "Interrupted.")
    assert not any("Traceback" in line for line in lines)
    assert ports
    assert 8787 not in ports
