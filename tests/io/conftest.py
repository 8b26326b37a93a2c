import io

import pytest

from featsieve import read_table
from featsieve.io.text import delimited
from featsieve.kernels import strings


def cut_finely(monkeypatch, n_bytes=2000):
    monkeypatch.setattr(delimited, "piece_bytes", lambda options: n_bytes)
    monkeypatch.setattr(delimited, "_MIN_LINES", 0)


@pytest.fixture(params=["Arrow", "kernels", "csv module", "small pieces"])
def every_way(request, monkeypatch):
    """Run a test through each way of splitting text into cells."""
    if request.param == "csv module":
        monkeypatch.setattr(delimited, "split_quickly", lambda *_: None)
    elif request.param == "kernels":
        monkeypatch.setattr(strings, "MIN_CELLS", 1)
        monkeypatch.setattr("featsieve.cells.tally._MAX_BATCHED_ROWS", 0)
    elif request.param == "small pieces":
        cut_finely(monkeypatch)


@pytest.fixture
def in_pieces(monkeypatch):
    """Call it with a number of bytes to have text cut into pieces of that size."""
    return lambda n_bytes: cut_finely(monkeypatch, n_bytes)


@pytest.fixture
def read():
    """Read text or bytes as if they were a file."""

    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return read_table(io.BytesIO(data), **options)

    return read
