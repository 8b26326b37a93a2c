"""Sieve's constants, each with its reason."""

from typing import NamedTuple

import numpy as np


class Effort(NamedTuple):
    shortlist: int  # the views that get a trial of the ridge in a step
    finalists: int  # the most views that get a trial of trees in a step
    optimism: tuple[float, float]  # times their hints: what the runner-up, and later ones, may gain
    suspects: int  # the most picks that are tested for removal in a step
    suspicion: float  # times the bar; a pick that seems to add less is a suspect


# When Sieve chooses the size, a view that was passed over can join later. When it is given, not.
EFFORT, SIZED_EFFORT = Effort(5, 4, (1.4, 0.45), 2, 1.5), Effort(8, 6, (3, 2), 3, 4)

# Rows. Luck in the first sample is under the bar unless the table's signal is weak.
ROWS = 16_384
MOST_ROWS = 131_072  # a second sample sees a gain of 0.0001 bits

# Which judges sit. The classifiers sit alone up to this many rows of two classes, which is twice
# what the neighbours can see, and ridge and trees alone from twice as many. k classes need
# k / 2 times the rows.
SHORT_ROWS = 1_280
LEAST_WEIGHT = 0.3  # a judge with less changes few picks, and costs as much time as any
SECOND_OPINION = 3  # times luck, by which ridge and trees must beat the classifiers to take over
SECOND_OPINION_SHARE = 0.1  # and this share of what those know, since they choose better here
MOST_FITTED_CLASSES = 8  # least squares hides one class behind others where there are more

# The stop.
# A pick must add this share of what has been learned; less would not show in a user's score.
RELATIVE_GAIN = 0.004, 0.002  # for the classifiers, whose gains are noisier; for ridge and trees
MOST_LEARNED = 1.0  # bits; a target that is nearly solved still deserves its last few columns
PICK_COST = 0.5 / np.log(2)  # bits over all rows, as for one parameter fitted to them
DILUTION = 6  # the power of the share present by which gaps lower the bar; found by blanking cells
TYPICAL_VIEWS = 64  # the most telling, whose gaps are taken as typical

# Chance.
LIKELY = 0.1  # a view with a greater q-value is charged for its luck by the classifiers
# For ridge and trees that q-value is this many rows over the rows, within a range: with few rows
# nothing is sure, and a missed column costs more than a spare one.
LIKELY_ROWS, LIKELY_RANGE = 40, (0.02, 0.3)
SURE, ENOUGH_FINDS = 0.005, 3  # one q-value this low shows a signal, as do so many under 5%
SMALL_TABLE = 2_000  # cells; with fewer, nothing is ever sure, and one find is enough
SEVERAL = 8  # views that show a signal, and so suggest that gaps hide more
SURE_PAIR = np.log(0.005)  # over all pairs
MOST_PAIRS = 8
ERRORS = 1.5  # standard errors that the gain of a view with no signal needs; as a test, z = 3
PAIR_LUCK = 1.5  # times that of a view, for each view of the best of all pairs
GAIN_DOUBT = 2  # folds share their training rows, so a held-out gain is luckier than it seems

# The work of one step.
POOL, POOL_CELLS = (96, 1_000), 1 << 20  # the views that get hints, and rows times views
HOPE = 0.3  # a hint under this share of the bar is not worth a trial
TRUST = 0.4, 2.5  # how far a view's last trial may correct its next hint
COLLAPSE = 0.05  # a pick with only this share of its worth left is tested for removal
MOST_SPARED = 3  # times the bar; such a remnant goes if it adds less
MEASURED = 20  # dropped columns whose gain `explain` measures

# Ridge. Penalties are in rows.
RIDGE = 0.01  # on values: next to none, since the difference of near copies may be the signal
RANK_RIDGE = 20.0  # on ranks, which mostly repeat the values
LEVEL_RIDGE = 10.0  # on a level, a gap flag or a product, so that a rare one says little
PAIR_PRODUCTS = 2e8  # the work allowed to the search for two views whose difference matters
ONE_SPLIT = 0.75  # the share of the differences between levels that one split takes

# Trees. They are few and quick to learn, since only differences between sets of views matter.
TREES, RATE = 12, 0.5
HEAD_START = 0.5  # of the ridge's prediction; the main effects that are left lead to interactions
# The trees also see the ridge's prediction, cut at these quantiles, and so can bend it.
GUIDE_CUTS = np.array([0.01, 0.03, *np.linspace(0.06, 0.94, 16), 0.97, 0.99])
DEEPER_FROM = 500, 2_000, 6_000  # rows; the depth is 2 at first
TWO_FOLDS_FROM = 2_000  # rows; four folds before that
LEAF_ROWS, LEAF_SHARE = (4, 10), 1 / 150  # the least leaf, within bounds that keep rare flags
CHANCE = 6.0  # the chi-squared statistic that a split needs
SURE_SPLIT = 13.0  # which the best split of a tree needs; about the most that noise gives
PREDICTION_CELLS = 0.3, 0.7, 0.92  # quantiles; a skewed target's loss lies in the top cell
MOST_PARTNERS = 12  # the first picks, within whose halves a last look is taken

# Naive Bayes.
SMOOTHING = 0.7  # in normal scores, before it narrows with the rows in a class
SHRINKAGE = 30.0  # rows of no information that each class starts with
TELLING_GAPS = np.log(0.01)  # gaps that go with the class no more surely than this say nothing

# Neighbours.
NEIGHBOUR_ROWS = 640  # their cost is the square of this
NEIGHBOUR_SHORTLIST = 32, 128  # longer where rows are few
SHARPNESS = 2.0  # of the neighbourhood under one view; it widens as views are added
DOUBT = 0.02  # the share of a vote that goes by the class frequencies alone
ROW_PAIRS = 2_048  # measure likeness to within a few hundredths
SAME_NUMBERS, SAME_LEVELS = 0.9, 0.99  # the likeness of a repeat; bins blur that of numbers
