import gzip
import json
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featsieve import read_table
from featsieve.cli import cluster, main
from featsieve.io.options import ReadOptions


@pytest.fixture
def select(tmp_path, monkeypatch, capsys, mixed):
    """Run select in a folder that holds the table whole and in parts, in both formats."""
    monkeypatch.chdir(tmp_path)
    table = mixed.assign(w=np.arange(len(mixed)) % 3 + 1, grade=np.arange(len(mixed)) // 100)
    table.to_csv("whole.csv", index=False)
    table.to_parquet("whole.parquet", row_group_size=100)
    Path("parts").mkdir()
    for number, rows in enumerate([slice(250), slice(0), slice(250, None)]):
        table[rows].to_csv(f"parts/{number}.csv", index=False)
        table[rows].to_parquet(f"parts/{number}.parquet")

    def run(arguments, status=0):
        found = main(f"select -t y -m mrmr -k 5 --json {arguments}".split())
        out, err = capsys.readouterr()
        assert found == status, err
        return (json.loads(out) if out else None), err

    return run


def assert_same(remote, local):
    for key in ("selected", "n_rows", "weight", "categorical"):
        assert remote[key] == local[key]
    for key in ("column", "reason", "relevance"):
        ours, theirs = ([row[key] for row in result["columns"]] for result in (remote, local))
        assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_parts_on_a_scheduler_give_what_one_file_gives(select, client, kind):
    roles = "--keep noise --exclude twin --categorical grade --weight w"
    outputs = "--save saved.json --report report.html"
    remote, err = select(f"parts/*.{kind} {roles} {outputs} --scheduler {client.scheduler.address}")
    assert "600 rows, 16 columns (2 partitions on a cluster" in err
    assert_same(remote, select(f"whole.{kind} {roles}")[0])
    assert json.loads(Path("saved.json").read_text()) == remote
    assert "colour" in Path("report.html").read_text()


def test_local_clusters_listen_on_loopback_only_and_on_no_fixed_port(client):
    with cluster._start(ReadOptions(), jobs=1) as started:
        for scheduler in (client.cluster.scheduler, started.cluster.scheduler):
            assert scheduler.ip == scheduler.http_server.address == "127.0.0.1"
            assert scheduler.http_server.port != 8787


def test_a_parquet_file_is_cut_between_row_groups(select, client):
    remote, err = select(f"whole.parquet --max-memory 1e-4 --scheduler {client.scheduler.address}")
    assert "6 partitions" in err
    assert_same(remote, select("whole.parquet")[0])


def test_a_file_too_large_for_memory_starts_a_cluster(select):
    remote, err = select("whole.csv --max-memory 2e-4")
    assert "will not fit in memory, so a local cluster" in err
    assert_same(remote, select("whole.csv")[0])


def test_a_part_with_another_schema_is_named(select, client, mixed):
    mixed.assign(w=1, grade=1, noise="text").to_parquet("parts/3.parquet")
    _, err = select(f"parts/*.parquet --scheduler {client.scheduler.address}", status=2)
    assert err.count("Error") == 1
    assert f"'noise' holds text in {Path('parts/3.parquet').absolute()}" in err


def test_an_unreachable_scheduler_is_named(select, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        _, err = select(f"parts --scheduler {address}", status=2)
    assert err.startswith(f"Error: Cannot reach a Dask scheduler at {address} ")
    assert len(err.splitlines()) == 1


@pytest.mark.parametrize("output", ["reduced", "reduced.csv"])
def test_the_output_of_a_cluster_is_a_folder_of_parts(select, client, output):
    select(f"parts/*.csv -o {output} --save s.json --scheduler {client.scheduler.address}")
    select(f"whole.csv -o local{Path(output).suffix or '.parquet'}")
    assert len(list(Path(output).iterdir())) == 2
    pd.testing.assert_frame_equal(read_table(output), read_table(next(Path().glob("local.*"))))


def test_each_decision_is_made_once_on_a_cluster(select, client):
    Path("marks").mkdir()
    Path("marks/1.csv").write_text('name,x,day\np,"1,250",01/02/2024\nq,2,\n')
    Path("marks/2.csv").write_text('name,x,day\nr,"0,5",25/02/2024\nTotal,"3,75",\n')
    Path("s.json").write_text('{"format": 1, "selected": ["x", "day"]}')
    assert main(f"apply s.json marks -o out --scheduler {client.scheduler.address}".split()) == 0
    table = read_table("out")
    assert (table["x"].tolist(), table["day"][0].month) == ([1.25, 2, 0.5], 2)


def test_folders_packed_parts_and_mistakes_on_a_cluster(select, client, capsys):
    rows = "x,y\n" + "".join(f"{n}.5,é\n" for n in range(20))
    for site, data in [("A", gzip.compress(rows.encode())), ("B", rows.encode("utf-16"))]:
        Path(f"sites/site={site}").mkdir(parents=True)
        Path(f"sites/site={site}/part.csv").write_bytes(data)
    Path("s.json").write_text('{"format": 1, "selected": ["site", "x", "y"]}')
    assert main(f"apply s.json sites -o out --scheduler {client.scheduler.address}".split()) == 0
    pd.testing.assert_frame_equal(read_table("out"), read_table("sites"))
    for last, message in [("lost,a", "on line 22"), ("1,2,3", "--skip-lines 22")]:
        Path("sites/site=B/part.csv").write_text(rows + last, "utf-8")
        assert message in select(f"sites --scheduler {client.scheduler.address}", status=2)[1]
