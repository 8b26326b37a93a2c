"""Sieve's numbers, each with its reason. benchmarks/ablation.py switches its rules off in turn."""

# Limits on time and memory. Larger values give the same results or slightly better ones.
SAMPLE_CELLS = 1 << 24  # the sample has this many cells, within the next two bounds on its rows
MIN_SAMPLE_ROWS = 16_384  # also about the most rows on which one tree is grown
MAX_SAMPLE_ROWS = 131_072
MAX_TERMS = 1_024  # of a linear model; its Gram matrix costs the square of this
POOL = 128  # the columns that each of the two models puts up for backward elimination
SURVIVING_SHARE = 0.75  # of the pool, from one boosting run to the next
SIZE_RATIO = 1.5  # from one cross-validated size to the next
MAX_CODED_COLUMNS = 32  # the most columns of numbers that are checked for being labels
MAX_MODE_SHARE = 0.9  # a column with more of its rows at one value is not searched for a partner
NEIGHBOUR_ROWS = 640  # the neighbours' cost is the square of this
SHORTLIST = 32  # the columns that the neighbours try in a step, at so many rows

# Chance.
SURE = 0.01  # the p-value, corrected for the search, at which a signal or a pair is believed
LIKELY = 0.25  # the q-value from which a column is charged in full for having been chosen
TINY_TABLE = 2_000  # cells; with fewer, nothing is ever SURE
TIME_BLOCKS = 20  # stretches of time that count as independent of each other

# Least squares.
TERM_PENALTY = 10.0  # a further ridge penalty, in rows, on ranks and on labels and gap flags

# Boosting. The trees are few and learn fast, since only the differences between columns matter.
N_TREES = 18
LEARNING_RATE = 0.35
MIN_LEAF_ROWS = 8.0  # the least weight of a leaf, and the ridge penalty on its value
TREE_WEIGHT = 1.5  # of a column's gain in the trees, beside its loss in least squares

# Short tables of classes, on which naive Bayes and a vote of neighbours also choose columns.
SHORT_ROWS = 2_000
SHORT_MARGIN = 0.75  # their choice goes first if it has this share of the ridge's and trees' score
MIN_SHARE = 0.001  # of the score so far, which a further column must add
SMOOTHING = 0.7  # naive Bayes's bandwidth in normal scores, before it narrows with the rows
SHRINKAGE = 30.0  # rows of no information that each class starts with in naive Bayes
SHARPNESS = 2.0  # s in a neighbour's vote exp(-s distance^2), for one feature; it falls with more
PRIOR_VOTE = 0.02  # the share of the neighbours' vote that goes by the class frequencies alone
MAX_LIKENESS = 0.9  # a correlation, or a share of equal labels; a nearer copy would count twice
