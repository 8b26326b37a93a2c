import io
import sys

import pytest

from featsieve import read_table
from featsieve.io import delimited


@pytest.fixture(params=["small file", "large file"])
def either_splitter(request, monkeypatch):
    """Run a test through the code for small files and through the scanner for large ones."""
    threshold = sys.maxsize if request.param == "small file" else 0
    monkeypatch.setattr(delimited, "SMALLEST_SCANNED", threshold)


@pytest.fixture
def read():
    """Read text or bytes as if they were a file."""

    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return read_table(io.BytesIO(data), **options)

    return read
