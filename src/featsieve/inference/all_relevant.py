"""Every column whose test passes Benjamini and Hochberg's rule."""

from typing import cast

import numpy as np

from featsieve.inference.table import TableTests
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, top


def all_relevant(stats: Statistics, request: Request, fdr: float, seed: int) -> Picks:
    """The columns with a q-value of at most `fdr`, the surest first.

    If the request has a size, they are that many of the surest, whatever their q-values. Columns
    that it must keep go first in either case. `seed` draws the rows on which columns are tested.
    """
    results = cast(TableTests, stats.tests).run(seed, thorough=True)  # which also searches pairs
    usable = np.flatnonzero(stats.codebook.usable)
    found = usable[results.q_values[usable] <= fdr]
    sureness = -results.log_p.round(4)  # so that rounding errors do not decide between equals
    columns = top(sureness, found if request.size is None else usable, request).columns
    picks = Picks(
        columns,
        scores=results.q_values[columns].tolist(),
        stop=f"No other column passes at a false discovery rate of {100 * fdr:g}%.",
        p_values=np.exp(results.log_p),
        q_values=results.q_values,
        directions=results.directions,
        found_signal=bool(len(found)),
    )
    if results.sampled is not None:
        # The columns that were tested on a sample, and not only on their counts, may have a remark
        # for the user, and a partner: the other column of a pair that shows the relation.
        tests = results.sampled
        is_found = results.q_values[tests.columns] <= fdr
        has_remark = is_found & (tests.remarks != "")
        remarks = zip(tests.columns[has_remark].tolist(), tests.remarks[has_remark], strict=True)
        picks.remarks = dict(remarks)
        picks.partners = {a: b for a, b in tests.partners.items() if results.q_values[a] <= fdr}
    return picks
