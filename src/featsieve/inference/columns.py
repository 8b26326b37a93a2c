"""Test each column of a sample for a relation with the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.inference.features import run_tests
from featsieve.inference.remarks import best_tests, describe
from featsieve.inference.responses import Aspect
from featsieve.inference.shapes import Shape
from featsieve.inference.weighting import join_tests
from featsieve.sample import Features, Sample
from featsieve.table.columns import BOOLEAN


@dataclass(frozen=True)
class ColumnTests:
    """The results for c columns. Each array has an entry for each."""

    columns: np.ndarray  # their positions in the table
    log_p: np.ndarray
    directions: np.ndarray  # 1 if the target rises with the column, -1 if it falls, else 0
    remarks: np.ndarray  # how the column shows best; empty for a trend, or for labels that differ
    partners: dict[int, int]  # by position, for each column that shows best beside another

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """The results for several batches of different columns."""
        return cls(
            columns=np.concatenate([batch.columns for batch in batches]),
            log_p=np.concatenate([batch.log_p for batch in batches]),
            directions=np.concatenate([batch.directions for batch in batches]),
            remarks=np.concatenate([batch.remarks for batch in batches]),
            partners={a: b for batch in batches for a, b in batch.partners.items()},
        )


def test_columns(sample: Sample, features: Features, with_pairs: bool) -> ColumnTests:
    """Test the columns of `features` under the sample's weights, groups, order and adjustment.

    The sample must hold the adjusted columns. They may be among the features, and get p = 1. Only
    `with_pairs` may a column show through its product with another.

    A feature is one encoding of a column. It is tested in many shapes, such as a trend or a curve,
    against several aspects of the target, such as its ranks or its spread. Those tests are joined.
    """
    n_tests = int(sample.codebook.usable.sum())
    results = run_tests(sample, features, with_pairs)
    aspects = [aspect for aspect in Aspect if (results.log_p[aspect] < np.inf).any()]
    aspects = aspects or [Aspect.MAIN]
    feature_log_p, weighted_log_p = join_tests(
        results.log_p[aspects], results.signs[aspects], aspects, n_tests
    )

    # A date has several features. The best speaks for it, with Bonferroni's correction.
    columns, owners, n_encodings = np.unique(
        features.column, return_inverse=True, return_counts=True
    )
    order = np.lexsort((feature_log_p, owners))
    best = order[np.searchsorted(owners[order], np.arange(len(columns)))]  # (c,) features
    log_p = np.minimum(feature_log_p[best] + np.log(n_encodings), 0)

    best_aspects, best_shapes = best_tests(weighted_log_p.take(best, axis=2), aspects)
    remarks = describe(best_aspects, best_shapes)
    encodings = features.encoding[best]
    # A direction needs an order on both sides: a number, date, duration or flag as it is, and
    # classes that have ranks.
    has_order = (sample.codebook.kinds[columns] <= BOOLEAN) & (encodings == "")
    has_order &= sample.codebook.target.heights is not None
    paired = best[(best_shapes == Shape.PARTNER) & (results.partners[best] >= 0)]
    partners = features.column[results.partners[paired]]
    return ColumnTests(
        columns=columns,
        log_p=log_p,
        directions=results.directions[best] * has_order,
        remarks=np.where(encodings == "", remarks, encodings),
        partners=dict(zip(features.column[paired].tolist(), partners.tolist(), strict=True)),
    )
