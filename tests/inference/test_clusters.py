"""The cluster-robust test, against Student's t of the clusters' own sums."""

import numpy as np
from scipy import stats

from featsieve.inference.clusters import cluster_statistics, cluster_variances, depend_within_groups

GROUPS = np.arange(20).repeat(6)


def within_groups(values):
    by_group = values.reshape(20, 6, -1)
    return (by_group - by_group.mean(axis=1, keepdims=True)).reshape(120, -1)


def test_equal_clusters_give_students_t_of_their_sums():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(120, 5))
    residuals = rng.normal(size=(120, 1)) + 0.4 * scores[:, :1]
    variances = cluster_variances(scores, residuals, GROUPS, np.ones((120, 1)))
    statistics = cluster_statistics(scores.T @ residuals, variances, df=19)[:, 0]
    expected = stats.ttest_1samp((scores * residuals).reshape(20, 6, 5).sum(axis=1), 0).pvalue
    np.testing.assert_allclose(stats.chi2.sf(statistics, 1), expected, rtol=0.05)


def test_dependence_is_seen_in_replicates_and_seldom_in_a_true_relation():
    alarms = np.zeros(2)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        independent = rng.normal(size=(120, 31))
        independent[:, 1:6] += independent[:, :1]
        replicates = rng.normal(size=(60, 31)).repeat(2, axis=0) + rng.normal(size=(120, 31)) / 2
        for place, table in enumerate(map(within_groups, (independent, replicates))):
            alarms[place] += depend_within_groups(table[:, 1:], table[:, 0], np.ones(120), GROUPS)
    assert alarms[0] <= 8
    assert alarms[1] == 40
