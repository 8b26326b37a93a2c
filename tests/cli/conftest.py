import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from table_forms import EXAMPLE

from featsieve.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in a fresh folder that holds the example as patients.csv."""
    monkeypatch.chdir(tmp_path)
    Path("patients.csv").write_bytes(EXAMPLE.read_bytes())

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return Run(status, *capsys.readouterr())

    return run
