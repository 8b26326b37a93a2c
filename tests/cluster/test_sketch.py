"""A column's sample of distinct values does not depend on how its rows are partitioned."""

import operator
from collections import Counter
from functools import reduce

import numpy as np
import pytest

from featsieve.table.sketch import Sketch


@pytest.mark.parametrize("repeated", [0.0, 0.5])
@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_one_partition_and_many_give_one_sketch(decimals, repeated):
    rng = np.random.default_rng(decimals)
    line = rng.normal(size=5_000).round(decimals)
    line[rng.random(5_000) < repeated], line[::7] = -0.0, np.nan
    whole = Sketch.of(line, 64)
    joined = reduce(operator.add, (Sketch.of(part, 64) for part in np.split(line, 100)))
    assert whole.values.tolist() == joined.values.tolist()
    counts = Counter(line[~np.isnan(line)].tolist())
    assert whole.counts.tolist() == joined.counts.tolist() == [counts[v] for v in whole.values]
    assert (len(whole.values), whole.present) == (min(len(counts), 64), counts.total())
