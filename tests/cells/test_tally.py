"""The shortcuts of the tally agree with a look at every cell."""

import pickle
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from featsieve.cells import tally, traits
from featsieve.cells.arrays import TEXT, few_levels, normalized, trimmed
from featsieve.cells.numbers import Gaps
from featsieve.kernels import strings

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
    monkeypatch.setattr(strings, "MIN_CELLS", 1)
    quick = list(map(summary, columns))
    monkeypatch.setattr(strings, "MIN_CELLS", np.inf)
    assert quick == list(map(summary, columns))


@pytest.mark.parametrize("n_rows", [1, 7, 500, 600])  # in one batch, in several, and one by one
def test_the_columns_of_a_wide_table_are_tallied_apart(n_rows):
    spellings = np.array([None, "1", "2", "red", "blue", "green"])
    drawn = spellings[np.random.default_rng(0).integers(6, size=(150, n_rows))].tolist()
    groups = tally.tally_cells({j: pa.array(cells, TEXT) for j, cells in enumerate(drawn)}, GAPS)
    for j, cells in enumerate(drawn):
        by_kind = {}
        for cell in cells:
            by_kind.setdefault(cell and cell.isdigit(), []).append(cell or "")
        expected = [(len(own), list(dict.fromkeys(own))) for own in by_kind.values()]
        assert sorted((own.n_cells, list(own.examples)) for own in groups[j]) == sorted(expected)


def test_a_pickled_group_holds_only_its_own_examples():
    groups = tally.tally_cells({j: pa.array([f"word {j}"], TEXT) for j in range(1000)}, GAPS)
    assert len(pickle.dumps(groups[3])) < 200
    assert pickle.loads(pickle.dumps(groups[3]))[0].examples == ["word 3"]


@pytest.mark.parametrize("more", [[], [" ", "May 3 2020", " days ", " m2"], ["é", "€", "\u00a0"]])
def test_an_ordinary_word_has_no_trait(more):
    pieces = [*"0123+-($.,:/#'%eETZbx", "inf", "pm", "UTC", "2020-01-02", "T10:00", "-Jan-", *more]
    rng = np.random.default_rng(0)
    drawn = ["".join(rng.choice(pieces, rng.integers(1, 5))) for _ in range(10_000)]
    dates = (
        [f"May 3 2020 10:00{end}" for end in ("", "pm", "PM", "Z", "UTC")] if " " in more else []
    )
    cells = pa.array(drawn + dates, TEXT)
    words = cells.filter(traits.is_ordinary_word(cells, GAPS))
    assert len(words) > 2000
    assert not traits.traits_of(words, GAPS)[0].any()
    assert normalized(trimmed(words)) == words


@pytest.mark.parametrize(("n_levels", "longest"), [(3, 2), (256, 32), (257, 32), (40, 33)])
def test_few_levels_are_numbered_and_counted(n_levels, longest):
    spellings = ["", "\0", *(f"{n:x>{longest - n % 20}}" for n in range(n_levels - 2))]
    drawn = [spellings[j] for j in np.random.default_rng(0).integers(n_levels, size=6000)]
    found = few_levels(pa.array(["left out", *drawn], TEXT)[1:])
    if n_levels > 256 or longest > 32:
        assert found is None
    else:
        levels, counts, codes = found
        assert list(zip(levels.to_pylist(), counts, strict=True)) == list(Counter(drawn).items())
        assert levels.take(codes).to_pylist() == drawn
