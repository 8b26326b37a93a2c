"""The shortcuts of the tally agree with a look at every cell."""

import numpy as np
import pyarrow as pa
import pytest

from featsieve.cells import tally, traits
from featsieve.cells.arrays import TEXT
from featsieve.cells.numbers import Gaps

ODD = [
    *(
        "NA",
        "None",
        "null",
        "tRuE",
        "FALSE",
        "Inf",
        "infinitY",
        "unknown",
        "缺失",
        "a very long gap word",
    ),
    *(
        " w1",
        "w1 ",
        "w1\u00a0",
        "\u3000w1",
        "w1\0",
        "we\u0301",
        "May 1, 2024",
        "£5",
        "−3",
        "１２",
        "5",
        None,
    ),
    *("w1x", "W1", "w1234567", "w12345678", "Île", "男"),
]
GAPS = Gaps(Gaps().words | {"unknown", "缺失", "a very long gap word"})


def summary(cells):
    found = tally.Tally(tally.tally_cells({"x": cells}, GAPS)["x"])
    flags = {group.traits for group in found.groups}
    counts = {own: sum(g.n_cells for g in found.groups if g.traits == own) for own in flags}
    return counts, found.has_many_spellings or found.spellings


@pytest.mark.parametrize("n_levels", [3, 90, 2000])
def test_a_late_odd_cell_is_counted(n_levels, monkeypatch):
    words = [f"w{n % n_levels}" for n in range(1100)]
    columns = [pa.array([*words, odd, "w1"], TEXT) for odd in ODD]
    quick = list(map(summary, columns))
    monkeypatch.setattr(traits, "is_ordinary_word", lambda cells, _: np.zeros(len(cells), bool))
    assert quick == list(map(summary, columns))
